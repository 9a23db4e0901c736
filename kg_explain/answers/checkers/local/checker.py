"""The local checker, which needs no server."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import lru_cache

from graph_store.facts import Fact
from kg_explain.answers.blocks import blocks, final_text
from kg_explain.answers.checkers.local.asides import REFUSES, asides_among_checked, asides_by_form
from kg_explain.answers.checkers.local.deciding import ADAPTED, NEVER_FLAGS, UNADAPTED, decide
from kg_explain.answers.checkers.local.edges import decide_edge
from kg_explain.answers.checkers.local.judge import Judge
from kg_explain.answers.checkers.local.mentions import BoundClaim
from kg_explain.answers.checkers.local.model import EntailmentModel
from kg_explain.answers.checkers.local.roles import (
    refusal_pair,
    statements_of,
)
from kg_explain.answers.evidence import IndexedEvidence
from kg_explain.answers.findings import Finding, ReadClaim, Reading, Statement, Usage
from kg_explain.answers.splitting import pieces_of, structural_asides
from kg_explain.answers.text import content_words, is_english, roots
from kg_explain.document.claims import Aside
from kg_explain.document.record import CheckerSetup
from kg_explain.generators.cache import CallCache
from kg_explain.settings import DEFAULT_CHECKER, MULTILINGUAL_CHECKER

_CLAIMS_TO_THE_POINT = 4
_SAMPLED_FACTS, _SAMPLED_CHARACTERS = 8, 300
# From the held-out answers of docs/benchmarks.md.
_MEASURED = (
    "It is a small model, so a tick can be wrong. In tests on graph answers it passed about 1 "
    "false statement in 14, and flagged about 1 true one in 10. On tables of numbers it passed "
    "about 1 false statement in 4."
)
_NOT_MEASURED = "It is a small model, so a tick can be wrong. How often is not known for this one."


class LocalChecker:
    """A `Checker`. With no `name`, the language of the texts picks one of two default models."""

    usage = Usage()

    def __init__(
        self, name: str | None, load: Callable[[str], EntailmentModel], cache: CallCache | None
    ) -> None:
        self._name = None if name in (DEFAULT_CHECKER, MULTILINGUAL_CHECKER) else name
        self._load, self._cache = load, cache
        self._judges: dict[str, Judge] = {}
        self._indexed = lru_cache(maxsize=4)(IndexedEvidence)

    @property
    def setup(self) -> CheckerSetup | None:
        asked = [name for name, judge in self._judges.items() if judge.was_asked]
        if not asked:
            return None
        reliability = _MEASURED if asked[0] == DEFAULT_CHECKER else _NOT_MEASURED
        return CheckerSetup(kind="local", name=asked[0], reliability=reliability)

    def check(
        self, question: str, statements: Sequence[Statement], evidence: Sequence[Fact]
    ) -> list[Finding]:
        judge = self._judge_for(question, " ".join(s.text for s in statements), evidence)
        return self._check(judge, question, statements, self._indexed(tuple(evidence)))

    def read(self, question: str, answer: str, evidence: Sequence[Fact]) -> Reading:
        found, indexed = blocks(answer), self._indexed(tuple(evidence))
        pieces, judge = (
            pieces_of(answer, found),
            self._judge_for(question, final_text(answer), evidence),
        )
        statements = dict(zip(pieces, statements_of(judge, question, pieces, indexed), strict=True))
        roles = asides_by_form(judge, question, answer, pieces, indexed)
        checked = [piece for piece in pieces if piece not in roles]
        asked = [Statement(statements[piece]) for piece in checked]
        findings = dict(zip(checked, self._check(judge, question, asked, indexed), strict=True))
        roles |= asides_among_checked(judge, findings, indexed, len(pieces) == 1)
        claims = [
            ReadClaim(piece.start, piece.end, statements[piece], finding)
            for piece, finding in findings.items()
            if piece not in roles
        ]
        opens_with_refusal = any(roles.get(piece) == "refusal" for piece in checked[:3])
        if claims:
            main = _main_claim(question, claims)
            claims[main] = replace(claims[main], main=True)
        asides = [Aside(start=p.start, end=p.end, kind=kind) for p, kind in roles.items()]
        return Reading(
            tuple(claims),
            tuple(sorted([*structural_asides(found), *asides], key=lambda aside: aside.start)),
            refuses=not claims or (opens_with_refusal and self.refuses(question, answer)),
        )

    def refuses(self, question: str, answer: str) -> bool:
        text = final_text(answer)
        (judged,) = self._judge_for(question, text, ())([refusal_pair(text, question)])
        return judged is not None and judged.states >= REFUSES

    def skip_cache(self) -> None:
        self._cache, self._judges = None, {}

    def notes(self) -> Iterator[str]:
        for name, judge in self._judges.items():
            yield from judge.notes()
            if name == MULTILINGUAL_CHECKER and judge.was_asked:
                yield (
                    "The text is not in English. The local checker then only looks for support, "
                    "and calls every other claim undetermined. A chat model (--checker-url) can "
                    "check any language in full."
                )

    def _check(
        self,
        judge: Judge,
        question: str,
        statements: Sequence[Statement],
        evidence: IndexedEvidence,
    ) -> list[Finding]:
        cuts = ADAPTED if judge.model.is_adapted else UNADAPTED
        cuts = NEVER_FLAGS if judge.model.name == MULTILINGUAL_CHECKER else cuts
        return judge.run(
            [
                decide_edge(evidence, s.edge, cuts)
                if s.edge
                else decide(BoundClaim(evidence, question, s), cuts)
                for s in statements
            ]
        )

    def _judge_for(self, question: str, text: str, evidence: Sequence[Fact]) -> Judge:
        prose = (
            fact.text
            for fact in evidence
            if fact.kind in ("passage", "description") and not fact.cells
        )
        sample = " ".join(
            text[:_SAMPLED_CHARACTERS] for text in sorted(prose, key=len)[-_SAMPLED_FACTS:]
        )
        in_english = self._name or (is_english(f"{question} {text[:2000]}") and is_english(sample))
        name = self._name or (DEFAULT_CHECKER if in_english else MULTILINGUAL_CHECKER)
        if name not in self._judges:
            self._judges[name] = Judge(self._load(name), self._cache, is_default=not self._name)
        return self._judges[name]


def _main_claim(question: str, claims: Sequence[ReadClaim]) -> int:
    """Of the first claims that add to the question, the first that has its last plain word.

    That word, such as "born", is mostly what is asked, and the claims before lead up to it.
    """
    asked = roots(question)
    plain = [word for word in content_words(question) if not word.is_capitalised]
    point = roots(plain[-1].key) if plain else frozenset()
    held = {at: roots(claim.statement) for at, claim in enumerate(claims)}
    adding = [at for at in held if held[at] - asked][:_CLAIMS_TO_THE_POINT] or [0]
    return max(adding, key=lambda at: (bool(held[at] & point), bool(held[at] & asked)))
