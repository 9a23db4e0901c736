"""The runs of a server's project for an audit, and the audit's results for that project."""

import json
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from typing import Any

from graph_store.errors import InputError, ServiceError
from graph_store.files import write_whole
from kg_explain.audits.folder import AuditFolder
from kg_explain.audits.result import Result
from kg_explain.audits.servers.langfuse import Langfuse
from kg_explain.audits.servers.mlflow import MLflow
from kg_explain.audits.servers.phoenix import Phoenix
from kg_explain.audits.servers.server import LONGEST_RUN, Mark, TracingServer
from kg_explain.document.claims import STATED
from kg_explain.traces.formats.operations import moment

SERVERS: dict[str, Callable[[str], TracingServer]] = {
    "phoenix": Phoenix,
    "langfuse": Langfuse,
    "mlflow": MLflow,
}
_UNITS = {"m": "minutes", "h": "hours", "d": "days", "w": "weeks"}
_FAILURES_IN_A_ROW = 5
_LONGEST_COMMENT = 4000


class Project:
    """One project of a tracing server.

    Args:
        server: "phoenix", "langfuse" or "mlflow".
        name: The project, or MLflow's experiment.
        since: A length of time such as "24h", or a date.
    """

    def __init__(self, server: str, name: str | None, since: str | None) -> None:
        if server not in SERVERS:
            raise InputError(f"--from cannot be {server!r}. Choose from {', '.join(SERVERS)}.")
        if not name:
            raise InputError(f"Name the project of {server} with --project.")
        self.name, self.since = f"{server}: {name}", since or "24h"
        self._end = datetime.now(UTC)
        self._start = _start_of(self.since, self._end)
        self._server = SERVERS[server](name)

    def records(self, notices: list[str], *, overlaps: bool) -> list[Any]:
        """With `overlaps`, they start a little early, for traces that were running last time."""
        return self._server.records(self._start - 2 * LONGEST_RUN * overlaps, self._end, notices)

    def promise(self, folder: AuditFolder, keys: Iterable[str]) -> None:
        """Note which results are to be written, so that a later command finishes a stopped one."""
        self._keep(folder, [*self._unwritten(folder), *keys])

    def write_back(self, folder: AuditFolder) -> int:
        """Write each promised result on its trace, and return their number. Calls no model."""
        waiting, done = self._unwritten(folder), set[str]()
        written, in_a_row, failure = 0, 0, None
        try:
            for key in waiting:
                if (result := folder.result(key)) is None or result.error:
                    done.add(key)
                    continue
                try:
                    self._server.write(result.logged, list(marks_of(result)))
                except ServiceError as error:
                    in_a_row, failure = in_a_row + 1, error
                    if in_a_row == _FAILURES_IN_A_ROW:
                        break
                else:
                    done.add(key)
                    written, in_a_row = written + 1, 0
        finally:
            self._keep(folder, [key for key in waiting if key not in done])
        if failure:
            raise ServiceError(
                f"Results that were not written back: {len(waiting) - len(done):,}. {failure} "
                "The audit itself is finished, so no model will be asked again."
            )
        return written

    def _unwritten(self, folder: AuditFolder) -> list[str]:
        return _ledger(folder).get(self.name, [])

    def _keep(self, folder: AuditFolder, keys: Iterable[str]) -> None:
        ledger = _ledger(folder) | {self.name: list(dict.fromkeys(keys))}
        write_whole(folder.path / "unwritten.json", json.dumps(ledger))


def marks_of(result: Result) -> Iterator[Mark]:
    """The verdict with the flagged claims and their reasons, and the figures that are known."""
    flagged = [claim for claim in result.claims if claim.is_flagged]
    reasons = "\n\n".join(f"{c.verdict.capitalize()}: “{c.statement}” {c.reason}" for c in flagged)
    comment = reasons if len(reasons) <= _LONGEST_COMMENT else f"{reasons[:_LONGEST_COMMENT]} …"
    yield Mark("kg_explain_verdict", str(result.verdict), comment)
    if total := len(result.claims):
        stated = sum(claim.verdict in STATED for claim in result.claims)
        counts = f"{stated} of {total} claims are supported, and {len(flagged)} flagged."
        yield Mark("kg_explain_supported_claims", stated / total, counts)
    if (edge := result.alignment.get("edge")) and edge.warg is not None:
        yield Mark("kg_explain_warg", edge.warg)


def _ledger(folder: AuditFolder) -> dict[str, list[str]]:
    with suppress(OSError, ValueError, TypeError):
        return dict(json.loads((folder.path / "unwritten.json").read_bytes()))
    return {}


def _start_of(since: str, end: datetime) -> datetime:
    if length := re.fullmatch(r"(\d{1,4}(?:\.\d+)?) ?([mhdw])", since.strip().lower()):
        return end - timedelta(**{_UNITS[length[2]]: float(length[1])})
    if "-" in since and (start := moment(since)) and start < end:
        return start
    raise InputError(
        f"--since cannot be {since!r}. Give a length such as 24h or 7d, or a past date."
    )
