"""Shapley values of any level's units from a fit to the edges, with no call."""

from collections.abc import Callable

import numpy as np

from perturb.estimators.exact import all_subsets, shapley_of_table
from perturb.estimators.players import Estimate, Floats, Masks, Players, as_masks

_ENUMERATED_UP_TO = 13
_SAMPLED_ROWS = 16_000
_ROWS_FOR_ERRORS = 900
_LEADING, _TEAMS = 96, 32
_ROWS_AT_ONCE = 512

Indices = np.typing.NDArray[np.int64]


def derive(players: Players, edges: Estimate, rng: np.random.Generator) -> Estimate:
    """Play the level's game against the edge fit instead of the generator."""

    def predict(masks: Masks) -> Floats:
        return edges.predict(players.kept_facts(masks))

    facts = list(range(players.units.fact_count) if edges.support is None else edges.support)
    marked = as_masks([facts], players.units.fact_count)[0]
    active = np.flatnonzero(players.over_facts(np.logical_or, marked))
    team_of, share = _teams(players, edges, active)

    def masks_of(teams: Masks) -> Masks:
        masks = np.ones((len(teams), players.count), dtype=bool)
        masks[:, active] = teams[:, team_of]
        return masks

    count = int(team_of.max(initial=-1)) + 1
    values, sampling = np.zeros(players.count), np.zeros(players.count)
    if count <= _ENUMERATED_UP_TO:
        values[active] = shapley_of_table(predict(masks_of(all_subsets(count))))
    elif edges.support is not None and players.units.level == "node":
        values = _share_dividends(players, edges, facts)
    else:
        gains, spread = _sample_orders(count, lambda teams: predict(masks_of(teams)), rng)
        values[active], sampling[active] = gains[team_of] * share, spread[team_of]
    from_fit = None
    if edges.standard_error is not None:
        teams, weights = _gain_weights(count, rng)
        from_fit = edges.standard_error(players.kept_facts(masks_of(teams)), weights)[team_of]
    elif edges.errors is not None:
        from_fit = np.sqrt(players.over_facts(np.add, edges.errors**2))
    errors = None if from_fit is None else np.hypot(from_fit, sampling)
    status = "estimated" if edges.status == "exact" and sampling.any() else edges.status
    return Estimate(values, errors, status, predict, edges.quality)


def _teams(players: Players, edges: Estimate, active: Indices) -> tuple[Indices, Floats]:
    """Which player each active unit is part of, and its share of that player's value.

    Every order of n players takes n predictions on n facts. So past a limit, the units whose facts
    weigh least move in teams, and each has its whole team's error.
    """
    if len(active) <= _LEADING + _TEAMS:
        return np.arange(len(active)), np.ones(len(active))
    weight = players.over_facts(np.add, np.abs(edges.values))[active] + 1e-12
    rank = np.argsort(-weight, kind="stable").argsort()
    among_rest = (rank - _LEADING) * _TEAMS // (len(active) - _LEADING)
    team_of = np.where(rank < _LEADING, rank, _LEADING + among_rest)
    return team_of, weight / np.bincount(team_of, weight)[team_of]


def _share_dividends(players: Players, edges: Estimate, facts: list[int]) -> Floats:
    """Each set of facts adds a dividend of its own, which all its nodes share equally."""
    patterns = all_subsets(len(facts))
    masks = np.ones((len(patterns), players.units.fact_count), dtype=bool)
    masks[:, facts] = patterns
    dividends = edges.predict(masks).copy()
    for bit in range(len(facts)):
        halves = dividends.reshape(-1, 2, 1 << bit)
        halves[:, 1] -= halves[:, 0]
    masks[:, np.setdiff1d(np.arange(masks.shape[1]), facts)] = False
    needed = players.over_facts(np.logical_or, masks)
    return np.asarray((dividends / needed.sum(axis=1).clip(1)) @ needed)


def _orders(count: int, pairs: int, rng: np.random.Generator) -> Indices:
    """The step at which each unit joins, for random orders and then their reverses."""
    steps = rng.random((pairs, count)).argsort(axis=1)
    return np.concatenate([steps, count - 1 - steps])


def _sample_orders(
    count: int, predict: Callable[[Masks], Floats], rng: np.random.Generator
) -> tuple[Floats, Floats]:
    """The players' mean gains over random orders, and the standard errors of those means."""
    steps = _orders(count, _SAMPLED_ROWS // (2 * count), rng)
    masks = (steps[:, None, :] < np.arange(count + 1)[:, None]).reshape(-1, count)
    parts = np.array_split(masks, len(masks) // _ROWS_AT_ONCE)
    curves = np.concatenate([predict(part) for part in parts]).reshape(len(steps), -1)
    gains = np.take_along_axis(np.diff(curves), steps, axis=1).reshape(2, -1, count).mean(axis=0)
    return gains.mean(axis=0), gains.std(axis=0) / np.sqrt(len(gains) - 1)


def _gain_weights(count: int, rng: np.random.Generator) -> tuple[Masks, Floats]:
    """Subsets along a few orders, and the weights that sum their values to each player's gain."""
    steps = _orders(count, _ROWS_FOR_ERRORS // (2 * count + 2), rng)
    step = np.arange(count + 1)[:, None]
    signs = (steps[:, None, :] + 1 == step) * 1.0 - (steps[:, None, :] == step)
    return (steps[:, None, :] < step).reshape(-1, count), signs.reshape(-1, count).T / len(steps)
