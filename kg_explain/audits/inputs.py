"""What an audit is given: questions, a log, or a project of a tracing server."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from graph_store.errors import InputError
from kg_explain.audits.questions import Item, read_items
from kg_explain.audits.servers.exchange import Project


@dataclass(frozen=True)
class AuditInput:
    """`name` is for the report, which gets passed around, so a file goes without its folders."""

    items: list[Item]
    name: str | None = None
    are_traces: bool = False
    project: Project | None = None
    """The project that results are written back to, if the user asked for that."""


def audit_input(
    questions: Any,
    traces: Any,
    notices: list[str],
    *,
    server: str | None = None,
    project: str | None = None,
    since: str | None = None,
    write_back: bool = False,
    append: bool = False,
) -> AuditInput:
    """Read the one input that was given. A day with no usable run may still be appended."""
    if sum(given is not None for given in (questions, traces, server)) != 1:
        raise InputError("Give either questions, or traces, or a tracing server with --from.")
    if server is None:
        if project or since or write_back:
            raise InputError("--project, --since and --write-back need a server. Give --from.")
        source = questions if traces is None else traces
        name = Path(source).absolute().name if isinstance(source, str | os.PathLike) else None
        return AuditInput(
            read_items(source, traces=traces is not None, notices=notices), name, traces is not None
        )
    remote = Project(server, project, since)
    records = remote.records(notices, overlaps=append)
    if not records and not append:
        raise InputError(
            f"{remote.name} has no finished trace since {remote.since}. Raise --since."
        )
    items = read_items(records, traces=True, notices=notices, may_be_empty=append)
    return AuditInput(items, remote.name, True, remote if write_back else None)
