"""The search for what claims need, with no hint of where the hidden facts are."""

import random

import pytest

from graph_store.facts import make_fact
from perturb.claims.log import MOST_PROMPTS, RunLog
from perturb.claims.needs import need_of
from perturb.claims.runs import ClaimRuns
from perturb.claims.tally import Sighting, Target
from perturb.games.game import Game
from perturb.games.oracle import Reply

FACTS = [make_fact(str(at), "is", "x" * (2400 if at % 4 == 0 else 60)) for at in range(150)]


class Hiding:
    """Makes each claim at its own rate, while one fact of each of its parts is there."""

    can_score = False

    def __init__(self, needs, read, rates, seed=0, deterministic=False):
        self.needs, self.rates, self.deterministic = needs, rates, deterministic
        self.targets = {at: Target(tuple((f,) for f in facts)) for at, facts in read.items()}
        self.count, self.chance, self.read = len(needs), random.Random(seed), 0

    def generate(self, contexts, fresh=False):
        return [Reply(self.write({int(fact.subject) for fact in facts})) for facts in contexts]

    def write(self, present):
        self.read += length(present)
        met = (at for at, parts in enumerate(self.needs) if all(present & {*p} for p in parts))
        return " ".join(str(at) for at in met if self.chance.random() < self.rates[at])

    def leads(self, claim):
        return dict.fromkeys(range(len(FACTS)), 0.004)

    def made(self, claim, answer, value=None):
        return Sighting(str(claim) in answer.split())

    def still_stated(self, claim, context):
        return False

    def comes_back(self, answer):
        return bool(answer)

    def refuses(self, answer):
        return not answer

    def fits(self, facts):
        return True


def length(context):
    return sum(len(FACTS[at].text) + 1 for at in context)


def searched(writer):
    game = Game(FACTS, writer, 114, original=Reply("logged"))
    runs = ClaimRuns(RunLog(game, length), writer)
    runs.run()
    runs.search.narrow()
    return runs.search


def unruly(seed):
    """A count, a claim with a hidden hop, one that reading misses, a side detail, an invention."""
    chance = random.Random(seed)
    rows, (stated, hop, detail, link) = (
        (short := chance.sample([at for at in range(150) if at % 4], 12))[:8],
        short[8:],
    )
    needs = [rows, [stated, hop], [link, chance.randrange(0, 150, 4)], [detail], []]
    parts = [[(fact,) for fact in facts] for facts in needs]
    writer = Hiding(parts, {0: rows, 1: [stated], 3: [detail]}, [1, 0.9, 1, 0.7, 0.6], seed)
    return writer, {fact for facts in needs for fact in facts}


def test_hidden_facts_are_found_and_no_needed_fact_is_cleared():
    credited = wrong = total = 0
    for seed in range(1, 24, 2):
        writer, truth = unruly(seed)
        search = searched(writer)
        needed = {fact for need in search.needs().values() for fact in need.needed}
        assert truth <= set(search.minimal() or range(150))
        assert writer.read <= MOST_PROMPTS * length(range(150))
        credited, wrong = credited + len(needed & truth), wrong + len(needed - truth)
        total += len(truth)
    assert credited >= 0.95 * total
    assert wrong <= 1


@pytest.mark.parametrize("deterministic", [True, False])
def test_of_two_hidden_copies_one_stays(deterministic):
    needs = [[(1,)], [(2,), (50, 121)], [(50,)]]
    search = searched(Hiding(needs, {0: [1], 1: [2]}, [1, 1, 1], deterministic=deterministic))
    assert search.minimal() == (1, 2, 50)


def test_a_proposed_fact_that_is_not_needed_is_cleared():
    search = searched(Hiding([[(1,), (2,)], [(3,)]], {0: [1, 2, 5, 6, 7], 1: [3]}, [1, 1]))
    assert search.minimal() == (1, 2, 3)
    assert [set(need.needed) for need in search.needs().values()] == [{1, 2}, {3}]


def test_a_likely_fact_is_not_credited_for_the_one_that_always_went_with_it():
    made, missed = [frozenset({1, 2, 3})] * 4, [frozenset({3})] * 6
    leads, kinds = {1: 0.5, 2: 0.001, 3: 0.01}, range(4)
    assert not need_of(made, missed, (), leads, kinds, deterministic=False).needed
    alone = [*missed, frozenset({2, 3})]
    assert need_of(made, alone, (), leads, kinds, deterministic=False).needed == {1}
