"""Results of Cypher and SPARQL queries, and tables of ids with their labels."""

import json

import pytest

from graph_store.errors import InputError
from graph_store.facts import Entity
from graph_store.opening import open_graph
from tests.graph_store.graphs import opened, triples

BOUGHT = [("Harbex", "BOUGHT", "Lumo")]
HARBEX, LUMO = (
    {"identity": n, "labels": ["Firm"], "properties": {"name": name}}
    for n, name in enumerate(["Harbex", "Lumo"])
)
DEAL = {"identity": 0, "start": 0, "end": 1, "type": "BOUGHT", "properties": {}}
SEGMENT = {"start": LUMO, "relationship": DEAL, "end": HARBEX}
BROWSER = {
    "columns.json": json.dumps([{"n": LUMO, "r": DEAL, "m": HARBEX}] * 2),
    "path.json": json.dumps([{"p": {"start": LUMO, "end": HARBEX, "segments": [SEGMENT]}}]),
    "names.json": json.dumps([{"a.name": "Harbex", "type(r)": "BOUGHT", "b.name": "Lumo"}]),
    "names.csv": "\ufeffa.name,b.title,type(r)\nHarbex,Lumo,BOUGHT",
    "path.csv": 'p\n"(:Firm:Big {name: Lumo,id: 4})<-[:BOUGHT]-(:Firm {name: Harbex})"',
}


@pytest.mark.parametrize("name", BROWSER)
def test_neo4j_browser(tmp_path, name):
    store = opened(tmp_path / name, BROWSER[name])
    assert (triples(store), store.notices) == (BOUGHT, ())


def test_browser_columns_lose_the_direction(tmp_path):
    text = """Deals
        n,r,m,score
        (:Firm {name: Harbex}),[:BOUGHT {year: 1990}],"(:Firm {name: Lumo, Inc,tags: [a, b]})",5
        (:Firm {name: Solo}),null,null"""
    store = opened(tmp_path / "export.csv", text)
    texts = ["Harbex bought Lumo, Inc (year: 1990).", "Lumo, Inc tags a.", "Lumo, Inc tags b."]
    assert [fact.text for fact in store.facts()] == texts
    assert "left to right" in store.notices[0]
    with pytest.raises(InputError, match="as JSON"):
        opened(tmp_path / "old.csv", 'n,r,m\n"{""name"":""A""}",{},"{""name"":""B""}"')


WD = "http://www.wikidata.org/entity/"


@pytest.mark.parametrize(
    ("names", "options"),
    [
        ("subject predicate object", {}),
        ("item property value", {}),
        ("firm how owner", {"columns": "firm,how,owner"}),
        ("firm how owner", {"columns": "firmLabel,howLabel,ownerLabel"}),
    ],
)
def test_label_columns_of_a_sparql_result(tmp_path, names, options):
    keys = [key for name in names.split() for key in (name, f"{name}Label")]
    cells = [f"{WD}Q1", "Lumo", f"{WD}P127", "owned by", f"{WD}Q2", "Harbex"]
    bindings = [{key: {"type": "x", "value": c} for key, c in zip(keys, cells, strict=True)}]
    for name, content in {
        "query.csv": f"{','.join(keys)}\n{','.join(cells)}",
        "query.json": json.dumps([dict(zip(keys, cells, strict=True))]),
        "verbose.json": json.dumps({"head": {"vars": keys}, "results": {"bindings": bindings}}),
    }.items():
        (fact,) = opened(tmp_path / name, content, **options).facts()
        assert (fact.text, fact.subject_id) == ("Lumo owned by Harbex.", f"{WD}Q1")


def test_a_label_beside_a_name_is_its_type(tmp_path):
    text = "source,source_label,relation,target,target_label\nHarbex,Firm,BOUGHT,Lumo,Firm"
    assert triples(opened(tmp_path / "kb.csv", text)) == BOUGHT


TREATS = [("Zorvatin", "treats", "marsh fever")]


def test_hetionet(tmp_path):
    files = {
        "hetionet-edges.sif": "source\tmetaedge\ttarget\nCompound::DB1\tCtD\tDisease::DOID:1",
        "hetionet-nodes.tsv": "id\tname\tkind\nCompound::DB1\tZorvatin\tCompound\n"
        "Disease::DOID:1\tmarsh fever\tDisease",
        "metaedges.tsv": "metaedge\tabbreviation\tedges\nCompound - treats - Disease\tCtD\t1",
    }
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    ends = ["Compound", "DB1"], ["Disease", "DOID:1"]
    names = zip(ends, ("Zorvatin", "marsh fever"), strict=True)
    whole = {
        "metaedge_tuples": [],
        "nodes": [{"kind": kind, "identifier": i, "name": name} for (kind, i), name in names],
        "edges": [{"source_id": ends[0], "target_id": ends[1], "kind": "treats", "data": {}}],
    }
    table = open_graph(tmp_path / "hetionet-edges.sif")
    assert "from hetionet-nodes.tsv, metaedges.tsv" in table.notices[0]
    for store in (table, open_graph(tmp_path), opened(tmp_path / "all.json", json.dumps(whole))):
        assert triples(store) == TREATS
        (found,) = store.find(["zorvatin"])["zorvatin"]
        assert found == Entity("Compound::DB1", "Zorvatin", kind="Compound")


def test_labels_from_tables_that_the_user_names(tmp_path):
    (first := tmp_path / "a.txt").write_text("Q1\tZorvatin\nQ2\tmarsh fever\nQ1\tOther\n")
    (second := tmp_path / "b.json").write_text('{"P5": {"label": "treats"}}')
    store = opened(tmp_path / "kb.tsv", "Q1\tP5\tQ2\nQ1\tP5\tQ3", labels=f"{first},{second}")
    assert triples(store) == [("Zorvatin", "treats", "Q3"), *TREATS]
    assert "Q1 (a.txt, line 3)" in store.notices[0]
    assert "Q3 (kb.tsv, line 2)" in store.notices[1]
    with pytest.raises(InputError, match="no columns called id and label"):
        open_graph(tmp_path / "kb.tsv", labels=[tmp_path / "kb.tsv"])


def test_a_result_with_no_predicate_column_is_refused(tmp_path):
    (tmp_path / "q.csv").write_text("item,itemLabel,ownerLabel\nhttp://e.test/Q1,Lumo,Harbex\n")
    with pytest.raises(InputError, match="header of a SPARQL result"):
        open_graph(tmp_path / "q.csv")


def test_hetionets_json_needs_no_list_of_metaedges(tmp_path):
    nodes = [{"kind": "Compound", "identifier": "DB1", "name": "Zorvatin"}]
    nodes.append({"kind": "Gene", "identifier": 7, "name": "BRX4"})
    edge = {"source_id": ["Compound", "DB1"], "target_id": ["Gene", 7], "kind": "binds"}
    (tmp_path / "h.json").write_text(json.dumps({"nodes": nodes, "edges": [edge]}))
    assert [fact.text for fact in open_graph(tmp_path / "h.json").facts()] == [
        "Zorvatin binds BRX4."
    ]
