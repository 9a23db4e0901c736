"""One level of a game as estimators see it: masks in, values out."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from perturb.games.game import Context, Game
from perturb.games.noise import make_sure
from perturb.games.oracle import BudgetExhaustedError
from perturb.games.units import Units
from perturb.vocabulary import Status

Masks = NDArray[np.bool_]
"""One row per subset, one column per unit."""
Floats = NDArray[np.float64]
Scalar = TypeVar("Scalar", bound=np.generic)


@dataclass(frozen=True)
class Estimate:
    """A value for each unit, and the fitted game that they came from."""

    values: Floats
    errors: Floats | None
    status: Status
    predict: Callable[[Masks], Floats]
    quality: float | None = None
    support: tuple[int, ...] | None = None
    """The only units that `predict` looks at, when it is a table over so few."""
    standard_error: Callable[[Masks, Floats], Floats] | None = None
    """The standard errors of weighted sums of predictions, one sum per row of weights."""


class _Groups:
    """Lists of indices, none empty, laid end to end: a matrix of them would grow quadratically."""

    def __init__(self, groups: Sequence[Collection[int]]) -> None:
        self._members = np.array([index for group in groups for index in group], dtype=np.intp)
        self._starts = np.cumsum([0, *map(len, groups)])[:-1]

    def reduce(self, combine: np.ufunc, values: NDArray[Scalar]) -> NDArray[Scalar]:
        return combine.reduceat(values[..., self._members], self._starts, axis=-1)


class Players:
    """The units of one level, valued through the game's ledger and budget."""

    def __init__(self, game: Game, units: Units) -> None:
        self.game = game
        self.units = units
        self.count = len(units)
        self._facts_by_unit = _Groups([unit.facts for unit in units.members])
        self._held = [fact for fact, holders in enumerate(units.holders) if holders]
        self._units_by_fact = _Groups([units.holders[fact] for fact in self._held])
        self._asked: dict[bytes, Context] = {}

    def over_facts(self, combine: np.ufunc, by_fact: NDArray[Scalar]) -> NDArray[Scalar]:
        """For each unit, its facts' entries along the last axis, combined."""
        return self._facts_by_unit.reduce(combine, by_fact)

    def kept_facts(self, masks: Masks) -> Masks:
        """`Units.keeping` for many subsets at once."""
        if self.units.level == "edge":
            return masks
        kept = np.ones((len(masks), self.units.fact_count), dtype=bool)
        needs = np.logical_and if self.units.level == "node" else np.logical_or
        kept[:, self._held] = self._units_by_fact.reduce(needs, masks)
        return kept

    def kept_units(self, contexts: Sequence[Context]) -> Masks:
        """The units that each list of facts shows to be there."""
        shows = np.logical_or if self.units.level == "node" else np.logical_and
        return self.over_facts(shows, as_masks(contexts, self.units.fact_count))

    def contexts(self, masks: Masks) -> list[Context]:
        """The facts that each subset of units keeps."""
        return [tuple(np.flatnonzero(row).tolist()) for row in self.kept_facts(masks)]

    def cost(self, masks: Masks) -> int:
        """The calls that valuing these subsets would spend."""
        return value_cost(self.game, self.contexts(masks))

    @property
    def affordable(self) -> int:
        """How many new subsets the budget has room for."""
        voting = self.game.margin > 1 and not self.game.oracle.can_score
        return self.game.remaining // (self.game.margin + 1 if voting else 1)

    def values(self, masks: Masks) -> Floats:
        """The game's value for each subset. Raises `BudgetExhaustedError`."""
        contexts = self.contexts(masks)
        self._asked.update(zip((row.tobytes() for row in masks), contexts, strict=True))
        return np.array(self.game.values(contexts), dtype=float)

    def measure(self, masks: Masks) -> None:
        """Value as many of these subsets, from the first, as the budget allows."""
        while len(masks):
            try:
                self.values(masks)
                return
            except BudgetExhaustedError:
                masks = masks[: min(len(masks) - 1, self.affordable)]

    def confirm(self, masks: Masks) -> None:
        """Make sure of surprising values, where the generator may be noisy."""
        if not self.game.oracle.can_score:
            make_sure(self.game, self.contexts(masks))

    def observed(self) -> tuple[Masks, Floats]:
        """Every subset whose value costs no call, whichever method first asked for it."""
        game = self.game
        plain = [
            c for c in game.ledger if list(c) == sorted(set(c)) and (not c or c[-1] < game.size)
        ]
        masks = self.kept_units(plain)
        pairs = zip(masks, plain, self.contexts(masks), strict=True)
        rows = {mask.tobytes(): context for mask, context, kept in pairs if kept == context}
        rows = {key: c for key, c in (rows | self._asked).items() if not value_cost(game, [c])}
        found = np.frombuffer(b"".join(rows), dtype=bool).reshape(len(rows), self.count)
        return found, np.array(game.values(list(rows.values())), dtype=float)

    @property
    def ends(self) -> Masks:
        """No unit, and every unit."""
        return np.array([[False] * self.count, [True] * self.count])

    @property
    def all_but_one(self) -> Masks:
        """Every unit but the first, but the second, and so on."""
        return ~np.eye(self.count, dtype=bool)


def value_cost(game: Game, contexts: Sequence[Context]) -> int:
    """The calls that `game.values` would spend. Scores are never voted on."""
    if game.oracle.can_score:
        return sum(context not in game.ledger for context in set(contexts))
    return game.cost(contexts)


def as_masks(subsets: Sequence[Sequence[int]], count: int) -> Masks:
    """Lists of indices as rows of a mask."""
    masks = np.zeros((len(subsets), count), dtype=bool)
    for row, subset in zip(masks, subsets, strict=True):
        row[list(subset)] = True
    return masks


def random_masks(sizes: NDArray[np.int64], count: int, rng: np.random.Generator) -> Masks:
    """One uniformly drawn subset of each size."""
    return np.asarray(rng.random((len(sizes), count)).argsort(axis=1) < sizes[:, None])


def r_squared(true: Floats, predicted: Floats, among: Floats | None = None) -> float | None:
    """One less the mean squared miss over the variance of `among`, by default of `true`."""
    among = true if among is None else among
    if len(true) < 4 or np.ptp(among) < 1e-12:
        return None
    return float(1 - np.mean((true - predicted) ** 2) / np.var(among))
