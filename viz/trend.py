"""Where each day's shares and their intervals lie on a plot. The template draws them."""

import math
from collections.abc import Mapping
from datetime import date
from typing import Any, NamedTuple

_SERIES = {
    "unsupported_claims": ("Claims that are unsupported", "red"),
    "warnings": ("Answers with a warning", "orange"),
}
_MOST_DAYS, _LABELS = 90, 4


class Point(NamedTuple):
    """In percent of the plot, from its left and its top."""

    x: float
    y: float
    low: float
    high: float
    day: str
    figure: Mapping[str, Any]


def trend_plot(days: Mapping[str, Mapping[str, Any]]) -> dict[str, Any] | None:
    """Days keep their distance, so a gap shows. None with fewer than two of them."""
    if len(days) < 2:
        return None
    numbers = {day: date.fromisoformat(day).toordinal() for day in days}
    last = max(numbers.values())
    shown = [day for day in days if last - numbers[day] < _MOST_DAYS]
    first = numbers[shown[0]]
    places = {
        day: round(100 * (numbers[day] - first + 0.5) / (last - first + 1), 2) for day in shown
    }
    highest = max((days[day][name]["high"] or 0 for day in shown for name in _SERIES), default=0)
    top = max(math.ceil(10 * highest) / 10, 0.1)

    def points(name: str) -> list[Point]:
        known = ((day, days[day][name]) for day in shown if days[day][name]["n"])
        return [
            Point(places[day], height(f["value"]), height(f["low"]), height(f["high"]), day, f)
            for day, f in known
        ]

    def height(share: float) -> float:
        return round(100 * (1 - share / top), 2)

    return {
        "series": [(title, tone, points(name)) for name, (title, tone) in _SERIES.items()],
        "ticks": [(height(share), f"{share:.0%}") for share in (0, top / 2, top)],
        "labels": [(places[day], day) for day in shown[:: math.ceil(len(shown) / _LABELS)]],
    }
