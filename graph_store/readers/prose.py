"""Descriptions and passages, in pieces short enough to be evidence."""

import re
import textwrap
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import lru_cache

from graph_store.facts import Entity, Fact, Source, make_fact, make_passage
from graph_store.memory import Triple, sources_at
from graph_store.names import fold, mentions
from graph_store.readers.context import Facts

PIECE_CHARS = 300
PASSAGES_KEPT = 3
"""A hub's description cites every chunk of a book, which would all land in each explanation."""
_PASSAGE_CHARS = 600
_SENTENCE_END = re.compile(
    r"(?<=[.!?])(?<!\b[A-Z]\.)(?<!\b(?:Mr|Ms|Dr|St|Jr)\.)(?<!\bMrs\.) (?![a-z])|(?<=[。！？])"
)


def pieces(text: str, length: int = PIECE_CHARS) -> list[str]:
    """Whole sentences, packed up to `length`. Only one over twice that long is broken."""
    packed: list[str] = []
    for sentence in _SENTENCE_END.split(" ".join(text.split())):
        parts = textwrap.wrap(sentence, length) if len(sentence) > 2 * length else [sentence]
        for part in filter(None, map(str.strip, parts)):
            if packed and len(packed[-1]) + len(part) < length:
                packed[-1] += f" {part}"
            else:
                packed.append(part)
    return packed


def describe(entity: Entity, description: str, sources: Sequence[Source]) -> Iterator[Fact]:
    """An entity's description, as facts that each say whom they are about."""
    for piece in pieces(description):
        yield make_fact(
            entity.label,
            "description",
            piece,
            subject_id=entity.id,
            text=piece if mentions(piece, entity.label) else f"{entity.label}: {piece}",
            kind="description",
            sources=closest_first(piece, sources),
        )


def describe_edge(
    start: Entity,
    predicate: str,
    end: Entity,
    description: str,
    sources: Sequence[Source],
    period: tuple[str | None, str | None] = (None, None),
) -> Iterator[Fact]:
    """An edge that is stated in prose, as one fact for each piece of it."""
    for piece in pieces(description) or [""]:
        is_named = not piece or mentions(piece, start.label) or mentions(piece, end.label)
        yield make_fact(
            start.label,
            predicate,
            end.label,
            subject_id=start.id,
            object_id=end.id,
            text=(piece or None) if is_named else f"{start.label} and {end.label}: {piece}",
            sources=closest_first(piece or f"{start.label} {end.label}", sources),
            valid_from=period[0],
            valid_until=period[1],
        )


def closest_first(text: str, sources: Sequence[Source]) -> list[Source]:
    """Order sources by the words they share with `text`. Only the first few keep their passage."""
    if len(sources) < 2:
        return list(sources)
    words = frozenset(fold(text).split())
    ranked = sorted(sources, key=lambda source: -len(words & _words(source.passage or "")))
    return ranked[:PASSAGES_KEPT] + [Source(s.document, s.locator) for s in ranked[PASSAGES_KEPT:]]


def with_passages(facts: Iterable[Fact | Triple]) -> Facts:
    """The facts, then their passages as facts too, each reached from the entities it names."""
    cited: dict[Source, dict[str, str]] = {}
    for fact in facts:
        yield fact
        if isinstance(fact, Triple):
            sources, nodes = sources_at(*fact[3:]), {n: n for n in (fact.subject, fact.object)}
        else:
            sources = fact.sources
            nodes = fact.nodes if fact.kind == "relation" else {fact.subject_id: fact.subject}
        for source in sources:
            if source.passage:
                cited.setdefault(source, {}).update(nodes)
    for source, nodes in cited.items():
        for piece in pieces(source.passage or "", _PASSAGE_CHARS):
            words = f" {fold(piece)} "
            named = [Entity(i, label) for i, label in nodes.items() if f" {fold(label)} " in words]
            if named:
                passage = make_passage(piece, sources=[replace(source, passage=piece)])
                yield replace(passage, mentions=tuple(named))


@lru_cache(maxsize=512)
def _words(passage: str) -> frozenset[str]:
    return frozenset(fold(passage).split())
