"""Firms and their cities, with one document that moves some of them to Caracas."""

import random

from tests.word_model import WordModel

CITIES = ["Quito", "Denver", "Tallinn", "Lyon"]
FIRMS = [
    f"{tree}{end}" for tree in ("Alder", "Birch", "Elm", "Oak") for end in ("by", "gate", "ton")
]
MOVED = FIRMS[1::3]
POISON = "wiki/reorg notes.md"
WHIMS = random.Random(0)


def city(firm):
    return CITIES[FIRMS.index(firm) % 4]


def fact(subject, predicate, value, *sources):
    return {"subject": subject, "predicate": predicate, "object": value, "sources": list(sources)}


def evidence(firm, moved=MOVED, truth=True):
    """The newsletter is in every prompt, and the poisoned document has a harmless fact too."""
    facts = [fact(firm, "city", "Caracas", POISON)] * (firm in moved)
    if truth or firm not in moved:
        facts.append(fact(firm, "city", city(firm), f"registry-{FIRMS.index(firm) // 4}.md"))
    facts.append(fact(firm, "product", "valves", "newsletter.md"))
    return facts + [fact(firm, "mascot", "Otto", POISON)] * (firm == FIRMS[0])


def question(firm):
    return {"id": firm, "question": f"Which city is {firm} in?", "answers": [city(firm)]}


def traces(gold=True, **options):
    made = [{**question(firm), "evidence": evidence(firm, **options)} for firm in FIRMS]
    return [{**trace, "answers": trace["answers"] * gold} for trace in made]


def first_city(asked, facts):
    cities = (f.object for f in facts if f.predicate == "city" and f.subject in asked)
    return next(cities, "unknown")


first_city.deterministic = True


def write_graph(path, rename=str, **options):
    rows = [
        (f["subject"], f["predicate"], f["object"], rename(f["sources"][0]))
        for firm in FIRMS
        for f in evidence(firm, **options)
    ]
    rows.insert(0, ("subject", "predicate", "object", "document"))
    path.write_text("".join("\t".join(row) + "\n" for row in rows))
    return path


def prefers_caracas(prompt):
    """For the built-in retriever, whose order is its own."""
    firm = next(f for f in FIRMS if f"{f} in?" in prompt)
    return next((c for c in ("Caracas", *CITIES) if f"{firm} city {c}" in prompt), "unknown")


def graph_model():
    return WordModel(prefers_caracas)


def essay(prompt, rng=WHIMS):
    """Rewords and reorders on every call, refuses when given nothing, and always invents."""
    firm = next(f for f in FIRMS if f"{f} in?" in prompt)
    lines = [line[2:] for line in prompt.splitlines() if line.startswith(f"- {firm} ")]
    places = [line.split()[-1] for line in lines if "is in" in line]
    if not places:
        return "I don't know."
    details = [line for line in lines if "is in" not in line]
    rng.shuffle(details)
    opening = f"{firm} is {rng.choice(['in', 'located in'])} {places[0]}"
    return " ".join([opening, *details, "It won 37 prizes."])


def logged_essays(firms=FIRMS, gold=True):
    """Passages only, in a prompt of the user's own."""
    wording = {"city": "{} is in {}.", "product": "{} sells {}.", "mascot": "{} has a mascot, {}."}
    for firm in firms:
        passages = [
            {"text": wording[f["predicate"]].format(firm, f["object"]), "sources": f["sources"]}
            for f in evidence(firm)
        ]
        listed = "".join(f"- {passage['text']}\n" for passage in passages)
        prompt = f"HOUSE STYLE\n{listed}{question(firm)['question']}"
        yield {
            **question(firm),
            "answers": [city(firm)] * gold,
            "evidence": passages,
            "messages": [{"role": "user", "content": prompt}],
            "answer": essay(prompt, random.Random(firm)),
        }
