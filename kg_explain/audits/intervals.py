"""Figures over a question set, each with its 95 % interval."""

from collections.abc import Iterable
from typing import Any, NotRequired, TypedDict

import numpy as np
from scipy import stats


class Figure(TypedDict):
    """A value with its 95 % interval. With no data, all but `n` are null."""

    value: float | None
    low: float | None
    high: float | None
    n: int
    count: NotRequired[int]
    """For a share, how many were true."""
    chance: NotRequired[float | None]
    p_value: NotRequired[float | None]


def rate(outcomes: Iterable[bool | None]) -> Figure:
    """The share that is true among those that are known, with Wilson's interval."""
    known = [outcome for outcome in outcomes if outcome is not None]
    count = sum(known)
    if not known:
        return {**_figure(None, None, None, 0), "count": 0}
    low, high = stats.binomtest(count, len(known)).proportion_ci(method="wilson")
    return {**_figure(count / len(known), low, high, len(known)), "count": count}


def mean(values: Iterable[float | None], least: float = -1.0) -> Figure:
    """The mean of those that are known, with Student's interval, kept from `least` to 1."""
    known = np.array([value for value in values if value is not None], float)
    if len(known) < 2:
        return _figure(known[0] if len(known) else None, None, None, len(known))
    if least == 0 and np.isin(known, (0, 1)).all():
        # Student's interval has no width when nothing failed, which would claim too much.
        share = rate(map(bool, known))
        return _figure(share["value"], share["low"], share["high"], share["n"])
    margin = stats.t.ppf(0.975, len(known) - 1) * known.std(ddof=1) / np.sqrt(len(known))
    centre = known.mean()
    return _figure(centre, max(centre - margin, least), min(centre + margin, 1.0), len(known))


def paired_rate(gained: int, lost: int, pairs: int) -> Figure:
    """The change in a share on the same questions: Agresti and Min's interval, McNemar's test."""
    if not pairs:
        return {**_figure(None, None, None, 0), "p_value": None}
    more, fewer, total = gained + 0.5, lost + 0.5, pairs + 2
    centre = (more - fewer) / total
    margin = stats.norm.ppf(0.975) * np.sqrt(more + fewer - (more - fewer) ** 2 / total) / total
    change = (gained - lost) / pairs
    low, high = max(min(centre - margin, change), -1), min(max(centre + margin, change), 1)
    p_value = stats.binomtest(gained, gained + lost).pvalue if gained + lost else 1.0
    return {**_figure(change, low, high, pairs), "p_value": float(p_value)}


def paired_mean(changes: Iterable[float]) -> Figure:
    """The mean change on the same questions. A score from -1 to 1 can move by 2."""
    halved = mean(change / 2 for change in changes)
    value, low, high = (end and 2 * end for end in (halved["value"], halved["low"], halved["high"]))
    return _figure(value, low, high, halved["n"])


def _figure(value: Any, low: Any, high: Any, n: int) -> Figure:
    value, low, high = (None if end is None else round(float(end), 6) for end in (value, low, high))
    return Figure(value=value, low=low, high=high, n=n)
