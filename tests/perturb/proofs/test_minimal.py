import random

from hypothesis import given, settings
from hypothesis import strategies as st

from perturb.games.oracle import BudgetExhaustedError
from perturb.proofs.minimal import Found, shrink, smallest

quickly = settings(max_examples=60, deadline=None, derandomize=True)


@quickly
@given(st.integers(0, 12), st.integers(), st.floats(0.02, 0.6))
def test_the_result_is_one_minimal_under_any_predicate(count, seed, density):
    def works(kept):
        return len(kept) == count or random.Random(f"{seed}{sorted(kept)}").random() < density

    kept = set(shrink(range(count), works).items)
    assert works(kept)
    assert not any(works(kept - {item}) for item in kept)


@quickly
@given(st.lists(st.sets(st.integers(0, 11), min_size=1, max_size=4), min_size=1, max_size=4))
def test_the_smallest_of_several_working_sets_is_found(proofs):
    def works(kept):
        return any(proof <= set(kept) for proof in proofs)

    found = smallest(shrink(range(12), works), range(12), works)
    assert works(found.items)
    assert len(found.items) == min(map(len, proofs))


def test_tests_grow_with_the_logarithm():
    asked = []
    planted = {17, 40_000, 65_000}
    found = shrink(range(2**16), lambda kept: asked.append(1) or planted <= set(kept))
    assert found == Found((17, 40_000, 65_000), "1-minimal")
    assert len(asked) <= 4 * 16


def test_needing_everything_takes_a_few_tests_an_item():
    asked = []
    assert len(shrink(range(100), lambda kept: asked.append(1) or False).items) == 100
    assert len(asked) < 4 * 100


def test_a_right_guess_ends_the_search():
    asked = []
    found = shrink("abcdefgh", lambda kept: asked.append(kept) or "g" in kept, ["a", "g"])
    assert found == Found(("g",), "minimum")
    assert asked == [(), ("a",), ("g",)]


def test_the_end_of_the_budget_leaves_the_best_set_so_far():
    asked = []

    def works(kept):
        if len(asked) == 4:
            raise BudgetExhaustedError
        asked.append(kept)
        return {2, 9} <= set(kept)

    assert shrink(range(100), works) == Found(tuple(range(16)), "cut_short")
