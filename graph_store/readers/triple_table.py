"""A table with one fact a row."""

from collections.abc import Iterable, Iterator
from functools import partial
from itertools import chain, islice, tee
from pathlib import Path

from graph_store.errors import InputError
from graph_store.facts import NO_RELATION
from graph_store.memory import Triple, sources_at
from graph_store.readers import browser, columns, neo4j_csv
from graph_store.readers.columns import INCOMPLETE, PARTS, find_roles, names_parts
from graph_store.readers.context import Facts, ReaderContext
from graph_store.readers.delimited import HEADER_ROWS, Row
from graph_store.readers.headers import SAMPLE_ROWS, check_first_row
from graph_store.readers.table import Table, read_table
from graph_store.writers.fields import FACT_COLUMNS
from graph_store.writers.spreadsheet import restore

_NAME_COLUMNS = (
    "Name the subject, predicate and object with --graph-option columns=A,B,C: "
    "by their headers, or by numbers from 1 if there is no header."
)


def read_triple_table(path: Path, context: ReaderContext) -> Facts:
    """Read a delimited file or a workbook."""
    table = read_table(
        path,
        partial(is_triple_header, chosen=context.columns),
        separator=context.separator,
        encoding=context.encoding,
        sheet=context.sheet,
        has_options=True,
    )
    if table.header and neo4j_csv.is_header(table.header) and not context.columns:
        yield from neo4j_csv.read_import(path, context)
        return
    for line in table.titles:
        context.skip(path.name, "above the header", line)
    yield from facts_of_rows(table, path.name, context)
    context.notices.extend(table.notices)


def facts_of_rows(
    table: Table, name: str, context: ReaderContext, unit: str | None = None, named: bool = False
) -> Facts:
    """The facts of a table called `name`. Rows are numbered in lines, or else in `unit`.

    In a table whose columns are `named` apart from its rows, no row can be a header.
    """
    sample = list(islice(table.rows, SAMPLE_ROWS))
    if not sample:
        return
    header = table.header
    rows: Iterable[Row] = chain(sample, table.rows)
    is_export = header is not None and tuple(header[:3]) == PARTS
    if not is_export and any(browser.is_drawn(cells) for _, cells in sample[:HEADER_ROWS]):
        has_names = header is None and not browser.is_drawn(sample[0][1])
        yield from browser.facts_of_csv(islice(rows, has_names, None), name, context)
        return
    if header is None:
        browser.refuse_bare_properties(sample[-1][1], name)
        roles, width = _roles_by_position(sample, name, context)
        if not context.columns and not named:
            rows = _checked_for_header(
                rows, [roles[part] for part in PARTS], f"{name}, {unit or 'line'}", context
            )
    else:
        columns.check_predicate(header, [cells for _, cells in sample], name, context)
        roles, width = _roles_by_name(header, sample, name, context), table.width
        if tuple(header[: len(FACT_COLUMNS)]) == FACT_COLUMNS:
            rows = ((line, [restore(cell) for cell in cells]) for line, cells in rows)
    yield from _facts(rows, roles, width, name, unit, context)


def _facts(
    rows: Iterable[Row],
    roles: dict[str, int],
    width: int | None,
    name: str,
    unit: str | None,
    context: ReaderContext,
) -> Facts:
    plain = roles.keys() == set(PARTS)
    s, o = roles["subject"], roles["object"]
    p = roles.get("predicate", s)
    last = max(s, p, o)
    for line, cells in rows:
        place = f"{unit} {line}" if unit else line
        if len(cells) <= last or not (cells[s] and cells[p] and cells[o]):
            context.skip(name, INCOMPLETE, place)
        elif width and len(cells) > width:
            context.skip(name, "with too many cells (quote any separator in a name)", place)
        elif plain:
            yield Triple(cells[s], cells[p], cells[o], name, place)
        else:
            fields = {"predicate": NO_RELATION}
            fields.update((role, cells[at]) for role, at in roles.items() if at < len(cells))
            columns.take_labels(fields)
            triple, rich = (
                columns.triple_of(fields, name, place),
                columns.is_rich(roles.keys() | fields.keys()),
            )
            yield columns.fact_of(fields, sources_at(*triple[3:])) if rich else triple


def _checked_for_header(
    rows: Iterable[Row], used: list[int], where: str, context: ReaderContext
) -> Iterator[Row]:
    rows, ahead = tee(rows)
    full = (row for row in ahead if all(at < len(row[1]) and row[1][at] for at in used))
    triples = ((line, [cells[at] for at in used]) for line, cells in full)
    if sample := list(islice(triples, SAMPLE_ROWS)):
        rest = (cells for _, cells in triples)
        check_first_row([cells for _, cells in sample], rest, f"{where} {sample[0][0]}", context)
    return rows


def is_triple_header(cells: list[str], chosen: tuple[str, ...] | None) -> bool:
    """Whether a row names the columns of a graph."""
    if chosen:
        return not _are_numbers(chosen) and names_parts(cells, chosen)
    if names_parts(cells) or neo4j_csv.is_header(cells):
        return True
    # Single letters and words such as "start" may well be names, unless all three parts agree.
    names = {columns.plain_name(cell) for cell in cells}
    return any(names >= pair for pair in ({"subject", "object"}, {"source", "target"}))


def _roles_by_name(
    header: list[str], sample: list[Row], name: str, context: ReaderContext
) -> dict[str, int]:
    roles = dict(find_roles(tuple(header), context.columns))
    names = [columns.plain_name(cell) for cell in header]
    for part in PARTS:
        if part in roles and names.count(names[roles[part]]) > 1:
            raise InputError(f"{name} has two columns called {header[roles[part]]!r}. Rename one.")
    unread = [n for at, n in enumerate(names) if at not in roles.values()]
    is_edge_list = set(unread) <= {"", "id", "weight"} and not context.columns
    if not roles.keys() >= ({"subject", "object"} if is_edge_list else set(PARTS)):
        missing = next(part for part in PARTS if part not in roles)
        raise InputError(f"{name} has no {missing} among {_listed(header)}. {_NAME_COLUMNS}")
    if (at := roles.get("predicate")) is not None and names[at] == "type":
        types = {cell for _, cells in sample for cell in cells[at : at + 1]}
        if types <= columns.GEPHI_TYPES:  # Gephi's column of that name.
            del roles["predicate"]
    if "predicate" not in roles:
        context.notices.append(
            f'{name} has no predicate column, so each edge reads "{NO_RELATION}".'
        )
    return roles


def _roles_by_position(
    sample: list[Row], name: str, context: ReaderContext
) -> tuple[dict[str, int], int | None]:
    """The roles, and the number of cells that a row may have."""
    if chosen := context.columns:
        if not _are_numbers(chosen):
            raise InputError(f"{name} has no header with {_listed(chosen)}. {_NAME_COLUMNS}")
        return {part: int(number) - 1 for part, number in zip(PARTS, chosen, strict=True)}, None
    full = [row for row in sample if sum(map(bool, row[1])) > 2]
    if not full:
        line, cells = sample[0]
        raise InputError(
            f"{name} has no row of three cells; line {line} is {_listed(cells)}. Give a subject, a "
            "predicate and an object a row, or name the separator with --graph-option separator=X."
        )
    used = [
        at
        for at in range(max(len(cells) for _, cells in full))
        if 2 * sum(at < len(cells) and bool(cells[at]) for _, cells in full) > len(full)
    ]
    line, first = full[0]
    if len(used) != 3:
        raise InputError(
            f"{name} has {len(used)} columns and no header that says what they hold; "
            f"line {line} is {_listed(first)}. {_NAME_COLUMNS}"
        )
    known = find_roles(tuple(first)).keys() & set(PARTS)
    if len(known) > 1 and all(len(cell) > 1 for cell in first if cell):
        raise InputError(
            f"{name}, line {line}: {_listed(first)} may be a header or a fact. {_NAME_COLUMNS}"
        )
    context.notices.extend(
        _layout_warnings([row for row in full if len(row[1]) > used[2]], used, name)
    )
    return dict(zip(PARTS, used, strict=True)), used[2] + 1


def _layout_warnings(rows: list[Row], used: list[int], name: str) -> Iterator[str]:
    """Predicates repeat. Where they do not, the columns may be in another order."""
    middle, last = ([cells[at] for _, cells in rows] for at in used[1:])
    if len(set(middle)) > max(10, 5 * len(set(last))):
        yield (
            f"{name} was read as subject, predicate, object, but its third column looks like the "
            "predicate. If it is, add --graph-option columns=1,3,2."
        )


def _are_numbers(chosen: Iterable[str]) -> bool:
    return all(name.isdecimal() and int(name) > 0 for name in chosen)


def _listed(cells: Iterable[str]) -> str:
    return ", ".join(repr(cell[:40]) for cell in islice(cells, 12))
