"""Pairwise interactions, which tell the hops of a chain from facts that stand in for each other."""

import random
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from perturb.games.game import Game
from perturb.games.oracle import BudgetExhaustedError
from perturb.games.units import Units
from perturb.searches.predicates import SAME
from perturb.searches.space import Choice, Space, all_subsets, room
from perturb.vocabulary import InteractionKind

_MOST_FOCUS = 6
_MOST_BACKGROUNDS = 64
_NOTABLE = 0.1
"""The share of the range of values from which an interaction is worth a word."""


@dataclass(frozen=True)
class Interaction:
    """`v(S+i+j) - v(S+i) - v(S+j) + v(S)`, averaged over all subsets `S` of the other units."""

    units: tuple[int, int]
    value: float
    error: float | None
    """The standard error; 0 when exact, None when one background is too few to tell."""
    reading: InteractionKind


@dataclass(frozen=True)
class Interactions:
    """The pairs among the units that the budget covered, strongest first."""

    pairs: list[Interaction]
    exact: bool
    focus: list[int]
    backgrounds: list[Choice]
    """The other units that were kept, in each run through the subsets of `focus`."""


def pair_interactions(
    game: Game, units: Units, focus: Sequence[int], seed: int = 0
) -> Interactions:
    """Every pair if all subsets are affordable; else pairs among the first units of `focus`.

    Every subset of those is run against random backgrounds of the rest, so the pairs share calls.
    """
    everyone = range(len(units))
    if Space.keeping(game, units, SAME).affordable(all_subsets(everyone)) is not None:
        return measure_pairs(game, units, list(everyone), [frozenset()])
    # Three backgrounds give an error; below that, one pair still gets what there is.
    width = max((room(game) // 3).bit_length() - 1, 2)
    chosen = sorted(focus[: min(width, _MOST_FOCUS)])
    draw = random.Random(f"interactions {seed}")
    backgrounds = [
        frozenset(unit for unit in everyone if unit not in chosen and draw.random() < 0.5)
        for _ in range(min(room(game) >> len(chosen), _MOST_BACKGROUNDS))
    ]
    if not backgrounds:
        raise BudgetExhaustedError
    return measure_pairs(game, units, chosen, backgrounds)


def measure_pairs(
    game: Game, units: Units, chosen: list[int], backgrounds: list[Choice]
) -> Interactions:
    """The interactions among the chosen units, from all their subsets on each background."""
    exact = len(chosen) == len(units)
    subsets = list(all_subsets(chosen))
    contexts = [units.keeping(rest | subset) for rest in backgrounds for subset in subsets]
    values = np.reshape(game.values(contexts), (len(backgrounds), len(subsets)))
    signs = {u: np.array([1 if u in subset else -1 for subset in subsets]) for u in chosen}
    found = []
    for first, second in combinations(chosen, 2):
        by_background = 4 * (values * signs[first] * signs[second]).mean(axis=1)
        value = float(by_background.mean())
        error = 0.0 if exact else None
        if len(backgrounds) > 1:
            error = float(by_background.std(ddof=1) / np.sqrt(len(backgrounds)))
        reading: InteractionKind = "independent"
        if abs(value) > max(_NOTABLE * float(np.ptp(values)), 2 * (error or 0), 1e-9):
            reading = "complements" if value > 0 else "substitutes"
        found.append(Interaction((first, second), value, error, reading))
    found.sort(key=lambda pair: -abs(pair.value))
    return Interactions(found, exact, chosen, backgrounds)
