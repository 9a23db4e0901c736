"""A logged run of the user's own system: its question, evidence, prompt and answer."""

import math
import os
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, get_args

from graph_store.errors import InputError
from graph_store.facts import Fact, FactKind, Source, make_fact, make_passage
from graph_store.readers.json_text import read_json_records
from kg_explain.generators.messages import Message, Messages
from kg_explain.retrieval.result import Order

_TRIPLE = ("subject", "predicate", "object")


@dataclass(frozen=True)
class Trace:
    """Checked evidence in the retriever's order, with whatever else was logged."""

    question: str
    facts: tuple[Fact, ...]
    order: Order
    references: Mapping[str, str]
    """How the answer would cite a fact, by the fact's id."""
    answer: str | None = None
    messages: Messages | None = None


def read_trace(path: str | os.PathLike[str], question: str | None = None) -> Trace:
    """The one trace in a file, or the one for `question` in a file of several."""
    records = list(read_json_records(path))
    if question is not None:
        records = [
            (line, record)
            for line, record in records
            if isinstance(record, Mapping)
            and question in (record.get("question"), record.get("id"))
        ][:1]
        if not records:
            raise InputError(f"{path} has no trace of {question!r}. Give its exact question or id.")
    if len(records) != 1:
        fix = "Give the question to explain, or run `kg-explain audit --traces` on them all."
        raise InputError(f"{path} holds {len(records)} traces. {fix if records else 'Log one.'}")
    line, record = records[0]
    try:
        return parse_trace(record)
    except InputError as error:
        raise InputError(f"{path}, line {line}: {error}") from None


def parse_trace(record: object) -> Trace:
    """Check a trace as the user wrote it. Keys that we do not know are ignored."""
    if not isinstance(record, Mapping):
        raise InputError("A trace must be an object with a question and evidence.")
    items = record.get("evidence")
    if isinstance(items, str | bytes | Mapping) or not isinstance(items, Iterable):
        raise InputError("The evidence must be a list of facts or passages.")
    items = list(items)
    facts = _distinct([_fact(item, number) for number, item in enumerate(items, 1)])
    answer, messages = record.get("answer"), _messages(record.get("messages"))
    if messages and len(messages) > 1 and _is_reply(messages[-1]):
        answer, messages = messages[-1].content if answer is None else answer, messages[:-1]
    return Trace(
        question=check_question(record.get("question")),
        facts=facts,
        order=_order(record.get("order"), facts),
        references={
            fact.id: _text(item["reference"], "A reference")
            for fact, item in zip(facts, items, strict=True)
            if isinstance(item, Mapping) and item.get("reference") is not None
        },
        answer=None if answer is None else _text(answer, "The answer"),
        messages=messages,
    )


def check_question(question: object) -> str:
    """The question, if it is text with something in it."""
    if not isinstance(question, str) or not question.strip():
        raise InputError("The question is missing or empty. Give it as text.")
    return _text(question, "The question")


def _fact(item: object, number: int) -> Fact:
    if isinstance(item, Fact):
        return item
    if isinstance(item, str):
        item = {"text": item}
    elif isinstance(item, Sequence) and len(item) == 3:
        item = dict(zip(_TRIPLE, item, strict=True))
    if not isinstance(item, Mapping):
        raise InputError(f"Evidence item {number} must be three names, a passage or an object.")
    given = {key: value for key, value in item.items() if value is not None and value != ""}
    where = f"of evidence item {number}"
    fields = {
        key: _text(given[key], f"The {key} {where}")
        for key in (*_TRIPLE, "text", "subject_id", "predicate_id", "object_id")
        if key in given
    }
    sources = _sources(given.get("sources", given.get("source", ())), where)
    relevance = _score(given.get("score"), where)
    absent = [key for key in _TRIPLE if key not in fields]
    if not absent:
        return make_fact(**fields, kind=_kind(given), sources=sources, relevance=relevance)
    if "text" not in fields:
        raise InputError(
            f"Evidence item {number} has no {absent[0]}. "
            "Give subject, predicate and object, or text."
        )
    if "subject" in fields and "object" not in fields:
        described = {"predicate": "description", "object": fields["text"], **fields}
        return make_fact(**described, kind="description", sources=sources, relevance=relevance)
    if absent == ["predicate"]:
        fields["predicate"] = "related to"
        return make_fact(**fields, kind="relation", sources=sources, relevance=relevance)
    return make_passage(fields["text"], sources=sources, relevance=relevance)


def _kind(item: Mapping[str, Any]) -> FactKind:
    kind: FactKind = "description" if item["predicate"] == "description" else "relation"
    return item["kind"] if item.get("kind") in get_args(FactKind) else kind


def _distinct(facts: Sequence[Fact]) -> tuple[Fact, ...]:
    """A fact that was retrieved twice stands twice in the prompt, so each gets its own id."""
    seen: Counter[str] = Counter()
    distinct = []
    for fact in facts:
        seen[fact.id] += 1
        distinct.append(
            replace(fact, id=f"{fact.id}-{seen[fact.id]}") if seen[fact.id] > 1 else fact
        )
    return tuple(distinct)


def _text(value: object, what: str) -> str:
    if value is None or isinstance(value, Mapping | list | tuple | set | bytes):
        raise InputError(f"{what} must be text, not {type(value).__name__}.")
    # Half of a surrogate pair could be neither tokenised nor saved.
    return str(value).encode(errors="replace").decode()


def _score(value: Any, where: str) -> float | None:
    if value is None:
        return None
    try:
        score = float(value)
    except (TypeError, ValueError, OverflowError):
        score = math.nan
    if not math.isfinite(score):
        raise InputError(f"The score {where} is {value!r}. Give a finite number, or leave it out.")
    return score


def _sources(value: object, where: str) -> list[Source]:
    sources = []
    for item in value if isinstance(value, list | tuple) else [value]:
        if not isinstance(item, Mapping):
            item = {"document": item}
        names = [item.get(key) for key in ("document", "file", "title", "url", "source", "id")]
        name = next((name for name in names if name is not None), None)
        if name is None:
            raise InputError(f'A source {where} has no name. Give it a "document".')
        details = (item.get("locator"), item.get("passage", item.get("text")))
        locator, passage = (None if d is None else _text(d, f"A source {where}") for d in details)
        sources.append(Source(_text(name, f"A source {where}"), locator, passage))
    return sources


def _order(stated: Any, facts: Sequence[Fact]) -> Order:
    scored = all(fact.relevance is not None for fact in facts)
    if stated is None:
        return "score" if scored and facts else "rank"
    if stated not in get_args(Order):
        raise InputError(f'The order cannot be {stated!r}. Use "score", "rank" or "none".')
    if stated == "score" and not scored:
        raise InputError('The order is "score", but some evidence has none. Add it, or use "rank".')
    order: Order = stated
    return order


def _messages(value: object) -> Messages | None:
    if value is None or value == []:
        return None
    if isinstance(value, str):
        return (Message("user", value),)
    if not isinstance(value, list | tuple):
        raise InputError("The messages must be a list of objects with a role and content.")
    return tuple(_message(item, number) for number, item in enumerate(value, 1))


def _is_reply(message: Message) -> bool:
    """A last turn of the assistant is its answer, unless it only opens one, as "Answer:" does."""
    return message.role == "assistant" and not message.content.rstrip().endswith(":")


def _message(item: object, number: int) -> Message:
    role, content = (
        (item.get("role"), item.get("content")) if isinstance(item, Mapping) else ("", 0)
    )
    if isinstance(content, list) and len(content) == 1 and isinstance(content[0], Mapping):
        content = content[0].get("text")
    if not isinstance(role, str) or not isinstance(content, str):
        raise InputError(f"Message {number} needs a role and its content as one piece of text.")
    return Message(role, content)
