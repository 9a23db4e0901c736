"""The order nearest to the original, by Kendall's tau, that changes the answer."""

from bisect import bisect, insort
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass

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
    swaps, before = 0, list[int]()
    for block in order:
        swaps += len(before) - bisect(before, block)
        insort(before, block)
    return swaps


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
        meets, fails = 0, swaps_from_original(order)
        while fails - meets > 1:
            middle = (meets + fails) // 2
            passed = self._meets(_partly_sorted(order, middle))
            meets, fails = (middle, fails) if passed else (meets, middle)

    def _meets(self, order: Order) -> bool:
        """Test an order. Each one tested is nearer than the best so far, so a pass replaces it."""
        (answer,) = answers_to(self.game, [self.blocks.context(order)])
        passed = self.goal.accepts(self.game, answer)
        if passed:
            self.result.order = order
        return passed


def _partly_sorted(order: Order, swaps: int) -> Order:
    """`order` after so many swaps of insertion sort."""
    done: list[int] = []
    for block in order:
        steps = min(swaps, len(done) - bisect(done, block)) if swaps else 0
        done.insert(len(done) - steps, block)
        swaps -= steps
    return tuple(done)


def _one_swap_farther(order: Order) -> Iterator[Order]:
    return (swapped(order, at) for at in range(len(order) - 1) if order[at] < order[at + 1])


def swapped(order: Order, at: int) -> Order:
    """`order` with the block at this position and the next in each other's place."""
    return (*order[:at], order[at + 1], order[at], *order[at + 2 :])
