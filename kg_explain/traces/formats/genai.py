"""OpenTelemetry's GenAI spans, with `gen_ai.input.messages` or the older `gen_ai.prompt.N`."""

from dataclasses import replace

from kg_explain.traces.formats.operations import Operation
from kg_explain.traces.formats.spans import Span
from kg_explain.traces.values import as_list, as_record, as_string, decoded

_MODEL_CALLS = ("chat", "text_completion", "generate_content")


def operation_of(span: Span) -> Operation:
    """A span of no convention is an operation that did nothing of interest."""
    name, bare = span.get("gen_ai.operation.name"), span.bare
    if (result := span.get("gen_ai.tool.call.result")) is not None:
        tool = as_string(span.get("gen_ai.tool.name")) or bare.name
        query = span.get("gen_ai.tool.call.arguments")
        return replace(bare, kind="tool", name=tool, given=query, result=result)
    query, found = span.get("gen_ai.retrieval.query.text"), span.get("gen_ai.retrieval.documents")
    if query or found:
        return replace(bare, kind="retriever", given=query, result=found)
    sent = span.get("gen_ai.input.messages") or span.get("gen_ai.prompt")
    written = decoded(span.get("gen_ai.output.messages") or span.get("gen_ai.completion"))
    if isinstance(written, list):
        written = [{"role": "assistant", **as_record(choice)} for choice in written]
    if not sent and name not in _MODEL_CALLS:
        return replace(bare, result=written or span.get("final_result"))
    request = {
        "messages": as_list(sent) or sent,
        "system": decoded(span.get("gen_ai.system_instructions")),
        "tools": span.get("gen_ai.tool.definitions") or span.get("llm.request.functions"),
    }
    settings = span.get("gen_ai.request")
    return replace(bare, kind="model", given=request, result=written, settings=settings)
