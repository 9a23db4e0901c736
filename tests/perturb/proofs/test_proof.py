import random
from dataclasses import replace

import pytest

from benchmarks.games import chain, recorded_games, unhinted
from graph_store.facts import make_fact, make_passage
from tests.scripted import proof_of, scripted_game

QUESTION = "Where was the director of Ronnie Rocket born?"
FACTS = [
    make_fact("Ronnie Rocket", "genre", "fantasy"),
    make_fact("Ronnie Rocket", "director", "David Lynch"),
    make_fact("Jane Campion", "born in", "Wellington"),
    make_fact("David Lynch", "born in", "Missoula"),
    make_fact("David Lynch", "birthplace", "Missoula"),
]


def prove(answer, facts=FACTS, topic=("Ronnie Rocket",), **options):
    game = scripted_game(facts, lambda context: answer(set(context)), **options)
    return proof_of(game, QUESTION, topic), game


def needing(needed, answer="Missoula"):
    return lambda kept: answer if needed <= kept else "Wellington"


def test_a_chain_is_grounded_in_a_few_calls():
    proof, game = prove(needing({1, 3}))
    assert (proof.verdict, proof.sufficient, proof.linking) == ("grounded", (1, 3), ())
    assert (proof.necessary, proof.necessary_minimality) == ((3,), "minimum")
    assert proof.answer_without_necessary == proof.answer_without_facts == "Wellington"
    assert proof.connection_tested
    assert proof.answer_nodes == {"Missoula": "Missoula"}
    assert proof.noise is None
    assert game.calls <= 9


def test_the_hop_that_picks_among_rivals_is_a_linking_fact():
    proof, _ = prove(lambda k: "Missoula" if 3 in k and (1 in k or 2 not in k) else "Wellington")
    assert (proof.verdict, proof.sufficient, proof.linking) == ("grounded", (3,), (1,))


def test_ignoring_the_first_hop_is_a_shortcut():
    proof, _ = prove(needing({3}))
    assert (proof.verdict, proof.sufficient, proof.linking) == ("shortcut", (3,), ())


def test_the_linking_fact_is_found_among_many_routes():
    routes = [make_fact("Ronnie Rocket", f"role {i}", "David Lynch") for i in range(64)]
    facts = [FACTS[3], FACTS[2], *routes]
    proof, game = prove(lambda k: "Missoula" if 0 in k and (50 in k or 1 not in k) else "?", facts)
    assert (proof.verdict, proof.linking) == ("grounded", (50,))
    assert game.calls <= 20


def test_duplicates_are_necessary_only_together():
    proof, _ = prove(lambda kept: "Missoula" if kept & {3, 4} else "Wellington")
    assert len(proof.sufficient) == 1
    assert (proof.necessary, proof.necessary_minimality) == ((3, 4), "1-minimal")


@pytest.mark.parametrize("facts", [FACTS, []])
def test_an_answer_that_needs_no_facts_is_from_memory(facts):
    proof, _ = prove(lambda kept: "Missoula", facts)
    assert (proof.verdict, proof.sufficient, proof.necessary) == ("memory", (), None)


def test_a_refusal_costs_one_call():
    proof, game = prove(lambda kept: "")
    assert (proof.verdict, proof.sufficient, game.calls) == ("abstained", None, 1)


def test_passages_are_found_by_their_words():
    passages = [make_passage(f"Filler number {i}.") for i in range(50)]
    passages[37] = make_passage("Lynch was born in Missoula.")
    proof, game = prove(needing({37}), passages, topic=())
    assert (proof.verdict, proof.sufficient) == ("grounded", (37,))
    assert game.calls == 4


@pytest.mark.parametrize("deterministic", [True, False])
@pytest.mark.parametrize("seed", range(12))
def test_every_claim_is_true_of_an_erratic_generator_at_every_budget(seed, deterministic):
    def answer(kept):
        lucky = kept and random.Random(f"{seed}{sorted(kept)}").random() < 0.35
        return "Missoula" if len(kept) == len(FACTS) or lucky else "Wellington"

    everything = set(range(len(FACTS)))
    for budget in (*range(1, 16), 128):
        proof, game = prove(answer, budget=budget, deterministic=deterministic)
        assert game.calls <= budget
        kept, removed = set(proof.sufficient or everything), set(proof.necessary or everything)
        assert answer(kept) == "Missoula" != answer(everything - removed)
        assert all(answer(everything - {link}) != "Missoula" for link in proof.linking or ())
        if proof.sufficient_minimality in ("minimum", "1-minimal"):
            assert all(answer(kept - {index}) != "Missoula" for index in kept)
        else:
            assert proof.verdict == "undetermined"
        if proof.necessary_minimality in ("minimum", "1-minimal"):
            assert all(answer(everything - removed | {index}) == "Missoula" for index in removed)
    assert proof.verdict != "undetermined"


def test_a_ramble_gets_a_short_search_and_still_its_necessary_set():
    game = scripted_game(40, lambda context: "and so on " * 5 + str(context), budget=192)
    game.original = replace(game.original, ended=False)
    proof = proof_of(game)
    assert (proof.verdict, proof.sufficient, len(proof.necessary)) == ("undetermined", None, 1)
    assert "length limit" in proof.reason
    assert game.calls < 40


def test_an_answer_that_any_edit_changes_gets_a_short_search_unless_the_budget_is_large():
    game = scripted_game(30, str, budget=192)
    proof = proof_of(game)
    assert (proof.verdict, proof.sufficient, len(proof.necessary)) == ("undetermined", None, 1)
    assert "may be guessing" in proof.reason
    assert game.calls < 40
    assert proof_of(scripted_game(30, str, budget=2000)).sufficient == tuple(range(30))


def test_a_search_that_stalls_halfway_gives_up_too():
    game = scripted_game(30, lambda c: "yes" if {*range(0, 30, 2)} <= {*c} else str(c), budget=192)
    proof = proof_of(game)
    assert (proof.verdict, proof.sufficient_minimality) == ("undetermined", "cut_short")
    assert set(proof.sufficient) >= set(range(0, 30, 2))


@pytest.mark.parametrize("size", [30, 300])
def test_varied_wrong_answers_do_not_end_the_search_for_a_small_proof(size):
    for seed in range(40):
        needed = set(random.Random(seed).sample(range(size), 4))
        game = scripted_game(size, lambda c, n=needed: "yes" if n <= set(c) else str(c), budget=192)
        assert set(proof_of(game).sufficient or ()) == needed
    for needed in (range(size - 4, size), range(size - 1, size - 12, -3)):
        game = scripted_game(
            size, lambda c, n=needed: "yes" if {*n} <= {*c} else str(c), budget=192
        )
        assert set(proof_of(game).sufficient or ()) == set(needed)


def test_an_untested_link_leaves_the_verdict_undetermined():
    proof, _ = prove(needing({3}), budget=3)
    assert (proof.verdict, proof.sufficient, proof.linking) == ("undetermined", (3,), None)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    ("make", "most_calls"),
    [
        (lambda rng: chain(300, rng), 40),
        (lambda rng: chain(300, rng, alike=True), 40),
        (lambda rng: replace(chain(300, rng), answer="yes"), 40),
        (lambda rng: unhinted(300, [3], rng), 70),
        (lambda rng: unhinted(20, [4, 2], rng), 128),
    ],
)
def test_planted_proofs_are_found_within_their_calls(make, most_calls, seed):
    planted = make(random.Random(seed))
    document = planted.explain()
    assert planted.is_smallest(document["sufficient"])
    assert document["cost"]["calls"] <= most_calls


def test_recorded_games_get_a_minimum_set_in_few_calls(data):
    for game in recorded_games(data):
        document = game.explain(depth="quick")
        least = min(k.bit_count() for k, same in enumerate(game.game["same_answer"]) if same)
        assert len(document["sufficient"]) == least
        assert document["cost"]["calls"] <= 12
