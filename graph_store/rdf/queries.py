"""The text of each SPARQL query."""

from collections.abc import Iterable, Sequence

from graph_store.rdf import terms
from graph_store.rdf.endpoint import write
from graph_store.rdf.meaning import DESCRIBING, Triple
from graph_store.rdf.terms import Term, literal
from graph_store.store import Step

PROBE = "SELECT ?s { VALUES ?s { 1 } }"
"""Reads no triple."""
PROBE_NAMED_GRAPHS = "SELECT ?g { GRAPH ?g { ?s ?p ?o } } LIMIT 1"


def _iri(value: str) -> str:
    return write(Term("iri", value))


def _iris(values: Iterable[str], separator: str = " ") -> str:
    return separator.join(map(_iri, values))


def _union(arms: Iterable[str]) -> str:
    return " UNION ".join(f"{{ {arm} }}" for arm in arms)


def _values(names: str, rows: Iterable[Iterable[Term]]) -> str:
    cells = " ".join(f"({' '.join(map(write, row))})" for row in rows)
    return f"VALUES ({names}) {{ {cells} }}"


LINKS = (terms.TYPE, *dict.fromkeys((*terms.CITATIONS, *terms.PART_OF)), terms.LOCATION)
"""The predicates whose objects must be described in turn."""
_ANY_LINK = f"({_iris(LINKS[1:], '|')})"
_IS_FACT = (
    f"FILTER(?p NOT IN ({_iris(terms.BOOKKEEPING, ', ')})"
    f" && !(isLiteral(?o) && ?p IN ({_iris(terms.NO_FACT_IF_LITERAL, ', ')}))"
    f" && !(?p = {_iri(terms.TYPE)} && isIRI(?o)"
    f" && ?o IN ({_iris(terms.BOOKKEEPING_TYPES, ', ')})))"
)
_NO_BLANKS = "FILTER(isIRI(?s) && (isIRI(?o) || isLiteral(?o)))"


class Queries:
    """Each query reads the default graph, and every named graph if there are any."""

    def __init__(self, named_graphs: bool, languages: Sequence[str]) -> None:
        self._named_graphs = named_graphs
        self._languages = languages

    def any_statement(self) -> str:
        return f"SELECT ?s {{ {self._anywhere(f'?s {_iri(terms.REIFYING[0])} ?o')} }} LIMIT 1"

    def label_past(self, count: int) -> str:
        """A row if there are more labels than `count`. No more than that many are read."""
        labels = self._anywhere(f"?s {_iri(terms.RDFS + 'label')} ?o")
        return f"SELECT ?s {{ {labels} }} OFFSET {count} LIMIT 1"

    def properties(self, predicates: Sequence[Term]) -> str:
        """The Wikidata properties that these predicates stand for."""
        rows = ([Term("iri", claim), p] for p in predicates for claim in terms.CLAIMS)
        return f"SELECT ?s ?p ?o {{ {self._anywhere('?s ?p ?o', _values('?p ?o', rows))} }}"

    def any_property(self) -> str:
        return f"SELECT ?s {{ {self._anywhere(f'?s {_iri(terms.CLAIMS[0])} ?o')} }} LIMIT 1"

    def matching(self, names: Sequence[str], iris: Sequence[str], limit: int) -> str:
        """Nodes with a name that matches, or with no label and an IRI that matches."""
        named = self._anywhere(f"?node ({_iris(terms.NAMES, '|')}) ?name")
        ends = self._anywhere("{ ?node ?p ?o } UNION { ?s ?p ?node }")
        labelled = self._anywhere(f"?node ({_iris(terms.LABELS, '|')}) ?label")
        arms = [
            f"{named} {_matches('?name', names)}",
            f"{{ SELECT DISTINCT ?node {{ {ends} FILTER(isIRI(?node)) }} }} BIND(?node AS ?name) "
            f"{_matches('?node', iris)} "
            f"FILTER NOT EXISTS {{ {labelled} }}",
        ]
        return (
            f"SELECT DISTINCT ?node {{ {_union(arms)} FILTER(isIRI(?node)) }} "
            f"ORDER BY STRLEN(STR(?name)) STR(?node) LIMIT {limit}"
        )

    def named_exactly(self, spellings: Sequence[str]) -> str:
        names = ([literal(name, tag)] for name in spellings for tag in self._languages)
        pattern = self._anywhere(
            f"?node ({_iris(terms.NAMES, '|')}) ?name", _values("?name", names)
        )
        return f"SELECT DISTINCT ?node {{ {pattern} FILTER(isIRI(?node)) }}"

    def branches(self, nodes: Sequence[Term]) -> str:
        rows = [[node] for node in nodes]
        leaving = self._anywhere("?s ?p ?o", _values("?s", rows))
        arriving = self._anywhere("?s ?p ?o", _values("?o", rows))
        arms = [
            f'{leaving} BIND(?s AS ?node) BIND(?o AS ?far) BIND("out" AS ?way)',
            f'{arriving} BIND(?o AS ?node) BIND(?s AS ?far) BIND("in" AS ?way)',
        ]
        return (
            f"SELECT ?node ?p ?way ?end (COUNT(DISTINCT ?far) AS ?size) {{ {_union(arms)} "
            f'{_IS_FACT} BIND(IF(isIRI(?far) || isLiteral(?far), "named", "blank") AS ?end) }} '
            "GROUP BY ?node ?p ?way ?end"
        )

    def all_behind(self, steps: Sequence[Step]) -> str:
        arms = []
        for outgoing, names in ((True, "?s ?p"), (False, "?o ?p")):
            if rows := [_anchor(step) for step in steps if step.outgoing == outgoing]:
                arms.append(self._anywhere("?s ?p ?o", _values(names, rows)))
        return f"SELECT ?s ?p ?o ?g {{ {_union(arms)} {_IS_FACT} {_NO_BLANKS} }}"

    def first_behind(self, step: Step, limit: int) -> str:
        """The far ends that come first by label, chosen as `Meaning` chooses it."""
        near, far = ("?s", "?o") if step.outgoing else ("?o", "?s")
        edge = self._anywhere("?s ?p ?o", _values(f"{near} ?p", [_anchor(step)]))
        labels = self._anywhere(f"{far} ?by ?label", graph="?holder")
        rank = "9"
        for position, tag in reversed(list(enumerate(self._languages))):
            test = f"langMatches(LANG(?label), {write(literal(tag))})" if tag else 'LANG(?label)=""'
            rank = f"IF({test}, {position}, {rank})"
        order = "9"
        for position, predicate in enumerate(terms.LABELS):
            order = f"IF(?by = {_iri(predicate)}, {position}, {order})"
        plain = (
            f'IF(isIRI({far}), REPLACE(REPLACE(STR({far}), "^.*[/#]", ""), "_", " "), STR({far}))'
        )
        return (
            f"SELECT ({far} AS ?far) {{ {{ SELECT {far} (MIN(?ranked) AS ?best) {{ "
            f"{edge} {_IS_FACT} {_NO_BLANKS} OPTIONAL {{ {labels} "
            f"FILTER(?by IN ({_iris(terms.LABELS, ', ')}) && isLiteral(?label)) }} "
            f"BIND(COALESCE(CONCAT(STR({rank}), STR({order}), STR(?label)), "
            f'CONCAT("99", {plain})) AS ?ranked) }} GROUP BY {far} }} }} '
            f"ORDER BY SUBSTR(?best, 3) STR({far}) LIMIT {limit}"
        )

    def holders(self, triples: Sequence[Triple]) -> str:
        pattern = self._anywhere("?s ?p ?o", _values("?s ?p ?o", map(_row, triples)))
        return f"SELECT ?s ?p ?o ?g {{ {pattern} }}"

    def about(self, nodes: Sequence[Term]) -> str:
        return self._description(_values("?node", ([node] for node in nodes)), "")

    def about_statements(self, triples: Sequence[Triple]) -> str:
        subject, predicate, value = map(_iri, terms.REIFYING)
        return self._description(
            _values("?a ?b ?c", map(_row, triples)),
            f"?node {subject} ?a ; {predicate} ?b ; {value} ?c .",
        )

    def subjects_after(self, last: str, limit: int) -> str:
        return (
            f"SELECT DISTINCT ?s {{ {self._anywhere('?s ?p ?o')} "
            f"FILTER(isIRI(?s) && STR(?s) > {write(literal(last))}) }} "
            f"ORDER BY STR(?s) LIMIT {limit}"
        )

    def leaving(self, nodes: Sequence[Term]) -> str:
        pattern = self._anywhere("?s ?p ?o", _values("?s", ([node] for node in nodes)))
        return f"SELECT ?s ?p ?o ?g {{ {pattern} {_IS_FACT} }}"

    def relation_sizes(self) -> str:
        return (
            "SELECT ?p ?end (COUNT(*) AS ?size) { { SELECT DISTINCT ?s ?p ?o { "
            f"{self._anywhere('?s ?p ?o')} {_IS_FACT} }} }} "
            'BIND(IF(isIRI(?s) && (isIRI(?o) || isLiteral(?o)), "named", "blank") AS ?end) } '
            "GROUP BY ?p ?end"
        )

    def entity_count(self) -> str:
        pattern = self._anywhere("?s ?p ?o")
        arms = [f"{pattern} {_IS_FACT} {_NO_BLANKS} BIND({end} AS ?node)" for end in ("?s", "?o")]
        return f"SELECT (COUNT(DISTINCT ?node) AS ?size) {{ {_union(arms)} FILTER(isIRI(?node)) }}"

    def _description(self, values: str, anchor: str) -> str:
        """What describes each ?node, and the blank nodes it cites: no later query can name them."""
        arms = [
            self._anywhere(f"{anchor} ?node ?p ?o", values) + " BIND(?node AS ?s)",
            *(
                self._anywhere(f"{anchor} ?node {path} ?s . ?s ?p ?o", values)
                + " FILTER(isBlank(?s))"
                for path in (_ANY_LINK, f"{_ANY_LINK}/{_ANY_LINK}")
            ),
        ]
        wanted = _iris(sorted(DESCRIBING), ", ")
        return f"SELECT DISTINCT ?s ?p ?o {{ {_union(arms)} FILTER(?p IN ({wanted})) }}"

    def _anywhere(self, pattern: str, values: str = "", graph: str = "?g") -> str:
        # The values go inside each arm, where every optimiser sees them before the pattern.
        arms = [pattern, f"GRAPH {graph} {{ {pattern} }}"] if self._named_graphs else [pattern]
        return _union(f"{values} {arm}" for arm in arms)


def _matches(variable: str, patterns: Sequence[str]) -> str:
    tests = (f'REGEX(STR({variable}), {write(literal(pattern))}, "i")' for pattern in patterns)
    return f"FILTER({' || '.join(tests)})"


def _anchor(step: Step) -> list[Term]:
    return [Term("iri", step.entity_id), Term("iri", step.predicate_id)]


def _row(triple: Triple) -> list[Term]:
    return [triple[0], Term("iri", triple[1]), triple[2]]
