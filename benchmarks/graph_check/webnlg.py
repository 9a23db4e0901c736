"""WebNLG's triples, each with the text that a person wrote from it. Some are made false."""

import json
import random
import zlib
from collections import defaultdict
from pathlib import Path

from graph_store.facts import Fact, Source, make_fact

FAULTS = ("reversed", "swapped", "invented")
_SYMMETRIC = {
    "spouse",
    "related",
    "associatedBand/associatedMusicalArtist",
    "relatedMeanOfTransportation",
}

Triple = tuple[str, str, str]


def planted(data: Path, half: str, count: int, share: float = 0.1) -> dict[Fact, str]:
    """About `count` facts, each with its fault or "sound". Texts of one entry stay in one half."""
    lines = (data / "answers/webnlg/dev.jsonl").read_text(encoding="utf-8").splitlines()
    entries = [json.loads(line) for line in lines]
    every: list[Triple] = sorted({tuple(t) for entry in entries for t in entry["triples"]})
    values = defaultdict(list)
    for _, relation, value in every:
        values[relation].append(value)
    own = [
        e
        for e in entries
        if zlib.crc32(e["id"].rpartition("/")[0].encode()) % 2 == (half == "test")
    ]
    chance, facts = random.Random(0), dict[Fact, str]()
    chance.shuffle(own)
    for entry in own:
        true = [tuple(triple) for triple in entry["triples"]]
        named = {part for triple in true for part in triple}
        for subject, relation, value in true if len(facts) < count else ():
            _, other_relation, other_value = chance.choice([t for t in every if t[1] not in named])
            rivals = [
                v
                for v in values[relation]
                if (subject, relation, v) not in every and v not in named
            ]
            false = {
                "reversed": relation not in _SYMMETRIC and (value, relation, subject),
                "swapped": rivals and (subject, relation, chance.choice(rivals)),
                # Half join two things that the text does name.
                "invented": (subject, other_relation, chance.choice([value, other_value])),
            }
            fault = chance.choice([name for name in FAULTS if false[name]])
            fault = fault if chance.random() < share else "sound"
            labels = (
                label.replace("_", " ").strip('"')
                for label in false.get(fault) or (subject, relation, value)
            )
            facts[make_fact(*labels, sources=[Source(entry["id"], None, entry["text"])])] = fault
    return facts
