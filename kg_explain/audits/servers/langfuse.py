"""Langfuse, through its own client."""

import os
from collections.abc import Iterator, Sequence
from datetime import datetime
from functools import partial
from operator import itemgetter
from typing import Any
from uuid import NAMESPACE_URL, uuid5

from graph_store.errors import InputError, ServiceError
from kg_explain.audits.servers.server import TIMEOUT, Mark, asking, finished
from kg_explain.document.logged import Logged
from kg_explain.runtime.extras import require
from kg_explain.traces.formats.operations import moment

_KEYS = ("LANGFUSE_PUBLIC_KEY", "LANGFUSE_SECRET_KEY")
_asking = partial(asking, "Langfuse", "LANGFUSE_BASE_URL", " and ".join(_KEYS))
_FIELDS = "core,basic,io,model,metadata,prompt,trace_context"
_PAGE = 100


class Langfuse:
    """Marks are scores. The keys choose the project, so its name is only checked."""

    def __init__(self, project: str) -> None:
        module = require("langfuse", "langfuse")
        if not all(map(os.environ.get, _KEYS)):
            raise InputError(f"--from langfuse needs {' and '.join(_KEYS)}. Set both.")
        with _asking():
            self._api = module.Langfuse(tracing_enabled=False, timeout=TIMEOUT).api
            own = self._api.projects.get().data
        if not any(project in (each.name, each.id) for each in own):
            names = ", ".join(repr(each.name) for each in own)
            raise InputError(f"These keys are for {names}, and not {project!r}. Check --project.")

    def records(self, start: datetime, end: datetime, notices: list[str]) -> list[Any]:
        traces: dict[str, list[Any]] = {}
        for seen in self._get(from_start_time=start, to_start_time=end):
            traces.setdefault(seen["traceId"], []).append(seen)
        # A trace that began before this time has its first observations outside it.
        for name in [name for name, listed in traces.items() if not any(map(_is_root, listed))]:
            traces[name] = list(self._get(trace_id=name))
        return finished(traces, _is_root, itemgetter("startTime"), end, notices)

    def write(self, run: Logged, marks: Sequence[Mark]) -> None:
        score = require("langfuse.api", "langfuse").CreateScoreRequest
        # A score is replaced only by one with the same id and the same time.
        scores = [
            score(
                id=str(uuid5(NAMESPACE_URL, f"{run.trace_id}/{run.span_id}/{mark.name}")),
                timestamp=moment(run.time),
                trace_id=run.trace_id,
                observation_id=run.span_id if run.shares_trace else None,
                name=mark.name,
                value=mark.value,
                data_type="CATEGORICAL" if isinstance(mark.value, str) else "NUMERIC",
                comment=mark.comment or None,
            )
            for mark in marks
        ]
        with _asking():
            reply = self._api.scores.create(request=scores)
        if getattr(reply, "rejected", 0):
            causes = "; ".join(dict.fromkeys(error.message for error in reply.errors))
            raise ServiceError(f"Langfuse rejected {reply.rejected} scores ({causes[:200]}).")

    def _get(self, **filters: Any) -> Iterator[dict[str, Any]]:
        cursor = None
        while True:
            with _asking():
                page = self._api.observations.get_many(
                    fields=_FIELDS, limit=_PAGE, cursor=cursor, **filters
                )
            yield from (seen.dict() for seen in page.data)
            # A page may be empty and still have a next one.
            if not (cursor := page.meta.cursor):
                return


def _is_root(seen: Any) -> bool:
    return bool(seen.get("isRootObservation") or not seen.get("parentObservationId"))
