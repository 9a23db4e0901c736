"""Reliance of a short answer, and the alignment that follows from it."""

import math

import numpy as np
import pytest

from benchmarks.games import BUDGET, gold_in_top_two, recorded_games
from kg_explain import explain, warg
from kg_explain.pipeline.alignment import align
from tests.films import EVIDENCE, QUESTION, Recording, walk

SPELLS_IT = ("Missoula", "country", "United States")


class Spelling(Recording):
    """Without the chain the answer is hopeless, but far less so beside a fact that spells it."""

    def score(self, question, facts, answer):
        if walk(question, facts) == answer:
            return math.log(0.9)
        return -6.0 if any(fact.subject == "Missoula" for fact in facts) else -24.0


def scored(triples):
    keys = ("subject", "predicate", "object")
    scores = [0.9, 0.5, 0.4, 0.8, 0.3, *(0.1 - n / 1000 for n in range(len(triples)))]
    return [
        dict(zip(keys, triple, strict=True), score=score)
        for triple, score in zip(triples, scores, strict=False)
    ]


def test_a_fact_that_only_spells_the_answer_has_influence_and_no_reliance():
    e = explain(QUESTION, evidence=scored([*EVIDENCE, SPELLS_IT]), generator=Spelling())
    hop = (math.log(0.9) + 24 - 12) / 2
    influence = [fact.influence for fact in e.evidence]
    assert influence == pytest.approx([hop, 0, 0, hop, 0, 12], abs=1e-6)
    # It counts in the two thirds of the orders in which it does not come after both hops.
    spelling = 2 / 3 * math.exp(-6)
    hop = (0.9 - spelling) / 2
    reliance = [fact.reliance for fact in e.evidence]
    assert reliance == pytest.approx([hop, 0, 0, hop, 0, spelling], abs=1e-6)
    edge = e.alignment.edge
    assert (edge.warg, edge.noise_distraction, edge.wasted_retrieval) == (1, False, False)
    assert edge.influence_warg == warg([fact.relevance for fact in e.evidence], influence) < 0
    assert "Missoula --country-->" not in str(e).partition("Most reliance")[2].splitlines()[1]


def test_estimates_rank_the_chain_first_and_add_up_to_the_probability():
    decoys = [(f"Film {n}", "genre", f"Genre {n}") for n in range(12)]
    e = explain(QUESTION, evidence=scored([*EVIDENCE, SPELLS_IT, *decoys]), generator=Spelling())
    reliance = np.array([fact.reliance for fact in e.evidence])
    assert reliance[[0, 3]] == pytest.approx([0.45, 0.45], abs=0.05)
    assert reliance.sum() == pytest.approx(0.9)


def test_without_scores_reliance_is_of_whether_the_answer_came():
    e = explain(QUESTION, evidence=EVIDENCE, generator=Recording())
    assert [fact.reliance for fact in e.evidence] == pytest.approx([0.5, 0, 0, 0.5, 0])


@pytest.mark.parametrize(("error", "flag"), [(0, True), (0.005, True), (0.05, None)])
def test_no_flag_is_raised_on_a_difference_within_the_errors(error, flag):
    found = align([6, 5, 4, 3, 2, 1], [0.2, 0.25, 0.24, 0.3, 0, 0], errors=[error] * 6)
    assert (found.wasted_retrieval, found.noise_distraction) == (flag, flag)


def test_the_gold_path_leads_on_recorded_games(data):
    found = [
        gold_in_top_two(game, [f["reliance"] for f in game.explain(budget=BUDGET)["evidence"]])
        for game in recorded_games(data)
    ]
    assert np.mean(found) >= 0.65
