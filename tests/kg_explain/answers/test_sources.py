"""A fact that does not state a claim is never shown as its source."""

import pytest

from kg_explain import explain
from kg_explain.demo import trace_path
from tests.kg_explain.answers.cases import read

pytestmark = pytest.mark.model


def test_the_demos_long_answer():
    e = explain(trace=trace_path(), depth="read")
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
    assert e.claims[-1].statement.startswith("Skarvik Ferries won")


def test_a_namesake_neither_states_nor_contradicts():
    evidence = ["Orlo Mills opened in 1902. It supplied parachute silk during the war."]
    answer = "Veltrano Mills was founded in 1902. Veltrano Mills opened in 1874."
    e = read("Tell me about Veltrano Mills.", evidence, answer)
    assert [claim.facts for claim in e.claims] == [[], []]


def test_in_another_language_only_a_missing_number_is_flagged():
    answer = "Die Firma wurde 1874 gegründet und ist sehr groß. Dort arbeiten heute 90 Menschen."
    e = read("Was weißt du über Veltrano?", ["Veltrano opened in 1874."], answer)
    assert [claim.verdict for claim in e.claims] == ["undetermined", "unsupported"]
    assert "does not read as English" in e.notes[0]
