"""The evidence of a bare prompt, and what removing it leaves."""

import ast
import json
import time
from itertools import combinations

import pytest

import kg_explain
from kg_explain.cli.explain import run_explain
from kg_explain.generators.cache import call_key
from kg_explain.pipeline.prompt_facts import in_messages
from kg_explain.retrieval.result import Retrieval
from kg_explain.settings import Settings
from kg_explain.traces.trace import parse_trace, read_log
from tests.films import CHAIN, EVIDENCE, QUESTION
from tests.kg_explain.traces.test_formats import AGENT, LOGS
from tests.word_model import WordModel, reads_chain

EDGES = [("Ann Lee", "FOUNDED", "Acme"), ("Acme", "BASED_IN", "Oslo")]
RECORDS = [dict(zip(("subject", "predicate", "object"), edge, strict=True)) for edge in EDGES]
PROSE = ["Ann Lee founded Acme.", "Acme is based in Oslo."]
ASKED = "Where is the firm of Ann Lee?"


def found(log):
    trace = read_log(log)
    shown, prompt = in_messages(
        Retrieval(trace.facts), trace.question, trace.messages, trace.places
    )
    assert prompt.render("", shown.facts) == trace.messages
    return trace, shown.facts, lambda facts: prompt.render("", facts)


def lines(form):
    return "\n".join(form.format(*edge, n=n) for n, edge in enumerate(EDGES, 1))


FRAMES = [
    "Answer from the facts.\n\nFacts:\n{}\n\nQuestion: {}\nAnswer:",
    "Use the <context> tags.\n<context>\n{}\n</context>\n\n{}",
    "Context information is below.\n-------\n{}\n-------\nBe brief.\nQuery: {}\nAnswer: ",
    "You are a careful assistant.\n\n{}\n\nIf you do not know, say so.\n\n{}",
    "Question: {1}\n\n## Context\n{0}\n\nAnswer the question in one word.",
]


@pytest.mark.parametrize("frame", FRAMES)
@pytest.mark.parametrize(
    "evidence",
    [
        lines("{} -> {} -> {}"),
        lines("- ({}, {}, {})"),
        lines("[{n}] {} | {} | {}"),
        lines("(a:Thing {{name: '{}'}})-[r:{}]->({})"),
        lines("({2})<-[:{1}]-({0})"),
        "(Ann Lee)-[:FOUNDED]->(Acme)-[:BASED_IN]->(Oslo)",
        "| Source | Relation | Target |\n|---|---|---|\n" + lines("| {} | {} | {} |"),
        json.dumps(RECORDS, indent=2),
        "```json\n" + "\n".join(map(json.dumps, RECORDS)) + "\n```",
        repr(EDGES),
        repr([{"r": ({"name": s}, p, {"name": o})} for s, p, o in EDGES]),
    ],
)
def test_edges_become_triples_and_instructions_stay(frame, evidence):
    trace, facts, render = found({"prompt": frame.format(evidence, ASKED)})
    assert (trace.question, [(f.subject, f.predicate, f.object) for f in facts]) == (ASKED, EDGES)
    left = render(facts[:1])[0].content
    assert "FOUNDED" in left and "BASED_IN" not in left
    assert all(line in render([])[0].content for line in frame.format("", ASKED).splitlines())


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize("frame", FRAMES)
@pytest.mark.parametrize(
    "form",
    [
        "{}\n\n{}",
        "{}\n{}",
        "- {}\n- {}",
        "[1] {}\n[2] {}",
        "Document 1:\n{}\n\nDocument 2:\n{}",
        '<doc id="1">{}</doc><doc id="2">{}</doc>',
    ],
)
def test_passages_are_numbered_or_else_paragraphs(frame, form, newline):
    prompt = frame.format(form.format(*PROSE), ASKED).replace("\n", newline)
    _, facts, render = found({"prompt": prompt})
    assert [fact.text for fact in facts] == PROSE
    assert "Oslo" not in render(facts[:1])[0].content


def test_graphrags_rows_may_hold_pipes_and_paragraphs():
    system = (
        '---Goal---\nReply as:\n{"points": [{"description": "Point 1"}]}\n\n---Data tables---\n\n'
        "-----Entities-----\nid|entity|description|rank\n7|ACME|A firm|a maker|3\n\n\n"
        "-----Relationships-----\nid|source|target|description\n2|ANN|ACME|She founded it\n\n\n"
        "-----Sources-----\nid|text\n1|It rained.\n\nAcme moved.\n\n---Goal---\nBe brief."
    )
    log = [{"role": "system", "content": system}, {"role": "user", "content": ASKED}]
    trace, facts, _ = found(log)
    assert [(f.object, trace.references[f.id]) for f in facts] == [
        ("A firm|a maker", "Entities (7)"),
        ("ACME", "Relationships (2)"),
        ("1|It rained.\n\nAcme moved.", "Sources (1)"),
    ]


def test_lightrags_reference_list_names_the_files_and_stays():
    system = (
        '---Context---\n\nDocument Chunks:\n\n```json\n{"reference_id": "1", "content": "It '
        'rained."}\n```\n\nReference Document List (Each entry):\n\n```\n[1] rain.md\n```\n'
    )
    trace, (fact,), render = found({"question": ASKED, "prompt": system})
    assert (fact.sources[0].document, trace.references[fact.id]) == ("rain.md", "1")
    assert "[1] rain.md" in render([])[0].content


@pytest.mark.parametrize("name", ["lightrag-30k", "graphrag-11k"])
def test_a_real_prompt_gives_what_its_adapter_lists(data, name):
    path = data.parent / "cases" / "traces" / f"{name}.json"
    if not path.exists():
        pytest.skip("this prompt is absent")
    log = json.loads(path.read_text(encoding="utf-8"))
    listed, bare = parse_trace(log).facts, parse_trace({**log, "evidence": None}).facts
    assert {(f.text.strip(), f.kind) for f in bare} == {(f.text.strip(), f.kind) for f in listed}


def test_a_bare_prompt_gets_a_proof_and_path_scores():
    prompt = "Facts:\n" + "\n".join(map(" -> ".join, EVIDENCE)) + f"\n\nQuestion: {QUESTION}"
    e = kg_explain.explain(trace={"prompt": prompt}, generator=WordModel(reads_chain))
    assert (e.verdict, e.sufficient) == ("grounded", CHAIN)
    assert max(e.levels.path.units, key=lambda unit: unit.influence).facts == CHAIN


def test_a_dry_run_shows_what_was_taken_and_what_stays(capsys):
    run_explain(Settings(depth="read"), None, None, trace=LOGS / "chat-request.json", dry_run=True)
    taken, staying = capsys.readouterr().out.split("The prompt with all the evidence removed")
    assert "3 passages" in taken and "born in Griffith" in taken
    assert "Facts:" in staying and "Griffith" not in staying


ROWS = [{"name": 'A "]," b', "n": [1, {"k": 2}]}, {"name": "Zoë 😀"}, {"name": "C"}]
WRAPPINGS = {
    "list": lambda rows: json.dumps(rows),
    "tight": lambda rows: json.dumps(rows, separators=(",", ":"), ensure_ascii=False),
    "sparql": lambda rows: json.dumps(
        {"head": {"vars": ["name"]}, "results": {"bindings": rows}}, indent=2
    ),
    "mcp": lambda rows: json.dumps(
        {"content": [{"type": "text", "text": json.dumps(rows, indent=1)}]}
    ),
    "python": repr,
}


def parsed(text):
    value = ast.literal_eval(text) if text.startswith("[{'") else json.loads(text)
    return json.loads(value["content"][0]["text"]) if "content" in value else value


@pytest.mark.parametrize("name", WRAPPINGS)
def test_any_rows_can_go_and_leave_a_valid_result(name):
    wrap = WRAPPINGS[name]
    _, facts, render = found([*AGENT[:2], {**AGENT[2], "content": wrap(ROWS)}])
    assert [fact.sources[0].locator for fact in facts] == [f"row {n} of x" for n in (1, 2, 3)]
    for kept in [*(c for size in range(3) for c in combinations(range(3), size)), (2, 0)]:
        *before, result = (turn.to_request() for turn in render([facts[i] for i in kept]))
        assert parsed(result["content"]) == parsed(wrap([ROWS[i] for i in kept]))
        assert (before, result["tool_call_id"]) == (AGENT[:2], "c1")


def test_values_beside_a_list_are_evidence_too():
    result = {"status": "ok", "born": "Griffith", "films": [{"title": "Salt"}], "died": "Omagh"}
    _, facts, render = found([*AGENT[:2], {**AGENT[2], "content": json.dumps(result)}])
    assert [fact.object for fact in facts] == ["born: Griffith", "title: Salt", "died: Omagh"]
    assert json.loads(render([])[2].content) == {"status": "ok", "films": []}


def test_content_parts_stay_apart():
    image = {"type": "image_url", "image_url": {"url": "data:,"}}
    parts = [{"type": "text", "text": "Facts:\n" + "\n".join(PROSE)}, image]
    parts.append({"type": "text", "text": f"Question: {ASKED}"})
    _, facts, render = found([{"role": "user", "content": parts}])
    first = {"type": "text", "text": f"Facts:\n{PROSE[1]}"}
    assert render(facts[1:])[0].to_request()["content"] == [first, *parts[1:]]


@pytest.mark.parametrize("content", ["a b", [{"type": "text", "text": "a b"}]])
def test_plain_messages_keep_their_cache_key(content):
    log = {"question": "q", "evidence": ["a b"], "messages": [{"role": "user", "content": content}]}
    assert call_key({}, parse_trace(log).messages) == call_key({}, [["user", "a b"]])


@pytest.mark.parametrize("listed", [True, False])
@pytest.mark.parametrize("joint", ["\n", "; "])
def test_ten_times_the_triples_take_about_ten_times_as_long(listed, joint):
    def seconds(count):
        triples = [(f"Firm {n}", "owns", f"Mill {n}") for n in range(count)]
        text = joint.join(" -> ".join(t) for t in triples) if listed or joint == "\n" else triples
        log = {
            "prompt": f"Facts:\n{text}\n\nQuestion: Who?",
            "evidence": triples if listed else None,
        }
        started = time.process_time()
        _, facts, render = found({"question": "Who?", **log})
        assert len(facts) == count and "Mill" not in render([])[0].content
        return time.process_time() - started

    assert seconds(3000) < 30 * seconds(300)
