"""Each format of log gives the run that it holds."""

import json
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import kg_explain
from graph_store.readers.json_text import read_json_records
from kg_explain import KGExplainError
from kg_explain.audits.questions import read_items
from kg_explain.traces.formats import traces_in
from kg_explain.traces.trace import parse_trace, read_log, read_trace

LOGS = Path(__file__).parents[3] / "examples" / "logs"
QUESTION = "Where was the director of Dead Calm born?"
FACTS = [
    "Phillip Noyce directed Dead Calm.",
    "Phillip Noyce was born in Griffith.",
    "Sam Neill was born in Omagh.",
]
ROWS = '[{"born": "Griffith"}]'
USER = {"role": "user", "content": QUESTION}
CALL = {"id": "c1", "type": "function", "function": {"name": "look", "arguments": '{"q": "x"}'}}
SCHEMA = {"type": "object", "properties": {}}
TOOL = {"type": "function", "function": {"name": "look", "parameters": SCHEMA}}
AGENT = [
    USER,
    {"role": "assistant", "content": None, "tool_calls": [CALL]},
    {"role": "tool", "content": ROWS, "tool_call_id": "c1"},
]


def needs_birth(question, facts):
    return "Griffith" if any("Griffith" in fact.text for fact in facts) else "I don't know"


@pytest.mark.parametrize("name", sorted({p.name for p in LOGS.iterdir()} - {"agent-messages.json"}))
def test_every_example_is_the_same_run(name):
    trace = read_trace(LOGS / name)
    assert (trace.question, trace.answer) == (QUESTION, "Griffith")
    assert [fact.text for fact in trace.facts] == FACTS
    (item,) = read_items(LOGS / name, traces=True, notices=[])
    assert (item.question, parse_trace(item.trace)) == (QUESTION, trace)
    assert item.answers == (("Griffith",) if name.startswith(("ragas", "deepeval")) else ())


def test_a_reranker_gives_the_order_and_what_was_left_out():
    e = kg_explain.explain(trace=LOGS / "phoenix.jsonl", generator=needs_birth, depth="quick")
    found = [(f.rank, f.relevance, f.sources[0].document) for f in (*e.evidence, *e.left_out)]
    assert found == [
        (1, 0.9, "films.md"), (2, 0.4, "people.md"), (3, 0.1, "cast.md"), (4, 0.7, "places.md")
    ]  # fmt: skip
    assert (e.sufficient, len(e.left_out), e.alignment.basis) == ([1], 1, "score")


def span(**attributes):
    named = {key.replace("__", "."): json.dumps(value) for key, value in attributes.items()}
    return {"context": {"trace_id": "t"}, "attributes": named}


SPELLINGS = {
    "chat": {"messages": AGENT, "tools": [TOOL], "response": "Griffith"},
    "anthropic": {
        "request": {
            "tools": [{"name": "look", "input_schema": SCHEMA}],
            "messages": [
                USER,
                {
                    "role": "assistant",
                    "content": [
                        {"type": "tool_use", "id": "c1", "name": "look", "input": {"q": "x"}}
                    ],
                },
                {
                    "role": "user",
                    "content": [{"type": "tool_result", "tool_use_id": "c1", "content": ROWS}],
                },
            ],
        },
        "response": {
            "role": "assistant",
            "content": [
                {"type": "thinking", "thinking": "Omagh?"},
                {"type": "text", "text": "Griffith"},
            ],
        },
    },
    "responses": {
        "model": "m",
        "tools": [
            {"type": "function", **TOOL["function"]},
            {"type": "mcp", "server_url": "https://tools.invalid"},
        ],
        "input": [
            USER,
            {"type": "reasoning", "summary": []},
            {"type": "function_call", "call_id": "c1", **CALL["function"]},
            {"type": "function_call_output", "call_id": "c1", "output": ROWS},
        ],
        "output": [{"role": "assistant", "content": [{"type": "output_text", "text": "Griffith"}]}],
    },
    "langchain": {
        "tools": [TOOL],
        "messages": [
            {"type": "human", "data": {"content": QUESTION}},
            {
                "type": "ai",
                "content": None,
                "tool_calls": [{"id": "c1", "name": "look", "args": {"q": "x"}}],
            },
            {"type": "tool", "content": ROWS, "tool_call_id": "c1"},
            {"type": "ai", "content": "Griffith"},
        ],
    },
    "genai": span(
        gen_ai__tool__definitions=[TOOL],
        gen_ai__input__messages=[
            {"role": "user", "parts": [{"type": "text", "content": QUESTION}]},
            {
                "role": "assistant",
                "parts": [
                    {"type": "tool_call", "id": "c1", "name": "look", "arguments": {"q": "x"}}
                ],
            },
            {
                "role": "tool",
                "parts": [{"type": "tool_call_response", "id": "c1", "response": json.loads(ROWS)}],
            },
        ],
        gen_ai__output__messages=[
            {"role": "assistant", "parts": [{"type": "text", "content": "Griffith"}]}
        ],
    ),
    "only new messages": {
        "observations": [
            {"type": "GENERATION", "startTime": "2", "input": AGENT[2:], "output": "Griffith"},
            {
                "type": "GENERATION",
                "startTime": "1",
                "input": {"messages": [USER], "tools": [TOOL]},
                "output": AGENT[1],
            },
        ]
    },
    "a line for each request and reply": [
        {"messages": [USER], "tools": [TOOL]},
        {"choices": [{"message": AGENT[1]}]},
        {"messages": AGENT, "tools": [TOOL]},
        {"choices": [{"message": {"role": "assistant", "content": "Griffith"}}]},
    ],
}


@pytest.mark.parametrize("name", SPELLINGS)
def test_every_spelling_of_a_conversation_gives_one_request(name):
    trace = read_log(SPELLINGS[name])
    assert [turn.to_request() for turn in trace.messages] == AGENT
    assert json.loads(trace.messages[0].details)["tools"] == [TOOL]
    assert (trace.question, trace.answer) == (QUESTION, "Griffith")
    assert [(step.name, step.query, len(step.rows)) for step in trace.steps] == [("look", "x", 1)]


def test_a_later_call_that_only_titles_the_answer_is_not_the_answer():
    log = json.loads((LOGS / "langfuse.json").read_text())
    log["trace"]["output"] = {"answer": "Griffith"}
    later = {"type": "GENERATION", "startTime": "2026", "input": "Give a title.", "output": "Film"}
    log["observations"].append(later)
    assert read_log(log).answer == "Griffith"


def test_one_question_logged_twice_is_two_runs():
    record = json.loads((LOGS / "chat-request.json").read_text())
    record["response"] = FACTS[1]
    assert len(traces_in([(1, record), (2, record)])) == 2


def test_keys_that_are_not_read_get_a_note():
    item = {"subject": "A", "relation": "founded", "object": "B", "text": "A founded B.", "w": 1}
    trace = read_log(
        {"question": "Q?", "evidence": [item], "prompt": "A founded B. Q?", "response": "B", "x": 0}
    )
    assert (trace.answer, trace.facts[0].predicate) == ("B", "founded")
    assert trace.messages == (("user", "A founded B. Q?"),)
    assert [note.rpartition(" ")[2] for note in trace.notes] == ["x.", "w."]


@pytest.mark.parametrize(
    ("log", "lack"),
    [
        ({"foo": 1}, r'neither "evidence" nor "messages" \(only foo\)'),
        ({"user_input": "Q?", "response": "A"}, 'no "retrieved_contexts"'),
        ({"input": "Q?", "actual_output": "A"}, 'no "retrieval_context"'),
        ({"trace": {}, "observations": [{"type": "SPAN"}]}, "No span is a model call"),
        ({"attributes": {"gen_ai.operation.name": "chat"}}, "capture of message content"),
        ({"attributes": {"http.method": "GET"}}, "No span is a model call"),
        ({"choices": []}, "reply with no request"),
        ([USER, {"role": "assistant", "content": "Griffith"}], "No evidence was found"),
        ([{"role": "user", "content": "One.\nTwo."}], "question was not found"),
    ],
)
def test_a_log_that_cannot_be_used_says_what_it_lacks(log, lack):
    with pytest.raises(KGExplainError, match=lack):
        read_log(log)


@pytest.mark.parametrize("cell", [repr(FACTS), repr(FACTS).replace(", ", "\n ")])
def test_tables_of_evaluation_tools_are_logs_and_question_files(tmp_path, cell):
    path = tmp_path / "cases.csv"
    path.write_text(
        f'input,actual_output,expected_output,retrieval_context\n{QUESTION},Omagh,Griffith,"{cell}"'
    )
    assert [fact.text for fact in read_trace(path).facts] == FACTS
    for traces in (True, False):
        (item,) = read_items(path, traces=traces, notices=[])
        assert (item.question, item.answers) == (QUESTION, ("Griffith",))


def paths(value, path=()):
    inner = value.items() if isinstance(value, dict) else ()
    for key, item in enumerate(value) if isinstance(value, list) else inner:
        yield (*path, key)
        yield from paths(item, (*path, key))


WHOLE = [
    *SPELLINGS.values(),
    *([r for _, r in read_json_records(p)] for p in sorted(LOGS.iterdir())),
]
JUNK = [None, 0, 1.5, True, "", "x", "[", "{}", [], [None], ["x"], [[]], {}, {"text": 1}, [{}]]


@settings(max_examples=400, derandomize=True, deadline=None)
@given(st.data())
def test_a_damaged_log_is_read_or_refused_in_words(data):
    log = holder = json.loads(json.dumps(data.draw(st.sampled_from(WHOLE))))
    *way, last = data.draw(st.sampled_from(list(paths(log))))
    for key in way:
        holder = holder[key]
    holder[last] = data.draw(st.sampled_from(JUNK))
    try:
        trace = read_log(log)
    except KGExplainError as error:
        assert str(error).endswith(".")
    else:
        assert all(isinstance(turn.to_request()["role"], str) for turn in trace.messages or ())


@pytest.mark.parametrize(
    ("name", "runs", "question", "facts", "dropped"),
    [
        ("phoenix/spans.jsonl", 4, "How do I send traces to Phoenix?", 2, 3),
        ("otel/otlp-tempo.json", 1, "list all helm releases", 2, 0),
        ("langfuse/google-adk.json", 1, "hi", 1, 0),
        ("langfuse/langgraph.json", 1, "Search the web for 'example' and summarize.", 1, 0),
        ("langfuse/openai-agents.json", 1, "What's the weather in Tokyo?", 1, 0),
        ("../../cases/traces/agent-spans.jsonl", 1, "How is Tiny Tim related", 35, 0),
    ],
)
def test_real_exports(data, name, runs, question, facts, dropped):
    if not (data / "logs" / name).exists():
        pytest.skip("this export is absent")
    traces = [parse_trace(run) for _, run in traces_in(read_json_records(data / "logs" / name))]
    assert (len(traces), len(traces[0].facts), len(traces[0].dropped)) == (runs, facts, dropped)
    assert traces[0].question.startswith(question)
    assert all(trace.answer for trace in traces)
