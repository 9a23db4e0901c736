"""A user's own verdicts on claims: a file of traces, each with `labels`."""

import json
import os
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

from graph_store.errors import InputError
from graph_store.facts import Fact
from graph_store.files import usable_path, write_whole
from graph_store.matching import rarity
from graph_store.readers.json_text import read_json_records
from kg_explain.answers.blocks import plain_text
from kg_explain.answers.text import find_words, keys, roots
from kg_explain.document.explanation import Explanation
from kg_explain.traces.files import runs_in
from kg_explain.traces.trace import Trace, parse_trace
from kg_explain.traces.values import as_list, as_record, as_string, decoded

_TRUTHS = {"true": True, "false": False}


class Label(NamedTuple):
    """Characters `start` to `end` of an answer, and whether the evidence supports them."""

    words: str
    start: int
    end: int
    is_true: bool


@dataclass(frozen=True, eq=False)
class Labelled:
    """An answer with its evidence, and the user's labels."""

    trace: Trace
    labels: tuple[Label, ...]
    place: str

    @cached_property
    def evidence_key(self) -> frozenset[str]:
        return evidence_key(self.trace.facts)

    @cached_property
    def roots(self) -> frozenset[str]:
        return _roots(self.trace.question, self.trace.facts)


class Labels:
    """All that a user has labelled. Of two labels for one statement, the later one holds."""

    def __init__(self, answers: Iterable[Labelled]) -> None:
        self.answers = list(answers)
        self._by_evidence: dict[frozenset[str], list[Labelled]] = defaultdict(list)
        for answer in self.answers:
            self._by_evidence[answer.evidence_key].append(answer)

    def without(self, answer: Labelled) -> "Labels":
        """Those that say nothing of this answer or of its evidence, for a fair test on it."""
        return Labels(
            other
            for other in self.answers
            if other.evidence_key != answer.evidence_key
            and other.trace.answer != answer.trace.answer
        )

    def truth_of(
        self, question: str, words: str, stands_alone: bool, facts: Sequence[Fact]
    ) -> bool | None:
        """What the user said of a claim with this evidence. None if they said nothing."""
        own = keys(plain_text(words))
        for answer in reversed(self._by_evidence.get(evidence_key(facts), [])):
            # Words such as "Griffith" make another claim under another question.
            if stands_alone or keys(answer.trace.question) == keys(question):
                for label in reversed(answer.labels):
                    if keys(plain_text(label.words)) == own:
                        return label.is_true
        return None

    def nearest(self, question: str, facts: Sequence[Fact], count: int) -> list[Labelled]:
        """The answers whose question and evidence are most like these."""
        wanted = _roots(question, facts)
        weights = {root: rarity(self._holders[root], len(self.answers)) for root in wanted}

        def likeness(answer: Labelled) -> float:
            shared = sum(weights[root] for root in sorted(wanted & answer.roots))
            return float(shared / len(wanted | answer.roots or " ") ** 0.5)

        return sorted(self.answers, key=likeness, reverse=True)[:count]

    @cached_property
    def _holders(self) -> Counter[str]:
        return Counter(root for answer in self.answers for root in answer.roots)


def evidence_key(facts: Iterable[Fact]) -> frozenset[str]:
    """The same for the same evidence in any order."""
    return frozenset(" ".join(fact.text.split()) for fact in facts)


def read_labels(path: str | os.PathLike[str], notices: list[str]) -> Labels:
    """Read a labels file. An answer that was labelled in several lines becomes one."""
    answers: dict[object, Labelled] = {}
    for place, record in runs_in(path, notices):
        try:
            found = _labelled(record, place, notices)
        except InputError as error:
            raise InputError(f"{path}, {place}: {error}") from None
        key = (found.trace.question, found.trace.answer, found.evidence_key)
        earlier = answers.pop(key).labels if key in answers else ()
        latest = {(label.start, label.end): label for label in (*earlier, *found.labels)}
        answers[key] = Labelled(found.trace, tuple(latest.values()), place)
    return Labels(answer for answer in answers.values() if answer.labels)


def add_label(
    path: str | os.PathLike[str], explanation: Explanation, claim: int, is_true: bool
) -> None:
    """Add one line to a labels file, which need not exist."""
    file, labelled = usable_path(path), explanation.claims[claim]
    record = {
        "question": explanation.question,
        "evidence": [_item(fact) for fact in explanation.evidence],
        "answer": explanation.answer,
        "labels": [{"words": labelled.text, "start": labelled.start, "label": is_true}],
    }
    # Written again as JSON Lines in UTF-8, whatever an editor has made of it.
    earlier = [r for _, r in read_json_records(file)] if file.exists() else []
    lines = (json.dumps(each, ensure_ascii=False) + "\n" for each in (*earlier, record))
    write_whole(file, "".join(lines))


def _item(fact: Fact) -> dict[str, Any]:
    parts = () if fact.kind == "passage" else ("subject", "predicate", "object", "kind")
    row = {"row": dict(fact.cells)} if len(dict(fact.cells)) == len(fact.cells) > 0 else {}
    query = {"query": fact.query} if fact.query else {}
    return {name: getattr(fact, name) for name in (*parts, "text")} | row | query


def _labelled(record: Any, place: str, notices: list[str]) -> Labelled:
    trace, labels = parse_trace(record), []
    if trace.answer is None or not isinstance(decoded(record.get("labels")), list):
        raise InputError('It needs an "answer", and "labels", each with "words" and a "label".')
    for given in map(as_record, as_list(record["labels"])):
        words, said = as_string(given.get("words")), as_string(given.get("label")).strip().lower()
        start = given["start"] if isinstance(given.get("start"), int) else 0
        if (bounds := find_words(trace.answer, words, max(start, 0))) is None:
            raise InputError(
                f"The answer does not hold the words {words[:80]!r}. Copy them exactly."
            )
        if said in _TRUTHS:
            labels.append(Label(words, *bounds, _TRUTHS[said]))
        else:
            notices.append(
                f"{place}: the label {said!r} is neither true nor false, and was skipped."
            )
    return Labelled(trace, tuple(labels), place)


def _roots(question: str, facts: Sequence[Fact]) -> frozenset[str]:
    return roots(question).union(*(roots(fact.text) for fact in facts))
