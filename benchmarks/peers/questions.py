"""Two-hop questions with contexts of an exact size, chosen before any model has run."""

import json
import random
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from graph_store.facts import Fact, make_fact

Triple = tuple[str, ...]
KINDS = ("plain", "duplicate", "conflict")


@dataclass(frozen=True)
class Question:
    """`gold` indexes the true path in `facts`; `planted`, the twin or rival of its last hop."""

    text: str
    facts: list[Fact]
    kind: str
    gold: list[int]
    planted: int | None
    answers: list[str]
    """The gold answers, and a planted rival's."""


def build_question(data: Path, number: int, size: int, kind: str | None = None) -> Question:
    """The gold path, its neighbours up to a third of the context, and random facts, shuffled.

    `kind` is by default each of `KINDS` in turn. "restated" plants a twin of both hops.
    """
    folder = data / "pathquestion"
    lines = (folder / "kb-2hop.tsv").read_text(encoding="utf-8").splitlines()
    graph = sorted({tuple(line.split("\t")) for line in lines if line.count("\t") == 2})
    row = _rows(folder)[number]
    gold = [tuple(fact) for fact in row["gold_facts"]]
    rng = random.Random(number)
    rng.shuffle(graph)
    kind = kind or KINDS[number % len(KINDS)]
    planted = _plant(kind, gold, graph, row["answers"])
    topic, _, middle = gold[0]
    near = [fact for fact in graph if {topic, middle} & {fact[0], fact[2]}][: size // 3]
    chosen = list(dict.fromkeys([*gold, *planted, *near, *graph]))[:size]
    rng.shuffle(chosen)
    return Question(
        text=row["question"].replace(topic, _name(topic)).replace("_", " "),
        facts=[make_fact(_name(s), p.replace("_", " "), _name(o)) for s, p, o in chosen],
        kind=kind,
        gold=[chosen.index(fact) for fact in gold],
        planted=chosen.index(planted[0]) if planted else None,
        answers=[_name(answer) for answer in [*row["answers"], *(fact[2] for fact in planted[:1])]],
    )


def _rows(folder: Path) -> list[dict[str, Any]]:
    """In file order, the first question on each entity whose path does not lead back to it."""
    first: dict[str, dict[str, Any]] = {}
    for line in (folder / "questions-2hop.jsonl").read_text(encoding="utf-8").splitlines():
        row = json.loads(line)
        (topic, _, middle), (_, _, answer) = row["gold_facts"]
        if len({topic, middle, answer}) == 3:
            first.setdefault(topic, row)
    return list(first.values())


def _plant(kind: str, gold: list[Triple], graph: list[Triple], answers: list[str]) -> list[Triple]:
    subject, predicate, _ = gold[-1]
    twins: list[Triple] = [(s, f"recorded_{p}", o) for s, p, o in reversed(gold)]
    if kind in ("duplicate", "restated"):
        return twins if kind == "restated" else twins[:1]
    rivals = (o for _, p, o in graph if p == predicate and o not in answers)
    return [(subject, predicate, next(rivals))] if kind == "conflict" else []


def _name(label: str) -> str:
    return label.replace("_", " ").title()
