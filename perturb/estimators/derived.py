"""Shapley values of nodes, paths, relations or sources from the fit to the edges, with no call."""

from collections.abc import Callable

import numpy as np

from perturb.estimators.exact import all_subsets, shapley_of_table
from perturb.estimators.players import Estimate, Floats, Masks, Players

_ENUMERATED_UP_TO = 13
_SAMPLED_ROWS = 16_000
_ROWS_FOR_ERRORS = 900


def derive(players: Players, edges: Estimate, rng: np.random.Generator) -> Estimate:
    """Play the level's game against the edge fit instead of the generator."""

    def predict(masks: Masks) -> Floats:
        return edges.predict(players.kept_facts(masks))

    facts = list(range(players.units.fact_count) if edges.support is None else edges.support)
    active = np.flatnonzero(players.holding[:, facts].any(axis=1))
    values, sampling = np.zeros(players.count), np.zeros(players.count)
    if len(active) <= _ENUMERATED_UP_TO:
        masks = np.ones((1 << len(active), players.count), dtype=bool)
        masks[:, active] = all_subsets(len(active))
        values[active] = shapley_of_table(predict(masks))
    elif edges.support is not None and players.units.level == "node":
        values = _share_dividends(players, edges, facts)
    else:
        values[active], sampling[active] = _sample_orders(players.count, active, predict, rng)
    from_fit = _fit_errors(players, edges, rng)
    errors = None if from_fit is None else np.hypot(from_fit, sampling)
    status = "estimated" if edges.status == "exact" and sampling.any() else edges.status
    return Estimate(values, errors, status, predict, edges.quality)


def _share_dividends(players: Players, edges: Estimate, facts: list[int]) -> Floats:
    """Each set of facts adds a dividend of its own, which all its nodes share equally."""
    patterns = all_subsets(len(facts))
    masks = np.ones((len(patterns), players.units.fact_count), dtype=bool)
    masks[:, facts] = patterns
    dividends = edges.predict(masks).copy()
    for bit in range(len(facts)):
        halves = dividends.reshape(-1, 2, 1 << bit)
        halves[:, 1] -= halves[:, 0]
    needed = patterns @ players.holding[:, facts].T
    return np.asarray((dividends / needed.sum(axis=1).clip(1)) @ needed)


def _orders(count: int, pairs: int, rng: np.random.Generator) -> np.typing.NDArray[np.int64]:
    """The step at which each unit joins, for random orders and then their reverses."""
    steps = rng.random((pairs, count)).argsort(axis=1)
    return np.concatenate([steps, count - 1 - steps])


def _sample_orders(
    count: int,
    active: np.typing.NDArray[np.int64],
    predict: Callable[[Masks], Floats],
    rng: np.random.Generator,
) -> tuple[Floats, Floats]:
    """The active units' mean gains over random orders, and the standard errors of those means."""
    size = len(active)
    steps = _orders(size, max(_SAMPLED_ROWS // (2 * size), 8), rng)
    masks = np.ones((len(steps), size + 1, count), dtype=bool)
    masks[:, :, active] = steps[:, None, :] < np.arange(size + 1)[:, None]
    curves = predict(masks.reshape(-1, count)).reshape(len(steps), -1)
    gains = np.take_along_axis(np.diff(curves), steps, axis=1).reshape(2, -1, size).mean(axis=0)
    return gains.mean(axis=0), gains.std(axis=0) / np.sqrt(len(gains) - 1)


def _fit_errors(players: Players, edges: Estimate, rng: np.random.Generator) -> Floats | None:
    """How far each value may be off because the edge fit is."""
    if edges.standard_error is None:
        return None if edges.errors is None else np.sqrt(players.holding @ edges.errors**2)
    count = players.count
    steps = _orders(count, max(_ROWS_FOR_ERRORS // (2 * count + 2), 1), rng)
    step = np.arange(count + 1)[:, None]
    masks = (steps[:, None, :] < step).reshape(-1, count)
    signs = (steps[:, None, :] + 1 == step) * 1.0 - (steps[:, None, :] == step)
    return edges.standard_error(players.kept_facts(masks), signs.reshape(-1, count).T / len(steps))
