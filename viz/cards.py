"""The shape in which a result is told, alike on the page and in the terminal."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import ClassVar, NamedTuple

from viz.wording import Document, counted, fact_line, shorten

NOUNS = {"edge": "fact", "node": "node", "path": "path", "relation": "relation", "source": "source"}
MOST_LINES = 4
_MOST_ITEMS = 6


@dataclass(frozen=True)
class Said:
    """An answer, inside a sentence."""

    LENGTH: ClassVar[int] = 200

    answer: str


class Quote(Said):
    """A document's own words, inside a sentence."""

    LENGTH: ClassVar[int] = 520


class Item(NamedTuple):
    """A fact, a larger unit or a claim. `facts` are what it lights on the graph."""

    label: str
    facts: Sequence[int] = ()
    fact: Document | None = None
    mark: str = ""
    note: str = ""
    tone: str = ""


class Side(NamedTuple):
    """One of two answers that are compared. `key` names its explanation, if there is one."""

    name: str
    main_claim: str
    answer: str = ""
    standing: str = ""
    is_correct: bool | None = None
    key: str | None = None


@dataclass(frozen=True)
class Line:
    """A sentence, what it is about, and small print."""

    words: Sequence[str | Said | Item] = ()
    items: Sequence[Item] = ()
    note: str | None = None
    facts: Sequence[int] = ()
    """What the sentence itself lights on the graph."""
    share: float | None = None
    """Drawn as a bar."""
    sourced: Sequence[int] = ()
    """Facts to show with their quotes, ranks and sources."""
    quotes: Sequence[Document] = ()
    """An excerpt of the evidence, and then its copies."""
    path: Sequence[int] = ()
    code: str | None = None
    warns: bool = False


@dataclass(frozen=True)
class Card:
    """One result: an analysis, a part of a proof or of a claim, or an answer that moved."""

    title: str
    status: str = ""
    lines: Sequence[Line] = ()
    unexplored: str | None = None
    formula: str | None = None
    curve: Document | None = None
    sides: Sequence[Side] = ()


def fact_items(document: Document, indices: Iterable[int], mark: str = "") -> list[Item]:
    """Facts by their index in a context, which may go past the evidence into added facts."""
    evidence = document["evidence"]
    every = [*evidence, *document["ledger"]["added"]]
    return [
        Item(fact_line(every[index]), [index] if index < len(evidence) else [], every[index], mark)
        for index in indices
    ]


def unit_items(
    document: Document, level: str, units: Iterable[Document], mark: str = ""
) -> list[Item]:
    """Units of any level."""
    if level == "edge":
        return fact_items(document, (index for unit in units for index in unit["facts"]), mark)
    return [Item(shorten(unit["label"], 160), unit["facts"], mark=mark) for unit in units]


def block_items(document: Document, facts: Sequence[int], mark: str = "") -> list[Item]:
    """The units that these facts move with in an order."""
    section = document["orders"]
    if section["unit"] == "edge":
        return fact_items(document, facts, mark)
    blocks = [block for block in section["blocks"] if block["facts"][0] in facts]
    return unit_items(document, section["unit"], blocks, mark)


def change_items(
    document: Document, level: str, removed: list[Document], added: list[int]
) -> list[Item]:
    """Removed units, then added facts."""
    return [
        *capped(unit_items(document, level, removed, "remove")),
        *fact_items(document, added, "add"),
    ]


def capped(items: Sequence[Item], most: int = _MOST_ITEMS) -> Sequence[Item]:
    """The first few, and the rest as one."""
    if len(items) <= most + 1:
        return items
    rest = [fact for item in items[most:] for fact in item.facts]
    return [*items[:most], Item(f"and {len(items) - most} more", rest)]


def these(count: int, level: str) -> str:
    """Such as "this fact" or "these 2 nodes"."""
    return f"this {NOUNS[level]}" if count == 1 else f"these {counted(count, NOUNS[level])}"


def percent(share: float) -> str:
    """A share, never rounded to nothing or to all."""
    if 0 < share < 0.005 or 0.995 <= share < 1:
        return "under 1%" if share < 0.5 else "over 99%"
    return f"{share:.0%}"


def more(count: int, shown: int, noun: str) -> list[Line]:
    """A line for what is in the document but not shown."""
    rest = f"The saved document lists {counted(count - shown, f'more {noun}')}."
    return [Line([], note=rest)] if count > shown else []
