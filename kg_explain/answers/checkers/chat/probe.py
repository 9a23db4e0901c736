"""Whether the generator's own model can be the checker: one small request with known answers."""

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from graph_store.facts import Fact, make_fact, make_passage
from kg_explain.answers.checkers.chat.asking import Asker
from kg_explain.answers.checkers.chat.confirming import Confirmer, UnconfirmedError
from kg_explain.answers.checkers.chat.placing import overlap, placed
from kg_explain.answers.checkers.chat.prompt import Task
from kg_explain.answers.checkers.chat.tables import Tables
from kg_explain.answers.findings import Checker, Finding, Reading, Statement, Usage
from kg_explain.document.record import CheckerSetup
from kg_explain.generators.cache import CallCache
from kg_explain.generators.hosted import HostedModel
from kg_explain.generators.hosted.failures import RejectedError

PROBE_TOKENS = 2048
"""Enough for a model that reasons first, and a bound on one that rambles."""
_QUESTION = "Tell me about Lumo."
_EVIDENCE = (
    make_fact("Lumo", "ACQUIRED", "Harbex"),
    make_fact("Lumo", "SUPPLIES", "Vaxol"),
    make_fact("Lumo", "SUPPLIES", "Tern Works"),
    make_passage("Lumo makes lamps. The firm moved to Ostby in 2011."),
)
_TRUTH = {
    "Lumo has been in Ostby since 2011.": True,
    "Harbex bought Lumo.": False,
    "Lumo supplies two firms.": True,
    "Its lamps are made of glass.": False,
}


class Probe(NamedTuple):
    """`failure` says why the model cannot be the checker, if it cannot."""

    failure: str | None
    unbilled: list[Usage]
    """What the probe cost, until the first question takes that on."""


def probe(model: HostedModel, cache: CallCache | None) -> Probe:
    """It passes if each of four claims gets its true verdict, confirmed at the first try."""
    asker, tables, answer = Asker(model, cache), Tables(_EVIDENCE), " ".join(_TRUTH)
    try:
        lines = placed(
            answer, asker.ask(Task(_QUESTION, answer), _EVIDENCE, tables.schema).lines, ()
        )
    except RejectedError as error:
        return Probe(f"was refused a trial request ({str(error).rstrip('.')})", [])
    confirmer, right = Confirmer(_QUESTION, _EVIDENCE, tables), 0
    for claim, is_true in _TRUTH.items():
        place = (answer.find(claim), answer.find(claim) + len(claim))
        try:
            found = [confirmer.finding(n, n.words).holds for at, n in lines if overlap(at, place)]
        except UnconfirmedError:
            continue
        right += bool(found) and None not in found and all(found) == is_true
    failure = f"judged only {right} of {len(_TRUTH)} trial claims rightly"
    spent = [Usage(asker.input_tokens, asker.output_tokens)]
    return Probe(None if right == len(_TRUTH) else failure, spent)


class ProbedChecker:
    """The chat checker if the model passes the probe, and else the local one. It probes on use."""

    def __init__(self, run_probe: Callable[[], Probe], chat: Checker, local: Checker) -> None:
        self._run_probe, self._chat, self._local = run_probe, chat, local
        self._failure: str | None = None
        self._probe_usage = Usage()

    @cached_property
    def _chosen(self) -> Checker:
        self._failure, unbilled = self._run_probe()
        self._probe_usage = unbilled.pop() if unbilled else Usage()
        return self._local if self._failure else self._chat

    @property
    def setup(self) -> CheckerSetup | None:
        return self._chat.setup or self._local.setup

    @property
    def usage(self) -> Usage:
        return Usage(*map(sum, zip(self._chat.usage, self._probe_usage, strict=True)))

    def check(
        self, question: str, statements: Sequence[Statement], evidence: Sequence[Fact]
    ) -> list[Finding]:
        return self._chosen.check(question, statements, evidence)

    def read(self, question: str, answer: str, evidence: Sequence[Fact]) -> Reading:
        return self._chosen.read(question, answer, evidence)

    def refuses(self, question: str, answer: str) -> bool:
        return self._chosen.refuses(question, answer)

    def skip_cache(self) -> None:
        self._chat.skip_cache()
        self._local.skip_cache()

    def notes(self) -> Iterator[str]:
        if self._failure:
            yield (
                f"The hosted model {self._failure}, so the local checker read the answer. "
                "Name a stronger checker with --checker-url, or give --checker local."
            )
        yield from (*self._chat.notes(), *self._local.notes())
