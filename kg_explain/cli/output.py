"""Progress while a command works, and its results when it is done."""

import os
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from graph_store.errors import InputError
from kg_explain.cli.graph_options import printable

if TYPE_CHECKING:
    from rich.console import RenderableType

    from kg_explain.document.explanation import Explanation


@contextmanager
def progress_line() -> Iterator[Callable[[str, int], None]]:
    """A live line on a terminal, and nothing where the output is a file or a pipe."""
    if not sys.stderr.isatty():
        yield lambda stage, calls: None
        return
    from rich.console import Console
    from rich.progress import Progress, SpinnerColumn, TextColumn, TimeElapsedColumn

    columns = (SpinnerColumn(), TextColumn("{task.description}", markup=False), TimeElapsedColumn())
    with Progress(*columns, console=Console(stderr=True), transient=True) as progress:
        task = progress.add_task("Starting", total=None)
        yield lambda stage, calls: progress.update(
            task, description=f"{stage} ({calls} calls so far)" if calls else stage
        )


def check_outputs(outputs: Iterable[Path | None], inputs: Iterable[str | Path | None] = ()) -> None:
    """Refuse, before any long work, a path that cannot be written or that would lose a file."""
    taken = {Path(path).resolve() for path in inputs if path is not None}
    for path in filter(None, outputs):
        target = path.expanduser().resolve()
        if target in taken:
            raise InputError(f"{path} is already an input or output here. Choose another name.")
        taken.add(target)
        if target.is_dir():
            raise InputError(f"{path} is a folder. Give the name of a file.")
        folder = next(parent for parent in target.parents if parent.exists())
        if not target.exists() and not (folder.is_dir() and os.access(folder, os.W_OK)):
            raise InputError(f"Cannot write {path}: {folder} is not a writable folder. Choose one.")


def show(view: "RenderableType") -> None:
    """Print a view. A file or pipe has no width, so it gets one that seldom wraps a fact."""
    from rich.console import Console

    Console(width=None if sys.stdout.isatty() else 120).print(view)


def present(
    explanation: "Explanation",
    json_file: Path | None = None,
    html_file: Path | None = None,
    exports: Sequence[Path] | None = None,
    only: str | None = None,
) -> None:
    """Write an explanation's files and show it, or `only` one analysis, even if one fails."""
    from graph_store.files import write_whole
    from viz.terminal import analysis_view, explanation_view

    try:
        if json_file:
            explanation.save(json_file)
        if html_file:
            write_whole(html_file, explanation.to_html())
        for path in exports or ():
            explanation.export(path)
    finally:
        document = explanation.to_dict()
        show(analysis_view(document, only) if only else explanation_view(document))
    for path in filter(None, (json_file, html_file, *(exports or ()))):
        print(f"Wrote {printable(str(path))}")
