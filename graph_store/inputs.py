"""The files that a graph was read from, so that a change to any of them can be noticed."""

import stat
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path


class Inputs:
    """Files and folders, each as it stood when a reader first looked at it."""

    def __init__(self) -> None:
        self.stamps: dict[Path, object] = {}

    def are_unchanged(self) -> bool:
        """Whether reading them again would find the same."""
        return all(_stamp(path) == stamp for path, stamp in self.stamps.items())


_recording: ContextVar[Inputs | None] = ContextVar("inputs", default=None)


@contextmanager
def recording_inputs() -> Iterator[Inputs]:
    """Collect what readers look at during the block."""
    inputs = Inputs()
    token = _recording.set(inputs)
    try:
        yield inputs
    finally:
        _recording.reset(token)


def note_input(path: Path) -> Path:
    """Say that a file is about to be read or looked for, or a folder listed. Returns the path."""
    if (inputs := _recording.get()) is not None:
        inputs.stamps.setdefault(path.absolute(), _stamp(path))
    return path


def _stamp(path: Path) -> object:
    try:
        found = path.stat()
    except (OSError, ValueError):
        return None
    if not (stat.S_ISREG(found.st_mode) or stat.S_ISDIR(found.st_mode)):
        return object()  # A pipe never holds the same twice.
    return found.st_ino, found.st_size, found.st_mtime_ns, found.st_ctime_ns
