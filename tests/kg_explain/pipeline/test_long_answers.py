"""Answers of several claims, against writers whose true behaviour is known."""

import random

import pytest

from benchmarks.claims.writer import Writer
from kg_explain import KGExplainError, analyse, explain, load, verify
from kg_explain.adapters.framework import FrameworkModel
from kg_explain.document.record import Ledger, LedgerEntry
from kg_explain.document.spans import saved_support
from tests.films import EVIDENCE, QUESTION, Recording, essay

pytestmark = pytest.mark.model


@pytest.fixture(scope="module")
def explained():
    return explain(QUESTION, evidence=EVIDENCE, generator=essay, cache=False, price="2,10")


def test_each_claim_gets_its_own_verdict_and_facts(explained):
    assert [(claim.verdict, claim.facts, claim.main) for claim in explained.claims] == [
        ("unsupported", [], False),
        ("memory", [1], False),
        ("grounded", [0], False),
        ("grounded", [3], True),
    ]
    assert explained.verdict == "unsupported"
    assert [span.facts for span in explained.spans] == [[], [], [0], [0, 3]]
    assert explained.cost.calls <= 16
    assert verify(explained, generator=essay)


def test_reliance_and_warg_follow_from_the_claims(explained):
    assert [fact.reliance for fact in explained.evidence] == [3 / 8, 0, 0, 1 / 8, 0]
    assert {fact.influence for fact in explained.evidence} == {None}
    nodes = {unit.label: unit.reliance for unit in explained.levels.node.units if unit.reliance}
    assert nodes == pytest.approx(
        {"Ronnie Rocket": 5 / 24, "David Lynch": 5 / 24, "Missoula": 1 / 12}
    )
    assert (explained.alignment.edge.warg, explained.minimal_context.facts) == (1, [0, 3])
    quick = explain(QUESTION, evidence=EVIDENCE, generator=essay, depth="quick")
    assert (quick.cost.calls < explained.cost.calls, quick.minimal_context) == (True, None)


def test_a_budget_or_a_method_buys_shapley_values_of_the_claims_made():
    e = explain(QUESTION, evidence=EVIDENCE, generator=Recording(essay), influence=True)
    assert e.levels.value == "claims"
    assert [fact.influence for fact in e.evidence] == pytest.approx([3 / 8, 0, 0, 1 / 8, 0])
    assert (e.sufficient, e.necessary) == ([0, 3], [3])
    assert e.alignment.edge.warg == e.alignment.edge.influence_warg
    assert "Most influence" in str(e)


def test_tokens_are_counted_apart_and_priced(explained):
    cost = explained.cost
    assert cost.input_tokens + cost.output_tokens == cost.tokens
    assert min(cost.input_tokens, cost.output_tokens) > 0
    assert cost.money == pytest.approx((2 * cost.input_tokens + 10 * cost.output_tokens) / 1e6)


def test_a_budget_that_ends_early_leaves_all_that_reading_found(explained):
    trace = {"question": QUESTION, "evidence": EVIDENCE, "answer": explained.answer}
    e = explain(trace=trace, generator=essay, budget=1, depth="quick")
    assert [(c.verdict, c.facts) for c in e.claims[1:]] == [("supported", [i]) for i in (1, 0, 3)]
    assert e.notes == ["The budget ran out before every claim was tested."]


def test_it_is_unstable_only_when_no_claim_comes_back(explained):
    trace = {"question": QUESTION, "evidence": EVIDENCE, "answer": explained.answer}

    def other(question, facts):
        return "Pears are sweet. Plums are sour."

    e = explain(trace=trace, generator=other, depth="quick")
    assert (e.verdict, e.claims[2].verdict, e.cost.calls) == ("unstable", "supported", 2)
    assert verify(e, generator=other)
    assert not verify(explained, generator=other)


def test_a_fact_that_sets_off_an_invention_is_a_finding_and_no_source():
    def embroider(question, facts):
        paints = any(fact.object == "painter" for fact in facts)
        said = "David Lynch is a painter. David Lynch paints horses for the Danish court."
        return f"{essay(question, facts)} {said if paints else ''}"

    invented = explain(QUESTION, evidence=EVIDENCE, generator=Recording(embroider)).claims[-1]
    assert (invented.verdict, invented.facts, invented.triggered_by) == ("unsupported", [], [4])


@pytest.mark.parametrize(
    ("at", "change"),
    [
        (0, {"verdict": "supported"}),
        (1, {"verdict": "grounded"}),
        (2, {"verdict": "memory"}),
        (2, {"verdict": "unsupported"}),
        (3, {"facts": [2]}),
        (3, {"test": None}),
        (3, None),
    ],
)
def test_verify_fails_edited_claims(explained, at, change):
    claims = list(explained.claims)
    claims[at : at + 1] = [claims[at].model_copy(update=change)] if change else []
    assert not verify(explained.model_copy(update={"claims": claims}), generator=essay)


def test_an_analysis_takes_one_claim_as_its_target(explained, tmp_path):
    main = analyse(explained, "proofs", generator=essay)
    assert [sorted(proof.facts) for proof in main.proofs.alternatives] == [[0, 3]]
    side = analyse(explained, "proofs", generator=essay, claim="directed by")
    assert [proof.facts for proof in side.proofs.alternatives] == [[0]]
    side.save(tmp_path / "e.json")
    assert load(tmp_path / "e.json").analysed_claims == {"proofs": 2}
    assert verify(side, generator=essay)
    with pytest.raises(KGExplainError, match="no such claim"):
        analyse(explained, "proofs", generator=essay, claim=4)


def test_a_span_can_be_chosen_before_or_after():
    before = explain(QUESTION, evidence=EVIDENCE, generator=essay, span="david lynch")
    assert [(span.text, span.facts) for span in before.spans] == [("David Lynch", [0])]
    assert before.support("Missoula").facts == [0, 3]
    assert before.support("young art").facts == []
    with pytest.raises(KGExplainError, match="does not contain 'Boise'"):
        before.support("Boise")


def test_saved_token_scores_are_split_by_span():
    e = explain(QUESTION, evidence=EVIDENCE, generator=lambda q, f: "red blue", depth="quick")
    subsets = [[i for i in range(5) if mask >> i & 1] for mask in range(32)]
    entries = [
        LedgerEntry(facts=kept, token_log_probs=[-3.0 * (1 not in kept), -2.0 * (4 not in kept), 0])
        for kept in subsets
    ]
    e = e.model_copy(update={"ledger": Ledger(answer_tokens=["red", " blue", ""], entries=entries)})
    assert [saved_support(e, words).facts for words in ("red", "blue", "red blue")] == [
        [1], [4], [1, 4]
    ]  # fmt: skip


@pytest.mark.parametrize(("seed", "depth"), [(100, "standard"), (104, "quick")])
def test_every_statement_about_an_unruly_writer_is_true_of_it(seed, depth):
    writer = Writer(seed, tokens=random.Random(seed).choice([8_000, 25_000]))
    trace, replies = writer.trace(), []

    def send(messages):
        replies.append(writer(messages))
        return replies[-1]

    e = explain(trace=trace, generator=FrameworkModel("writer", send), depth=depth)
    assert [claim.text for claim in e.claims] == list(writer.truth)
    true_too = {"grounded": "supported", "memory": "supported", "contradicted": "unsupported"}
    for claim in e.claims:
        truth = writer.truth[claim.text]
        assert claim.verdict in (truth, true_too.get(truth), "undetermined"), claim.text
        assert all(writer.subject in e.evidence[fact].text for fact in claim.facts)
        assert all(q in e.evidence[f].text for f, q in zip(claim.facts, claim.quotes, strict=True))
        for run in claim.test.runs if claim.test else ():
            entry = e.ledger.entries[run.entry]
            assert set(entry.answers) <= set(replies)
            assert not run.made or any(run.said.split(" … ")[0] in a for a in entry.answers)
            assert run.condition != "removed" or set(claim.facts).isdisjoint(entry.facts)
    assert sum(claim.verdict == writer.truth[claim.text] for claim in e.claims) >= len(e.claims) - 2
    assert writer.calls == e.cost.calls <= 48
    assert writer.characters_read <= 8 * sum(len(m["content"]) for m in trace["messages"])
