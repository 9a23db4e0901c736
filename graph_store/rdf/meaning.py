"""What quads say: the entities they name, the facts they state, and the sources of those.

A file gives all its quads and an endpoint only those around a few nodes. Both are read here,
which is why they give the same facts.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from graph_store.facts import Entity, Fact, FactKind, Source, make_fact
from graph_store.rdf import terms
from graph_store.rdf.terms import Quad, Term

Triple = tuple[Term, str, Term]
DESCRIBING = frozenset(
    (
        *terms.NAMES,
        *terms.REIFYING,
        *terms.CITATIONS,
        *terms.PART_OF,
        *terms.PASSAGE_TEXTS,
        *terms.PERIOD,
        *terms.CLAIMS,
        terms.LOCATION,
        terms.TYPE,
    )
)


def language_order(language: str | None) -> list[str]:
    """Language tags, best first. Each also covers its regional forms; "" is no tag."""
    wanted = (language or "en").lower().replace("_", "-")
    return list(dict.fromkeys([wanted, wanted.partition("-")[0], "", "mul", "en"]))


class Meaning:
    """Reads labels and sources out of the quads it has been shown."""

    def __init__(self, language: str | None) -> None:
        self._languages = language_order(language)
        self._values: dict[Term, dict[str, set[Term]]] = {}
        self._entities: dict[Term, Entity] = {}
        self._relations: dict[str, str] = {}
        self._properties: dict[str, Term] = {}

    def learn(self, quads: Iterable[Quad]) -> None:
        """Take in the quads that name, type or cite. Others are passed over."""
        for subject, predicate, value, _ in quads:
            if predicate in DESCRIBING:
                self._values.setdefault(subject, {}).setdefault(predicate, set()).add(value)
            if predicate in terms.CLAIMS:
                self._properties[value.value] = subject
        self._entities.clear()
        self._relations.clear()

    def values(self, node: Term, predicates: Sequence[str]) -> list[Term]:
        """What the node has for these predicates, in a fixed order."""
        known = self._values.get(node)
        if known is None:
            return []
        return [value for predicate in predicates for value in sorted(known.get(predicate, ()))]

    def entity(self, node: Term) -> Entity:
        """The node with its best label. Its other names are aliases."""
        if node not in self._entities:
            self._entities[node] = self._entity(node)
        return self._entities[node]

    def relation(self, predicate: str) -> str:
        """The predicate's label, or else the words of its IRI."""
        if predicate not in self._relations:
            words = terms.split_humps(terms.local_name(predicate)).split()
            spelled = " ".join(word.lower() if word.istitle() else word for word in words)
            own = Term("iri", predicate)
            label = self._label(own) or self._label(self._properties.get(predicate, own))
            self._relations[predicate] = label or spelled
        return self._relations[predicate]

    def statements(self) -> dict[Triple, list[Term]]:
        """The nodes that reify each triple."""
        found = defaultdict(list)
        for node in self._values:
            parts = [self.values(node, [part]) for part in terms.REIFYING]
            if all(len(part) == 1 for part in parts):
                found[parts[0][0], parts[1][0].value, parts[2][0]].append(node)
        return found

    def facts(self, quads: Iterable[Quad], fallback: Sequence[Source] = ()) -> list[Fact]:
        """One fact for each triple, however many graphs hold it."""
        graphs: dict[Triple, list[Term]] = {}
        for quad in quads:
            if quad.is_fact:
                holders = graphs.setdefault((quad.subject, quad.predicate, quad.object), [])
                if quad.graph is not None:
                    holders.append(quad.graph)
        statements = self.statements()
        facts = []
        for triple, holders in graphs.items():
            reified = statements.get(triple, ())
            sources = self._sources(triple[0], holders, reified) or fallback
            facts.append(self._fact(triple, reified, sources))
        return facts

    def _fact(self, triple: Triple, statements: Sequence[Term], sources: Sequence[Source]) -> Fact:
        subject, predicate, value = triple
        wordings = [text.value for node in statements for text in self.values(node, [terms.VALUE])]
        start, end = (
            min(
                (time.value for node in statements for time in self.values(node, [side])),
                default=None,
            )
            for side in terms.PERIOD
        )
        kind: FactKind = "relation"
        if value.kind == "literal":
            kind = "description" if predicate in terms.DESCRIPTIONS else "literal"
        return make_fact(
            self.entity(subject).label,
            self.relation(predicate),
            value.value if value.kind == "literal" else self.entity(value).label,
            subject_id=subject.id,
            predicate_id=predicate,
            object_id=value.id,
            text=min(wordings, default=None),
            kind=kind,
            sources=sources,
            valid_from=start,
            valid_until=end,
        )

    def _sources(
        self, subject: Term, graphs: Sequence[Term], statements: Sequence[Term]
    ) -> list[Source]:
        """What is cited for the triple itself, else for its graphs, else for its subject."""
        origins = [cited for node in statements for cited in self.values(node, terms.CITATIONS)]
        for graph in () if origins else graphs:
            named = graph.kind == "iri" or self._label(graph)
            origins += self.values(graph, terms.CITATIONS) or ([graph] if named else [])
        found = {
            self._source(origin) for origin in origins or self.values(subject, terms.DERIVATIONS)
        }
        return sorted(found, key=lambda s: (s.document, s.locator or "", s.passage or ""))

    def _source(self, origin: Term) -> Source:
        passages = self.values(origin, terms.PASSAGE_TEXTS)
        passage = passages[0].value if passages else None
        places = [self._title(place) for place in self.values(origin, [terms.LOCATION])]
        wholes = self.values(origin, terms.PART_OF)
        is_quotation = self.values(origin, [terms.PROV + "wasQuotedFrom"])
        if wholes and (passage or places or is_quotation):
            locator = places[0] if places else self._label(origin)
            return Source(self._title(wholes[0]), locator, passage)
        return Source(self._title(origin), places[0] if places else None, passage)

    def _title(self, node: Term) -> str:
        return self._label(node) or node.value

    def _entity(self, node: Term) -> Entity:
        if node.kind == "literal":
            return Entity(node.id, node.value)
        kinds = [
            self._label(kind) or terms.local_name(kind.value)
            for kind in self.values(node, [terms.TYPE])
            if kind.kind == "iri" and kind.value not in terms.BOOKKEEPING_TYPES
        ]
        kind = min(kinds, default=None)
        names = {name.value for name in self.values(node, terms.NAMES) if name.kind == "literal"}
        label = self._label(node)
        if label is None and node.kind == "blank":
            label = f"unnamed {kind or 'node'} {node.value.removeprefix('_:')}"
        elif label is None:
            label = terms.local_name(node.value)
            names.add(terms.split_humps(label))
        return Entity(node.id, label, tuple(sorted(names - {label, ""})), kind)

    def _label(self, node: Term) -> str | None:
        known = self._values.get(node)
        if known is None:
            return None
        ranked = [
            (self._rank(name.language), position, name.value)
            for position, predicate in enumerate(terms.LABELS)
            for name in known.get(predicate, ())
            if name.kind == "literal" and name.value.strip()
        ]
        return min(ranked)[2] if ranked else None

    def _rank(self, language: str) -> int:
        for rank, tag in enumerate(self._languages):
            if language == tag or language.startswith(f"{tag}-"):
                return rank
        return len(self._languages)
