"""The real neo4j-graphrag, on a real Neo4j."""

import asyncio
import runpy

import pytest

import kg_explain
from kg_explain.adapters import explain_neo4j_graphrag, generator_of

pytestmark = pytest.mark.service


@pytest.fixture
def app(example):
    return example("with_neo4j_graphrag")


@pytest.fixture
def driver(app, neo4j_db):
    with app.example_graph(neo4j_db.uri) as driver:
        yield driver


def test_records_are_facts_in_the_pipelines_own_prompt(app, driver, prompts):
    retriever = app.VectorCypherRetriever(driver, app.INDEX, app.RETRIEVE, app.SmallEncoder())
    rag = app.GraphRAG(retriever, app.SmallModel("scripted"))
    seen = rag.search(app.QUESTION, return_context=False).answer

    async def notebook():
        return explain_neo4j_graphrag(rag, app.QUESTION, answer=seen)

    e = asyncio.run(notebook())
    assert prompts[1] == prompts[0]
    proof = {(e.evidence[i].object, e.evidence[i].sources[0].document) for i in e.sufficient}
    assert proof == {("Phillip Noyce", "films.md"), ("Griffith", "noyce.md")}
    assert (e.verdict, e.alignment.basis, len(e.evidence)) == ("grounded", "score", 4)
    assert kg_explain.verify(e, generator=generator_of(rag))


def test_generated_cypher_with_a_model_of_the_older_interface(app, driver, example):
    from neo4j_graphrag.llm import LLMInterface
    from neo4j_graphrag.retrievers import Text2CypherRetriever

    class Older(LLMInterface):
        def invoke(self, input, message_history=None, system_instruction=None):
            cypher = (
                "MATCH (s)-[r]->(o) RETURN s.name AS head, r.predicate AS relation, o.name AS tail"
            )
            return app.LLMResponse(content=app.complete(input) if system_instruction else cypher)

        async def ainvoke(self, *arguments, **options):
            return self.invoke(*arguments, **options)

    llm = Older("scripted")
    rag = app.GraphRAG(Text2CypherRetriever(driver, llm, neo4j_schema="()-[:FACT]->()"), llm)
    e = explain_neo4j_graphrag(rag, app.QUESTION)
    assert {e.evidence[i].object for i in e.sufficient} == {"Phillip Noyce", "Griffith"}
    assert (e.alignment.basis, e.alignment.edge.warg) == ("none", None)


def test_the_example_runs_and_leaves_nothing_behind(app, neo4j_db, monkeypatch, capsys):
    monkeypatch.setenv("NEO4J_URI", neo4j_db.uri)
    runpy.run_module("with_neo4j_graphrag", run_name="__main__")
    assert "Griffith (grounded)" in capsys.readouterr().out
    assert neo4j_db.run("MATCH (n) RETURN n") == []
