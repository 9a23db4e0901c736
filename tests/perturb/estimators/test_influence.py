import numpy as np
import pytest

from graph_store.errors import InputError
from graph_store.facts import make_fact
from perturb.estimators.exact import all_subsets, shapley_of_table
from perturb.estimators.influence import METHODS, measure_influence
from perturb.games.paths import path_units
from perturb.games.units import edge_units, node_units, relation_units, source_units
from tests.scripted import scripted_game, unrelated_facts

CHAIN = [
    make_fact("Film", "director", "Lynch"),
    make_fact("Lynch", "born in", "Missoula"),
    make_fact("Lynch", "spouse", "Peggy"),
]
WIDE = [*CHAIN, *(make_fact("Film", f"role {i % 2}", f"Actor {i}") for i in range(17))]


def levels_of(facts):
    paths = path_units(facts, ["Film"])
    return [edge_units(facts), node_units(facts), paths, relation_units(facts), source_units(facts)]


def both_hops(context):
    return "Missoula" if {0, 1} <= set(context) else "unknown"


def graded(context):
    """Both hops, and a little from every other fact, so that no two values tie."""
    return -8.0 * (both_hops(context) == "unknown") - sum(0.05 * np.sqrt(i) for i in context)


def test_a_small_chain_is_exact_at_every_level():
    found = measure_influence(scripted_game(CHAIN, both_hops), levels_of(CHAIN))
    assert found.keys() == {"edge", "node", "path", "relation"}
    assert found["edge"].values == pytest.approx([0.5, 0.5, 0])
    assert found["edge"].leave_one_out == (1, 1, 0)
    assert found["node"].values == pytest.approx([1 / 3, 1 / 3, 1 / 3, 0])
    # The decoy shares the first hop, and takes none of the true path's credit.
    assert found["path"].values == pytest.approx([0, 1, 0])
    assert (found["path"].alone, found["path"].deleted) == ((0, 1, 0), (1, 1, 1))
    for level in found.values():
        assert (level.status, level.from_edge_fit, set(level.errors)) == ("exact", False, {0})


def test_duplicates_share_the_credit_that_leave_one_out_misses():
    game = scripted_game(20, lambda context: "yes" if {4, 11} & set(context) else "no")
    edges = measure_influence(game, [edge_units(game.facts), node_units(game.facts)])["edge"]
    assert edges.values == pytest.approx([0.5 * (i in (4, 11)) for i in range(20)])
    assert (set(edges.leave_one_out), edges.leave_one_out_status) == ({0}, "exact")


def test_facts_outside_the_proof_are_found_whether_they_help_or_harm():
    def answer(context):
        kept = set(context)
        return "yes" if {0, 1} <= kept and (5 in kept or 9 not in kept) else "no"

    game = scripted_game(12, answer)
    exact = shapley_of_table(
        np.array([answer(m.nonzero()[0]) == "yes" for m in all_subsets(12)]) * 1.0
    )
    edges = measure_influence(game, [edge_units(game.facts)], known=[0, 1])["edge"]
    assert edges.values == pytest.approx(exact)
    assert edges.status == "estimated"
    assert game.calls < 80


def test_three_facts_of_300_take_few_calls():
    game = scripted_game(300, lambda context: str({7, 150, 288} <= set(context)))
    found = measure_influence(game, [edge_units(game.facts), node_units(game.facts)], known=[7])
    assert found["edge"].values == pytest.approx([(i in (7, 150, 288)) / 3 for i in range(300)])
    assert sorted(found["node"].values)[-7:] == pytest.approx([0] + [1 / 6] * 6)
    assert game.calls < 120


def test_groups_are_split_down_to_a_fact_that_the_proof_missed():
    weights = np.random.default_rng(0).normal(0, 0.01, 200)
    weights[[20, 133]] = 6, -3
    game = scripted_game(200, both_hops, lambda context: weights[list(context)].sum())
    edges = measure_influence(game, [edge_units(game.facts)], known=[20])["edge"]
    assert edges.values == pytest.approx(weights, abs=0.3)
    assert game.calls < 200


def test_a_tight_budget_derives_the_other_levels_and_says_so():
    game = scripted_game(WIDE, both_hops, graded)
    found = measure_influence(game, levels_of(WIDE), known=[0, 1], calls=60)
    assert game.calls == 61
    assert [found[level].from_edge_fit for level in ("edge", "node", "path")] == [False, True, True]
    assert np.argmax(found["path"].values) == 1
    assert set(np.argsort(found["node"].values)[-3:]) == {0, 1, 2}


def test_an_ample_budget_gives_each_level_calls_of_its_own():
    game = scripted_game(WIDE, both_hops, graded)
    found = measure_influence(game, levels_of(WIDE), known=[0, 1], calls=700)
    assert not any(level.from_edge_fit for level in found.values())
    assert {level.leave_one_out_status for level in found.values()} == {"exact"}
    assert None not in found["path"].alone + found["path"].deleted


def test_many_nodes_are_exact_once_the_edges_are():
    facts = unrelated_facts(8)
    game = scripted_game(facts, both_hops, graded, budget=256)
    found = measure_influence(game, [edge_units(facts), node_units(facts)], calls=255)
    own = [-0.025 * np.sqrt(i) + 2 * (i < 2) for i in range(8) for _ in "so"]
    assert found["node"].values == pytest.approx(own)
    assert (found["edge"].status, found["node"].status) == ("exact", "exact")


@pytest.mark.parametrize("value", [graded, None])
@pytest.mark.parametrize("method", METHODS)
def test_any_budget_is_kept_and_shapley_values_add_up(method, value):
    for budget in (1, 2, 3, 4, 7, 25, 90):
        game = scripted_game(WIDE, both_hops, value, budget)
        found = measure_influence(game, levels_of(WIDE), method=method, calls=budget)
        assert game.calls <= budget
        assert budget > 1 or not found
        for level in found.values():
            assert np.isfinite([*level.values, *(level.errors or ()), level.quality or 0]).all()
            if method in METHODS[:3]:
                empty, full = game.values([(), game.full])
                assert sum(level.values) == pytest.approx(full - empty)
    assert set(np.argsort(found["edge"].values)[-2:]) == {0, 1}


@pytest.mark.parametrize("calls", [None, 30])
def test_facts_on_no_path_stay_in_every_subset(calls):
    facts = [*WIDE, make_fact("Oslo", "capital of", "Norway")]
    game = scripted_game(facts, both_hops, graded)
    paths = measure_influence(game, levels_of(facts), known=[0, 1], calls=calls)["path"]
    assert sum(paths.values) == pytest.approx(graded(game.full) - graded((20,)))


def test_scoring_goes_on_only_while_the_leading_score_is_unsettled():
    def spent(value):
        game = scripted_game(WIDE, both_hops, value)
        edges = measure_influence(game, levels_of(WIDE), known=[0, 1], with_reliance=True)["edge"]
        return edges, sum(map(len, game.ledger)) / len(WIDE)

    edges, clear = spent(graded)
    assert set(np.argsort(edges.reliance.values)[-2:]) == {0, 1}
    assert edges.leave_one_out[:2] == pytest.approx([8, 7.95])
    assert edges.leave_one_out_status == "cut_short"
    _, erratic = spent(lambda context: -np.random.default_rng([1, *context]).uniform(0, 4))
    assert clear < len(WIDE) < erratic


def test_the_seed_decides_the_result():
    def run(seed):
        game = scripted_game(WIDE, both_hops, graded)
        return measure_influence(game, levels_of(WIDE), seed=seed)

    assert run(1) == run(1) != run(2)


def test_the_fit_predicts_subsets_that_it_never_saw():
    game = scripted_game(WIDE, both_hops, graded)
    edges = measure_influence(game, levels_of(WIDE)[:1], known=[0, 1])["edge"]
    fresh = [tuple(mask.nonzero()[0]) for mask in np.random.default_rng(0).random((30, 20)) < 0.5]
    assert edges.predict(fresh) == pytest.approx([graded(context) for context in fresh], abs=0.4)
    assert edges.quality > 0.9


@pytest.mark.parametrize("method", METHODS[:4])
def test_quality_is_not_measured_on_the_fitted_points(method):
    game = scripted_game(20, str, lambda c: -np.random.default_rng([1, *c]).uniform(1, 9))
    edges = measure_influence(game, [edge_units(game.facts)], method=method, calls=100)["edge"]
    assert edges.quality < 0.2


def test_an_unknown_method_is_refused():
    with pytest.raises(InputError, match="kernel-shap"):
        measure_influence(scripted_game(1, str), [], method="lime")
