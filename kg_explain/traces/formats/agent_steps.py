"""An agent's question, steps and answer, as the graphrag-eval package records them."""

from collections.abc import Iterator, Sequence
from typing import Any

from kg_explain.traces.formats.run import Numbered
from kg_explain.traces.values import as_list, as_record, first

_NAMES = {
    "question_id": "id",
    "question_text": "question",
    "actual_answer": "answer",
    "reference_answer": "answers",
}


def recognises(record: Any) -> bool:
    """Whether the record lists the steps that were taken."""
    return isinstance(record, dict) and "actual_steps" in record


def read(records: Sequence[Numbered]) -> Iterator[Numbered]:
    """One trace for each record."""
    for line, record in records:
        trace = {_NAMES.get(key, key): value for key, value in record.items()}
        trace["steps"] = [
            {"tool": s.get("name"), "query": s.get("args"), "result": first(s, "output", "error")}
            for s in map(as_record, as_list(trace.pop("actual_steps")))
        ]
        yield line, trace
