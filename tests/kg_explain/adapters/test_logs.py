"""Traces from logged output, and the examples that need no framework."""

import json
import runpy
from types import SimpleNamespace

import pandas as pd
import pytest

import kg_explain
from graph_store.errors import InputError
from kg_explain.adapters import trace_from_cypher_chain, trace_from_graphrag
from kg_explain.adapters.evidence import split_text
from tests.films import QUESTION
from tests.kg_explain.adapters.conftest import EXAMPLES
from tests.word_model import WordModel, reads_chain

TABLES = {
    "reports": [{"id": "1", "title": "Films", "content": '# Films\nThe "odd" ones | mostly.'}],
    "entities": [
        {"id": "1", "entity": "Ronnie Rocket", "description": "A film|script", "in_context": True},
        {"id": "9", "entity": "Dune", "description": "A novel", "in_context": False},
    ],
    "relationships": [
        {"id": "1", "source": "Ronnie Rocket", "target": "David Lynch", "description": "By him"}
    ],
    "claims": [],
    "sources": [{"id": "1", "text": "He paints.\nDavid Lynch is from Missoula."}],
}
CONTEXT = (
    '-----Reports-----\nid|title|content\n1|Films|"# Films\nThe ""odd"" ones | mostly."\n\n\n'
    "-----Entities-----\nid|entity|description\n1|Ronnie Rocket|A film|script\n\n\n"
    "-----Relationships-----\nid|source|target|description\n"
    "1|Ronnie Rocket|David Lynch|By him\n\n\n"
    "-----Sources-----\nid|text\n1|He paints.\nDavid Lynch is from Missoula.\n"
)
CITING = "Missoula [Data: Sources (1); Entities (1, 9)]"


@pytest.mark.parametrize(
    "result",
    [
        (CITING, TABLES),
        SimpleNamespace(
            response=CITING,
            context_data={name: pd.DataFrame(rows) for name, rows in TABLES.items()},
            context_text=CONTEXT,
        ),
    ],
)
def test_a_local_search_is_explained_row_by_row(result):
    trace = trace_from_graphrag(QUESTION, result, "{response_type}:\n{context_data}")
    model = WordModel(lambda prompt: reads_chain(prompt).replace("Missoula", CITING))
    e = kg_explain.explain(trace=json.loads(json.dumps(trace)), generator=model)
    assert model.prompts[0][0].content == f"Multiple Paragraphs:\n{CONTEXT}"
    assert [fact.kind for fact in e.evidence] == ["passage", "description", "relation", "passage"]
    assert e.sufficient == [2, 3]
    assert [(c.facts, c.influential) for c in e.citations] == [
        ([3], True),
        ([1], False),
        ([], False),
    ]


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        ([("", TABLES)], "failed model call"),
        ([("Yes", {"reports": []})], "not the result of a local search"),
        (["Yes"], "not the result of a local search"),
        ([("Yes", {"entities": "id|entity"})], "DataFrame"),
        ([("Yes", TABLES), "No slot"], "context_data"),
    ],
)
def test_other_graphrag_output_is_refused(arguments, said):
    with pytest.raises(InputError, match=said):
        trace_from_graphrag(QUESTION, *arguments)


def test_a_chains_rows_are_removed_as_if_the_query_had_not_found_them():
    rows = [
        {"r": ({"title": "Ronnie Rocket"}, "DIRECTED_BY", {"name": "David Lynch"})},
        {"name": "Tim Burton", "born": "Burbank"},
        {"name": "David Lynch", "born": "Missoula"},
    ]
    steps = [{"query": "MATCH (n) DETACH DELETE n"}, {"context": rows}]
    result = {"query": QUESTION, "result": "Missoula", "intermediate_steps": steps}
    model = WordModel(lambda prompt: reads_chain(prompt.replace("}, {", "\n")))
    trace = trace_from_cypher_chain(result, "Rows:\n{context}\n{question}")
    e = kg_explain.explain(trace=trace, generator=model)
    subsets = [[row for i, row in enumerate(rows) if mask >> i & 1] for mask in range(8)]
    assert {p[0].content for p in model.prompts} == {f"Rows:\n{s}\n{QUESTION}" for s in subsets}
    assert (e.sufficient, e.evidence[0].predicate) == ([0, 2], "DIRECTED_BY")
    assert (e.alignment.edge.warg, e.alignment.basis) == (None, "none")
    with pytest.raises(InputError, match="return_intermediate_steps"):
        trace_from_cypher_chain({"query": QUESTION, "result": "Missoula"})


def test_lines_with_arrows_are_triples_unless_they_are_ambiguous():
    text = "A -> b -> C\n(A)-[:B]->(C)\n=== notes ===\nA - B -> C\n\nOne.\n\nA -> b -> c -> D\n"
    found = [(item.get("object"), item["text"]) for item in split_text(text)]
    triples = [("C", line) for line in ("A -> b -> C", "(A)-[:B]->(C)", "A - B -> C")]
    assert found == [*triples, (None, "One.\n\nA -> b -> c -> D")]


@pytest.mark.model
def test_the_examples_run_on_the_default_models(monkeypatch, tmp_path, capsys):
    monkeypatch.syspath_prepend(EXAMPLES)
    monkeypatch.chdir(tmp_path)
    for name, result in {
        # The default model answers GraphRAG's tables from the last hop alone.
        "from_graphrag_log": "Griffith (shortcut)",
        "from_cypher_chain_log": "Phillip Noyce (grounded)",
        "plain_passages": "Griffith (grounded)",
        "own_retriever": "Griffith (grounded)",
    }.items():
        runpy.run_module(name, run_name="__main__")
        assert result in capsys.readouterr().out, name
    assert len(list(tmp_path.glob("*.html"))) == 4
    assert kg_explain.explain(trace=EXAMPLES / "trace.json", depth="quick").verdict == "grounded"
