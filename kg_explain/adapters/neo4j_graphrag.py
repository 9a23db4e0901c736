"""neo4j-graphrag: the records that its retriever found, in its template, for its model."""

import copy
from collections.abc import Iterator, Mapping
from typing import Any

from kg_explain.adapters.evidence import Item, split_text, triple_of_row
from kg_explain.adapters.framework import FrameworkModel, check_kind, explain_with, require
from kg_explain.document.explanation import Explanation
from kg_explain.generators.messages import Messages
from kg_explain.runtime.user_code import call_user_code
from kg_explain.traces.trace import check_question

_SOURCE_COLUMNS = ("sources", "document", "source", "path")


def explain_neo4j_graphrag(
    rag: Any,
    question: str,
    *,
    retriever_config: Mapping[str, Any] | None = None,
    examples: str = "",
    answer: str | None = None,
    **options: Any,
) -> Explanation:
    """Explain `rag.search(question, ...)`. Give `answer` if you have seen one."""
    model, question = model_of(rag), check_question(question)
    config = retriever_config or {}
    result, rows = call_user_code("The retriever", _search, rag.retriever, question, config)
    evidence = [
        piece
        for item, row in zip(result.items, rows, strict=True)
        for piece in _pieces(str(item.content), {**(item.metadata or {}), **row})
    ]
    context = "\n".join(str(item.content) for item in result.items)
    template = rag.prompt_template
    turns = {
        "system": template.system_instructions,
        "user": template.format(query_text=question, context=context, examples=examples),
    }
    # The rows of a generated query come in whatever order it happened to ask for.
    unranked = "cypher" in (result.metadata or {})
    trace = {
        "question": question,
        "answer": answer,
        "evidence": evidence,
        "order": "none" if unranked else None,
        "messages": [{"role": role, "content": text} for role, text in turns.items() if text],
    }
    return explain_with(model, trace, options)


def model_of(rag: Any) -> FrameworkModel:
    """The pipeline's model, called as the pipeline calls it."""
    check_kind(rag, require("neo4j_graphrag.generation", "neo4j-graphrag").GraphRAG, "a GraphRAG")

    def send(prompt: Messages) -> Any:
        if rag.is_langchain_compatible():
            return rag.llm.invoke(input=[message.to_request() for message in prompt]).content
        system = prompt[0].content if prompt[0].role == "system" else None
        return rag.llm.invoke(
            input=prompt[-1].content, message_history=None, system_instruction=system
        ).content

    return FrameworkModel(getattr(rag.llm, "model_name", type(rag.llm).__name__), send)


def _search(retriever: Any, question: str, config: Mapping[str, Any]) -> tuple[Any, list[Item]]:
    """One search, keeping the records, whose structure the items lose."""
    records: list[Any] = []

    def get_search_results(*arguments: Any, **named: Any) -> Any:
        raw = retriever.get_search_results(*arguments, **named)
        records[:] = raw.records
        return raw

    watched = copy.copy(retriever)
    watched.get_search_results = get_search_results
    result = watched.search(query_text=question, **config)
    if len(records) != len(result.items):
        return result, [{} for _ in result.items]
    return result, [record.data() for record in records]


def _pieces(content: str, row: Item) -> Iterator[Item]:
    triple = triple_of_row(row)
    score = row.get("score")
    shared = {"score": score if isinstance(score, int | float) else None, "sources": _sources(row)}
    pieces = [{**triple, "text": content}] if triple and content.strip() else split_text(content)
    return (piece | shared for piece in pieces)


def _sources(row: Item) -> list[str]:
    node = row.get("node")
    # Beside a target, "source" is one end of a relationship.
    columns = {**(node if isinstance(node, Mapping) else {}), **row}
    names = (name for name in _SOURCE_COLUMNS if name != "source" or "target" not in row)
    found: Any = next((columns[name] for name in names if columns.get(name)), [])
    return [
        name for name in (found if isinstance(found, list) else [found]) if isinstance(name, str)
    ]
