"""Counterfactuals, proofs and rules against brute force."""

import re

import pytest

from graph_store.facts import make_fact
from perturb.games.units import edge_units, node_units
from perturb.searches.counterfactuals import bottom_up, top_down
from perturb.searches.formula import formula, hitting_sets, letter
from perturb.searches.heuristic import SearchHeuristic
from perturb.searches.predicates import SAME, Predicate
from perturb.searches.proofs import every_proof
from perturb.searches.rules import failure_bound, mine_rules
from perturb.searches.space import Space, heaviest_first
from tests.perturb.searches.tables import (
    LEVELS,
    SHARED_GAMES,
    brute_rules,
    minimal,
    random_table,
    shared_table,
    subsets,
)
from tests.scripted import scripted_game, unrelated_facts


def check_counterfactuals(table, level, targets):
    units = table.units(level)
    bare = table.answer_to(units.keeping(()))
    for find, context_of, start in (
        (top_down, units.removing, table.answer),
        (bottom_up, units.keeping, bare),
    ):
        for target in targets:
            answers = {s: table.answer_to(context_of(s)) for s in subsets(len(units))}
            good = {s for s, a in answers.items() if (a == target if target else a != start)}
            for search in ("exhaustive", "both"):
                found = find(table.game(), units, table.heuristic(), target, search)
                assert found.exact
                assert found.best in good if good else found.best is None
                assert len(found.best or ()) == min(map(len, good), default=0)
            guided = find(table.game(), units, table.heuristic(), target, "guided").best
            if guided is not None:
                assert guided in good
                assert not any(guided - {unit} in good for unit in guided)


def check_proofs(table, level):
    units = table.units(level)
    everything = subsets(len(units))
    proofs = minimal(s for s in everything if table.answer_to(units.keeping(s)) == table.answer)
    found = every_proof(Space.keeping(table.game(), units, SAME), [], [0] * len(units))
    assert found.exact
    assert set(found.proofs) == proofs
    assert set(found.cuts) == minimal(s for s in everything if all(s & p for p in proofs))


def check_rules(table, level, predicate=SAME, accepts=None):
    units = table.units(level)
    accepts = accepts or (lambda answer: answer == table.answer)
    for space, passes in (
        (
            Space.keeping(table.game(), units, predicate),
            lambda s: accepts(table.answer_to(units.keeping(s))),
        ),
        (
            Space.removing(table.game(), units, ~predicate),
            lambda s: not accepts(table.answer_to(units.removing(s))),
        ),
    ):
        mined = mine_rules(space, [], [0] * len(units))
        assert mined.complete
        assert not any(mined.samples.values())
        assert set(mined.samples) == brute_rules(len(units), passes)


@pytest.mark.parametrize("level", LEVELS)
def test_random_games_match_brute_force(level):
    for seed in range(60 if level == "edge" else 20):
        table = random_table(seed)
        check_counterfactuals(table, level, [None, "n3", "n4"])
        check_proofs(table, level)
        check_rules(table, level)


@pytest.mark.parametrize("number", SHARED_GAMES)
def test_measured_games_match_brute_force(data, number):
    table = shared_table(data, number)
    check_counterfactuals(table, "edge", [None])
    check_proofs(table, "edge")
    check_rules(table, "edge")


@pytest.mark.parametrize(
    ("predicate", "accepted"),
    [
        (Predicate("contains", "N1"), {"n1"}),
        (Predicate("pattern", "[12]$"), {"n1", "n2"}),
        (Predicate("callable", function=lambda answer: answer != "n3"), {"n1", "n2", "n4"}),
    ],
)
def test_rules_for_other_predicates(predicate, accepted):
    for seed in range(12):
        check_rules(random_table(seed), "edge", predicate, accepted.__contains__)


def test_a_pattern_keeps_its_flags():
    assert Predicate.matching(re.compile("oslo", re.IGNORECASE)).text == "(?i)oslo"


def test_a_target_may_be_wrapped_in_a_sentence_but_not_in_a_longer_name():
    game, goal = scripted_game(1, lambda _: "Rome"), Predicate("is", "Paris")
    assert goal.accepts(game, "She was born in Paris.")
    assert not goal.accepts(game, "Paris Hilton")


@pytest.mark.parametrize("budget", [1, 2, 5, 11, 23, 47, 90])
def test_a_short_budget_is_kept_and_nothing_false_is_called_exact(budget):
    for seed in range(30):
        table = random_table(seed, size=7)
        units, weights = table.units(), [0] * 7

        def holds(kept, table=table):
            return table.answer_to(kept) == table.answer

        game = table.game(budget)
        mined = mine_rules(Space.keeping(game, units, SAME), [], weights)
        rules = brute_rules(7, holds)
        assert game.calls <= budget
        assert {rule for rule, samples in mined.samples.items() if not samples} <= rules
        assert not mined.complete or set(mined.samples) == rules
        for rule in mined.samples:
            assert all(holds(context) for context in game.ledger if rule <= set(context))

        found = every_proof(Space.keeping(table.game(budget), units, SAME), [], weights)
        proofs = minimal(filter(holds, subsets(7)))
        assert all(holds(p) and not any(holds(p - {u}) for u in p) for p in found.proofs)
        assert not any(holds(units.removing(cut)) for cut in found.cuts)
        assert {p for p in proofs if len(p) <= found.cleared} <= set(found.proofs)

        cut = top_down(table.game(budget), units, table.heuristic())
        assert all(holds(units.removing(s)) for s in subsets(7) if len(s) <= cut.cleared)


def test_the_walk_skips_sets_with_an_invalid_parent():
    game = scripted_game(8, lambda kept: "yes" if {0, 1, 2} <= set(kept) else "no")
    mine_rules(Space.keeping(game, edge_units(game.facts), SAME), [], [0] * 8)
    assert game.calls == 2**5 + 3


def test_rules_over_many_facts_are_sampled_with_a_bound():
    game = scripted_game(30, lambda kept: "yes" if {3, 17} <= set(kept) else "no", budget=200)
    mined = mine_rules(
        Space.keeping(game, edge_units(game.facts), SAME), [frozenset({3})], [0] * 30
    )
    ((rule, samples),) = mined.samples.items()
    assert (rule, samples > 0, mined.complete) == ({3, 17}, True, False)
    assert (1 - failure_bound(samples)) ** samples == pytest.approx(0.05)


def test_guesses_find_a_pair_of_duplicates_in_a_fifth_of_the_calls():
    chain = [("Ann", "spouse", "Bob"), ("Bob", "born in", "Oslo"), ("Bob", "from", "Oslo")]
    facts = [make_fact(*triple) for triple in chain] + unrelated_facts(27)
    heuristic = SearchHeuristic(
        facts, "Where was the spouse of Ann born?", ["Ann"], [-i for i in range(30)]
    )
    calls = {}
    for search in ("guided", "exhaustive"):
        game = scripted_game(facts, lambda kept: "Oslo" if {1, 2} & set(kept) else "Rome")
        assert top_down(game, edge_units(facts), heuristic, search=search).best == {1, 2}
        calls[search] = game.calls - 1
    assert calls == {"guided": 4, "exhaustive": 30 + 4}


def test_sets_come_by_falling_weight():
    weights = [0.3, -1, 2.5, 0.31, 7, 0]
    listed = list(heaviest_first(weights, 3))
    sums = [sum(weights[move] for move in choice) for choice in listed]
    assert sums == sorted(sums, reverse=True)
    assert sorted(map(sorted, listed)) == [sorted(s) for s in subsets(6) if len(s) == 3]


def test_formulas_mean_what_the_proofs_do():
    assert formula([frozenset({0, 1}), frozenset({2})], letter) == "(A and B) or C"
    assert [letter(position) for position in (0, 25, 26, 27)] == ["A", "Z", "AA", "AB"]
    for seed in range(40):
        table = random_table(seed)
        proofs = minimal(s for s in subsets(6) if s and table.answer_to(s) == table.answer)
        written = formula(list(proofs), letter)
        for kept in subsets(6):
            truth = {letter(unit): unit in kept for unit in range(6)}
            assert eval(written, {}, truth) == any(proof <= kept for proof in proofs)


def test_a_capped_list_of_cuts_says_so():
    proofs = [frozenset({2 * pair, 2 * pair + 1}) for pair in range(5)]
    assert [len(hitting_sets(proofs, limit)[0]) for limit in (10, 99)] == [10, 32]
    assert [hitting_sets(proofs, limit)[1] for limit in (10, 99)] == [False, True]


def test_a_search_over_nodes_ends_although_most_sets_cost_nothing():
    game = scripted_game(12, lambda _: "always")

    found = top_down(game, node_units(game.facts), SearchHeuristic(game.facts, "?", [], [0] * 12))
    assert (found.best, found.exact) == (None, False)


def guided_removal(answer, witnesses=1):
    """The hops are facts 0 and 1 (twins) and 2 and 3 (twins). Later witnesses also name Oslo."""
    triples = [("Ann", verb, "Bob") for verb in ("spouse", "married")]
    triples += [("Bob", verb, "Oslo") for verb in ("born in", "birthplace")]
    triples += [(f"w{n}", "born in", "Oslo") for n in range(witnesses)]
    facts = [make_fact(*triple) for triple in triples] + unrelated_facts(26 - witnesses)
    game = scripted_game(facts, lambda kept: "Oslo" if answer(set(kept)) else "Rome")
    heuristic = SearchHeuristic(
        facts, "Where was the spouse of Ann born?", [facts[0].subject_id], [0.0] * 30
    )
    return top_down(game, edge_units(facts), heuristic, search="guided").best, game.calls - 1


def test_the_first_hop_is_cut_before_every_witness_is_silenced():
    best, calls = guided_removal(lambda kept: kept & {0, 1} and kept & {*range(2, 16)}, 12)
    assert (best, calls) == ({0, 1}, 6)


def test_a_large_removal_is_not_reported_while_a_single_fact_would_do():
    assert guided_removal(lambda kept: 29 in kept and kept & {*range(2, 16)}, 12)[0] == {29}


def test_twins_are_found_in_five_calls():
    assert guided_removal(lambda kept: kept & {0, 1} and kept & {2, 3}) == ({2, 3}, 5)
