"""Microsoft GraphRAG's local search, from what it returned. GraphRAG itself is not needed."""

import csv
import io
from collections.abc import Mapping
from typing import Any

from graph_store.errors import InputError
from kg_explain.traces.finding.rows import Item, taking_turns
from kg_explain.traces.finding.tables import table_item
from kg_explain.traces.trace import check_question

_TABLES = ("reports", "entities", "relationships", "claims", "sources")
_FLAG = "in_context"
_NOT_LOCAL_SEARCH = (
    "This is not the result of a local search. Pass its SearchResult, or the response and "
    "context that graphrag.api.local_search returns."
)


def trace_from_graphrag(
    question: str,
    result: Any,
    prompt: str | None = None,
    response_type: str = "Multiple Paragraphs",
) -> dict[str, Any]:
    """The trace of a local search: a `SearchResult`, its fields, or a (response, context) pair.

    `prompt` is the text of the search's system prompt, with its `{context_data}` slot. Without it
    the rows are put in our own prompt, from which the logged answer is less likely to come back.
    """
    response, context, text = _fields(result)
    tables = {
        name: _rows(context[name])
        for name in dict.fromkeys([*_TABLES, *context])
        if name in context
    }
    # Earlier turns of a conversation are listed with the tables, but have no ids.
    tables = {name: rows for name, rows in tables.items() if rows and "id" in rows[0]}
    if not isinstance(text, str):
        text = "\n\n".join(_table_text(name, rows) for name, rows in tables.items())
    ranked = ([_item(name, row, text) for row in rows] for name, rows in tables.items())
    trace = {"question": check_question(question), "answer": response, "order": "rank"}
    if prompt is not None:
        system = {"role": "system", "content": _fill(prompt, text, response_type)}
        trace["messages"] = [system, {"role": "user", "content": question}]
    return {**trace, "evidence": taking_turns(ranked)}


def _fields(result: Any) -> tuple[Any, Mapping[str, Any], Any]:
    if isinstance(result, tuple | list) and len(result) == 2:
        result = {"response": result[0], "context_data": result[1]}
    fields = result if isinstance(result, Mapping) else getattr(result, "__dict__", {})
    response, context = fields.get("response"), fields.get("context_data")
    if not isinstance(context, Mapping) or not {"entities", "sources"} & context.keys():
        raise InputError(_NOT_LOCAL_SEARCH)
    if response == "":
        raise InputError(
            "The response is empty, which is how GraphRAG reports a failed model call. "
            "Search again, or pass None as the response."
        )
    return response, context, fields.get("context_text")


def _rows(table: Any) -> list[Item]:
    rows = table.to_dict("records") if hasattr(table, "to_dict") else table
    if not isinstance(rows, list) or not all(isinstance(row, Mapping) for row in rows):
        raise InputError('Each table of the context must be a DataFrame or its to_dict("records").')
    return [
        {
            column: "" if value is None else str(value)
            for column, value in row.items()
            if column != _FLAG
        }
        for row in rows
        if row.get(_FLAG, True)
    ]


def _line(table: str, values: Any) -> str:
    """Reports are written as CSV. Every other table joins its values with no quoting at all."""
    if table != "reports":
        return "|".join(values)
    line = io.StringIO()
    csv.writer(line, delimiter="|", lineterminator="\n").writerow(values)
    return line.getvalue().removesuffix("\n")


def _table_text(name: str, rows: list[Item]) -> str:
    title = name if name == "claims" else name.capitalize()
    lines = [_line(name, rows[0]), *(_line(name, row.values()) for row in rows)]
    return f"-----{title}-----\n" + "\n".join(lines) + "\n"


def _item(table: str, row: Item, context: str) -> Item:
    # A log of candidates has other columns than the prompt had; the longest value is in both.
    forms = (_line(table, row.values()), max(row.values(), key=len))
    return table_item(table, row, next((form for form in forms if form in context), forms[0]))


def _fill(prompt: str, context: str, response_type: str) -> str:
    try:
        filled = prompt.format(context_data=context, response_type=response_type)
    except (LookupError, ValueError, AttributeError):
        filled = None
    if filled is None or "{context_data}" not in prompt:
        raise InputError(
            "The prompt must be text with the slot {context_data}, and no other but "
            "{response_type}. Pass the contents of prompts/local_search_system_prompt.txt."
        )
    return filled
