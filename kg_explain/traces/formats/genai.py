"""OpenTelemetry's GenAI spans, with `gen_ai.input.messages` or the older `gen_ai.prompt.N`."""

from collections.abc import Iterator, Sequence
from typing import Any

from kg_explain.traces.formats.run import Call, Numbered, Run, asked_in, call_of, document_of
from kg_explain.traces.formats.spans import Span, runs_of, spans_in
from kg_explain.traces.turns import text_of
from kg_explain.traces.values import as_list, as_record, as_string, decoded

_MODEL_CALLS = ("chat", "text_completion", "generate_content")


def recognises(record: Any) -> bool:
    """Whether the record holds any span. Those of no convention are passed over."""
    return any(True for _ in spans_in(record))


def read(records: Sequence[Numbered]) -> Iterator[Numbered]:
    """One run for each trace."""
    return runs_of(records, _add)


def _add(run: Run, span: Span) -> None:
    operation, call = span.get("gen_ai.operation.name"), _call(span)
    run.asked += asked_in(span.get("gen_ai.retrieval.query.text"))
    run.retrieved += map(document_of, as_list(span.get("gen_ai.retrieval.documents")))
    if operation == "invoke_agent":
        run.outcome = run.outcome or text_of(call.reply)
    if (result := span.get("gen_ai.tool.call.result")) is not None:
        tool, query = span.get("gen_ai.tool.name"), span.get("gen_ai.tool.call.arguments")
        run.steps.append({"tool": tool or span.name, "query": query, "result": result})
    elif call.messages or operation in _MODEL_CALLS:
        run.calls.append(call)


def _call(span: Span) -> Call:
    sent = span.get("gen_ai.input.messages") or span.get("gen_ai.prompt")
    written = decoded(span.get("gen_ai.output.messages") or span.get("gen_ai.completion"))
    if isinstance(written, list):
        written = [{"role": "assistant", **as_record(choice)} for choice in written]
    request = {
        "messages": as_list(sent) or sent,
        "system": decoded(span.get("gen_ai.system_instructions")),
        "tools": span.get("gen_ai.tool.definitions") or span.get("llm.request.functions"),
    }
    return call_of(request, written, as_string(span.get("gen_ai.request.model")))
