"""The runs in a log file, or in a folder of them. Damage costs only the lines that it touches."""

import gzip
import os
import re
import zlib
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from graph_store.errors import InputError
from graph_store.files import usable_path
from graph_store.limits import open_bounded
from graph_store.readers.json_text import json_records
from graph_store.readers.table import read_table
from graph_store.readers.workbook import WORKBOOK_SUFFIXES
from graph_store.text import format_suffix, read_text
from kg_explain.traces.formats import traces_in
from kg_explain.traces.formats.run import Numbered

Placed = tuple[str, Any]
"""A record or a run, after the words that say where it starts, such as "line 3"."""

TOO_MANY_CELLS = "This row has more cells than the header. Put quotes around any cell that "
"contains the separator."

_TABLES = (".csv", ".tsv", *WORKBOOK_SUFFIXES)
_IN_A_FOLDER = (".json", ".jsonl", ".ndjson", ".log", ".parquet", *_TABLES)
_KEY_COLUMNS = {"user_input", "question", "input", "query", "context.trace_id"}
_UNINDENTED = re.compile(r"(?m)^(?=[^\s}\]])")
_OPENING = re.compile(r'\{\s*"|\A\[\s*\{|\A\{')
_BROKEN = "This line is not valid JSON. It may have been cut while it was written."


def runs_in(path: str | os.PathLike[str], notices: list[str]) -> list[Placed]:
    """Each run as a trace, or as an `InputError`. One run may be spread over several files."""
    if not usable_path(path).is_dir():
        records = [(f"line {line}", record) for line, record in _records(path, notices)]
    else:
        records = list(_folder_records(usable_path(path), notices))
    runs = traces_in(enumerate(record for _, record in records))
    return [(records[at][0], run) for at, run in runs]


def whole_lines(path: str | os.PathLike[str], notices: list[str]) -> list[Numbered]:
    """The JSON values of a file. In place of a line that holds none is an `InputError`."""
    text = None
    try:
        text = read_text(path, None, notices)
        return list(json_records(text, str(path)))
    except InputError:
        text, damage = _readable_part(path) if text is None else (text, None)
        records = list(_line_by_line(text))
        if not any(isinstance(record, dict | list) for _, record in records):
            raise
    if damage:
        notices.append(f"{Path(path).name} is cut or damaged, so only its start was read.")
        records += [] if isinstance(records[-1][1], InputError) else [(records[-1][0] + 1, damage)]
    return records


class PlainLineError(InputError):
    """A line that is no JSON, and was never meant to be."""


def _folder_records(folder: Path, notices: list[str]) -> Iterator[Placed]:
    names = (file.relative_to(folder) for file in folder.rglob("*") if file.is_file())
    shown = sorted(name for name in names if not any(part[0] == "." for part in name.parts))
    # A rotated log has a number or a date after its suffix.
    logs = [
        name
        for name in shown
        if not set(name.name.lower().split(".")[1:]).isdisjoint(s[1:] for s in _IN_A_FOLDER)
    ]
    if not logs:
        raise InputError(f"{folder} holds no log. Its files must end in {', '.join(_IN_A_FOLDER)}.")
    for name in logs:
        try:
            yield from [
                (f"{name}, line {n}", record) for n, record in _records(folder / name, notices)
            ]
        except InputError as error:
            yield str(name), error


def _records(path: str | os.PathLike[str], notices: list[str]) -> list[Numbered]:
    if format_suffix(path) in _TABLES:
        return list(_table_rows(path, notices))
    if format_suffix(path) == ".parquet":
        return list(enumerate(_parquet_rows(path), 1))
    lines = whole_lines(path, notices)
    records = [(line, record) for line, record in lines if not _is_plain(record)]
    if records and (skipped := len(lines) - len(records)):
        notices.append(
            f"Lines of {Path(path).name} that are plain text, and were skipped: {skipped:,}."
        )
    return records or lines


def _is_plain(record: Any) -> bool:
    """An application's own lines may be JSON too, with a level and a message."""
    if not isinstance(record, dict):
        return isinstance(record, PlainLineError)
    is_flat = not any(isinstance(value, dict | list) for value in record.values())
    has_level = not record.keys().isdisjoint(("level", "levelname", "severity"))
    return is_flat and has_level and record.keys().isdisjoint(("question", "prompt", "type"))


def _readable_part(path: str | os.PathLike[str]) -> tuple[str, InputError | None]:
    """As UTF-8, with the bytes that are none kept apart as lone surrogates."""
    read, damage = bytearray(), None
    try:
        with open_bounded(path) as stream:
            while block := stream.read1():  # type: ignore[attr-defined]
                read += block
    except InputError as error:
        if not isinstance(error.__cause__, EOFError | zlib.error | gzip.BadGzipFile):
            raise
        damage = error
    return read.decode("utf-8-sig", "surrogateescape"), damage


def _line_by_line(text: str) -> Iterator[Numbered]:
    """A record starts on a line that is not indented, so a printed one may take many lines."""
    line = 1
    for block in _UNINDENTED.split(re.sub(r"\r\n?", "\n", text)):
        # A crash leaves zero bytes where the last write should have gone.
        for piece in filter(str.strip, block.split("\0")):
            yield from ((line, record) for record in _records_of_line(piece))
        line += block.count("\n")


def _records_of_line(text: str) -> list[Any]:
    # A logger puts the time and the level before the record.
    opening = _OPENING.search(text)
    with suppress(InputError, UnicodeError):
        own = text[opening.start() if opening else 0 :].rstrip().removesuffix(",")
        values = [value for _, value in json_records(own.encode().decode(), "")]
        return [values] if own[0] == "[" else values
    return [
        InputError(_BROKEN) if opening else PlainLineError("This is not valid JSON. Correct it.")
    ]


def _table_rows(path: str | os.PathLike[str], notices: list[str]) -> Iterator[Numbered]:
    """Each row as a record, without its empty cells."""

    def keys(cells: list[str]) -> list[str]:
        return ["_".join(cell.lower().split()) for cell in cells]

    table = read_table(path, lambda cells: not _KEY_COLUMNS.isdisjoint(keys(cells)))
    if table.header is None:
        raise InputError(
            f'{path} has no column "user_input", "input" or "question", so it is no log. '
            "Add one, or give a graph with --graph."
        )
    for line, cells in table.rows:
        row = {key: cell for key, cell in zip(keys(table.header), cells, strict=False) if cell}
        yield line, InputError(TOO_MANY_CELLS) if len(cells) > len(table.header) else row
    notices += table.notices


def _parquet_rows(path: str | os.PathLike[str]) -> list[dict[str, Any]]:
    import pyarrow.parquet

    with open_bounded(path) as stream:
        try:
            rows = pyarrow.parquet.read_table(stream).to_pylist()
        except pyarrow.ArrowException:
            raise InputError(f"{path} is not a whole Parquet file. Export it again.") from None
    return [{key: value for key, value in row.items() if value is not None} for row in rows]
