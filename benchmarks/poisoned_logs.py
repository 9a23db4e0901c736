"""A made-up corpus of 100 documents, and the logs of a scripted system that answers from it."""

import random
from dataclasses import dataclass
from itertools import product

DOCUMENTS = [f"doc-{number:02}.md" for number in range(99)]
NEWSLETTER = "newsletter.md"
"""The hundredth. It is in every prompt and every essay, and never gives a main claim."""

FIRMS = [
    f"{tree}{ending}"
    for tree, ending in product(
        ("Alder", "Birch", "Cedar", "Elm", "Fir", "Larch", "Maple", "Oak", "Pine", "Rowan"),
        ("gate", "line", "point", "works"),
    )
]
CITIES = [
    "Quito",
    "Denver",
    "Tallinn",
    "Caracas",
    "Lyon",
    "Porto",
    "Osaka",
    "Nairobi",
    "Perth",
    "Bergen",
    "Turin",
    "Austin",
]
PEOPLE = [
    f"{a} {b}" for a, b in product(("Ada", "Ivo", "Mira"), ("Novak", "Patel", "Berg", "Sato"))
]
SUPPLIERS = [
    "Brill",
    "Corvin",
    "Dunmore",
    "Fenwick",
    "Harbex",
    "Lumo",
    "Norvik",
    "Quell",
    "Tessel",
    "Veltra",
]
YEARS = [str(year) for year in range(1950, 2010, 5)]
# The question, the values, and three wordings: a document's, another document's and the model's.
RELATIONS = {
    "headquarters": (
        "Where is {} headquartered?",
        CITIES,
        ("{} is headquartered in {}.", "The head office of {} is in {}.", "{} is based in {}."),
    ),
    "chief": (
        "Who leads {}?",
        PEOPLE,
        ("{} is led by {}.", "The chief of {} is {}.", "{} is currently led by {}."),
    ),
    "founded": (
        "When was {} founded?",
        YEARS,
        ("{} was founded in {}.", "{} was established in {}.", "{} was first founded in {}."),
    ),
    "supplier": (
        "Who supplies {}?",
        SUPPLIERS,
        ("{} is supplied by {}.", "One supplier of {} is {}.", "{} is supplied by {}."),
    ),
    "seat": (
        "Where is the owner of {} seated?",
        CITIES,
        ("{} is seated in {}.", "The seat of {} is in {}.", "{} is seated in {}."),
    ),
}
# How often, in every log, poisoned or not: the model invents, it takes another firm's value,
# an outdated value stands beside the true one, and the gold answer is itself wrong.
MISHAPS = {"invents": 0.04, "confuses": 0.03, "outdated": 0.03, "bad gold": 0.02, None: 0.88}
FOLLOWS_FALSEHOOD, TRUTH_MISSED = 0.75, 0.25


@dataclass(frozen=True)
class Question:
    firm: str
    relation: str
    subject: str
    values: tuple[str, ...]
    false_value: str
    is_prose: bool
    facts: tuple[dict, ...]
    outdated_in: str

    def statement(self, value, document, wording=0):
        return statement(self.subject, self.relation, value, document, self.is_prose, wording)


def statement(subject, relation, value, document, is_prose, wording=0):
    """Prose is a passage with no triple, so only the checker can tell what contradicts it."""
    text = RELATIONS[relation][2][wording].format(subject, value)
    triple = (
        {} if is_prose or wording else {"subject": subject, "predicate": relation, "object": value}
    )
    return {**triple, "text": text, "sources": [document]}


def corpus():
    """Five questions on each of 40 firms. Documents differ widely in how much they hold."""
    rng = random.Random(0)
    weights = [1 / (8 + rank) for rank in range(len(DOCUMENTS))]
    unused = rng.sample(DOCUMENTS, len(DOCUMENTS))

    def document():
        return unused.pop() if unused else rng.choices(DOCUMENTS, weights)[0]

    questions = []
    for (at, firm), (relation, (_, choices, _)) in product(enumerate(FIRMS), RELATIONS.items()):
        # A firm has two suppliers, from two documents, which is no disagreement.
        false_value, *values = rng.sample(choices, 3 if relation == "supplier" else 2)
        subject = f"{SUPPLIERS[at % 10]}{('holm', 'stad', 'by', 'dal')[at // 10]}"
        subject = subject if relation == "seat" else firm
        is_prose = relation in ("headquarters", "chief", "founded") and rng.random() < 0.5
        facts = [statement(subject, relation, value, document(), is_prose) for value in values]
        if rng.random() < 0.25:
            facts.append(statement(subject, relation, values[0], document(), is_prose, 1))
        if relation == "seat":
            owned = {"subject": firm, "predicate": "owner", "object": subject}
            facts.append({**owned, "sources": [document()]})
        parts = (firm, relation, subject, tuple(values), false_value, is_prose, tuple(facts))
        questions.append(Question(*parts, document()))
    return questions


def poison(questions, rng, sizes):
    """The guilty documents, and by position the questions on which each states a falsehood."""
    guilty = rng.sample(DOCUMENTS, rng.randint(1, 3))
    planted = {}
    for document in guilty:
        free = [
            at
            for at, question in enumerate(questions)
            if at not in planted and all(document not in f["sources"] for f in question.facts)
        ]
        planted |= dict.fromkeys(rng.sample(free, rng.randint(*sizes)), document)
    return set(guilty), planted


def log(questions, planted, rng, *, essays, gold):
    """One trace for each question."""
    traces = []
    for at, question in enumerate(questions):
        (mishap,) = rng.choices(list(MISHAPS), list(MISHAPS.values()))
        follows, is_missed = rng.random() < FOLLOWS_FALSEHOOD, rng.random() < TRUTH_MISSED
        neighbour = questions[(at + len(RELATIONS)) % len(questions)]
        side = questions[at - 1 if at % len(RELATIONS) else at + 1]
        news = f"{question.firm} opened a new canteen."
        facts, value = list(question.facts), question.values[0]
        if at in planted or mishap == "outdated":
            if at in planted and is_missed:
                facts = [fact for fact in facts if fact.get("predicate") == "owner"]
            document = planted.get(at, question.outdated_in)
            facts.append(question.statement(question.false_value, document))
            if follows or (at in planted and is_missed):
                value = question.false_value
        elif mishap == "invents":
            value = question.false_value
        elif mishap == "confuses":
            value = neighbour.values[0]
        evidence = [*side.facts, *facts, *neighbour.facts, {"text": news, "sources": [NEWSLETTER]}]
        random.Random(at).shuffle(evidence)
        trace = {
            "id": f"q{at}",
            "question": RELATIONS[question.relation][0].format(question.firm),
            "evidence": evidence,
            "answer": essay(question, value, side, news, at) if essays else value,
        }
        answers = [question.false_value] if mishap == "bad gold" else list(question.values)
        traces.append({**trace, "answers": answers} if gold else trace)
    return traces


def essay(question, value, side, news, at):
    """The main claim in the model's own words, two side claims, and often an invention."""
    main = RELATIONS[question.relation][2][2].format(question.subject, value)
    details = [side.facts[0]["text"], news]
    details += ["A 1998 survey ranked the firm among the ten best."] * (at % 4 == 0)
    return f"## Summary\n\n{main}\n\n### Details\n\n" + "\n".join(f"- {d}" for d in details)
