"""LangChain's `GraphCypherQAChain`, from its logged steps. The logged query is never run."""

from collections.abc import Mapping
from typing import Any

from graph_store.errors import InputError
from kg_explain.traces.formats.cypher_chain import trace_of_result
from kg_explain.traces.values import as_record

_ROLES = {"human": "user", "ai": "assistant"}


def trace_from_cypher_chain(result: Mapping[str, Any], prompt: Any = None) -> dict[str, Any]:
    """The trace of `chain.invoke(...)`. Each row is one fact, and rows have no ranking.

    `prompt` is the chain's `qa_prompt`, or its text with the slots `{context}` and `{question}`.
    Without it the rows are put in our own prompt.
    """
    trace = trace_of_result(as_record(result))
    if prompt is not None:
        rows = trace["steps"][0]["result"]
        trace["messages"] = _messages(prompt, question=trace["question"], context=rows)
    return trace


def _messages(prompt: Any, **slots: str) -> list[dict[str, str]]:
    try:
        if hasattr(prompt, "format_messages"):
            turns = prompt.format_messages(**slots)
            return [{"role": _ROLES.get(t.type, t.type), "content": t.content} for t in turns]
        return [{"role": "user", "content": prompt.format(**slots)}]
    except (LookupError, ValueError, AttributeError):
        raise InputError(
            "The prompt must have the slots {context} and {question}, and no other. "
            "Pass the chain's qa_prompt."
        ) from None
