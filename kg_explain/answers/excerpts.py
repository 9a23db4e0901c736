"""The evidence as sentences and rows that can be quoted."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

from graph_store.facts import Fact
from graph_store.phrasing import phrase, plain_words
from kg_explain.answers.citations import without_citations
from kg_explain.answers.sentences import sentence_bounds
from kg_explain.answers.words import terms

_PROSE_WORDS = 4
_LONGEST = 600
"""Characters in an excerpt. Text with no full stops is cut there, to fit a checker's window."""
_QUOTED = re.compile(r'"((?:[^"\\]|\\.)*)"|\'((?:[^\'\\]|\\.)*)\'')
_RECORD = re.compile(r"\s*\[?\s*\{\s*[\"']")
_CELL = re.compile(r"[^|]+")
_RECORD_KEY = re.compile(r'"type": *"(?:uri|literal)"|["\'][\w.]+["\']:')
_ROW_CELL = re.compile(r"(?:^|; )(?:([^:;]*): )?([^;]+)")
_ESCAPE = re.compile(r"(?:\\u[0-9a-fA-F]{4})+|\\[nrt\"'\\/]")
_JOINER = "<SEP>"


@dataclass(frozen=True)
class Excerpt:
    """A sentence, a row or a triple of one fact."""

    fact: int
    quote: str
    """Exactly as the fact's text has it."""
    text: str
    """As one reads it."""
    about: str = ""
    """The entities of the description or the edge that it belongs to."""
    triple: tuple[str, str, str] | None = None
    cells: tuple[tuple[str, str], ...] = ()
    """For a row of a query's result, its columns and values."""
    says_more: bool = False
    """Whether a triple's text is the fact's own, with a word or an order that its parts lack."""

    def is_beside(self, other: "Excerpt") -> bool:
        """Whether both are rows under the same columns."""
        return bool(self.cells) and dict(self.cells).keys() == dict(other.cells).keys()

    @cached_property
    def terms(self) -> frozenset[str]:
        return terms(self.text)


def excerpts_of(index: int, fact: Fact) -> list[Excerpt]:
    """A fact's sentences; or, where it holds no prose, the fact itself."""
    if fact.kind in ("relation", "literal"):
        triple = (fact.subject, plain_words(fact.predicate), fact.object)
        sentence = phrase(fact.subject, fact.predicate, fact.object)
        values = _RECORD_KEY.sub("", fact.text)
        own = [e for e in text_excerpts(index, values) if e.terms - terms(sentence)]
        if not any(len(e.terms - terms(sentence)) > 1 or "related to" in sentence for e in own):
            longer = (e.text for e in own if e.terms > terms(sentence))
            text = _description(fact) or next(longer, sentence)
            return [Excerpt(index, fact.text, text, triple=triple, says_more=text != sentence)]
    if fact.kind == "passage" and fact.object != fact.text:
        # A row of a query's result, whose object is its columns and values in plain words.
        stated = re.sub(r"^question: [^;]*$", "", fact.object)  # A question alone states nothing.
        pieces = re.findall(rf"(\S.{{0,{_LONGEST}}})(?:; |$)|(\S.{{0,{_LONGEST}}})", stated)
        texts = filter(terms, map("".join, pieces))
        return [Excerpt(index, fact.text, t, cells=tuple(_ROW_CELL.findall(t))) for t in texts]
    about = "" if fact.kind == "passage" else " and ".join(fact.nodes.values())
    return text_excerpts(index, fact.text, about)


def text_excerpts(index: int, text: str, about: str = "") -> list[Excerpt]:
    """The sentences of plain text, of a JSON record or of a row of cells."""
    prose = list(_prose_fields(text))
    spans = [
        (start + first, start + last)
        for start, end in prose
        for first, last in _sentences(text[start:end])
    ]
    # The short fields of an entity's or an edge's row only name it.
    if not about or not spans:
        spans = sorted([*spans, *_other_fields(text, prose)])
    found = (Excerpt(index, text[s:e], readable(text[s:e]), about) for s, e in spans)
    return [excerpt for excerpt in found if excerpt.terms]


def readable(quote: str) -> str:
    """Quoted words on one line, without escapes, reference marks or a record's punctuation."""
    text = _ESCAPE.sub(_unescaped, quote)
    text = re.sub(r"[\"']([^\"']+)[\"']: [\"']?([^\"',]*)[\"']?", r"\1: \2", text)
    text = " ".join(without_citations(text).replace("|", ", ").split())
    return re.sub(r" +([.,;])", r"\1", text).strip("#{}[], ")


def _description(fact: Fact) -> str | None:
    """A record's own sentence on both ends. LightRAG sorts them, so only this has the direction."""
    if not _RECORD.match(fact.text):
        return None
    ends = terms(f"{fact.subject} {fact.object}")
    fields = (readable(fact.text[start:end]) for start, end in _prose_fields(fact.text))
    return next((field for field in fields if ends < terms(field)), None)


def _prose_fields(text: str) -> Iterator[tuple[int, int]]:
    if _RECORD.match(text):
        fields = [found.span(found.lastindex or 0) for found in _QUOTED.finditer(text)]
    elif "|" in text.partition("\n")[0]:
        fields = [found.span() for found in _CELL.finditer(text)]
    else:
        yield 0, len(text)
        return
    for start, end in fields:
        field = text[start:end].strip()
        is_sentence = len(field.split()) >= _PROSE_WORDS and re.search(r"[a-z][.!?]", field)
        if is_sentence or len(field.split()) >= 3 * _PROSE_WORDS:
            yield start, end


def _other_fields(text: str, prose: list[tuple[int, int]]) -> Iterator[tuple[int, int]]:
    """The runs of short fields between the prose and the braces of a record."""
    edges = [0, *(edge for span in prose for edge in span), len(text)]
    for start, end in zip(edges[::2], edges[1::2], strict=True):
        for run in re.finditer(rf"[^{{}}]{{1,{_LONGEST}}}", text[start:end]):
            # What is left beside prose is often only its key, its number or its reference.
            if not prose or len(re.findall(r"[\"']: *[^\s\"']|[\"']: *[\"'][^\"',]", run[0])) > 1:
                yield start + run.start(), start + run.end()


def _sentences(field: str) -> Iterator[tuple[int, int]]:
    # Stand-ins of the same length, so that offsets stay those of the field.
    masked = field.replace("\\n\\n", "  \n\n").replace("\\n", " \n").replace(_JOINER, "   \n\n")
    masked = re.sub(r"\\u201[9d]|\\[\"']", lambda found: '"' * len(found[0]), masked)
    for start, end in sentence_bounds(masked):
        if not masked.startswith("#", start):
            for piece in re.finditer(
                rf"(?s)\S.{{0,{_LONGEST}}}(?=\s|$)|\S{{1,{_LONGEST}}}", masked[start:end]
            ):
                yield start + piece.start(), start + piece.end()


def _unescaped(escape: re.Match[str]) -> str:
    with suppress(ValueError):
        return str(json.loads(f'"{escape[0]}"')).encode(errors="replace").decode()
    return escape[0][-1]
