"""Orders, distributions, interactions and conflicts, against brute force and known answers."""

import random
from collections import Counter
from itertools import islice, permutations
from statistics import fmean

import pytest
from scipy.stats import kendalltau

from graph_store.facts import make_fact
from perturb.games.units import Unit, Units, edge_units
from perturb.searches.blocks import Blocks
from perturb.searches.conflicts import find_conflicts
from perturb.searches.distribution import over_orders, over_subsets
from perturb.searches.interactions import pair_interactions
from perturb.searches.orders import nearest_order, swaps_from_original
from perturb.searches.placement import best_orders, measured_weights, position_curve, v_shaped
from perturb.searches.predicates import CHANGED
from tests.perturb.searches.tables import random_table, shared_table, subsets
from tests.scripted import scripted_game


def singly(count):
    return Blocks(Units("edge", tuple(Unit(str(n), "", (n,)) for n in range(count)), count))


def test_swaps_are_kendalls_distance():
    order = (3, 0, 4, 1, 2)
    assert 1 - swaps_from_original(order) / 5 == pytest.approx(kendalltau(order, range(5))[0])


@pytest.mark.parametrize("share", [0, 0.02, 0.2])
def test_the_nearest_order_matches_brute_force(share):
    for seed in range(20):
        draw = random.Random(seed)
        changing = {order for order in list(permutations(range(5)))[1:] if draw.random() < share}
        game = scripted_game(5, lambda order, c=changing: "new" if order in c else "old")
        found = nearest_order(game, singly(game.size), CHANGED, [1, 3])
        assert found.exact
        assert found.order in changing if changing else found.order is None
        nearest = min(map(swaps_from_original, changing), default=0)
        assert swaps_from_original(found.order or ()) == nearest


def test_a_fact_moves_with_its_first_unit_and_a_fact_in_none_stays():
    members = [
        Unit(name, name, held) for name, held in zip("abc", [(1, 4), (0, 1, 3), (4,)], strict=True)
    ]
    blocks = Blocks(Units("path", tuple(members), 5))
    assert (blocks.units, blocks.facts) == ([1, 0], [[0, 3], [1, 4]])
    assert (blocks.context((0, 1)), blocks.context((1, 0))) == ((0, 3, 2, 1, 4), (1, 4, 2, 0, 3))
    assert blocks.order_of((1, 4, 2, 0, 3)) == (1, 0)
    assert blocks.order_of((0, 1, 2, 3, 4)) is blocks.order_of((0, 3)) is None


def test_the_nearest_order_of_sources_matches_brute_force():
    held = [(0, 4), (1, 5), (2,), (3, 6)]
    blocks = Blocks(Units("source", tuple(Unit(str(h), "", h) for h in held), 7))
    prompts = {o: tuple(fact for unit in o for fact in held[unit]) for o in permutations(range(4))}
    distances = set()
    for seed in range(60):
        draw = random.Random(seed)
        changing = {prompt: order for order, prompt in prompts.items() if draw.random() < 0.1}
        game = scripted_game(7, lambda prompt, c=changing: "new" if prompt in c else "old")
        found = nearest_order(game, blocks, CHANGED, [1])
        nearest = min(map(swaps_from_original, changing.values()), default=None)
        assert found.exact
        assert (found.order and swaps_from_original(found.order)) == nearest
        assert found.order is None or prompts[found.order] in changing
        distances.add(nearest)
    assert {None, 0, 1, 2, 3} <= distances


def test_a_far_change_is_reached_by_a_long_move_and_pulled_back():
    game = scripted_game(30, lambda order: "new" if order.index(2) >= 20 else "old", budget=25)
    found = nearest_order(game, singly(game.size), CHANGED, [2])
    assert (swaps_from_original(found.order), found.exact, found.cleared) == (18, False, 0)


def test_the_curve_shows_a_model_that_loses_the_middle():
    def value(order):
        return float(abs(order.index(0) - 4))

    def answer(order):
        return "seen" if value(order) > 1 else "lost"

    curve, whole = position_curve(scripted_game(9, answer, value), singly(9), [0])
    assert whole
    assert [point.value for point in curve] == [4, 3, 2, 1, 0, 1, 2, 3, 4]
    assert [point.position for point in curve if point.answer == "lost"] == [3, 4, 5]
    assert measured_weights({p.position: p.value for p in curve}, 9) == pytest.approx(v_shaped(9))
    sparse, whole = position_curve(scripted_game(9, answer, value, budget=3), singly(9), [0])
    assert ([point.position for point in sparse], whole) == ([0, 4, 8], False)


def test_every_order_is_listed_from_the_best_down():
    draw = random.Random(0)
    relevance, weights = [[draw.uniform(-1, 1) for _ in range(5)] for _ in range(2)]

    def total(order):
        return sum(weight * relevance[fact] for weight, fact in zip(weights, order, strict=True))

    listed = list(best_orders(relevance, weights))
    assert [order for order, _ in listed] == sorted(permutations(range(5)), key=total)[::-1]
    assert [gain for _, gain in listed] == pytest.approx([total(order) for order, _ in listed])


def test_the_best_orders_put_the_best_facts_at_the_ends():
    for order, _ in islice(best_orders([0, 9, 1, 8, 2], v_shaped(5)), 4):
        assert ({order[0], order[-1]}, order[2]) == ({1, 3}, 0)


def test_the_distribution_over_subsets_matches_brute_force():
    for seed in range(10):
        table = random_table(seed)
        found = over_subsets(table.game(), table.units())
        assert found.exact
        assert {g.answer: len(g.cases) for g in found.groups} == Counter(table.answers)
        for group in found.groups:
            giving = [s for s in subsets(6) if table.answer_to(s) == group.answer]
            assert set(group.common_units) == frozenset.intersection(*giving)


@pytest.mark.parametrize(("budget", "exact"), [(720, True), (400, False)])
def test_the_distribution_over_orders_finds_the_position_that_decides(budget, exact):
    game = scripted_game(6, lambda order: "first" if order[0] == 4 else "other", budget=budget)
    found = over_orders(game, singly(6))
    other, first = found.groups
    assert found.exact == exact
    assert len(first.cases) / found.cases == pytest.approx(1 / 6, abs=0 if exact else 0.05)
    assert (first.common_positions, other.common_positions) == ([(0, 4)], [])


def test_interactions_match_their_definition_on_a_measured_game(data):
    table = shared_table(data, 2)
    found = pair_interactions(table.game(), table.units(), [])
    assert found.exact
    for pair in found.pairs:
        i, j = (1 << unit for unit in pair.units)
        v = table.values
        rests = [mask for mask in range(1024) if not mask & (i | j)]
        expected = fmean(v[s | i | j] - v[s | i] - v[s | j] + v[s] for s in rests)
        assert pair.value == pytest.approx(expected)
    assert (found.pairs[0].units, found.pairs[0].reading) == ((4, 6), "substitutes")


def test_interactions_tell_hops_from_duplicates_with_few_calls():
    def answer(kept):
        return "yes" if 0 in kept and {1, 2} & set(kept) else "no"

    game = scripted_game(25, answer, budget=30)
    found = pair_interactions(game, edge_units(game.facts), [2, 0, 1, 9, 8])
    assert not found.exact
    assert {pair.units: (pair.value, pair.reading) for pair in found.pairs} == {
        (0, 1): (0.5, "complements"),
        (0, 2): (0.5, "complements"),
        (1, 2): (-0.5, "substitutes"),
    }


def test_a_conflict_names_its_winner_and_whether_order_decided():
    triples = [("Ann", "child", "Bo"), ("Ann", "child", "Cy")]
    triples += [("Ann", "born in", "Oslo"), ("Ann", "born in", "Rome")]
    facts = [make_fact(*triple) for triple in triples]
    game = scripted_game(facts, lambda order: facts[[i for i in order if i > 1][-1]].object)
    (conflict,), untried = find_conflicts(game, edge_units(facts), {0, 2}, [0] * 4)
    assert [(s.facts, s.answer, s.won) for s in conflict.sides] == [
        ([3], "Rome", True),
        ([2], "Oslo", False),
    ]
    assert (conflict.traded.answer, untried) == ("Oslo", 0)
