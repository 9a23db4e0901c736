"""Arize Phoenix, through `arize-phoenix-client`."""

import sys
from collections.abc import Sequence
from datetime import datetime
from functools import partial
from operator import itemgetter
from typing import Any
from urllib.parse import quote

from graph_store.errors import InputError
from kg_explain.audits.servers.server import (
    TIMEOUT,
    Mark,
    asking,
    finished,
    status_of,
)
from kg_explain.document.logged import Logged
from kg_explain.runtime.extras import require

_asking = partial(asking, "Phoenix", "PHOENIX_COLLECTOR_ENDPOINT", "PHOENIX_API_KEY")
_TRACES_IN_A_REQUEST = 50


class Phoenix:
    """Marks are annotations of a trace's root span, which Phoenix shows in its list of traces."""

    def __init__(self, project: str) -> None:
        self._project = project
        with _asking():
            self._spans = require("phoenix.client", "phoenix").Client().spans

    def records(self, start: datetime, end: datetime, notices: list[str]) -> list[Any]:
        traces = _by_trace(self._get(start_time=start, end_time=end))
        # A trace that began before this time has its first spans outside it.
        rootless = [name for name, spans in traces.items() if not any(map(_is_root, spans))]
        for at in range(0, len(rootless), _TRACES_IN_A_REQUEST):
            traces |= _by_trace(self._get(trace_ids=rootless[at : at + _TRACES_IN_A_REQUEST]))
        return finished(traces, _is_root, itemgetter("start_time"), end, notices)

    def write(self, run: Logged, marks: Sequence[Mark]) -> None:
        roots = [] if run.shares_trace else self._get(trace_ids=[run.trace_id], parent_id="null")
        span = roots[0]["context"]["span_id"] if roots else run.span_id
        annotations = [
            {"span_id": span, "name": mark.name, "annotator_kind": "LLM", "result": _result(mark)}
            for mark in marks
        ]
        with _asking():
            # Without `sync`, the server accepts an annotation whether or not its span exists.
            self._spans.log_span_annotations(span_annotations=annotations, sync=True)

    def _get(self, **filters: Any) -> list[Any]:
        options = {"project_identifier": quote(self._project, safe=""), "timeout": TIMEOUT}
        with _asking():
            try:
                return list(self._spans.get_spans(limit=sys.maxsize, **options, **filters))
            except Exception as error:
                if status_of(error) != 404:
                    raise
        raise InputError(f"Phoenix has no project {self._project!r}. Check --project.")


def _by_trace(spans: Sequence[Any]) -> dict[str, list[Any]]:
    traces: dict[str, list[Any]] = {}
    for span in spans:
        traces.setdefault(span["context"]["trace_id"], []).append(span)
    return traces


def _is_root(span: Any) -> bool:
    return not span.get("parent_id")


def _result(mark: Mark) -> dict[str, Any]:
    explained = {"explanation": mark.comment} if mark.comment else {}
    return {"label" if isinstance(mark.value, str) else "score": mark.value, **explained}
