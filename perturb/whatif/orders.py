"""The order nearest to the original, by Kendall's tau, that changes the answer."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import combinations

from perturb.game import Context, Game
from perturb.oracle import BudgetExhaustedError
from perturb.whatif.predicates import Predicate, answers_to


@dataclass
class NearestOrder:
    """`order` is None when none was found. Every order within `cleared` swaps fails the test."""

    order: Context | None = None
    cleared: int = 0
    exact: bool = False


def swaps_from_original(order: Sequence[int]) -> int:
    """Kendall's distance: the pairs that are the other way round."""
    return sum(first > second for first, second in combinations(order, 2))


def moved(order: Context, facts: Sequence[int], position: int) -> Context:
    """`order` with these facts taken out and put back together, the first at `position`."""
    rest = [fact for fact in order if fact not in facts]
    return (*rest[:position], *facts, *rest[position:])


def orders_within(start: Context, swaps: int) -> Iterator[Context]:
    """The other orders up to that many swaps from a sorted one, nearest first."""
    level = [start]
    for _ in range(swaps):
        farther: dict[Context, None] = {}
        for order in (after for before in level for after in _one_swap_farther(before)):
            if order not in farther:
                farther[order] = None
                yield order
        level = list(farther)


def nearest_order(game: Game, goal: Predicate, suspects: Sequence[int]) -> NearestOrder:
    """Move `suspects` to the front and the back, then walk adjacent swaps breadth-first.

    Long moves find a change that a walk could never reach; the walk finds or proves the nearest.
    """
    search = _Search(game, goal)
    with suppress(BudgetExhaustedError), game.allow(game.remaining * 2 // 3):
        search.try_long_moves(suspects)
    with suppress(BudgetExhaustedError):
        search.walk()
    return search.result


class _Search:
    def __init__(self, game: Game, goal: Predicate) -> None:
        self.game, self.goal = game, goal
        self.result = NearestOrder()

    def try_long_moves(self, suspects: Sequence[int]) -> None:
        full = self.game.full
        paid = [order for order in self.game.ledger if tuple(sorted(order)) == full]
        paid.sort(key=swaps_from_original)
        moves = [moved(full, [fact], end) for fact in suspects for end in (len(full), 0)]
        for order in dict.fromkeys([*paid, *moves[:4], full[::-1], *moves[4:]]):
            if order != full and self._meets(order):
                self._pull_back(order)
                return

    def walk(self) -> None:
        result = self.result
        most = self.game.size * (self.game.size - 1) // 2
        if result.order is not None:
            most = swaps_from_original(result.order) - 1
        for order in orders_within(self.game.full, most):
            result.cleared = swaps_from_original(order) - 1
            if self._meets(order):
                break
        else:
            result.cleared = most
        result.exact = True

    def _pull_back(self, order: Context) -> None:
        """Bisect along a shortest run of swaps from the original to `order`."""
        route = [order]
        while route[-1] != self.game.full:
            last = route[-1]
            route.append(_swapped(last, next(i for i in range(len(last)) if last[i] > last[i + 1])))
        meets, fails = 0, len(route) - 1
        while fails - meets > 1:
            middle = (meets + fails) // 2
            meets, fails = (middle, fails) if self._meets(route[middle]) else (meets, middle)

    def _meets(self, order: Context) -> bool:
        """Test an order. Each one tested is nearer than the best so far, so a pass replaces it."""
        passed = self.goal.accepts(self.game, answers_to(self.game, [order])[0])
        if passed:
            self.result.order = order
        return passed


def _one_swap_farther(order: Context) -> Iterator[Context]:
    return (_swapped(order, at) for at in range(len(order) - 1) if order[at] < order[at + 1])


def _swapped(order: Context, at: int) -> Context:
    return (*order[:at], order[at + 1], order[at], *order[at + 2 :])
