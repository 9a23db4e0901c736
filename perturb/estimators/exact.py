"""Exact Shapley values, from a table of every subset."""

from collections.abc import Sequence
from math import comb

import numpy as np

from perturb.estimators.players import Estimate, Floats, Masks, Players

MOST_PLAYERS = 20


def all_subsets(count: int) -> Masks:
    """Row k holds unit i when bit i of k is set."""
    return np.asarray((np.arange(1 << count)[:, None] >> np.arange(count)) & 1, dtype=bool)


def subset_numbers(masks: Masks) -> np.typing.NDArray[np.int64]:
    """The row of `all_subsets` that each mask is."""
    return np.asarray(masks @ (1 << np.arange(masks.shape[1])), dtype=np.int64)


def shapley_of_table(table: Floats) -> Floats:
    """The Shapley values of a game given in the order of `all_subsets`."""
    count = len(table).bit_length() - 1
    weight = np.array([1 / (count * comb(count - 1, size)) for size in range(count)])
    numbers = np.arange(len(table))
    values = np.zeros(count)
    for unit in range(count):
        lacking = numbers[numbers & (1 << unit) == 0]
        gains = table[lacking | (1 << unit)] - table[lacking]
        values[unit] = weight[np.bitwise_count(lacking)] @ gains
    return values


def from_table(table: Floats, support: Sequence[int], count: int) -> Estimate:
    """The exact estimate for a game of `count` units that depends on `support` alone."""
    columns = list(support)
    values = np.zeros(count)
    values[columns] = shapley_of_table(table)
    return Estimate(
        values,
        np.zeros(count),
        "exact",
        lambda masks: table[subset_numbers(masks[:, columns])],
        support=tuple(columns),
    )


def exact_cost(players: Players, calls: int) -> int | None:
    """The calls that every subset would take, or None if that is more than `calls`."""
    count = players.count
    # Many subsets of nodes or paths keep the same facts, so for few units it pays to count.
    hopeless = count > 10 and 1 << count > calls + len(players.game.ledger)
    if hopeless or count > MOST_PLAYERS:
        return None
    cost = players.cost(all_subsets(count))
    return cost if cost <= calls else None


def exact(players: Players) -> Estimate:
    """Value every subset."""
    table = players.values(all_subsets(players.count))
    return from_table(table, range(players.count), players.count)
