"""The order nearest to the original, by Kendall's tau, that changes the answer."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import combinations

from perturb.games.game import Game
from perturb.games.oracle import BudgetExhaustedError
from perturb.searches.blocks import Blocks, Order
from perturb.searches.predicates import Predicate, answers_to


@dataclass
class NearestOrder:
    """`order` is None when none was found. Every order within `cleared` swaps fails the test."""

    order: Order | None = None
    cleared: int = -1
    exact: bool = False


def swaps_from_original(order: Sequence[int]) -> int:
    """Kendall's distance: the pairs that are the other way round."""
    return sum(first > second for first, second in combinations(order, 2))


def moved(order: Order, blocks: Sequence[int], position: int) -> Order:
    """`order` with these blocks taken out and put back together, the first at `position`."""
    rest = [block for block in order if block not in blocks]
    return (*rest[:position], *blocks, *rest[position:])


def orders_within(start: Order, swaps: int) -> Iterator[Order]:
    """The orders up to that many swaps from a sorted one, nearest first."""
    level = [start] if swaps >= 0 else []
    yield from level
    for _ in range(swaps):
        farther: dict[Order, None] = {}
        for order in (after for before in level for after in _one_swap_farther(before)):
            if order not in farther:
                farther[order] = None
                yield order
        level = list(farther)


def nearest_order(
    game: Game, blocks: Blocks, goal: Predicate, suspects: Sequence[int]
) -> NearestOrder:
    """Move `suspects` to the front and the back, then walk adjacent swaps breadth-first.

    Long moves find a change that a walk could never reach; the walk finds or proves the nearest.
    """
    search = _Search(game, blocks, goal)
    with suppress(BudgetExhaustedError), game.allow(game.remaining * 2 // 3):
        search.try_long_moves(suspects)
    with suppress(BudgetExhaustedError):
        search.walk()
    return search.result


class _Search:
    def __init__(self, game: Game, blocks: Blocks, goal: Predicate) -> None:
        self.game, self.blocks, self.goal = game, blocks, goal
        self.result = NearestOrder()

    def try_long_moves(self, suspects: Sequence[int]) -> None:
        start = self.blocks.original
        paid = [order for context in self.game.ledger if (order := self.blocks.order_of(context))]
        paid.sort(key=swaps_from_original)
        moves = [moved(start, [block], end) for block in suspects for end in (len(start), 0)]
        for order in dict.fromkeys([start, *paid, *moves[:4], start[::-1], *moves[4:]]):
            if self._meets(order):
                self._pull_back(order)
                return

    def walk(self) -> None:
        result = self.result
        most = len(self.blocks) * (len(self.blocks) - 1) // 2
        if result.order is not None:
            most = swaps_from_original(result.order) - 1
        for order in orders_within(self.blocks.original, most):
            result.cleared = swaps_from_original(order) - 1
            if self._meets(order):
                break
        else:
            result.cleared = most
        result.exact = True

    def _pull_back(self, order: Order) -> None:
        """Bisect along a shortest run of swaps from the original to `order`."""
        route = [order]
        while route[-1] != self.blocks.original:
            last = route[-1]
            route.append(_swapped(last, next(i for i in range(len(last)) if last[i] > last[i + 1])))
        meets, fails = 0, len(route) - 1
        while fails - meets > 1:
            middle = (meets + fails) // 2
            meets, fails = (middle, fails) if self._meets(route[middle]) else (meets, middle)

    def _meets(self, order: Order) -> bool:
        """Test an order. Each one tested is nearer than the best so far, so a pass replaces it."""
        (answer,) = answers_to(self.game, [self.blocks.context(order)])
        passed = self.goal.accepts(self.game, answer)
        if passed:
            self.result.order = order
        return passed


def _one_swap_farther(order: Order) -> Iterator[Order]:
    return (_swapped(order, at) for at in range(len(order) - 1) if order[at] < order[at + 1])


def _swapped(order: Order, at: int) -> Order:
    return (*order[:at], order[at + 1], order[at], *order[at + 2 :])
