"""Whether long chains and loosely written names are followed, on questions built from CoDEx-S.

python -m benchmarks.chains DATA [--tuning] [--hops 4] [--most-hops 4] [--count 60]
python -m benchmarks.chains DATA --surnames

A chain is a random walk along relations that have at most three values, so that its question has
few answers. It is found when a whole path along its relations is among the facts. Each is asked in
three wordings. Short paths can supply its facts by luck, so it is also counted whether it was
ranked as one path. With `--surnames`, a chain of one hop is asked by a surname in lower case, where
no one else with that word in their name has that relation. Start entities are split in two by a
hash of their names: only the half that was set aside is counted, or with `--tuning` only the other.
"""

import argparse
import random
import statistics
import time
import zlib
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from benchmarks.retrieval import graph_at
from graph_store.facts import Fact
from graph_store.store import Store
from kg_explain.retrieval.encoder import Encoder
from kg_explain.retrieval.retriever import GraphRetriever

GRAPH = "codex-s/labelled.tsv"
MOST_VALUES = 3
NOUNS = {
    "cause of death": "fatal illness",
    "child": "offspring",
    "country of citizenship": "nationality",
    "diplomatic relation": "diplomatic partner",
    "educated at": "alma mater",
    "ethnic group": "ethnicity",
    "field of work": "discipline",
    "genre": "style",
    "head of state": "ruler",
    "headquarters location": "head office",
    "influenced by": "inspiration",
    "languages spoken, written, or signed": "language",
    "member of": "organisation",
    "member of political party": "party",
    "occupation": "job",
    "official language": "language",
    "parent organization": "parent company",
    "part of": "larger whole",
    "place of birth": "birthplace",
    "place of burial": "resting place",
    "place of death": "death place",
    "religion": "faith",
    "residence": "home",
    "sibling": "brother or sister",
    "spouse": "wife or husband",
    "unmarried partner": "lover",
}
"""Model-written words for the relations. The others are asked by their labels."""
Values = dict[str, dict[str, list[str]]]


class Chain(NamedTuple):
    start: str
    relations: tuple[str, ...]

    def wordings(self) -> dict[str, str]:
        nouns = [NOUNS.get(relation, relation) for relation in self.relations]
        inner = "'s ".join([self.start, *nouns[:-2]])
        return {
            "labels": f"What is the {' of the '.join(self.relations[::-1])} of {self.start}?",
            "other words": f"What is the {' of the '.join(nouns[::-1])} of {self.start}?",
            "possessives": f"What is the {' of the '.join(nouns[:-3:-1])} of {inner}?",
        }

    def is_among(self, facts: Sequence[Fact]) -> bool:
        ends = {self.start}
        for relation in self.relations:
            ends = {f.object for f in facts if f.predicate == relation and f.subject in ends}
        return bool(ends)


def values_of(store: Store) -> Values:
    values: Values = defaultdict(lambda: defaultdict(list))
    for fact in store.facts():
        values[fact.subject][fact.predicate].append(fact.object)
    return values


def chains(values: Values, hops: int, tuning: bool) -> Iterator[Chain]:
    """Distinct chains that visit no entity twice."""
    rng = random.Random(0)
    starts = [name for name in sorted(values) if zlib.crc32(name.encode()) % 2 == tuning]
    seen = set()
    for _ in range(1_000_000):
        visited, relations = [rng.choice(starts)], []
        while len(relations) < hops:
            own = values.get(visited[-1], {})
            narrow = [relation for relation in sorted(own) if len(own[relation]) <= MOST_VALUES]
            if not narrow:
                break
            relations.append(rng.choice(narrow))
            visited.append(rng.choice(sorted(own[relations[-1]])))
        chain = Chain(visited[0], tuple(relations))
        if len(set(visited)) == hops + 1 and chain not in seen:
            seen.add(chain)
            yield chain


def by_surname(values: Values, chain: Chain) -> dict[str, str]:
    """The question, if the chain starts at a person whom its relation tells from any namesake."""
    (relation,), surname = chain.relations, chain.start.split()[-1]
    rivals = [name for name in values if surname in name.split() and relation in values[name]]
    if surname == chain.start or "occupation" not in values[chain.start] or len(rivals) > 1:
        return {}
    return {"surname": f"what is the {NOUNS.get(relation, relation)} of {surname.lower()}?"}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("--tuning", action="store_true")
    parser.add_argument("--surnames", action="store_true")
    parser.add_argument("--hops", type=int, default=4)
    parser.add_argument("--most-hops", type=int, default=4, help="the retriever's limit")
    parser.add_argument("--count", type=int, default=60)
    options = parser.parse_args()
    store = graph_at(options.data / GRAPH)
    values = values_of(store)
    retriever = GraphRetriever(store, Encoder(), hops=options.most_hops)
    retriever.encoder.embed_queries(["Load the encoder before any timing."])
    found, seconds, cut = defaultdict(list), [], 0
    for chain in chains(values, 1 if options.surnames else options.hops, options.tuning):
        asked = by_surname(values, chain) if options.surnames else chain.wordings()
        for wording, question in asked.items():
            started = time.perf_counter()
            retrieval = retriever.retrieve(question)
            cut += "hops" in retrieval.cuts
            seconds.append(time.perf_counter() - started)
            paths = ([retrieval.facts[at] for at in path.facts] for path in retrieval.paths)
            found[wording].append(
                (chain.is_among(retrieval.facts), any(map(chain.is_among, paths)))
            )
            if options.tuning and not all(found[wording][-1]):
                print(f"  missed: {question}")
        if any(len(results) == options.count for results in found.values()):
            break
    for wording, results in found.items():
        among, whole = map(sum, zip(*results, strict=True))
        print(f"{wording}: found {among}/{len(results)}, as one path {whole}")
    print(f"said to be cut short of their hops: {cut}/{len(seconds)}")
    print(f"seconds: median {statistics.median(seconds):.3f}, slowest {max(seconds):.3f}")


if __name__ == "__main__":
    main()
