"""A budget only limits the work on an answer of several claims. One option asks for more."""

import pytest

from kg_explain import explain
from tests.films import EVIDENCE, QUESTION, Recording, essay, walk

pytestmark = pytest.mark.model

PADDED = [*EVIDENCE, *((f"Film {n}", "budget", f"{n} million") for n in range(2, 6))]


def explained(answer=essay, **options):
    return explain(QUESTION, evidence=PADDED, generator=Recording(answer), cache=False, **options)


@pytest.mark.parametrize(
    "options", [{"budget": 200}, {"method": "adaptive"}, {"method": "kernel-shap", "budget": 5000}]
)
def test_neither_a_budget_nor_a_method_adds_a_call(options):
    e = explained(**options)
    assert e.cost.calls == explained().cost.calls
    assert {fact.influence for fact in e.evidence} == {None}
    assert "--influence" in e.unknown["evidence.influence"]


def test_influence_adds_calls_which_a_budget_can_only_lower():
    usual, asked = explained().cost.calls, explained(influence=True)
    assert asked.cost.calls > usual
    assert max(asked.evidence, key=lambda fact: fact.influence).object in (
        "David Lynch",
        "Missoula",
    )
    assert explained(influence=True, budget=5000).cost.calls == asked.cost.calls
    assert explained(influence=True, budget=usual + 3).cost.calls <= usual + 3


def test_a_short_answer_still_spends_its_budget_on_exact_values():
    e = explained(walk, budget=2 ** len(PADDED) + 10)
    assert (e.levels.edge.status, e.proof.search) == ("exact", "whole_answer")


@pytest.mark.parametrize(
    ("options", "search"), [({}, "by_claim"), ({"same": "text"}, "whole_answer")]
)
def test_only_the_proof_of_a_claim_is_called_that(options, search):
    e = explained(depth="quick", **options)
    assert e.proof.search == search
    assert e.sufficient
    for view in (str(e), e.to_html()):
        assert ("Proof of the main claim" in view) == (search == "by_claim")


def test_a_proof_says_when_it_lacked_calls():
    assert explained(walk, depth="quick", budget=2).proof.out_of_budget
    assert not explained(walk, depth="quick").proof.out_of_budget


def test_no_key_of_the_document_is_shown_on_its_page():
    from viz.page import explanation_fragment

    e = explained(depth="quick")
    page = explanation_fragment(e.to_dict())
    assert "levels.edge" in e.unknown
    assert [key for key in e.unknown if "." in key and key in page] == []
    assert "scores of edges" in page.lower()
