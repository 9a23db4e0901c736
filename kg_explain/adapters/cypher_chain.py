"""LangChain's `GraphCypherQAChain`, from its logged steps. The logged query is never run."""

from collections.abc import Mapping
from typing import Any

from graph_store.errors import InputError
from kg_explain.traces.finding.rows import triple_of_row
from kg_explain.traces.trace import check_question

_ROLES = {"human": "user", "ai": "assistant"}


def trace_from_cypher_chain(result: Mapping[str, Any], prompt: Any = None) -> dict[str, Any]:
    """The trace of `chain.invoke(...)`. Each row is one fact, and rows have no ranking.

    `prompt` is the chain's `qa_prompt`, or its text with the slots `{context}` and `{question}`.
    Without it the rows are put in our own prompt.
    """
    steps = result.get("intermediate_steps") if isinstance(result, Mapping) else None
    logged = (step.get("context") for step in steps or () if isinstance(step, Mapping))
    rows = next((rows for rows in logged if isinstance(rows, list)), None)
    if rows is None:
        raise InputError(
            "The chain's result holds no rows. Make the chain with "
            "return_intermediate_steps=True and without return_direct."
        )
    question = check_question(result.get("query"))
    query = next((s["query"] for s in steps or () if isinstance(s, Mapping) and "query" in s), "")
    triples = (triple_of_row(row) if isinstance(row, Mapping) else {} for row in rows)
    evidence = [
        {**triple, "text": repr(row), "query": query}
        for row, triple in zip(rows, triples, strict=True)
    ]
    trace = {"question": question, "answer": result.get("result"), "order": "none"}
    if prompt is not None:
        trace["messages"] = _messages(prompt, question=question, context=str(rows))
    return {**trace, "evidence": evidence}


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
