"""Progress while a command works, and its results when it is done."""

import logging
import os
import sys
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from graph_store.errors import InputError
from kg_explain.cli.graph_options import printable

if TYPE_CHECKING:
    from rich.console import RenderableType

    from kg_explain.document.explanation import Explanation

_SECONDS_BETWEEN_LOG_LINES = 20.0


@dataclass(frozen=True)
class ProgressLine:
    """Is told the stage and the calls so far. `hidden` makes room for a result meanwhile."""

    show_line: Callable[[str], None]
    hidden: Callable[[], AbstractContextManager[None]] = nullcontext

    def __call__(self, stage: str, calls: int) -> None:
        self.show_line(f"{stage} ({calls} calls so far)" if calls else stage)


@contextmanager
def progress_line() -> Iterator[ProgressLine]:
    """A live line on a terminal, and now and then a plain one in a log. Both show retries."""
    retries = logging.getLogger("kg_explain.retries")
    with _live_line() if sys.stderr.isatty() else _log_lines() as line:
        handler = _RetryLines()
        retries.addHandler(handler)
        try:
            yield line
        finally:
            retries.removeHandler(handler)


class _RetryLines(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        # While the live line shows, rich stands in for stderr, and prints above it.
        print(printable(record.getMessage()), file=sys.stderr, flush=True)


@contextmanager
def _log_lines() -> Iterator[ProgressLine]:
    latest, done, started = ["Starting"], threading.Event(), time.monotonic()

    def keep_printing() -> None:
        while not done.wait(_SECONDS_BETWEEN_LOG_LINES):
            seconds = time.monotonic() - started
            print(f"[{seconds:.0f} s] {printable(latest[0])}", file=sys.stderr, flush=True)

    def show_line(line: str) -> None:
        latest[0] = line

    printer = threading.Thread(target=keep_printing, daemon=True)
    printer.start()
    try:
        yield ProgressLine(show_line)
    finally:
        done.set()
        printer.join()


@contextmanager
def _live_line() -> Iterator[ProgressLine]:
    from rich.console import Console
    from rich.progress import Progress, SpinnerColumn, TextColumn, TimeElapsedColumn

    columns = (SpinnerColumn(), TextColumn("{task.description}", markup=False), TimeElapsedColumn())
    with Progress(*columns, console=Console(stderr=True), transient=True) as progress:
        task = progress.add_task("Starting", total=None)

        @contextmanager
        def hidden() -> Iterator[None]:
            progress.stop()
            try:
                yield
            finally:
                progress.start()

        yield ProgressLine(lambda line: progress.update(task, description=line), hidden)


def check_outputs(
    outputs: Iterable[Path | None],
    inputs: Iterable[str | Path | None] = (),
    exports: Sequence[Path] | None = None,
) -> None:
    """Refuse, before any long work, a path that cannot be written or that would lose a file."""
    for path in exports or ():
        from graph_store.writers.graph import checked_suffix
        from kg_explain.document.export import SUBGRAPH_SUFFIXES

        checked_suffix(path, SUBGRAPH_SUFFIXES)
    taken = {Path(path).resolve() for path in inputs if path is not None}
    for path in filter(None, (*outputs, *(exports or ()))):
        target = path.expanduser().resolve()
        if target in taken:
            raise InputError(f"{path} is already an input or output here. Choose another name.")
        taken.add(target)
        if target.is_dir():
            raise InputError(f"{path} is a folder. Give the name of a file.")
        folder = next(parent for parent in target.parents if parent.exists())
        # A file is replaced by a draft beside it. Only a device or a pipe is written in place.
        needs_folder = target.is_file() or not target.exists()
        if needs_folder and not (folder.is_dir() and os.access(folder, os.W_OK)):
            raise InputError(f"Cannot write {path}: {folder} is not a writable folder. Choose one.")


def show(view: "RenderableType") -> None:
    """Print a view. A file or pipe has no width, so it gets one that seldom wraps a fact."""
    from rich.console import Console

    Console(width=None if sys.stdout.isatty() else 120).print(view, crop=False)


def show_proof(explanation: "Explanation") -> None:
    """Print the verdict and proof of an explanation whose scores are still to come."""
    from viz.terminal import proof_view

    # rich exits when the reader of a pipe has gone, but the files are still to be written.
    with suppress(SystemExit):
        show(proof_view(explanation.to_dict()))


def present(
    explanation: "Explanation",
    json_file: Path | None = None,
    html_file: Path | None = None,
    exports: Sequence[Path] | None = None,
    only: str | None = None,
    *,
    after_proof: bool = False,
) -> None:
    """Write an explanation's files and show it, or `only` one analysis, even if one fails."""
    from graph_store.files import write_whole
    from viz.terminal import after_proof_view, analysis_view, explanation_view

    try:
        if json_file:
            explanation.save(json_file)
        if html_file:
            write_whole(html_file, explanation.to_html())
        for path in exports or ():
            explanation.export(path)
    finally:
        document = explanation.to_dict()
        view = after_proof_view if after_proof else explanation_view
        show(analysis_view(document, only) if only else view(document))
    for path in filter(None, (json_file, html_file, *(exports or ()))):
        print(f"Wrote {printable(str(path))}")
