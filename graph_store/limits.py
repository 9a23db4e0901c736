"""How much input is read before it is refused, and the one way that input files are opened."""

import gzip
import io
import os
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, BinaryIO

from graph_store.errors import InputError
from graph_store.files import usable_path
from graph_store.inputs import note_input

MAX_FIELD_CHARS = 10_000_000
"""One cell of a table, string of JSON or value of GraphML."""
MAX_NESTING = 200
"""Levels of JSON or XML."""
MAX_DECOMPRESSED_BYTES = 4 * 2**30
MAX_EXPANSION = 200
"""Past `_SMALL_BYTES`, how many times its size a file may unpack to. Real graphs reach about 50."""
_SMALL_BYTES = 64 * 2**20
_GZIP_MAGIC = b"\x1f\x8b"


def check_cells(cells: list[str], place: str) -> None:
    """Refuse a cell past the limit."""
    if any(len(cell) > MAX_FIELD_CHARS for cell in cells):
        raise InputError(
            f"{place}: a field is longer than {MAX_FIELD_CHARS:,} characters, which is the limit. "
            "Check that this is the right file, or shorten the field."
        )


def check_unpacked_size(path: str | os.PathLike[str], packed: int, unpacked: int) -> None:
    """Refuse a compressed file that holds more than any real graph of its size."""
    allowed = min(MAX_DECOMPRESSED_BYTES, max(_SMALL_BYTES, packed * MAX_EXPANSION))
    if unpacked > allowed:
        raise InputError(
            f"{path} unpacks to more than {allowed // 2**20:,} MB, the limit for a file like it. "
            "If it is a real graph, unpack it yourself, or save it as TSV, and open that."
        )


@contextmanager
def open_bounded(path: str | os.PathLike[str]) -> Iterator[BinaryIO]:
    """Open a file for reading, unpacking it within the limits if it is gzipped.

    The stream has `peek`, and may not be able to seek.
    """
    try:
        with note_input(usable_path(path)).open("rb") as stream:
            if stream.peek(2)[:2] == _GZIP_MAGIC:
                yield io.BufferedReader(_Unpacking(path, stream), 2**16)
            else:
                yield stream
    except FileNotFoundError as error:
        raise InputError(f"There is no file {path}. Check the path.") from error
    except (gzip.BadGzipFile, zlib.error, EOFError) as error:
        raise InputError(f"{path} is a damaged gzip file ({error}). Get it again.") from error
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Check the path.") from error


class _Unpacking(io.RawIOBase):
    def __init__(self, path: str | os.PathLike[str], packed: BinaryIO) -> None:
        self._path = path
        self._packed = packed
        self._unpacked = gzip.GzipFile(fileobj=packed)

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        count = self._unpacked.readinto1(buffer)
        # Against the part that has been read, so that a bomb is refused at its start.
        packed = self._packed.tell() if self._packed.seekable() else 0
        check_unpacked_size(self._path, packed, self._unpacked.tell())
        return count
