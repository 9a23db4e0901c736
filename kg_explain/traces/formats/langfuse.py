"""Langfuse: a trace with its observations, single observations, and the spans of its SDK."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from kg_explain.traces.formats.operations import Operation, kind_of
from kg_explain.traces.formats.spans import Span
from kg_explain.traces.values import Record, as_list, as_record, as_string, first

_NO_OBSERVATIONS = "the trace was exported without its observations"
_GROUPING = ("promptName", "promptVersion", "release", "version", "environment")


def operations_in(record: Record) -> Iterator[Operation]:
    """Nothing unless the record is a trace with its observations, or one observation."""
    if "observations" in record:
        trace = as_record(record.get("trace")) or record
        name, listed = (
            as_string(trace.get("id")),
            [*map(as_record, as_list(record["observations"]))],
        )
        given, result, metadata = trace.get("input"), trace.get("output"), trace.get("metadata")
        yield Operation(name, given=given, result=result, metadata=as_record(metadata))
        yield from (_observation(name, seen) for seen in listed)
        if not any(listed):
            yield Operation(name, kind="retriever", cut=_NO_OBSERVATIONS)
    elif "type" in record and (name := as_string(first(record, "traceId", "trace_id"))):
        yield _observation(name, record)


def operation_of(span: Span) -> Operation | None:
    """None for a span that Langfuse's SDK did not write."""
    seen = as_record(span.get("langfuse.observation"))
    if not seen.keys() & {"input", "output"}:
        return None
    model = as_record(seen.get("model"))
    return replace(
        span.bare,
        kind=kind_of(seen.get("type")),
        given=seen.get("input"),
        result=seen.get("output"),
        model=model.get("name"),
        settings=model.get("parameters"),
        metadata=_own(seen.get("metadata")) | _own(span.get("langfuse.trace.metadata")),
    )


def _observation(trace: str, seen: Record) -> Operation:
    parent = first(seen, "parentObservationId", "parent_observation_id")
    cause = as_string(first(seen, "statusMessage", "status_message")) or "its level is ERROR"
    return Operation(
        trace,
        as_string(seen.get("id")),
        "" if first(seen, "isRootObservation", "is_root_observation") else as_string(parent),
        as_string(seen.get("name")),
        first(seen, "startTime", "start_time"),
        kind_of(seen.get("type")),
        seen.get("input"),
        seen.get("output"),
        first(seen, "model", "providedModelName", "provided_model_name"),
        first(seen, "modelParameters", "model_parameters"),
        {key: seen[key] for key in _GROUPING if seen.get(key)} | _own(seen.get("metadata")),
        cause if seen.get("level") == "ERROR" else None,
    )


def _own(metadata: Any) -> dict[str, Any]:
    """The server adds the span's attributes to the user's own fields."""
    added = ("attributes", "resourceAttributes", "scope")
    return {k: v for k, v in as_record(metadata).items() if k.partition(".")[0] not in added}
