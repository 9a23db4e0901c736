import random
from collections import Counter

import pytest

from benchmarks.games import noise_outcome
from perturb.estimators.influence import measure_influence
from perturb.games.units import edge_units
from tests.scripted import proof_of, scripted_game


def planted(context):
    return "right" if {2, 7} <= set(context) else "wrong"


def noisy_game(answer, budget=128):
    return scripted_game(10, answer, budget=budget, deterministic=False)


@pytest.mark.parametrize("kind", ["fixed", "random", "opposite"])
def test_one_flip_in_ten_rarely_hides_the_proof_and_hardly_ever_fakes_one(kind):
    outcomes = Counter(noise_outcome(seed, kind, hinted=seed % 2)[0] for seed in range(200))
    assert outcomes["right"] >= 180
    assert outcomes["wrong"] <= 2


def test_a_steady_generator_is_repeated_a_little_and_never_voted_on():
    game = noisy_game(planted)
    proof = proof_of(game)
    assert (proof.sufficient, proof.noise.changed, game.margin) == ((2, 7), 0, 1)
    assert 0 < proof.noise.repeats <= 12


@pytest.mark.parametrize("first", ["I don't know", "wrong"])
def test_a_flip_of_the_very_first_answer_is_outvoted(first):
    pending = [first]
    game = noisy_game(lambda context: pending.pop() if pending else planted(context))
    proof = proof_of(game)
    assert (game.answer, proof.verdict, proof.sufficient) == ("right", "grounded", (2, 7))
    assert proof.noise.changed == 1


@pytest.mark.parametrize("choices", [2, 1000])
def test_answers_drawn_at_random_are_unstable(choices):
    rng = random.Random(0)
    games = [noisy_game(lambda context: str(rng.randrange(choices))) for _ in range(100)]
    proofs = [proof_of(game) for game in games]
    assert sum(p.verdict == "unstable" and p.sufficient is None for p in proofs) >= 97


def test_noise_that_the_budget_cannot_settle_is_unstable():
    pending = ["flip"]
    game = noisy_game(lambda context: pending.pop() if pending else planted(context), budget=10)
    proof = proof_of(game)
    assert proof.verdict == "unstable"
    assert "budget" in proof.reason
    assert game.calls <= 10


def test_influence_sees_through_noise():
    close = 0
    for seed in range(20):
        rng = random.Random(seed)
        game = noisy_game(lambda c, rng=rng: "flip" if rng.random() < 0.1 else planted(c), 300)
        known = proof_of(game).sufficient or ()
        values = measure_influence(game, [edge_units(game.facts)], known=known)["edge"].values
        close += values == pytest.approx([0.5 * (i in (2, 7)) for i in range(10)], abs=0.05)
    assert close >= 18
