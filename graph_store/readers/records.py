"""Facts given as JSON objects or lists, or as their Python likes."""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain, islice, tee
from typing import Any

from graph_store.facts import Fact, Source
from graph_store.memory import Triple, sources_at
from graph_store.readers.columns import (
    INCOMPLETE,
    PARTS,
    check_predicate,
    fact_of,
    find_roles,
    is_rich,
    names_parts,
    origin_of,
    take_labels,
)
from graph_store.readers.context import Facts, ReaderContext
from graph_store.readers.headers import SAMPLE_ROWS, check_first_row
from graph_store.readers.values import as_label, first_label

_NESTED_TRIPLES = ("extracted_triples", "triples", "triplets")


def facts_of_records(
    records: Iterable[tuple[int | str, Any]], file: str | None, context: ReaderContext
) -> Facts:
    """Each record comes with its line, or with words that locate it."""
    for place, record in _with_keys(iter(records), file, context):
        if isinstance(record, Fact):
            yield record
        elif isinstance(record, Mapping) and (key := _nested_key(record)):
            yield from _extracted(record, key, file, place, context)
        elif found := _facts_of(record, {}, file, place, context):
            yield from found
        else:
            context.skip(file or "the triples", INCOMPLETE, place)


def _with_keys(
    records: Iterator[tuple[int | str, Any]], file: str | None, context: ReaderContext
) -> Iterator[tuple[int | str, Any]]:
    """Lists under a header become objects. What could be misread is refused or noted."""
    sample = list(islice(records, SAMPLE_ROWS))
    place, first = sample[0] if sample else (0, None)
    header, records = _cells(first), chain(sample, records)
    chosen = context.columns
    if chosen and all(map(str.isdecimal, chosen)):
        header = [str(number) for number in range(1, len(header) + 1)]
    elif names_parts(header, chosen) and (chosen or min(map(len, header)) > 1):
        next(records)
    else:
        if isinstance(first, Mapping):
            rows = [
                [as_label(r.get(key)) or "" for key in first]
                for _, r in sample
                if isinstance(r, Mapping)
            ]
            check_predicate(list(map(str, first)), rows, file or "the triples", context)
        elif file and len(header) == 3:
            records, ahead = tee(records)
            triples = (cells for _, record in ahead if len(cells := _cells(record)) == 3)
            where = f"{file}, {'line ' * isinstance(place, int)}{place}"
            check_first_row(list(islice(triples, SAMPLE_ROWS)), triples, where, context)
        return records
    return (
        (at, dict(zip(header, row, strict=True)) if len(_cells(row)) == len(header) > 0 else row)
        for at, row in records
    )


def _cells(record: Any) -> list[str]:
    is_list = isinstance(record, Sequence) and not isinstance(record, str | bytes)
    return [as_label(part) or "" for part in record] if is_list else []


def fields_of_record(record: Mapping[Any, Any], context: ReaderContext) -> dict[str, str]:
    """A record's values by role. A part may be an object with a name and an id."""
    values = list(record.values())
    fields = {}
    for role, at in find_roles(tuple(map(str, record)), context.columns).items():
        value = values[at]
        if role.startswith(PARTS) and isinstance(value, Mapping):
            if role in PARTS and (given_id := as_label(value.get("id"))):
                fields[f"{role}_id"] = given_id
            value = first_label(value, ("label", "name", "text", "value", "id"))
        if label := as_label(value):
            fields[role] = label
    take_labels(fields)
    return fields


def listed_sources(value: Any) -> list[Source]:
    """Sources from a list of names or objects, or from the JSON text of one."""
    if isinstance(value, str) and value.startswith("["):
        try:
            value = json.loads(value)
        except (ValueError, RecursionError):
            return []
    sources = []
    for item in value if isinstance(value, list | tuple) else ():
        parts = item if isinstance(item, Mapping) else {"document": item}
        if document := first_label(parts, ("document", "source", "title", "id")):
            passage = first_label(parts, ("passage", "text"))
            sources.append(Source(document, as_label(parts.get("locator")), passage))
    return sources


def _facts_of(
    record: Any, shared: dict[str, str], file: str | None, place: int | str, context: ReaderContext
) -> list[Fact | Triple]:
    sources: list[Source] = []
    if each := _for_each_object(record, context):
        return [fact for one in each for fact in _facts_of(one, shared, file, place, context)]
    if isinstance(record, Mapping):
        fields = shared | fields_of_record(record, context)
        sources = listed_sources(record.get("sources"))
    elif len(labels := _cells(record)) == 3:
        fields = shared | dict(zip(PARTS, labels, strict=True))
    else:
        return []
    if not all(fields.get(part) for part in PARTS):
        return []
    if is_rich(fields):
        return [fact_of(fields, sources or sources_at(*origin_of(fields, file, place)))]
    parts = fields["subject"], fields["predicate"], fields["object"]
    cited: list[Fact | Triple] = [Triple(*parts, s.document, s.locator, s.passage) for s in sources]
    return cited or [Triple(*parts, *origin_of(fields, file, place))]


def _for_each_object(record: Any, context: ReaderContext) -> list[Any]:
    """A record whose object is a list, as one record for each item."""
    if isinstance(record, Mapping):
        at = find_roles(tuple(map(str, record)), context.columns).get("object")
        key = None if at is None else list(record)[at]
        listed = record.get(key)
        return [{**record, key: item} for item in listed] if isinstance(listed, list) else []
    is_triple = isinstance(record, list) and len(record) == 3 and isinstance(record[2], list)
    return [[*record[:2], item] for item in record[2]] if is_triple else []


def _nested_key(record: Mapping[Any, Any]) -> str | None:
    return next((key for key in _NESTED_TRIPLES if isinstance(record.get(key), list)), None)


def _extracted(
    record: Mapping[Any, Any], key: str, file: str | None, place: int | str, context: ReaderContext
) -> Facts:
    """The triples drawn from one passage, as HippoRAG and other extractors write them."""
    passage = first_label(record, ("passage", "text")) or ""
    heading, _, body = passage.partition("\n")
    document = first_label(record, ("title", "document", "source"))
    shared = {
        "passage": passage,
        "document": document or (heading if body and len(heading) < 200 else ""),
        "locator": first_label(record, ("idx", "id")) or "",
    }
    for number, triple in enumerate(record[key], 1):
        at = f"{'line ' * isinstance(place, int)}{place} triple {number}"
        if found := _facts_of(triple, shared, file, at, context):
            yield from found
        else:
            context.skip(file or "the triples", INCOMPLETE, at)
