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

_NEARLY_SURE = 1e-4
_WIDENING = 2.5
"""Set so that two standard errors cover about 95 % of the true values of recorded games."""


def answer_share(players: Players, masks: Masks) -> Floats:
    """The answer's probability, or without scores whether it came, for subsets already valued."""
    if players.game.oracle.can_score:
        return np.asarray(np.exp(players.values(masks).clip(max=0)))
    return np.array(players.game.holds(players.contexts(masks)), dtype=float)


def reliance_game(players: Players, fit: Estimate, known: Collection[int]) -> Estimate:
    """The game of `given`, as far as the ledger and the fit for influence show it."""
    masks, values = players.observed()
    if fit.support is not None:
        table = np.zeros(1 << len(fit.support))
        table[subset_numbers(masks[:, list(fit.support)])] = answer_share(players, masks)
        errors = None if fit.errors is None else fit.errors * np.ptp(table) / (np.ptp(values) or 1)
        exact = from_table(table, fit.support, players.count)
        return replace(exact, errors=errors, status=fit.status)
    if not players.game.oracle.can_score:
        return fit_to(players, known, masks, answer_share(players, masks))
    # Log-odds are the smoother game, and unlike logarithms they tell likely from nearly sure.
    odds = fit_to(players, known, masks, log_odds(values), _WIDENING)
    spread = odds.standard_error

    def predict(kept: Masks) -> Floats:
        return np.asarray(0.5 + np.tanh(odds.predict(kept) / 2) / 2)

    def standard_error(kept: Masks, weights: Floats) -> Floats:
        chance = predict(kept)
        return spread(kept, weights * chance * (1 - chance)) if spread else np.zeros(len(weights))

    return replace(
        odds,
        status=fit.status,
        quality=fit.quality,
        predict=predict,
        standard_error=standard_error,
    )


def log_odds(log_probs: Floats) -> Floats:
    """The logit of each probability, bounded where that is all but 1."""
    return np.asarray(log_probs.clip(max=0) - np.log1p(-np.exp(log_probs.clip(max=-_NEARLY_SURE))))
