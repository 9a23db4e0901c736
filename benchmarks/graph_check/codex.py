"""CoDEx-S with some entities split in two, and others given the name of a different entity."""

import random
import zlib
from collections import Counter, defaultdict
from pathlib import Path
from typing import NamedTuple

from graph_store.facts import Entity, make_fact
from graph_store.memory import MemoryStore

VARIANTS = ("alias", "case", "initials", "suffix")
_DUPLICATES, _NAMESAKES = 200, 100


class Planted(NamedTuple):
    """Both map a pair of ids to the way in which their names differ."""

    store: MemoryStore
    duplicates: dict[frozenset[str], str]
    namesakes: dict[frozenset[str], str]


def planted(data: Path, half: str, repeated: float) -> Planted:
    """A copy takes half of an entity's facts at random. The share `repeated` goes to both.

    A namesake is another entity of the same sort, renamed just as a copy would be. So the names
    cannot tell a namesake from a copy, and only the facts can.
    """
    lines = (data / "codex-s/labelled.tsv").read_text(encoding="utf-8").splitlines()
    triples = [tuple(line.split("\t")) for line in lines]
    roles: dict[str, Counter[tuple[str, bool]]] = defaultdict(Counter)
    for subject, relation, value in triples:
        roles[subject][relation, True] += 1
        roles[value][relation, False] += 1
    sort = {name: own.most_common(1)[0][0] for name, own in roles.items()}
    free = [name for name in sorted(roles) if zlib.crc32(name.encode()) % 2 == (half == "test")]
    chance = random.Random(0)
    chance.shuffle(free)
    entities = {name: Entity(name, name) for name in roles}
    found = Planted(MemoryStore(()), {}, {})
    while len(found.namesakes) < _NAMESAKES:
        name, is_copy = free.pop(), len(found.duplicates) < _DUPLICATES
        other = (
            f"copy of {name}" if is_copy else next((n for n in free if sort[n] == sort[name]), None)
        )
        variant = chance.choice([v for v in VARIANTS if v != "initials" or " " in name])
        if other is not None:
            free = [n for n in free if n != other]
            entities[other] = _renamed(other, name, variant, chance)
            (found.duplicates if is_copy else found.namesakes)[frozenset((name, other))] = variant

    def ends(name: str) -> list[str]:
        both = [name, f"copy of {name}"]
        if both[1] not in entities:
            return [name]
        return both if chance.random() < repeated else [chance.choice(both)]

    facts = (
        make_fact(entities[s].label, relation, entities[o].label, subject_id=s, object_id=o)
        for subject, relation, value in triples
        for s in ends(subject)
        for o in ends(value)
    )
    return found._replace(store=MemoryStore(facts, entities.values()))


def _renamed(entity_id: str, name: str, variant: str, chance: random.Random) -> Entity:
    *given, last = name.split()
    label = {
        "alias": f"Q{chance.randrange(10**7)}",
        "case": name.lower() if name.isupper() else name.upper(),
        "initials": " ".join([*(f"{word[0]}." for word in given), last]),
        "suffix": f"{name} {chance.choice(['Jr.', 'Inc.', 'Ltd', '(entity)'])}",
    }[variant]
    return Entity(entity_id, label, (name,) if variant == "alias" else ())
