"""What is asked of a tracing server, and its failures in plain words."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import datetime, timedelta
from typing import Any, NamedTuple, Protocol

from graph_store.errors import KGExplainError, ServiceError
from graph_store.secrets import without_secrets
from kg_explain.document.logged import Logged
from kg_explain.traces.formats.operations import moment

TIMEOUT = 60
LONGEST_RUN = timedelta(minutes=10)
"""A trace with no root yet is taken to be running, until its last span is this old."""
_LONGEST_QUOTE = 200


class Mark(NamedTuple):
    """One thing that is written on a trace. Writing it again replaces it."""

    name: str
    value: str | float
    comment: str = ""


class TracingServer(Protocol):
    """One project of a server, reached with the address and keys that its own client finds."""

    def records(self, start: datetime, end: datetime, notices: list[str]) -> list[Any]:
        """Every record of each finished trace that has a span in this time."""

    def write(self, run: Logged, marks: Sequence[Mark]) -> None:
        """Put the marks on the run's trace, or on its span if the trace holds several runs."""


@contextmanager
def asking(server: str, address: str, keys: str) -> Iterator[None]:
    """Turn a client's failure into ours. `address` and `keys` name its environment variables."""
    try:
        yield
    except KGExplainError:
        raise
    # The clients share no class of error. Theirs may hold the key, so none is kept as a cause.
    except Exception as error:
        if (status := status_of(error)) in (401, 403):
            raise ServiceError(
                f"{server} refused the key (status {status}). Check {keys}."
            ) from None
        said = str(getattr(error, "body", None) or error).partition("\n")[0]
        said = without_secrets(said)[:_LONGEST_QUOTE].rstrip(". ") or type(error).__name__
        raise ServiceError(
            f"A request to {server} failed ({said}). Check {address} and that the server is up, "
            "then run the same command again."
        ) from None


def status_of(error: Exception) -> int | None:
    """The HTTP status behind a client's error, if it had one."""
    if hasattr(error, "get_http_status_code"):
        return int(error.get_http_status_code())
    return getattr(getattr(error, "response", error), "status_code", None)


def note_unfinished(count: int, notices: list[str]) -> None:
    """Say how many traces were left for a later run."""
    if count:
        notices.append(f"Traces that are still running, and were left for later: {count:,}.")


def finished(
    traces: Mapping[str, list[Any]],
    is_root: Callable[[Any], bool],
    start_of: Callable[[Any], Any],
    end: datetime,
    notices: list[str],
) -> list[Any]:
    """The spans of the traces that have ended. A root is exported last."""
    recent = end - LONGEST_RUN
    running = {
        name
        for name, spans in traces.items()
        if not any(map(is_root, spans))
        and any((moment(start_of(s)) or recent) > recent for s in spans)
    }
    note_unfinished(len(running), notices)
    return [span for name, spans in traces.items() if name not in running for span in spans]
