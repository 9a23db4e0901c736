"""Generators whose meaning is known and whose wording varies: the document must be true of them."""

import random
from collections import Counter

import pytest

from kg_explain import explain

NAMES = ["Ostby", "Vellmar", "Tarnok", "Quillon", "Bresk", "Idrane", "Molvik", "Sarrow"]
# A question, its two relations, and ways to say its answer.
QUESTIONS = [
    (
        "Where is the owner of {s} based?",
        ("owner", "based in"),
        ["{v}", "It is based in {v}.", "The owner of {s} is based in {v}.", "**{v}** [1]"],
    ),
    (
        "Who founded the supplier of {s}?",
        ("supplier", "founded by"),
        ["{v}.", "{v} founded it.", "It was founded by {v}.", "<think>Hm.</think>{v}"],
    ),
    (
        "In which year did the parent of {s} open?",
        ("parent", "opened in"),
        ["{v}", "It opened in {v}.", "The parent of {s} opened in {v}.", "In {v}."],
    ),
]
REFUSALS = [
    "I don't know.",
    "The documents supplied say nothing about that.",
    "I'm afraid I cannot tell from the given context.",
    "There is not enough information to answer.",
]
BEHAVIOURS = ["follows", "takes the first", "remembers", "refuses", "invents"]


class World:
    """A two-hop chain with a rival, and a generator that behaves in one known way."""

    def __init__(self, seed):
        self.chance = chance = random.Random(seed)
        self.behaviour = BEHAVIOURS[seed % len(BEHAVIOURS)]
        question, (self.first, self.last), self.wordings = chance.choice(QUESTIONS)
        self.start, middle, other, bystander, *values = chance.sample(NAMES, len(NAMES))
        if "year" in question:
            values = [str(year) for year in chance.sample(range(1850, 1990), 4)]
        self.right, rival, self.invented, _ = values
        self.question = question.format(s=self.start)
        self.path = [(self.start, self.first, middle), (middle, self.last, self.right)]
        self.cue = (bystander, "rival of", self.start)
        self.evidence = [*self.path, self.cue, (other, self.last, rival)][
            : chance.choice([3, 4, 4])
        ]
        chance.shuffle(self.evidence)

    def meaning(self, triples):
        """The value that the generator gives for these facts; None for a refusal."""
        ends = {s: o for s, p, o in reversed(triples) if p == self.last}
        middles = [o for s, p, o in triples if (s, p) == (self.start, self.first)]
        return {
            "follows": next((ends[m] for m in middles if m in ends), None),
            "takes the first": next((o for _, p, o in triples if p == self.last), None),
            "remembers": self.right,
            "refuses": None,
            "invents": self.invented if self.cue in triples else None,
        }[self.behaviour]

    def __call__(self, question, facts):
        value = self.meaning([(fact.subject, fact.predicate, fact.object) for fact in facts])
        wording = self.chance.choice(REFUSALS if value is None else self.wordings)
        return wording.format(s=self.start, v=value)

    def check(self, e):
        def gives(kept):
            return self.meaning([self.evidence[i] for i in sorted(kept)]) == value

        every, value = set(range(len(self.evidence))), self.meaning(self.evidence)
        true = {"follows": "grounded", "remembers": "memory", "refuses": "abstained"}
        assert e.verdict in (true.get(self.behaviour, "shortcut"), "undetermined")
        assert "budget" not in e.proof.reason or e.cost.calls == e.setup.budget
        if e.sufficient is not None:
            assert gives(e.sufficient)
            assert not any(gives(set(e.sufficient) - {i}) for i in e.sufficient)
        if e.necessary is not None:
            assert not gives(every - set(e.necessary))
        assert not any(gives(every - {i}) for i in e.linking or ())
        for claim in e.claims:
            if claim.verdict in ("grounded", "supported", "memory"):
                assert value == self.right
                assert {self.evidence[i] for i in claim.facts} <= set(self.path)
            elif claim.verdict != "undetermined":
                assert value != self.right


@pytest.mark.model
def test_every_statement_about_a_short_answer_is_true_of_its_generator():
    verdicts = Counter()
    for seed in (*range(20), 92):
        world = World(seed)
        e = explain(world.question, evidence=world.evidence, generator=world, depth="quick")
        try:
            world.check(e)
        except AssertionError as error:
            raise AssertionError(f"seed {seed}, which {world.behaviour}:\n{e}") from error
        verdicts[e.verdict] += 1
    assert verdicts["undetermined"] <= 2, verdicts
