"""Claims, and what a short answer's proof gained with them, in the terminal."""

import re

import pytest
from rich.cells import cell_len

from tests.viz.documents import MARKUP, changed, two_hops
from tests.viz.long_answers import essay, mill, read, short, with_text_in_every_claim
from tests.viz.test_terminal import shown
from viz import citations
from viz.page import explanation_fragment


def words(document):
    return " ".join(shown(document, 100).split())


def test_counts_then_the_worst_claims_then_scores():
    text = words(mill())
    expected = [
        "8 claims: 1 contradicted, 1 unsupported, 1 undetermined, 1 from memory, 2 grounded",
        "contradicted Veltrano Mills was founded in 1902. Contradicted by history.pdf, p. 2:",
        "unsupported Veltrano Mills once supplied sails to the Danish navy. Caused by",
        "Citation [7] points to nothing in the prompt",
        "memory Linen is woven from flax. Made in 4 of 4 runs with these facts, 3 of 3 without.",
        "staff.csv: Veltrano Mills --employees--> 240 Disputed by press.md: "
        "Veltrano Mills --employees--> 310",
        "Veltrano Mills --owned by--> Caldra --seat--> Drevenmoor (register.csv)",
        "Tested on a shortened prompt only. With “Drevenmoor” changed to “Sund”, the model wrote "
        "“Its owner is in Sund.” "
        "Made in 5 of 6 runs with these facts, 0 of 4 without.",
        "For 1 of 3 cited claims, a cited fact states it. [7] points to nothing in the prompt.",
        "Caldra --seat--> Drevenmoor 25.0% 4",
        "edges 0.42",
        "14 of 24 calls, about 90,000 tokens in and 3,400 out, about 0.0312 at the given price, "
        "5,000 checker tokens, 2.5 s (reader, checked by an/entailment-model",
    ]
    places = [text.index(line) for line in expected]
    assert places == sorted(places)
    for absent in ("No proof", "the register", "market number", "The user wants", "influence"):
        assert absent not in text


@pytest.mark.parametrize("count", [15, 45])
def test_many_claims_fit_one_screen_and_none_goes_uncounted(count):
    lines = shown(essay(count), 100).splitlines()
    assert len(lines) <= 45
    listed = [line.split()[0] for line in lines if "Statement" in line]
    assert listed[:4] == ["contradicted", "unsupported", "undetermined", "memory"]
    unlisted = f"Not listed: {count - 1 - len(listed)} grounded, 1 supported."
    assert len(listed) == 15 if count == 15 else any(unlisted in line for line in lines)


def test_reading_leaves_out_what_it_did_not_measure():
    text = words(read(mill()))
    assert "no generator calls, 2.5 s (checked by an/entailment-model, depth read)" in text
    for absent in ("No proof", "No scores", "WARG", "–", "Made in"):
        assert absent not in text
    one = words(read(short(sufficient=None, necessary=None, verdict="supported")))
    assert "supported The mill opened in 1874. Stated by history.pdf, p. 2: “The mill opened" in one
    assert "No proof" not in one


def test_the_main_claims_proof_follows_the_claims():
    text = words(mill(sufficient=[0]))
    proof = text.index("Proof of the main claim: “Veltrano Mills is a textile maker.”")
    assert text.index("The north shed") < proof < text.index("Enough on its own (1 of 200 facts)")


def test_claims_stay_text_and_fit_a_narrow_terminal():
    document = with_text_in_every_claim(MARKUP + "\x1b[2J\u202e長い")
    assert MARKUP + r"\x1b[2J\u202e長い" in shown(document, 400)
    for line in shown(document, 40).splitlines():
        assert cell_len(line) <= 40 and not set(line) & set("\x1b\u202e")


HOP = {"fact": 2, "old": "Caldra", "new": "Orvane", "expected": "1920", "context": [2]}
SPAN = {"text": "textile maker", "start": 0, "end": 13, "facts": [0], "status": "exact"}
NO_PROOF = {"sufficient": None, "necessary": None}


@pytest.mark.parametrize(
    ("changes", "expected"),
    [
        ({}, "The mill opened in 1874, beside the weir."),
        (
            {"proof": {"hop_tests": [HOP | {"answer": "1920", "outcome": "followed"}]}},
            "changed to lead to “Orvane” instead of “Caldra”, the model said “1920”.",
        ),
        (
            {"proof": {"hop_tests": [HOP | {"answer": "1874", "outcome": "ignored"}]}},
            "It did not follow the changed path, which leads to “1920”.",
        ),
        (
            {"proof": {"answer_with_sufficient": "In 1874"}},
            "the model says “In 1874”, which counts as the same as “1874”.",
        ),
        (
            {"proof": {"logged_answer": "<think>Hm.</think>In 1874"}},
            "The logged answer “In 1874” counts as the same as “1874”",
        ),
        (
            {"verdict": "memory", "sufficient": [], "necessary": None}
            | {"proof": {"answer_without_facts": "In 1874"}},
            "no facts at all, the model says “In 1874”, which counts as the same as “1874”.",
        ),
        (NO_PROOF | {"proof": {"still_stated": "Est. 1874"}}, "Est. 1874"),
        (
            NO_PROOF | {"verdict": "abstained", "claims": [], "proof": {"overlooked": [3]}},
            "The model did not answer, although the prompt holds a likely answer",
        ),
        ({"proof": {"sufficient_minimality": "cut_short"}}, "The search stopped early"),
    ],
)
def test_both_views_give_what_a_short_answers_verdict_rests_on(changes, expected):
    document = short(**changes)
    assert expected in words(document)
    page = re.sub(r"<q class=.said.[^>]*>(.*?)</q>", r"“\1”", explanation_fragment(document))
    assert expected in page
    assert "Chapter two" not in words(document) and "budget" not in words(document)


def test_answers_that_differ_or_are_equal_are_not_called_the_same():
    proof = {"answer_with_sufficient": "1874 ", "answer_without_facts": "1900"}
    assert "counts as the same" not in words(short(proof=proof))


def test_spans_show_only_where_they_add_to_the_claims():
    assert "Parts of the answer" not in words(mill(spans=[SPAN, SPAN]))
    assert "“textile maker” from Veltrano Mills" in words(mill(spans=[SPAN]))
    assert "Parts of the answer" in words(changed(two_hops(), spans=[SPAN, SPAN]))


def test_an_analysis_of_one_claim_names_it_in_place_of_the_answer():
    nothing = {"exact": True, "found": None, "minimality": None, "cleared": 1}
    section = {"unit": "edge", "target": None, "order_by": None}
    section |= {"top_down": nothing, "bottom_up": nothing}
    text = words(mill(counterfactuals=section, analysed_claims={"counterfactuals": 5}))
    assert "The smallest changes (exact) For the claim “Linen is woven from flax.”" in text


def test_a_paragraphs_citations_are_at_fault_only_when_none_states_the_claim():
    rows = [{"marker": f"Entities ({n})", "facts": [n], "supports": False} for n in range(4)]
    claim = {"verdict": "supported", "citations": rows}
    assert citations.fault(claim) == "None of its 4 citations was found to state it."
    rows[2]["supports"] = True
    assert citations.fault(claim) is None
    assert citations.findings(claim) == {
        "right": "Entities (2) states the claim.",
        "wrong": "Entities (0, 1, 3) were not found to state the claim.",
    }


def test_runs_on_the_whole_prompt_are_not_called_small():
    document = mill()
    for claim in (claim for claim in document["claims"] if claim["test"]):
        claim["verdict"] = "supported"
        for run in claim["test"]["runs"]:
            run["whole_prompt"] = True
    assert "shortened prompt" in words(mill())
    assert "shortened prompt" not in words(document)
