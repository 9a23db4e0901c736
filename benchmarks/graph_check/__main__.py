"""python -m benchmarks.graph_check DATA [--only passages|duplicates|scale] [--half tune]

`--checker-url URL` reads the passages with a chat model, and `--facts N` sets how many.
"""

import argparse
import random
import resource
import tempfile
import time
from collections import Counter
from pathlib import Path

import kg_explain
from benchmarks.graph_check import codex, webnlg


def passages(options: argparse.Namespace) -> None:
    facts, started = webnlg.planted(options.data, options.half, options.facts), time.perf_counter()
    checker = {"checker_url": options.checker_url, "cache": options.cache}
    report = kg_explain.check_graph(list(facts), doubts=True, **checker)
    print(f"WebNLG, {report['checked']}, {time.perf_counter() - started:.0f} s")
    read = [f for f in report["findings"] if f["kind"] in ("not_in_source", "against_source")]
    # A triple that several texts give has several chances to pass, so it is left out of the score.
    texts = Counter(fact.id for fact in facts)
    facts = {fact: fault for fact, fault in facts.items() if texts[fact.id] == 1}
    groups = {"found": webnlg.FAULTS, **{n: [n] for n in webnlg.FAULTS}, "sound accused": ["sound"]}
    for tier, findings in {"default": [f for f in read if f["fix"]], "--doubts": read}.items():
        accused = {(f["text"], *f["sources"]) for finding in findings for f in finding["facts"]}
        for name, faults in groups.items():
            own = [(f.text, f.sources[0].document) in accused for f in facts if facts[f] in faults]
            print(f"  {tier}, {name}: {sum(own)} of {len(own)} ({sum(own) / len(own):.1%})")


def duplicates(options: argparse.Namespace) -> None:
    for repeated in (0.25, 0.0):
        graph = codex.planted(options.data, options.half, repeated)
        findings = kg_explain.check_graph(graph.store)["findings"]
        found = {frozenset(e["id"] for e in f["entities"]) for f in findings if f["entities"]}
        right = Counter(graph.duplicates[pair] for pair in found & graph.duplicates.keys())
        every = Counter(graph.duplicates.values())
        print(
            f"CoDEx-S, {repeated:.0%} of a copy's facts repeated: precision "
            f"{right.total() / len(found):.1%}, recall {right.total() / every.total():.1%}; "
            f"{len(found & graph.namesakes.keys())} of {len(graph.namesakes)} namesakes accused; "
            + ", ".join(f"{name} {right[name]} of {every[name]}" for name in codex.VARIANTS)
        )


def scale(options: argparse.Namespace) -> None:
    """Five facts an entity, with hubs. One in a hundred is split, and some are born twice."""
    for size in (250_000, 500_000, 1_000_000):
        chance, people = random.Random(0), size // 5
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder) / "graph.tsv"
            with path.open("w", encoding="utf-8") as file:
                for at in range(size):
                    person, slot = divmod(at, 5)
                    name = f"Person N{person}"
                    name = name.upper() if person % 100 == 0 and slot > 2 else name
                    is_birth = slot == 0 or (slot == 1 and person % 500 == 1)
                    far = f"Person N{int(people * chance.random() ** 3)}"
                    rest = (
                        f"born in\tTown N{chance.randrange(5000)}"
                        if is_birth
                        else f"relation {chance.randrange(40)}\t{far}"
                    )
                    file.write(f"{name}\t{rest}\n")
            started = time.perf_counter()
            counts = kg_explain.check_graph(kg_explain.open_graph(path))["counts"]
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
        print(
            f"{size:,} facts, opened and checked: {time.perf_counter() - started:.0f} s, "
            f"{peak:.2f} GB, {counts}"
        )


if __name__ == "__main__":
    # Scale comes first, so that its peak of memory holds no model.
    parts = {"scale": scale, "duplicates": duplicates, "passages": passages}
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--only", choices=parts)
    parser.add_argument("--half", choices=["tune", "test"], default="test")
    parser.add_argument("--facts", type=int, default=700)
    parser.add_argument("--checker-url")
    parser.add_argument("--cache", action="store_true", help="Reuse the checker's verdicts.")
    given = parser.parse_args()
    for part in [given.only] if given.only else parts:
        parts[part](given)
