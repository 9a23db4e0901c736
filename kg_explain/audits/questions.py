"""Question files and files of traces. A bad entry is kept, with what is wrong with it."""

import ast
import hashlib
import json
import os
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from graph_store.errors import InputError
from graph_store.readers.columns import plain_name
from graph_store.readers.table import read_table
from graph_store.readers.workbook import WORKBOOK_SUFFIXES
from graph_store.text import format_suffix, read_text
from graph_store.writers.spreadsheet import restore
from kg_explain.traces.files import TOO_MANY_CELLS, runs_in, whole_lines
from kg_explain.traces.formats import traces_in
from kg_explain.traces.formats.run import FailedRunError
from kg_explain.traces.question import check_question
from kg_explain.traces.trace import parse_trace
from kg_explain.traces.values import as_record

Triple = tuple[str, str, str]

_COLUMNS = {
    **dict.fromkeys(["question", "questions", "query", "questiontext", "userinput"], "question"),
    "input": "input",
    **dict.fromkeys(["id", "qid", "questionid"], "id"),
    **dict.fromkeys(["answers", "goldanswers", "goldanswer", "reference"], "answers"),
    "referenceanswer": "answers",
    **dict.fromkeys(["groundtruth", "groundtruths", "expectedoutput"], "answers"),
    "answer": "answer",
    **dict.fromkeys(["rephrasings", "rephrasing", "paraphrases"], "rephrasings"),
    **dict.fromkeys(["goldfacts", "goldfact"], "gold_facts"),
}
_LIKE_GOLD = re.compile("answer|gold|truth|expected|correct|label|target|solution")
_JSON_SUFFIXES = (".json", ".jsonl", ".ndjson")


@dataclass(frozen=True)
class Item:
    """One question. Gold answers and facts are for judging only."""

    id: str
    question: str
    answers: tuple[str, ...] = ()
    rephrasings: tuple[str, ...] = ()
    gold_facts: tuple[Triple, ...] = ()
    trace: Mapping[str, Any] | None = None
    problem: str | None = None
    digest: str = field(default="", compare=False)
    """The same for the same run, wherever it stands in whichever log."""
    is_named: bool = field(default=True, compare=False)
    """Whether its id is its own, and not its position."""

    @property
    def key(self) -> str:
        """A file name that changes whenever the item does, and is safe whatever its id holds."""
        # Ids, times and settings that a reader took from the log do not make it another run.
        trace = self.trace and {key: v for key, v in self.trace.items() if key != "logged"}
        own = {k: v for k, v in vars(self).items() if k not in ("digest", "is_named")}
        content = json.dumps({**own, "trace": trace}, sort_keys=True, default=str).encode()
        stem = re.sub(r"[^A-Za-z0-9_-]+", "-", self.id).strip("-")[:40] or "question"
        return f"{stem}-{hashlib.sha256(content).hexdigest()[:12]}"


def are_traces(items: Iterable[Item]) -> bool:
    """Whether these come with their own evidence."""
    return any(item.trace is not None for item in items)


def read_items(
    source: Any, *, traces: bool, notices: list[str], may_be_empty: bool = False
) -> list[Item]:
    """The items of a file, or of a list of questions or objects. Ids default to positions."""
    if isinstance(source, str | os.PathLike):
        records, name = _records(source, traces, notices), str(source)
    else:
        found = traces_in(enumerate(source, 1)) if traces else enumerate(source, 1)
        records, name = ((f"item {n}", record) for n, record in found), "The list"
    items, taken, repeats = [], set[str](), Counter[str]()
    listed, copies = list(records), Counter[str]()
    columns = list({str(key): 0 for _, r in listed if isinstance(r, Mapping) for key in r})
    # In a trace, and beside a column of gold, "answer" is what the system said.
    is_gold = not traces and "answers" not in map(_column, columns)
    for column in columns:
        is_unused = _column(column) is None or (
            _column(column) == "answer" and not is_gold and not traces
        )
        if (
            is_unused
            and not (traces and "answers" in columns)
            and _LIKE_GOLD.search(plain_name(column))
        ):
            notices.append(
                f"The column {column!r} was not used. If it holds the expected answers, name it "
                '"answers".'
            )
    for number, (place, record) in enumerate(listed, 1):
        item = _item(record, str(number), place, traces, "answer" if is_gold else "answers")
        own, is_named = item.id, _has_id(record)
        digest = _digest(item, record, is_named)
        copies[digest] += 1
        item = replace(item, digest=f"{digest}-{copies[digest]}", is_named=is_named)
        while item.id in taken:
            repeats[own] += 1
            item = replace(item, id=f"{own} ({repeats[own] + 1})")
        taken.add(item.id)
        items.append(item)
    if all(item.problem for item in items) and not may_be_empty:
        cause = items[0].problem if items else "Add some."
        kind = ("traces" if traces else "questions") + " that can be used" * bool(items)
        raise InputError(f"{name} holds no {kind}. {cause}")
    return items


def _has_id(record: Any) -> bool:
    if isinstance(record, Mapping):
        return any(_column(name) == "id" and v not in (None, "") for name, v in record.items())
    return isinstance(record, FailedRunError) and record.id is not None


def _digest(item: Item, record: Any, is_named: bool) -> str:
    """A span is the same run even if a later export holds more of its trace."""
    logged = as_record(item.trace.get("logged")) if item.trace else {}
    content = [
        item.id if is_named else None,
        item.question,
        str(record) if item.problem else record,
    ]
    if logged.get("span_id") and item.trace:
        content = [logged.get("trace_id"), logged["span_id"], item.trace.get("cut")]
    return hashlib.sha256(json.dumps(content, sort_keys=True, default=str).encode()).hexdigest()[
        :16
    ]


def _records(
    path: str | os.PathLike[str], traces: bool, notices: list[str]
) -> Iterable[tuple[str, Any]]:
    if traces:
        return runs_in(path, notices)
    read = whole_lines if format_suffix(path) in _JSON_SUFFIXES else _table_records
    return ((f"line {line}", record) for line, record in read(path, notices))


def _table_records(path: str | os.PathLike[str], notices: list[str]) -> Iterator[tuple[int, Any]]:
    def is_header(cells: list[str]) -> bool:
        return not {"question", "input"}.isdisjoint(map(_column, cells))

    table = read_table(path, is_header)
    if table.header is None and format_suffix(path) not in WORKBOOK_SUFFIXES:
        lines = [line.strip() for line in read_text(path).splitlines() if line.strip()]
        # A plain list of questions, whose commas separate nothing.
        if format_suffix(path) == ".txt" or all(line.endswith(("?", '?"')) for line in lines):
            table = read_table(path, is_header, separator="tab")
    for line, cells in table.rows:
        if table.header is None and len(cells) > 1:
            raise InputError(f'{path} has no header. Add one that names a column "question".')
        header = table.header or ["question"]
        if len(cells) > len(header):
            yield line, InputError(TOO_MANY_CELLS)
        elif any(
            cell.strip("\u200b\ufeff\xa0 ")
            for name, cell in zip(header, cells, strict=False)
            if _column(name) != "id"
        ):
            # A spreadsheet may number its rows past the last question.
            yield line, dict(zip(header, map(restore, cells), strict=False))
    notices += table.notices


def _column(name: object) -> str | None:
    return _COLUMNS.get(plain_name(str(name)))


def _item(record: Any, position: str, place: str, traces: bool, gold: str) -> Item:
    record = {"question": record} if isinstance(record, str) else record
    place = place[0].upper() + place[1:] if place.startswith(("line ", "item ")) else place
    if isinstance(record, FailedRunError):
        return Item(record.id or position, record.question, problem=f"{place}: {record}")
    if not isinstance(record, Mapping):
        cause = record if isinstance(record, InputError) else "Write an object with a question."
        return Item(position, "", problem=f"{place}: {cause}")
    fields = {_column(name): value for name, value in record.items() if value not in (None, "")}
    identity = str(fields.get("id", position))
    # DeepEval's name, which elsewhere may stand beside the question for a whole prompt.
    question = fields.get("question", fields.get("input"))
    try:
        if traces and question is None:
            question = parse_trace(record).question
        return Item(
            identity,
            check_question(question).strip() if not traces else check_question(question),
            _texts(fields.get(gold), "answers"),
            _texts(fields.get("rephrasings"), "rephrasings"),
            _triples(fields.get("gold_facts")),
            trace=record if traces else None,
        )
    except InputError as error:
        asked = question if isinstance(question, str) else ""
        return Item(identity, asked, problem=f"{place}: {error}")


def _listed(value: Any, separator: str) -> list[Any]:
    """A list, or a cell that holds one as JSON, as Python writes it, or between separators."""
    if isinstance(value, str) and value.lstrip().startswith("["):
        for parse in (json.loads, ast.literal_eval):
            try:
                return list(parse(value.strip()))
            except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
                continue
    if isinstance(value, str):
        return [part for part in value.split(separator) if part.strip()]
    return list(value) if isinstance(value, list | tuple) else [] if value is None else [value]


def _texts(value: Any, name: str) -> tuple[str, ...]:
    parts = _listed(value, "|")
    if not all(isinstance(part, str | int | float) for part in parts):
        raise InputError(f"The {name} must be a list of texts, or texts between | signs.")
    return tuple(text for part in parts if (text := str(part).strip()))


def _triples(value: Any) -> tuple[Triple, ...]:
    triples = []
    for fact in _listed(value, ";"):
        if isinstance(fact, Mapping):
            fact = [fact.get(part, "") for part in ("subject", "predicate", "object")]
        parts = _texts(fact, "parts of a gold fact")
        if len(parts) != 3:
            raise InputError("Each gold fact needs three parts: [[s, p, o], ...] or s|p|o; s|p|o.")
        triples.append((parts[0], parts[1], parts[2]))
    return tuple(triples)
