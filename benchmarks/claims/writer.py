"""A scripted essay writer behind a large prompt, whose true behaviour on each claim is known.

It paraphrases, varies its side details, invents, remembers, contradicts and refuses. The prompt
has LightRAG's layout, and holds most facts three times: as an edge, in a description and in a
passage. Even seeds use one set of wordings and were tuned on; odd seeds use another.
"""

import json
import random
import re
from dataclasses import dataclass, field
from typing import Any

from kg_explain.generators.messages import Messages

# For each relation: its kind of value, how the evidence words it, and how the writer may.
TUNING = {
    "founded by": ("name", "{s} was founded by {v}",
        "{v} founded {s}", "The founder of {s} is {v}"),
    "based in": ("place", "{s} is based in {v}",
        "{s} has its headquarters in {v}", "It is based in {v}"),
    "opened in": ("year", "{s} opened in {v}",
        "{s} first opened its doors in {v}", "It opened in {v}"),
    "employs": ("count", "{s} employs {v} people",
        "{s} has {v} employees", "It has a staff of {v}"),
    "owned by": ("firm", "{s} is owned by {v}",
        "{v} owns {s}", "The owner of {s} is {v}"),
    "led by": ("name", "{s} is led by {v}",
        "{v} leads {s}", "It is headed by {v}"),
    "buys from": ("firm", "{s} buys wool from {v}",
        "{v} sells wool to {s}", "It gets wool from {v}"),
    "exports to": ("place", "{s} exports cloth to {v}",
        "{s} ships its cloth to {v}", "It sends cloth to {v}"),
    "audited by": ("firm", "{s} is audited by {v}",
        "{v} audits {s}", "Its auditor is {v}"),
    "rebuilt in": ("year", "{s} was rebuilt in {v}",
        "In {v}, {s} was rebuilt", "It was reconstructed in {v}"),
    "operates": ("count", "{s} operates {v} looms",
        "{s} runs {v} looms", "It has {v} looms in operation"),
    "designed by": ("name", "{s} was designed by {v}",
        "{v} designed {s}", "Its designer was {v}"),
}  # fmt: skip
HELD_OUT = {
    "started by": ("name", "{s} was started by {v}",
        "{v} set up {s}", "It was established by {v}"),
    "stands in": ("place", "{s} stands in {v}",
        "{s} is located in {v}", "You will find {s} in {v}"),
    "licensed in": ("year", "{s} was licensed in {v}",
        "{s} received its licence in {v}", "It has been licensed since {v}"),
    "trains": ("count", "{s} trains {v} apprentices",
        "{v} apprentices train at {s}", "It teaches {v} apprentices"),
    "bought by": ("firm", "{s} was bought by {v}",
        "{v} acquired {s}", "It was purchased by {v}"),
    "chaired by": ("name", "{s} is chaired by {v}",
        "{v} chairs {s}", "The chair of {s} is {v}"),
    "insured by": ("firm", "{s} is insured by {v}",
        "{v} insures {s}", "Its insurer is {v}"),
    "has depot in": ("place", "{s} keeps a depot in {v}",
        "{s} maintains a depot at {v}", "There is a {s} depot in {v}"),
    "competes with": ("firm", "{s} competes with {v}",
        "{v} is a competitor of {s}", "It is in competition with {v}"),
    "flooded in": ("year", "{s} was flooded in {v}",
        "A flood hit {s} in {v}", "It suffered a flood in {v}"),
    "owns": ("count", "{s} owns {v} barges",
        "{s} has a fleet of {v} barges", "{v} barges belong to {s}"),
    "painted by": ("name", "{s} was painted by {v}",
        "{v} made a painting of {s}", "The artist {v} painted {s}"),
}  # fmt: skip
INVENTIONS = (
    "{s} once supplied sails to the Danish navy",
    "{s} is famous for its annual kite festival",
    "A fire destroyed the archive of {s}",
    "{s} keeps bees on its roof",
)
REFUSAL = "I'm sorry, but the context does not contain enough information to answer that."
_VALUES = {"year": r"\d+", "count": r"\d+"}
_NAME = r"[A-Z][a-z]+(?: [A-Z][a-z]+)?"
_FILLER = (
    "The road past {s} is busy on market days",
    "Visitors to {s} often remark on the noise",
    "Records of {s} are kept in a locked cabinet",
    "Trade in the valley rose and fell with the weather",
    "The county paper wrote about {s} from time to time",
    "Carts left before dawn and came back after dark",
)


@dataclass
class Writer:
    """Call it with a prompt's messages. `truth` has the right verdict of each sentence written."""

    seed: int
    tokens: int = 25_000
    calls: int = 0
    characters_read: int = 0
    truth: dict[str, str] = field(default_factory=dict)

    def __post_init__(self) -> None:
        chance = self._chance = random.Random(self.seed)
        self._relations = HELD_OUT if self.seed % 2 else TUNING
        self.subject = self._value("firm")
        self._values = {name: self._value(kind) for name, (kind, *_) in self._relations.items()}
        told = chance.sample(list(self._relations), chance.randint(9, 12))
        *self._read, first, second, self._wrong = told
        self._remembered = [first, second]
        # Side details come and go.
        self._rates = {name: chance.choice([1, 1, 0.8, 0.6]) for name in told} | {told[0]: 1}
        self._inventions = chance.sample(INVENTIONS, chance.randint(1, 3))
        self._wrong_value = self._value(self._relations[self._wrong][0])

    def trace(self) -> dict[str, Any]:
        """The logged run, in which every detail was written."""
        evidence = self._evidence()
        lines = "\n".join(item["text"] for item in evidence)
        system = f"Answer from the context alone. If it has no answer, say so.\n\n{lines}"
        question = f"Tell me about {self.subject}."
        messages = [{"role": "system", "content": system}, {"role": "user", "content": question}]
        answer = self._write(system, everything=True)
        return {"question": question, "evidence": evidence, "messages": messages, "answer": answer}

    def __call__(self, messages: Messages) -> str:
        prompt = "\n".join(message.content for message in messages)
        self.calls += 1
        self.characters_read += len(prompt)
        return self._write(prompt)

    def _write(self, prompt: str, *, everything: bool = False) -> str:
        chance, said = self._chance, []
        for name in self._read:
            kind, stated, *_ = self._relations[name]
            pattern = stated.format(s=self.subject, v=f"({_VALUES.get(kind, _NAME)})")
            if found := re.findall(pattern, prompt):
                said.append((name, chance.choice(found), "grounded"))
        if not said:
            return REFUSAL
        said += [(name, self._values[name], "memory") for name in self._remembered]
        said.append((self._wrong, self._wrong_value, "contradicted"))
        sentences = [
            (chance.choice(self._relations[name][1:]).format(s=self.subject, v=value), verdict)
            for name, value, verdict in said
            if everything or chance.random() < self._rates[name]
        ]
        invented = (text for text in self._inventions if everything or chance.random() < 0.6)
        sentences += [(text.format(s=self.subject), "unsupported") for text in invented]
        chance.shuffle(sentences)
        if everything:
            self.truth = {f"{text}.": verdict for text, verdict in sentences}
        texts = [f"{text}." for text, _ in sentences]
        half = len(texts) // 2
        listed = "\n".join(f"- {text}" for text in texts[half:])
        return (
            f"## {self.subject}\n\n{' '.join(texts[:half])}\n\n### Details\n\n{listed}\n\n"
            "Let me know if you would like to know more!\n\n### References\n\n- [1] register.txt"
        )

    def _evidence(self) -> list[dict[str, Any]]:
        items = self._about(self.subject, self._values)
        while sum(len(item["text"]) for item in items) < 4 * self.tokens:
            values = {name: self._value(kind) for name, (kind, *_) in self._relations.items()}
            items += self._about(self._value("firm"), values)
        self._chance.shuffle(items)
        return items

    def _about(self, subject: str, values: dict[str, str]) -> list[dict[str, Any]]:
        chance, items = self._chance, []
        stated = {n: f"{self._relations[n][1].format(s=subject, v=v)}." for n, v in values.items()}
        for name, value in values.items():
            row = {"entity1": subject, "entity2": value, "description": stated[name]}
            edge = {"subject": subject, "predicate": name, "object": value}
            items.append({**edge, "text": json.dumps(row), "sources": ["register.txt"]})
        description = " ".join(chance.sample(list(stated.values()), 3))
        row = {"entity": subject, "description": description}
        items.append({"subject": subject, "text": json.dumps(row), "sources": ["register.txt"]})
        for number in range(3):
            filler = [f"{chance.choice(_FILLER).format(s=subject)}." for _ in range(50)]
            sentences = [*filler, *chance.sample(list(stated.values()), 2)]
            chance.shuffle(sentences)
            row = {"reference_id": "1", "content": " ".join(sentences)}
            items.append({"text": json.dumps(row), "sources": [f"history-{number}.txt"]})
        return items

    def _value(self, kind: str) -> str:
        return made_up_value(kind, self._chance)


def made_up_value(kind: str, chance: random.Random) -> str:
    """A year, a count, a place, a person's name or a firm."""
    if kind in ("year", "count"):
        return str(chance.randint(1820, 1990) if kind == "year" else chance.randint(110, 900))
    syllables = ["vel", "tra", "no", "dre", "ven", "cal", "mor", "is", "ul", "bre", "ska", "ton"]
    first, second = ("".join(chance.sample(syllables, 3)).title() for _ in range(2))
    trade = chance.choice(["Mills", "Works", "Holdings", "Trading"])
    return {"place": first, "name": f"{first} {second}", "firm": f"{first} {trade}"}[kind]
