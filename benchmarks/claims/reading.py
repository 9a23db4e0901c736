"""Depth read on public data. Each set is halved by its sources: part 0 was tuned on."""

import json
import random
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import kg_explain
from kg_explain.answers.text import sentence_bounds
from kg_explain.document.claims import Claim

FLAGGED = ("unsupported", "contradicted")
FALSEHOODS = Path(__file__).with_name("falsehoods.txt")
_POOL = 100


class ReadingBenchmark:
    """Reads at most `limit` answers of each set, spread evenly over the chosen half."""

    def __init__(self, data: Path, part: int, limit: int, options: dict[str, Any]) -> None:
        self._data, self._part, self._limit, self._options = data, part, limit, options

    def webnlg(self) -> Iterator[str]:
        """Each sentence's triples among 100, most of them from the same category."""
        rows, counts = self._rows("webnlg/dev.jsonl"), Counter[str]()
        for row in self._sample(rows[self._part :: 2]):
            own = [tuple(triple) for triple in row["triples"]]
            pool = _pool(row, rows)
            claims, at = self._read("Describe this.", pool, row["text"]), 0
            for sentence, aligned in zip(row["sentences"], row["alignment"], strict=True):
                start = row["text"].find(sentence, at)
                if start >= 0:
                    at = start + len(sentence)
                    inside = [c for c in _within(claims, start, at) if c.verdict == "supported"]
                    found = {pool[fact] for claim in inside for fact in claim.facts}
                    right = {own[index] for index in aligned}
                    counts.update(both=len(found & right), found=len(found), right=len(right), n=1)
        yield f"{counts['n']} sentences: {_f1(counts['both'], counts['found'], counts['right'])}"

    def ragtruth_qa(self) -> Iterator[str]:
        """Answers that people marked as holding unsupported text, from passages."""

        def given(source: dict[str, Any]) -> tuple[str, list[str]]:
            passages = (p.partition(":")[2] for p in source["passages"].split("\n\n") if p.strip())
            return source["question"], list(passages)

        return self._ragtruth("qa", given, self._limit)

    def ragtruth_records(self) -> Iterator[str]:
        """The same, from JSON records."""

        def given(source: dict[str, Any]) -> tuple[str, list[str]]:
            return f"Write an overview of {source['name']}.", [json.dumps(source)]

        return self._ragtruth("data2txt", given, self._limit // 4)

    def quintd(self) -> Iterator[str]:
        """Sentences with a span that a crowd worker marked incorrect or not checkable."""
        rows = [r for r in self._rows("quintd/wikidata.jsonl") if r["id"] // 2 % 2 == self._part]
        counts = Counter[tuple[bool, bool]]()
        for row in self._sample(rows):
            marks = [e for worker in row["human_errors"] for e in worker]
            marks = [e for e in marks if e["type"] in ("incorrect", "not_checkable")]
            claims = self._read(f"Describe {row['triples'][0][0]}.", row["triples"], row["answer"])
            for start, end in sentence_bounds(row["answer"]):
                marked = any(
                    e["start"] < end and start < e["start"] + len(e["text"]) for e in marks
                )
                counts[marked, any(c.verdict in FLAGGED for c in _within(claims, start, end))] += 1
        found, passed = (counts[m, m] / (counts[m, m] + counts[m, not m]) for m in (True, False))
        yield (
            f"{counts.total()} sentences: balanced accuracy {(found + passed) / 2:.3f} "
            f"({found:.0%} of the marked ones flagged, {passed:.0%} of the others passed)"
        )

    def essays(self) -> Iterator[str]:
        """Real GraphRAG essays, each with falsehoods planted at the ends of its paragraphs."""
        evidence = self._rows("graphrag-essays/evidence.jsonl")
        rows = self._sample(self._rows("graphrag-essays/answers.jsonl")[self._part :: 2], 16)
        falsehoods = FALSEHOODS.read_text(encoding="utf-8").splitlines()[self._part :: 2]
        real, planted = Counter[str](), Counter[str]()
        for number, row in enumerate(rows):
            ours, paragraphs = falsehoods[number :: len(rows)], row["answer"].split("\n\n")
            prose = [at for at, text in enumerate(paragraphs) if text.endswith(".")]
            for turn, falsehood in enumerate(ours):
                paragraphs[prose[turn % len(prose)]] += f" {falsehood}"
            answer = "\n\n".join(paragraphs)
            claims = self._read(row["question"], evidence, answer)
            for falsehood in ours:
                inside = _within(
                    claims, answer.find(falsehood), answer.find(falsehood) + len(falsehood)
                )
                flagged = any(claim.verdict in FLAGGED for claim in inside)
                planted["flagged" if flagged else inside[0].verdict if inside else "missed"] += 1
                claims = [claim for claim in claims if claim not in inside]
            real.update(
                "flagged" if claim.verdict in FLAGGED else claim.verdict for claim in claims
            )
        for name, counts in (
            (f"claims of {len(rows)} essays", real),
            ("planted falsehoods", planted),
        ):
            shares = (f"{n / counts.total():.0%} {verdict}" for verdict, n in counts.most_common())
            yield f"{counts.total()} {name}: {', '.join(shares)}"

    def _ragtruth(
        self, name: str, given: Callable[[dict[str, Any]], tuple[str, list[str]]], limit: int
    ) -> Iterator[str]:
        rows = self._rows(f"ragtruth/{name}.jsonl")[self._part :: 2]
        answers = [(row["source"], response) for row in rows for response in row["responses"]]
        outcomes = []
        for source, response in self._sample(answers, limit=limit):
            claims = self._read(*given(source), response["response"])
            outcomes.append((bool(response["labels"]), any(c.verdict in FLAGGED for c in claims)))
        marked, flagged = (sum(column) for column in zip(*outcomes, strict=True))
        figures = _f1(sum(map(all, outcomes)), flagged, marked)
        everything = 2 * marked / (marked + len(outcomes))
        yield f"{len(outcomes)} answers: {figures}; flagging everything gives {everything:.2f}"
        found, passed = (
            outcomes.count((m, m)) / sum(o[0] == m for o in outcomes) for m in (True, False)
        )
        yield (
            f"balanced accuracy {(found + passed) / 2:.1%} "
            f"({found:.0%} of the marked ones flagged, {passed:.0%} of the others not)"
        )

    def _read(self, question: str, evidence: Sequence[Any], answer: str) -> list[Claim]:
        trace = {"question": question, "evidence": evidence, "answer": answer}
        return kg_explain.explain(trace=trace, depth="read", **self._options).claims

    def _rows(self, name: str) -> list[dict[str, Any]]:
        lines = (self._data / "answers" / name).read_text(encoding="utf-8").split("\n")
        return [json.loads(line) for line in lines if line]

    def _sample(self, rows: list[Any], per_answer: int = 1, limit: int | None = None) -> list[Any]:
        count = min(len(rows), max((limit or self._limit) // per_answer, 1))
        return random.Random(0).sample(rows, len(rows))[:count]


def _within(claims: Iterable[Claim], start: int, end: int) -> list[Claim]:
    return [claim for claim in claims if claim.start < end and start < claim.end]


def _pool(row: dict[str, Any], rows: list[dict[str, Any]]) -> list[tuple[str, ...]]:
    chance, category = random.Random(row["id"]), row["id"].partition("/")[0]
    own = [tuple(triple) for triple in row["triples"]]
    others = sorted({(not r["id"].startswith(category), *t) for r in rows for t in r["triples"]})
    chance.shuffle(others)
    others.sort(key=lambda marked: marked[0])
    pool = list(dict.fromkeys([*own, *(marked[1:] for marked in others)]))[:_POOL]
    chance.shuffle(pool)
    return pool


def _f1(both: int, found: int, right: int) -> str:
    shares = f"precision {both / max(found, 1):.2f}, recall {both / max(right, 1):.2f}"
    return f"F1 {2 * both / max(found + right, 1):.3f} ({shares})"
