"""The paragraphs, list items and table rows of a Markdown answer, with their offsets."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate

from markdown_it import MarkdownIt
from markdown_it.token import Token

from kg_explain.answers.citations import without_citations

# Indented text is seldom code in an answer, and what looks like HTML is usually a name.
_PARSER = MarkdownIt("commonmark", {"html": False}).enable("table").disable("code")
_REASONING = re.compile(r"\A(?:.*</(think|thinking|reasoning)>|\s*<think>.*)", re.S)
_REFERENCES = re.compile(r"\W*(?:references?|sources?|citations?|bibliography)\W*(?::|$)", re.I)
_REFERENCE_LINE = re.compile(r"\[\^?\w{1,6}\]:? *[^\n]*(?<![.!?])$")
_EMPHASISED_LINE = re.compile(r"(\*\*|__)[^*_\n]+\1:?")


@dataclass(frozen=True)
class Block:
    """Characters `start` to `end` of the answer, and what stands over them."""

    start: int
    end: int
    heading: str = ""
    lead_in: str = ""
    """For a list item, the line that introduces its list."""
    is_item: bool = False
    row: str | None = None
    """For a table row, its cells in words, each after its column's name."""


def reasoning_end(answer: str) -> int:
    """Where the reasoning that some models put first ends. Some send only its closing tag."""
    found = _REASONING.match(answer)
    return found.end() if found else 0


def plain_text(markdown: str) -> str:
    """Inline Markdown as one line of plain text, without its reference marks."""
    children = _PARSER.parseInline(without_citations(markdown))[0].children or ()
    text = "".join(" " if "break" in token.type else token.content for token in children)
    # A clause may begin or end inside emphasis.
    return re.sub(r" +([.,;:!?])(?!\d)", r"\1", " ".join(text.replace("**", "").split()))


def blocks(answer: str) -> list[Block]:
    """The blocks that may hold claims: no reasoning, headings, code or reference list."""
    offset = reasoning_end(answer)
    source = answer[offset:]
    lines = re.findall(r"[^\r\n]*(?:\r\n?|\n|$)", source)
    starts = list(accumulate(map(len, lines), initial=offset))
    found = list(_Walk(answer, starts).blocks(_PARSER.parse(source)))
    # An answer such as "1984." or "# 1" parses as an empty list or a heading.
    if not found and source.strip():
        return [Block(offset + len(source) - len(source.lstrip()), offset + len(source.rstrip()))]
    return found


class _Walk:
    def __init__(self, answer: str, starts: Sequence[int]) -> None:
        self._answer, self._starts = answer, starts
        self._heading = ""
        self._previous = ""
        self._lead_ins: list[str] = []
        self._in_references = False

    def blocks(self, tokens: Sequence[Token]) -> Iterator[Block]:
        columns: list[str] = []
        for at, token in enumerate(tokens):
            if token.type.endswith("_list_open"):
                introduces = self._previous.endswith(":") or self._lead_ins
                self._lead_ins.append(self._previous.rstrip(":") if introduces else "")
            elif token.type.endswith("_list_close"):
                self._previous = f"{self._lead_ins.pop()}:"
            elif token.type == "heading_open":
                self._begin_section(tokens[at + 1].content)
            elif token.type == "paragraph_open":
                yield from self._paragraph(tokens[at + 1])
            elif token.type == "tr_open" and tokens[at + 1].type == "th_open":
                columns = _cells(tokens, at)
            elif token.type == "tr_open" and token.map and not self._in_references:
                start, end = self._starts[token.map[0]], self._starts[token.map[1]]
                first, *rest = _cells(tokens, at)
                said = ", ".join(f"{c.lower()} {v}" for c, v in zip(columns[1:], rest, strict=True))
                end = start + len(self._answer[start:end].rstrip())
                yield Block(start, end, self._heading, row=f"{first}: {said}".rstrip(": "))

    def _begin_section(self, heading: str) -> None:
        self._heading, self._previous = plain_text(heading).rstrip(":"), ""
        self._in_references = bool(_REFERENCES.fullmatch(heading))

    def _paragraph(self, inline: Token) -> Iterator[Block]:
        text, (first, last) = inline.content, inline.map or (0, 0)
        if _REFERENCES.match(text.partition("\n")[0]):
            self._in_references = True
        elif _EMPHASISED_LINE.fullmatch(text) and not self._lead_ins and text[-3] not in ".!?":
            self._begin_section(text)
        elif not self._in_references and not _REFERENCE_LINE.match(text):
            lines = text.split("\n")
            start = self._answer.find(lines[0].strip(), self._starts[first])
            end = self._starts[first] + len(
                self._answer[self._starts[first] : self._starts[last]].rstrip()
            )
            lead_in = self._lead_ins[-1] if self._lead_ins else ""
            start = max(start, self._starts[first])
            yield Block(start, end, self._heading, lead_in, bool(self._lead_ins))
            self._previous = re.split(r"(?<=[.!?]) ", plain_text(text))[-1]


def _cells(tokens: Sequence[Token], row: int) -> list[str]:
    end = next(at for at in range(row, len(tokens)) if tokens[at].type == "tr_close")
    return [plain_text(token.content) for token in tokens[row:end] if token.type == "inline"]
