"""The explanations that the workbench holds, and the jobs that make them."""

import threading
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

from graph_store.errors import InputError
from kg_explain.analyses.running import AnalysedRun, analyse_with
from kg_explain.analyses.table import options_for
from kg_explain.audits.result import Result
from kg_explain.document.explanation import Explanation
from kg_explain.pipeline.plan import budget_for
from kg_explain.pipeline.prepared import PreparedQuery
from kg_explain.pipeline.preparing import prepare_question, prepare_trace, prompt_of_reading
from kg_explain.server.bodies import Analysis, Ask
from kg_explain.server.jobs import Cancelled, Job, MissingError, Urgency
from kg_explain.server.models import Models
from kg_explain.traces.trace import Trace, read_log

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

    base: "Entry | None" = None
    """What an analysis starts from. Until the analysis starts, the document is that one's."""
    analysis: Analysis | None = None

    @property
    def so_far(self) -> Explanation | None:
        """The document, as far as it has come."""
        return self.document or (self.base.so_far if self.base else None)

    def ready(self) -> Explanation:
        """As `so_far`, where one is needed."""
        if (document := self.so_far) is None:
            cause = self.job.error if self.job else None
            raise InputError(cause or "This question has no answer yet. Wait for its job.")
        return document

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

    def family(self, entry: Entry) -> list[Entry]:
        """The entry that was asked, then each analysis of it, in the order that they run."""
        first = entry
        while first.base is not None:
            first = first.base
        with self._lock:
            return [first, *(other for other in self._made.values() if other.origin == first.id)]

    def ask(self, body: Ask, gold_answers: tuple[str, ...] = ()) -> Entry:
        """Begin explaining a question or a trace."""
        options, trace = body.options(), None
        if body.trace is None:
            self._models.check(graph=True, **options)
        else:
            options = self._models.options_for_trace(options)
            trace = read_log(body.trace, body.question)
        question = trace.question if trace else (body.question or "").strip()
        entry = Entry(question, gold_answers=gold_answers)
        work = partial(self._explain, entry=entry, trace=trace, options=options)
        return self._keep(entry, self._models.jobs.start(f"“{question}”", Urgency.PROOF, work))

    def ask_again(self, earlier: Entry, body: Ask) -> Entry:
        """Ask with other settings, then run its analyses again. Their calls are cached."""
        first = latest = self.ask(body, earlier.gold_answers)
        for made in self.family(earlier):
            if made.analysis and made.job and made.job.state not in ("failed", "cancelled"):
                latest = self._queue_analysis(latest, made.analysis)
        return first

    def analyse(self, base: Entry, body: Analysis) -> Entry:
        """Begin one analysis of an explanation."""
        self._models.check(budget=body.budget)
        options_for(body.kind, len(base.ready().evidence), **self._options_of(body))
        return self._queue_analysis(base, body)

    def _options_of(self, body: Analysis) -> dict[str, Any]:
        budget = body.budget or self._models.settings.budget
        return body.model_dump(exclude={"kind"}) | {"budget": budget}

    def _queue_analysis(self, base: Entry, body: Analysis) -> Entry:
        entry = Entry(base.question, origin=base.origin or base.id, base=base, analysis=body)
        entry.gold_answers, entry.result = base.gold_answers, base.result

        def work(job: Job) -> None:
            # By now every job that adds to the base has ended, since it was ahead in line.
            document, options = base.ready(), self._options_of(body)
            explainer = self._models.explainer_of(job, document)
            entry.publish(job, analyse_with(explainer, document, body.kind, job.report, **options))

        title = f"{body.kind.capitalize()} for “{base.question}”"
        return self._keep(entry, self._models.jobs.start(title, Urgency.SCORES, work))

    def _keep(self, entry: Entry, job: Job) -> Entry:
        entry.id, entry.job = job.id, job
        with self._lock:
            self._made[entry.id] = entry
            if len(self._made) > MOST_KEPT:
                del self._made[next(iter(self._made))]
        return entry

    def _explain(
        self, job: Job, entry: Entry, trace: Trace | None, options: dict[str, Any]
    ) -> None:
        if trace is None:
            explainer = self._models.explainer(job, **options)
            job.report("Retrieving the evidence", 0)
            prepared = prepare_question(explainer, entry.question)
        else:
            explainer = self._models.explainer_of_trace(job, **options)
            prepared = prepare_trace(explainer, trace)
            entry.with_prompt = lambda: with_logged_prompt(entry.ready(), prepared)
        job.total = budget_for(explainer.settings, prepared)
        run = AnalysedRun(explainer, prepared, job.report)
        run.prove()
        if run.settings.depth in ("read", "quick"):
            run.measure()
            entry.publish(job, run.document())
            return
        run.results.why_unscored = "The scores are still being measured."
        entry.publish(job, run.document())
        job.urgency = Urgency.SCORES
        try:
            run.measure()
            if run.settings.depth == "deep":
                entry.publish(job, run.document())
                run.deepen()
        except (Cancelled, Exception):
            run.results.why_unscored = "The work was stopped before this was measured."
            raise
        finally:
            entry.publish(job, run.document())


def with_logged_prompt(document: Explanation, prepared: PreparedQuery) -> Explanation:
    """A document that was only read does not hold its prompt, which a trial needs."""
    if (logged := prompt_of_reading(prepared)) is None:
        return document
    return document.model_copy(
        update={"setup": document.setup.model_copy(update={"generator": logged})}
    )
