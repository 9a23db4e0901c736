"""Games that depend on a few units only: find those, and enumerate them.

Generated answers make such games, since most facts never change the answer at all.
"""

from collections.abc import Collection
from dataclasses import replace

import numpy as np

from perturb.estimators.exact import all_subsets, from_table, subset_numbers
from perturb.estimators.players import Estimate, Floats, Masks, Players, r_squared
from perturb.games.oracle import BudgetExhaustedError

_TIE = 1e-9
_TIED_SHARE = 0.25
"""Screening starts when this share of the values equal another, to within `_TIE`."""
_MOST_CROWDED_CHECKS = 16
"""Patterns of the suspects that are tried among all other units, which makes long prompts."""


def has_ties(values: Floats) -> bool:
    """Whether values repeat so often that some units must do nothing."""
    return len(values) > 3 and float(np.mean(np.diff(np.sort(values)) <= _TIE)) >= _TIED_SHARE


def screen(
    players: Players, suspects: Collection[int], rng: np.random.Generator, most: int, probes: int
) -> Estimate | None:
    """Shapley values with all but at most `most` units at 0, or None if the game is not like that.

    Two subsets that agree on the suspects and differ in value hide another unit that matters, and
    bisecting between them finds it. The result stands once `probes` random subsets bear it out.
    """
    support = sorted(suspects)
    try:
        while len(support) <= most:
            if (clash := _clash(players, support)) is None:
                checks = _checks(players.count, support, rng, probes)
                if (clash := _clash_among(players, support, checks)) is None:
                    return _estimate(players, support, checks[-1])
            players.confirm(clash)
            if abs(np.diff(players.values(clash))[0]) > _TIE:
                support = sorted([*support, _pivot(players, clash)])
    except BudgetExhaustedError:
        pass
    return None


def _clash(players: Players, support: list[int]) -> Masks | None:
    """Two observed subsets, as alike as possible, that the support cannot tell apart."""
    masks, values = players.observed()
    patterns = subset_numbers(masks[:, support])
    clashing = (patterns[:, None] == patterns) & (np.abs(values[:, None] - values) > _TIE)
    if not clashing.any():
        return None
    apart = masks.astype(np.float32) @ ~masks.T
    distance = np.where(clashing, apart + apart.T, np.inf)
    return masks[list(divmod(int(distance.argmin()), len(masks)))]


def _clash_among(players: Players, support: list[int], batches: list[Masks]) -> Masks | None:
    for batch in batches:
        players.values(batch)
        if (clash := _clash(players, support)) is not None:
            return clash
    return None


def _checks(count: int, support: list[int], rng: np.random.Generator, probes: int) -> list[Masks]:
    """The support's patterns alone, then among all the other units, halves of them, and any."""
    patterns = all_subsets(len(support))
    alone = np.zeros((len(patterns), count), dtype=bool)
    alone[:, support] = patterns
    crowded = alone[np.argsort(-patterns.sum(axis=1), kind="stable")[:_MOST_CROWDED_CHECKS]]
    crowded[:, np.setdiff1d(np.arange(count), support)] = True
    random = rng.random((probes, count)) < rng.uniform(0.2, 0.8, (probes, 1))
    random[:, support] = rng.random((probes, len(support))) < 0.5 ** (1 / max(len(support), 1))
    # Splitting by each bit of the index parts any two units, such as a rival and its antidote.
    halves = (np.arange(count) >> np.arange((count - 1).bit_length())[:, None]) & 1 == 1
    halves = np.concatenate([halves, ~halves])
    halves[:, support] = True
    return [alone, crowded, halves[: 2 * probes], random]


def _pivot(players: Players, clash: Masks) -> int:
    """A unit whose change alone changes the value, somewhere between two subsets."""
    start, end = clash.copy()
    while len(differing := np.flatnonzero(start != end)) > 1:
        middle = start.copy()
        middle[differing[: len(differing) // 2]] ^= True
        if players.game.margin > 1:
            players.confirm(middle[None])
        if abs(np.diff(players.values(np.array([start, middle])))[0]) > _TIE:
            end = middle
        else:
            start = middle
    return int(differing[0])


def _estimate(players: Players, support: list[int], probes: Masks) -> Estimate:
    masks, values = players.observed()
    table = np.zeros(1 << len(support))
    table[subset_numbers(masks[:, support])] = values
    estimate = from_table(table, support, players.count)
    if len(support) == players.count:
        return estimate
    # An exception that all the checks missed is rare: about one subset in as many as were seen.
    error = np.ptp(table) / len(masks) / np.sqrt(players.count)
    return replace(
        estimate,
        errors=np.full(players.count, error),
        status="estimated",
        quality=r_squared(players.values(probes), estimate.predict(probes)),
    )
