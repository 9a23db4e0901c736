"""Which sources spoke on each answer's main claim, and on which side."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from graph_store.facts import EDGE_KINDS
from kg_explain.answers.text import terms
from kg_explain.audits.result import FactUse, Result

_QUOTE_LENGTH = 300
# A relation takes one value if one source seldom gives it two, and most subjects have only one.
_TWO_FROM_ONE_SOURCE, _TWO_FROM_ALL = 0.1, 0.5


@dataclass(frozen=True, slots=True)
class Statement:
    """One source's words for one fact."""

    source: str
    quote: str
    fact: str
    triple: tuple[str, str, str] | None


@dataclass(frozen=True, slots=True)
class Account:
    """Statements that say the same thing, and those of other sources that deny it."""

    statements: tuple[Statement, ...]
    denials: tuple[Statement, ...]
    followed: bool
    """Whether the main claim rests on it."""
    gives_answer: bool
    """False for a hop on the way to the answer."""
    is_rival: bool = False
    """Whether it denies what states the main claim."""


@dataclass(frozen=True, slots=True)
class AnswerAccounts:
    """One answer, with the accounts that bear on its main claim."""

    position: int
    id: str
    correct: bool | None
    accounts: tuple[Account, ...]


class AccountCollector:
    """Gathers results. Whether two values of a relation disagree is known only from them all."""

    def __init__(self) -> None:
        self._results: list[tuple[int, Result, dict[int, list[Statement]]]] = []
        self._values: dict[tuple[str, str], set[tuple[str, str]]] = defaultdict(set)

    def add(self, position: int, result: Result) -> None:
        for use in result.facts:
            if use.kind in EDGE_KINDS:
                given = ((source, use.object_id) for source in use.sources)
                self._values[use.predicate, use.subject_id].update(given)
        held = {index for part in result.rests_on for index in part}
        held |= {index for dispute in result.disputes for index in (*dispute.part, dispute.rival)}
        if held:
            main = [claim for claim in result.claims if claim.main]
            light = result.model_copy(update={"facts": [], "claims": main, "alignment": {}})
            statements = {index: list(_statements(result.facts[index])) for index in held}
            self._results.append((position, light, statements))

    def listed(self) -> list[AnswerAccounts]:
        """The answers on whose main claim some source spoke."""
        single = self._single_valued()
        cases = (
            AnswerAccounts(
                position, result.id, result.correct, tuple(_accounts(result, statements, single))
            )
            for position, result, statements in self._results
        )
        return [case for case in cases if any(account.statements for account in case.accounts)]

    def _single_valued(self) -> set[str]:
        subjects, in_one, in_all = Counter[str](), Counter[str](), Counter[str]()
        for (relation, _), given in self._values.items():
            subjects[relation] += 1
            in_one[relation] += len({source for source, _ in given}) < len(given)
            in_all[relation] += len({value for _, value in given}) > 1
        return {
            relation
            for relation, count in subjects.items()
            if in_one[relation] <= _TWO_FROM_ONE_SOURCE * count
            and in_all[relation] <= _TWO_FROM_ALL * count
        }


def _statements(use: FactUse) -> Iterator[Statement]:
    triple = (use.subject, use.predicate, use.object)
    for source in use.sources:
        quote = (use.quote or use.text)[:_QUOTE_LENGTH]
        yield Statement(source, quote, use.id, triple if use.kind in EDGE_KINDS else None)


def _accounts(
    result: Result, statements: dict[int, list[Statement]], single_valued: set[str]
) -> Iterator[Account]:
    disputes = [d for d in result.disputes if d.relation is None or d.relation in single_valued]
    new_terms = terms(result.main_claim or "") - terms(result.question)
    parts = dict.fromkeys(map(tuple, [*result.rests_on, *(dispute.part for dispute in disputes)]))
    for part in parts:
        ours = tuple(statement for index in part for statement in statements[index])
        own_sources = {statement.source for statement in ours}
        rivals = [
            statement
            for dispute in disputes
            if tuple(dispute.part) == part
            for statement in statements[dispute.rival]
            if statement.source not in own_sources
        ]
        gives_answer = any(terms(statement.quote) & new_terms for statement in ours)
        yield Account(ours, tuple(rivals), list(part) in result.rests_on, gives_answer)
        for alike in _by_wording(rivals):
            yield Account(alike, ours, False, gives_answer, is_rival=True)


def _by_wording(statements: Sequence[Statement]) -> list[tuple[Statement, ...]]:
    groups: dict[object, list[Statement]] = defaultdict(list)
    for statement in statements:
        groups[statement.triple or terms(statement.quote)].append(statement)
    return list(map(tuple, groups.values()))
