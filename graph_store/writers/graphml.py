"""GraphML for Gephi, Cytoscape, yEd and networkx."""

import re
from collections.abc import Iterable, Iterator, Mapping
from xml.sax.saxutils import escape, quoteattr

from graph_store.facts import Fact
from graph_store.writers.fields import Marks, period_fields, sources_json

_NOT_XML = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_TYPES = {str: "string", int: "long", float: "double", bool: "boolean"}


def graphml_lines(
    facts: Iterable[tuple[Fact, Marks]],
    node_marks: Mapping[str, Marks] | None = None,
    graph_marks: Marks | None = None,
) -> Iterator[str]:
    """One edge for each fact. Values and descriptions are drawn as nodes too."""
    keys: dict[str, str] = {}

    def data(owner: str, marks: Marks) -> str:
        for name, value in marks.items():
            keys[f"{owner}_{name}"] = (
                f'for="{owner}" attr.name="{name}" attr.type="{_TYPES[type(value)]}"'
            )
        return "".join(f'<data key="{owner}_{n}">{_text(v)}</data>' for n, v in marks.items())

    labels: dict[str, str] = {}
    edges = []
    for fact, marks in facts:
        labels.setdefault(fact.subject_id, fact.subject)
        labels.setdefault(fact.object_id, fact.object)
        own = {name: getattr(fact, name) for name in ("predicate", "predicate_id", "kind", "text")}
        own |= {"label": fact.predicate, "sources": sources_json(fact)}
        own |= {**period_fields(fact), **marks}
        ends = f"source={_quoted(fact.subject_id)} target={_quoted(fact.object_id)}"
        edges.append(f"    <edge {ends}>{data('edge', own)}</edge>")
    nodes = [
        f"    <node id={_quoted(node)}>"
        f"{data('node', {'label': label, **(node_marks or {}).get(node, {})})}</node>"
        for node, label in labels.items()
    ]
    about = data("graph", graph_marks or {})
    yield '<?xml version="1.0" encoding="UTF-8"?>'
    yield '<graphml xmlns="http://graphml.graphdrawing.org/xmlns">'
    yield from (f'  <key id="{key}" {declaration}/>' for key, declaration in keys.items())
    yield f'  <graph edgedefault="directed">{about}'
    yield from nodes
    yield from edges
    yield "  </graph>"
    yield "</graphml>"


def _text(value: str | float) -> str:
    return escape(_NOT_XML.sub("\ufffd", value)) if isinstance(value, str) else str(value).lower()


def _quoted(value: str) -> str:
    return quoteattr(_NOT_XML.sub("\ufffd", value))
