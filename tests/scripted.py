"""Scripted generators, for games whose answers are known."""

from graph_store.facts import make_fact
from kg_explain.answers.reader import same_text
from perturb.games.game import Game
from perturb.games.oracle import Oracle, Reply, Score
from perturb.games.paths import named_nodes, reached
from perturb.proofs.proof import find_proof


class ScriptedOracle(Oracle):
    """Answers from functions of the facts' indices, in prompt order; an added fact is itself."""

    can_score = deterministic = False

    def __init__(self, facts, answer, value=None, deterministic=True):
        self.index = {fact.id: position for position, fact in enumerate(facts)}
        self.answer, self.value = answer, value
        self.can_score = value is not None
        self.deterministic = deterministic

    def generate(self, contexts, *, fresh=False):
        return [Reply(self.answer(self._indices(facts))) for facts in contexts]

    def score(self, contexts, answer):
        return [Score(self.value(self._indices(facts))) for facts in contexts]

    def _indices(self, facts):
        return tuple(self.index.get(fact.id, fact) for fact in facts)


def unrelated_facts(count):
    return [make_fact(f"s{i}", f"p{i}", f"o{i}") for i in range(count)]


def scripted_game(facts, answer, value=None, budget=10**6, deterministic=True):
    """A game over `facts`, or over that many unrelated ones."""
    facts = unrelated_facts(facts) if isinstance(facts, int) else facts
    return Game(facts, ScriptedOracle(facts, answer, value, deterministic), budget, same=same_text)


class PathJudge:
    """Knows no language: facts state an answer if they join the topic to it, or it is no node."""

    def __init__(self, facts, topic):
        self.facts, self.topic = facts, topic

    def refuses(self, answer):
        return not answer

    def states(self, chosen, answer):
        joined = reached([self.facts[index] for index in chosen], self.topic)
        return named_nodes(self.facts, answer).keys() <= joined

    def path_through(self, chosen, answer):
        return None

    def left_in_prompt(self, answer):
        return None


def proof_of(game, question="?", topic=()):
    return find_proof(game, question, topic, PathJudge(game.facts, topic))
