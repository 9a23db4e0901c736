"""The sets of moves that a search chooses among, and what each does to the answer."""

import heapq
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import combinations
from typing import Self

from perturb.games.game import Context, Game
from perturb.games.oracle import BudgetExhaustedError
from perturb.games.units import Units
from perturb.searches.predicates import Predicate, answers_to

Choice = frozenset[int]
"""A set of moves: units kept, units removed, or the steps of a repair."""

_MOST_LOOKS = 70_000
"""Many sets of nodes leave the same facts and cost no call, so calls alone do not end a search."""


@dataclass
class Space:
    """`size` moves, the context that a choice of them gives, and a test on its answer."""

    game: Game
    size: int
    context_of: Callable[[Choice], Context]
    predicate: Predicate
    choice_of: Callable[[Context], Choice | None] = lambda _: None
    fits: Callable[[Context], bool] = lambda _: True
    """A context that the generator cannot read fails without a call."""
    outcomes: dict[Choice, bool] = field(default_factory=dict)

    @classmethod
    def keeping(cls, game: Game, units: Units, predicate: Predicate) -> Self:
        """A move keeps a unit."""
        return cls(game, len(units), units.keeping, predicate, lambda c: _kept_in(units, c))

    @classmethod
    def removing(cls, game: Game, units: Units, predicate: Predicate) -> Self:
        """A move removes a unit."""

        def removed_in(context: Context) -> Choice | None:
            kept = _kept_in(units, context)
            return None if kept is None else frozenset(range(len(units))) - kept

        return cls(game, len(units), units.removing, predicate, removed_in)

    @property
    def everything(self) -> Choice:
        """The choice of every move."""
        return frozenset(range(self.size))

    def test(self, choices: Sequence[Choice]) -> list[bool]:
        """Whether each choice's answer passes, in one batch."""
        fresh = [choice for choice in dict.fromkeys(choices) if choice not in self.outcomes]
        if len(self.outcomes) + len(fresh) > _MOST_LOOKS + len(self.game.ledger):
            raise BudgetExhaustedError
        contexts = {choice: self.context_of(choice) for choice in fresh}
        readable = [context for context in contexts.values() if self.fits(context)]
        answers = dict(zip(readable, answers_to(self.game, readable), strict=True))
        for choice, context in contexts.items():
            passed = context in answers and self.predicate.accepts(self.game, answers[context])
            self.outcomes[choice] = passed
        return [self.outcomes[choice] for choice in choices]

    def passes(self, choice: Iterable[int]) -> bool:
        """Whether one choice's answer passes."""
        return self.test([frozenset(choice)])[0]

    def answer(self, choice: Choice) -> str:
        """The choice's answer, always seen by generating."""
        return self.game.answers([self.context_of(choice)])[0]

    def affordable(
        self, choices: Iterable[Choice], wanted: Callable[[Choice], bool] = lambda _: True
    ) -> list[Choice] | None:
        """The wanted choices, if the budget covers them all. Reads no more than it must."""
        listed: list[Choice] = []
        priced: set[Context] = set()
        price = 0
        for looks, choice in enumerate(choices):
            if wanted(choice):
                listed.append(choice)
                if (context := self.context_of(choice)) not in priced:
                    priced.add(context)
                    price += self.game.cost([context])
            if price > self.game.remaining or looks > _MOST_LOOKS + len(self.game.ledger):
                return None
        return listed

    def paid(self, within: Choice = frozenset()) -> list[Choice]:
        """Choices that the ledger holds already, oldest first, that make these moves too."""
        found = ((self.choice_of(context), context) for context in self.game.ledger)
        # A further move can leave the context as it is: a node whose neighbours are all gone.
        widened = ((choice | within, context) for choice, context in found if choice is not None)
        return [choice for choice, context in widened if self.context_of(choice) == context]

    def answered(self, within: Choice = frozenset()) -> list[Choice]:
        """Of those, the ones whose answer is known without running the generator."""
        entries = (
            (choice, self.game.ledger[self.context_of(choice)]) for choice in self.paid(within)
        )
        return [choice for choice, e in entries if e.answers or (e.score and e.score.greedy)]


def room(game: Game) -> int:
    """How many new contexts the budget covers, given that a noisy generator is voted on."""
    return game.remaining // (game.margin * 3 // 2)


def size_then_members(choice: Choice) -> tuple[int, list[int]]:
    """The order in which sets are reported."""
    return len(choice), sorted(choice)


def of_size(members: Iterable[int], size: int) -> Iterator[Choice]:
    """Every subset of that size."""
    return map(frozenset, combinations(sorted(members), size))


def all_subsets(members: Iterable[int]) -> Iterator[Choice]:
    """Every subset, smallest first."""
    listed = sorted(members)
    for size in range(len(listed) + 1):
        yield from of_size(listed, size)


def heaviest_first(weights: Sequence[float], size: int) -> Iterator[Choice]:
    """Every subset of that size by falling total weight, without listing them all first."""
    order = sorted(range(len(weights)), key=lambda move: -weights[move])
    if size > len(order):
        return
    start = tuple(range(size))
    heap, queued = [(0.0, start)], {start}
    while heap:
        _, ranks = heapq.heappop(heap)
        yield frozenset(order[rank] for rank in ranks)
        for at, rank in enumerate(ranks):
            after = (*ranks[:at], rank + 1, *ranks[at + 1 :])
            if rank + 1 < len(order) and rank + 1 not in ranks and after not in queued:
                queued.add(after)
                heapq.heappush(heap, (-sum(weights[order[r]] for r in after), after))


def _kept_in(units: Units, context: Context) -> Choice | None:
    if any(fact >= units.fact_count for fact in context):
        return None
    present = set(context)
    if units.level == "node":
        kept = frozenset(unit for fact in context for unit in units.holders[fact])
    else:
        kept = frozenset(i for i, unit in enumerate(units.members) if present >= set(unit.facts))
    return kept if units.keeping(kept) == context else None
