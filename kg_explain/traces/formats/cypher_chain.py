"""What LangChain's `GraphCypherQAChain` returns, with its intermediate steps."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from graph_store.errors import InputError
from kg_explain.traces.finding.rows import triple_of_row
from kg_explain.traces.formats.calls import document_of
from kg_explain.traces.formats.run import Numbered
from kg_explain.traces.question import check_question
from kg_explain.traces.values import Record, as_list, as_record, as_string


def recognises(record: Any) -> bool:
    """Whether the record is the result of a chain."""
    return isinstance(record, dict) and record.keys() >= {"query", "result"}


def read(records: Sequence[Numbered]) -> Iterator[Numbered]:
    """One trace for each result."""
    for line, record in records:
        own = ("query", "result", "intermediate_steps", "source_documents")
        try:
            yield line, {k: v for k, v in record.items() if k not in own} | trace_of_result(record)
        except InputError as error:
            yield line, error


def trace_of_result(result: Record) -> dict[str, Any]:
    """Each row is one fact, and rows have no ranking. Other chains return documents."""
    trace = {"question": result.get("query"), "answer": result.get("result")}
    if "source_documents" in result:
        return trace | {"retrieved": [*map(document_of, as_list(result["source_documents"]))]}
    steps = {
        k: v
        for step in as_list(result.get("intermediate_steps"))
        for k, v in as_record(step).items()
    }
    if not isinstance(rows := steps.get("context"), list):
        raise InputError(
            "The chain's result holds no rows. Make the chain with "
            "return_intermediate_steps=True and without return_direct."
        )
    check_question(trace["question"])
    query = as_string(steps.get("query"))
    triples = (triple_of_row(row, query) if isinstance(row, Mapping) else {} for row in rows)
    evidence = [
        {**{k: v for k, v in triple.items() if k != "as_logged"}, "text": repr(row), "query": query}
        for row, triple in zip(rows, triples, strict=True)
    ]
    step = {"tool": "Cypher", "query": query, "result": str(rows)}
    return trace | {"order": "none", "evidence": evidence, "steps": [step]}
