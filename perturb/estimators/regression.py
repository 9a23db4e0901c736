"""The published linear estimators: Kernel SHAP, PMCSHAP, the ContextCite fit and leave-one-out."""

from collections.abc import Callable
from itertools import combinations
from math import comb

import numpy as np

from perturb.estimators.players import (
    Estimate,
    Floats,
    Masks,
    Players,
    as_masks,
    r_squared,
    random_masks,
)
from perturb.vocabulary import Status

_FOLDS = 10
_SUBSAMPLES, _SUBSAMPLE_SHARE = 200, 0.8
_LASSO_ALPHA = 0.01


def kernel_shap(players: Players, rng: np.random.Generator, calls: int) -> Estimate:
    """Kernel SHAP (Lundberg and Lee, 2017) on complementary pairs, held to the right sum."""
    empty, full = players.values(players.ends)
    masks, weights, values = sample_pairs(players, rng, calls)
    shares, errors = fit_pairs(masks, values - empty, weights, full - empty)
    held_out = np.zeros(len(masks))
    for out in _folds(len(masks)):
        fitted = _solve(masks[~out], values[~out] - empty, weights[~out], full - empty)
        held_out[out] = _linear(fitted, masks[~out], values[~out])(masks[out])
    return Estimate(
        shares,
        errors,
        _status(len(masks) // 2, players.count - 1),
        _linear(shares, masks, values) if len(masks) else lambda kept: empty + kept @ shares,
        r_squared(values, held_out),
    )


def pmcshap(players: Players, rng: np.random.Generator, calls: int) -> Estimate:
    """PMCSHAP (Randl et al., 2026): the mean of Kernel SHAP over subsamples of whole pairs."""
    empty, full = players.values(players.ends)
    masks, weights, values = sample_pairs(players, rng, calls)
    pairs = len(masks) // 2
    if pairs < 2:
        return kernel_shap(players, rng, 0)
    size = int(pairs * _SUBSAMPLE_SHARE)
    taken = np.repeat(random_masks(np.full(_SUBSAMPLES, size), pairs, rng), 2, axis=1)
    fits = np.array([_solve(masks[t], values[t] - empty, weights[t], full - empty) for t in taken])
    guesses = np.array(
        [_linear(fit, masks[t], values[t])(masks) for fit, t in zip(fits, taken, strict=True)]
    )
    shares = fits.mean(axis=0)
    return Estimate(
        shares,
        fits.std(axis=0) * np.sqrt(size / (pairs - size)),
        _status(size, players.count - 1),
        _linear(shares, masks, values),
        r_squared(values, (guesses * ~taken).sum(axis=0) / (~taken).sum(axis=0).clip(1)),
    )


def contextcite(players: Players, rng: np.random.Generator, calls: int) -> Estimate | None:
    """ContextCite (Cohen-Wang et al., 2024): a Lasso on random halves, with logits as weights."""
    from sklearn.linear_model import Lasso

    masks = rng.random((calls, players.count)) < 0.5
    players.measure(masks)
    masks = masks[[not players.cost(mask[None]) for mask in masks]]
    if len(masks) < 4:
        return None
    game, values = players.game, players.values(masks)
    targets, tokens = values, 1
    if game.oracle.can_score:
        log_probs = values.clip(max=-1e-9)
        targets = log_probs - np.log(-np.expm1(log_probs))
        tokens = len(game.scores([game.full])[0].pieces or "?")

    def fit(rows: Masks) -> tuple[Floats, float]:
        mean, spread = masks[rows].mean(axis=0), masks[rows].std(axis=0)
        spread[spread == 0] = 1
        lasso = Lasso(alpha=_LASSO_ALPHA, max_iter=10_000)
        lasso.fit((masks[rows] - mean) / spread, targets[rows] / tokens)
        slopes = tokens * lasso.coef_ / spread
        return slopes, float(tokens * lasso.intercept_ - slopes @ mean)

    def predict(kept: Masks, slopes: Floats, intercept: float) -> Floats:
        line = intercept + kept @ slopes
        return np.asarray(-np.logaddexp(0, -line) if game.oracle.can_score else line)

    held_out, refits = np.zeros(len(masks)), []
    for out in _folds(len(masks)):
        slopes, intercept = fit(~out)
        held_out[out] = predict(masks[out], slopes, intercept)
        refits.append(slopes)
    slopes, intercept = fit(np.ones(len(masks), dtype=bool))
    return Estimate(
        slopes,
        _jackknife(refits),
        "estimated",
        lambda kept: predict(kept, slopes, intercept),
        r_squared(values, held_out),
    )


def leave_one_out(players: Players) -> Estimate:
    """Each unit's drop when it alone is removed. Blind to duplicates."""
    full = players.values(players.ends[1:])[0]
    drops = full - players.values(players.all_but_one)
    masks, values = players.observed()
    unused = (~masks).sum(axis=1) > 1
    quality = r_squared(values[unused], full - ~masks[unused] @ drops)
    return Estimate(
        drops, np.zeros(len(drops)), "exact", lambda kept: full - ~kept @ drops, quality
    )


def sample_pairs(
    players: Players, rng: np.random.Generator, calls: int
) -> tuple[Masks, Floats, Floats]:
    """Value subsets, each followed by its complement. Returns masks, weights and values.

    Sizes that would be drawn more often than they have subsets are listed in full.
    """
    count, pairs = players.count, calls // 2
    sizes = list(range(1, count // 2 + 1))
    mass = {s: (1 if 2 * s == count else 2) / (s * (count - s)) for s in sizes}
    chosen: list[Masks] = [np.zeros((0, count), dtype=bool)]
    weights: list[float] = []
    while sizes:
        size = sizes[0]
        listed = comb(count, size) // (2 if 2 * size == count else 1)
        if listed > pairs * mass[size] / sum(mass[s] for s in sizes):
            break
        chosen.append(as_masks(list(combinations(range(count), size))[:listed], count))
        weights += [mass[sizes.pop(0)] / listed] * listed
        pairs -= listed
    if sizes and pairs:
        odds = np.array([mass[size] for size in sizes])
        drawn = random_masks(rng.choice(sizes, pairs, p=odds / odds.sum()), count, rng)
        chosen.append(drawn)
        weights += [odds.sum() / pairs] * pairs
    halves = np.concatenate(chosen)
    paired = np.stack([halves, ~halves], axis=1)
    players.measure(paired.reshape(-1, count))
    complete = np.array([not players.cost(pair) for pair in paired], dtype=bool)
    masks = paired[complete].reshape(-1, count)
    return masks, np.repeat(np.array(weights)[complete], 2), players.values(masks)


def fit_pairs(
    masks: Masks, gains: Floats, weights: Floats, total: float
) -> tuple[Floats, Floats | None]:
    """Kernel SHAP's values for gains over the empty set, with jackknife errors."""
    refits = [_solve(masks[~out], gains[~out], weights[~out], total) for out in _folds(len(masks))]
    return _solve(masks, gains, weights, total), _jackknife(refits)


def _solve(masks: Masks, gains: Floats, weights: Floats, total: float) -> Floats:
    """An even share of the total, plus the best-fitting departures from it that sum to zero."""
    share, root = masks.mean(axis=1), np.sqrt(weights)
    design = (masks - share[:, None]) * root[:, None]
    departures = np.linalg.lstsq(design, (gains - share * total) * root, rcond=1e-9)[0]
    return np.asarray(total / masks.shape[1] + departures - departures.mean())


def _folds(rows: int) -> list[Masks]:
    """Which rows each fold leaves out. Neighbouring rows, being a pair, stay together."""
    folds = min(_FOLDS, rows // 2)
    return [np.arange(rows) // 2 % folds == fold for fold in range(folds)] if folds > 1 else []


def _jackknife(refits: list[Floats]) -> Floats | None:
    return np.std(refits, axis=0) * np.sqrt(len(refits) - 1) if refits else None


def _linear(slopes: Floats, masks: Masks, values: Floats) -> Callable[[Masks], Floats]:
    intercept = float(np.mean(values - masks @ slopes))
    return lambda kept: intercept + kept @ slopes


def _status(equations: int, unknowns: int) -> Status:
    return "estimated" if equations >= unknowns else "cut_short"
