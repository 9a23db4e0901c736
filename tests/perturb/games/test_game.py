from itertools import chain, repeat

import pytest

from graph_store.errors import ServiceError
from graph_store.facts import make_fact
from perturb.games.oracle import BudgetExhaustedError, Score
from tests.scripted import scripted_game


def needs_first(context):
    return "yes" if 0 in context else "no"


def in_turn(*answers):
    """Gives these answers, and then the last for ever."""
    stream = chain(answers, repeat(answers[-1]))
    return lambda context: next(stream)


def test_a_context_costs_one_call_however_it_is_asked_for():
    game = scripted_game(3, needs_first, len)
    assert game.values([(0,), (0,), (1, 2)]) == [1, 1, 2]
    assert game.answers([(0,), (1, 2)]) == ["yes", "no"]
    assert game.calls == len(game.ledger) == 3
    assert game.cost([(0,), (1,), (1,)]) == 1


def test_order_makes_a_different_context():
    game = scripted_game(2, lambda context: str(context[0]))
    assert game.holds([(0, 1), (1, 0)]) == [True, False]


def test_each_repeat_costs_a_call_and_is_recorded():
    game = scripted_game(2, in_turn("a", "b", "c"))
    assert [game.repeat(game.full), game.repeat(())] == ["b", "c"]
    assert game.calls == 3
    assert game.ledger[game.full].answers == ["a", "b"]
    assert game.answer == "a"


def test_a_request_that_does_not_fit_spends_nothing():
    game = scripted_game(3, needs_first, budget=2)
    with pytest.raises(BudgetExhaustedError):
        game.answers([(0,), (1,)])
    assert game.calls == 1


def test_an_allowance_caps_a_block_and_never_raises_the_budget():
    game = scripted_game(3, needs_first, budget=5)
    with game.allow(1), pytest.raises(BudgetExhaustedError):
        game.answers([(0,), (1,)])
    with game.allow(100):
        assert game.remaining == 4


def test_without_scoring_the_value_is_likeness():
    game = scripted_game(2, lambda context: ["Paris", "New Delhi", "the new york"][len(context)])
    assert game.values([(), (0,), (0, 1)]) == [0, 0.5, 1]


def test_a_greedy_score_shows_the_answer_holds_but_a_change_is_generated():
    generated = []
    game = scripted_game(2, lambda context: generated.append(context) or "same", len)
    game.oracle.score = lambda contexts, _: [Score(0, greedy=len(c) == 1) for c in contexts]
    game.scores([(0,), ()])
    assert game.holds([(0,), ()]) == [True, True]
    assert generated == [(0, 1), ()]


def test_a_failed_call_is_not_recorded_as_an_answer():
    def fails_when_empty(context):
        if not context:
            raise ServiceError("down")
        return "yes"

    game = scripted_game(1, fails_when_empty)
    with pytest.raises(ServiceError):
        game.holds([()])
    assert () not in game.ledger


def test_an_added_fact_gets_one_index_past_the_evidence():
    game = scripted_game(2, needs_first)
    assert game.add(make_fact("a", "b", "c")) == game.add(make_fact("a", "b", "c")) == 2
    assert game.without([0]) == (1,)


def test_voting_goes_on_until_an_answer_leads_by_the_margin():
    game = scripted_game(1, in_turn("yes", "flip", "yes", "Yes."))
    game.margin = 2
    assert game.answers([()]) == ["yes"]
    assert game.calls == 1 + 4
    assert game.cost([()]) == 0


def test_a_vote_that_overturns_the_answer_drops_its_scores():
    game = scripted_game(1, in_turn("flip", "yes"), len)
    game.scores([()])
    game.vote([game.full], 2)
    assert game.answer == "yes"
    assert game.ledger[()].score is None


def test_a_vote_that_never_settles_ends():
    answers = iter(range(1000))
    game = scripted_game(1, lambda context: str(next(answers)))
    game.vote([()], 2)
    assert game.calls == 1 + 8
