"""A scripted pipeline with one planted fault for each question that should go wrong."""

import os
import time

FILMS = ["Alpha", "Beta", "Gamma", "Delta", "Omega", "Sigma", "Kappa", "Theta"]
GRAPH = [
    *((film, "director", "Lynch") for film in FILMS),
    *((film, "genre", "drama") for film in FILMS),
    ("Lynch", "born in", "Missoula"),
    ("Burton", "born in", "Burbank"),
]


def question(film, **more):
    return {
        "id": film,
        "question": f"Where was the director of {film} born?",
        "answers": ["Missoula"],
        "gold_facts": [[film, "director", "Lynch"], ["Lynch", "born in", "Missoula"]],
        **more,
    }


def retrieve(asked):
    film = next(word for word in asked.split() if word in FILMS)
    triples = [(film, "genre", "drama"), (film, "director", "Lynch"), GRAPH[-1], GRAPH[-2]]
    if film == "Delta" or asked.startswith("Say"):
        triples.pop()
    keys = ("subject", "predicate", "object")
    return [
        {**dict(zip(keys, t, strict=True)), "score": 1 - rank / 10, "sources": [f"{t[1]}.md"]}
        for rank, t in enumerate(triples)
    ]


def answer(asked, facts):
    objects = {fact.object for fact in facts}
    if "Omega" in asked:
        return "Paris"
    if "Sigma" in asked:
        return "Missoula"
    if "Kappa" in asked:
        return "Burbank" if "Burbank" in objects else "nowhere"
    if "Theta" in asked:
        return "Boston" if "drama" in objects else "nowhere"
    return "Missoula" if {"Lynch", "Missoula"} <= objects else "nowhere"


answer.deterministic = True


class Logging:
    """Writes which process took each question, and can be slowed so that a test may stop it."""

    deterministic = True

    def __init__(self, log, pause=0.0):
        self.log, self.pause = str(log), pause

    def __call__(self, asked, facts):
        if len(facts) == 4:
            with open(self.log, "a") as log:  # noqa: PTH123
                log.write(f"{os.getpid()} {asked}\n")
            time.sleep(self.pause)
        return answer(asked, facts)


def traces(count):
    asked = (question(FILMS[n % 3], id=f"q{n}") for n in range(count))
    return [
        {**q, "question": f"{q['question']} #{q['id']}", "evidence": retrieve(q["question"])}
        for q in asked
    ]
