"""Tables that give the labels of a graph's ids."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import chain, islice
from pathlib import Path

from graph_store.errors import InputError
from graph_store.facts import Entity, Fact, Source, make_fact
from graph_store.inputs import note_input
from graph_store.memory import Triple, sources_at
from graph_store.phrasing import phrase
from graph_store.readers.columns import names_parts, plain_name
from graph_store.readers.context import Facts, ReaderContext
from graph_store.readers.json_text import read_json_records
from graph_store.readers.table import Table, read_table
from graph_store.readers.values import as_label, as_mapping, first_label
from graph_store.text import format_suffix

TABLE_SUFFIXES = (".tsv", ".csv", ".txt", ".sif", ".xlsx")
# The first name that a table has wins: beside a name, Neo4j's "label" is the node's type.
_ID = re.compile(r"\w*id|identifier|key|ur[il]|iri|abbreviation|entity|node|relation|item")
_LABEL = (re.compile(r"\w*name|title|metaedge"), re.compile(r"\w*label"))
_KIND = re.compile(r"kind|\w*type|category")
_BESIDE = re.compile("node|entit|label|name|relation|metaedge", re.IGNORECASE)
_LOOKS_LIKE_ID = re.compile(r"\S*[\d:]\S*")
_METAEDGE = re.compile(r".+ - (.+) [->] .+|.+ > (.+) > .+")
_SAMPLE = 200

_Entry = tuple[Entity, int | str]


def with_labels(facts: Facts, path: Path, context: ReaderContext) -> Facts:
    """Name ids by the user's tables of labels, or else by those that lie beside `path`."""
    sample = list(islice(facts, _SAMPLE))
    tables = {file: list(_entries(file, context)) for file in context.labels}
    if not tables:
        tables = _found_beside(path, sample, context)
    if not tables:
        yield from chain(sample, facts)
        return
    known: dict[str, Entity] = {}
    for file, entries in tables.items():
        for entity, place in entries:
            if known.setdefault(entity.id, entity) is not entity:
                context.repeated_id(entity.id, file.name, place)
    used: set[str] = set()
    for fact in chain(sample, facts):
        if isinstance(fact, Triple):
            fact = make_fact(*fact[:3], sources=sources_at(*fact[3:]))
        used.update(fact.nodes)
        yield _labelled(fact, known, context)
    context.entities.extend(known[i] for i in sorted(used & known.keys()))


def is_label_table(path: Path, context: ReaderContext) -> bool:
    """Whether a table's header names an id and a label, and no triple."""
    with suppress(InputError):
        return _table(path, context).header is not None
    return False


def _found_beside(
    path: Path, sample: Sequence[Fact | Triple], context: ReaderContext
) -> dict[Path, list[_Entry]]:
    """Tables that are named for labels, and have them for most subjects or most predicates."""
    triples = [fact for fact in sample if isinstance(fact, Triple)]
    columns = [{triple[at] for triple in triples} for at in (0, 1)]
    if not triples or not all(_LOOKS_LIKE_ID.fullmatch(triple.subject) for triple in triples):
        return {}
    found = {}
    for file in sorted(note_input(path.parent).glob("*")):
        if file != path and _BESIDE.search(file.name) and format_suffix(file) in TABLE_SUFFIXES:
            with suppress(InputError):  # Some other file, that happens to lie in the same folder.
                entries = list(_entries(file, ReaderContext(encoding=context.encoding)))
                ids = {entity.id for entity, _ in entries}
                if any(2 * len(column & ids) > len(column) for column in columns):
                    found[file] = entries
    if found:
        context.note(f"Took the labels of {path.name} from {', '.join(f.name for f in found)}.")
    return found


def _labelled(fact: Fact, known: Mapping[str, Entity], context: ReaderContext) -> Fact:
    for node, label in fact.nodes.items() if fact.kind == "relation" else ():
        if node == label and node not in known:
            source = next(iter(fact.sources), Source(""))
            context.missing_id(node, source.document, source.locator)
    parts = (fact.subject, fact.predicate, fact.object)
    subject, predicate, value = (known[part].label if part in known else part for part in parts)
    if fact.kind == "passage" or parts == (subject, predicate, value):
        return fact
    return make_fact(
        subject,
        predicate,
        value if fact.kind == "relation" else fact.object,
        subject_id=fact.subject_id,
        predicate_id=fact.predicate_id,
        object_id=fact.object_id,
        text=None if fact.text == phrase(*parts) else fact.text,
        kind=fact.kind,
        sources=fact.sources,
        valid_from=fact.valid_from,
        valid_until=fact.valid_until,
    )


def _entries(file: Path, context: ReaderContext) -> Iterator[_Entry]:
    is_json = format_suffix(file) in (".json", ".jsonl", ".ndjson")
    for place, node_id, label, kind in (_json_rows if is_json else _table_rows)(file, context):
        if node_id and label:
            yield Entity(node_id, label, kind=kind or None), place
        else:
            context.skip(file.name, "without an id and a label", place)


_Rows = Iterable[tuple[int | str, str | None, str | None, str | None]]


def _json_rows(file: Path, context: ReaderContext) -> _Rows:
    """Objects with an id, or one object whose keys are the ids."""
    for line, record in read_json_records(file, context.encoding, context.notices):
        data = as_mapping(record)
        for node_id, entry in [(as_label(data["id"]), data)] if "id" in data else data.items():
            label = as_label(entry) or first_label(as_mapping(entry), ("name", "label", "title"))
            yield line, node_id, label, first_label(as_mapping(entry), ("kind", "type"))


def _table_rows(file: Path, context: ReaderContext) -> _Rows:
    table = _table(file, context)
    places = _columns(table.header) if table.header else (0, 1, None)
    for line, cells in table.rows:
        if table.header is None and (len(cells) > 2 or plain_name(cells[0]) == "id"):
            raise InputError(f"{file} has no columns called id and label. Add such a header.")
        node_id, label, kind = (
            None if at is None else "".join(cells[at : at + 1]) for at in places
        )
        if table.header and "metaedge" in table.header and (verb := _METAEDGE.match(label or "")):
            label = verb[1] or verb[2]  # Hetionet's "Compound - treats - Disease".
        yield line, node_id, label, kind
    context.notices.extend(table.notices)


def _table(file: Path, context: ReaderContext) -> Table:
    def is_header(cells: list[str]) -> bool:
        return None not in _columns(cells)[:2] and not names_parts(cells)

    return read_table(file, is_header, encoding=context.encoding)


def _columns(header: Sequence[str]) -> tuple[int | None, int | None, int | None]:
    """The places of the id, the label and the kind."""
    names = [plain_name(cell) for cell in header]

    def first(*patterns: re.Pattern[str]) -> int | None:
        return next((at for p in patterns for at, n in enumerate(names) if p.fullmatch(n)), None)

    return first(_ID), first(*_LABEL), first(_KIND)
