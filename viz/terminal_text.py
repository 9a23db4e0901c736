"""The lines and tables that terminal views are made of."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence

from rich.console import RenderableType
from rich.padding import Padding
from rich.table import Table
from rich.text import Text

from viz import claims, wording
from viz.wording import Document, fact_line, number

Lines = Iterator[RenderableType]

_STYLES = {"green": "green", "blue": "blue", "purple": "magenta", "red": "red", "grey": "default"}
# Control characters move the cursor, and direction overrides reorder the text around them.
_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def plain(text: str, style: str = "") -> Text:
    """Anyone's text, shown as it is: never read as markup, with escape codes made visible."""
    lines = text.replace("\r\n", "\n").replace("\t", " ")
    return Text(_UNPRINTABLE.sub(lambda match: ascii(match[0])[1:-1], lines), style)


def verdict_style(verdict: str) -> str:
    """The terminal's nearest colour to the page's."""
    return f"bold {_STYLES.get(wording.TONES[verdict], 'yellow')}"


def indented(line: str | RenderableType, style: str = "") -> RenderableType:
    """A line under a heading. A string is taken as plain text."""
    return Padding(
        plain(line, style) if isinstance(line, str) else line, (0, 0, 0, 2), expand=False
    )


def labelled(rows: Sequence[tuple[str, Text]]) -> Table:
    """Texts, each after a short label."""
    grid = Table.grid(padding=(0, 2))
    grid.add_column(no_wrap=True, style="dim")
    grid.add_column(overflow="fold")
    for label, text in rows:
        grid.add_row(plain(label), text)
    return grid


def table(heading: str, *columns: str) -> Table:
    """An empty table whose first column is headed like a section."""
    made = Table(box=None, pad_edge=False, header_style="dim")
    made.add_column(plain(heading, "bold not dim"), overflow="fold")
    for name in columns:
        made.add_column(name, justify="left" if name == "source" else "right", no_wrap=True)
    return made


def facts_of(document: Document, indices: Sequence[int]) -> list[Document]:
    """Facts in walking order, each with the words of it that bear on the answer as `quote`."""
    return [
        {**document["evidence"][index], "quote": claims.quote_of(document, index)}
        for index in wording.walking_order(document, indices)
    ]


def quoting_line(fact: Document, length: int = 200) -> str:
    """A fact of `facts_of` on one line."""
    return fact_line(fact, length, fact["quote"]) if fact.get("quote") else fact_line(fact)


def fact_table(groups: Mapping[str, Sequence[Document]]) -> Table:
    """Facts under their headings, with one set of columns."""
    facts = [fact for group in groups.values() for fact in group]
    columns: dict[str, Callable[[Document], str]] = {}
    if any(fact["rank"] is not None for fact in facts):
        columns["rank"] = lambda fact: number(fact["rank"], 0)
    if any(fact["sources"] for fact in facts):
        columns["source"] = lambda fact: wording.source_line(fact, 28)
    made = table(next(iter(groups)), *columns)
    for heading, group in groups.items():
        if made.row_count:
            made.add_row(plain(heading, "bold"))
        for fact in group:
            cells = (plain(cell(fact)) for cell in columns.values())
            made.add_row(indented(quoting_line(fact)), *cells)
            if wording.adds_to_edge(fact, fact.get("quote")):
                made.add_row(indented(indented(wording.quoted(fact["quote"]), "dim")))
    return made
