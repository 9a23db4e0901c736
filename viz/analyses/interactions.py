"""Pairs that work together, or stand in for each other."""

from viz.cards import MOST_LINES, Card, Line, more, unit_items
from viz.wording import Document, number

_READINGS = {
    "complements": "These work together, as the hops of one chain do.",
    "substitutes": "Each can replace the other, as duplicates do.",
}


def card(document: Document, section: Document) -> Card:
    notable = [pair for pair in section["pairs"] if pair["reading"] in _READINGS]
    lines = [
        Line(
            [_READINGS[pair["reading"]]],
            unit_items(document, section["unit"], pair["units"]),
            f"Interaction {number(pair['value'], signed=True)}"
            + (f" ±{number(pair['error'])}" if pair["error"] else ""),
        )
        for pair in notable[: MOST_LINES - 1]
    ]
    lines += more(len(notable), MOST_LINES - 1, "such pair")
    lines = lines or [Line(["No pair was shown to do more, or less, together than apart."])]
    status = "exact" if section["exact"] else "estimated"
    return Card("Chains and duplicates", status, lines, section["unexplored"])
