"""A first guess at every fact's effect, from a model whose attention can be turned down."""

from dataclasses import dataclass

import numpy as np

from perturb.estimators.players import Floats, Players

_ROWS = 4
"""Settings of the gates. Each counts as a call."""
_FEWEST_FACTS = 11
"""With fewer, the subsets that a run can afford leave little to guess."""


@dataclass(frozen=True)
class Hint:
    """`effects` guesses each unit's mean gain; `sizes`, how much it matters beside the average."""

    effects: Floats
    sizes: Floats

    @classmethod
    def blank(cls, count: int) -> "Hint":
        """A hint that says nothing."""
        return cls(np.zeros(count), np.ones(count))


def take_hint(players: Players, rng: np.random.Generator) -> Hint | None:
    """Average each fact's slope as its gate runs from shut to open, among random other gates."""
    game, count = players.game, players.count
    worthwhile = count >= _FEWEST_FACTS and game.remaining >= 4 * _ROWS
    if players.units.level != "edge" or count < game.size or not worthwhile:
        return None
    # Each fact meets every level once. Squaring crowds the gates near 0, where slopes are steep.
    levels = (rng.random((_ROWS, count)).argsort(axis=0) + 0.5) / _ROWS
    rows = game.slopes((levels**2).tolist())
    if rows is None:
        return None
    gains = 2 * levels * np.array(rows)
    sizes = np.sqrt((gains**2).mean(axis=0))
    if not sizes.any():
        return None
    return Hint(gains.mean(axis=0), sizes / sizes.mean())
