"""The rows of an Excel workbook, as the text that its cells show."""

import io
import os
import warnings
import zipfile
from collections.abc import Callable, Iterator
from datetime import date
from functools import cache
from typing import Any

from graph_store.errors import InputError, KGExplainError
from graph_store.limits import check_cells, check_unpacked_size, open_bounded
from graph_store.readers.delimited import HEADER_ROWS, Row
from graph_store.readers.values import as_label

WORKBOOK_SUFFIXES = (".xlsx", ".xlsm")
_LAST_ROW = 1_048_576
_EMPTY_CELLS = 5_000_000
"""Left of filled ones, beyond 50 for each of those: what a stray far column may cost."""
_DEFAULT_DATES = ("mm-dd-yy", "m/d/yy h:mm", "yyyy-mm-dd h:mm:ss", "yyyy-mm-dd hh:mm:ss")
"""Formats that no user chose. Excel shows the first two in the order of the reader's country."""


def sheet_rows(
    path: str | os.PathLike[str],
    is_header: Callable[[list[str]], bool],
    sheet: str | None,
    fix: str,
    notices: list[str],
) -> Iterator[Row]:
    """The rows of the sheet named, or else of the only one with a header, or with anything."""
    sheets = _read_sheets(path, sheet)
    headed = [
        title
        for title, rows in sheets.items()
        if any(is_header(cells) for _, cells in rows[:HEADER_ROWS])
    ]
    wide = [title for title, rows in sheets.items() if any(len(cells) > 2 for _, cells in rows)]
    candidates = headed or wide or list(sheets)
    if len(candidates) > 1:
        raise InputError(f"{path} has tables on the sheets {', '.join(candidates)}. {fix}")
    if len(sheets) > 1:
        others = ", ".join(title for title in sheets if title not in candidates)
        notices.append(f"Read the sheet {candidates[0]} of {path}, and not {others}.")
    return iter(sheets[candidates[0]] if candidates else ())


def _read_sheets(path: str | os.PathLike[str], wanted: str | None) -> dict[str, list[Row]]:
    import openpyxl

    with open_bounded(path) as stream:
        packed = stream.read()
    try:
        with zipfile.ZipFile(io.BytesIO(packed)) as archive:
            check_unpacked_size(path, len(packed), sum(m.file_size for m in archive.infolist()))
        with warnings.catch_warnings(action="ignore"):  # About styles, which do not matter here.
            book = openpyxl.load_workbook(io.BytesIO(packed), read_only=True, data_only=True)
            chosen = [
                sheet
                for sheet in book.worksheets
                if (sheet.title == wanted if wanted else sheet.sheet_state == "visible")
            ]
            if wanted and not chosen:
                raise InputError(
                    f"{path} has no sheet {wanted!r}. Choose from {', '.join(book.sheetnames)}."
                )
            return {sheet.title: rows for sheet in chosen if (rows := list(_rows(sheet, path)))}
    except KGExplainError:
        raise
    except Exception as error:  # openpyxl lets through whatever its zip and XML parsers raise.
        raise InputError(
            f"{path} is not a workbook that can be read ({error}). Save it again as .xlsx or CSV."
        ) from error


def _rows(sheet: Any, path: str | os.PathLike[str]) -> Iterator[Row]:
    spare = _EMPTY_CELLS
    for number, shown in _filled_cells(sheet):
        spare += 50 * len(shown) - max(shown)
        if spare < 0 or number > _LAST_ROW:
            raise InputError(
                f"{path}, row {number}: cells lie far outside the table on the sheet "
                f"{sheet.title}. Delete them, or copy the table to a new workbook."
            )
        cells = [shown.get(column, "") for column in range(1, max(shown) + 1)]
        check_cells(cells, f"{path}, row {number}")
        yield number, cells


def _filled_cells(sheet: Any) -> Iterator[tuple[int, dict[int, str]]]:
    """Each row's texts by column. `iter_rows` would make up every empty cell and row between."""
    from openpyxl.cell.read_only import ReadOnlyCell
    from openpyxl.worksheet._reader import WorkSheetParser

    with sheet._get_source() as source:
        for number, row in WorkSheetParser(source, sheet._shared_strings, data_only=True).parse():
            shown = {cell["column"]: _shown(ReadOnlyCell(sheet, **cell)) for cell in row}
            if filled := {column: text for column, text in shown.items() if text}:
                yield number, filled


def _shown(cell: Any) -> str:
    from openpyxl.styles.numbers import is_timedelta_format
    from openpyxl.utils.datetime import from_excel, to_excel

    value, form = cell.value, cell.number_format
    if value is None or cell.data_type == "e":
        return ""
    if isinstance(value, bool):
        return str(value).upper()
    if cell.data_type != "n":
        return as_label(value) or ""
    if cell.is_date:
        moment = from_excel(value, cell.parent.parent.epoch)
        if form.lower() in _DEFAULT_DATES or value < 0:
            return as_label(moment) or ""
        # A workbook may count its days from 1904.
        value = (
            to_excel(moment)
            if isinstance(moment, date) and not is_timedelta_format(form)
            else value
        )
    # Excel keeps 15 digits. With no format it rounds further only to fit the column.
    plain = f"{value:.15g}" if isinstance(value, float) else str(value)
    if form in ("General", "@"):
        return plain
    text = " ".join(_formatter().format(form, value).split())
    return text if text.strip("#") else plain  # A format that hides the value, or does not fit it.


@cache
def _formatter() -> Any:
    from ssf import SSF

    return SSF(locale_support=False, errors="pounds")
