"""The edges and rows in SQLite, where a chat model's query can only read, and not for long."""

import re
import sqlite3
from collections import defaultdict
from collections.abc import Sequence
from contextlib import closing, suppress
from typing import NamedTuple

from graph_store.facts import Fact
from kg_explain.answers.quantities import quantities

Value = str | int | float | None

_STEPS_AT_A_TIME, _MOST_STEPS = 1000, 5_000_000
_MOST_ROWS, _MOST_COLUMNS, _LONGEST_VALUE = 200, 200, 100_000
_NUMBER = re.compile(r"-?(?:0|[1-9]\d{0,2}(?:,\d{3}){1,4}|[1-9]\d{0,14})(?:\.\d+)?")
_READING = (
    sqlite3.SQLITE_SELECT,
    sqlite3.SQLITE_READ,
    sqlite3.SQLITE_FUNCTION,
    sqlite3.SQLITE_RECURSIVE,
)


class Result(NamedTuple):
    """The values of a query's first column, and the facts without each of which they change."""

    values: list[Value]
    facts: list[int]
    reads_evidence: bool


class _Table(NamedTuple):
    columns: list[str]
    rows: list[list[Value]]
    """Each begins with the number of its fact."""


class Tables:
    """`edges` holds the edges. The rows of one query, or with the same columns, share a table."""

    def __init__(self, evidence: Sequence[Fact]) -> None:
        edges: list[list[Value]] = [
            [number, fact.subject, fact.predicate, _typed(fact.object)]
            for number, fact in enumerate(evidence, 1)
            if fact.is_edge
        ]
        self._tables = {"edges": _Table(["subject", "relation", "object"], edges)} if edges else {}
        self._tables |= {f"t{n}": table for n, table in enumerate(_row_tables(evidence), 1)}

    @property
    def schema(self) -> str:
        """The tables, for the prompt."""
        return "\n".join(
            f"{name}(fact, {', '.join(map(_quoted, columns))}): "
            f"{len(rows)} rows, from fact {rows[0][0]} to {rows[-1][0]}"
            for name, (columns, rows) in self._tables.items()
        )

    def run(self, sql: str) -> Result:
        """Raises `sqlite3.Error` for anything but one SELECT of one column that ends soon."""
        gone, steps, read = 0, 0, set[str]()

        def authorise(action: int, table: str | None, *_: object) -> int:
            if action == sqlite3.SQLITE_READ and table and table.startswith("all_"):
                read.add(table.removeprefix("all_"))
            return sqlite3.SQLITE_OK if action in _READING else sqlite3.SQLITE_DENY

        def count_steps() -> bool:
            nonlocal steps
            steps += _STEPS_AT_A_TIME
            return steps > _MOST_STEPS

        with closing(self._connect()) as database:
            database.create_function("gone", 0, lambda: gone)
            database.set_authorizer(authorise)
            database.set_progress_handler(count_steps, _STEPS_AT_A_TIME)
            values, facts = _values(database, sql), []
            numbers = {int(row[0] or 0) for name in read for row in self._tables[name].rows}
            with suppress(sqlite3.Error):
                for gone in sorted(numbers):
                    facts += [gone - 1] if _values(database, sql) != values else []
        return Result(values, facts, bool(read))

    def _connect(self) -> sqlite3.Connection:
        database = sqlite3.connect(":memory:")
        database.create_function("number", 1, _first_number, deterministic=True)
        for name, (columns, rows) in self._tables.items():
            declared = "".join(f", {_quoted(column)} NUMERIC COLLATE NOCASE" for column in columns)
            database.execute(f"CREATE TABLE all_{name} (fact{declared})")
            database.executemany(f"INSERT INTO all_{name} VALUES (?{', ?' * len(columns)})", rows)
            database.execute(f"CREATE VIEW {name} AS SELECT * FROM all_{name} WHERE fact != gone()")
        database.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, _LONGEST_VALUE)
        return database


def _values(database: sqlite3.Connection, sql: str) -> list[Value]:
    rows = database.execute(sql).fetchmany(_MOST_ROWS + 1)
    if len(rows) > _MOST_ROWS or any(len(row) != 1 or isinstance(row[0], bytes) for row in rows):
        raise sqlite3.DataError(f"it must give one column of at most {_MOST_ROWS} values")
    return [value for (value,) in rows]


def _row_tables(evidence: Sequence[Fact]) -> list[_Table]:
    groups: dict[object, list[tuple[int, dict[str, str]]]] = defaultdict(list)
    for number, fact in enumerate(evidence, 1):
        if fact.cells and not fact.is_edge:
            cells: dict[str, list[str]] = defaultdict(list)
            for name, text in fact.cells:
                cells[_column(name)].append(text)
            row = {name: "; ".join(texts) for name, texts in cells.items()}
            # A row with an empty cell lacks that column, and still belongs with its like.
            alike = (key for key in groups if isinstance(key, frozenset) and _fit(key, set(row)))
            groups[fact.query or next(alike, frozenset(row))].append((number, row))
    tables = []
    for rows in groups.values():
        columns = list(dict.fromkeys(name for _, row in rows for name in row))[:_MOST_COLUMNS]
        typed = [[number, *(_typed(row.get(c)) for c in columns)] for number, row in rows]
        tables.append(_Table(columns, typed))
    return tables


def _fit(ours: frozenset[str], theirs: set[str]) -> bool:
    return len(ours & theirs) >= 0.7 * len(ours | theirs)


def _column(name: str) -> str:
    """SQLite takes two names that differ only in case for one."""
    plain = "".join(filter(str.isprintable, name)).lower()
    return {"": "value", "fact": "fact_"}.get(plain, plain)


def _quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def _typed(text: str | None) -> Value:
    return float(text.replace(",", "")) if text and _NUMBER.fullmatch(text) else text or None


def _first_number(value: object) -> float | None:
    return next((number.value for number in quantities(str(value))), None)
