"""Items of evidence as a user writes them, checked and made into facts."""

import math
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any, get_args

from graph_store.errors import InputError
from graph_store.facts import NO_RELATION, Fact, FactKind, Source, make_fact, make_passage
from kg_explain.retrieval.result import Order
from kg_explain.traces.values import as_string, cells_of, literal

_TRIPLE = ("subject", "predicate", "object")
ITEM_KEYS = frozenset(
    {*_TRIPLE, "subject_id", "predicate_id", "object_id", "relation", "text", "kind", "score"}
    | {"sources", "source", "reference", "row", "query", "valid_from", "valid_until"}
)


def facts_of(items: Iterable[object]) -> tuple[Fact, ...]:
    """A fact for each item, no two with one id."""
    return _distinct([_fact(item, number) for number, item in enumerate(items, 1)])


def references_of(items: Sequence[object], facts: Sequence[Fact]) -> dict[str, str]:
    """How the answer would cite a fact, by the fact's id."""
    return {
        fact.id: checked_text(item["reference"], "A reference")
        for fact, item in zip(facts, items, strict=True)
        if isinstance(item, Mapping) and item.get("reference") is not None
    }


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
    fact = _plain_fact(given, number)
    is_record = fact.text.lstrip().startswith(("{", "[{"))
    row = given.get("row") or (literal(fact.text.strip()) if is_record else None)
    query = checked_text(given.get("query", ""), f"The query of evidence item {number}")
    since, until = (as_string(given.get(key)) or None for key in ("valid_from", "valid_until"))
    cells = tuple(cells_of(row)) if row else ()
    return replace(fact, cells=cells, query=query, valid_from=since, valid_until=until)


def _plain_fact(given: Mapping[str, Any], number: int) -> Fact:
    if "relation" in given and "object" in given:
        given = {"predicate": given["relation"], **given}
    where = f"of evidence item {number}"
    fields = {
        key: checked_text(given[key], f"The {key} {where}")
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
        fields["predicate"] = NO_RELATION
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


def checked_text(value: object, what: str) -> str:
    """The value as text. `what` names it in an error."""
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
        locator, passage = (
            None if d is None else checked_text(d, f"A source {where}") for d in details
        )
        sources.append(Source(checked_text(name, f"A source {where}"), locator, passage))
    return sources


def order_of(stated: Any, facts: Sequence[Fact]) -> Order:
    """What the order of the evidence means."""
    scored = all(fact.relevance is not None for fact in facts)
    if stated is None:
        return "score" if scored and facts else "rank"
    if stated not in get_args(Order):
        raise InputError(f'The order cannot be {stated!r}. Use "score", "rank" or "none".')
    if stated == "score" and not scored:
        raise InputError('The order is "score", but some evidence has none. Add it, or use "rank".')
    order: Order = stated
    return order
