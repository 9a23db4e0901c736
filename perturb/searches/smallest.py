"""The smallest choice that passes a test: by good guesses, or by trying every set in turn."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain, islice

from perturb.games.oracle import BudgetExhaustedError
from perturb.proofs.minimal import shrink
from perturb.searches.space import Choice, Space, heaviest_first, of_size, size_then_members

_SMALLER_TRIES = 4
"""Smaller sets of suspects to try, for each move in the best choice beyond its first."""
_LARGE, _SINGLES_FIRST = 4, 6
"""Shrinking a guess of this size costs more than trying so many likely single moves before it."""


@dataclass
class Smallest:
    """A search, and what it has established. Its steps end quietly when the budget does."""

    space: Space
    weights: Sequence[float]
    best: Choice | None = None
    cleared: int = -1
    """Every choice of at most this many moves is known to fail."""
    irreducible: bool = False
    """Whether `best` is known to fail without any single one of its moves."""

    @property
    def exact(self) -> bool:
        """Whether `best` is a true minimum, or it is certain that no choice passes."""
        return self.cleared >= (self.space.size if self.best is None else len(self.best) - 1)

    def guided(self, guesses: Iterable[Choice], suspects: Sequence[int]) -> None:
        """Shrink the first guess that passes, then look for a smaller set among `suspects`."""
        space = self.space
        with suppress(BudgetExhaustedError):
            if self._offer(frozenset()):
                return
            self.cleared = 0
            known = sorted(space.answered(), key=size_then_members)
            self.best = next((c for c in known if space.passes(c)), None)
            for guess in self._singles_before_large(
                chain(guesses, self._heaviest_runs()), suspects
            ):
                if self.best is not None and len(guess) >= len(self.best):
                    continue
                if self._offer(guess):
                    break
            if self.best is not None:
                self._shrink(self.best)
                self._undercut(self.best, suspects)
                if len(self.best) >= _LARGE:
                    self._try_every_single()

    def exhaustive(self) -> None:
        """Try sets by size, then by summed weight, until one passes or `best` is the minimum."""
        with suppress(BudgetExhaustedError):
            while not self.exact:
                size = self.cleared + 1
                # With a result in hand, a size that cannot be finished is not worth the calls.
                if (
                    self.best
                    and self.space.affordable(of_size(self.space.everything, size)) is None
                ):
                    return
                if not any(map(self._offer, heaviest_first(self.weights, size))):
                    self.cleared = size
            self.irreducible = self.best is not None

    def _offer(self, choice: Choice) -> bool:
        passed = self.space.passes(choice)
        if passed and (self.best is None or len(choice) < len(self.best)):
            self.best, self.irreducible = choice, False
        return passed

    def _singles_before_large(
        self, guesses: Iterable[Choice], suspects: Sequence[int]
    ) -> Iterator[Choice]:
        heaviest = (move for (move,) in heaviest_first(self.weights, 1))
        likely = list(dict.fromkeys([*suspects, *heaviest]))[:_SINGLES_FIRST]
        for guess in guesses:
            if len(guess) >= _LARGE:
                yield from (frozenset([move]) for move in likely)
            yield guess

    def _try_every_single(self) -> None:
        if any(map(self._offer, heaviest_first(self.weights, 1))):
            self.irreducible = True
        else:
            self.cleared = 1

    def _heaviest_runs(self) -> Iterator[Choice]:
        ranked = sorted(range(self.space.size), key=lambda move: -self.weights[move])
        return (frozenset(ranked[: 2**power]) for power in range(len(ranked).bit_length() + 1))

    def _shrink(self, choice: Choice) -> None:
        self.best, self.irreducible = shrunk(self.space, choice, self.weights)

    def _undercut(self, best: Choice, suspects: Sequence[int]) -> None:
        """Models are not monotone: a first hop alone may do what every last hop does together."""
        pool = list(dict.fromkeys([*suspects, *sorted(best)]))
        by_rank = [-float(rank) for rank in range(len(pool))]
        smaller = (
            frozenset(pool[at] for at in picked)
            for size in range(1, len(best))
            for picked in heaviest_first(by_rank, size)
        )
        untried = (choice for choice in smaller if self.space.outcomes.get(choice) is not False)
        for choice in islice(untried, _SMALLER_TRIES * (len(best) - 1)):
            if self._offer(choice):
                self._shrink(choice)
                return


def shrunk(space: Space, choice: Choice, weights: Sequence[float]) -> tuple[Choice, bool]:
    """A passing subset of a passing choice, and whether the budget lasted to make it 1-minimal."""
    found = shrink(sorted(choice, key=lambda move: (-weights[move], move)), space.passes)
    return frozenset(found.items), found.minimality != "cut_short"
