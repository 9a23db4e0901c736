"""A fact that does not state a claim is never shown as its source."""

from pathlib import Path

import pytest

from kg_explain import explain
from tests.kg_explain.answers.cases import read

pytestmark = pytest.mark.model


def test_a_long_answer_over_edges_and_passages():
    e = explain(trace=Path(__file__).parents[2] / "fixtures" / "ferries.json", depth="read")
    assert [(claim.verdict, claim.facts) for claim in e.claims] == [
        ("supported", [0]),
        ("supported", [0, 1]),
        ("contradicted", [8]),
        ("supported", [3]),
        ("supported", [4]),
        ("supported", [11]),
        ("supported", [10]),
        ("supported", [9]),
        ("unsupported", []),
    ]
    assert e.claims[1].path == [0, 1]
    assert "won a national safety award" in e.claims[-1].statement


def test_a_namesake_neither_states_nor_contradicts():
    evidence = ["Orlo Mills opened in 1902. It supplied parachute silk during the war."]
    answer = "Veltrano Mills was founded in 1902. Veltrano Mills opened in 1874."
    e = read("Tell me about Veltrano Mills.", evidence, answer)
    assert [claim.facts for claim in e.claims] == [[], []]
