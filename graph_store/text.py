"""Text files in the encodings that editors and spreadsheets save."""

import os
import re
from pathlib import Path

from graph_store.errors import InputError
from graph_store.limits import open_bounded

_UNICODE = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32")
_CODE_PAGES = (*(f"cp{page}" for page in range(1250, 1257)), "cp932", "cp949", "gb18030", "big5")
_WEIGHTS = {"cp1252": 1.25}
"""A few accents fit several code pages about equally, and then Western is the likeliest."""
_ACCENTED_WORD = re.compile(r"[a-zA-Z]{0,20}[^\0-\x7f][^\0-@]{0,20}")


def format_suffix(path: str | os.PathLike[str]) -> str:
    """The lower-case suffix that names a file's format: ".csv" for "Facts.CSV.gz"."""
    return Path(Path(path).name.lower().removesuffix(".gz")).suffix


def read_text(
    path: str | os.PathLike[str],
    encoding: str | None = None,
    notices: list[str] | None = None,
    fix: str = "Save it as UTF-8.",
) -> str:
    """Read Unicode or a Windows code page, gzipped or not. `fix` ends a refusal."""
    with open_bounded(path) as stream:
        raw = stream.read()
    chosen = encoding or _detected(raw)
    try:
        text = raw.decode(chosen)
    except LookupError as error:
        raise InputError(f"There is no encoding {encoding!r}. Try utf-8 or cp1252.") from error
    except UnicodeError as error:
        raise _not_text(path, raw, chosen, error, fix) from error
    if not encoding and not chosen.startswith(_UNICODE):
        _refuse_damaged_utf8(path, raw, fix)
        if notices is not None and (word := _ACCENTED_WORD.search(text)):
            name = chosen.replace("cp125", "Windows-125")
            notices.append(
                f"{Path(path).name} is not UTF-8, so it was read as {name}. "
                f'If "{word[0]}" is misspelt, that is the wrong encoding. {fix}'
            )
    if "\0" in text:
        line = text.count("\n", 0, text.index("\0")) + 1
        raise InputError(
            f"{path} is not a text file, or is damaged: line {line} holds a zero byte. "
            "Save it again as UTF-8."
        )
    return text.lstrip("\ufeff").removesuffix("\x1a")


def _detected(raw: bytes) -> str:
    import chardet

    guesses = chardet.detect_all(
        raw,
        ignore_threshold=True,
        max_bytes=len(raw) + 1,
        compat_names=False,
        include_encodings=(*_UNICODE, *_CODE_PAGES),
        no_match_encoding="utf-8",
    )
    best = max(guesses, key=lambda g: g["confidence"] * _WEIGHTS.get(g["encoding"] or "", 1))
    return best["encoding"] or "utf-8"


def _refuse_damaged_utf8(path: str | os.PathLike[str], raw: bytes, fix: str) -> None:
    """Any code page would take it, and garble every accent for the sake of one bad byte."""
    try:
        raw.decode()
    except UnicodeError as error:
        whole = len(raw.decode(errors="ignore").encode())
        if whole - len(raw.decode("ascii", errors="ignore")) > 3 * (len(raw) - whole):
            raise _not_text(path, raw, "utf-8", error, fix) from error


def _not_text(
    path: str | os.PathLike[str], raw: bytes, encoding: str, error: UnicodeError, fix: str
) -> InputError:
    line = raw.count(b"\n", 0, getattr(error, "start", 0)) + 1
    return InputError(f"{path}, line {line}: this is not a text file in {encoding.upper()}. {fix}")
