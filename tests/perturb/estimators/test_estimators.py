from statistics import median

import numpy as np
import pytest

from benchmarks.games import recorded_games
from perturb.estimators.exact import all_subsets, shapley_of_table, subset_numbers
from perturb.estimators.gaussian_process.kernel import Kernel, Product
from perturb.estimators.influence import METHODS, measure_influence
from perturb.games.oracle import Slopes
from perturb.games.units import edge_units
from tests.scripted import scripted_game


def reader_table(seed, count=10):
    """Log-probabilities of a softmax in which fact 0 supports the answer and others rival it."""
    rng = np.random.default_rng(seed)
    kept = all_subsets(count)
    rivals = np.log1p(kept @ np.exp(rng.normal(1, 2, count)))
    ripple = np.tanh((kept - 0.5) @ rng.normal(0, 0.6, (count, 8))) @ rng.normal(0, 0.3, 8)
    return -np.logaddexp(0, rivals + ripple + 5 - kept[:, 0] * (10 + 2 * kept[:, 1]))


def estimate(table, **options):
    count = len(table).bit_length() - 1
    game = scripted_game(count, str, lambda context: table[sum(1 << i for i in context)])
    return measure_influence(game, [edge_units(game.facts)], **options)["edge"]


def error(found, table):
    exact = shapley_of_table(table)
    return ((found.values - exact) ** 2).sum() / (exact**2).sum()


def test_exact_values_are_those_of_shap():
    import shap

    table = np.random.default_rng(0).normal(size=2**7)
    oracle = shap.KernelExplainer(lambda m: table[subset_numbers(m > 0)], np.zeros((1, 7)))
    expected = oracle.shap_values(np.ones(7), nsamples=2**7, l1_reg=False, silent=True)
    for method in METHODS[:3]:
        found = estimate(table, method=method, calls=2**7 - 1)
        assert found.status == "exact"
        assert found.values == pytest.approx(expected)


def test_exact_values_meet_the_axioms():
    first, second = np.random.default_rng(1).normal(size=(2, 32))
    kept = all_subsets(5)
    values = shapley_of_table(first)
    assert values.sum() == pytest.approx(first[-1] - first[0])
    assert shapley_of_table(2 * first + second) == pytest.approx(
        2 * values + shapley_of_table(second)
    )
    swapped = shapley_of_table(first[subset_numbers(kept[:, [1, 0, 2, 3, 4]])])
    assert swapped == pytest.approx(values[[1, 0, 2, 3, 4]])
    assert shapley_of_table(first[subset_numbers(kept[:, :4])])[4] == 0


def test_the_kernels_closed_forms_match_enumeration():
    rng = np.random.default_rng(2)
    kernel = Kernel(
        (Product(rng.random(5), rng.normal(0, 0.5, 5), 0.3),),
        additive=rng.random(5),
        nugget=0,
        together=rng.normal(0, 1, 5),
    )
    rows = all_subsets(5).astype(float)
    covariance = kernel(rows, rows)
    with_shapley = np.array([shapley_of_table(row) for row in covariance])
    assert kernel.variance(rows) == pytest.approx(np.diag(covariance))
    assert kernel.with_shapley(rows) == pytest.approx(with_shapley)
    variance = np.diag([shapley_of_table(column) for column in with_shapley.T])
    assert kernel.shapley_variance() == pytest.approx(variance)


@pytest.mark.parametrize("method", ["kernel-shap", "pmcshap"])
def test_pairs_recover_a_game_of_pairwise_interactions(method):
    kept = all_subsets(10)
    table = ((kept @ np.random.default_rng(3).normal(size=(10, 10))) * kept).sum(axis=1)
    assert error(estimate(table, method=method, calls=80), table) < 1e-12


def test_contextcite_recovers_a_sparse_logit():
    logits = all_subsets(10) @ np.array([6, 0, 0, -2, 0, 0, 0, 0, 0, 0]) - 3
    found = estimate(-np.logaddexp(0, -logits), method="contextcite")
    assert found.values == pytest.approx([6, 0, 0, -2, 0, 0, 0, 0, 0, 0], abs=0.05)


@pytest.mark.parametrize("method", METHODS[:3])
def test_two_standard_errors_usually_cover_the_truth(method):
    misses = []
    for seed in range(12):
        table = reader_table(seed)
        found = estimate(table, method=method, seed=seed, known=[0], calls=63)
        misses += list(np.abs(found.values - shapley_of_table(table)) / found.errors)
    assert np.mean(np.array(misses) < 2) > 0.85
    assert median(misses) > 0.15


def test_a_null_fact_among_facts_that_matter_gets_about_nothing():
    table = np.tile(reader_table(0, 9), 2)
    found = estimate(table, known=[0], calls=63)
    assert abs(found.values[9]) < 0.01 * found.values[0]


def test_more_calls_buy_a_smaller_error():
    table = reader_table(1, 12)
    errors = [error(estimate(table, known=[0], calls=calls), table) for calls in (30, 120, 1500)]
    assert errors == sorted(errors, reverse=True)
    assert errors[-1] < 2e-5


def test_recorded_games_have_a_fifth_of_the_error_of_kernel_shap(data):
    errors = []
    for game in recorded_games(data):
        document = game.explain(budget=64)
        assert document["cost"]["calls"] <= 64
        errors.append(game.error([fact["influence"] for fact in document["evidence"]]))
    assert median(errors) < 0.002


def test_a_budget_of_every_subset_is_exact_despite_noise_checks(data):
    game = recorded_games(data)[0]
    edges = game.explain(budget=1024)["levels"]["edge"]
    assert edges["status"] == "exact"
    assert [edge["influence"] for edge in edges["units"]] == pytest.approx(game.exact)


def hinted_estimate(effects, hinted):
    """An additive game of 30 facts, whose oracle hints at these effects, or at none."""
    game = scripted_game(len(effects), str, lambda context: effects[list(context)].sum())
    if hinted is not None:
        game.oracle.slopes = lambda facts, answer, gates: Slopes((tuple(hinted),) * len(gates))
    found = measure_influence(game, [edge_units(game.facts)], calls=20)["edge"]
    assert game.calls <= 21
    return ((found.values - effects) ** 2).sum() / (effects**2).sum()


def test_a_hint_finds_what_too_few_calls_cannot():
    effects = np.random.default_rng(4).normal(size=30)
    assert hinted_estimate(effects, 0.7 * effects) < 0.02 < 0.2 < hinted_estimate(effects, None)


def falsely_hinted_game(seed):
    effects, false = np.random.default_rng(seed).normal(size=(2, 12))
    game = scripted_game(12, str, lambda context: effects[list(context)].sum())
    game.oracle.slopes = lambda facts, answer, gates: Slopes((tuple(false),) * len(gates))
    return game, effects, false


def test_stated_errors_cover_what_a_false_hint_does():
    covered = []
    for game, effects, _ in map(falsely_hinted_game, range(10)):
        found = measure_influence(game, [edge_units(game.facts)])["edge"]
        covered += list(abs(found.values - effects) < 2 * np.array(found.errors))
    assert np.mean(covered) > 0.9


def test_measured_values_overrule_a_false_hint():
    game, effects, false = falsely_hinted_game(5)
    measure_influence(game, [edge_units(game.facts)])
    found = measure_influence(game, [edge_units(game.facts)], calls=40)["edge"]
    assert ((found.values - effects) ** 2).sum() < 0.02 * ((false - effects) ** 2).sum()
