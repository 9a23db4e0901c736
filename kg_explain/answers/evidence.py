"""The evidence as edges, rows and sentences, indexed by their words and by the things they name."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from typing import Literal, NamedTuple

from graph_store.facts import NO_RELATION, Fact
from graph_store.matching import rarity
from graph_store.phrasing import column_words, phrase, plain_words
from graph_store.stop_words import PRONOUNS
from kg_explain.answers.citations import without_citations
from kg_explain.answers.quantities import is_date, magnitude, quantities
from kg_explain.answers.text import (
    find_words,
    keys,
    name_roots,
    roots,
    sentence_bounds,
    terms,
    unescaped,
    words,
)
from kg_explain.document.claims import Excerpt, Stance

_LONGEST_SENTENCE = 500
"""In characters. Text with no full stops is cut there, to fit a checker's window."""
_PROSE_WORDS = 12
_ANTECEDENT_DISTANCE = 4
_OPENING_WORDS = 3
_ALIAS = re.compile(r"^\w\d?\.")
_NAMESPACE = re.compile(r"\b(?:https?://[^\s<>\"'`]*[/#]|urn:(?:\w+:)+)(?=\w)")


class Cell(NamedTuple):
    """An end of an edge, or a value of a row. Cells with one `node` name one thing."""

    column: str
    value: str
    node: str

    @property
    def magnitude(self) -> float | None:
        """What it is ordered by, if it is a number or a date."""
        return magnitude(self.value)


@dataclass(frozen=True, eq=False)
class Item:
    """An edge, a row or a sentence of one fact."""

    kind: Literal["edge", "row", "sentence"]
    text: str
    """How it reads. For an edge or a row this is our wording, unless it has a sentence."""
    sentence: str = ""
    """The fact's own words, where it is only a part of the fact."""
    cells: tuple[Cell, ...] = ()
    """For an edge, its subject and its object."""
    relation: str = ""
    about: str = ""
    """What a description or an edge's sentence speaks of."""
    position: int = 0
    """A sentence's place in its fact."""
    fact: int = field(default=0)

    @cached_property
    def roots(self) -> frozenset[str]:
        return roots(f"{self.about} {self.text}")


class IndexedEvidence:
    """No order in here depends on the order of the facts, so neither does a verdict."""

    def __init__(self, facts: Sequence[Fact]) -> None:
        self.facts = facts
        self.labels: dict[str, str] = {}
        """Each node's name."""
        self.named: dict[tuple[str, ...], set[str]] = defaultdict(set)
        """The nodes of each name."""
        self.touching: dict[str, list[Item]] = defaultdict(list)
        self._holding: dict[str, list[Item]] = defaultdict(list)
        every = [replace(i, fact=at) for at, fact in enumerate(facts) for i in items_of(fact)]
        self._name_nodes(item for item in every if item.kind == "edge")
        self.items = sorted(map(self._joined_to_edges, every), key=lambda i: (i.text, i.about))
        self._name_nodes(self.items)
        for item in self.items:
            for node in dict.fromkeys(cell.node for cell in item.cells):
                self.touching[node].append(item)
            for root in item.roots:
                self._holding[root].append(item)

    def weight(self, some: Iterable[str]) -> float:
        """The summed rarity of roots. An unknown one counts as the rarest."""
        counts = (len(self._holding.get(root, ())) or 1 for root in some)
        return math.fsum(rarity(count, len(self.items) + 1) for count in counts)

    def coverage(self, wanted: frozenset[str], item: Item) -> float:
        """The share of the roots' weight that the item holds."""
        return self.weight(wanted & item.roots) / self.weight(wanted) if wanted else 0.0

    def holds(self, root: str) -> bool:
        return root in self._holding

    def ranked(self, wanted: frozenset[str]) -> list[Item]:
        """The items that hold any of these roots, the closest first."""
        scores: dict[Item, float] = defaultdict(float)
        for root in sorted(wanted):
            weight = self.weight([root])
            for item in self._holding.get(root, ()):
                scores[item] += weight
        # Of two items that hold the same roots, the shorter says less besides.
        return sorted(scores, key=lambda item: (len(item.roots) / 80 - scores[item], item.text))

    @cached_property
    def tables(self) -> list[list[Item]]:
        """The rows, grouped by the query that returned them, or else by their columns."""
        tables: dict[tuple[str, ...], list[Item]] = defaultdict(list)
        for row in (item for item in self.items if item.kind == "row"):
            fact = self.facts[row.fact]
            columns = sorted({column for column, _ in fact.cells})
            tables[(fact.query,) if fact.query else ("", *columns)].append(row)
        return [tables[key] for key in sorted(tables)]

    @cached_property
    def described(self) -> list[str]:
        """The names of the things that have a description."""
        return sorted({plain_name(f.subject) for f in self.facts if f.kind == "description"})

    @cached_property
    def is_one_table(self) -> bool:
        """Whether the evidence is nothing but rows under the same columns."""
        return len(self.tables) == 1 and all(fact.cells for fact in self.facts)

    @cached_property
    def numeric_nodes(self) -> list[tuple[str, float]]:
        """Each number and year that is a value, with its node."""
        return [
            (node, number.value)
            for node, label in self.labels.items()
            if magnitude(label) is not None or not any(map(str.isalpha, label))
            for number in quantities(label)[-1 if is_date(label) else 0 :]
        ]

    def beside(self, sentence: Item) -> list[Item]:
        """The sentences before and after this one."""
        own = (item for item in self.items if item.fact == sentence.fact and item.sentence)
        return [item for item in own if abs(item.position - sentence.position) == 1]

    @cached_property
    def nodes_by_root(self) -> dict[str, list[str]]:
        found = defaultdict(list)
        for node, label in self.labels.items():
            for root in roots(label):
                found[root].append(node)
        return found

    @cached_property
    def name_keys(self) -> set[str]:
        """The words that the evidence mostly writes with a capital, other than first."""
        count: Counter[str] = Counter()
        for item in self.items:
            for word in (*words(item.about), *words(item.text)[item.kind == "sentence" :]):
                count[word.key] += 1 if word.is_capitalised else -1
        return set(+count)

    def excerpt(self, item: Item, stance: Stance, part: int = 0) -> Excerpt:
        """The item as the document holds it, with the fact's exact words."""
        fact, text = self.facts[item.fact], item.text
        if item.kind == "edge":
            text = readable(item.sentence) or phrase(fact.subject, fact.predicate, fact.object)
        start, end = find_words(fact.text, item.sentence) or (0, len(fact.text))
        return Excerpt(
            fact=item.fact, text=text, quote=fact.text[start:end], stance=stance, part=part
        )

    def _name_nodes(self, items: Iterable[Item]) -> None:
        for cell in (cell for item in items for cell in item.cells):
            if cell.node not in self.labels:
                self.labels[cell.node] = cell.value
                self.named[keys(cell.value)].add(cell.node)

    def _joined_to_edges(self, item: Item) -> Item:
        """A row has no ids, so its values meet the edges by name."""
        if item.kind != "row":
            return item
        cells = (
            cell._replace(node=min(self.named.get(keys(cell.value)) or [cell.node]))
            for cell in item.cells
        )
        return replace(item, cells=tuple(cells))


@lru_cache(maxsize=4096)
def items_of(fact: Fact) -> tuple[Item, ...]:
    """What a fact says: its edge or its row, and its sentences."""
    prose = [value for _, value in fact.cells if _is_prose(value)]
    if fact.kind == "passage":
        texts = prose if fact.cells else [fact.text]
        row = _rows(fact)
        name = next((c.value for r in row if prose for c in r.cells if c.value.istitle()), "")
        return (*row, *_sentences(texts, name))
    if fact.kind == "description":
        is_only_object = fact.cells or (fact.object in fact.text and fact.object != fact.text)
        text = fact.object if is_only_object else fact.text
        return (*_rows(fact), *_sentences([text], plain_name(fact.subject)))
    return tuple(_edge(fact, prose))


def plain_name(text: str) -> str:
    """A name or an identifier as an answer would write it: with spaces, and no namespace."""
    return " ".join(_NAMESPACE.sub("", text).replace("_", " ").split())


def readable(quote: str) -> str:
    """Quoted words on one line, without escapes or reference marks."""
    plain = " ".join(without_citations(unescaped(quote)).split()).lstrip("# ")
    return re.sub(r" ([.,;])(?= |$)", r"\1", plain)


def row_text(cells: Iterable[Cell]) -> str:
    return "; ".join(f"{cell.column}: {cell.value}".removeprefix(": ") for cell in cells)


def _edge(fact: Fact, prose: list[str]) -> Iterator[Item]:
    relation = plain_words(
        plain_name(fact.predicate) if "/" in fact.predicate[1:] else fact.predicate
    )
    subject, value = plain_name(fact.subject), plain_name(fact.object).strip('"')
    cells = (Cell("", subject, fact.subject_id), Cell(relation, value, fact.object_id))
    edge = Item("edge", f"{subject} – {relation}: {value}", cells=cells, relation=relation)
    ends = terms(f"{subject} {value}")
    if fact.cells:
        # LightRAG sorts an edge's ends, so only its description has the direction.
        own = prose or [text for _, text in fact.cells if ends < terms(text)]
    else:
        parts = f"{phrase(fact.subject, fact.predicate, fact.object)} {fact.predicate}"
        own = [fact.text] if terms(fact.text) - terms(parts) else []
    sentences = [s for s in _sentences(own, f"{subject} and {value}") if not s.roots <= edge.roots]
    if fact.cells and own and not sentences:
        sentences = list(_sentences(own, ""))
    if not sentences:
        yield edge
        yield from (row for row in _rows(fact) if not roots(row_values(row)) <= edge.roots)
        return
    first = max(sentences, key=lambda sentence: len(ends & terms(sentence.text)))
    if ends <= terms(first.text) and (fact.cells or relation == NO_RELATION):
        yield replace(edge, text=first.text, sentence=first.sentence)
    else:
        yield replace(edge, text=f"{edge.text}. {first.text}", sentence=first.sentence)
    yield from (sentence for sentence in sentences if sentence is not first)


def row_values(row: Item) -> str:
    return " ".join(cell.value for cell in row.cells)


def _rows(fact: Fact) -> list[Item]:
    """One row; or several, where the fact is a list of records and so its columns come round."""
    short = [(name, text) for name, text in fact.cells if text and not _is_prose(text)]
    endings = Counter(_ALIAS.sub("", name) for name in dict(short))
    rows: list[list[Cell]] = [[]]
    for name, text in short:
        # `p.name` is just "name", unless `m.name` stands beside it.
        name = _ALIAS.sub("", name) if endings[_ALIAS.sub("", name)] == 1 else name
        column = column_words(name)
        if rows[-1] and column != rows[-1][-1].column and any(c.column == column for c in rows[-1]):
            rows.append([])
        value = plain_name(text)
        rows[-1].append(Cell(column, value, "=".join(keys(value))))
    return [Item("row", row_text(cells), cells=tuple(cells)) for cells in rows if cells]


def _is_prose(text: str) -> bool:
    count = len(text.split())
    return count >= 2 * _PROSE_WORDS or (count >= _PROSE_WORDS / 2 and text.rstrip()[-1] in ".!?")


def _sentences(texts: Iterable[str], about: str) -> Iterator[Item]:
    position = 0
    for text in texts:
        text = unescaped(text).replace("<SEP>", "\n\n").replace("|", "\n\n" if about else "|")
        earlier: list[str] = []
        for sentence in _pieces(text):
            plain = readable(sentence)
            if any(not word.is_number for word in words(plain)) or (plain and not about):
                shown = " … ".join([*_antecedent(plain, earlier), plain])
                yield Item("sentence", shown, sentence, about=about, position=position)
                earlier.append(plain)
                position += 1


def _pieces(text: str) -> Iterator[str]:
    longest = rf"(?s)\S.{{0,{_LONGEST_SENTENCE}}}(?=\s|$)|\S{{1,{_LONGEST_SENTENCE}}}"
    for start, end in sentence_bounds(text):
        yield from re.findall(longest, text[start:end])


def _antecedent(sentence: str, earlier: Sequence[str]) -> list[str]:
    """For a sentence that opens with a pronoun, the last one that does not, and a later name."""
    if not _opens_with_pronoun(sentence):
        return []
    named = [s for s in earlier[-_ANTECEDENT_DISTANCE:] if not _opens_with_pronoun(s)][-1:]
    # In "It was made by Ann. She lives here", the pronoun changes with its subject.
    turning = [s for s in earlier[-1:] if s not in named and keys(s)[:1] != keys(sentence)[:1]]
    return [*named, *(s for s in turning if name_roots(s))]


def _opens_with_pronoun(sentence: str) -> bool:
    return any(word.key in PRONOUNS for word in words(sentence)[:_OPENING_WORDS])
