"""WARG (Randl et al., 2026): whether the generator used what the retriever ranked highly."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike, NDArray

from graph_store.errors import InputError
from kg_explain.document.scores import LevelAlignment, Role
from perturb.estimators.used import ROUNDING, TAU, used_units

_TOP = 3
_PERMUTATIONS = 1999
_RBO_PERSISTENCE = 0.9
_STANDARD_ERRORS = 2

Vector = NDArray[np.float64]


def warg(relevance: ArrayLike, influence: ArrayLike, tau: float = TAU) -> float | None:
    """How well relevance singles out the units that the generator used, from -1 to 1.

    None where it is undefined: no unit or every unit is used, or all relevances are equal.

    >>> warg([3, 2, 1], [1, 0, 0]), warg([3, 2, 1], [0, 0, 1])
    (1.0, -1.0)
    """
    try:
        scores, effects = np.asarray(relevance, float), np.asarray(influence, float)
    except (TypeError, ValueError):
        raise InputError("WARG needs two lists of numbers: relevance and influence.") from None
    if scores.ndim != 1 or scores.shape != effects.shape:
        raise InputError(
            f"WARG needs one relevance for each influence, not {scores.size} and {effects.size}."
        )
    if not (np.isfinite(scores).all() and np.isfinite(effects).all()):
        raise InputError("WARG needs finite numbers. Leave out the units whose value is unknown.")
    used = used_units(effects, tau)
    return None if _why_undefined(scores, used) else float(_warg(scores, used[None])[0])


def align(
    relevance: Sequence[float],
    influence: Sequence[float],
    attribution: Sequence[float] | None = None,
    seed: int = 0,
    errors: Sequence[float] | None = None,
) -> LevelAlignment:
    """Every measure of agreement for one level. `errors` are the standard errors of `influence`."""
    scores, effects = np.array(relevance, float), np.array(influence, float)
    used = used_units(effects)
    reason = _why_undefined(scores, used)
    figures: dict[str, float | bool | None] = {}
    if reason is None:
        shuffled = np.random.default_rng(seed).permuted(np.tile(used, (_PERMUTATIONS, 1)), axis=1)
        observed = float(_warg(scores, used[None])[0])
        as_high = int((_warg(scores, shuffled) >= observed - 1e-9).sum())
        figures |= {"warg": observed, "p_value": (as_high + 1) / (_PERMUTATIONS + 1)}
    if attribution is not None:
        figures["attribution_warg"] = warg(attribution, effects)
    if len(scores) > 1 and np.ptp(scores) > 0 and np.ptp(effects) > 0:
        figures |= _compare_rankings(scores, effects)
        if len(scores) > _TOP:
            figures |= _flags(scores, effects, np.array(errors or [0.0] * len(scores)))
    return LevelAlignment.model_validate({"reason": reason, **figures})


def roles(
    relevance: Sequence[float], influence: Sequence[float], needed: Sequence[bool] | bool = False
) -> list[Role]:
    """Each unit's place in the generator's used set and in the retriever's top of equal size.

    A unit that was seen to be `needed` is used, however small its share.
    """
    used = used_units(influence) | np.array(needed)
    top = set(_best_first(np.array(relevance, float))[: used.sum()])
    return [
        ("aligned" if i in top else "under-ranked")
        if is_used
        else ("wasted" if i in top else "unused")
        for i, is_used in enumerate(used)
    ]


def _why_undefined(scores: Vector, used: NDArray[np.bool_]) -> str | None:
    if len(scores) < 2:
        return "There are fewer than two units to compare."
    if not used.any():
        return "No unit stands out as used."
    if used.all():
        return "Every unit was used."
    if np.ptp(scores) == 0:
        return "The retriever scored every unit alike."
    return None


def _warg(scores: Vector, used_sets: NDArray[np.bool_]) -> Vector:
    """WARG for each row of `used_sets`, all of one size."""
    # A difference of means is a fixed multiple of the centred sum, and the multiple cancels.
    centred = scores - scores.min()
    centred -= centred.mean()
    best = np.sort(centred)[-used_sets[0].sum() :].sum()
    return np.asarray(np.clip(np.round(used_sets @ centred / best, 14), -1, 1))


def _compare_rankings(scores: Vector, effects: Vector) -> dict[str, float | bool | None]:
    retrieved, influential = _best_first(scores), _best_first(effects)
    return {
        "pearson": float(np.corrcoef(scores, effects)[0, 1]),
        "spearman": spearman(scores, effects),
        "rank_gap": 1 - _rank_biased_overlap(retrieved, influential),
    }


def _flags(scores: Vector, effects: Vector, errors: Vector) -> dict[str, float | bool | None]:
    """Wasted retrieval and noise distraction. One that the errors could undo is None."""
    first, leader = int(scores.argmax()), int(effects.argmax())
    in_top = scores >= np.sort(scores)[-_TOP]

    def raised(margins: Vector) -> tuple[bool, bool]:
        ahead = (effects - effects[first] > np.hypot(margins, margins[first]) + ROUNDING).sum()
        # A unit with no effect is in nobody's top three, however the ties fall.
        is_idle = effects[first] + margins[first] <= 0 or (effects[first] == 0 and ahead > 0)
        behind = effects[leader] - effects > np.hypot(margins, margins[leader]) + ROUNDING
        return bool(ahead >= _TOP or is_idle), bool(behind[in_top].all())

    pairs = zip(raised(0 * errors), raised(_STANDARD_ERRORS * errors), strict=True)
    wasted, distracted = (None if seen and not sure else sure for seen, sure in pairs)
    chance = (len(scores) - _TOP) / len(scores)
    return {"wasted_retrieval": wasted, "noise_distraction": distracted, "chance": chance}


def _rank_biased_overlap(first: list[int], second: list[int]) -> float:
    p, depths = _RBO_PERSISTENCE, np.arange(1, len(first) + 1)
    in_both_from = np.maximum(np.argsort(first), np.argsort(second))
    overlap = np.bincount(in_both_from, minlength=len(first)).cumsum()
    # Both rank the same units, so they agree wholly from the last depth on.
    return min(float((1 - p) * (p ** (depths - 1) * overlap / depths).sum() + p ** len(first)), 1.0)


def _best_first(values: Vector) -> list[int]:
    return [int(unit) for unit in np.argsort(-values, kind="stable")]


def spearman(*columns: ArrayLike) -> float:
    """The rank correlation of two columns, in which ties share their mean rank."""
    ranks = [
        np.sort(c).searchsorted(c) + np.sort(c).searchsorted(c, "right")
        for c in map(np.asarray, columns)
    ]
    return float(np.corrcoef(ranks)[0, 1])
