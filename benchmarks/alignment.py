"""Does high WARG go with right answers, and how often is a right answer called a shortcut?

python -m benchmarks.alignment DATA OUT [--questions 400] [--model NAME] [--depth quick]

One audit of PathQuestion's two-hop questions, from the 101st on: retrieval was tuned on the first
hundred. It resumes. An entity has several questions, so intervals resample whole entities.
"""

import argparse
import csv
import json
from collections import Counter, defaultdict
from pathlib import Path

import numpy as np

import kg_explain

_TUNED_ON, _RESAMPLES = 100, 2000


def correct_shares(rows: np.ndarray, cut: float) -> tuple[float, float]:
    """How often answers are right with WARG above the cut, and at or below it."""
    is_high = rows[:, 0] > cut
    return rows[is_high, 1].mean(), rows[~is_high, 1].mean()


def report_warg(by_entity: dict[str, list[tuple[float, bool]]]) -> None:
    groups = [np.array(rows, dtype=float) for rows in by_entity.values()]
    rows, rng = np.concatenate(groups), np.random.default_rng(0)
    # Many answers have a WARG of exactly 1, so the median may have nothing above it.
    cut = min(float(np.median(rows[:, 0])), 0.999)
    draws = (rng.integers(len(groups), size=len(groups)) for _ in range(_RESAMPLES))
    ratios = [
        np.divide(*correct_shares(np.concatenate([groups[i] for i in d]), cut)) for d in draws
    ]
    high, low = correct_shares(rows, cut)
    print(
        f"WARG is defined for {len(rows)} questions on {len(groups)} entities. Above {cut:.3f} "
        f"({(rows[:, 0] > cut).sum()}), {high:.1%} are right; of the rest, {low:.1%}. "
        f"Ratio {high / low:.2f}, 95 % interval {np.percentile(ratios, [2.5, 97.5]).round(2)}."
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("out", type=Path)
    parser.add_argument("--questions", type=int, default=400)
    parser.add_argument("--model", default="google/flan-t5-small")
    parser.add_argument("--depth", default="standard", help="quick counts shortcuts alone")
    given = parser.parse_args()
    folder = given.data / "pathquestion"
    lines = (folder / "questions-2hop.jsonl").read_text(encoding="utf-8").splitlines()
    chosen = lines[_TUNED_ON:][: given.questions]
    questions = [json.loads(line) | {"rephrasings": []} for line in chosen]
    options = {"model": given.model, "depth": given.depth, "budget": 48}
    kg_explain.audit(questions, graph=folder / "kb-2hop.tsv", out=given.out, **options)
    entities = {row["question"]: row["gold_facts"][0][0] for row in questions}
    with (given.out / "questions.csv").open(encoding="utf-8-sig") as file:
        rows = list(csv.DictReader(file))
    right = [row for row in rows if row["correct"].lower() == "true"]
    print(f"{len(right)} of {len(rows)} are right: {Counter(row['verdict'] for row in right)}")
    by_entity = defaultdict(list)
    for row in rows:
        if row["warg_edge"] and row["correct"]:
            by_entity[entities[row["question"]]].append((float(row["warg_edge"]), row in right))
    if by_entity:
        report_warg(by_entity)


if __name__ == "__main__":
    main()
