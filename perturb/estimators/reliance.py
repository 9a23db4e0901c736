"""Reliance of a short answer: Shapley values of how much of it is given. No call is made.

Log-probability pays any fact that makes a hopeless answer less hopeless, such as one that merely
spells it. Probability pays only what brings the answer about.
"""

from collections.abc import Collection
from dataclasses import replace

import numpy as np

from perturb.estimators.exact import from_table, subset_numbers
from perturb.estimators.gaussian_process.adaptive import fit_to
from perturb.estimators.players import Estimate, Floats, Masks, Players


def given(players: Players, masks: Masks) -> Floats:
    """The answer's probability, or without scores whether it came, for subsets already valued."""
    if players.game.oracle.can_score:
        return np.asarray(np.exp(players.values(masks).clip(max=0)))
    return np.array(players.game.holds(players.contexts(masks)), dtype=float)


def reliance_game(players: Players, fit: Estimate, known: Collection[int]) -> Estimate:
    """The game of `given`, as far as the ledger and the fit for influence show it."""
    masks, values = players.observed()
    if fit.support is not None:
        table = np.zeros(1 << len(fit.support))
        table[subset_numbers(masks[:, list(fit.support)])] = given(players, masks)
        errors = None if fit.errors is None else fit.errors * np.ptp(table) / (np.ptp(values) or 1)
        exact = from_table(table, fit.support, players.count)
        return replace(exact, errors=errors, status=fit.status)
    if not players.game.oracle.can_score:
        return fit_to(players, known, masks, given(players, masks))
    # Logarithms are the smoother game, so they are what is fitted. A linear fit is too coarse.
    logs = fit if fit.standard_error else fit_to(players, known, masks, values)
    spread = logs.standard_error

    def predict(kept: Masks) -> Floats:
        return np.asarray(np.exp(logs.predict(kept).clip(max=0)))

    return replace(
        logs,
        predict=predict,
        standard_error=spread and (lambda kept, weights: spread(kept, weights * predict(kept))),
    )
