"""An answer's Markdown as HTML that is safe to show, with each claim marked where it stands.

Claims are offsets into the raw answer, and markdown-it keeps no offsets within a line. Markers put
into the source would change how it parses, so each piece of text is looked up in it afterwards.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise

from markdown_it.token import Token
from markupsafe import Markup, escape

from viz.wording import MARKDOWN, Document, reasoning_blocks

_WEB_ADDRESS = re.compile(r"https?://", re.IGNORECASE)
_LINK_TARGET = re.compile(r"[*_~` ]*\]\([^)]*\)")
_CITATION = re.compile(r"(?<!\w)(\[[^\[\]\d]*\d[^\[\]]*\])")
_BOLD = re.compile(r"(?<!\w)\*\*|\*\*(?!\w)")
_HEADINGS = {"h1": "h3", "h2": "h3", "h3": "h4", "h4": "h5", "h5": "h5", "h6": "h5"}
_UNCHECKED = Markup('<span class="unchecked" title="Taken for no claim, and not checked">{}</span>')

Piece = tuple[str, int | None]
"""Text to show and its offset in the answer, or finished HTML and None."""

Wrap = Callable[[int, Markup, bool, bool], str]
"""Marks one stretch of a claim: its index, its text, and whether it is the first and the last."""


def answer_markup(
    answer: str,
    claims: Sequence[Document] = (),
    wrap: Wrap = lambda _, text, *ends: text,
    asides: Sequence[Document] = (),
) -> Markup:
    """The answer as HTML. It loads nothing, and links only to web addresses."""
    pieces: list[Piece] = []
    done = 0
    for start, end, thought in reasoning_blocks(answer, claims):
        pieces += _Reader(answer[done:start], done).pieces()
        folded = '<details class="reasoning"><summary>The model’s reasoning</summary><p>{}</p>'
        pieces.append((folded.format(escape(thought.strip())) + "</details>", None))
        done = end
    pieces += _Reader(answer[done:], done).pieces()
    cut = [
        (html, owner) if owner is None or owner < len(claims) else (_UNCHECKED.format(html), None)
        for piece in pieces
        for html, owner in _cut(piece, [*claims, *asides])
    ]
    places: dict[int, list[int]] = {}
    for place, (_, claim) in enumerate(cut):
        if claim is not None:
            places.setdefault(claim, []).append(place)
    return Markup().join(
        html
        if claim is None
        else Markup(wrap(claim, html, place == places[claim][0], place == places[claim][-1]))
        for place, (html, claim) in enumerate(cut)
    )


def as_written(answer: str, shown: str) -> str:
    """The stretch of an answer that is shown as these words; or the words, if there is none."""
    wanted = "".join(shown.split())
    if shown in answer or not wanted:
        return shown
    letters = [
        (letter, offset + at)
        for text, offset in _Reader(answer, 0).pieces()
        if offset is not None
        for at, letter in enumerate(text)
        if not letter.isspace()
    ]
    start = "".join(letter for letter, _ in letters).find(wanted)
    if start < 0:
        return shown
    return answer[letters[start][1] : letters[start + len(wanted) - 1][1] + 1]


def without_emphasis(words: str) -> str:
    """Words cut from an answer, less its bold marks, of which a cut may hold only one."""
    return _BOLD.sub("", words)


def _cut(piece: Piece, claims: Sequence[Document]) -> Iterator[tuple[Markup, int | None]]:
    """A piece as HTML, split where claims start and end. Of two that overlap, the shorter wins."""
    text, offset = piece
    if offset is None:
        yield Markup(text), None
        return
    bounds = {
        index: (max(claim["start"] - offset, 0), min(claim["end"] - offset, len(text)))
        for index, claim in enumerate(claims)
        if claim["start"] < offset + len(text) and claim["end"] > offset
    }
    for start, end in pairwise(sorted({0, len(text)}.union(*bounds.values()))):
        holders = (index for index, (low, high) in bounds.items() if low <= start < high)
        owner = min(holders, key=lambda i: claims[i]["end"] - claims[i]["start"], default=None)
        # GraphRAG's citations run to a line each, and would drown the claims.
        for place, part in enumerate(_CITATION.split(text[start:end]) if claims else [text]):
            if place % 2:
                yield Markup('<span class="cited">{}</span>').format(part), None
            elif part:
                yield escape(part), owner


class _Reader:
    """Walks the tokens of some Markdown, and its source beside them."""

    def __init__(self, source: str, offset: int) -> None:
        self.source, self.offset = source.replace("\0", "\ufffd"), offset
        breaks = re.finditer(r"\r\n?|\n", source)
        self.line_starts = [0, *(found.end() for found in breaks), len(source)]
        self.at, self.limit = 0, len(source)

    def pieces(self) -> Iterator[Piece]:
        for token in MARKDOWN.parse(self.source):
            if token.type == "inline":
                self._enter(token)
                first_line = token.content.partition("\n")[0]
                self.at = max(self.source.find(first_line, self.at, self.limit), self.at)
                yield from self._inline(token.children or [])
            elif token.type in ("fence", "code_block"):
                self._enter(token, skip=token.type == "fence")
                yield from [("<pre><code>", None), *self._text(token.content)]
                yield "</code></pre>", None
            elif not token.hidden:
                yield _tag(token), None

    def _enter(self, token: Token, skip: int = 0) -> None:
        if token.map:
            self.at = max(self.at, self.line_starts[token.map[0] + skip])
            self.limit = self.line_starts[token.map[1]]

    def _inline(self, tokens: Sequence[Token]) -> Iterator[Piece]:
        closing = ""
        for token in tokens:
            if token.type == "text":
                yield from self._text(token.content)
            elif token.type == "text_special":
                yield token.content, self._find(token.markup)
            elif token.type == "code_inline":
                yield from [("<code>", None), *self._text(token.content), ("</code>", None)]
            elif token.type == "image":
                yield '<span class="muted">[image] </span>', None
                yield from self._inline(token.children or [])
            elif token.type == "link_open":
                opening, closing = _link(str(token.attrs["href"]))
                yield opening, None
            else:
                yield closing if token.type == "link_close" else _tag(token), None
            if token.type in ("image", "link_close"):
                target = _LINK_TARGET.match(self.source, self.at, self.limit)
                self.at = target.end() if target else self.at

    def _text(self, text: str) -> Iterator[Piece]:
        """The parser drops indents and a table's escapes, so text may be found only in parts."""
        whole = self.source.find(text, self.at, self.limit) >= 0
        for part in [text] if whole else re.findall(r"\w+|\W", text):
            yield part, self.offset + self.at if part.isspace() and not whole else self._find(part)

    def _find(self, text: str) -> int:
        found = self.source.find(text, self.at, self.limit)
        if found < 0:
            return self.offset + self.at
        self.at = found + len(text)
        return self.offset + found


def _link(address: str) -> tuple[str, str]:
    if not _WEB_ADDRESS.match(address):
        return "", ""
    safe = escape(address)
    return f'<a href="{safe}" title="{safe}" target="_blank" rel="noopener noreferrer">', "</a>"


def _tag(token: Token) -> str:
    """Tag names are the parser's own. Of the attributes, only a list's first number is kept."""
    name = _HEADINGS.get(token.tag, token.tag)
    if token.nesting < 0:
        return f"</{name}>" + "</div>" * (name == "table")
    start = f' start="{int(token.attrs["start"])}"' if "start" in token.attrs else ""
    return '<div class="scroll">' * (name == "table") + f"<{name}{start}>"
