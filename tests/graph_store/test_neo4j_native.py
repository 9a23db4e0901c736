"""Databases that someone else built, read in place."""

import json
import os
import shutil
import subprocess
import sys
from contextlib import ExitStack, closing
from pathlib import Path

import pytest

from graph_store.errors import InputError
from graph_store.facts import Source
from graph_store.memory import MemoryStore
from graph_store.names import fold
from graph_store.neo4j import connection, native_names, open_neo4j
from graph_store.opening import open_graph
from kg_explain.audits.folder import AuditFolder
from kg_explain.audits.running import fingerprint

pytestmark = pytest.mark.service
FIXTURES = Path(__file__).parents[1] / "fixtures"


@pytest.fixture
def built(neo4j_db):
    with ExitStack() as stores:

        def build(script="", **options):
            neo4j_db.run_script(script)
            return stores.enter_context(closing(open_neo4j(neo4j_db.uri, **options)))

        yield build


def around(store, name):
    """Every fact at the entities with this name, reached as the retriever reaches them."""
    branches = store.branches([entity.id for entity in store.find([name])[name]])
    steps = [branch.step for own in branches.values() for branch in own]
    return [fact for facts in store.follow(steps, 500).values() for fact in facts]


def triples(facts):
    return sorted((fact.subject, fact.predicate, fact.object) for fact in facts)


def test_movies_is_walked_as_it_would_be_in_memory(built, data):
    store = built((data / "neo4j" / "movies.cypher").read_text())
    stats = store.stats()
    assert stats.entities == 171
    assert (stats.relations["ACTED_IN"], stats.relations["released"]) == (172, 38)
    matrix = around(store, "the matrix")
    assert ("The Matrix", "tagline", "Welcome to the Real World") in triples(matrix)
    assert any("Keanu Reeves" in fact.text and "roles: Neo" in fact.text for fact in matrix)
    assert store.search("who is keanu?", 1)[0].id == '["Person", "name", "Keanu Reeves"]'

    memory = MemoryStore(store.facts())
    ids = sorted({fact.subject_id for fact in memory.facts()})
    branches = store.branches(ids)
    assert branches == memory.branches(ids)
    steps = [branch.step for own in branches.values() for branch in own]
    assert store.follow(steps, 3) == memory.follow(steps, 3)


@pytest.mark.model
def test_a_question_on_movies_from_the_command_line(neo4j_db, data, tmp_path):
    neo4j_db.run_script((data / "neo4j" / "movies.cypher").read_text())
    saved = tmp_path / "e.json"
    command = [sys.executable, "-c", "from kg_explain.cli import main; main()", "explain"]
    command += ["When was the director of Top Gun born?", "--graph", neo4j_db.uri_with_credentials]
    result = subprocess.run(
        [*command, "--depth", "quick", "--top-k", "8", "--json", saved],
        env=os.environ | {"NEO4J_PASSWORD": ""},
        capture_output=True,
        text=True,
    )
    assert result.returncode == 0, result.stderr
    document = json.loads(saved.read_text())
    evidence = [(f["subject"], f["predicate"], f["object"]) for f in document["evidence"]]
    assert {("Tony Scott", "DIRECTED", "Top Gun"), ("Tony Scott", "born", "1944")} <= set(evidence)
    assert neo4j_db.password not in saved.read_text() + result.stdout + result.stderr


def test_names_are_detected_for_each_label_and_namesakes_stay_apart(built, neo4j_db, monkeypatch):
    script = r"""
        CREATE (a:Staff {fullName: 'Zoë Ng', title: 'Dr', aliases: ['ZN']}),
          (:Staff {fullName: 'Zoë Ng', hired: date('2020-01-31')}),
          (p:Product {productName: 'Chai', categoryName: 'Tea', tags: ['hot', 'sweet']}),
          (a)-[:`SOLD `` \u005Cu0060`]->(p), (p)-[:IN]->(:`Odd `` \u005Cu0060` {oddName: 'Box'})
    """
    store = built(script)
    assert triples(around(store, "zoe ng")) == [
        ("Zoë Ng", "SOLD ` \\u0060", "Chai"),
        ("Zoë Ng", "hired", "2020-01-31"),
        ("Zoë Ng", "title", "Dr"),
    ]
    assert triples(around(store, "box")) == [("Chai", "IN", "Box")]
    assert {f.object for f in around(store, "chai") if f.kind == "literal"} == {
        "Tea",
        "hot",
        "sweet",
    }
    (zoe,) = store.find(["zn"])["zn"]
    assert len(store.find(["zoe ng"])["zoe ng"]) == 2
    assert store.entities([zoe.id, "Chai", '["Product", "productName", "Chai"]']) == {zoe.id: zoe}

    monkeypatch.setattr(native_names, "SCANNED_NODES", 1)
    large = built()
    assert set(large.find(["chai", "tea"])) == {"chai"}
    assert "usual spellings" in large.notices[0]

    neo4j_db.run("MATCH (n {title: 'Dr'}) SET n.fullName = 'Someone Else'")
    assert store.entities([zoe.id]) == {}


def test_indexes_find_every_spelling_and_unindexed_labels_are_scanned(built, neo4j_db, monkeypatch):
    names = ["Zoë Ng", "zOE-ng", "Émile", "J. R. Ewing", "'t Hooft", "Straße", "李岚", "Юрий", "Al"]
    neo4j_db.run("CREATE CONSTRAINT FOR (n:Person) REQUIRE n.name IS UNIQUE")
    neo4j_db.run("UNWIND $names AS name CREATE (:Person {name: name})", names=names)
    script = "CREATE (:Film {title: 'Amélie', aliases: ['Le Fabuleux Destin']})"
    wanted = [*map(fold, names), "le fabuleux destin", "zoe", "alan"]
    scanned = built(script).find(wanted)
    assert sorted({e.label for found in scanned.values() for e in found}) == sorted(
        [*names, "Amélie"]
    )
    assert [entity.label for entity in built().search("ewing or emile?", 5)] == [
        "Émile",
        "J. R. Ewing",
    ]

    monkeypatch.setattr(native_names, "SMALL_GRAPH", 1)
    monkeypatch.setattr(native_names, "SCANNED_NODES", 1)
    indexed = built()
    assert (indexed.find(wanted), indexed.notices) == (scanned, [])


def test_a_hub_that_grows_is_sorted_again(built, neo4j_db):
    store = built("""
        CREATE (hub {name: 'Hub'}) WITH hub UNWIND range(2000, 3100) AS n
        CREATE ({name: toString(n)})-[:IN]->(hub)
    """)

    def first(limit):
        (hub,) = store.find(["hub"])["hub"]
        (branch,) = store.branches([hub.id])[hub.id]
        return [fact.subject for fact in store.follow([branch.step], limit)[branch.step]]

    assert (first(1), first(2), first(1)) == (["2000"], ["2000", "2001"], ["2000"])
    neo4j_db.run("MATCH (hub {name: 'Hub'}) CREATE ({name: '1'})-[:IN]->(hub)")
    assert first(2) == ["1", "2000"]


def test_the_server_counts_and_audits_that_counted_each_fact_resume(built, neo4j_db, tmp_path):
    story = " ".join(f"Sentence number {n} is about Ada." for n in range(30))
    store = built(f"""
        CREATE (:Person {{name: 'Ada', tags: ['a', 'b'], id: 7, story: '{story}'}})
          -[:KNOWS]->(:Person {{name: 'Bo', born: 1815, note: ''}})
    """)
    assert store.stats().relations == {"KNOWS": 1, "born": 1, "description": 1, "tags": 2}
    assert (fingerprint(store), len(list(store.facts()))) == ("5 facts, 2 entities on a server", 8)

    folder = AuditFolder(shutil.copytree(FIXTURES / "audit-v1", tmp_path / "audit"))
    stored = folder.manifest().model_dump()

    def resume():
        stored["settings"]["graph"] = "8 facts, 2 entities on a server"
        (folder.path / "audit.json").write_text(json.dumps(stored))
        with folder.claimed({"graph": fingerprint(store)}, stored["keys"], store):
            return folder.manifest().keys

    assert resume() == stored["keys"]
    neo4j_db.run("MATCH (n {name: 'Bo'}) SET n.died = 1852")
    with pytest.raises(InputError, match="other settings: graph"):
        resume()


def test_a_name_property_that_cannot_be_detected(built):
    with pytest.raises(InputError, match=r"name_property=NAME.*'nom'"):
        built("CREATE ({nom: 'Lyon'})-[:DANS]->({nom: 'France'})")
    with pytest.raises(InputError, match="the property 'nome'"):
        built(name_property="nome")
    assert triples(around(built(name_property="nom"), "lyon")) == [("Lyon", "DANS", "France")]


def test_neo4j_graphrag_chunks_are_sources_and_embeddings_stay_put(built, monkeypatch):
    store = built("""
        WITH [n IN range(1, 384) | 0.125] AS vector
        CREATE (d:Document:__KGBuilder__ {path: 'curie.pdf'}),
          (c0:Chunk {text: 'Marie was a chemist.', index: 0, embedding: vector}),
          (c0)-[:FROM_DOCUMENT]->(d),
          (c1:Chunk {text: 'Marie left Warsaw.', index: 1})-[:FROM_DOCUMENT]->(d),
          (c0)-[:NEXT_CHUNK]->(c1),
          (m:Person:__Entity__:__KGBuilder__ {name: 'Marie', v: vector, __tmp_internal_id: '1'}),
          (w:City:__Entity__ {name: 'Warsaw', embedding: [0.125]}), (m)-[:LEFT {v: vector}]->(w),
          (m)-[:FROM_CHUNK]->(c0), (m)-[:FROM_CHUNK]->(c1), (w)-[:FROM_CHUNK]->(c1)
    """)
    replies, read = [], connection.Connection.read

    def recorded(*args, **parameters):
        replies.append(read(*args, **parameters))
        return replies[-1]

    monkeypatch.setattr(connection.Connection, "read", recorded)
    (fact,) = around(store, "marie")
    assert around(store, "warsaw") == list(store.facts()) == [fact]
    assert fact.sources == (Source("curie.pdf", "chunk 1", "Marie left Warsaw."),)
    assert store.find(["marie"])["marie"][0].kind == "Person"
    assert store.stats().entities == 2
    assert "Warsaw" in str(replies)
    assert "0.125" not in str(replies)


def test_lightrag_gives_the_same_facts_as_its_working_folder(built, neo4j_db, data, monkeypatch):
    import networkx

    folder = data / "lightrag" / "carol"
    graph = networkx.read_graphml(folder / "graph_chunk_entity_relation.graphml")
    neo4j_db.run("CREATE INDEX FOR (n:base) ON (n.entity_id)")
    neo4j_db.run(
        "UNWIND $rows AS row CREATE (n:base:$(row.entity_type)) SET n = row",
        rows=[properties for _, properties in graph.nodes(data=True)],
    )
    neo4j_db.run(
        "UNWIND $rows AS row MATCH (a:base {entity_id: row[0]}), (b:base {entity_id: row[1]}) "
        "CREATE (a)-[r:DIRECTED]->(b) SET r = row[2]",
        rows=[list(edge) for edge in graph.edges(data=True)],
    )

    def stated(store):
        return sorted((f.text, f.predicate, f.sources) for f in around(store, "tiny tim"))

    monkeypatch.setenv("WORKING_DIR", str(folder))
    expected = stated(open_graph(folder))
    assert stated(built()) == expected
    assert any("Tiny Tim" in sources[0].passage for *_, sources in expected)

    monkeypatch.delenv("WORKING_DIR")
    without = built()
    assert "WORKING_DIR" in without.notices[0]
    assert all(sources[0].locator.startswith("chunk-") for *_, sources in stated(without))
