"""A labelled claim with its evidence, and the reader of the labelled answers in data/answers.

A file there holds cases: `=== title`, numbered evidence, then `--- question` and an answer for each
question. An answer marks its words as `<<LABEL facts|words>>`. The label is T (true), F (false),
N (not in the evidence), X (no claim) or R (a refusal); Tc and Fc need computing.
All of it was written and labelled by a large chat model.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from graph_store.facts import Fact

DATA = Path(__file__).with_name("data")
_MARK = re.compile(r"<<(Tc|Fc|T|F|N|X|R)((?: \d+)*)\|(.+?)>>")


@dataclass(frozen=True)
class Case:
    """`facts` are those that the label rests on; None where that is not known."""

    question: str
    statement: str
    evidence: Sequence[Fact]
    label: str
    facts: frozenset[int] | None = None
    computed: str | None = None
    """The kind of computation that decides it, or "any"."""
    is_reply: bool = False


class Mark(NamedTuple):
    start: int
    end: int
    label: str
    facts: frozenset[int]


class LabelledAnswer(NamedTuple):
    title: str
    question: str
    evidence: list[dict[str, Any]]
    answer: str
    marks: list[Mark]


def labelled_answers(path: Path) -> Iterator[LabelledAnswer]:
    for case in f"\n{path.read_text(encoding='utf-8')}".split("\n=== ")[1:]:
        head, *answers = case.split("\n--- ")
        title, *lines = head.strip().split("\n")
        evidence = list(_evidence(lines))
        for text in answers:
            question, _, marked = text.strip().partition("\n")
            yield LabelledAnswer(title, question, evidence, *_unmarked(marked))


def _evidence(lines: Sequence[str]) -> Iterator[dict[str, Any]]:
    query = ""
    for line in filter(str.strip, lines):
        text = line.partition(" ")[2]
        if line.startswith("query:"):
            query = text
        elif text.startswith("{"):
            yield {"text": text} | ({"query": query} if query else {})
        elif text.count(" | ") >= 2:
            parts = text.split(" | ", 3)
            yield dict(zip(("subject", "predicate", "object", "text"), parts, strict=False))
        elif " :: " in text:
            yield dict(zip(("subject", "text"), text.split(" :: ", 1), strict=True))
        else:
            yield {"text": text}


def _unmarked(marked: str) -> tuple[str, list[Mark]]:
    answer, marks, done = "", [], 0
    for found in _MARK.finditer(marked):
        answer += marked[done : found.start()]
        facts = frozenset(int(number) - 1 for number in found[2].split())
        marks.append(Mark(len(answer), len(answer) + len(found[3]), found[1], facts))
        answer, done = answer + found[3], found.end()
    return answer + marked[done:], marks
