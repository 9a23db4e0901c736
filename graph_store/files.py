"""Writing files whole or not at all."""

import errno
import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from graph_store.errors import InputError, ServiceError

_DISK_FAULTS = (errno.ENOSPC, errno.EDQUOT, errno.EIO, errno.EFBIG)


def usable_path(path: str | os.PathLike[str]) -> Path:
    """The path with `~` expanded, if the system can look for it. It need not exist."""
    try:
        expanded = Path(path).expanduser()
        with suppress(FileNotFoundError, NotADirectoryError):
            expanded.stat()
    except (OSError, RuntimeError, ValueError) as error:
        cause = getattr(error, "strerror", None) or str(error).rstrip(".")
        shown = repr(os.fspath(path))[1:-1][:200]
        raise InputError(f"Cannot use the path {shown}: {cause}. Choose another.") from error
    return expanded


@contextmanager
def open_whole(path: str | os.PathLike[str]) -> Iterator[BinaryIO]:
    """Open a draft that replaces `path` only if the block ends without an error."""
    given = usable_path(path)
    try:
        if given.exists() and not given.is_file():
            # A pipe or device such as /dev/stdout must not be replaced by a file.
            with given.open("wb") as stream:
                yield stream
        else:
            with _draft_of(given.resolve()) as stream:
                yield stream
    except OSError as error:
        if error.errno in _DISK_FAULTS:
            raise ServiceError(
                f"Cannot write {path}: {error.strerror}. Free some space and run this again."
            ) from error
        raise InputError(f"Cannot write {path}: {error.strerror}. Choose another path.") from error


def write_whole(path: str | os.PathLike[str], text: str) -> None:
    """Write UTF-8 text, leaving any earlier file untouched on failure."""
    with open_whole(path) as stream:
        stream.write(text.encode("utf-8", errors="backslashreplace"))


@contextmanager
def _draft_of(target: Path) -> Iterator[BinaryIO]:
    target.parent.mkdir(parents=True, exist_ok=True)
    draft = target.with_name(f".{secrets.token_hex(8)}.part")
    try:
        with draft.open("xb") as stream:
            yield stream
            stream.flush()
            os.fsync(stream.fileno())
        with suppress(FileNotFoundError):
            shutil.copymode(target, draft)
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)
