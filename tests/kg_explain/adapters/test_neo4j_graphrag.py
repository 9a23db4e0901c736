"""The real neo4j-graphrag, on a real Neo4j."""

import asyncio
import runpy

import pytest

import kg_explain
from kg_explain.adapters import explain_neo4j_graphrag, generator_of
from tests.chat_server import ChatServer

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
    assert e.cost.estimated
    assert e.cost.input_tokens > 20 * e.cost.output_tokens > 0


ONE_A_RECORD = """
MATCH (node)-[r]->(other)
RETURN node.name + ' - ' + replace(toUpper(r.predicate), ' ', '_') + ' -> ' + other.name AS info
"""
ALL_IN_ONE = """
MATCH (node)-[r]->(other)
WITH node.name + ' - ' + replace(toUpper(r.predicate), ' ', '_') + ' -> ' + other.name AS line
WITH collect(line) AS lines
RETURN "=== text ===\\nIt's a \\"thriller\\".\\nSet at\u00a0sea.\\n=== kg_rels ===" +
       reduce(text = '', line IN lines | text + '\\n' + line) AS info
"""


@pytest.mark.parametrize("query", [ONE_A_RECORD, ALL_IN_ONE], ids=["one", "all"])
def test_lines_are_read_from_inside_the_default_record(app, driver, prompts, query):
    class Reader(app.SmallModel):
        def invoke(self, input, **options):
            text = "\n".join(turn["content"] for turn in input).replace("\\n", "\n")
            return app.LLMResponse(content=app.complete(text))

    retriever = app.VectorCypherRetriever(driver, app.INDEX, query, app.SmallEncoder())
    rag = app.GraphRAG(retriever, Reader("scripted"))
    rag.search(app.QUESTION, return_context=False)
    e = explain_neo4j_graphrag(rag, app.QUESTION, depth="quick")
    assert "<Record info=" in prompts[0] == prompts[1]
    assert {(e.evidence[i].subject, e.evidence[i].object) for i in e.sufficient} == {
        ("Dead Calm", "Phillip Noyce"),
        ("Phillip Noyce", "Griffith"),
    }
    assert (e.verdict, e.left_out, len(e.evidence)) == ("grounded", [], 4 + (query == ALL_IN_ONE))
    assert not any(word in min(prompts, key=len) for word in ("Noyce", "Omagh", "thriller"))


@pytest.mark.parametrize("role", ["user", "system"])
def test_history_and_token_counts_with_the_packages_own_openai_model(app, driver, role):
    from neo4j_graphrag.llm import OpenAILLM
    from neo4j_graphrag.message_history import InMemoryMessageHistory

    history = InMemoryMessageHistory([{"role": role, "content": "We spoke of thrillers."}])
    retriever = app.VectorCypherRetriever(driver, app.INDEX, app.RETRIEVE, app.SmallEncoder())
    with ChatServer(answer=app.complete) as server:
        rag = app.GraphRAG(retriever, OpenAILLM("served", base_url=server.url, api_key="made-up"))
        rag.search(app.QUESTION, list(history.messages), return_context=False)
        e = explain_neo4j_graphrag(rag, app.QUESTION, message_history=history, depth="quick")
    bodies = [request.body for request in server.requests]
    assert bodies[:2] == bodies[2:4]  # The summary for the retriever, then the answer.
    assert e.verdict == "grounded"
    read = sum(len(request.prompt.split()) + server.template for request in server.requests[3:])
    assert (e.cost.input_tokens, e.cost.output_tokens) == (read, len(bodies) - 3)
    assert not e.cost.estimated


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
