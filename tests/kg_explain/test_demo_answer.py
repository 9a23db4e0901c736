"""The demo's long answer shows what it promises."""

import pytest

import kg_explain
from kg_explain.demo import trace_path
from kg_explain.demo.writer import scripted_writer


@pytest.mark.model
def test_a_wrong_count_a_denied_edge_and_the_few_needed_facts():
    e = kg_explain.explain(trace=trace_path(), generator=scripted_writer)
    assert scripted_writer(e.question, e.evidence) == e.answer
    count, built = e.claims[2:4]
    assert (count.verdict, count.basis) == ("contradicted", "computed")
    assert "2" in count.working[0].text and "three" in count.working[0].text
    assert (built.verdict, [w.kind for w in built.warnings]) == ("grounded", ["against_source"])
    assert [claim for claim in e.claims if claim.warnings] == [built]
    assert e.minimal_context.facts == [0, 1, 3, 4, 5, 9, 10]
