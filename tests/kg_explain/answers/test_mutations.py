"""Seeded pairs of a claim and its evidence. A true one is spoilt in one way, and must not pass."""

import json
import random

import pytest

from tests.kg_explain.answers.cases import read

pytestmark = pytest.mark.model

# None of these names or sentences is in the adapter's training data.
RELATIONS = [
    ("AUDITS", "{} audits {}.", "{} does not audit {}."),
    ("LENT_MONEY_TO", "{} lent money to {}.", "{} never lent money to {}."),
    ("insures", "{} is the insurer of {}.", "{} is not the insurer of {}."),
    ("sued", "{} took {} to court.", "{} did not take {} to court."),
]
SEEDS = range(4)


class Firms:
    def __init__(self, seed):
        chance = self.chance = random.Random(seed)
        stems = chance.sample(["Brov", "Calt", "Dremm", "Fisk", "Gorl", "Jusp", "Kwen", "Plor"], 8)
        self.names = [stem + chance.choice(["ina", "ex", "olt", "ury"]) for stem in stems]
        a, b, c, d, *_ = self.names
        (key, says, denies), (other_key, other_says, _) = (RELATIONS * 2)[seed : seed + 2]
        staff, next_staff, year = (chance.randrange(n, n + 90) for n in (210, 410, 1905))
        self.question = f"Tell me about {a}."
        self.evidence = [
            (a, key, f"{b} North"),
            (a, other_key, c),
            (c, "based in", d),
            (c, "founded", str(year)),
            json.dumps({"firm": a, "staff": staff, "vans": 14}),
            json.dumps({"firm": c, "staff": next_staff, "vans": 31}),
        ]
        self.true = {
            says.format(a, f"{b} North"): [0],
            f"{a} has {staff} staff.": [4],
            f"{c} is based in {d}.": [2],
            f"{c} was founded in {year}.": [3],
        }
        self.false = {
            "negated": denies.format(a, f"{b} North"),
            "other relation": other_says.format(a, f"{b} North"),
            "ends swapped": says.format(f"{b} North", a),
            "one word": says.format(a, f"{b} South"),
            "one digit": f"{a} has {staff + 1} staff.",
            "next row": f"{a} has {next_staff} staff.",
            "next column": f"{a} has {staff} vans.",
            "linked entity's place": f"{a} is based in {d}.",
            "linked entity's year": f"{a} was founded in {year}.",
        }

    def claims(self, sentences, evidence=None):
        return read(self.question, evidence or self.evidence, "\n\n".join(sentences)).claims


@pytest.mark.parametrize("seed", SEEDS)
def test_the_true_claims_pass_by_their_own_facts(seed):
    firms = Firms(seed)
    found = {claim.text: (claim.verdict, claim.facts) for claim in firms.claims(firms.true)}
    assert found == {text: ("supported", facts) for text, facts in firms.true.items()}


@pytest.mark.parametrize("seed", SEEDS)
def test_no_mutation_stays_supported(seed):
    firms = Firms(seed)
    claims = zip(firms.false, firms.claims(firms.false.values()), strict=True)
    assert [way for way, claim in claims if claim.verdict == "supported"] == []


@pytest.mark.parametrize("seed", SEEDS)
def test_reordering_or_padding_the_evidence_changes_no_verdict(seed):
    firms = Firms(seed)
    sentences = [*firms.true, *firms.false.values()]
    padding = [(f"{name} Bay", "depth in fathoms", "700") for name in firms.names[4:]]
    padding += [
        f"Gulls nest on rock {n} each spring, out of reach of foxes." for n in range(50, 70)
    ]
    expected = [claim.verdict for claim in firms.claims(sentences)]
    for evidence in (firms.evidence, [*firms.evidence, *padding]):
        shuffled = firms.chance.sample(evidence, len(evidence))
        assert [claim.verdict for claim in firms.claims(sentences, shuffled)] == expected


@pytest.mark.parametrize(
    ("fact", "question", "answer"),
    [
        (("Dune", "starring", "Kyle MacLachlan"), "Who directed Dune?", "Kyle MacLachlan"),
        (("Lumo", "acquired", "Harbex"), "Who acquired Lumo?", "Harbex"),
        (("Vaxol", "treats", "Hepatitis B"), "What does Vaxol treat?", "Hepatitis A"),
        (("Lumo", "based in", "West Virginia"), "Where is Lumo based?", "Virginia"),
        ("Lumo is in Ostby.", "Where is Lumo?", "Lumo is not in Ostby."),
    ],
)
def test_a_short_answer_that_only_looks_like_its_fact(fact, question, answer):
    assert read(question, [fact], answer).verdict != "supported"
