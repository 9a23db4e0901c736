"""A SPARQL endpoint as a store. Only the triples around the nodes asked about are fetched."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from typing import TypeVar

from graph_store import spellings
from graph_store.facts import Entity, Fact
from graph_store.memory import MemoryStore, in_branch_order
from graph_store.names import fold
from graph_store.rdf import queries
from graph_store.rdf.endpoint import Endpoint, QueryFailedError, Row, is_iri
from graph_store.rdf.meaning import Meaning, Triple, language_order
from graph_store.rdf.terms import Quad, Term
from graph_store.store import Branch, GraphStats, Step

SCANNED_LABELS = 500_000
"""Past this, a scan of the names would hold up a shared server, and run out of time."""
_BATCH = 100
_SORTED_HERE = 100
"""Up to this many facts behind a step are all fetched. Past it the endpoint picks the first."""
_CANDIDATES = 2000
_CANDIDATES_PER_WORD = 100
_BLANKS = (
    "Facts about blank nodes are left out, since SPARQL cannot name one from query to query. "
    "Open a dump of the graph to include them."
)
_NO_SCANS = "The endpoint has too many names to search, so only their usual spellings are found."

Item = TypeVar("Item")


class SparqlStore:
    """Reads the default graph and every named graph, as `open_rdf` reads a file."""

    def __init__(self, url: str, language: str | None) -> None:
        self._endpoint = Endpoint(url)
        self._url, self._language = url, language
        self.name = self._endpoint.name
        self.notices = self._endpoint.notices
        self._endpoint.select(queries.PROBE)

    @cached_property
    def _queries(self) -> queries.Queries:
        try:
            named_graphs = bool(self._endpoint.select(queries.PROBE_NAMED_GRAPHS))
        except QueryFailedError:
            named_graphs = False  # Stores of plain triples refuse the word GRAPH.
        return queries.Queries(named_graphs, language_order(self._language))

    @cached_property
    def _reified(self) -> bool:
        return bool(self._endpoint.select(self._queries.any_statement()))

    @cached_property
    def _is_wikibase(self) -> bool:
        return bool(self._endpoint.select(self._queries.any_property()))

    @cached_property
    def _is_small(self) -> bool:
        return not self._endpoint.select(self._queries.label_past(SCANNED_LABELS))

    def __reduce__(self) -> tuple[object, ...]:
        """Another process connects anew."""
        return SparqlStore, (self._url, self._language)

    def find(self, names: Sequence[str]) -> dict[str, list[Entity]]:
        if not (wanted := [name for name in names if fold(name)]):
            return {}
        patterns = spellings.made_of(wanted), spellings.made_of(wanted, in_iri=True)
        return self._candidates([self._queries.matching(*patterns, _CANDIDATES)], wanted).find(
            names
        )

    def search(self, text: str, limit: int) -> list[Entity]:
        words = sorted(set(fold(text).split()))
        scans = [
            self._queries.matching(
                [spellings.holding(word)],
                [spellings.holding(word, in_iri=True)],
                max(limit, _CANDIDATES_PER_WORD),
            )
            for word in words
        ]
        return self._candidates(scans, words).search(text, limit)

    def entities(self, ids: Sequence[str]) -> dict[str, Entity]:
        nodes = [Term("iri", i) for i in dict.fromkeys(step.entity_id for step in self._sizes(ids))]
        meaning = self._describe(nodes)
        return {node.id: meaning.entity(node) for node in nodes}

    def branches(self, ids: Sequence[str]) -> dict[str, list[Branch]]:
        sizes = self._sizes(ids)
        meaning = self._describe((), [step.predicate_id for step in sizes])
        found: dict[str, list[Branch]] = {entity_id: [] for entity_id in ids}
        for step, size in sizes.items():
            found[step.entity_id].append(Branch(step, meaning.relation(step.predicate_id), size))
        return {entity_id: in_branch_order(branches) for entity_id, branches in found.items()}

    def follow(self, steps: Sequence[Step], limit: int) -> dict[Step, list[Fact]]:
        sizes = self._sizes([step.entity_id for step in steps])
        real = [step for step in dict.fromkeys(steps) if step in sizes]
        narrow = [step for step in real if sizes[step] <= max(limit, _SORTED_HERE)]
        wide = [step for step in real if sizes[step] > max(limit, _SORTED_HERE)]
        chosen = [triple for step in wide for triple in self._first_behind(step, limit)]
        quads = self._quads(self._queries.all_behind, narrow)
        quads += self._quads(self._queries.holders, chosen)
        return MemoryStore(self._facts(quads)).follow(steps, limit)

    def facts(self) -> Iterator[Fact]:
        last = ""
        while rows := self._endpoint.select(self._queries.subjects_after(last, 20 * _BATCH)):
            quads = self._quads(self._queries.leaving, [row["s"] for row in rows])
            named = [quad for quad in quads if quad.object.kind != "blank"]
            if len(named) < len(quads):
                self._endpoint.note(_BLANKS)
            yield from self._facts(named)
            last = rows[-1]["s"].value

    def stats(self) -> GraphStats:
        rows = self._without_blanks(self._endpoint.select(self._queries.relation_sizes()))
        meaning = self._describe((), [row["p"].value for row in rows])
        relations: Counter[str] = Counter()
        for row in rows:
            relations[meaning.relation(row["p"].value)] += int(row["size"].value)
        counts = self._endpoint.select(self._queries.entity_count())
        entities = sum(int(row["size"].value) for row in counts)
        return GraphStats(relations.total(), entities, dict(sorted(relations.items())))

    def close(self) -> None:
        """No connection outlives its query."""

    def _candidates(self, scans: Sequence[str], names: Sequence[str]) -> MemoryStore:
        """The entities that the scans turn up, or on a huge graph those spelled as usual."""
        rows = None
        if _NO_SCANS not in self.notices:
            with suppress(QueryFailedError):
                if self._is_small:
                    rows = [row for scan in scans for row in self._endpoint.select(scan)]
        if rows is None:
            self._endpoint.note(_NO_SCANS)
            rows = self._rows(self._queries.named_exactly, spellings.usual_spellings(names))
        return MemoryStore((), self.entities([row["node"].value for row in rows]).values())

    def _sizes(self, ids: Sequence[str]) -> dict[Step, int]:
        nodes = [Term("iri", i) for i in dict.fromkeys(ids) if is_iri(i)]
        sizes = {}
        for row in self._without_blanks(self._rows(self._queries.branches, nodes)):
            step = Step(row["node"].value, row["p"].value, row["way"].value == "out")
            sizes[step] = int(row["size"].value)
        return sizes

    def _first_behind(self, step: Step, limit: int) -> Iterator[Triple]:
        near = Term("iri", step.entity_id)
        for row in self._endpoint.select(self._queries.first_behind(step, limit)):
            subject, value = (near, row["far"]) if step.outgoing else (row["far"], near)
            yield subject, step.predicate_id, value

    def _facts(self, quads: Sequence[Quad]) -> list[Fact]:
        nodes = [
            node
            for subject, _, value, graph in quads
            for node in (subject, value, graph or subject)
        ]
        triples = list(dict.fromkeys(quad[:3] for quad in quads)) if self._reified else []
        return self._describe(nodes, [quad.predicate for quad in quads], triples).facts(quads)

    def _describe(
        self, nodes: Iterable[Term], predicates: Iterable[str] = (), triples: Sequence[Triple] = ()
    ) -> Meaning:
        """Learn of the nodes, then of their types and passages, then of the passages' documents."""
        meaning = Meaning(self._language)
        seen: set[Term] = set()
        quads = self._quads(self._queries.about_statements, triples)
        pending = [*nodes, *(quad.object for quad in quads if quad.predicate in queries.LINKS)]
        relations = [Term("iri", predicate) for predicate in sorted(set(predicates))]
        claims = self._quads(self._queries.properties, relations) if self._is_wikibase else []
        pending += [*relations, *(claim.subject for claim in claims)]
        quads += claims
        for _ in range(3):
            new = sorted({node for node in pending if node.kind == "iri"} - seen)
            seen.update(new)
            found = self._quads(self._queries.about, new)
            pending = [quad.object for quad in found if quad.predicate in queries.LINKS]
            quads += found
        meaning.learn(quads)
        return meaning

    def _quads(self, query: Callable[[Sequence[Item]], str], items: Sequence[Item]) -> list[Quad]:
        return [
            Quad(row["s"], row["p"].value, row["o"], row.get("g"))
            for row in self._rows(query, items)
        ]

    def _rows(self, query: Callable[[Sequence[Item]], str], items: Sequence[Item]) -> list[Row]:
        batches = (items[start : start + _BATCH] for start in range(0, len(items), _BATCH))
        return [row for batch in batches for row in self._endpoint.select(query(batch))]

    def _without_blanks(self, rows: list[Row]) -> list[Row]:
        ends = defaultdict(list)
        # Some servers answer a grouping of nothing with one empty row.
        for row in rows:
            if "end" in row:
                ends[row["end"].value].append(row)
        if ends["blank"]:
            self._endpoint.note(_BLANKS)
        return ends["named"]
