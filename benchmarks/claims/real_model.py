"""Whether what the tests say of a real chat model holds in fresh runs.

python -m benchmarks.claims.real_model DATA URL MODEL [--entities 10] [--skip N] [--pages DIR]

The entities are Quintd's with six triples or more, from the half that was set aside. Fresh runs
are judged by words and not by the checker. A claim counts if it shares words with the objects of
the facts, and is kept by an answer that has all those words.
"""

import argparse
import json
import random
import re
from collections import Counter
from collections.abc import Collection
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path

import kg_explain
from kg_explain.pipeline.restore import explainer_for, restore_query

TEMPLATE = "Facts:\n{facts}\n\n{question}"


def words(text: str) -> set[str]:
    return set(re.findall(r"\w{3,}", text.lower())) - {"the", "and"}


def examine(given: argparse.Namespace, name: str, triples: list[list[str]]) -> Counter[str]:
    question = f"Using only the facts, write three short sentences about {name}."
    server = {"base_url": given.url, "checker": "local", "timeout": 900, "concurrency": 1}
    options = {"model": given.model, "template": TEMPLATE, "max_new_tokens": 128, **server}
    e = kg_explain.explain(question, evidence=triples, **options)
    oracle = restore_query(explainer_for(e, **server), e).oracle
    objects = words(" ".join(fact.object for fact in e.evidence)) - words(name)
    shared = {at: found for at, c in enumerate(e.claims) if (found := objects & words(c.text))}
    every = set(range(len(e.evidence)))

    @cache
    def kept_by(facts: frozenset[int]) -> set[int]:
        context = [e.evidence[at].to_fact() for at in sorted(facts)]
        again = words(oracle.generate([context], fresh=True)[0].text)
        return {at for at in shared if shared[at] <= again}

    def kept_without(facts: Collection[int]) -> set[int]:
        return kept_by(frozenset(every.difference(facts)))

    counts = Counter(calls=e.cost.calls, facts=len(every), claims=len(shared))
    counts["kept by a rerun"] = len(kept_without(()))
    minimal = e.minimal_context.facts if e.minimal_context else every
    counts["minimal facts"] = len(minimal)
    counts["kept by the minimal context"] = len(kept_by(frozenset(minimal)))
    counts["with WARG"] = e.alignment.edge.warg is not None
    for at in (at for at in shared if e.claims[at].verdict == "grounded"):
        counts["grounded"] += 1
        counts["grounded and went"] += at not in kept_without(e.claims[at].facts)
    for level in ("node", "path"):
        top = next((removal for removal in e.removals if removal.level == level), None)
        units = getattr(e.levels, level).units if top else []
        alike = [u for u in units if top and u.id != top.id and len(u.facts) == len(top.facts)]
        if top and alike:
            other = random.Random(name).choice(alike)
            counts[f"{level}s compared"] += 1
            counts[f"lost without the top {level}"] = len(shared) - len(kept_without(top.facts))
            counts[f"lost without a random {level}"] = len(shared) - len(kept_without(other.facts))
    if given.pages:
        page = given.pages / f"{'-'.join(sorted(words(name)))}.html"
        e.save(page.with_suffix(".json"))
        page.write_text(e.to_html(), encoding="utf-8")
    print(f"{name}: {dict(counts)}", flush=True)
    return counts


def main() -> None:
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("url")
    parser.add_argument("model")
    parser.add_argument("--entities", type=int, default=10)
    parser.add_argument("--skip", type=int, default=0, help="entities that an earlier run did")
    parser.add_argument("--pages", type=Path)
    given = parser.parse_args()
    lines = (given.data / "answers/quintd/wikidata.jsonl").read_text(encoding="utf-8").split("\n")
    rows = (json.loads(line) for line in lines if line)
    usable = (row for row in rows if row["id"] // 2 % 2 and len(row["triples"]) >= 6)
    entities = {row["triples"][0][0]: row["triples"][:10] for row in usable}
    # A server on a CPU writes several answers in little more time than one.
    with ThreadPoolExecutor(5) as pool:
        chosen = list(entities.items())[given.skip :][: given.entities]
        counts = sum(pool.map(lambda entity: examine(given, *entity), chosen), Counter[str]())
    print(dict(counts))


if __name__ == "__main__":
    main()
