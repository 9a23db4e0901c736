import json

import networkx as nx
import pandas as pd
import pytest

from graph_store.errors import InputError
from graph_store.facts import Source
from graph_store.opening import open_graph
from graph_store.readers.prose import PIECE_CHARS, pieces
from tests.graph_store.graphs import fact_about, triples

MET = "Ada met Charles in London in 1833."
OTHER = "Tea was served."


@pytest.fixture(params=["{}", '"{}"'], ids=["current", "old"])
def lightrag(request, tmp_path):
    quoted = request.param.format
    graph = nx.Graph()
    about = "<SEP>".join(map(quoted, ["Ada wrote programs.", "A countess."]))
    graph.add_node(quoted("Ada"), entity_type=quoted("person"), description=about, source_id="c1")
    graph.add_edge(
        quoted("Ada"),
        quoted("Charles"),
        description=quoted("Ada met Charles."),
        keywords=quoted("8,meeting,friendship"),
        source_id="c2<SEP>c1",
    )
    nx.write_graphml(graph, tmp_path / "graph_chunk_entity_relation.graphml")
    chunks = {
        "c1": {"content": MET, "full_doc_id": "doc-1", "file_path": "lives.txt"},
        "c2": {"content": OTHER, "full_doc_id": "doc-2", "file_path": "unknown_source"},
    }
    (tmp_path / "kv_store_text_chunks.json").write_text(json.dumps(chunks))
    return tmp_path


def test_lightrag(lightrag):
    store = open_graph(lightrag)
    met = fact_about(store, "Ada", "Charles")
    assert (met.predicate, met.text) == ("meeting, friendship", "Ada met Charles.")
    assert met.sources == (Source("lives.txt", "c1", MET), Source("doc-2", "c2", OTHER))
    texts = {fact.text for fact in store.facts() if fact.kind == "description"}
    assert texts == {"Ada wrote programs.", "Ada: A countess."}
    assert store.find(["ada"])["ada"][0].kind == "person"


def test_lightrag_without_its_chunks_says_so(lightrag):
    (lightrag / "kv_store_text_chunks.json").unlink()
    store = open_graph(lightrag)
    assert "no passages" in store.notices[0]
    assert {s.locator for s in fact_about(store, "Ada", "Charles").sources} == {"c1", "c2"}


def test_passages_are_facts_only_on_request(lightrag):
    assert not [fact for fact in open_graph(lightrag).facts() if fact.kind == "passage"]
    (passage,) = [f for f in open_graph(lightrag, passages=True).facts() if f.kind == "passage"]
    assert (passage.text, sorted(passage.nodes.values())) == (MET, ["Ada", "Charles"])


@pytest.mark.parametrize(
    ("prefix", "document"), [("", {"document_id": "d"}), ("create_final_", {"document_ids": ["d"]})]
)
def test_graphrag(tmp_path, prefix, document):
    cites = {"text_unit_ids": ["u"]}
    tables = {
        "documents": {"id": "d", "title": "lives.txt"},
        "text_units": {"id": "u", "text": MET, **document},
        "entities": {"title": "ADA", "type": "PERSON", "description": "Ada is a writer.", **cites},
        "relationships": {"source": "ADA", "target": "CHARLES", "description": "Met.", **cites},
    }
    (tmp_path / "output").mkdir()
    for name, row in tables.items():
        pd.DataFrame([row]).to_parquet(tmp_path / "output" / f"{prefix}{name}.parquet")
    for path in (tmp_path, tmp_path / "output" / f"{prefix}relationships.parquet"):
        facts = list(open_graph(path).facts())
        assert [fact.text for fact in facts] == ["ADA and CHARLES: Met.", "Ada is a writer."]
        assert {fact.sources for fact in facts} == {(Source("lives.txt", "text unit 1", MET),)}


@pytest.mark.parametrize("folder", ["carol", "old-layout-vietnamese"])
def test_real_lightrag_folders_keep_every_edge_and_its_passage(data, folder):
    path = data / "lightrag" / folder
    facts = list(open_graph(path).facts())
    edges = nx.read_graphml(path / "graph_chunk_entity_relation.graphml").edges
    pairs = {frozenset((f.subject_id, f.object_id)) for f in facts if f.kind == "relation"}
    assert pairs == set(map(frozenset, edges))
    assert all(fact.sources[0].passage and "<SEP>" not in fact.text for fact in facts)


@pytest.mark.parametrize("file", ["dulce/", "dulce-old-layout/create_final_"])
def test_real_graphrag_output_keeps_every_word_and_its_passage(data, file):
    path = data / "graphrag" / f"{file}relationships.parquet"
    facts = list(open_graph(path.parent).facts())
    said = {}
    for fact in facts:
        said.setdefault((fact.subject_id, fact.object_id), set()).update(fact.text.split())
    for row in pd.read_parquet(path).itertuples():
        assert said[row.source, row.target] >= set(row.description.split())
    assert all(f.sources[0].passage and f.sources[0].document.endswith(".txt") for f in facts)


def test_graphrag_reports_and_claims_on_request(tmp_path):
    finding = {"summary": "Letters", "explanation": "They wrote often [Data: Entities (1, 2)]."}
    claim = {"subject_id": "ADA", "status": "FALSE", "description": "She fled."}
    tables = {
        "entities": {"id": "e1", "title": "ADA"},
        "relationships": {"source": "ADA", "target": "CHARLES"},
        "text_units": {"id": "u", "text": MET},
        "communities": {"community": 7, "entity_ids": ["e1"]},
        "community_reports": {"community": 7, "title": "Pals", "findings": [finding]},
        "covariates": {**claim, "text_unit_id": "u"},
    }
    for name, row in tables.items():
        pd.DataFrame([row]).to_parquet(tmp_path / f"{name}.parquet")

    def added(**options):
        facts = set(open_graph(tmp_path, **options).facts()) - set(open_graph(tmp_path).facts())
        return sorted((fact.text, fact.sources[0].locator) for fact in facts)

    assert added(reports=True) == [
        ("ADA in community Pals.", "report 7"),
        ("Pals: They wrote often.", "report 7"),
    ]
    assert added(claims=True) == [("False claim about ADA: She fled.", "text unit 1")]
    (tmp_path / "covariates.parquet").unlink()
    with pytest.raises(InputError, match=r"no covariates\.parquet"):
        open_graph(tmp_path, claims=True)


def test_real_graphrag_reports_and_claims(data):
    folder = data / "graphrag" / "dulce"
    facts = list(open_graph(folder, reports=True, claims=True).facts())
    reports = pd.read_parquet(folder / "community_reports.parquet")
    assert {f.object for f in facts if f.predicate == "in community"} == set(reports.title)
    claims = [fact for fact in facts if fact.predicate.endswith("claim")]
    assert {f.subject for f in claims} == set(
        pd.read_parquet(folder / "covariates.parquet").subject_id.dropna()
    )
    assert all(fact.sources[0].passage for fact in claims)


def test_real_hipporag_output(data):
    store = open_graph(data / "hipporag" / "openie.json")
    assert store.notices[0].startswith("Skipped 185 rows")
    (source,) = fact_about(store, "Jan Philip Solovej", "University of Copenhagen").sources
    assert source.document == "Journal of Mathematical Physics"
    assert "Solovej from University of Copenhagen" in source.passage


def test_a_store_that_llama_index_persisted(tmp_path):
    from llama_index.core import Document, PropertyGraphIndex
    from llama_index.core.indices.property_graph import (
        ImplicitPathExtractor,
        SimpleLLMPathExtractor,
    )
    from llama_index.core.llms import MockLLM
    from llama_index.core.schema import NodeRelationship, TextNode

    chunk = TextNode(id_="c1", text=MET, metadata={"file_name": "lives.txt"})
    chunk.relationships[NodeRelationship.SOURCE] = Document(text=MET).as_related_node_info()
    extractor = SimpleLLMPathExtractor(MockLLM(), parse_fn=lambda _: [("Ada", "met", "Charles")])
    index = PropertyGraphIndex(
        [chunk],
        llm=MockLLM(),
        kg_extractors=[extractor, ImplicitPathExtractor()],
        embed_kg_nodes=False,
    )
    index.storage_context.persist(tmp_path)
    store = open_graph(tmp_path)
    assert (triples(store), store.notices) == ([("Ada", "met", "Charles")], ())
    assert next(store.facts()).sources == (Source("lives.txt", "c1", MET),)
    assert store.stats().entities == 2


def test_pieces_keep_sentences_whole_and_lose_no_word():
    sentence = "Dr. Hayes met J. Cruz at the base, " + "far " * 40 + "away."
    assert pieces(f"{sentence}\n{sentence}") == [sentence, sentence]
    endless = "word " * 500
    assert max(map(len, pieces(endless))) <= PIECE_CHARS
    assert " ".join(pieces(endless)) == endless.strip()
