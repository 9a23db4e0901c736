"""Time and memory to open large graphs from TSV, and the time to retrieve from them.

python -m benchmarks.scale [--facts 100000 1000000] [--neo4j URI [--own-schema] [--filled]]

With --neo4j each graph is loaded into that server, which should be empty, and retrieval is timed
there. A smaller graph is part of every larger one, so sizes can follow each other. --own-schema
writes plain nodes and typed relationships, as a user would, in place of `graph load`. --filled
times a server that an earlier run has filled.
"""

import argparse
import multiprocessing
import random
import resource
import statistics
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import closing
from itertools import islice
from pathlib import Path

from graph_store.neo4j import load_into
from graph_store.neo4j.connection import Connection
from graph_store.opening import open_graph
from graph_store.store import Store

HUB = "Grand Union"
FACTS_EACH = 5
QUESTIONS = 10
RELATIONS = ("employer", "spouse", "teacher", "child", "sibling", "rival", "mentor", "neighbour")
SYLLABLES = [consonant + vowel for consonant in "bdfghklmnprstvz" for vowel in "aeiou"]


def name(number: int) -> str:
    """A distinct two-word name for each number."""
    code = (number + 1) * 2_654_435_761 % len(SYLLABLES) ** 5
    parts = [SYLLABLES[code // len(SYLLABLES) ** place % len(SYLLABLES)] for place in range(5)]
    return f"{''.join(parts[:2])} {''.join(parts[2:])}".title()


def triples() -> Iterator[tuple[str, str, str]]:
    """Five facts a person, to earlier people. A tenth of all facts lead to one hub."""
    rng = random.Random(0)
    for person in range(1, sys.maxsize):
        subject, is_member = name(person), person % 2
        for relation in rng.sample(RELATIONS, FACTS_EACH - is_member):
            yield subject, relation, name(rng.randrange(person))
        if is_member:
            yield subject, "member of", HUB


def questions(facts: int) -> dict[str, list[str]]:
    """Questions about people who are not in the hub, about its members, and about the hub."""
    people = random.Random(1).sample(range(2, facts // FACTS_EACH, 2), QUESTIONS)
    return {
        "two hops": [f"Who is the spouse of the teacher of {name(n)}?" for n in people],
        "through the hub": [
            f"Who is a member of the group that {name(n + 1)} is a member of?" for n in people
        ],
        "from the hub": [f"Who is the {relation} of a member of {HUB}?" for relation in RELATIONS],
    }


def time_retrieval(store: Store, facts: int) -> None:
    """The slowest time includes the first visit to the hub. Only the encoder is warmed first."""
    from kg_explain.retrieval.encoder import Encoder
    from kg_explain.retrieval.retriever import GraphRetriever

    encoder = Encoder()
    GraphRetriever(open_graph([("Ada", "teacher", "Bo")]), encoder).retrieve("Who taught Ada?")
    retriever = GraphRetriever(store, encoder)
    for kind, asked in questions(facts).items():
        seconds = []
        for question in asked:
            start = time.perf_counter()
            retriever.retrieve(question)
            seconds.append(time.perf_counter() - start)
        middle, slowest = statistics.median(seconds), max(seconds)
        print(f"  retrieve, {kind}: median {middle:.2f} s, slowest {slowest:.2f} s", flush=True)


def write_own_schema(store: Store, uri: str) -> None:
    """`(:Person {name})-[:TEACHER]->(:Person)`, with the names unique."""
    pairs, facts = defaultdict(list), store.facts()
    with closing(Connection(uri, None)) as connection:
        connection.write("CREATE CONSTRAINT IF NOT EXISTS FOR (n:Person) REQUIRE n.name IS UNIQUE")
        while batch := list(islice(facts, 20_000)):
            for fact in batch:
                pairs[fact.predicate.upper().replace(" ", "_")].append([fact.subject, fact.object])
            while pairs:
                relation, rows = pairs.popitem()
                connection.write(
                    "UNWIND $rows AS row MERGE (a:Person {name: row[0]}) "
                    f"MERGE (b:Person {{name: row[1]}}) MERGE (a)-[:{relation}]->(b)",
                    rows=rows,
                )


def time_server(uri: str, facts: int) -> None:
    """Opening, counting and retrieving, on a server that holds the graph."""
    start = time.perf_counter()
    with closing(open_graph(uri)) as store:
        print(f"  connect: {time.perf_counter() - start:.1f} s", flush=True)
        time_retrieval(store, facts)
        start = time.perf_counter()
        print(f"  count {store.stats().facts:,} facts: {time.perf_counter() - start:.1f} s")


def measure(path: Path, facts: int, neo4j: str | None, own_schema: bool) -> None:
    """Runs in a fresh process, so that the peak memory is that of opening alone."""
    start = time.perf_counter()
    store = open_graph(path)
    seconds = time.perf_counter() - start
    unit = 1 if sys.platform == "darwin" else 1024
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit / 1e6
    counts = store.stats()
    print(f"{counts.facts:,} facts, {counts.entities:,} entities, ", end="")
    print(f"{counts.relations['member of']:,} facts at the hub")
    print(f"  open: {seconds:.1f} s, peak {peak:,.0f} MB", flush=True)
    if neo4j:
        start = time.perf_counter()
        (write_own_schema if own_schema else load_into)(store, neo4j)
        print(f"  load into Neo4j: {time.perf_counter() - start:.0f} s", flush=True)
        del store  # Else the garbage collector would sweep it while the server is timed.
        time_server(neo4j, facts)
    else:
        time_retrieval(store, facts)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--facts", type=int, nargs="+", default=[100_000, 1_000_000])
    parser.add_argument("--neo4j", metavar="URI")
    parser.add_argument("--own-schema", action="store_true")
    parser.add_argument("--filled", action="store_true")
    arguments = parser.parse_args()
    if arguments.filled:
        time_server(arguments.neo4j, max(arguments.facts))
        return
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "people.tsv"
        for facts in sorted(arguments.facts):
            with path.open("w", encoding="utf-8") as file:
                file.writelines("\t".join(triple) + "\n" for triple in islice(triples(), facts))
            with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as fresh:
                fresh.submit(measure, path, facts, arguments.neo4j, arguments.own_schema).result()


if __name__ == "__main__":
    main()
