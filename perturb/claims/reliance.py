"""Reliance: each unit's Shapley share of the answer's claims (Shapley, 1953). No model is called.

The game is read off the tests: a grounded claim is made while the facts that state it are there.
"""

import itertools
import random
from collections.abc import Iterable, Sequence

from perturb.claims.tally import Target
from perturb.games.units import Units

_EXACT_UP_TO = 6
_ORDERS = 720


def reliance(units: Units, grounded: Sequence[Target], claims: int) -> tuple[list[float], bool]:
    """Each unit's share of an answer of so many claims, and whether the shares are exact."""
    shares, exact = [0.0] * len(units), True
    for target in grounded:
        players = sorted({unit for index in target.facts for unit in units.holders[index]})
        exact &= len(players) <= _EXACT_UP_TO
        orders = list(_orders(players))
        for order in orders:
            if (pivot := _pivot(units, target, order)) is not None:
                shares[pivot] += 1 / (len(orders) * claims)
    return shares, exact


def _orders(players: list[int]) -> Iterable[Sequence[int]]:
    if len(players) <= _EXACT_UP_TO:
        return itertools.permutations(players)
    chance = random.Random(0)
    return (chance.sample(players, len(players)) for _ in range(_ORDERS))


def _pivot(units: Units, target: Target, order: Sequence[int]) -> int | None:
    """The unit whose coming first lets the claim be made; None if it needs none."""
    turn = {unit: at for at, unit in enumerate(order)}
    # A fact needs all its nodes, but only one of its paths or sources.
    needed = max if units.level == "node" else min
    arrives = {i: needed((turn[u] for u in units.holders[i]), default=-1) for i in target.facts}
    at = max(min(arrives[index] for index in part) for part in target.parts)
    return order[at] if at >= 0 else None
