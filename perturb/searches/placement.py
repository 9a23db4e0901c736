"""Where units are best put: the position-bias curve, and the best orders by Murty's method."""

import heapq
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import count

import numpy as np
from numpy.typing import NDArray

from perturb.games.game import Context, Game
from perturb.games.oracle import BudgetExhaustedError
from perturb.searches.blocks import Blocks, Order
from perturb.searches.orders import moved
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
    for points in range(positions, min(positions, 2) - 1, -1):
        chosen = np.linspace(0, positions - 1, points).round().astype(int).tolist()
        orders = [blocks.context(moved(blocks.original, moving, position)) for position in chosen]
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
    """Every order, by falling sum of relevance times position weight. Read only what you need."""
    gains = np.outer(weights, relevance)
    tie_break = count()
    heap: list[tuple[float, int, Order, int, NDArray[np.float64]]] = []

    def push(allowed: NDArray[np.float64], fixed: int) -> None:
        if (order := _assign(allowed)) is not None:
            total = float(gains[range(len(order)), order].sum())
            heapq.heappush(heap, (-total, next(tie_break), order, fixed, allowed))

    push(gains, 0)
    while heap:
        loss, _, order, fixed, allowed = heapq.heappop(heap)
        yield order, -loss
        # Split the other orders by the first position at which they leave this one.
        for position in range(fixed, len(order) - 1):
            branch = allowed.copy()
            branch[position, order[position]] = -np.inf
            push(branch, position)
            allowed = allowed.copy()
            allowed[position] = -np.inf
            allowed[position, order[position]] = gains[position, order[position]]


def _assign(gains: NDArray[np.float64]) -> Order | None:
    from scipy.optimize import linear_sum_assignment

    try:
        _, blocks = linear_sum_assignment(gains, maximize=True)
    except ValueError:  # No order fits the constraints.
        return None
    return tuple(blocks.tolist())
