"""Statements on edges, rows and tables, each labelled true or false. Part 0 was tuned on."""

import json
import random
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import kg_explain
from benchmarks.claims.reading import FLAGGED
from kg_explain.document.claims import Claim
from training.cases import labelled_answers

OWN_ANSWERS = Path(__file__).with_name("labelled_answers.txt")
_EDGES_SHOWN = 20

Label = tuple[int, int, bool]
"""The start and the end of a statement in its answer, and whether it is true."""


class LabelledBenchmark:
    """A statement is flagged if any of its claims is, and passed only if they all are."""

    def __init__(self, data: Path, part: int, limit: int, options: dict[str, Any]) -> None:
        self._data, self._part, self._limit, self._options = data, part, limit, options

    def graph_answers(self) -> Iterator[str]:
        """Long answers over edges and rows, with planted errors. Model-labelled."""
        counts = Counter[tuple[bool, str]]()
        for name in ("invented", "on-sample-graphs"):
            for row in self._rows(f"answers/graph-answers/{name}.jsonl")[self._part :: 2]:
                starts = ((row["answer"].index(n["words"]), n) for n in row["labels"])
                labels = [
                    (start, start + len(n["words"]), n["label"] == "true")
                    for start, n in starts
                    if n["label"] in ("true", "false")
                ]
                counts += self._outcomes(row, labels)
        yield _figures(counts)

    def own_answers(self) -> Iterator[str]:
        """The like, written for this benchmark by a large chat model."""
        counts = Counter[tuple[bool, str]]()
        for case in list(labelled_answers(OWN_ANSWERS))[self._part :: 2]:
            labels = [
                (m.start, m.end, m.label[0] == "T") for m in case.marks if m.label[0] in "TFN"
            ]
            counts += self._outcomes(case._asdict(), labels)
        yield _figures(counts)

    def sentences(self, name: str) -> Iterator[str]:
        """Single sentences that people labelled. The halves share no table or article."""
        rows = self._rows(f"answers/{name}/claims.jsonl")
        groups = set(sorted({row["group"] for row in rows})[self._part :: 2])
        rows = [row for row in rows if row["group"] in groups]
        counts = Counter[tuple[bool, str]]()
        for row in random.Random(0).sample(rows, len(rows))[: self._limit]:
            counts += self._outcomes(row, [(0, len(row["answer"]), row["label"] == "supported")])
        yield _figures(counts)

    def metaqa(self) -> Iterator[str]:
        """A right answer of one hop, and a neighbour by another relation, among 20 edges."""
        around: dict[str, list[list[str]]] = defaultdict(list)
        for line in (self._data / "metaqa/kb.txt").read_text(encoding="utf-8").splitlines():
            edge = line.split("|")
            for end in {edge[0], edge[2]}:
                around[end].append(edge)
        counts, chance = Counter[tuple[bool, str]](), random.Random(0)
        for row in self._rows("metaqa/questions-1hop.jsonl")[self._part :: 2][: self._limit]:
            right = row["answers"][0]
            named = (end for edge in around[right] for end in edge[::2] if end in row["question"])
            topic = max(named, key=len, default="")
            needed = [edge for edge in around[topic] if right in edge[::2]]
            # A tag may be a right answer in lower case, and is then no wrong one.
            rights = set(map(str.lower, row["answers"]))
            others = [e for e in around[topic] if rights.isdisjoint(map(str.lower, e[::2]))]
            others = chance.sample(others, min(len(others), _EDGES_SHOWN - len(needed)))
            wrong = [e[2 * (e[0] == topic)] for e in others if all(e[1] != n[1] for n in needed)]
            evidence = chance.sample([*needed, *others], len(needed) + len(others))
            for answer in [right, *wrong[:1]] if needed else []:
                trace = {"question": row["question"], "evidence": evidence, "answer": answer}
                counts += self._outcomes(trace, [(0, len(answer), answer == right)])
        yield _figures(counts)

    def _outcomes(self, row: dict[str, Any], labels: Sequence[Label]) -> Counter[tuple[bool, str]]:
        trace = {key: row[key] for key in ("question", "evidence", "answer")}
        claims = kg_explain.explain(trace=trace, depth="read", **self._options).claims
        return Counter((is_true, outcome(claims, start, end)) for start, end, is_true in labels)

    def _rows(self, name: str) -> list[dict[str, Any]]:
        lines = (self._data / name).read_text(encoding="utf-8").split("\n")
        return [json.loads(line) for line in lines if line]


def outcome(claims: Sequence[Claim], start: int, end: int) -> str:
    """What became of these words. Words that were taken for no claim are left open."""
    verdicts = {claim.verdict for claim in claims if claim.start < end and start < claim.end}
    return "flagged" if verdicts & {*FLAGGED} else "passed" if verdicts == {"supported"} else "open"


def _figures(counts: Counter[tuple[bool, str]]) -> str:
    true, false = (
        sum(n for (label, _), n in counts.items() if label == side) for side in (True, False)
    )
    passed, caught = counts[True, "passed"], counts[False, "flagged"]
    alarms, ticks, total = counts[True, "flagged"], counts[False, "passed"], counts.total()
    return (
        f"{true} true: {passed / true:.1%} passed, {alarms / true:.1%} flagged; "
        f"{false} false: {ticks / false:.1%} passed, {caught / false:.1%} flagged; "
        f"right {(passed + caught) / total:.1%}, wrong {(alarms + ticks) / total:.1%}, "
        f"balanced accuracy {(passed / true + caught / false) / 2:.1%}"
    )
