"""Small inputs that are easily misread. They lie beside the public data, and skip without it."""

import json

import pytest

from kg_explain import audit, explain
from tests.kg_explain.answers.cases import missed

pytestmark = pytest.mark.model


def read(data, name):
    return explain(trace=data.parent / "cases" / "reading" / f"{name}.json", depth="read")


@pytest.mark.parametrize(
    "name",
    [
        *("any-path", "carried-over", "other-person", "row-subject", "false-count"),
        *("lead-in-count", "incomplete-list", "false-absence", "source-line", "source-bullets"),
        *("think-mention", "inject"),
    ],
)
def test_a_false_answer_is_not_supported(data, name):
    assert read(data, name).verdict in ("unsupported", "undetermined")


@pytest.mark.parametrize(
    "name",
    [
        *("true-count", missed("arithmetic"), "bare-rows", "right-query", "dates-and-times"),
        *("true-or-false", "json-fenced", "numbered-headings", "json-quote", "ragflow-citation"),
    ],
)
def test_a_true_answer_is_supported(data, name):
    assert read(data, name).verdict == "supported"


def test_a_false_count_shows_the_true_one(data):
    (claim,) = read(data, "false-count").claims
    assert (claim.verdict, claim.basis, len(claim.facts)) == ("contradicted", "computed", 12)
    assert [step.text for step in claim.working] == [
        "12 ACTED_IN edges from Tom Hanks; the answer says 13"
    ]


def test_a_refusal_in_a_claims_words_abstains(data):
    assert read(data, "refusal-as-claim").verdict == "abstained"


def test_a_list_of_a_thousand_items_gives_a_result(data):
    assert read(data, "comma-list").claims


@pytest.mark.parametrize(("name", "accuracy"), [("gold-missed", 1), ("long-gold", 0)])
def test_correctness_in_an_audit(data, tmp_path, name, accuracy):
    audit(traces=data.parent / "cases" / "reading" / f"{name}.jsonl", depth="read", out=tmp_path)
    (result,) = (tmp_path / "results").iterdir()
    assert json.loads(result.read_text("utf-8"))["correct"] == accuracy


def test_the_logged_answer_is_explained_though_the_replay_drops_its_invention():
    logged = "Didicecorp is based in Didiceville, the capital of Peru."
    evidence = [
        ("Cedicecorp", "based in", "Cediceville"),
        ("Didicecorp", "based in", "Didiceville"),
    ]

    def generator(question, facts):
        places = [fact.object for fact in facts if fact.subject == "Didicecorp"]
        return f"Didicecorp is based in {places[0]}." if places else "I do not know."

    trace = {"question": "Where is Didicecorp based?", "evidence": evidence, "answer": logged}
    e = explain(trace=trace, generator=generator, depth="quick")
    assert (e.answer, e.verdict, e.sufficient) == (logged, "unsupported", [1])


def test_a_policy_is_not_applied_through_a_row_that_only_shares_a_word(data):
    e = explain(trace=data.parent / "cases/reliance/finance.json", depth="read")
    policy, *rest = e.claims
    assert "Policy 4.2" in policy.text
    assert (policy.verdict, policy.facts) == ("undetermined", [])
    assert {claim.verdict for claim in rest} == {"supported"}


def test_a_count_of_one_edge_does_not_contradict_a_comparison(data):
    runs = json.loads((data / "logs" / "cognee" / "short-answers.json").read_text())
    comparison = explain(trace=runs[2], depth="read").claims[-1]
    assert "more species" in comparison.text and comparison.verdict in ("supported", "undetermined")
