"""What graph builders write gives the same facts from a file and from a live Neo4j."""

import json
import os
import re
from contextlib import closing
from pathlib import Path

import networkx as nx
import pytest

from graph_store.errors import InputError
from graph_store.facts import Source
from graph_store.neo4j import load_into
from graph_store.opening import open_graph
from tests.graph_store.graphs import fact_about, opened, triples
from tests.neo4j_server import Database, Server

FILES = Path(__file__).parent / "fixtures" / "builders"
DEAL = "Harbex bought Lumo."
CHAT = Source("chat 1", "episode ep-1", "Mira left Lumo and joined Harbex.")
RELATIONS = {
    "graph-builder": [("BOUGHT", DEAL, (Source("deals.pdf", "page 3", DEAL),), None, None)],
    "cognee": [("bought", "harbex bought lumo.", (Source("deals", "chunk 0", DEAL),), None, None)],
    "graphiti": [
        ("WORKS_AT", "Mira works at Harbex", (CHAT,), "2024-01-01T00:00:00+00:00", None),
        (
            *("WORKS_AT", "Mira works at Lumo", (CHAT,)),
            *("2024-01-01T00:00:00+00:00", "2025-01-01T00:00:00+00:00"),
        ),
    ],
}
DESCRIPTIONS = {
    "graph-builder": [],
    "cognee": ["harbex: A buyer.", "lumo: A maker."],
    "graphiti": [f"{name} appears in the chat." for name in ("Harbex", "Lumo", "Mira")],
}


def relations(facts):
    chosen = {fact for fact in facts if fact.kind == "relation"}
    return sorted((f.predicate, f.text, f.sources, f.valid_from, f.valid_until) for f in chosen)


def walked(store, *names):
    """The facts at these entities, reached as the retriever reaches them."""
    ids = [entity.id for found in store.find(names).values() for entity in found]
    steps = [branch.step for own in store.branches(ids).values() for branch in own]
    return {fact for facts in store.follow(steps, 50).values() for fact in facts}


def check(store, builder):
    for facts in (walked(store, "harbex", "lumo", "mira"), list(store.facts())):
        assert relations(facts) == RELATIONS[builder]
        assert sorted(f.text for f in facts if f.kind != "relation") == DESCRIPTIONS[builder]
    stats = store.stats()
    assert (stats.facts, stats.entities) == (len(facts), 3 if builder == "graphiti" else 2)
    assert not store.find(["deals", "deals pdf", "chat 1", "c1"])
    assert not store.notices


def elements(builder):
    """The nodes and relationships of a file, as its builder stores them in Neo4j."""
    text = (FILES / f"{builder}.json").read_text()
    if builder == "cognee":
        data = json.loads(text)
        nodes = [(node["id"], ["__Node__", node["type"]], node) for node in data["nodes"]]
        return nodes, [(e.pop("source"), e.pop("key"), e.pop("target"), e) for e in data["links"]]
    rows = [json.loads(line) for line in text.splitlines()]
    nodes = [(r["id"], r["labels"], r["properties"]) for r in rows if r["type"] == "node"]
    links = [r for r in rows if r["type"] != "node"]
    return nodes, [(r["start"]["id"], r["label"], r["end"]["id"], r["properties"]) for r in links]


@pytest.mark.parametrize("builder", RELATIONS)
def test_from_a_file(builder):
    check(open_graph(FILES / f"{builder}.json"), builder)


@pytest.mark.parametrize("builder", RELATIONS)
def test_from_graphml_as_apoc_writes_it(tmp_path, builder):
    def flat(properties):
        return {k: json.dumps(v) if isinstance(v, list) else v for k, v in properties.items()}

    graph, (nodes, links) = nx.MultiDiGraph(), elements(builder)
    for node, labels, properties in nodes:
        graph.add_node(node, labels=":" + ":".join(labels), **flat(properties))
    for start, label, end, properties in links:
        graph.add_edge(start, end, label=label, **flat(properties))
    nx.write_graphml(graph, tmp_path / "all.graphml")
    check(open_graph(tmp_path / "all.graphml"), builder)


@pytest.mark.service
@pytest.mark.parametrize("builder", RELATIONS)
def test_from_neo4j(neo4j_db, builder):
    nodes, links = elements(builder)
    neo4j_db.run("UNWIND $rows AS r CREATE (n:$(r[1])) SET n = r[2], n._row = r[0]", rows=nodes)
    neo4j_db.run(
        "UNWIND $rows AS r MATCH (a {_row: r[0]}), (b {_row: r[2]}) "
        "CREATE (a)-[e:$(r[1])]->(b) SET e = r[3], e.valid_at = datetime(r[3].valid_at)",
        rows=links,
    )
    with closing(open_graph(neo4j_db.uri)) as store:
        check(store, builder)
        assert store.stats().documents == 1


@pytest.mark.service
def test_a_load_keeps_periods_of_validity(neo4j_db):
    load_into(open_graph(FILES / "graphiti.json"), neo4j_db.uri)
    with closing(open_graph(neo4j_db.uri)) as store:
        assert relations(store.facts()) == RELATIONS["graphiti"]


def test_what_held_twice_is_two_facts_and_a_bad_date_is_refused(tmp_path):
    text = (FILES / "graphiti.json").read_text()
    (ended,) = [line for line in text.splitlines() if "invalid_at" in line]
    again = re.sub(r', "invalid_at": "[^"]*"', "", ended)
    facts = opened(tmp_path / "kb.json", f"{text}{again}\n").facts()
    assert [f.valid_until is None for f in facts if f.object == "Lumo"] == [False, True]
    with pytest.raises(InputError, match=r"invalid_at of a relationship is 'soon'.*ISO"):
        opened(tmp_path / "kb.json", text.replace("2025-01-01T00:00:00Z", "soon"))


def test_kggen_with_its_clusters(tmp_path):
    data = {"entities": ["Harbex", "Lumo"], "edges": ["bought"]}
    data |= {"relations": [["Harbex", "bought", "Lumo"]], "entity_clusters": {"Lumo": ["Lumo AS"]}}
    store = opened(tmp_path / "graph.json", json.dumps(data))
    assert triples(store) == [("Harbex", "bought", "Lumo")]
    assert store.find(["lumo as"])["lumo as"][0].label == "Lumo"


@pytest.fixture(scope="module")
def apoc_server(program, tmp_path_factory):
    """The builders write through APOC. Every other test runs on a server without it."""
    program("java")
    program("mvn")
    server = Server(tmp_path_factory.mktemp("apoc"))
    try:
        with pytest.MonkeyPatch.context() as patch:
            patch.setitem(os.environ, "NEO4J_APOC", "1")
            server.start()
        with closing(Database(server.uri, "neo4j", server.password)) as database:
            yield database
    finally:
        server.kill()


@pytest.fixture
def apoc(apoc_server):
    apoc_server.wipe()
    return apoc_server


def live_and_exported(database, tmp_path):
    (row,) = database.run("CALL apoc.export.json.all(null, {stream: true}) YIELD data RETURN data")
    with closing(open_graph(database.uri_with_credentials)) as live:
        yield live
    yield opened(tmp_path / "all.json", row["data"])


@pytest.mark.service
@pytest.mark.parametrize("base_label", [False, True])
def test_what_langchain_writes(apoc, tmp_path, base_label):
    from langchain_core.documents import Document
    from langchain_neo4j import Neo4jGraph
    from langchain_neo4j.graphs.graph_document import GraphDocument, Node, Relationship

    ann = Node(id="Ann", type="Person", properties={"title": "CEO"})
    deed = Node(id="The Deed", type="Document")
    signed = Relationship(source=ann, target=deed, type="signed")
    texts = {"Ann signed the deed.": ([ann, deed], [signed]), "Ann is the CEO.": ([ann], [])}
    documents = [
        GraphDocument(
            nodes=nodes,
            relationships=links,
            source=Document(text, metadata={"source": "deals.pdf", "page_label": "4"}),
        )
        for text, (nodes, links) in texts.items()
    ]
    with Neo4jGraph(apoc.uri, apoc.username, apoc.password, refresh_schema=False) as graph:
        graph.add_graph_documents(documents, include_source=True, baseEntityLabel=base_label)
    for store in live_and_exported(apoc, tmp_path):
        assert triples(store) == [("Ann", "SIGNED", "The Deed"), ("Ann", "title", "CEO")]
        assert walked(store, "ann") == set(store.facts())
        assert fact_about(store, "Ann", "The Deed").sources == (
            Source("deals.pdf", "page 4", "Ann signed the deed."),
        )
        assert (store.stats().facts, store.stats().entities) == (2, 2)


@pytest.mark.service
def test_what_llama_index_writes(apoc, tmp_path):
    from llama_index.core import Document, PropertyGraphIndex
    from llama_index.core.indices.property_graph import (
        ImplicitPathExtractor,
        SimpleLLMPathExtractor,
    )
    from llama_index.core.llms import MockLLM
    from llama_index.core.schema import NodeRelationship, TextNode
    from llama_index.graph_stores.neo4j import Neo4jPropertyGraphStore

    metadata = {"file_name": "deals.txt", "creation_date": "2025-01-02", "desk": "north"}
    texts = {"bought": DEAL, "sued": "Harbex sued Lumo."}
    chunks = [TextNode(id_=f"c-{verb}", text=t, metadata=metadata) for verb, t in texts.items()]
    for chunk in chunks:
        chunk.relationships[NodeRelationship.SOURCE] = Document(text=DEAL).as_related_node_info()
    # MockLLM echoes its prompt, so this stands for a model that reads the chunk.
    extractor = SimpleLLMPathExtractor(
        MockLLM(), parse_fn=lambda reply: re.findall(r"(Harbex) (\w+) (Lumo)", reply)
    )
    with closing(Neo4jPropertyGraphStore(apoc.username, apoc.password, apoc.uri)) as graph:
        PropertyGraphIndex(
            chunks,
            llm=MockLLM(),
            kg_extractors=[extractor, ImplicitPathExtractor()],
            property_graph_store=graph,
            embed_kg_nodes=False,
        )
    for store in live_and_exported(apoc, tmp_path):
        assert walked(store, "lumo") == set(store.facts())
        assert sorted((f.text, f.sources) for f in store.facts()) == [
            (text, (Source("deals.txt", f"chunk c-{verb}", text),)) for verb, text in texts.items()
        ]
        assert (store.stats().facts, store.stats().entities) == (2, 2)
