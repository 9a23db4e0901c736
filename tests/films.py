"""A small question whose proof is known: a two-hop chain among decoys."""

QUESTION = "Where was the director of Ronnie Rocket born?"
EVIDENCE = [
    ("Ronnie Rocket", "director", "David Lynch"),
    ("Ronnie Rocket", "genre", "comedy"),
    ("Tim Burton", "place of birth", "Burbank"),
    ("David Lynch", "place of birth", "Missoula"),
    ("David Lynch", "occupation", "painter"),
]
CHAIN = [0, 3]


def walk(question, facts):
    """Follows director, then place of birth; without either hop it guesses."""
    objects = {(fact.subject, fact.predicate): fact.object for fact in facts}
    director = objects.get(("Ronnie Rocket", "director"))
    return objects.get((director, "place of birth"), "Los Angeles")


def essay(question, facts):
    """Invents one claim, remembers one, and reads the two hops."""
    objects = {(fact.subject, fact.predicate): fact.object for fact in facts}
    sentences = ["Cinema is a young art.", "Ronnie Rocket is a comedy."]
    if director := objects.get(("Ronnie Rocket", "director")):
        sentences.append(f"It was directed by {director}.")
    if place := objects.get((director, "place of birth")):
        sentences.append(f"He was born in {place}.")
    return " ".join(sentences)


class Recording:
    """A generator that keeps what it was asked, and is known not to vary."""

    deterministic = True

    def __init__(self, answer=walk):
        self.answer = answer
        self.asked = []

    def __call__(self, question, facts):
        self.asked.append(tuple(fact.text for fact in facts))
        return self.answer(question, facts)


class Scoring(Recording):
    def score(self, question, facts, answer):
        self.asked.append(tuple(fact.text for fact in facts))
        return -0.1 if self.answer(question, facts) == answer else -6.1
