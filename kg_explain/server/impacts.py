"""Trying an audit without one of its sources, with the workbench's own graph and model."""

from functools import partial
from pathlib import Path
from typing import Any

from graph_store.errors import InputError
from kg_explain.server.jobs import Job, Urgency
from kg_explain.server.models import Models
from kg_explain.server.question_set import QuestionSet
from kg_explain.server.question_sets import INHERITED

_OTHER_GRAPH = "The workbench was not started with the graph of this audit."


class Impacts:
    """Replies are kept in `scratch`, since a saved audit is never written."""

    def __init__(self, models: Models, scratch: Path) -> None:
        self._models, self._scratch = models, scratch
        self._tries: dict[tuple[str, str], tuple[Job, int]] = {}

    def get(self, audit: QuestionSet, source: str) -> Job | None:
        """The latest try, unless more has been answered since. Its result is an `Impact`."""
        job, answered = self._tries.get((audit.id, source), (None, 0))
        return job if answered == audit.answered() else None

    def start(self, audit: QuestionSet, source: str) -> Job:
        """Begin a try, unless it is under way."""
        job = self.get(audit, source)
        if job is None or job.finished:
            work = partial(self._replay, audit=audit, source=source)
            job = self._models.jobs.start(f"“{audit.name}” without {source}", Urgency.SCORES, work)
            self._tries[audit.id, source] = job, audit.answered()
        return job

    def _replay(self, job: Job, audit: QuestionSet, source: str) -> None:
        from kg_explain.audits.impact.change import Removal
        from kg_explain.audits.impact.replies import Replies
        from kg_explain.audits.impact.running import AuditReplay

        models, folder = self._models, audit.folder
        keys = list(filter(folder.finished, audit.items))
        if not keys:
            raise InputError("This audit holds no finished question. Run it first.")
        settings = folder.manifest().settings
        options: dict[str, Any] = {name: settings.get(name) for name in INHERITED}
        if models.name is None:
            explainer = models.reader()
        else:
            explainer = models.explainer_of(job, folder.explanation(keys[0]))
        explainer = explainer.changed(**{**options, "depth": explainer.settings.depth})
        is_same_graph = audit.can_run and settings.get("graph") == models.fingerprint
        store = models.store if is_same_graph else None
        job.total = len(keys)
        replay = AuditReplay(
            folder,
            keys,
            explainer,
            Removal(audit.with_copies(source)),
            store,
            Replies(self._scratch, explainer.cache_mark()),
        )
        job.result = replay.impact(
            lambda done, _: job.report("Replaying the answers", done), no_graph=_OTHER_GRAPH
        )
