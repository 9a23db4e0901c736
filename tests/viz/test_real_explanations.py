"""The views on what `explain` really returns, for each verdict that a function can earn."""

from itertools import count

import pytest

import kg_explain
from tests.viz.documents import FILM
from viz.page import explanation_fragment

QUESTION = "Where was the director of Ronnie Rocket born?"


def two_hop_reader(question, facts):
    known = {(fact.subject, fact.predicate): fact.object for fact in facts}
    return known.get((known.get(("Ronnie Rocket", "director")), "place of birth"), "Paris")


@pytest.mark.parametrize("depth", ["quick", "standard"])
@pytest.mark.parametrize(
    ("verdict", "generator", "budget"),
    [
        ("grounded", two_hop_reader, 64),
        ("undetermined", two_hop_reader, 3),
        ("memory", lambda question, facts: "Missoula", 64),
        ("abstained", lambda question, facts: "", 64),
        ("unstable", lambda question, facts, calls=count(): f"Town {next(calls)}", 64),  # noqa: B008
    ],
)
def test_every_null_is_shown_with_its_reason(verdict, generator, budget, depth):
    explanation = kg_explain.explain(
        QUESTION, evidence=FILM, generator=generator, depth=depth, budget=budget
    )
    assert explanation.verdict == verdict
    for view in (str(explanation), explanation_fragment(explanation.to_dict())):
        assert verdict in view
        assert "no reason was recorded" not in view
        assert "None" not in view
