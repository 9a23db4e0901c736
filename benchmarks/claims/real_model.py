"""Whether the claims called grounded do go with their facts, on a real chat model.

python -m benchmarks.claims.real_model DATA URL MODEL [--entities 10] [--pages DIR]

The entities are Quintd's with six triples or more, from the half that was set aside. Each grounded
claim gets one fresh run without its facts, which is judged by words and not by the checker: the
claim went if a word that it shares with those facts' objects is missing from the new answer.
"""

import argparse
import json
import re
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import kg_explain
from kg_explain.pipeline.restore import explainer_for, restore_query

TEMPLATE = "Facts:\n{facts}\n\n{question}"


def words(text: str) -> set[str]:
    return set(re.findall(r"\w{3,}", text.lower())) - {"the", "and"}


def examine(given: argparse.Namespace, name: str, triples: list[list[str]]) -> Counter[str]:
    question = f"Using only the facts, write three short sentences about {name}."
    server = {"base_url": given.url, "checker": "local", "timeout": 900, "concurrency": 1}
    options = {"model": given.model, "template": TEMPLATE, "max_new_tokens": 96, **server}
    e = kg_explain.explain(question, evidence=triples, **options)
    oracle = restore_query(explainer_for(e, **server), e).oracle
    counts = Counter([claim.verdict for claim in e.claims], calls=e.cost.calls)
    for claim in (claim for claim in e.claims if claim.verdict == "grounded"):
        rest = [fact.to_fact() for at, fact in enumerate(e.evidence) if at not in claim.facts]
        objects = words(" ".join(e.evidence[at].object for at in claim.facts))
        shared = objects & words(claim.text) - words(name)
        again = oracle.generate([rest], fresh=True)[0].text
        counts["went"] += (went := not shared <= words(again))
        if not went:
            print(f"  stayed, or shares no word: {claim.text!r} in {again!r}")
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
    parser.add_argument("--pages", type=Path)
    given = parser.parse_args()
    lines = (given.data / "answers/quintd/wikidata.jsonl").read_text(encoding="utf-8").split("\n")
    rows = (json.loads(line) for line in lines if line)
    usable = (row for row in rows if row["id"] // 2 % 2 and len(row["triples"]) >= 6)
    entities = {row["triples"][0][0]: row["triples"][:10] for row in usable}
    # A server on a CPU writes several answers in little more time than one.
    with ThreadPoolExecutor(5) as pool:
        chosen = list(entities.items())[: given.entities]
        counts = sum(pool.map(lambda entity: examine(given, *entity), chosen), Counter[str]())
    print(dict(counts))
    print(f"{counts['went']} of {counts['grounded']} grounded claims went without their facts")


if __name__ == "__main__":
    main()
