"""Where units are best put: the position-bias curve, and the best orders."""

import heapq
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import count, pairwise

import numpy as np

from perturb.games.game import Context, Game
from perturb.games.oracle import BudgetExhaustedError
from perturb.searches.blocks import Blocks, Order
from perturb.searches.orders import moved, swapped
from perturb.searches.predicates import answers_to


@dataclass(frozen=True)
class Placement:
    """The answer, and the original answer's value, with the moved blocks at one position."""

    position: int
    context: Context
    answer: str
    value: float


def position_curve(
    game: Game, blocks: Blocks, moving: Sequence[int]
) -> tuple[list[Placement], bool]:
    """Slide `moving` through the prompt: to every position if affordable, else to spaced ones."""
    positions = len(blocks) - len(moving) + 1
    placed = cache(lambda position: blocks.context(moved(blocks.original, moving, position)))
    most = game.remaining + sum(len(context) == game.size for context in game.ledger)
    for points in range(min(positions, most), min(positions, 2) - 1, -1):
        chosen = np.linspace(0, positions - 1, points).round().astype(int).tolist()
        orders = list(map(placed, chosen))
        if game.cost(orders) <= game.remaining:
            values = game.values(orders)
            rows = zip(chosen, orders, answers_to(game, orders), values, strict=True)
            return [Placement(*row) for row in rows], points == positions
    raise BudgetExhaustedError


def v_shaped(size: int) -> list[float]:
    """Weights that favour both ends of the prompt, as models that lose the middle do."""
    middle = (size - 1) / 2
    return [0.5 + 0.5 * abs(position - middle) / (middle or 1) for position in range(size)]


def measured_weights(curve: Mapping[int, float], size: int) -> list[float] | None:
    """Values by position, interpolated and scaled as `v_shaped` is. None if it is flat."""
    values = np.array(list(curve.values()))
    if len(curve) < 2 or np.ptp(values) < 1e-9:
        return None
    scaled = 0.5 + 0.5 * (values - values.min()) / np.ptp(values)
    positions = list(curve)
    spread = np.interp(np.linspace(0, positions[-1], size), positions, scaled)
    return [float(weight) for weight in spread]


def best_orders(
    relevance: Sequence[float], weights: Sequence[float]
) -> Iterator[tuple[Order, float]]:
    """Every order, by falling sum of relevance times position weight. Read only what you need.

    The best pairs both in sorted order. Each other one follows from a better one by a swap of
    neighbours in that pairing, so a best-first walk ranks them as Murty's method would.
    """
    blocks = sorted(range(len(relevance)), key=lambda block: -relevance[block])
    places = sorted(range(len(weights)), key=lambda place: -weights[place])
    gains, worth = [relevance[block] for block in blocks], [weights[place] for place in places]
    tie_break, seen = count(), set[Order]()
    # An entry holds its parent and a swap, since few entries are ever taken out.
    heap: list[tuple[float, int, Order, int | None]] = [
        (-float(np.dot(gains, worth)), next(tie_break), tuple(range(len(blocks))), None)
    ]
    while heap:
        loss, _, parent, swap = heapq.heappop(heap)
        if (ranks := parent if swap is None else swapped(parent, swap)) in seen:
            continue
        seen.add(ranks)
        yield tuple(blocks[rank] for _, rank in sorted(zip(places, ranks, strict=True))), -loss
        for at, (first, second) in enumerate(pairwise(ranks)):
            if first < second:
                cost = (gains[first] - gains[second]) * (worth[at] - worth[at + 1])
                heapq.heappush(heap, (loss + cost, next(tie_break), ranks, at))
