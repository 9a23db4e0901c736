"""The rows of an Excel workbook, as the text that its cells show."""

import io
import os
import re
import warnings
import zipfile
from collections.abc import Callable, Iterator
from typing import Any

from graph_store.errors import InputError, KGExplainError
from graph_store.limits import check_cells, check_unpacked_size, open_bounded
from graph_store.readers.delimited import HEADER_ROWS, Row, tidy
from graph_store.readers.values import as_label

WORKBOOK_SUFFIXES = (".xlsx", ".xlsm")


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
    sheet.reset_dimensions()  # Some programs declare a wrong size, which would cut the table.
    for number, row in enumerate(sheet.iter_rows(), 1):
        if cells := tidy([_shown(cell) for cell in row]):
            check_cells(cells, f"{path}, row {number}")
            yield number, cells


def _shown(cell: Any) -> str:
    if cell.value is None or cell.data_type == "e":
        return ""
    if isinstance(cell.value, bool):
        return str(cell.value).upper()
    text = as_label(cell.value) or ""
    if cell.data_type == "n" and re.fullmatch("00+", cell.number_format or ""):
        return text.zfill(len(cell.number_format))
    return text
