"""Spans in the OpenInference convention, which Phoenix uses."""

from dataclasses import replace
from typing import Any

from kg_explain.traces.formats.operations import Operation, kind_of
from kg_explain.traces.formats.spans import Span
from kg_explain.traces.values import Record, as_list, as_record, as_string, is_cut_json

_KIND = "openinference.span.kind"
_SHORTENED = "the tracer shortened long values. Raise OTEL_ATTRIBUTE_VALUE_LENGTH_LIMIT"


def operation_of(span: Span) -> Operation | None:
    """None for a span of another convention."""
    if _KIND not in span.attributes and not span.get("llm.input_messages"):
        return None
    given, result = span.get("input.value"), span.get("output.value")
    found = replace(
        span.bare,
        kind=kind_of(span.get(_KIND) or "llm"),
        given=given,
        result=result,
        metadata=as_record(span.get("metadata")),
    )
    if found.kind == "model":
        return _model_call(span, found)
    if found.kind == "retriever":
        return replace(found, result=_each(span.get("retrieval.documents"), "document"))
    if found.kind == "reranker":
        sides = (span.get(f"reranker.{side}_documents") for side in ("input", "output"))
        given, result = (_each(side, "document") for side in sides)
        return replace(found, given=given, result=result)
    return replace(found, name=as_string(span.get("tool.name")) or found.name)


def _model_call(span: Span, found: Operation) -> Operation:
    sent, written = (
        [_message(message) for message in _each(span.get(f"llm.{side}_messages"), "message")]
        for side in ("input", "output")
    )
    tools = [tool.get("json_schema") for tool in _each(span.get("llm.tools"), "tool")]
    prompt = next(iter(as_list(span.get("llm.prompts"))), None)
    messages = sent or as_record(as_record(prompt).get("prompt")).get("text") or prompt
    request = {"messages": messages, **({"tools": tools} if tools else {})}
    is_json = span.get("input.mime_type") == "application/json"
    if as_record(found.result).get("object") == "response":
        # Only the raw request and response hold the items of the Responses API.
        request, written = dict(as_record(found.given)) or request, []
    return replace(
        found,
        given=request if messages else found.given,
        result=written or found.result,
        model=span.get("llm.model_name"),
        settings=span.get("llm.invocation_parameters"),
        cut=found.cut or (_SHORTENED if is_json and is_cut_json(found.given) else None),
    )


def _message(message: Record) -> Record:
    parts = [_part(part) for part in _each(message.get("contents"), "message_content")]
    return {
        "role": "assistant",
        **message,
        "content": message.get("content") or parts or None,
        "tool_calls": _each(message.get("tool_calls"), "tool_call"),
    }


def _part(part: Record) -> Record:
    image = as_record(as_record(part.get("image")).get("image"))
    return {"type": "image_url", "image_url": image} if image else part


def _each(items: Any, key: str) -> list[Record]:
    """Each item of a list stands under a name of its kind, such as `message`."""
    return [as_record(as_record(item).get(key)) for item in as_list(items)]
