"""Scoring on a few facts of a long prompt."""

import numpy as np
import pytest

from perturb.estimators.claim_influence import ScoredClaim, claims_focus
from perturb.estimators.influence import measure_influence
from perturb.estimators.players import Players
from perturb.games.units import edge_units, node_units
from tests.scripted import scripted_game

COUNT = 40


def scored(weights, stating):
    """An additive game, in which reading finds `stating` and guesses at the others in order."""
    game = scripted_game(COUNT, str, lambda context: weights[list(context)].sum() - 50)
    edges = edge_units(game.facts)
    leads = {fact: 0.4 / (1 + fact) for fact in range(COUNT)}
    focus = claims_focus(Players(game, edges), [ScoredClaim(0, 1, stating, leads)])
    return game, focus, measure_influence(game, [edges, node_units(game.facts)], focus=focus)


def test_only_the_proposed_facts_are_varied_and_the_others_share_what_they_add():
    weights = np.full(COUNT, 0.02)
    weights[[30, 1]] = 20, 5
    game, focus, found = scored(weights, [30])
    assert focus.facts == [0, 1, 30]
    assert {len(context) for context in game.ledger} == {0, 1, 2, 3, COUNT}
    edges = found["edge"]
    assert edges.values == pytest.approx(weights)
    assert (edges.status, edges.errors[30]) == ("estimated", 0)
    # One of the others may have added it all.
    assert edges.errors[5] == pytest.approx(0.02 * np.sqrt(37))
    assert sorted(found["node"].values)[-2:] == pytest.approx([10, 10], abs=0.5)


def test_a_fact_that_reading_missed_is_taken_in():
    weights = np.zeros(COUNT)
    weights[[30, 9]] = 20, 15
    _, focus, found = scored(weights, [30])
    assert len(focus.facts) == 12
    assert found["edge"].values == pytest.approx(weights, abs=0.5)


def test_there_is_no_focus_when_only_the_whole_prompt_will_do():
    weights = np.zeros(COUNT)
    weights[[30, 39]] = 20, 15
    _, focus, found = scored(weights, [30])
    assert focus is None
    assert found["edge"].values == pytest.approx(weights, abs=0.5)
