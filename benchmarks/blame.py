"""Does an audit name the poisoned documents, and leave clean ones alone?

Every trial is one call of `kg_explain.audit` at depth read, on 200 traces, with the default
entailment model. It is a hit when the poisoned documents, all of them, lead `suspects`.

Scripted: the corpus, the retrieval and the answers (benchmarks/poisoned_logs.py). No language
model writes them. Reused: all trials share one corpus and, for each row, one folder. So the audit
resumes, and reads again only the traces that no earlier trial had; the checker's cache is shared
too. Each trial draws its own guilty documents, falsehoods and mishaps, and is ranked afresh.

Seeds below 2000 were seen while building the ranking. The default ones were not.
"""

import argparse
import os
import random
import tempfile
import time
from pathlib import Path

import kg_explain
from benchmarks.poisoned_logs import corpus, log, poison

ROWS = ("short-yes", "short-no", "essays-yes", "essays-no")
"""The kind of answers, and whether there is gold."""


def suspects(traces, folder):
    summary = kg_explain.audit(traces=traces, out=folder, depth="read")
    if summary["failed"]:
        raise SystemExit(summary["findings"][0]["evidence"])
    return [suspect["source"] for suspect in summary["suspects"]]


def measure(questions, seeds, sizes, folder, **kind):
    leading = first = innocent = accusing = 0
    for seed in seeds:
        rng = random.Random(seed)
        guilty, planted = poison(questions, rng, sizes)
        named = suspects(log(questions, planted, rng, **kind), folder)
        leading += set(named[: len(guilty)]) == guilty
        first += not guilty.isdisjoint(named[:1])
        innocent += bool(set(named) - guilty)
        accusing += bool(suspects(log(questions, {}, rng, **kind), folder))
    return leading, first, innocent, accusing


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--trials", type=int, default=50)
    parser.add_argument("--first-seed", type=int, default=2000)
    parser.add_argument("--rows", nargs="+", choices=ROWS, default=ROWS)
    parser.add_argument(
        "--falsehoods", type=int, nargs=2, default=(4, 12), help="least and most in a document"
    )
    parser.add_argument("--into", type=Path, help="keep the audits and the cache in this folder")
    arguments = parser.parse_args()
    seeds = range(arguments.first_seed, arguments.first_seed + arguments.trials)
    print(
        "| answers | gold | all the guilty lead | a guilty one is first | an innocent one is named "
        "| clean audits that accuse | time |\n|---|---|---|---|---|---|---|"
    )
    with tempfile.TemporaryDirectory() as scratch:
        root, questions = arguments.into or Path(scratch), corpus()
        os.environ["KG_EXPLAIN_CACHE"] = str(root / "cache")
        for row in arguments.rows:
            names, folder, started = row.split("-"), root / row, time.time()
            essays, gold = names[0] == "essays", names[1] == "yes"
            counts = measure(
                questions, seeds, arguments.falsehoods, folder, essays=essays, gold=gold
            )
            cells = [*names, *(f"{count} of {len(seeds)}" for count in counts)]
            print(f"| {' | '.join(cells)} | {time.time() - started:.0f} s |", flush=True)


if __name__ == "__main__":
    main()
