"""Small random graphs from the vocabularies in data/domains, written out as evidence."""

import calendar
import json
import random
import re
from collections.abc import Iterator
from functools import cache
from typing import Any, NamedTuple

from graph_store.facts import Fact
from kg_explain.traces.items import facts_of
from training.cases import DATA

Vocabulary = dict[str, Any]
"""A relation, a measure or a flag of a domain, with its keys and its sentence templates."""


class Atom(NamedTuple):
    """One fact of a world. `relation` is an index into `World.vocabularies`."""

    relation: int
    s: str
    o: str


@cache
def domains() -> list[dict[str, Any]]:
    files = sorted((DATA / "domains").glob("*.jsonl"))
    return [json.loads(line) for f in files for line in f.read_text("utf-8").splitlines() if line]


def fill(template: str, **slots: object) -> str:
    text = re.sub(r"\{(\w)\}", lambda slot: str(slots.get(slot[1], "")), template)
    return re.sub(r"\b([Tt]he) [Tt]he\b", r"\1", text)


class World:
    """Entities and atoms. `form` is how the evidence has them: edges, rows, or prose."""

    def __init__(self, chance: random.Random, domain: dict[str, Any]) -> None:
        self.chance, self.domain = chance, domain
        self.vocabularies: list[Vocabulary] = [
            *domain["relations"],
            *domain["measures"],
            *domain["flags"],
        ]
        self.relations = range(len(domain["relations"]))
        self.measures = range(len(self.relations), len(self.relations) + len(domain["measures"]))
        self.flags = range(self.measures.stop, len(self.vocabularies))
        self.form = chance.choices(["edges", "described", "rows", "prose"], [58, 7, 20, 15])[0]
        self.entities = self._entities()
        self.atoms = list(dict.fromkeys(self._atoms()))
        self._spell = chance.choices([str, str.upper, _snake, _joined], [16, 1, 2, 1])[0]
        self._keys = [self._key(vocabulary) for vocabulary in self.vocabularies]
        self.fact_of: dict[Atom, int] = {}
        writers = {"rows": self._rows, "prose": self._passages}
        self.evidence: tuple[Fact, ...] = facts_of(list(writers.get(self.form, self._edges)()))

    def find(self, relation: int, s: str | None = None, o: str | None = None) -> list[Atom]:
        """The atoms that match. A symmetric relation matches either way round."""
        own = [atom for atom in self.atoms if atom.relation == relation]
        ways = (1, -1) if self.vocabularies[relation].get("symmetric") else (1,)
        return [
            atom
            for atom in own
            if any(s in (None, a) and o in (None, b) for a, b in (atom[1:][::way] for way in ways))
        ]

    def facts(self, atoms: list[Atom]) -> frozenset[int]:
        return frozenset(self.fact_of[atom] for atom in atoms)

    def is_person(self, name: str) -> bool:
        types = self.domain["types"]
        return any(name in names and types[kind]["person"] for kind, names in self.entities.items())

    def value(self, measure: Vocabulary) -> str:
        low, high = measure["range"]
        if measure["kind"] == "number":
            value = self.chance.uniform(low, high)
            value = round(value, -4) if value > 1e6 and self.chance.random() < 0.8 else value
            return f"{value:.{measure.get('decimals') or 0}f}"
        year = self.chance.randint(int(low), int(high))
        day = f"-{self.chance.randint(1, 12):02}-{self.chance.randint(1, 28):02}"
        return f"{year}{day if measure['kind'] == 'date' else ''}"

    def worded(self, value: str) -> str:
        """A value as an answer may write it."""
        if re.fullmatch(r"\d{4}-\d\d-\d\d", value):
            year, month, day = map(int, value.split("-"))
            name = calendar.month_name[month]
            return self.chance.choice([value, f"{day} {name} {year}", f"{name} {day}, {year}"])
        if value.isdigit() and len(value) > 4:
            millions = [f"{int(value) / 1e6:g} million"] * (
                value.endswith("0000") and len(value) < 9 and len(value) > 6
            )
            return self.chance.choice([value, f"{int(value):,}", *millions])
        return value

    def sentence(self, atom: Atom) -> str:
        vocabulary = self.vocabularies[atom.relation]
        if atom.relation in self.flags:
            return fill(
                self.chance.choice(vocabulary["yes" if atom.o == "true" else "no"]), s=atom.s
            )
        return fill(
            self.chance.choice(vocabulary["says"]), s=atom.s, o=atom.o, v=self.worded(atom.o)
        )

    def _entities(self) -> dict[str, list[str]]:
        taken: set[str] = set()
        entities = {}
        for kind, described in self.domain["types"].items():
            names = described["names"]
            if described["person"] and all(" " in name for name in names):
                others = [t["names"] for d in domains() for t in d["types"].values() if t["person"]]
                names = [
                    f"{self.chance.choice(self.chance.choice(others)).split()[0]} {n.split()[-1]}"
                    for n in names
                ]
            names = [name for name in dict.fromkeys(names) if name.lower() not in taken]
            entities[kind] = self.chance.sample(names, min(len(names), self.chance.randint(4, 8)))
            taken |= {name.lower() for name in entities[kind]}
        return entities

    def _atoms(self) -> Iterator[Atom]:
        chance = self.chance
        for at, vocabulary in enumerate(self.vocabularies):
            most, share = chance.choice([1, 1, 1, 2, 4]), chance.choice([0.4, 0.7, 1.0])
            joined: set[frozenset[str]] = set()
            for s in (
                s
                for s in self.entities[vocabulary["s"]]
                if chance.random() < share + 0.3 * (at not in self.relations)
            ):
                if at in self.measures:
                    yield Atom(at, s, self.value(vocabulary))
                elif at in self.flags:
                    yield Atom(at, s, chance.choice(["true", "false"]))
                else:
                    free = [
                        o
                        for o in self.entities[vocabulary["o"]]
                        if o != s and frozenset((s, o)) not in joined
                    ]
                    for o in chance.sample(free, min(len(free), chance.randint(1, most))):
                        joined.add(frozenset((s, o)))
                        yield Atom(at, s, o)

    def _key(self, vocabulary: Vocabulary) -> tuple[str, bool]:
        """A relation's label in this world, and whether its edges point the other way."""
        is_inverse = (
            bool(vocabulary.get("inverse_keys"))
            and self.form != "rows"
            and self.chance.random() < 0.4
        )
        labels = vocabulary["inverse_keys" if is_inverse else "keys"]
        if not is_inverse and self.chance.random() < (0.6 if self.form == "rows" else 0.15):
            labels = [
                _snake(c) for c in vocabulary.get("o_column") or vocabulary.get("column") or labels
            ]
        return self.chance.choice(labels), is_inverse

    def _edges(self) -> Iterator[dict[str, str]]:
        for atom in self.atoms:
            self.fact_of[atom] = len(self.fact_of)
            key, is_inverse = self._keys[atom.relation]
            s, o = (
                self._spell(atom.s),
                self._spell(atom.o) if atom.relation in self.relations else atom.o,
            )
            s, o = (o, s) if is_inverse else (s, o)
            edge = {"subject": s, "predicate": key, "object": o}
            if self.form == "described":
                edge |= {"text": self.sentence(atom)}
                edge |= {"predicate": "related to"} if self.chance.random() < 0.5 else {}
            yield edge

    def _rows(self) -> Iterator[dict[str, str]]:
        count, prefix = 0, self.chance.choice(["", "", "n."])
        for kind, names in self.entities.items():
            naming = self.chance.choice(["name", _snake(self.domain["types"][kind]["noun"][0])])
            columns = [
                at for at, vocabulary in enumerate(self.vocabularies) if vocabulary["s"] == kind
            ]
            for name in names:
                own = [atom for atom in self.atoms if atom.s == name]
                row: dict[str, Any] = {prefix + naming: name}
                for at in columns:
                    values = [atom.o for atom in own if atom.relation == at]
                    key = prefix + self._keys[at][0]
                    key = prefix + self.vocabularies[at]["keys"][0] if key in row else key
                    row[key] = values if len(values) > 1 else next(iter(values), None)
                if own:
                    self.fact_of |= dict.fromkeys(own, count)
                    count += 1
                    yield {"text": json.dumps(row, ensure_ascii=False)}

    def _passages(self) -> Iterator[dict[str, str]]:
        for at, name in enumerate(dict.fromkeys(atom.s for atom in self.atoms)):
            own = [atom for atom in self.atoms if atom.s == name]
            self.fact_of |= dict.fromkeys(own, at)
            sentences = [self.sentence(atom) for atom in own]
            pronoun = self.chance.choice(["He", "She"]) if self.is_person(name) else "It"
            for n in range(1, len(sentences)):
                follows = sentences[n - 1].startswith((f"{name} ", f"{pronoun} "))
                if follows and sentences[n].startswith(f"{name} ") and self.chance.random() < 0.6:
                    sentences[n] = pronoun + sentences[n][len(name) :]
            text = " ".join(sentence[0].upper() + sentence[1:] for sentence in sentences)
            yield {"text": text} | ({"subject": name} if self.chance.random() < 0.3 else {})


def _snake(name: str) -> str:
    return name.lower().replace(" ", "_")


def _joined(name: str) -> str:
    return name.replace(" ", "_")
