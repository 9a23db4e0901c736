"""A finding says only what is true of the audit's input."""

import json
import re

import pytest

import kg_explain
from kg_explain.audits.advice import Finding, in_order
from kg_explain.audits.folder import AuditFolder
from tests.kg_explain.audits import firms, world
from tests.kg_explain.audits.firms import fact, first_city


def audit(out, *traces, generator=first_city, **options):
    summary = kg_explain.audit(
        traces=traces, out=out, generator=generator, depth="quick", **options
    )
    return summary, list(AuditFolder(out).results())


def test_traces_get_no_advice_on_our_retriever_and_no_word_of_a_graph(tmp_path):
    asked = [world.question(film) for film in world.FILMS]
    traces = [{**q, "evidence": [*world.retrieve(q["question"]), "Filler."]} for q in asked]
    findings = audit(tmp_path, *traces, generator=world.answer)[0]["findings"]
    assert len(findings) > 5
    assert not re.search("graph|--top-k|--encoder|--template|--hops", json.dumps(findings))
    assert not re.search("more facts.*only the top|only the top.*more facts", json.dumps(findings))


def test_the_weightier_advice_on_size_overrules_its_opposite():
    more = Finding(1, "missed", "", "Rank better.", ["a", "b"], (None, "More."))
    fewer = Finding(1, "misled", "", "Check.", ["c"], (3, "Fewer."))
    waste = Finding(0.1, "padded", "", None, ["d"], (3, "Fewer."))
    assert [f["advice"] for f in in_order([], [waste, fewer, more])] == [
        "More. Rank better.",
        "Check.",
    ]
    assert [f["advice"] for f in in_order([], [waste, fewer])] == ["Fewer. Check.", "Fewer."]


@pytest.mark.parametrize(
    ("naming", "stage"),
    [
        ([fact("Oakby", "city", "Quito")], "not_retrieved"),
        ([fact("Oakby", "product", "valves"), fact("Oakby", "city", "Quito")], "not_retrieved"),
        ([{"text": "Quito hosted a fair."}], "not_retrieved"),
        ([fact("Alderby", "customer", "Quito")], "unclear"),
        ([fact("Alderby", "city", "Quito")], "retrieved_but_ignored"),
    ],
)
def test_the_golds_name_alone_does_not_show_that_it_was_retrieved(tmp_path, naming, stage):
    trace = {
        **firms.question("Alderby"),
        "evidence": [fact("Alderby", "product", "valves"), *naming],
    }
    assert audit(tmp_path, trace, generator=lambda *_: "unknown")[1][0].stage == stage


@pytest.mark.parametrize(
    ("gold", "stage", "advice"),
    [("Elvish", "not_retrieved", "--hops 5"), ("Klingon", "not_in_graph", "Add the missing")],
)
def test_an_answer_beyond_the_hops_is_in_the_graph(tmp_path, word_encoder, gold, stage, advice):
    nodes = ["Blue Hour", "Mira", "Tovik", "Harbex", "Lumo", "Elvish"]
    relations = ["performer", "manager", "employer", "country", "language"]
    summary = kg_explain.audit(
        [{"question": "What language goes with the performer of Blue Hour?", "answers": [gold]}],
        graph=[*zip(nodes, relations, nodes[1:], strict=False), ("Worf", "language", "Klingon")],
        out=tmp_path,
        generator=lambda *_: "unknown",
        depth="quick",
        hops=2,
    )
    assert summary["stages"][stage]["count"] == 1
    assert advice in summary["findings"][0]["advice"]


def test_a_model_that_is_right_without_the_evidence(tmp_path):
    def misled(asked, facts):
        return "Corvane" if any(f.predicate == "bid for" for f in facts) else "Harbex"

    evidence = [["Lumo", "based in", "Ostby"], ["Corvane", "bid for", "Lumo"]]
    trace = {"question": "Which firm bought Lumo?", "answers": ["Harbex"], "evidence": evidence}
    summary, _ = audit(tmp_path, trace, generator=misled)
    first = summary["findings"][0]
    assert first["title"] == "The model is right without the evidence, and wrong with it"


def test_support_that_two_sources_share_counts_for_both(tmp_path):
    passage = {"text": "Alderby is in the city of Quito.", "sources": ["minutes.docx"]}
    evidence = [fact("Alderby", "city", "Quito", "kb.tsv"), passage]
    summary, _ = audit(tmp_path, {**firms.question("Alderby"), "evidence": evidence})
    relied_on = summary["graph"]["most_relied_on"]["source"]
    assert [(u["label"], u["answers"], u["sole"]) for u in relied_on] == [
        ("kb.tsv", 1, 0),
        ("minutes.docx", 1, 0),
    ]


def test_resuming_after_sources_were_renamed_runs_their_questions_again(tmp_path, word_encoder):
    def run(rename):
        return kg_explain.audit(
            [firms.question(firm) for firm in firms.FIRMS[:2]],
            graph=firms.write_graph(tmp_path / "kb.tsv", rename),
            out=tmp_path / "audit",
            generator=firms.graph_model(),
            depth="quick",
            top_k=2,
        )

    assert "registry-0.md" in json.dumps(run(str)) and "registry-0.md" in json.dumps(run(str))
    with pytest.warns(UserWarning, match="other sources for 2 finished questions"):
        renamed = json.dumps(run(lambda name: name.replace("registry", "index")))
    assert ("registry" in renamed, "index-0.md" in renamed) == (False, True)
