"""Many questions: saved audits, and the runs of a question set under changed settings."""

import hashlib
import json
import random
import threading
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from graph_store.errors import InputError
from kg_explain.audits.folder import AuditFolder
from kg_explain.audits.questions import Item
from kg_explain.audits.result import Result
from kg_explain.audits.row import Row, row_of
from kg_explain.generators.template import DEFAULT_TEMPLATE
from kg_explain.server.bodies import Changes, Rerun
from kg_explain.server.explanation_store import Entry
from kg_explain.server.jobs import Job, MissingError, Urgency
from kg_explain.server.models import Models

_MOST_RUNS = 100
_CHANGEABLE = tuple(Changes.model_fields)


@dataclass
class QuestionSet:
    """An audit's folder. One that was saved elsewhere has no `items`, and is never written."""

    id: str
    name: str
    folder: AuditFolder
    settings: dict[str, Any]
    items: Sequence[Item] | None = None
    before: str | None = None
    """The set whose settings were changed to make this one."""
    job: Job | None = None
    _rows: dict[str, Row] = field(default_factory=dict)

    def rows(self) -> list[Row]:
        """A row for each question. One that has not been run has no answer and no error."""
        if self.items is None:
            return [*filter(None, map(self.row, self.folder.manifest().keys))]
        return [self.row(item.key) or _pending(item) for item in self.items]

    def row(self, key: str) -> Row | None:
        """A question's result, read from disk once."""
        if key in self._rows or (result := self.folder.result(key)) is None:
            return self._rows.get(key)
        row = row_of(result)
        # A failure is tried again by the next run.
        return row if result.error else self._rows.setdefault(key, row)


class QuestionSets:
    """A run's folder is named after its settings, so running all resumes after a sample."""

    def __init__(
        self,
        models: Models,
        saved: Sequence[Path],
        items: Sequence[Item],
        name: str,
        out: Path | None,
    ) -> None:
        self._models = models
        self._scratch = TemporaryDirectory(prefix="kg-explain-", ignore_cleanup_errors=True)
        self._out = out or Path(self._scratch.name)
        self._graph = None
        if out is not None and models.store is not None:
            from kg_explain.audits.running import fingerprint

            # Kept runs must not pass for those of a graph that has changed since.
            self._graph = fingerprint(models.store)
        self._items = items
        self._sets: dict[str, QuestionSet] = {}
        self._lock = threading.Lock()
        for number, path in enumerate(saved, 1):
            folder = AuditFolder(path)
            settings = folder.manifest().settings
            found = QuestionSet(f"audit-{number}", path.resolve().name, folder, settings)
            self._sets[found.id] = found
        if items:
            options = models.settings.model_dump(include=set(_CHANGEABLE))
            if "depth" not in models.settings.model_fields_set:
                # The six measures need only the proof, which takes a tenth of the time.
                options["depth"] = "quick"
            self._own(name, options, items, None)

    def close(self) -> None:
        """Remove the runs that were given no folder."""
        self._scratch.cleanup()

    def listed(self) -> list[QuestionSet]:
        """Every set, in the order that they came."""
        return list(self._sets.values())

    def get(self, set_id: str) -> QuestionSet:
        """The set with this id."""
        if found := self._sets.get(set_id):
            return found
        raise MissingError("The workbench holds no such audit. Choose one from its list.")

    def gold_answers(self, question: str) -> tuple[str, ...]:
        """What the question file says of a question, if it is there."""
        return next((item.answers for item in self._items if item.question == question), ())

    def entry(self, set_id: str, key: str) -> Entry:
        """One question's explanation."""
        folder = self.get(set_id).folder
        result = folder.result(key)
        if result is None or result.error:
            raise MissingError("This question has no explanation in that audit. Ask it.")
        entry = Entry(result.question, folder.explanation(key), f"{set_id}.{key}")
        entry.gold_answers = tuple(result.gold_answers)
        return entry

    def rerun(self, before: QuestionSet, body: Rerun) -> tuple[QuestionSet, Job]:
        """Begin running a set's questions with changes, and without them where that is lacking."""
        self._models.check(graph=True, **body.options())
        items = before.items or self._items_of(before)
        held = {name: before.settings.get(name) for name in _CHANGEABLE}
        options = held | body.options()
        if cap := self._models.settings.budget:
            options["budget"] = min(options["budget"] or cap, cap)
        if options["template"] == DEFAULT_TEMPLATE and held["template"] is None:
            options["template"] = None
        with self._lock:
            after = before
            if options != held or before.items is None:
                after = self._own(_name(before, held, options), options, items, before.id)
            # Running on from a sample keeps the comparison whole.
            base = self._sets.get(after.before or "") if after is before else before
            sides = [base, after] if base and base.items and base is not after else [after]
            if any(side.job and not side.job.finished for side in sides):
                raise InputError("These questions are already running. Wait, or cancel that.")
            chosen = random.Random(self._models.settings.seed).sample(items, len(items))
            chosen = chosen[: body.sample]
            job = self._models.jobs.start(Urgency.AUDIT, lambda j: self._run(j, sides, chosen))
            for side in sides:
                side.job = job
        return after, job

    def _own(
        self, name: str, options: dict[str, Any], items: Sequence[Item], before: str | None
    ) -> QuestionSet:
        settings = self._models.settings.changed(**options)
        identity = [settings.model_dump(), self._graph, [item.key for item in items]]
        set_id = "run-" + hashlib.sha256(json.dumps(identity).encode()).hexdigest()[:10]
        if set_id not in self._sets and len(self._sets) >= _MOST_RUNS:
            raise InputError(f"The workbench holds {_MOST_RUNS} audits. Start it again.")
        folder = AuditFolder(self._out / set_id)
        made = QuestionSet(set_id, name, folder, settings.model_dump(), items, before)
        return self._sets.setdefault(set_id, made)

    def _items_of(self, saved: QuestionSet) -> list[Item]:
        """A saved audit's questions; with their gold facts and rephrasings if the file is open."""
        if saved.settings.get("retriever") != "built-in":
            raise InputError("Your own retriever made this audit. Run it again from your code.")
        known = {item.key: item for item in self._items}
        return [
            known.get(result.key) or Item(result.id, result.question, tuple(result.gold_answers))
            for result in saved.folder.results()
            if result.question
        ]

    def _run(self, job: Job, sides: Sequence[QuestionSet], chosen: Sequence[Item]) -> None:
        from kg_explain.audits.running import run_audit

        wanted = {item.key for item in chosen}
        plans = []
        for side in sides:
            finished = {item.key for item in side.items or () if side.folder.finished(item.key)}
            # What is finished stays listed in the folder, though it be outside this sample.
            items = [item for item in side.items or () if item.key in wanted | finished]
            plans.append((side, items, len(items) - len(finished)))
        job.total = sum(left for _, _, left in plans)
        later = job.total
        for side, items, left in plans:
            later -= left
            stage = "Running the questions" if side is sides[-1] else "Running them unchanged"

            def report(done: int, total: int, stage: str = stage, later: int = later) -> None:
                job.revision += 1
                job.report(stage, (job.total or 0) - later - (total - done))

            options = {name: side.settings[name] for name in _CHANGEABLE}
            run_audit(self._models.explainer(job, **options), items, side.folder, progress=report)


def _pending(item: Item) -> Row:
    result = Result(id=item.id, key=item.key, question=item.question, error=item.problem)
    return row_of(result)._replace(gold_answers=" | ".join(item.answers))


def _name(before: QuestionSet, held: dict[str, Any], options: dict[str, Any]) -> str:
    words = {
        "top_k": f"top {options['top_k']}",
        "passages": "with passages" if options["passages"] else "without passages",
        "template": "another prompt",
        "depth": f"depth {options['depth']}",
        "budget": f"{options['budget']} calls",
    }
    changes = [words[name] for name in _CHANGEABLE if options[name] != held[name]]
    return ", ".join([before.name, *(changes or ["again"])])
