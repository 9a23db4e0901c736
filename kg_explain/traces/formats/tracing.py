"""The logs of tracing tools. One trace may mix the spans of several conventions."""

from collections.abc import Iterator, Sequence
from typing import Any

from kg_explain.traces.formats import genai, langfuse, langsmith, mlflow, openinference
from kg_explain.traces.formats.operations import Operation, runs_of
from kg_explain.traces.formats.run import Numbered
from kg_explain.traces.formats.spans import spans_in


def recognises(record: Any) -> bool:
    """Whether the record holds any span."""
    return isinstance(record, dict) and any(True for _ in _operations(record))


def read(records: Sequence[Numbered]) -> Iterator[Numbered]:
    """One run for each question of each trace."""
    return runs_of((line, found) for line, record in records for found in _operations(record))


def _operations(record: dict[str, Any]) -> Iterator[Operation]:
    for tool in (langsmith, mlflow, langfuse):
        if own := list(tool.operations_in(record)):
            yield from own
            return
    for span in spans_in(record):
        named = (each.operation_of(span) for each in (openinference, mlflow, langfuse))
        yield next(filter(None, named), None) or genai.operation_of(span)
