"""Agents, and answers that several model calls wrote."""

import json
import re

import pytest

import kg_explain
from tests.chat_server import ChatServer, Request, chat
from tests.kg_explain.traces.test_formats import LOGS, QUESTION, TOOL

MESSAGES = json.loads((LOGS / "agent-messages.json").read_text())


@pytest.fixture(autouse=True)
def turns_without_content(monkeypatch):
    def prompt(request):
        return "\n".join(message["content"] or "" for message in request.body.get("messages", ()))

    monkeypatch.setattr(Request, "prompt", property(prompt))


def follows_rows(prompt):
    director = re.search(r'"director", "object": "([^"]+)"', prompt)
    born = director and re.search(rf'"{director[1]}", [^}}]*birth", "object": "([^"]+)"', prompt)
    return born[1] if born else "I don't know."


def test_only_the_last_turn_is_asked_again_as_a_valid_conversation(tmp_path):
    log = {"messages": MESSAGES[:-1], "tools": [TOOL], "response": "Griffith"}
    log = json.loads(json.dumps(log).replace("AS object", "AS object ORDER BY o.rank"))
    with ChatServer(follows_rows) as server:
        e = kg_explain.explain(trace=log, base_url=server.url, checker="local")
        e.save(tmp_path / "e.json")
        assert kg_explain.verify(tmp_path / "e.json", base_url=server.url).holds
    asked = [r.body for r in server.requests if r.path.endswith("chat/completions")]
    assert asked[0]["messages"] == log["messages"]
    for body in asked:
        assert (body["tools"], body["tool_choice"]) == ([TOOL], "none")
        assert body["messages"][1::2] == log["messages"][1::2]
        for result, logged in zip(body["messages"][2::2], MESSAGES[2::2], strict=True):
            assert result["tool_call_id"] == logged["tool_call_id"]
            assert isinstance(json.loads(result["content"]), list)
    assert (e.verdict, e.sufficient) == ("grounded", [0, 3])
    assert [(s.facts, s.wasted, s.feeds, s.warg) for s in e.steps] == [
        ([0, 1], False, [2], 1.0), ([2], True, [], None), ([3, 4], False, [], 1.0)
    ]  # fmt: skip
    assert e.evidence[3].sources[0].document == "step 3: cypher"
    assert e.evidence[3].sources[0].locator.startswith("row 1 of MATCH (s {name: 'Phillip Noyce'})")
    assert "held fixed" in e.notes[0]
    assert "wasted: no claim rests on it" in str(e)


def test_a_model_that_calls_a_tool_again_has_given_no_answer():
    def insists(request):
        if request.prompt and "Griffith" not in request.prompt:
            return chat(None, "tool_calls", tool_calls=MESSAGES[1]["tool_calls"])
        return None

    with ChatServer(follows_rows, insists) as server:
        e = kg_explain.explain(
            trace=MESSAGES[:-1], base_url=server.url, checker="local", depth="quick"
        )
    assert (e.verdict, e.sufficient) == ("grounded", [0, 3])
    assert any("called a tool" in note for note in e.notes)


def agent(question, rows, answer, query="MATCH (n) RETURN n"):
    steps = [{"tool": "cypher", "query": query, "result": json.dumps(rows)}]
    return {"question": question, "steps": steps, "answer": answer}


@pytest.mark.model
def test_listed_rows_are_counted_and_none_is_flagged():
    rows = [
        {"area": f"urn:uuid:0fd1ebd{n}-300c", "name": name} for n, name in enumerate(["GB", "EU"])
    ]
    answer = (
        "There are 2 areas:\n\n- GB\n  IRI: urn:uuid:0fd1ebd0-300c\n\n- EU\n  IRI: 0fd1ebd1-300c"
    )
    e = kg_explain.explain(trace=agent("Which areas are there?", rows, answer), depth="read")
    count, first, *rest = e.claims
    assert (count.verdict, count.basis, count.facts) == ("supported", "computed", [0, 1])
    assert (first.verdict, first.facts) == ("supported", [0])
    assert {claim.verdict for claim in rest} <= {"supported", "undetermined"}
    assert "step 1, row 1" in str(e)


@pytest.mark.model
def test_a_value_in_another_column_or_of_another_thing_is_no_source():
    rows = [{"film": "Salt", "director": "Phillip Noyce", "actor": "Sam Neill"}]
    answer = (
        "The director of Salt is Phillip Noyce. The director is Sam Neill. "
        "The director of Dead Calm is Phillip Noyce."
    )
    e = kg_explain.explain(
        trace=agent("Who is the director of Dead Calm?", rows, answer), depth="read"
    )
    assert [claim.verdict == "supported" for claim in e.claims] == [True, False, False]


@pytest.mark.model
def test_a_rows_own_values_and_an_offer_are_not_called_made_up():
    rows = [{"name": "Kvila 132 T1", "p": "-739.9128", "x": "291.423842592593"}]
    answer = (
        "The terminal is Kvila 132 T1.\n\n- Active power p: -739.9128 MW\n- x: 291.42384\n"
        "- x: 292.5\n- Owner: Harbex\n\nSo there is no other terminal in the dataset.\n\n"
        "If you want, I can also show:\n- the SPARQL query that I used,\n"
        "- the IRIs of all its bays,\n- or the equipment near Kvila."
    )
    e = kg_explain.explain(trace=agent("Which terminal is it?", rows, answer), depth="read")
    flagged = [c.text for c in e.claims if c.verdict in ("unsupported", "contradicted")]
    assert flagged == ["x: 292.5", "Owner: Harbex"]
    assert e.claims[-1].text == "So there is no other terminal in the dataset."


def request(system, reply):
    messages = [{"role": "system", "content": system}, {"role": "user", "content": "What of Acme?"}]
    return {"messages": messages, "response": reply}


def global_search():
    """The requests of GraphRAG's global search: one for each batch of reports, then one for all."""
    reports = ["Ann Lee founded Acme in Oslo in 1990.", "Acme makes pumps for ships."]
    points = [["Acme was founded by Ann Lee in 1990."], ["Acme sold 400 pumps to Denmark."], []]
    calls = [
        request(
            f"---Role---\nList points.\n---Data tables---\nid|title|content\n{n}|R{n}|{report}\n",
            json.dumps({"points": [{"description": point, "score": 80} for point in made]}),
        )
        for n, (report, made) in enumerate(zip([*reports, "Borg is a bank."], points, strict=True))
    ]
    analysts = [
        f"----Analyst {n}----\nImportance Score: 80\n{p[0]}" for n, p in enumerate(points[:2])
    ]
    system = "---Analyst Reports---\n\n" + "\n\n".join(analysts) + "\n\n---Goal---\nSum up."
    return [*calls, request(system, f"{points[0][0]} {points[1][0]} Acme owns 12 mines.")]


@pytest.mark.model
def test_a_claim_is_followed_back_through_a_global_search(tmp_path):
    e = kg_explain.explain(trace=global_search(), depth="read")
    assert [claim.verdict for claim in e.claims] == ["supported", "unsupported", "unsupported"]
    assert [(o.claim, o.outcome, o.step) for o in e.origins] == [
        (0, "original", 0),
        (1, "introduced", 1),
    ]
    last = e.origins[0].links[-1]
    assert last.text.endswith("Ann Lee founded Acme in Oslo in 1990.")
    assert last.source.document == "R0"
    assert [step.wasted for step in e.steps] == [False, False, True]
    assert "Step 2 introduced it" in str(e) and "last model call introduced it" in str(e)
    e.save(tmp_path / "e.json")
    assert kg_explain.verify(tmp_path / "e.json").holds


@pytest.mark.model
def test_a_claim_is_followed_back_through_llama_indexs_own_refining():
    from llama_index.core.llms import CompletionResponse, MockLLM
    from llama_index.core.response_synthesizers import Refine

    sentences = ["Acme was founded by Ann Lee.", "Acme sold 400 pumps.", "Acme is based in Oslo."]
    log = []

    class Adding(MockLLM):
        def complete(self, prompt, **options):
            log.append({"prompt": prompt, "response": " ".join(sentences[: len(log) + 1])})
            return CompletionResponse(text=log[-1]["response"])

    chunks = ["Ann Lee founded Acme.", "Acme makes pumps.", "Acme is based in Oslo, by the sea."]
    Refine(llm=Adding()).get_response("What of Acme?", chunks)
    e = kg_explain.explain(trace=log, depth="read")
    assert [claim.verdict for claim in e.claims] == ["supported", "unsupported", "supported"]
    assert [(o.outcome, [link.step for link in o.links]) for o in e.origins] == [
        ("original", [1, 0, 0]), ("introduced", [1])
    ]  # fmt: skip
    assert e.origins[0].links[-1].text == chunks[0]


@pytest.mark.service
def test_a_real_agent_on_neo4j_is_explained_from_its_own_spans(neo4j_db, tmp_path):
    from langchain_core.language_models import GenericFakeChatModel
    from langchain_core.messages import AIMessage
    from langchain_core.tools import tool
    from langgraph.graph import START, MessagesState, StateGraph
    from langgraph.prebuilt import ToolNode, tools_condition
    from openinference.instrumentation.langchain import LangChainInstrumentor
    from opentelemetry.sdk.trace import TracerProvider
    from opentelemetry.sdk.trace.export import ConsoleSpanExporter, SimpleSpanProcessor

    neo4j_db.run(
        "CREATE (f {name: 'Dead Calm'})-[:director]->({name: 'Phillip Noyce'})"
        "-[:place_of_birth]->({name: 'Griffith'}), (f)-[:star]->({name: 'Sam Neill'}),"
        "(:Award {name: 'Golden Reel'})-[:field]->({name: 'sound editing'})"
    )
    queries = []

    @tool
    def cypher(query: str) -> list:
        """Run a Cypher query."""
        queries.append(query)
        return neo4j_db.run(query)

    calls = [message["tool_calls"][0] for message in MESSAGES[1:-1:2]]
    script = [
        AIMessage(
            "",
            tool_calls=[
                {"name": "cypher", "id": c["id"], "args": json.loads(c["function"]["arguments"])}
            ],
        )
        for c in calls
    ]
    model = GenericFakeChatModel(messages=iter([*script, "Griffith"])).bind(tools=[TOOL])
    graph = StateGraph(MessagesState)
    graph.add_node("agent", lambda state: {"messages": [model.invoke(state["messages"])]})
    graph.add_node("tools", ToolNode([cypher])).add_conditional_edges("agent", tools_condition)
    graph.add_edge(START, "agent").add_edge("tools", "agent")
    provider, instrumentor = TracerProvider(), LangChainInstrumentor()
    with (tmp_path / "spans.json").open("w") as spans:
        provider.add_span_processor(SimpleSpanProcessor(ConsoleSpanExporter(out=spans)))
        instrumentor.instrument(tracer_provider=provider)
        try:
            graph.compile().invoke({"messages": [("user", QUESTION)]})
        finally:
            instrumentor.uninstrument()

    with ChatServer(follows_rows) as server:
        e = kg_explain.explain(
            trace=tmp_path / "spans.json", base_url=server.url, checker="local", depth="quick"
        )
    assert (e.question, e.verdict) == (QUESTION, "grounded")
    assert [e.evidence[at].object for at in e.sufficient] == ["Phillip Noyce", "Griffith"]
    assert [(step.query, step.wasted) for step in e.steps] == list(
        zip(queries, [False, True, False], strict=True)
    )
    assert server.requests[-1].body["tools"] == [TOOL]


@pytest.mark.service
def test_picking_a_step_on_the_page_marks_its_rows(browse, tmp_path):
    log = json.loads(json.dumps(MESSAGES[:-1]).replace("s:Award", "<img src=x>"))
    with ChatServer(follows_rows) as server:
        e = kg_explain.explain(trace=log, base_url=server.url, checker="local", depth="quick")
    (tmp_path / "page.html").write_text(e.to_html(), encoding="utf-8")
    page = browse(tmp_path / "page.html")
    steps = page.locator(".agent-steps li")
    assert "<img src=x>" in steps.nth(1).inner_text() and "asted" in steps.nth(1).inner_text()
    beside, graph = (page.locator(name).bounding_box() for name in (".agent-steps", "[data-graph]"))
    assert beside["y"] == graph["y"] and beside["x"] + beside["width"] < graph["x"]
    steps.nth(2).locator("button").click()
    picked = page.locator('[data-panel="edge"] tr.picked')
    assert sorted(row.get_attribute("data-facts") for row in picked.all()) == ["3", "4"]
