"""Spans as OTLP, the OpenTelemetry SDK, Jaeger, Phoenix and MLflow write them."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from kg_explain.traces.formats.operations import Operation
from kg_explain.traces.values import Record, as_list, as_record, as_string, first, literal

_BATCHES = ("resourceSpans", "resource_spans", "batches")
_SCOPES = ("scopeSpans", "scope_spans", "instrumentationLibrarySpans")
_INDEX = re.compile(r"\d{1,6}")
_DEFAULT_LIMIT = 128
_DROPPED = "the tracer dropped attributes of a span. Raise OTEL_SPAN_ATTRIBUTE_COUNT_LIMIT"


class Span(NamedTuple):
    """`attributes` are flat, under dotted names such as `llm.input_messages.0.message.role`."""

    bare: Operation
    """What is known without a convention: its ids, its name, its time and any failure."""
    attributes: Record

    def get(self, prefix: str) -> Any:
        """The value at a name, or the objects and lists that the names below it spell."""
        if prefix in self.attributes:
            return self.attributes[prefix]
        tree: dict[str, Any] = {}
        for name, value in self.attributes.items():
            if name.startswith(f"{prefix}."):
                *path, last = name[len(prefix) + 1 :].split(".")[:20]
                node = tree
                for key in path:
                    if not isinstance(node.get(key), dict):
                        node[key] = {}
                    node = node[key]
                node[last] = value
        return _with_lists(tree) or None


def spans_in(record: Any) -> Iterator[Span]:
    """The spans of an export or of a trace, or the one span that a record is."""
    if not isinstance(record, dict):
        return
    for batch in map(as_record, as_list(first(record, *_BATCHES))):
        for scope in map(as_record, as_list(first(batch, *_SCOPES))):
            yield from (_span(as_record(span)) for span in as_list(scope.get("spans")))
    for span in map(as_record, as_list(record.get("spans")) if "traceID" in record else ()):
        parents = [as_record(other).get("spanID") for other in as_list(span.get("references"))]
        tags = {
            as_string(t.get("key")): t.get("value")
            for t in map(as_record, as_list(span.get("tags")))
        }
        yield _span({**span, "attributes": tags, "parent_id": next(iter(parents), None)})
    if "attributes" in record or any(str(key).startswith("attributes.") for key in record):
        yield _span(record)


def _span(record: Record) -> Span:
    given = record.get("attributes")
    attributes = dict(_otlp({"kvlistValue": {"values": given}}) or as_record(given))
    # The SDK's console exporter does not say what it dropped, so a full span is the only sign.
    is_cut = len(attributes) == _DEFAULT_LIMIT
    is_cut |= first(record, "droppedAttributesCount", "dropped_attributes_count") not in (
        None,
        0,
        "0",
    )
    for key, value in record.items():
        if key.startswith("attributes."):
            attributes[key.removeprefix("attributes.")] = _cell(key, value)
    if kind := record.get("span_kind"):
        attributes.setdefault("openinference.span.kind", kind)
    own = {**as_record(record.get("context")), **record}
    status = {**record, **as_record(record.get("status"))}
    has_failed = as_string(first(status, "status_code", "code")).endswith(("ERROR", "2"))
    cause = as_string(first(status, "status_message", "description", "message"))
    bare = Operation(
        as_string(first(own, "traceId", "traceID", "trace_id", "context.trace_id")),
        as_string(first(own, "spanId", "spanID", "span_id", "context.span_id")),
        as_string(first(record, "parentSpanId", "parent_span_id", "parent_id")),
        as_string(first(record, "name", "operationName")),
        first(record, "startTimeUnixNano", "start_time_unix_nano", "start_time", "startTime"),
        error=(cause or "its span has the status error") if has_failed else None,
        cut=_DROPPED if is_cut else None,
    )
    return Span(bare, dict(_flat("", attributes)))


def _cell(column: str, value: Any) -> Any:
    """A CSV file has a list as Python writes it, or with no commas as NumPy does."""
    if not isinstance(value, str) or not column.endswith(
        ("messages", "documents", "tools", "metadata")
    ):
        return value
    return literal(re.sub(r"\}\n +\{", "}, {", value)) or value


def _otlp(value: Any) -> Any:
    """A value out of OTLP's wrapping, which names its type."""
    kind, inner = next(iter(as_record(value).items()), ("", None))
    values = as_list(as_record(inner).get("values")) if isinstance(inner, dict) else []
    if kind == "kvlistValue":
        return {str(v.get("key")): _otlp(v.get("value")) for v in map(as_record, values)}
    return [_otlp(item) for item in values] if kind == "arrayValue" else inner


def _flat(name: str, value: Any) -> Iterator[tuple[str, Any]]:
    if isinstance(value, dict | list) and (value or not name):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _flat(f"{name}.{key}" if name else str(key), item)
    elif value is not None:
        yield name, value


def _with_lists(tree: Any) -> Any:
    if not isinstance(tree, dict):
        return tree
    if tree and all(map(_INDEX.fullmatch, tree)):
        return [_with_lists(tree[key]) for key in sorted(tree, key=int)]
    return {key: _with_lists(value) for key, value in tree.items()}
