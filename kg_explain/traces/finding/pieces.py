"""A text that is all evidence, cut into its rows, triples, numbered passages and paragraphs."""

import re
from bisect import bisect
from collections.abc import Iterable, Iterator
from itertools import pairwise

from kg_explain.traces.finding.listings import listed_graph, node_blocks
from kg_explain.traces.finding.records import record_blocks
from kg_explain.traces.finding.rows import Piece, hops_of_line, triple_of_line
from kg_explain.traces.finding.tables import grids, numbered_tables

_REFERENCE_LIST = re.compile(r"^Reference Document List[^\n]*\s*```\w*\s*([^`]*)```", re.M)
_ELEMENT = re.compile(
    r"<(doc|document|passage|chunk|source|result)\b[^<>]*>(?:(?!<\1\b).)*?</\1>", re.S
)
_NUMBER = re.compile(
    r"^[ \t]*(?:\[(?:[A-Za-z]+ ?)?(\d{1,6})\]:?|\(?(\d{1,6})[.)](?= )"
    r"|(?:#+ )?(?:document|doc|passage|source|chunk|fact|context) \[?#?(\d{1,6})\]?[:.)]?)\s",
    re.I | re.M,
)
_BULLET = re.compile(r"[ \t]*[-*•] +")
_LINE = re.compile(r"[^\r\n]+")
_PARAGRAPH = re.compile(r"\S[^\n]*(?:\n[ \t]*\S[^\n]*)*")
_FRAME = re.compile(
    r"[\W_]*+|```\w*|</?\w[^<>]*+>|[=#-]{2}.*[=#-]{2}|#++ .{1,80}"
    r"|(?=.{1,300}:\Z)(?!.*[.!?] [A-Z]).*"
)
_RULE = re.compile(r"^(?:-{3,}+|={3,}+)[ \t\r]*+$", re.M)
_DOCUMENT = re.compile(
    r"^Document start\r?\nThis Document belongs to the source ([^\r\n]*)\r?\nContent:"
    r"|^Document end\r?$",
    re.M,
)
_ENDED = (".", "!", "?", "。", '"', "”")


def blanked(text: str, bounds: Iterable[tuple[int, int]]) -> str:
    """The text with line breaks over these stretches, so that every offset stays."""
    kept, at = [], 0
    for start, end in sorted(bounds):
        kept += [text[at:start], "\n" * (end - max(start, at))]
        at = max(at, end)
    return "".join([*kept, text[at:]])


def pieces_of(text: str) -> list[Piece]:
    """The evidence in the order of the text. Headings, rules and fences are none."""
    lists = list(_REFERENCE_LIST.finditer(text))
    files = dict(pair for found in lists for pair in re.findall(r"\[(\w+)\] (.+)", found[1]))
    frames = list(_DOCUMENT.finditer(text))
    rest, pieces = blanked(text, (found.span() for found in (*lists, *frames))), []
    finders = (
        node_blocks,
        numbered_tables,
        _elements,
        record_blocks,
        grids,
        _triples,
        listed_graph,
    )
    for find in (*finders, _numbered):
        blocks = list(find(rest))
        pieces += [piece for *_, rows in blocks for piece in rows]
        rest = blanked(rest, ((start, end) for start, end, _ in blocks))
    pieces += _paragraphs(blanked(rest, (rule.span() for rule in _RULE.finditer(rest))))
    starts = [frame.start() for frame in frames]
    for piece in pieces:
        if isinstance(name := piece.item.get("reference"), str) and name in files:
            piece.item["sources"] = [files[name].strip()]
        elif (at := bisect(starts, piece.start)) and frames[at - 1][1] not in (None, "", "unknown"):
            piece.item["sources"] = [frames[at - 1][1].strip()]
    return sorted(pieces, key=lambda piece: piece.start)


def _elements(text: str) -> Iterator[tuple[int, int, list[Piece]]]:
    for found in _ELEMENT.finditer(text):
        name = re.search(r"\b(?:source|title|name)(?:=\"|>)([^\"<]+)", found[0])
        words = " ".join(re.sub(r"<(source|title)>.*?</\1>|<[^<>]+>", " ", found[0]).split())
        if words:
            item = {"text": words, "sources": [name[1]] if name else []}
            yield *found.span(), [Piece(*found.span(), item)]


def _triples(text: str) -> Iterator[tuple[int, int, list[Piece]]]:
    for line in _LINE.finditer(text):
        label = _NUMBER.match(line[0]) or _BULLET.match(line[0])
        start = label.end() if label else 0
        said, at = line[0][start:], line.start() + start
        if triple := triple_of_line(said):
            yield *line.span(), [Piece(*line.span(), {**triple, "text": said.strip()})]
        elif hops := hops_of_line(said):
            yield *line.span(), [h._replace(start=at + h.start, end=at + h.end) for h in hops]


def _numbered(text: str) -> Iterator[tuple[int, int, list[Piece]]]:
    """Passages whose numbers count up, each running to the next. The last is one paragraph."""
    labels: list[re.Match[str]] = []
    for label in _NUMBER.finditer(text):
        # A list inside a passage has numbers of another form.
        is_next = labels and label.lastindex == labels[-1].lastindex
        if (is_next and _number(label) == _number(labels[-1]) + 1) or not labels:
            labels.append(label)
    if len(labels) < 2:
        return
    last = _PARAGRAPH.search(text, labels[-1].end())
    ends = [*(label.start() for label in labels[1:]), last.end() if last else labels[-1].end()]
    for label, end in zip(labels, ends, strict=True):
        # Blanked text is another piece's.
        body = re.split(r"\n{6}", text[label.end() : end])[0].rstrip()
        if body.strip():
            item = {"text": body.strip(), "reference": str(_number(label))}
            bounds = (label.start(), label.end() + len(body))
            yield *bounds, [Piece(*bounds, item)]


def _number(label: re.Match[str]) -> int:
    return int(label[label.lastindex or 0])


def _paragraphs(text: str) -> Iterator[Piece]:
    for paragraph in _PARAGRAPH.finditer(text):
        lines = list(_LINE.finditer(text, *paragraph.span()))
        while lines and _FRAME.fullmatch(lines[0][0].strip()):
            del lines[0]
        while lines and _FRAME.fullmatch(lines[-1][0].strip()):
            del lines[-1]
        # Lines that each end a sentence are a list. Otherwise only a bullet starts a piece.
        is_list = all(line[0].rstrip().endswith(_ENDED) for line in lines[:-1])
        starts = [n.start() for n in lines if is_list or n is lines[0] or _BULLET.match(n[0])]
        for start, end in pairwise([*starts, lines[-1].end()] if lines else []):
            said = text[start:end].rstrip()
            bullet = _BULLET.match(said)
            if words := said[bullet.end() if bullet else 0 :].strip():
                yield Piece(start, start + len(said), {"text": words})
