"""Which excerpts state or contradict a claim: exact rules first, then the checker."""

import math
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from graph_store.stop_words import AUXILIARIES
from kg_explain.answers.checker import Checker, Judgement
from kg_explain.answers.excerpts import Excerpt
from kg_explain.answers.index import ExcerptIndex
from kg_explain.answers.words import are_variants, content, denies, keys, names, numbers, terms

Stance = Literal["supported", "unsupported", "contradicted", "undetermined"]

# A premise's score is the checker's log-odds of entailment, moved by how much of the claim's
# wording it holds. The weights and the cuts were set on the tuning halves of benchmarks/claims.
_COVERAGE_WEIGHT, _USUAL_COVERAGE = 8.0, 0.7
_SUPPORTED, _UNSUPPORTED, _SURE = -2.0, -5.0, 0.5
_CERTAIN = 12.0
_CONTRADICTS, _CONTRADICTS_BY_NUMBER = 0.95, 0.99
_NEW_NAME_ENTAILED = 0.9
"""A name that the premise lacks, such as "British", passes only if the checker is this sure."""
_NEAR = 0.5
_SECOND_TRIES, _COPIES, _RIVALS = 2, 8, 2


@dataclass(frozen=True)
class Support:
    """What the evidence says of one claim."""

    stance: Stance
    parts: tuple[tuple[Excerpt, ...], ...] = ()
    """One excerpt of each part is needed to state it. Those of one part are copies."""
    contradicting: tuple[Excerpt, ...] = ()
    nearest: tuple[Excerpt, ...] = ()
    is_sure: bool = True
    """False where the checker only leaned to this stance."""


class ClaimCheck:
    """One claim against the excerpts of an index, or of some facts `among` them.

    `spoken_of` holds the terms of the whole answer.
    """

    def __init__(
        self,
        index: ExcerptIndex,
        checker: Checker,
        claim: str,
        spoken_of: frozenset[str] = frozenset(),
        among: Collection[int] | None = None,
    ) -> None:
        self._index, self._checker, self._claim = index, checker, claim
        self._spoken_of = spoken_of
        self._wanted = index.terms_of(claim)
        self._ranked = index.ranked(self._wanted, among)
        self._full_names = names(claim, index.is_name)
        self._names = [index.terms_of(last_word(name)) for name in self._full_names]
        self._is_blind = False

    def read(self, chains: Iterable[Sequence[Excerpt]] = (), *, copies: bool = True) -> Support:
        """Look for support, then for its copies; failing that, for a contradiction."""
        best, score = self._best_premise(chains)
        if score >= _SUPPORTED:
            parts = [(e, *self._copies(e, best)) if copies else (e,) for e in self._pruned(best)]
            rivals = tuple(self._rivals(parts)) if copies else ()
            return Support("supported", tuple(parts), rivals, is_sure=score >= _SURE)
        nearest = tuple(sorted([*best[:1], *self._ranked[:_COPIES]], key=self._distance)[:1])
        if contradicting := tuple(self._contradicting()):
            return Support("contradicted", contradicting=contradicting)
        is_absent = not self._ranked or self._lacks_value(self._index.excerpts)
        if not self._checker.knows_language:
            # Capitals mark no names there, and the evidence may be in another language.
            is_absent = not all(map(self._index.knows, numbers(self._claim)))
        if is_absent or (
            score < _UNSUPPORTED and self._checker.knows_language and not self._is_blind
        ):
            return Support("unsupported", nearest=nearest)
        return Support("undetermined", nearest=nearest)

    def _distance(self, excerpt: Excerpt) -> float:
        """The weight of the claim's terms that an excerpt holds in no form."""
        held = excerpt.terms | terms(excerpt.about)
        return self._index.weight(
            sorted(term for term in self._wanted if not any(are_variants(term, t) for t in held))
        )

    def _best_premise(self, chains: Iterable[Sequence[Excerpt]]) -> tuple[list[Excerpt], float]:
        best: tuple[list[Excerpt], float] = ([], -math.inf)
        for premise in self._premises(chains):
            best = max(best, (premise, self._score(premise)), key=lambda pair: pair[1])
            if best[1] >= (_SUPPORTED if best[0] and best[0][0].triple else _SURE):
                break
        return best

    def _premises(self, chains: Iterable[Sequence[Excerpt]]) -> Iterator[list[Excerpt]]:
        yield from ([e] for e in self._ranked[:_COPIES] if repeats(e.text, self._claim))
        cover = self._index.cover(self._claim, self._ranked, self._spoken_of)
        yield from [cover] if cover else []
        joining = (chain for chain in chains if not self._is_idle(chain, cover))
        yield from (list(dict.fromkeys([*chain, *cover])) for chain in joining)
        if not all(excerpt.triple for excerpt in cover):
            # A sentence that merely names both ends can crowd out the edge between them.
            edges = [excerpt for excerpt in self._ranked if excerpt.triple]
            yield from filter(None, [self._index.cover(self._claim, edges, self._spoken_of)])
        prose = [excerpt for excerpt in self._ranked if not excerpt.triple]
        yield from ([e] for e in prose[: _SECOND_TRIES + 1] if self._coverage([e]) >= _NEAR)
        # A passage often spreads one statement over neighbouring sentences.
        yield from (around for e in prose[:1] if len(around := self._index.around(e)) > 1)

    def _is_idle(self, chain: Sequence[Excerpt], cover: Sequence[Excerpt]) -> bool:
        """Whether the claim's own triples already hold all of it that the chain does."""
        triples = [excerpt for excerpt in cover if excerpt.triple]
        return self._coverage([*chain, *triples]) <= self._coverage(triples)

    def _score(self, premise: Sequence[Excerpt]) -> float:
        if len(premise) == 1 and repeats(premise[0].text, self._claim):
            return _CERTAIN
        text = self._index.premise(premise, self._claim)
        if numbers(self._claim) - terms(text):
            return -math.inf
        judged = self._judge(premise)
        if judged is None:
            self._is_blind = True
            return -math.inf
        likely = min(max(judged.states, 1e-5), 1 - 1e-5)
        score = math.log(likely / (1 - likely))
        score += _COVERAGE_WEIGHT * (self._coverage(premise) - _USUAL_COVERAGE)
        lacks_name = any(
            name.isdisjoint(terms(text) | self._spoken_name(name)) for name in self._names
        )
        lacks_name |= any(self._index.names_another(text, name) for name in self._full_names)
        if judged.contradicts >= _CONTRADICTS or (lacks_name and likely < _NEW_NAME_ENTAILED):
            return min(score, _SUPPORTED - 1)
        return score

    def _spoken_name(self, name: frozenset[str]) -> frozenset[str]:
        """The claim's subject may stand in another sentence of the evidence than its statement."""
        is_known = all(map(self._index.knows, name))
        return name if is_known and name is self._names[0] else frozenset()

    def _pruned(self, premise: list[Excerpt]) -> list[Excerpt]:
        """Less what adds nothing. Among triples alone, each was chosen by naming both its ends."""
        least = max(_SUPPORTED, min(self._score(premise) - 1, _SURE))
        for excerpt in sorted(premise, key=lambda e: self._coverage([e])):
            rest = [other for other in premise if other is not excerpt]
            has_prose = any(other.triple is None for other in premise)
            if rest and has_prose and self._score(rest) >= least:
                premise = rest
        return premise

    def _copies(self, excerpt: Excerpt, premise: Sequence[Excerpt]) -> Iterator[Excerpt]:
        """The best excerpt of each other fact that says the same."""
        is_alone = len(self._pruned(list(premise))) == 1
        shared = excerpt.terms & self._wanted
        if excerpt.triple:
            shared = terms(" ".join(excerpt.triple[::2]).replace("_", " "))
        seen, tried = {other.fact for other in premise} | {excerpt.fact}, 0
        for other in self._ranked:
            if other.fact in seen or self._index.coverage(shared, [other]) < (
                0.6 if is_alone else 1
            ):
                continue
            if excerpt.triple and other.triple and _ends(excerpt) != _ends(other):
                continue
            if repeats(other.text, excerpt.text):
                is_copy = True
            elif excerpt.is_beside(other):
                spoken = {cell for cell in excerpt.cells if terms(cell[1]) <= self._wanted}
                is_copy = bool(spoken) and spoken <= set(other.cells)
            elif (tried := tried + 1) > _COPIES:
                continue
            elif is_alone:
                is_copy = not self._lacks_value([other]) and self._score([other]) >= _SURE
            else:
                text = self._index.premise([other], excerpt.text)
                judged = self._checker.judge(text, excerpt.text)
                is_copy = judged is not None and judged.states >= _NEAR
            if is_copy:
                seen.add(other.fact)
                yield other

    def _rivals(self, parts: Sequence[Sequence[Excerpt]]) -> Iterator[Excerpt]:
        """Excerpts that give the same thing of the same subject another name or number."""
        used = {excerpt.fact for part in parts for excerpt in part}
        for excerpt, *_ in parts:
            for other in [e for e in self._ranked if e.fact not in used][:_COPIES]:
                differing = excerpt.terms ^ other.terms
                is_twin = len(excerpt.terms & other.terms) >= len(differing) / 2 > 0
                # Two edges of one relation disagree only about a number: a film has many actors.
                if excerpt.triple and not (numbers(excerpt.text) and numbers(other.text)):
                    continue
                is_twin = is_twin and not excerpt.is_beside(other)  # A query has many rows.
                if is_twin and other.terms - self._spoken_of and self._refutes(other):
                    yield other

    def _contradicting(self) -> Iterator[Excerpt]:
        about = (e for e in self._ranked if self._speaks_of_subject(e))
        candidates = [e for e, _ in zip(about, range(4 * _COPIES), strict=False)]
        by_number = [e for e in candidates if self._has_other_number(e)]
        chosen = dict.fromkeys([*by_number[:_RIVALS], *candidates[:_RIVALS]])
        return filter(self._refutes, chosen)

    def _refutes(self, excerpt: Excerpt) -> bool:
        """Entailment models call any two things said of one subject a contradiction, so the
        excerpt must also speak of the same matter."""
        named = frozenset().union(*self._names) | numbers(self._claim)
        matter = self._index.coverage(self._wanted - named, [excerpt])
        all_named = len(self._names) + len(numbers(self._claim)) > 1 and not self._lacks_value(
            [excerpt]
        )
        if matter >= _NEAR or all_named:
            least = _CONTRADICTS
        elif self._has_other_number(excerpt):
            least = _CONTRADICTS_BY_NUMBER
        else:
            return False
        judged = self._judge([excerpt]) if self._speaks_of_subject(excerpt) else None
        return judged is not None and judged.contradicts >= least

    def _speaks_of_subject(self, excerpt: Excerpt) -> bool:
        text = self._index.premise([excerpt], self._claim)
        is_namesake = any(self._index.names_another(text, name) for name in self._full_names[:1])
        return not is_namesake and all(name <= terms(text) for name in self._names[:1])

    def _has_other_number(self, excerpt: Excerpt) -> bool:
        missing = numbers(self._claim) - excerpt.terms
        return any(len(ours) == len(n) for ours in missing for n in numbers(excerpt.text))

    def _lacks_value(self, excerpts: Iterable[Excerpt]) -> bool:
        held = {term for excerpt in excerpts for term in excerpt.terms | terms(excerpt.about)}
        return bool(numbers(self._claim) - held) or any(n.isdisjoint(held) for n in self._names)

    def _judge(self, premise: Sequence[Excerpt]) -> Judgement | None:
        return self._checker.judge(self._index.premise(premise, self._claim), self._claim)

    def _coverage(self, premise: Sequence[Excerpt]) -> float:
        return self._index.coverage(self._wanted, premise)


def _ends(excerpt: Excerpt) -> set[frozenset[str]]:
    return {terms(end) for end in (excerpt.triple or ())[::2]}


def last_word(name: str) -> str:
    """The last word of a name, which tells Norvik Pumps from Norvik Valves and drops a title."""
    last = content(name)[-1:]
    return name[last[0].start : last[0].end] if last else name


def repeats(text: str, claim: str) -> bool:
    """Whether the text opens with the claim's very words, and denies nothing after them.

    >>> repeats("Lumo bought by Harbex in 2001.", "Lumo was bought by Harbex.")
    True
    """
    ours, theirs = ([k for k in keys(t) if k not in _COPULAS] for t in (claim, text))
    rest = " ".join(theirs[len(ours) :])
    # "Norvik" is not "Norvik Valves", nor "5" "5 billion".
    ends_with_it = not rest or not terms(theirs[len(ours)]) or f"{ours[-1]}," in text.lower()
    return bool(ours) and theirs[: len(ours)] == ours and ends_with_it and not denies(rest)


_COPULAS = AUXILIARIES & {"is", "are", "was", "were"}
