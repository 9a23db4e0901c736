"""The command line. Exit status: 0 done, 1 failed, 2 bad usage or input."""

import errno
import gc
import sys
import warnings
from typing import NoReturn

from kg_explain.runtime.shadowing import check_packages

_INTERRUPTED = 130
_OBJECTS_PER_COLLECTION = 50_000


def main() -> None:
    """Run a command, and turn every error meant for a user into one line."""
    # Loading torch and the models makes a million lasting objects. By default Python takes
    # seconds to search them for garbage, again and again.
    gc.set_threshold(_OBJECTS_PER_COLLECTION)
    try:
        check_packages()
    except ImportError as error:
        _fail(str(error), 2)

    from graph_store.errors import InputError, KGExplainError
    from kg_explain.cli.app import app

    for stream in (sys.stdout, sys.stderr):
        # A terminal that lacks a label's letters should still show the rest.
        if hasattr(stream, "reconfigure"):
            stream.reconfigure(errors="replace")
    warnings.formatwarning = lambda message, *_, **__: f"Warning: {_one_line(str(message))}\n"
    try:
        app(prog_name="kg-explain")
    except KGExplainError as error:
        _fail(str(error), 2 if isinstance(error, InputError) else 1)
    except OSError as error:
        # Even asking whether such a path exists raises this.
        if error.errno != errno.ENAMETOOLONG:
            raise
        _fail(f"The name {str(error.filename)[:200]} is too long for a file. Shorten it.", 2)
    except KeyboardInterrupt:
        sys.exit(_INTERRUPTED)


def _fail(message: str, status: int) -> NoReturn:
    print(f"Error: {_one_line(message)}", file=sys.stderr)
    sys.exit(status)


def _one_line(text: str) -> str:
    words = " ".join(text.split())
    return "".join(char if char.isprintable() else repr(char)[1:-1] for char in words)
