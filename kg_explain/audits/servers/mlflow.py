"""MLflow, through `mlflow-skinny`. A project is an experiment."""

import os
from collections.abc import Sequence
from datetime import datetime
from functools import partial
from typing import Any

from graph_store.errors import InputError
from kg_explain.audits.servers.server import Mark, asking, note_unfinished
from kg_explain.document.logged import Logged
from kg_explain.runtime.extras import require

_asking = partial(
    asking, "MLflow", "MLFLOW_TRACKING_URI", "MLFLOW_TRACKING_TOKEN, or the user name and password"
)
_PAGE = 500
_SOURCE = "kg-explain"


class MLflow:
    """Marks are feedback on a trace."""

    def __init__(self, project: str) -> None:
        # By default the client waits four minutes for a server that is down.
        os.environ.setdefault("MLFLOW_HTTP_REQUEST_MAX_RETRIES", "2")
        self._mlflow = require("mlflow", "mlflow")
        if not self._mlflow.is_tracking_uri_set():
            raise InputError("--from mlflow needs the server's address. Set MLFLOW_TRACKING_URI.")
        with _asking():
            self._client = self._mlflow.MlflowClient()
            self._experiment = self._client.get_experiment_by_name(project)
        if self._experiment is None:
            raise InputError(f"MLflow has no experiment {project!r}. Check --project.")

    def records(self, start: datetime, end: datetime, notices: list[str]) -> list[Any]:
        # Pages go by offset, so the time is closed at both ends and the oldest come first.
        first, last = (int(time.timestamp() * 1000) for time in (start, end))
        search = partial(
            self._client.search_traces,
            locations=[self._experiment.experiment_id],
            filter_string=f"trace.timestamp_ms >= {first} AND trace.timestamp_ms <= {last}",
            order_by=["timestamp_ms ASC"],
            max_results=_PAGE,
            # With its spans, a trace that fails to load would be left out in silence.
            include_spans=False,
        )
        with _asking():
            listed = list(page := search())
            while page.token:
                listed += (page := search(page_token=page.token))
            ended = [each.info.trace_id for each in listed if each.info.state != "IN_PROGRESS"]
            note_unfinished(len(listed) - len(ended), notices)
            return [self._client.get_trace(name, display=False).to_dict() for name in ended]

    def write(self, run: Logged, marks: Sequence[Mark]) -> None:
        entities, span = self._mlflow.entities, run.span_id if run.shares_trace else None
        source = entities.AssessmentSource("LLM_JUDGE", _SOURCE)
        with _asking():
            held = self._client.get_trace(run.trace_id, display=False).info.assessments
            ours = (
                a for a in held if a.source.source_id == _SOURCE and (a.span_id or None) == span
            )
            earlier = {each.name: each.assessment_id for each in ours}
            for name, value, comment in marks:
                feedback = entities.Feedback(
                    name, value, source=source, rationale=comment, span_id=span
                )
                # Logging a name again would add a second one.
                if name in earlier:
                    self._mlflow.update_assessment(run.trace_id, earlier[name], feedback)
                else:
                    self._mlflow.log_assessment(run.trace_id, feedback)
