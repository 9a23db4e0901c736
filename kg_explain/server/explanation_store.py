"""The explanations that the workbench holds, and the jobs that make them."""

import threading
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from graph_store.errors import InputError
from kg_explain.analyses.running import AnalysedRun, analyse_with
from kg_explain.analyses.table import options_for
from kg_explain.audits.result import Result
from kg_explain.document.explanation import Explanation
from kg_explain.pipeline.plan import budget_for
from kg_explain.pipeline.preparing import prepare_question
from kg_explain.server.bodies import Analysis, Ask
from kg_explain.server.jobs import Cancelled, Job, MissingError, Urgency
from kg_explain.server.models import Models

MOST_KEPT = 200


@dataclass
class Entry:
    """An explanation, finished or not. An analysis makes a new entry."""

    question: str
    document: Explanation | None = None
    id: str = ""
    origin: str | None = None
    """The entry that was analysed, whose evidence, and so whose trials, this one shares."""
    job: Job | None = None
    gold_answers: tuple[str, ...] = ()
    result: Result | None = None
    """How its audit judged it."""
    with_prompt: Callable[[], Explanation] | None = None
    """Gives the document with the logged prompt, which an audit that only read keeps apart."""

    def ready(self) -> Explanation:
        """The document, as far as it has come."""
        if self.document is None:
            cause = self.job.error if self.job else None
            raise InputError(cause or "This question has no answer yet. Wait for its job.")
        return self.document

    def publish(self, job: Job, document: Explanation) -> None:
        """Show a fuller document."""
        self.document = document
        job.revision += 1


class ExplanationStore:
    """Saved explanations stay; of those made here, the latest `MOST_KEPT` do."""

    def __init__(self, models: Models, saved: list[Explanation]) -> None:
        self._models = models
        entries = (Entry(e.question, e, f"saved-{n}") for n, e in enumerate(saved, 1))
        self._saved = {entry.id: entry for entry in entries}
        self._made: dict[str, Entry] = {}
        self._lock = threading.Lock()

    def get(self, entry_id: str) -> Entry:
        """The entry with this id."""
        if entry := self._made.get(entry_id) or self._saved.get(entry_id):
            return entry
        raise MissingError("The workbench no longer holds this explanation. Ask it again.")

    def listed(self) -> list[Entry]:
        """What was asked, latest first, then what was saved."""
        with self._lock:
            asked = [entry for entry in reversed(self._made.values()) if entry.origin is None]
        return [*asked, *self._saved.values()]

    def latest(self, entry: Entry) -> Entry:
        """The entry with every analysis that has been made of it, or is being made."""
        with self._lock:
            later = [other for other in self._made.values() if other.origin == entry.id]
        whole = (e for e in reversed(later) if e.job and e.job.state not in ("failed", "cancelled"))
        return next(whole, entry)

    def ask(self, body: Ask, gold_answers: tuple[str, ...] = ()) -> Entry:
        """Begin explaining a question."""
        options = body.options()
        self._models.check(graph=True, **options)
        entry = Entry(body.question.strip(), gold_answers=gold_answers)
        job = self._models.jobs.start(Urgency.PROOF, lambda j: self._explain(j, entry, options))
        return self._keep(entry, job)

    def analyse(self, base: Entry, body: Analysis) -> Entry:
        """Begin one analysis of an explanation."""
        options = body.model_dump(exclude={"kind"})
        options["budget"] = body.budget or self._models.settings.budget
        self._models.check(budget=body.budget)
        options_for(body.kind, len(base.ready().evidence), **options)
        entry = Entry(base.question, base.document, origin=base.origin or base.id)
        entry.gold_answers, entry.result = base.gold_answers, base.result

        def work(job: Job) -> None:
            # By now the job that was scoring the base has finished, since it was ahead in line.
            document = base.ready()
            entry.publish(job, document)
            explainer = self._models.explainer_of(job, document)
            entry.publish(job, analyse_with(explainer, document, body.kind, job.report, **options))

        return self._keep(entry, self._models.jobs.start(Urgency.SCORES, work))

    def _keep(self, entry: Entry, job: Job) -> Entry:
        entry.id, entry.job = job.id, job
        with self._lock:
            self._made[entry.id] = entry
            if len(self._made) > MOST_KEPT:
                del self._made[next(iter(self._made))]
        return entry

    def _explain(self, job: Job, entry: Entry, options: dict[str, Any]) -> None:
        explainer = self._models.explainer(job, **options)
        job.report("Retrieving the evidence", 0)
        prepared = prepare_question(explainer, entry.question)
        job.total = budget_for(explainer.settings, prepared)
        run = AnalysedRun(explainer, prepared, job.report)
        run.prove()
        if explainer.settings.depth == "quick":
            entry.publish(job, run.document())
            return
        run.results.why_unscored = "The scores are still being measured."
        entry.publish(job, run.document())
        job.urgency = Urgency.SCORES
        try:
            run.measure()
            if explainer.settings.depth == "deep":
                entry.publish(job, run.document())
                run.deepen()
        except (Cancelled, Exception):
            run.results.why_unscored = "The work was stopped before this was measured."
            raise
        finally:
            entry.publish(job, run.document())
