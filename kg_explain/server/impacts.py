"""Trying an audit without one of its sources, with the workbench's own graph and model."""

from pathlib import Path
from typing import Any

from graph_store.errors import InputError
from kg_explain.server.jobs import Job, Urgency
from kg_explain.server.models import Models
from kg_explain.server.question_set import QuestionSet
from kg_explain.server.question_sets import INHERITED


class Impacts:
    """Replies are kept in `scratch`, since a saved audit is never written."""

    def __init__(self, models: Models, scratch: Path) -> None:
        self._models, self._scratch = models, scratch
        self._jobs: dict[tuple[str, str], Job] = {}

    def get(self, audit: QuestionSet, source: str) -> Job | None:
        """The latest try. Its result is what `kg_explain.impact` gives."""
        return self._jobs.get((audit.id, source))

    def start(self, audit: QuestionSet, source: str) -> Job:
        """Begin a try, unless it is under way."""
        job = self.get(audit, source)
        if job is None or job.finished:
            job = self._models.jobs.start(Urgency.SCORES, lambda j: self._replay(j, audit, source))
            self._jobs[audit.id, source] = job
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
            Removal((source,)),
            store,
            Replies(self._scratch, explainer.cache_mark()),
        )
        job.result = replay.impact(lambda done, _: job.report("Replaying the answers", done))
