"""All that the model saw is read, and what a log lacks is never made up."""

import gzip
import json
import re
import time
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import kg_explain
from kg_explain import KGExplainError
from kg_explain.answers.evidence import IndexedEvidence
from kg_explain.answers.splitting import as_evidence
from kg_explain.audits.questions import read_items
from kg_explain.traces.trace import parse_trace, read_log, read_trace

LOGS = Path(__file__).with_name("logs")
ASKED, BORN = "Where was Phillip Noyce born?", "Phillip Noyce was born in Griffith."
OTHER = "<context>\nSam Neill was born in Omagh.\n</context>"


def read(log):
    return kg_explain.explain(trace=LOGS / log if isinstance(log, str) else log, depth="read")


def runs(source):
    """Each run's answer by its question, or None where it failed."""
    items = read_items(source, traces=True, notices=[])
    assert len({item.id for item in items}) == len(items)
    return [(i.question, None if i.problem else parse_trace(i.trace).answer) for i in items]


def exchange(n):
    prompt = f"Facts:\nFirm{n} -> based in -> Zoë{n}\n\nQuestion: Where is Firm{n}?"
    reply = {"choices": [{"message": {"role": "assistant", "content": f"Zoë{n}"}}]}
    return {"messages": [{"role": "user", "content": prompt}]}, reply


def line(n):
    request, reply = exchange(n)
    return json.dumps({"request": request, "response": reply}, ensure_ascii=False).encode() + b"\n"


def good(*numbers):
    return [(f"Where is Firm{n}?", f"Zoë{n}") for n in numbers]


@pytest.mark.model
@pytest.mark.parametrize(
    ("name", "quoted"),
    [
        ("oi-hybrid-graph-plus-vector.jsonl", "Phillip Noyce -> BORN_IN -> Griffith"),
        ("responses-instructions-and-developer.json", "Griffith, New South Wales"),
        ("anthropic-documents-and-context.json", "Griffith, New South Wales"),
        ("graphiti-prompt-episode-answers.json", "Dead Calm was directed"),
        ("between-rules.json", "16 bar"),
        ("oi-anthropic-tool-result.jsonl", '"born": "Griffith"'),
        ("bedrock-converse-tools.json", '"born": "Griffith"'),
        ("responses-mcp-call.json", '"born": "Griffith"'),
        ("cognee-context.json", "vera hulme --[founded]--> orsk lamps"),
        ("chain-result.json", "March 9, 1931"),
    ],
)
def test_evidence_anywhere_in_the_prompt_supports_the_answer(name, quoted):
    e = read(name)
    assert e.verdict == "supported" and any(quoted in quote for quote in e.claims[0].quotes)


@pytest.mark.parametrize(
    ("name", "answer"),
    [
        *((f"stream-{form}.jsonl", "Didiceville") for form in ("lines", "list", "sse")),
        ("gemini-signed-text.json", BORN),
        ("responses-web-search-plus-context.json", BORN),
        ("anthropic-cited-answer.json", BORN),
        ("pydantic-ai-final-result.jsonl", '{"city": "Griffith"}'),
        ("ragas-multiturn-thanks.jsonl", BORN),
        ("langfuse-v2-root-then-judge.json", BORN),
        ("langsmith-run.jsonl", BORN),
        ("jaeger.json", "Imogen Tal owns Lark Press."),
        ("phoenix-dataframe.csv", "Griffith"),
        ("benchmark-row.json", "The Sable river feeds it."),
    ],
)
def test_the_real_answer_is_taken(name, answer):
    trace = read_trace(LOGS / name)
    assert trace.answer == answer and trace.question.endswith("?") and trace.facts


@pytest.mark.parametrize(
    "stream",
    [
        [
            {"type": "message_start", "message": {"role": "assistant", "content": []}},
            {"type": "content_block_delta", "delta": {"type": "thinking_delta", "thinking": "Hm"}},
            {"type": "content_block_delta", "delta": {"type": "text_delta", "text": "Zo"}},
            {"type": "content_block_delta", "delta": {"type": "text_delta", "text": "ë1"}},
            {"type": "message_stop"},
        ],
        [
            {"candidates": [{"content": {"parts": [{"text": "Zo"}]}}]},
            {"candidates": [{"content": {"parts": [{"text": "ë"}]}}]},
            {"candidates": [{"content": {"parts": [{"text": "1"}]}, "finishReason": "STOP"}]},
        ],
        [
            {"message": {"role": "assistant", "content": "Zo"}, "done": False},
            {"message": {"role": "assistant", "content": "ë1"}, "done": False},
            {"message": {"role": "assistant", "content": ""}, "done": True},
        ],
        [
            {"type": "response.output_text.delta", "delta": "Zo"},
            {
                "type": "response.completed",
                "response": {"output": [{"role": "assistant", "content": "Zoë1"}]},
            },
        ],
    ],
)
def test_a_stream_is_joined_only_if_it_ends(stream):
    request = exchange(1)[0]
    assert read_log({"request": request, "response": stream}).answer == "Zoë1"
    with pytest.raises(KGExplainError, match="log is cut"):
        read_log({"request": request, "response": stream[:-1]})


@pytest.mark.parametrize(
    ("log", "cause"),
    [
        ("gemini-blocked.json", "blocked the prompt: SAFETY"),
        ("responses-incomplete.json", "incomplete"),
        ("oi-redacted-output.jsonl", "hides the model's reply"),
        ("genai-output-cut.jsonl", "log is cut"),
        ("oi-real-128-agent.jsonl", "log is cut"),
        ("langfuse-v2-page-cut.json", "log is cut"),
        ({"verdict": "ok", "n": 1}, r"not known \(verdict, n\)"),
        ({"error": {"message": "Bad header: Bearer abc123def456"}}, r"Bearer \*\*\*\)"),
        ({"choices": [{"message": {"content": ""}, "finish_reason": "content_filter"}]}, "filter"),
    ],
)
def test_what_is_no_answer_fails_with_its_cause(log, cause):
    with pytest.raises(KGExplainError, match=cause):
        read(log if isinstance(log, str) else {"request": exchange(1)[0], "response": log})


@pytest.mark.parametrize(
    ("name", "answers"),
    [
        ("errors.jsonl", ["Didiceville", None, None, None, None]),
        ("interleaved-pairs.jsonl", ["Didiceville", "Lodiceville"]),
        ("lost-line-pairs.jsonl", [None, None, "Sodiceville"]),
        ("dupid.jsonl", ["Didiceville", "Lodiceville", "Sodiceville", "Didiceville"]),
        ("spans-session.jsonl", ["Didiceville", "Lodiceville", "Sodiceville"]),
        ("spans-nollm.jsonl", ["Didiceville", None, "Sodiceville"]),
        ("stdout-noise.jsonl", ["Didiceville", "Lodiceville", "Sodiceville"]),
    ],
)
def test_every_run_is_counted_with_its_own_answer(name, answers):
    found = runs(LOGS / name)
    assert [answer for _, answer in found] == answers
    assert all(answer[:6] in question for question, answer in found if answer)


@settings(max_examples=150, derandomize=True, deadline=None)
@given(st.permutations([*range(4), *range(4)]), st.booleans())
def test_no_order_of_lines_gives_an_answer_to_another_question(order, has_ids):
    seen, log = set(), []
    for n in order:
        log.append(exchange(n)[n in seen] | ({"id": f"r{n}"} if has_ids else {}))
        seen.add(n)
    try:
        answered = [run for run in runs(log) if run[1]]
    except KGExplainError:
        answered = []
    assert set(answered) <= set(good(*range(4))) and (len(answered) == 4 or not has_ids)


@pytest.mark.parametrize(
    ("content", "failed"),
    [
        (line(1) + line(2)[:60] + b"\n" + line(3), 1),
        (line(1) + b"\0" * 64 + line(3), 0),
        (line(1) + line(3) + line(2).partition(b"\xab")[0], 1),
        (b"INFO start\n" + line(1) + b"  at line 3\n"[2:] + b"12:00 INFO " + line(3), 0),
        (line(1) + b'{"level": "info", "message": "up"}\n' + line(3), 0),
        (gzip.compress(line(1) + line(3)) + gzip.compress(line(2))[:30], 1),
    ],
)
def test_damage_costs_only_its_own_line(tmp_path, content, failed):
    (tmp_path / "log.jsonl").write_bytes(content)
    found = runs(tmp_path / "log.jsonl")
    assert [run for run in found if run[1]] == good(1, 3) and len(found) == 2 + failed


def test_a_folder_opens_and_a_run_may_cross_files(tmp_path):
    request, reply = exchange(2)
    (tmp_path / "a.jsonl").write_bytes(line(1) + json.dumps(request).encode())
    (tmp_path / "b.jsonl.gz").write_bytes(gzip.compress(json.dumps(reply).encode()))
    (tmp_path / "c.json").write_text("nothing")
    (tmp_path / "notes.md").write_text("no log")
    *read_well, broken = read_items(tmp_path, traces=True, notices=[])
    assert [(i.question, i.trace["answer"]) for i in read_well] == good(1, 2)
    assert broken.problem.startswith("c.json")


def chat(*turns, answer=BORN):
    turns = [*turns, ("user", f"{OTHER}\nQuestion: {ASKED}")]
    return {"messages": [{"role": r, "content": text} for r, text in turns], "response": answer}


@pytest.mark.model
def test_support_outside_the_evidence_is_shown_as_such():
    e = read(chat(("system", f"You are a film guide. {BORN} Be brief.")))
    (claim,) = e.claims
    assert (claim.verdict, claim.facts) == ("supported", [])
    assert f"in the prompt's instructions: “{BORN}”" in claim.reason
    assert [said.text for said in e.logged.outside_evidence] == [BORN]
    assert "outside the evidence" in str(e) and "outside the evidence" in e.to_html()
    assert kg_explain.verify(e).holds
    false = chat(("system", f"You are a film guide. {BORN}"), answer="Phillip Noyce died in Perth.")
    assert read(false).verdict == "unsupported"


@pytest.mark.model
def test_the_models_own_earlier_words_are_no_support():
    e = read(chat(("user", "Hello"), ("assistant", BORN)))
    assert e.verdict == "undetermined" and "earlier reply of the model" in e.claims[0].reason


@pytest.mark.model
@pytest.mark.parametrize(
    "example",
    [
        f"Here is an example:\n\nContext: {BORN}\nQuestion: Where from?\nAnswer: {BORN}",
        f"<example>\n<context>{BORN}</context>\n{BORN}\n</example>",
        f"Reply in one sentence, for example: {BORN}",
        f"## Examples\n\nQ: Where from?\nA:\n{BORN}\n\nQ: Who?\nA: Ann",
    ],
)
def test_a_worked_example_is_never_evidence(example):
    e = read(chat(("system", example)))
    assert e.verdict == "unsupported"
    assert [fact.text for fact in e.evidence] == ["Sam Neill was born in Omagh."]


def test_lines_that_open_with_only_or_if_are_evidence():
    lines = ["Only members may borrow maps.", "If a map is late, the fee is 2 euros."]
    prompt = "\n\n".join(["If you do not know, say so.", *lines, "Who may borrow maps?"])
    assert [fact.text for fact in read_log({"prompt": prompt}).facts] == lines
    assert read_trace(LOGS / "example-as-evidence.json").facts == ()


@pytest.mark.model
@pytest.mark.parametrize("answer", ["Phillip Noyce was born in Perth.", "I do not know."])
def test_a_cut_log_flags_nothing(answer):
    attributes = {
        "gen_ai.input.messages": json.dumps(chat()["messages"]),
        "gen_ai.output.messages": json.dumps([{"content": answer}]),
    }
    assert read({"attributes": attributes}).verdict in ("unsupported", "abstained")
    e = read({"attributes": attributes, "droppedAttributesCount": 3})
    assert e.verdict == "undetermined" and e.notes[0].startswith("The log is cut")
    assert kg_explain.verify(e).holds


@pytest.mark.model
def test_a_full_span_and_a_result_that_the_provider_kept_are_cuts():
    assert "dropped attributes" in read_trace(LOGS / "oi-real-128-documents.jsonl").logged.cut
    e = read("responses-web-search-plus-context.json")
    assert "provider ran" in e.logged.cut and [step.wasted for step in e.steps] == [None]


@pytest.mark.parametrize(
    ("name", "edges"),
    [
        ("glued-edges.json", [("grey tor", "located_in", "north hills")]),
        ("graph-builder-context.json", [("Brandt Wheels", "COMPETES_WITH", "Noll Cycles")]),
        ("mem0-relations.json", [("joss", "lives_in", "bergen"), ("joss", "likes", "chess")]),
        ("mcp-neo4j-official.json", [("Phillip Noyce", "BORN_IN", "Griffith")]),
        ("mcp-neo4j-labs-path-reversed.json", [("Griffith", "related to", "Phillip Noyce")]),
        ("mcp-graphiti-facts.json", [("0f0e0d0c-1", "BORN_IN", "0f0e0d0c-2")]),
    ],
)
def test_graph_contexts_become_edges(name, edges):
    found = [(f.subject, f.predicate, f.object) for f in read_trace(LOGS / name).facts if f.is_edge]
    assert found[: len(edges)] == edges


def test_sources_periods_and_queries_are_kept():
    facts = read_trace(LOGS / "graph-builder-context.json").facts
    assert {source.document for fact in facts for source in fact.sources} == {"market.pdf"}
    periods = [fact.valid_until for fact in read_trace(LOGS / "mcp-graphiti-facts.json").facts]
    assert periods == [None, "2025-01-01T00:00:00Z"]
    assert read_trace(LOGS / "chain-result.json").steps[0].query.startswith("MATCH (p:Person")
    assert len(read_trace(LOGS / "deepeval-saved.csv").facts) == 3
    log = (LOGS / "mcp-neo4j-labs-path-reversed.json").read_text()
    log = log.replace('"arguments": "{}"', '"arguments": "MATCH ()-[p]-() RETURN p"')
    assert read_log(json.loads(log)).facts[0].predicate == "BORN_IN"


@pytest.mark.parametrize(
    ("name", "graphs"),
    [
        ("cognee/long-answers.json", 25),
        ("cognee/short-answers.json", 25),
        ("llm-graph-builder/evaluation.csv", 22),
    ],
)
def test_real_contexts_lose_no_edge_and_no_word(data, name, graphs):
    found = 0
    for item in read_items(data / "logs" / name, traces=True, notices=[]):
        raw, facts = (
            "\n".join(d["text"] for d in item.trace["retrieved"]),
            parse_trace(item.trace).facts,
        )
        lines = re.findall(r"(?m)^.* --\[\w+\]--> .*|^\w+:\S.* [A-Z_]{4,} \w+:\S.*", raw)
        assert {text.strip() for text in lines} <= {f.text for f in facts if f.is_edge}
        framing = (
            r"(?m)^(Node: .*|__node.*|Document (start|end)"
            r"|This Document belongs.*|Content:|.*:$)"
        )
        kept = " ".join(fact.text for fact in facts)
        lost = set(re.findall(r"\w+", re.sub(framing, "", raw))) - set(re.findall(r"\w+", kept))
        assert lost <= {"Text", "Content", "chunks"}
        found += any(fact.is_edge for fact in facts)
    assert found == graphs


@pytest.mark.model
def test_no_secret_of_a_log_is_saved():
    address = "https://ann:hunter2@files.test/a.pdf?page=2&X-Amz-Signature=9f3abc"
    trace = {
        **chat(("system", f"See {address}")),
        "question": ASKED,
        "evidence": [{"text": "Sam Neill was born in Omagh.", "sources": [address]}],
        "metadata": {"api_key": "hunter2", "prompt": {"version": 3}, "max_tokens": 5},
    }
    e = read(trace)
    assert not re.search("hunter2|9f3abc", json.dumps(e.to_dict()) + e.to_html())
    assert e.evidence[0].sources[0].document.startswith("https://***@files.test/a.pdf?page=2")
    assert e.logged.metadata == {"prompt.version": 3, "max_tokens": 5}


MARKS = [*"-.=#*_|\t[{(<\"'`\\:? \n", "a ", "->", "-[", "1. ", "<doc>", "Facts:\n", "Example:\n"]


@settings(max_examples=40, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from(MARKS), min_size=1, max_size=2).map("".join))
def test_no_run_of_marks_takes_more_than_linear_time(unit):
    def seconds(length):
        run, started = unit * (length // len(unit)), time.process_time()
        trace = read_log({"question": "Q?", "prompt": f"Facts:\na -> b -> c\n{run} Page 2\n\nQ?"})
        IndexedEvidence(trace.facts)
        as_evidence("Q?", f"It is {run} so.")
        return time.process_time() - started

    assert seconds(2000) * 30 + 0.3 > seconds(20_000)
