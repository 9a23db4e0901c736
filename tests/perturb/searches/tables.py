"""Games given as a table of answers, and what brute force finds in them."""

import json
import random
from itertools import combinations

from graph_store.facts import Source, make_fact
from perturb.games.paths import named_nodes, path_units
from perturb.games.units import edge_units, node_units, relation_units, source_units
from perturb.searches.heuristic import SearchHeuristic
from tests.scripted import scripted_game

SHARED_GAMES = range(8)
LEVELS = ["edge", "node", "path", "relation", "source"]


class Table:
    """Facts, and the answer for each subset of them by bit mask."""

    def __init__(self, facts, answers, question="What of n0?", values=None):
        self.facts, self.answers, self.question, self.values = facts, answers, question, values
        self.answer = answers[-1]
        self.topic = list(named_nodes(facts, question))

    def answer_to(self, context):
        return self.answers[sum(1 << index for index in context)]

    def game(self, budget=10**6):
        value = self.values and (lambda context: self.values[sum(1 << i for i in context)])
        return scripted_game(self.facts, self.answer_to, value, budget)

    def heuristic(self):
        weights = [1 / (1 + index) for index in range(len(self.facts))]
        return SearchHeuristic(self.facts, self.question, self.topic, weights)

    def units(self, level="edge"):
        if level == "path":
            return path_units(self.facts, self.topic, limit=7)
        make = {"edge": edge_units, "node": node_units, "relation": relation_units}
        return make.get(level, source_units)(self.facts)


def random_table(seed, size=6):
    """Even seeds are monotone; odd ones have a fifth of their answers redrawn."""
    draw = random.Random(seed)
    triples = set()
    while len(triples) < size:
        subject, other = draw.sample(range(5), 2)
        triples.add((f"n{subject}", f"p{draw.randrange(4)}", f"n{other}"))
    facts = [
        make_fact(*triple, sources=[Source(f"d{d}") for d in draw.sample(range(5), 2)])
        for triple in sorted(triples)
    ]
    proofs = [
        sum(1 << fact for fact in draw.sample(range(size), draw.randint(1, 3)))
        for _ in range(draw.randint(1, 4))
    ]
    answers = [
        "n1" if any(mask & proof == proof for proof in proofs) else f"n{2 + mask % 2}"
        for mask in range(2**size)
    ]
    if seed % 2:
        answers = [f"n{draw.randint(1, 4)}" if draw.random() < 0.2 else a for a in answers]
    return Table(facts, answers)


def shared_table(data, number):
    game = json.loads(sorted((data / "games").glob("*.json"))[number].read_text())
    answers = [game["answer"] if same else "something else" for same in game["same_answer"]]
    facts = [make_fact(*triple) for triple in game["facts"]]
    return Table(facts, answers, game["question"], game["log_prob"])


def subsets(count):
    return [frozenset(c) for size in range(count + 1) for c in combinations(range(count), size)]


def minimal(sets):
    sets = set(sets)
    return {one for one in sets if not any(other < one for other in sets)}


def brute_rules(count, passes):
    failures = [choice for choice in subsets(count) if not passes(choice)]
    return minimal(s for s in subsets(count) if not any(s <= failure for failure in failures))
