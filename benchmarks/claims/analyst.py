"""A scripted analyst behind a large prompt, who needs more facts than its answer repeats.

It counts rows, adds them up, follows hops that it never names, applies a rule, reads any copy of a
fact, and varies its wording. It also invents, drops side details and refuses. Even seeds use one
set of wordings and were tuned on; odd seeds use another, whose counts reading often misses.
"""

import random
import re
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any

from benchmarks.claims.writer import REFUSAL, made_up_value
from kg_explain.generators.messages import Messages

# The relations, then for each claim the ways to word it.
TUNING = {
    "relations": ("operates", "owned by", "based in", "risk rating", "founded by", "paid"),
    "rule": "Rule {n}: a firm rated {level} must file a safety report every year.",
    "count": ("{s} operates {v} mills", "There are {v} mills that {s} operates"),
    "hops": ("{s} is ultimately controlled from {v}", "In the end, {s} is controlled from {v}"),
    "applied": ("{s} must file a yearly safety report", "{s} has to file a safety report yearly"),
    "stated": ("{v} founded {s}", "{s} was founded by {v}"),
    "sum": ("{s} paid {v} crowns in total", "In total, {s} paid {v} crowns"),
    "invented": ("{s} is famous for its kite festival",),
}
HELD_OUT = {
    "relations": ("supplies", "subsidiary of", "registered in", "credit grade", "led by", "lent"),
    "rule": "Article {n}: any borrower graded {level} needs a guarantor for new loans.",
    "count": ("{s} supplies {v} shops", "{s} is a supplier to {v} shops"),
    "hops": ("The group behind {s} has its seat in {v}", "{s} belongs to a group seated in {v}"),
    "applied": ("{s} needs a guarantor to borrow more", "A guarantor is required if {s} borrows"),
    "stated": ("{v} leads {s}", "{s} is headed by {v}"),
    "sum": ("Altogether {s} lent {v} crowns", "{s} lent a total of {v} crowns"),
    "invented": ("{s} keeps bees on its roof",),
}
_LEVELS = ("AMBER", "SLATE", "CORAL", "IVORY")
_FILLER = (
    "The road past {s} is busy on market days.",
    "Trade in the valley rose and fell with the weather.",
    "The county paper wrote about {s} from time to time.",
    "Carts left before dawn and came back after dark.",
)
_FACTS, _PASSAGES = 150, 36


@dataclass
class Analyst:
    """Call it with a prompt's messages. It needs one text of each list in `needs`."""

    seed: int
    tokens: int = 25_000
    calls: int = 0
    characters_read: int = 0
    needs: list[list[str]] = field(default_factory=list)

    def __post_init__(self) -> None:
        self._chance = random.Random(self.seed)
        self._words: dict[str, Any] = HELD_OUT if self.seed % 2 else TUNING
        self.subject = self._name("firm")
        self._rates = {name: self._chance.choice([1, 1, 0.8]) for name in self._words}
        self._rates |= {"count": 1, "invented": 0.6}

    def trace(self) -> dict[str, Any]:
        """The logged run, in which every claim was written."""
        evidence = self._evidence()
        system = "Answer from the context alone.\n\n" + "\n".join(e["text"] for e in evidence)
        question = f"Write a short report on {self.subject}."
        messages = [{"role": "system", "content": system}, {"role": "user", "content": question}]
        answer = self._write(system, everything=True)
        return {"question": question, "evidence": evidence, "messages": messages, "answer": answer}

    def __call__(self, messages: Messages) -> str:
        prompt = "\n".join(message.content for message in messages)
        self.calls += 1
        self.characters_read += len(prompt)
        return self._write(prompt)

    def conclusions(self, prompt: str) -> dict[str, object]:
        """The value of each claim that follows from a prompt."""
        rows, owner, seat, rated, chief, paid = self._words["relations"]

        def objects(subject: str, relation: str) -> list[str]:
            pattern = rf"{subject} (?:-> |is listed as ){relation}(?: ->)? ([^\n.]+)"
            return list(dict.fromkeys(re.findall(pattern, prompt)))

        top = self.subject
        while owners := objects(top, owner):
            top = owners[0]
        rules = [self._words["rule"].partition(":")[2].format(level=level) for level in _LEVELS]
        amounts = re.findall(rf'"firm": "{self.subject}", "crowns {paid}": (\d+)', prompt)
        found = {
            "count": len(objects(self.subject, rows)),
            "hops": top != self.subject and "".join(objects(top, seat)[:1]),
            "applied": rules[0] in prompt and _LEVELS[0] in objects(self.subject, rated),
            "stated": "".join(objects(self.subject, chief)[-1:]),
            "sum": amounts and f"{sum(map(int, amounts)):,}",
        }
        return {name: value for name, value in found.items() if value}

    def _write(self, prompt: str, *, everything: bool = False) -> str:
        if not (found := self.conclusions(prompt)):
            return REFUSAL
        said = [
            self._chance.choice(self._words[name]).format(s=self.subject, v=value)
            for name, value in {**found, "invented": ""}.items()
            if everything or self._chance.random() < self._rates[name]
        ]
        self._chance.shuffle(said)
        return f"## {self.subject}\n\n" + " ".join(f"{sentence}." for sentence in said)

    def _evidence(self) -> list[dict[str, Any]]:
        chance, items = self._chance, self._about(self.subject, _LEVELS[0])
        rule = self._words["rule"]
        rules = [{"text": rule.format(n=n + 3, level=level)} for n, level in enumerate(_LEVELS)]
        self.needs = [[item["text"]] for item in (*items, rules[0])]
        firms = [self.subject]
        while len(items) < _FACTS - _PASSAGES - len(rules):
            firms.append(self._name("firm"))
            items += self._about(firms[-1], chance.choice(_LEVELS))
        # Facts on the subject that no claim needs.
        idle = [_edge(self.subject, r, self._name("place")) for r in ("exports to", "born in") * 3]
        items = [*items[: _FACTS - _PASSAGES - len(rules) - len(idle)], *idle, *rules]
        length = (4 * self.tokens - sum(len(item["text"]) for item in items)) // _PASSAGES
        for number in range(_PASSAGES):
            firm, sentences = firms[number % len(firms)], []
            if number == 0:
                sentences.append("{subject} is listed as {predicate} {object}.".format(**items[0]))
            while sum(map(len, sentences)) + len(sentences) < length:
                sentences.insert(0, chance.choice(_FILLER).format(s=firm))
            items.append({"text": " ".join(sentences), "sources": [f"history-{number}.txt"]})
        self.needs[0].append(items[-_PASSAGES]["text"])
        chance.shuffle(items)
        return [{**item, "score": round(1 - at / len(items), 3)} for at, item in enumerate(items)]

    def _about(self, firm: str, level: str) -> list[dict[str, Any]]:
        chance = self._chance
        rows, owner, seat, rated, chief, paid = self._words["relations"]
        chain = [firm, *(self._name("firm") for _ in range(chance.randint(1, 3)))]
        payment = '{{"id": "P{}", "firm": "{}", "crowns {}": {}}}'.format
        amounts = chance.sample(range(1100, 9900), chance.randint(2, 4))
        return [
            _edge(firm, chief, self._name("name")),
            *(_edge(firm, rows, self._name("name")) for _ in range(chance.randint(4, 12))),
            *(_edge(first, owner, second) for first, second in pairwise(chain)),
            _edge(chain[-1], seat, self._name("place")),
            _edge(firm, rated, level),
            *({"text": payment(chance.randint(10, 99), firm, paid, amount)} for amount in amounts),
        ]

    def _name(self, kind: str) -> str:
        return made_up_value(kind, self._chance)


def _edge(subject: str, predicate: str, value: str) -> dict[str, Any]:
    triple = {"subject": subject, "predicate": predicate, "object": value}
    return {**triple, "text": " -> ".join(triple.values()), "sources": ["register.txt"]}
