"""Spans as OTLP, the OpenTelemetry SDK and Phoenix write them, whatever their attributes mean."""

import re
from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple

from graph_store.errors import InputError
from kg_explain.traces.formats.run import Numbered, Run
from kg_explain.traces.values import Record, as_list, as_record, as_string, first

_BATCHES = ("resourceSpans", "resource_spans", "batches")
_SCOPES = ("scopeSpans", "scope_spans", "instrumentationLibrarySpans")
_INDEX = re.compile(r"\d{1,6}")


class Span(NamedTuple):
    """`attributes` are flat, under dotted names such as `llm.input_messages.0.message.role`."""

    trace: str
    name: str
    start: tuple[float, str]
    is_root: bool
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
    """The spans of an OTLP export, or the one span that a record is."""
    if not isinstance(record, dict):
        return
    for batch in map(as_record, as_list(first(record, *_BATCHES))):
        for scope in map(as_record, as_list(first(batch, *_SCOPES))):
            yield from (_span(as_record(span)) for span in as_list(scope.get("spans")))
    if "attributes" in record or any(str(key).startswith("attributes.") for key in record):
        yield _span(record)


def runs_of(records: Iterable[Numbered], add: Callable[[Run, Span], None]) -> Iterator[Numbered]:
    """One run for each trace that has a model call. `add` puts a span into its run."""
    traces: dict[str, tuple[int, list[Span]]] = {}
    for line, record in records:
        for span in spans_in(record):
            traces.setdefault(span.trace or f"line {line}", (line, []))[1].append(span)
    for line, spans in sorted(traces.values(), key=lambda t: min(span.start for span in t[1])):
        run = Run(spans[0].trace or None)
        try:
            for span in sorted(spans, key=lambda span: span.start):
                add(run, span)
        except InputError as error:
            yield line, error
        else:
            yield from [(line, run)] if run.calls else []


def _span(record: Record) -> Span:
    given = record.get("attributes")
    attributes = dict(_otlp({"kvlistValue": {"values": given}}) or as_record(given))
    for key, value in record.items():
        if key.startswith("attributes."):
            attributes[key.removeprefix("attributes.")] = value
    if kind := record.get("span_kind"):
        attributes.setdefault("openinference.span.kind", kind)
    context = as_record(record.get("context"))
    start = first(record, "startTimeUnixNano", "start_time_unix_nano", "start_time", "startTime")
    is_number = re.fullmatch(r"\d{1,30}(\.\d+)?", str(start))
    return Span(
        as_string(first({**context, **record}, "traceId", "trace_id", "context.trace_id")),
        as_string(record.get("name")),
        (float(start), "") if is_number else (0, as_string(start)),
        not first(record, "parentSpanId", "parent_span_id", "parent_id"),
        dict(_flat("", attributes)),
    )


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
