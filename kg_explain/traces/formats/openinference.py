"""OpenInference spans: from OTLP, from the SDK's console exporter, or exported by Phoenix."""

from collections.abc import Iterator, Sequence
from typing import Any

from kg_explain.traces.formats.run import (
    Call,
    Numbered,
    Run,
    asked_in,
    call_of,
    document_of,
    rerank,
)
from kg_explain.traces.formats.spans import Span, runs_of, spans_in
from kg_explain.traces.values import Record, as_list, as_record, as_string

_KIND = "openinference.span.kind"


def recognises(record: Any) -> bool:
    """Whether the record holds a span of this convention."""
    return any(_KIND in span.attributes for span in spans_in(record))


def read(records: Sequence[Numbered]) -> Iterator[Numbered]:
    """One run for each trace."""
    return runs_of(records, _add)


def _add(run: Run, span: Span) -> None:
    kind = as_string(span.get(_KIND)).upper()
    if span.is_root or kind == "RETRIEVER":
        run.asked += asked_in(span.get("input.value"))
    if span.is_root and kind != "LLM":
        run.outcome = as_string(span.get("output.value"))
    if kind == "LLM":
        run.calls.append(_call(span))
    elif kind == "RETRIEVER":
        run.retrieved += map(document_of, _each(span.get("retrieval.documents"), "document"))
    elif kind == "RERANKER":
        sides = (span.get(f"reranker.{side}_documents") for side in ("input", "output"))
        rerank(run, *(_each(side, "document") for side in sides))
    elif kind == "TOOL":
        tool, query, result = map(span.get, ("tool.name", "input.value", "output.value"))
        run.steps.append({"tool": tool or span.name, "query": query, "result": result})


def _call(span: Span) -> Call:
    sent, written = (
        [_message(message) for message in _each(span.get(f"llm.{side}_messages"), "message")]
        for side in ("input", "output")
    )
    tools = [tool.get("json_schema") for tool in _each(span.get("llm.tools"), "tool")]
    prompt = next(iter(as_list(span.get("llm.prompts"))), None)
    request = {
        "messages": sent or as_record(as_record(prompt).get("prompt")).get("text") or prompt,
        "tools": tools or as_record(span.get("llm.invocation_parameters")).get("tools"),
    }
    return call_of(request, written or span.get("output.value"), span.get("llm.model_name"))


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
