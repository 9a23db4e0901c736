"""MLflow's traces, whose spans hold every attribute as JSON."""

from base64 import b64decode
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

from kg_explain.traces.formats.operations import Operation, kind_of
from kg_explain.traces.formats.spans import Span, spans_in
from kg_explain.traces.values import Record, as_list, as_record, as_string, decoded


def operations_in(record: Record) -> Iterator[Operation]:
    """Nothing unless the record is a trace, with its `info` and its `data`."""
    info = as_record(record.get("info"))
    tags = {**as_record(info.get("trace_metadata")), **as_record(info.get("tags"))}
    own = {key: value for key, value in tags.items() if not key.startswith("mlflow.")}
    for listed in as_list(as_record(record.get("data")).get("spans")) if info else ():
        for found in filter(None, map(operation_of, spans_in(listed))):
            yield replace(found, trace=as_string(info.get("trace_id")) or found.trace, metadata=own)


def operation_of(span: Span) -> Operation | None:
    """None for a span that MLflow did not write."""
    own = as_record(span.get("mlflow"))
    if not own.keys() & {"spanType", "spanInputs"}:
        return None
    return replace(
        span.bare,
        trace=as_string(decoded(own.get("traceRequestId"))) or span.bare.trace,
        id=_hexadecimal(span.bare.id),
        parent=_hexadecimal(span.bare.parent),
        kind=kind_of(own.get("spanType")),
        given=decoded(own.get("spanInputs")),
        result=decoded(own.get("spanOutputs")),
        settings=span.get("invocation_params"),
    )


def _hexadecimal(name: str) -> str:
    """A saved trace has a span's id in base 64. MLflow shows it, and takes it, in hexadecimal."""
    with suppress(ValueError):
        return b64decode(name, validate=True).hex() if name.endswith("=") else name
    return name
