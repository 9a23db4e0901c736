import itertools

import numpy as np
import pytest
from scipy import stats

from kg_explain import KGExplainError, warg
from kg_explain.pipeline.alignment import align, roles


@pytest.mark.parametrize(
    ("relevance", "influence", "expected"),
    [
        ([4, 3, 2, 1], [1, 0, 0, 0], 1.0),
        # (3 - 7/3) / (4 - 2)
        ([4, 3, 2, 1], [0, 1, 0, 0], 1 / 3),
        ([1, 2, 3, 4], [0, 0, 1, 0], 1 / 3),
        # Used: the first and fourth. (0.6 - 0.5) / (0.85 - 1/3)
        ([0.9, 0.8, 0.6, 0.3, 0.1], [5, 0, -9, 4, 1], 0.1 / (0.85 - 1 / 3)),
        # (0 - 29/3) / (10 - 19/3) is below -1.
        ([10, 10, 9, 0], [0, 0, 0, 1], -1.0),
    ],
)
def test_warg_matches_the_formula_worked_by_hand(relevance, influence, expected):
    assert warg(relevance, influence) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("relevance", "influence", "tau"),
    [
        ([3, 2, 1], [1, 1, 1], 1.5),
        ([3, 2, 1], [0, -1, 0], 1.5),
        ([3, 2, 1], [1, 1, 1], 0.5),
        ([0.1, 0.1, 0.1], [1, 0, 0], 1.5),
        ([3, 2, 1], [1, 1, 0], 1.5),
        ([], [], 1.5),
    ],
)
def test_warg_is_none_where_undefined(relevance, influence, tau):
    assert warg(relevance, influence, tau) is None


def test_warg_equals_the_plain_definition_on_random_input():
    rng = np.random.default_rng(0)
    for _ in range(200):
        r, g = rng.normal(size=9), rng.normal(size=9)
        g[rng.integers(9)] = 4
        used = g / g[g > 0].sum() > 1.5 / 9
        top = np.sort(r)[::-1]
        ideal = top[: used.sum()].mean() - top[used.sum() :].mean()
        plain = np.clip((r[used].mean() - r[~used].mean()) / ideal, -1, 1)
        assert warg(r, g) == pytest.approx(plain)


@pytest.mark.parametrize("arguments", [([1, 2], [1]), ([1, np.nan], [1, 0]), (["a"], [1])])
def test_warg_refuses_bad_lists(arguments):
    with pytest.raises(KGExplainError, match="WARG needs"):
        warg(*arguments)


def test_companions_agree_with_scipy_and_with_enumeration():
    relevance, influence = [6, 5, 5, 3, 2, 1], [0, 4, 0, 0.5, 5, 0.1]
    found = align(relevance, influence)
    assert found.pearson == pytest.approx(stats.pearsonr(relevance, influence)[0])
    assert found.spearman == pytest.approx(stats.spearmanr(relevance, influence)[0])
    pairs = [sum(pair) >= 7 for pair in itertools.combinations(relevance, 2)]
    assert found.p_value == pytest.approx(np.mean(pairs), abs=0.03)
    assert (found.wasted_retrieval, found.noise_distraction, found.chance) == (True, True, 0.5)
    assert roles(relevance, influence) == [
        "wasted", "aligned", "unused", "unused", "under-ranked", "unused"
    ]  # fmt: skip


def test_rank_gap_is_zero_for_one_order_and_a_tenth_for_a_swap_at_the_top():
    assert align([3, 2, 1], [9, 2, 1]).rank_gap == pytest.approx(0)
    assert align([3, 2, 1], [2, 9, 1]).rank_gap == pytest.approx(0.1)
