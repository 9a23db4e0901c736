"""Sameness and correctness against people's judgements of five systems' answers (EVOUNA)."""

import json
import random
from collections import Counter
from collections.abc import Iterator
from itertools import combinations
from pathlib import Path
from typing import Any

from graph_store.names import fold
from kg_explain.pipeline.explainer import Explainer
from kg_explain.pipeline.prepared import PreparedQuery
from kg_explain.pipeline.preparing import prepare_trace
from kg_explain.settings import Settings
from kg_explain.traces.trace import parse_trace


def sameness(data: Path, part: int, limit: int, options: dict[str, Any]) -> Iterator[str]:
    """Two right answers are the same; a right and a wrong one differ. A pair of each a question."""
    counts, chance = Counter[tuple[bool, bool]](), random.Random(0)
    for row, prepared in _cases(data, part, 2 * limit, options):
        pairs = list(combinations(row["answers"], 2))
        for rights in (2, 1):
            fitting = [(a, b) for a, b in pairs if a["correct"] + b["correct"] == rights]
            for first, second in chance.sample(fitting, min(len(fitting), 3 - rights)):
                counts[rights == 2, prepared.same(first["text"], second["text"])] += 1
    for name, same in (("changes missed", False), ("rewordings called a change", True)):
        wrong, total = counts[same, not same], counts[same, same] + counts[same, not same]
        yield f"{name}: {wrong} of {total} = {wrong / total:.1%}"


def correctness(data: Path, part: int, limit: int, options: dict[str, Any]) -> Iterator[str]:
    """Agreement with people, beside the rule that any mention of a gold answer is right."""
    ours, mention = [], []
    for row, prepared in _cases(data, part, limit, options):
        for answer in row["answers"]:
            text, right = answer["text"], answer["correct"]
            ours.append(prepared.reader.is_correct(text, row["gold"]) == right)
            mention.append(any(f" {fold(g)} " in f" {fold(text)} " for g in row["gold"]) == right)
    yield (
        f"{len(ours)} answers: agreement {sum(ours) / len(ours):.1%}; "
        f"any mention of the gold gives {sum(mention) / len(ours):.1%}"
    )


def _cases(
    data: Path, part: int, limit: int, options: dict[str, Any]
) -> Iterator[tuple[dict[str, Any], PreparedQuery]]:
    lines = (data / "answers/evouna/triviaqa.jsonl").read_text(encoding="utf-8").split("\n")
    explainer = Explainer(Settings(depth="read", **options))
    for row in [json.loads(line) for line in lines if line][part::2][:limit]:
        trace = parse_trace({"question": row["question"], "evidence": [], "answer": ""})
        yield row, prepare_trace(explainer, trace)
