import json

import pytest

import kg_explain
from graph_store.facts import make_fact
from kg_explain import KGExplainError, explain
from kg_explain.generators.messages import Message
from kg_explain.pipeline.prompt_facts import in_messages
from kg_explain.retrieval.result import Retrieval
from kg_explain.traces.trace import parse_trace, read_trace
from tests.films import CHAIN, EVIDENCE, QUESTION, walk
from tests.word_model import WordModel, reads_chain


def logged(content, evidence):
    trace = parse_trace({"question": QUESTION, "evidence": evidence, "messages": content})
    shown, prompt = in_messages(Retrieval(trace.facts), QUESTION, trace.messages)
    return shown.facts, lambda facts: prompt.render(QUESTION, facts)[0].content


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize(
    "line",
    [
        "- {0} -> {1} -> {2}",
        "[7] ({0})-[{1}]->({2})",
        '  {{"subject": "{0}", "predicate": "{1}", "object": "{2}"}},',
        "{2} is the {1} of {0}",
    ],
)
def test_removing_a_fact_removes_its_line_and_nothing_else(line, newline):
    def prompt(triples):
        lines = ["Facts {x}:  ", *(line.format(*t) for t in triples), "", f"Q: {QUESTION} "]
        return newline.join(lines)

    facts, render = logged(prompt(EVIDENCE), EVIDENCE)
    for kept in ([0, 1, 2, 3, 4], [0, 3], [], [4, 0, 2]):
        assert render([facts[i] for i in kept]) == prompt([EVIDENCE[i] for i in kept])


def test_a_fact_quoted_inside_a_passage_leaves_the_passage_whole():
    fact, passage = "Lynch was born in Missoula.", "In 1946, Lynch was born in Missoula. He paints."
    facts, render = logged(f"{passage}\n{fact}\n{QUESTION}", [fact, passage])
    assert [f.text for f in facts] == [passage, fact]
    assert render(facts[:1]) == f"{passage}\n{QUESTION}"
    assert render(facts[1:]) == f"{fact}\n{QUESTION}"


def test_repeated_text_goes_with_its_own_fact():
    facts, render = logged("a b\nc d\na b\nc d\nend", ["a b", "c d", "a b"])
    assert render([facts[2]]) == "a b\nend"
    assert render(facts[1:]) == "c d\na b\nc d\nend"


def test_facts_that_share_a_line_are_cut_apart():
    text = "Use: Ronnie Rocket director David Lynch; Ronnie Rocket genre comedy; thanks"
    facts, render = logged(text, EVIDENCE[:2])
    assert render(facts[1:]) == "Use: ; Ronnie Rocket genre comedy; thanks"


def test_a_new_fact_takes_a_vacant_line_or_a_new_one():
    facts, render = logged("one\ntwo\nend", ["one", "two"])
    new = make_fact("a", "b", "c", text="new")
    assert render([new, facts[1]]) == "new\ntwo\nend"
    assert render([*facts, new]) == "one\ntwo\nnew\nend"


def trace_with_prompt(**more):
    lines = [f"[{n}] {s} | {p} | {o}" for n, (s, p, o) in enumerate(EVIDENCE, 1)]
    messages = [
        {"role": "system", "content": "Be brief.\n" + "\n".join(lines) + "\n"},
        {"role": "user", "content": QUESTION},
    ]
    return {"question": QUESTION, "evidence": EVIDENCE, "messages": messages, **more}


def test_the_first_prompt_is_the_logged_one_and_verify_replays_it(tmp_path):
    trace, model = trace_with_prompt(answer="Missoula"), WordModel(reads_chain)
    trace["evidence"] = [*EVIDENCE, ("Paris", "capital of", "France")]
    e = explain(trace=trace, generator=model, cache=False)
    assert model.prompts[0] == tuple(Message(**message) for message in trace["messages"])
    assert (e.sufficient, [fact.subject for fact in e.left_out]) == (CHAIN, ["Paris"])
    e.save(tmp_path / "e.json")
    again = WordModel(reads_chain)
    assert kg_explain.verify(tmp_path / "e.json", generator=again).holds
    assert again.prompts[0] == model.prompts[0]


def test_a_logged_answer_that_does_not_come_back_is_reported():
    e = explain(trace=trace_with_prompt(answer="Boise"), generator=walk)
    assert (e.verdict, e.answer, e.proof.regenerated_answer) == ("unstable", "Boise", "Missoula")
    assert e.sufficient is None


def test_citations_are_checked():
    def cite(prompt):
        return reads_chain(prompt) + " [4][2, 9] [sic]"

    e = explain(trace=trace_with_prompt(), generator=WordModel(cite), cache=False)
    assert [(c.marker, c.facts, c.in_context, c.influential) for c in e.citations] == [
        ("4", [3], True, True),
        ("2", [1], True, False),
        ("9", [], False, False),
    ]


def test_evidence_may_mix_triples_descriptions_and_passages():
    evidence = [
        {"subject": "A", "predicate": "born", "object": 1946, "sources": "a.md", "score": "0.5"},
        {"subject": "A", "text": "A paints."},
        {"text": "It rained.", "sources": [{"document": "b.md", "passage": "It rained. A lot."}]},
    ]
    trace = parse_trace({"question": "q", "evidence": evidence})
    assert [fact.kind for fact in trace.facts] == ["relation", "description", "passage"]
    assert (trace.facts[0].object, trace.facts[0].relevance, trace.order) == ("1946", 0.5, "rank")
    assert trace.facts[2].sources[0].passage == "It rained. A lot."


def test_a_file_of_several_traces_needs_the_question(tmp_path):
    path = tmp_path / "runs.jsonl"
    records = [{"question": "a", "evidence": ["x"]}, {"question": "b", "evidence": [{"score": 1}]}]
    path.write_text("\n".join(map(json.dumps, records)))
    assert read_trace(path, "a").facts[0].text == "x"
    with pytest.raises(KGExplainError, match="holds 2 traces"):
        read_trace(path)
    with pytest.raises(KGExplainError, match="line 2: Evidence item 1 has no subject"):
        read_trace(path, "b")
