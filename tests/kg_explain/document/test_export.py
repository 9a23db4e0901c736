import csv
import json

import networkx as nx
import pytest
import rdflib
from rdflib import PROV, RDF, RDFS

import kg_explain
from graph_store.errors import InputError
from graph_store.facts import make_fact, make_passage
from graph_store.opening import open_graph
from kg_explain.document.explanation import Explanation
from tests.graph_store.graphs import triples
from tests.viz.documents import FILM, MARKUP, quick, two_hops

KGX = rdflib.Namespace("urn:kg-explain:term:")
AWKWARD = f"={MARKUP} `\\u0022\\\nx"


@pytest.fixture
def explanation():
    return Explanation.model_validate(two_hops())


@pytest.fixture
def unscored():
    facts = [make_fact(AWKWARD, AWKWARD, "o"), make_passage("Words from nowhere.")]
    return Explanation.model_validate(quick(facts, question=AWKWARD, necessary=None))


def test_prov_leads_from_the_answer_to_the_passages_of_the_proof(explanation, tmp_path):
    explanation.export(tmp_path / "e.ttl")
    graph = rdflib.Graph().parse(tmp_path / "e.ttl")
    answer = graph.value(predicate=PROV.value, object=rdflib.Literal("Missoula"))
    behind = PROV.wasDerivedFrom / PROV.wasDerivedFrom
    assert set(map(str, graph.objects(answer, behind / PROV.value))) == {
        "It is written: Ronnie Rocket director David Lynch.",
        "It is written: David Lynch place of birth Missoula.",
    }
    assert set(map(str, graph.objects(answer, behind / PROV.wasQuotedFrom / RDFS.label))) == {
        "films.md"
    }
    (usage,) = graph.subjects(KGX.necessary, rdflib.Literal(True))
    assert (answer, PROV.wasGeneratedBy / PROV.qualifiedUsage, usage) in graph
    assert float(graph.value(usage, KGX.influence)) == 4.0
    assert str(graph.value(usage, PROV.entity / RDF.object / RDFS.label)) == "Missoula"


def test_graphml_keeps_parallel_edges_with_typed_scores(explanation, tmp_path):
    explanation.export(tmp_path / "e.graphml")
    graph = nx.read_graphml(tmp_path / "e.graphml")
    assert (graph.graph["verdict"], graph.number_of_edges()) == ("grounded", len(FILM))
    assert graph.nodes["David Lynch"]["influence"] == 2.0
    edge = graph.edges["David Lynch", "Missoula", 0]
    assert (edge["influence"], edge["sufficient"], edge["linking"]) == (4.0, True, False)
    assert json.loads(edge["sources"])[0]["locator"] == "line 5"


def test_csv_has_a_row_for_each_fact_and_source(explanation, tmp_path):
    explanation.export(tmp_path / "e.csv")
    with (tmp_path / "e.csv").open(encoding="utf-8-sig", newline="") as stream:
        rows = list(csv.DictReader(stream))
    assert [row["influence"] for row in rows] == ["1.25", "0.0", "-0.5", "-0.001", "4.0", "0.02"]
    assert [row["object"] for row in rows if row["linking"] == "True"] == ["David Lynch"]
    assert rows[4]["passage"] == "It is written: David Lynch place of birth Missoula."


@pytest.mark.parametrize("name", ["e.csv", "e.graphml"])
def test_a_subgraph_opens_as_a_graph(explanation, tmp_path, name):
    explanation.export(tmp_path / name)
    assert triples(open_graph(tmp_path / name)) == sorted(FILM)


def test_awkward_text_stays_text_and_unknowns_are_left_out(unscored, tmp_path):
    for name in ("e.ttl", "e.graphml", "e.csv"):
        unscored.export(tmp_path / name)
    turtle = rdflib.Graph().parse(tmp_path / "e.ttl")
    assert list(map(str, turtle.objects(None, KGX.question))) == [AWKWARD]
    edge = nx.read_graphml(tmp_path / "e.graphml").edges[AWKWARD, "o"]
    assert edge["predicate"] == AWKWARD
    assert not edge.keys() & {"influence", "necessary"}
    with (tmp_path / "e.csv").open(encoding="utf-8-sig", newline="") as stream:
        row = next(csv.DictReader(stream))
    assert (row["subject"], row["influence"], row["necessary"]) == (f"'{AWKWARD}", "", "")


@pytest.mark.service
def test_cypher_runs_in_neo4j_and_twice_is_once(explanation, unscored, tmp_path, neo4j_db):
    for exported in (explanation, unscored, explanation):
        exported.export(tmp_path / "e.cypher")
        neo4j_db.run_script((tmp_path / "e.cypher").read_text(encoding="utf-8"))
    assert neo4j_db.run("MATCH ()-[r]->() RETURN count(r) AS n") == [{"n": len(FILM) + 2}]
    found = neo4j_db.run("MATCH (s)-[r {sufficient: true}]->() RETURN s.name, r.influence")
    assert {tuple(row.values()) for row in found} == {("David Lynch", 4.0), (AWKWARD, None)}


def test_an_unknown_suffix_lists_the_known_ones(explanation, tmp_path):
    with pytest.raises(InputError, match=r"\.ttl, \.graphml, \.csv, \.cypher"):
        explanation.export(tmp_path / "e.png")


@pytest.mark.parametrize(
    ("folder", "name"), [("lightrag/carol", "tiny tim"), ("graphrag/dulce", "sam rivera")]
)
def test_a_frameworks_passages_reach_the_explanation_and_its_export(data, tmp_path, folder, name):
    store = open_graph(data / folder)
    entity = store.find([name])[name][0].id
    steps = [branch.step for branch in store.branches([entity])[entity]]
    facts = [fact for found in store.follow(steps[:3], 2).values() for fact in found]
    explained = kg_explain.explain(
        f"Who is {name}?",
        evidence=facts,
        generator=lambda _, shown: shown[0].object if shown else "nobody",
        depth="quick",
    )
    explained.export(tmp_path / "e.csv")
    exported = {fact.id: fact for fact in open_graph(tmp_path / "e.csv").facts()}
    for fact, evidence in zip(facts, explained.evidence, strict=True):
        assert len(fact.sources[0].passage) > 1000
        assert evidence.sources[0].passage == fact.sources[0].passage
        assert exported[fact.id].sources == fact.sources
