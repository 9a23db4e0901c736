"""Text files in the encodings that editors and spreadsheets save."""

import codecs
import os
import re
from pathlib import Path

from graph_store.errors import InputError
from graph_store.limits import open_bounded

_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
    (codecs.BOM_UTF8, "utf-8"),
)
_UTF8_LETTER = re.compile(rb"[\xc2-\xdf][\x80-\xbf]|[\xe0-\xef][\x80-\xbf]{2}")
# Western text has lone accented letters; other code pages, read as Western, have runs of them.
_FOREIGN_RUN = re.compile(rb"[\xc0-\xff]{4}")


def format_suffix(path: str | os.PathLike[str]) -> str:
    """The lower-case suffix that names a file's format: ".csv" for "Facts.CSV.gz"."""
    return Path(Path(path).name.lower().removesuffix(".gz")).suffix


def read_text(
    path: str | os.PathLike[str],
    encoding: str | None = None,
    notices: list[str] | None = None,
    fix: str = "Save it as UTF-8.",
) -> str:
    """Read UTF-8, UTF-16, UTF-32 or Windows-1252, gzipped or not. `fix` ends a refusal."""
    with open_bounded(path) as stream:
        raw = stream.read()
    chosen = encoding or _marked_encoding(raw)
    try:
        text = raw.decode(chosen or "utf-8")
    except LookupError as error:
        raise InputError(f"There is no encoding {encoding!r}. Try utf-8 or cp1252.") from error
    except UnicodeError as error:
        western = None if chosen else _as_western(raw)
        if western is None:
            line = raw.count(b"\n", 0, getattr(error, "start", 0)) + 1
            raise InputError(
                f"{path}, line {line}: this is not {chosen or 'UTF-8 or Windows-1252'} text. {fix}"
            ) from error
        text = western
        if notices is not None:
            notices.append(f"{Path(path).name} is not UTF-8, so it was read as Windows-1252.")
    if "\0" in text:
        line = text.count("\n", 0, text.index("\0")) + 1
        raise InputError(
            f"{path} is not a text file, or is damaged: line {line} holds a zero byte. "
            "Save it again as UTF-8."
        )
    return text.lstrip("\ufeff").removesuffix("\x1a")


def _marked_encoding(raw: bytes) -> str | None:
    for mark, encoding in _MARKS:
        if raw.startswith(mark):
            return encoding
    start = raw[:4096]
    even, odd = start[::2].count(0), start[1::2].count(0)
    if max(even, odd) > len(start) / 20 and min(even, odd) <= max(even, odd) / 10:
        return "utf-16-be" if even > odd else "utf-16-le"
    return None


def _as_western(raw: bytes) -> str | None:
    """The text as Windows-1252, unless it looks like damaged UTF-8 or another code page."""
    high = len(raw) - len(raw.decode("ascii", errors="ignore"))
    if _FOREIGN_RUN.search(raw) or 4 * len(_UTF8_LETTER.findall(raw)) > high:
        return None
    try:
        return raw.decode("cp1252")
    except UnicodeDecodeError:
        return None
