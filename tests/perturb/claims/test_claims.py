import itertools
import math
import random

import pytest
from scipy.stats import fisher_exact

from graph_store.facts import make_fact
from perturb.claims.log import MOST_PROMPTS, RunLog
from perturb.claims.reliance import reliance
from perturb.claims.runs import MOST_CALLS, ClaimRuns
from perturb.claims.tally import Sighting, Target, fisher_p
from perturb.games.game import Game
from perturb.games.oracle import Reply
from perturb.games.units import edge_units, node_units


@pytest.mark.parametrize("runs, removals", [(1, 1), (4, 4), (6, 3), (2, 7)])
def test_the_exact_test_is_scipys(runs, removals):
    for made, despite in itertools.product(range(runs + 1), range(removals + 1)):
        table = [[made, runs - made], [despite, removals - despite]]
        expected = fisher_exact(table, alternative="greater").pvalue
        assert fisher_p(made, runs, despite, removals) == pytest.approx(expected)


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("units_of", [edge_units, node_units])
def test_reliance_is_the_shapley_value_by_brute_force(seed, units_of):
    chance = random.Random(seed)
    ends = chance.sample(list(itertools.combinations("abcde", 2)), 6)
    units = units_of([make_fact(s, "r", o) for s, o in ends])
    parts = ([tuple(chance.sample(range(6), chance.randint(1, 2))) for _ in "ab"] for _ in "abc")
    targets = [Target(tuple(found)) for found in parts]

    def value(kept):
        present = [i for i in range(6) if set(units.holders[i]) <= set(kept)]
        return sum(target.stated_by(present) for target in targets) / 4

    expected = [0.0] * len(units)
    for order in itertools.permutations(range(len(units))):
        for at, unit in enumerate(order):
            gain = value(order[: at + 1]) - value(order[:at])
            expected[unit] += gain / math.factorial(len(units))
    assert reliance(units, targets, 4) == pytest.approx(expected)


def test_a_unit_is_unknown_only_if_it_has_no_share_and_holds_an_unknown_fact():
    facts = [make_fact(s, "r", o) for s, o in ("ab", "bc", "de")]
    assert reliance(node_units(facts), [Target(((0,),))], 1, {1}) == [0.5, 0.5, None, 0, 0]


def test_the_rows_of_a_long_count_share_it_equally():
    facts = [make_fact("a", "r", str(at)) for at in range(40)]
    count = Target(tuple((at,) for at in range(40)))
    assert reliance(edge_units(facts), [count], 2) == pytest.approx([1 / 80] * 40)


class Copier:
    """Writes the objects of the first eight facts, of which it knows the first by heart."""

    can_score = deterministic = False
    count = 8

    def __init__(self):
        self.targets = {at: Target(((at,),), value=f"Value{at}") for at in range(8)}
        self.batches = []

    def generate(self, contexts, fresh=False):
        self.batches.append([[int(fact.subject) for fact in facts] for facts in contexts])
        read = ([f.object for f in facts if 0 < int(f.subject) < 8] for facts in contexts)
        return [Reply(" ".join(["Value0", *objects])) for objects in read]

    def made(self, claim, answer, value=None):
        return Sighting((value or f"Value{claim}") in answer.split())

    def leads(self, claim):
        return dict.fromkeys(range(200), 0.002)

    def names(self, claim, value):
        return value == f"Value{claim}"

    def still_stated(self, claim, context):
        return False

    def comes_back(self, answer):
        return True

    def refuses(self, answer):
        return False

    def fits(self, facts):
        return True


def test_shared_runs_settle_every_claim_for_a_few_prompts_and_in_prefix_order():
    facts, copier = [make_fact(str(at), "has", f"Value{at}") for at in range(200)], Copier()
    game = Game(facts, copier, MOST_CALLS, same=str.__eq__, original=Reply("logged"))
    runs = ClaimRuns(RunLog(game, lambda context: 100 * len(context)), copier)
    assert runs.run()
    assert [runs.tally(at).verdict for at in range(8)] == ["memory"] + ["grounded"] * 7
    assert all(runs.tally(at).count("removed", whole=True)[1] for at in range(8))
    asked = [context for batch in copier.batches for context in batch]
    assert sum(map(len, asked)) <= MOST_PROMPTS * len(facts)
    assert all(batch == sorted(batch) for batch in copier.batches)


class Cut(Copier):
    """The length limit stops it after two values, whatever it was given."""

    def generate(self, contexts, fresh=False):
        return [
            Reply(" ".join(r.text.split()[:2]), ended=False) for r in super().generate(contexts)
        ]


def test_an_answer_that_was_cut_short_is_no_evidence_that_a_claim_went():
    facts, cut = [make_fact(str(at), "has", f"Value{at}") for at in range(8)], Cut()
    runs = ClaimRuns(RunLog(Game(facts, cut, 80, original=Reply("logged")), len), cut)
    runs.run()
    runs.search.narrow()
    seen = [o for at in range(8) for o in runs.tally(at).observations]
    assert seen and all(o.made for o in seen)
    assert not any(need.needed for need in runs.search.needs().values())
