"""Ragas records, under their present names or their older ones."""

from collections.abc import Iterator, Sequence
from typing import Any

from kg_explain.traces.formats.evaluation import trace_of
from kg_explain.traces.formats.run import Numbered

_NAMES = {
    "question": ("user_input", "question"),
    "retrieved": ("retrieved_contexts", "contexts"),
    "answer": ("response", "answer"),
    "answers": ("reference", "ground_truth", "ground_truths"),
}


def recognises(record: Any) -> bool:
    """Whether the record has a name that only Ragas uses."""
    return isinstance(record, dict) and bool({"user_input", *_NAMES["retrieved"]} & record.keys())


def read(records: Sequence[Numbered]) -> Iterator[Numbered]:
    """One trace for each record. A sample of several turns is a list of messages."""
    for line, record in records:
        if isinstance(record.get("user_input"), list):
            rest = {key: value for key, value in record.items() if key != "user_input"}
            yield line, trace_of({**rest, "messages": record["user_input"]}, _NAMES)
        else:
            yield line, trace_of(record, _NAMES)
