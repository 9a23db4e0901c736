"""The headings, paragraphs, list items and table rows of a Markdown answer, with their offsets."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import Literal

from markdown_it import MarkdownIt
from markdown_it.token import Token

from kg_explain.answers.citations import without_citations
from kg_explain.answers.text import sentence_bounds, words
from kg_explain.generators.reasoning import reasoning_end
from kg_explain.traces.values import cells_of, literal

BlockKind = Literal["reasoning", "heading", "columns", "code", "paragraph", "item", "row"]

# Indented text is seldom code in an answer, and what looks like HTML is usually a name.
_PARSER = MarkdownIt("commonmark", {"html": False}).enable("table").disable(["code", "reference"])
_EMPHASISED_LINE = re.compile(r"(\*\*|__)[^*_\n]+(?<![.!?])\1:?")
_RUN_OF_MARKS = re.compile(r"([^\w\s])\1{9,}+")
_LONGEST_PARENT = 12
"""In words. A longer list item is a statement of its own, and not a name for those under it."""


@dataclass(frozen=True)
class Block:
    """Characters `start` to `end` of the answer, and what stands over them."""

    kind: BlockKind
    start: int
    end: int
    text: str
    """In plain words. A table row has each cell after its column's name."""
    heading: str = ""
    lead_in: str = ""
    """For a list item, the item that it is part of, or the line that introduces its list."""


def plain_text(markdown: str) -> str:
    """Inline Markdown as one line of plain text, without its reference marks."""
    # The parser's time grows with the square of a run of marks, which says nothing by its length.
    shortened = _RUN_OF_MARKS.sub(r"\1\1\1", without_citations(markdown))
    children = _PARSER.parseInline(shortened)[0].children or ()
    text = "".join(" " if "break" in token.type else token.content for token in children)
    # A clause may begin or end inside emphasis.
    return re.sub(r" ([.,;:!?])(?!\d)", r"\1", " ".join(text.replace("**", "").split()))


def final_text(answer: str) -> str:
    """An answer as plain text, without its reasoning and its reference marks."""
    return plain_text(answer[reasoning_end(answer) :])


def blocks(answer: str) -> list[Block]:
    """Every block, in order. Together they hold all the words of the answer."""
    offset = reasoning_end(answer)
    source = answer[offset:]
    lines = re.findall(r"[^\r\n]*(?:\r\n?|\n|$)", source)
    starts = list(accumulate(map(len, lines), initial=offset))
    found = list(_Walk(answer, starts).blocks(_PARSER.parse(source)))
    # An answer such as "1984." or "# 1" parses as an empty list or a heading.
    if all(block.kind in ("heading", "code") for block in found) and len(found) < 2:
        start, end = offset + len(source) - len(source.lstrip()), offset + len(source.rstrip())
        text = found[0].text if found else plain_text(source)
        found = [Block("row" if "\n" in source.strip() else "paragraph", start, end, text)]
    reasoning = [Block("reasoning", 0, offset, "")] if offset else []
    return [*reasoning, *(block for block in found if block.start < block.end)]


class _Walk:
    def __init__(self, answer: str, starts: Sequence[int]) -> None:
        self._answer, self._starts = answer, starts
        self._heading = ""
        self._previous = ""
        """What a list that began here would be under."""
        self._lead_ins: list[str] = []

    def blocks(self, tokens: Sequence[Token]) -> Iterator[Block]:
        columns: list[str] = []
        for at, token in enumerate(tokens):
            if token.type.endswith("_list_open"):
                self._lead_ins.append(self._previous)
            elif token.type.endswith("_list_close"):
                self._previous = self._lead_ins.pop()
            elif token.type == "heading_open":
                yield self._title(token, tokens[at + 1].content)
            elif token.type == "paragraph_open":
                yield from self._paragraph(tokens[at + 1])
            elif token.type == "fence":
                yield self._fence(token)
            elif token.type == "tr_open" and tokens[at + 1].type == "th_open":
                columns = _cells(tokens, at)
                yield Block("columns", *self._bounds(token), "; ".join(columns))
            elif token.type == "tr_open":
                text = _row_text(list(zip(columns, _cells(tokens, at), strict=True)))
                yield Block("row", *self._bounds(token), text, self._heading)

    def _bounds(self, token: Token, opening: str = "") -> tuple[int, int]:
        start, end = (self._starts[line] for line in token.map or (0, 0))
        first = self._answer.find(opening.partition("\n")[0].strip(), start, end)
        return max(first, start), start + len(self._answer[start:end].rstrip())

    def _title(self, token: Token, content: str) -> Block:
        text = plain_text(content)
        self._heading, self._previous = text.rstrip(":"), ""
        return Block("heading", *self._bounds(token, content), text)

    def _fence(self, token: Token) -> Block:
        """A JSON object says what its cells do. Other code is shown, not claimed."""
        if isinstance(record := literal(token.content), dict | list):
            return Block("row", *self._bounds(token), _row_text(list(cells_of(record))))
        return Block("code", *self._bounds(token), " ".join(token.content.split()))

    def _paragraph(self, inline: Token) -> Iterator[Block]:
        start, end = self._bounds(inline, inline.content)
        content, lead_in = inline.content, self._lead_ins[-1] if self._lead_ins else ""
        first, _, rest = content.partition("\n")
        if _EMPHASISED_LINE.fullmatch(first.strip()) and (rest or not self._lead_ins):
            title, title_end = plain_text(first), start + len(first.rstrip())
            if self._lead_ins:
                yield Block("heading", start, title_end, title, self._heading, lead_in)
            else:
                yield Block("heading", start, title_end, title)
                self._heading, self._previous = title.rstrip(":"), ""
            if not rest:
                return
            content, lead_in = rest, title.rstrip(":") if self._lead_ins else ""
            start = max(self._answer.find(rest.partition("\n")[0].strip(), title_end), title_end)
        text = plain_text(content)
        yield Block(
            "item" if self._lead_ins else "paragraph", start, end, text, self._heading, lead_in
        )
        last = text[bounds[-1][0] :] if (bounds := sentence_bounds(text)) else ""
        is_parent = bool(self._lead_ins) and len(words(text)) <= _LONGEST_PARENT
        self._previous = last.rstrip(":.") if last.endswith(":") or is_parent else lead_in


def _row_text(cells: Sequence[tuple[str, str]]) -> str:
    filled = [(name, value) for name, value in cells if words(value) or (value in "✓✔✗✘" and value)]
    return "; ".join(f"{name}: {value}".removeprefix(": ") for name, value in filled)


def _cells(tokens: Sequence[Token], row: int) -> list[str]:
    end = next(at for at in range(row, len(tokens)) if tokens[at].type == "tr_close")
    return [plain_text(token.content) for token in tokens[row:end] if token.type == "inline"]
