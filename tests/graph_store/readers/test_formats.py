import json

import networkx as nx
import pandas as pd
import pytest

from graph_store.errors import InputError
from graph_store.facts import Entity, Source
from graph_store.opening import open_graph
from graph_store.readers.json_text import json_records
from tests.graph_store.graphs import fact_about, opened, triples

ROWS = [("Amélie", "released", "2001"), ("NA", "code of", "Namibia")]
OBJECTS = [{"Head": s, "relation": p, "tail": o} for s, p, o in ROWS]
JSON_FORMS = {
    "objects": json.dumps(OBJECTS, indent=1),
    "lists": json.dumps([["Amélie", "released", 2001], ROWS[1]]),
    "lists under a header": json.dumps([["subject", "predicate", "object"], *ROWS]),
    "wrapped": json.dumps({"version": 1, "triples": OBJECTS}),
    "lines of objects": "\r\n\r\n".join(map(json.dumps, OBJECTS)),
    "lines of lists": "\n".join(map(json.dumps, ROWS)),
    "UTF-16": json.dumps(OBJECTS, ensure_ascii=False).encode("utf-16"),
    "named parts": json.dumps(
        [{"s": {"id": 1 + len(s), "name": s}, "p": p, "o": o} for s, p, o in ROWS]
    ),
    "simple store": json.dumps({"graph_dict": {s: [[p, o]] for s, p, o in ROWS}}),
}


@pytest.mark.parametrize("content", JSON_FORMS.values(), ids=JSON_FORMS)
@pytest.mark.parametrize("name", ["kb.json", "kb.txt"])
def test_json_triples(tmp_path, name, content):
    assert triples(opened(tmp_path / name, content)) == ROWS


def test_json_records_know_their_lines():
    assert list(json_records('[\n{"a": 1},\n\n2]', "f")) == [(2, {"a": 1}), (4, 2)]
    assert list(json_records('[1]\n\n"\\ud83d"', "f")) == [(1, [1]), (3, "?")]
    with pytest.raises(InputError, match="f, line 3: not valid JSON"):
        list(json_records('{}\n{}\n{"a": ', "f"))


def test_json_sources_and_bad_records(tmp_path):
    cited = {**OBJECTS[0], "sources": ["a.md", {"document": "b.md", "passage": "Words."}]}
    store = opened(tmp_path / "kb.jsonl", f'{json.dumps(cited)}\n{{"head": "x"}}\n5\n')
    assert next(store.facts()).sources == (Source("a.md"), Source("b.md", None, "Words."))
    assert store.notices[0].endswith("lines 2, 3.")


@pytest.fixture
def network():
    graph = nx.MultiDiGraph()
    graph.add_node("n1", name="Keanu", born=1964)
    graph.add_node("n2", title="The Matrix")
    graph.add_edge("n1", "n2", relation="acted in", role="Neo", document="cast.md", weight=0.5)
    graph.add_edge("n1", "n2", label="likes")
    return graph


@pytest.mark.parametrize("form", ["networkx", "graphml", "node-link"])
def test_property_graphs(tmp_path, network, form):
    if form == "graphml":
        nx.write_graphml(network, tmp_path / "kb.graphml")
        store = open_graph(tmp_path / "kb.graphml")
    elif form == "node-link":
        store = opened(tmp_path / "kb.json", json.dumps(nx.node_link_data(network, edges="links")))
    else:
        store = open_graph(network)
    born, acted, likes = sorted(store.facts(), key=lambda fact: (fact.object, fact.predicate))
    assert (born.subject_id, born.object, born.kind) == ("n1", "1964", "literal")
    assert acted.text.endswith("The Matrix (role: Neo).")
    assert (acted.predicate, acted.sources) == ("acted in", (Source("cast.md"),))
    assert (likes.subject, likes.predicate, likes.object) == ("Keanu", "likes", "The Matrix")


def test_a_name_property_can_be_chosen(network):
    assert ("1964", "likes", "The Matrix") in triples(open_graph(network, name_property="born"))
    with pytest.raises(InputError, match="born, name, title"):
        open_graph(network, name_property="nom")


def test_networkx_keys_and_bare_edges():
    assert triples(open_graph(nx.MultiDiGraph([("a", "b", "knows")]))) == [("a", "knows", "b")]
    assert triples(open_graph(nx.path_graph(2))) == [("0", "related to", "1")]


def test_links_may_name_nodes_by_position(tmp_path):
    data = {"nodes": [{"name": "a"}, {"name": "b"}], "links": [{"source": 1, "target": 0}]}
    assert triples(opened(tmp_path / "kb.json", json.dumps(data))) == [("b", "related to", "a")]


def test_graphml_defaults_and_yed_labels(tmp_path):
    text = """<graphml xmlns:y="urn:y"><key id="k" for="edge" attr.name="relation">
    <default>knows</default></key><graph>
    <node id="n0"><data key="d"><y:ShapeNode><y:NodeLabel>Ada</y:NodeLabel></y:ShapeNode></data>
    </node><node id="Bo"/>
    <edge source="n0" target="Bo"/></graph></graphml>"""
    store = opened(tmp_path / "kb.graphml", text)
    assert triples(store) == [("Ada", "knows", "Bo")]
    assert next(store.facts()).sources == (Source("kb.graphml", "line 5"),)


def test_frames_and_parquet(tmp_path):
    frame = pd.DataFrame(
        {"object": [2001, None], "subject": ["Amélie", "x"], "relation": "released"}
    )
    frame.to_parquet(tmp_path / "kb.parquet")
    for store in (open_graph(frame), open_graph(tmp_path / "kb.parquet")):
        assert triples(store) == ROWS[:1]
        assert store.notices[0].endswith("row 2.")
    assert triples(open_graph(pd.DataFrame(ROWS))) == ROWS
    assert (
        triples(open_graph(pd.DataFrame(ROWS, columns=list("xyz")), columns="z,y,x"))[0][0]
        == "2001"
    )


def test_neo4j_import_files_keep_id_spaces_apart(tmp_path):
    files = {
        "people.csv": "id:ID(Person),name,born:int,note:IGNORE,:LABEL\n1,Keanu,1964,x,Person;Actor",
        "films_header.csv": "id:ID(Film);title",
        "films-part1.csv": "1;The Matrix",
        "roles.csv": ":START_ID(Person),roles:string[],:END_ID(Film),:TYPE\n1,Neo;Tom,1,ACTED_IN",
    }
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    for store in (open_graph(tmp_path), open_graph(tmp_path / "roles.csv")):
        assert triples(store) == [("Keanu", "ACTED_IN", "The Matrix"), ("Keanu", "born", "1964")]
        assert store.find(["keanu"])["keanu"] == [Entity("Person:1", "Keanu", kind="Person")]
        acted = fact_about(store, "Keanu", "The Matrix")
        assert acted.sources == (Source("roles.csv", "line 2"),)
        assert acted.text.endswith("(roles: Neo; roles: Tom).")


def test_apoc_csv(tmp_path):
    text = "_id,_labels,name,_start,_end,_type\n0,:User,Adam,,,\n1,:User,Jim,,,\n,,,0,1,KNOWS\n"
    assert triples(opened(tmp_path / "all.csv", text)) == [("Adam", "KNOWS", "Jim")]


@pytest.mark.parametrize("name", ["all", "all_array", "all_fields", "all_id_as_keys"])
def test_every_apoc_json_format_gives_the_same_graph(data, name):
    store = open_graph(data / "neo4j" / "apoc_json" / f"{name}.json")
    assert triples(store) == [
        ("Adam", "KNOWS", "Jim"),
        ("Adam", "age", "42"),
        ("Adam", "born", "2015-07-04T19:32:24"),
        *(("Adam", "kids", kid) for kid in ("Anna", "Grace", "Sam")),
        ("Adam", "male", "true"),
        ("Jim", "age", "42"),
        ("User 2", "age", "12"),
    ]


def test_chunks_in_an_export_become_sources(tmp_path):
    nodes = {
        "a": ("Person", {"name": "Ada", "embedding": [0.1, 0.2]}),
        "b": ("Person", {"name": "Bo"}),
        "c1": ("Chunk", {"text": "Ada knows Bo."}),
        "c2": ("Chunk", {"text": "Ada alone."}),
        "d": ("Document", {"path": "diary.pdf"}),
    }
    links = ["a KNOWS b", "a FROM_CHUNK c1", "a FROM_CHUNK c2", "b FROM_CHUNK c1"]
    links += ["c1 FROM_DOCUMENT d", "c1 NEXT_CHUNK c2"]
    export = {
        "nodes": [{"id": i, "labels": [k], "properties": p} for i, (k, p) in nodes.items()],
        "rels": [
            dict(zip(("start", "label", "end"), t.split(), strict=True), properties={})
            for t in links
        ],
    }
    (fact,) = opened(tmp_path / "export.json", json.dumps(export)).facts()
    assert fact.sources == (Source("diary.pdf", "chunk c1", "Ada knows Bo."),)
