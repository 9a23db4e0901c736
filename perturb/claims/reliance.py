"""Reliance: each unit's Shapley share of the answer's claims (Shapley, 1953). No model is called.

The game is built from the tests: a claim is made while the facts that it needs are there.
"""

import itertools
import random
from collections.abc import Collection, Iterable, Sequence

from perturb.claims.tally import Target
from perturb.games.units import Units

_EXACT_UP_TO = 6
_ORDERS = 720


def reliance(
    units: Units, needs: Sequence[Target], claims: int, unknown: Collection[int] = ()
) -> list[float | None]:
    """Each unit's share of an answer of so many claims.

    A unit that has no share and holds an `unknown` fact gets None: it was not seen to be unneeded.
    """
    shares = [0.0] * len(units)
    for target in needs:
        players = sorted({unit for index in target.facts for unit in units.holders[index]})
        orders = [players[at:] + players[:at] for at in range(len(players))]
        if not _needs_all(units, target):
            orders = list(map(list, _orders(players)))
        for order in orders:
            if (pivot := _pivot(units, target, order)) is not None:
                shares[pivot] += 1 / (len(orders) * claims)
    open_units = {unit for index in unknown for unit in units.holders[index]}
    return [None if at in open_units and not share else share for at, share in enumerate(shares)]


def _needs_all(units: Units, target: Target) -> bool:
    """Whether no unit can stand in for another, so that all have the same share."""
    has_copies = any(part[1:] for part in target.parts)
    is_shared = units.level != "node" and any(len(units.holders[i]) > 1 for i in target.facts)
    return not (has_copies or is_shared)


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
