"""neo4j-graphrag: the records that its retriever found, in its template, for its model."""

import copy
from collections.abc import Iterator, Mapping
from typing import Any

from kg_explain.adapters.evidence import Item, split_text, triple_of_row
from kg_explain.adapters.framework import FrameworkModel, Written, check_kind, explain_with
from kg_explain.document.explanation import Explanation
from kg_explain.generators.messages import Messages
from kg_explain.runtime.extras import require
from kg_explain.runtime.user_code import call_user_code
from kg_explain.traces.trace import check_question

_SOURCE_COLUMNS = ("sources", "document", "source", "path")


def explain_neo4j_graphrag(
    rag: Any,
    question: str,
    *,
    message_history: Any = None,
    retriever_config: Mapping[str, Any] | None = None,
    examples: str = "",
    answer: str | None = None,
    **options: Any,
) -> Explanation:
    """Explain `rag.search(question, ...)`. Give `answer` if you have seen one."""
    model, question = model_of(rag), check_question(question)
    # A MessageHistory, or its list. The pipeline has its model sum it up for the retriever.
    history = list(getattr(message_history, "messages", message_history) or ())
    query = call_user_code("The summary of the history", rag._build_query, question, history)
    config = retriever_config or {}
    result, records = call_user_code("The retriever", _search, rag.retriever, query, config)
    evidence = [
        piece
        for item, record in zip(result.items, records, strict=True)
        for piece in _pieces(item, record)
    ]
    context = "\n".join(str(item.content) for item in result.items)
    prompt = rag.prompt_template.format(query_text=question, context=context, examples=examples)
    # The rows of a generated query come in whatever order it happened to ask for.
    unranked = "cypher" in (result.metadata or {})
    trace = {
        "question": question,
        "answer": answer,
        "evidence": evidence,
        "order": "none" if unranked else None,
        "messages": _messages(rag, history, prompt),
    }
    return explain_with(model, trace, options)


def model_of(rag: Any) -> FrameworkModel:
    """The pipeline's model, called as the pipeline calls it."""
    check_kind(rag, require("neo4j_graphrag.generation", "neo4j-graphrag").GraphRAG, "a GraphRAG")

    def send(prompt: Messages) -> Written:
        turns = [message.to_request() for message in prompt]
        if rag.is_langchain_compatible():
            return _written(rag.llm.invoke(input=turns))
        system = turns.pop(0)["content"] if prompt[0].role == "system" else None
        earlier = {"message_history": turns[:-1] or None, "system_instruction": system}
        return _written(rag.llm.invoke(input=prompt[-1].content, **earlier))

    return FrameworkModel(getattr(rag.llm, "model_name", type(rag.llm).__name__), send)


def _messages(rag: Any, history: list[Any], prompt: str) -> list[Item]:
    system = rag.prompt_template.system_instructions
    # With the newer interface, a system message in the history replaces the template's.
    is_replaced = rag.is_langchain_compatible() and any(m["role"] == "system" for m in history)
    opening = [{"role": "system", "content": system}] if system and not is_replaced else []
    return [*opening, *history, {"role": "user", "content": prompt}]


def _written(response: Any) -> Written:
    """The package's own response, or a LangChain model's message."""
    if usage := getattr(response, "usage", None):
        return Written(response.content, usage.request_tokens, usage.response_tokens)
    counts = getattr(response, "usage_metadata", None) or {}
    ended = getattr(response, "response_metadata", {}).get("finish_reason") != "length"
    return Written(response.content, counts.get("input_tokens"), counts.get("output_tokens"), ended)


def _search(retriever: Any, question: str, config: Mapping[str, Any]) -> tuple[Any, list[Any]]:
    """One search, keeping the records, whose structure the items lose."""
    records: list[Any] = []

    def get_search_results(*arguments: Any, **named: Any) -> Any:
        raw = retriever.get_search_results(*arguments, **named)
        records[:] = raw.records
        return raw

    watched = copy.copy(retriever)
    watched.get_search_results = get_search_results
    result = watched.search(query_text=question, **config)
    return result, records if len(records) == len(result.items) else [None] * len(result.items)


def _pieces(item: Any, record: Any) -> Iterator[Item]:
    content, columns = str(item.content), {} if record is None else record.data()
    row = {**(item.metadata or {}), **columns}
    if (triple := triple_of_row(row)) and content.strip():
        pieces = [{**triple, "text": content}]
    elif record is not None and content == str(record):
        pieces = _in_record(content, columns)
    elif record is not None and content == str(record.get("node")):
        pieces = _in_record(content, columns.get("node"))
    else:
        pieces = list(split_text(content))
    score = row.get("score")
    shared = {"score": score if isinstance(score, int | float) else None, "sources": _sources(row)}
    return (piece | shared for piece in pieces)


def _in_record(content: str, values: object) -> list[Item]:
    """By default the prompt has a record's `repr`, so lines are read from the values themselves."""
    pieces = [piece for text in _texts(values) for piece in split_text(text)]
    if not any("subject" in piece for piece in pieces):
        return [{"text": content}]
    return [piece | {"text": _as_in_repr(piece["text"])} for piece in pieces]


def _texts(value: object) -> Iterator[str]:
    if isinstance(value, Mapping):
        value = [inner for key, inner in value.items() if key not in _SOURCE_COLUMNS]
    if isinstance(value, str):
        yield value
    elif isinstance(value, list):
        yield from (text for inner in value for text in _texts(inner))


def _as_in_repr(text: str) -> str:
    """Escaped line breaks and quotes are found as they are, but not such as a no-break space."""
    return "".join(c if c.isprintable() or c in "\n\r\t" else repr(c)[1:-1] for c in text)


def _sources(row: Item) -> list[str]:
    node = row.get("node")
    # Beside a target, "source" is one end of a relationship.
    columns = {**(node if isinstance(node, Mapping) else {}), **row}
    names = (name for name in _SOURCE_COLUMNS if name != "source" or "target" not in row)
    found: Any = next((columns[name] for name in names if columns.get(name)), [])
    return [
        name for name in (found if isinstance(found, list) else [found]) if isinstance(name, str)
    ]
