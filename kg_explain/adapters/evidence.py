"""Reading evidence out of the text that frameworks retrieve."""

import re
from collections.abc import Iterator
from itertools import groupby

from kg_explain.traces.finding.rows import Item, taking_turns, triple_of_line, triple_of_row

__all__ = ["Item", "split_text", "taking_turns", "triple_of_row"]

_HEADING = re.compile(r"\W*+|[=#-]{2,}+ .* [=#-]{2,}+")


def split_text(text: str) -> Iterator[Item]:
    """Each line such as `s -> p -> o` as a triple, and each run of other lines as a passage."""
    lines = text.split("\n")
    for kind, run in groupby(lines, key=_kind_of_line):
        if kind == "triple":
            yield from ({**triple_of_line(line), "text": line.strip()} for line in run)
        elif kind == "prose" and (passage := "\n".join(run).strip()):
            yield {"text": passage}


def _kind_of_line(line: str) -> str:
    if triple_of_line(line):
        return "triple"
    return "heading" if line.strip() and _HEADING.fullmatch(line.strip()) else "prose"
