"""Many questions: saved audits, and the runs of a question set under changed settings."""

import hashlib
import json
import os
import random
import re
import threading
from collections.abc import Sequence
from contextlib import suppress
from itertools import chain, count
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from graph_store.errors import InputError
from kg_explain.audits.folder import AuditFolder
from kg_explain.audits.identity import NO_EFFECT
from kg_explain.audits.questions import Item
from kg_explain.generators.template import DEFAULT_TEMPLATE
from kg_explain.server.bodies import Changes, Rerun
from kg_explain.server.explanation_store import Entry
from kg_explain.server.jobs import Job, MissingError, Urgency
from kg_explain.server.models import Models
from kg_explain.server.question_set import QuestionSet, RunRecord, audits_in, by_key

_MOST_RUNS = 100
_CHANGEABLE = tuple(Changes.model_fields)
INHERITED = (*_CHANGEABLE, "seed", "hops", "method", "influence")
"""What a set hands on to its runs. None of these names a model, a file or an address."""
_RUN_ID = re.compile("run-[0-9a-f]{10}")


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
        self._temporary = TemporaryDirectory(prefix="kg-explain-", ignore_cleanup_errors=True)
        self.scratch = Path(self._temporary.name)
        self._out = out or self.scratch
        self._is_kept = out is not None
        self._items = items
        self._sets: dict[str, QuestionSet] = {}
        self._lock = threading.Lock()
        for number, path in enumerate(saved, 1):
            self._open(number, path)
        if items:
            options = models.settings.model_dump(include=set(INHERITED))
            if "depth" not in models.settings.model_fields_set:
                # The six measures need only the proof, which takes a tenth of the time.
                options["depth"] = "quick"
            self._own(name, options, items, None)
        for path in audits_in(self._out):
            if _RUN_ID.fullmatch(path.name):
                with suppress(InputError):
                    self._take_up(path)

    def close(self) -> None:
        """Remove the runs that were given no folder."""
        self._temporary.cleanup()

    def listed(self) -> list[QuestionSet]:
        """Every set, in the order that they came."""
        return list(self._sets.values())

    def get(self, set_id: str) -> QuestionSet:
        """The set with this id."""
        if found := self._sets.get(set_id):
            return found
        raise MissingError("The workbench holds no such audit. Choose one from its list.")

    def before(self, after: QuestionSet) -> QuestionSet | None:
        """The set whose settings were changed to make this one, if it is open."""
        wanted = after.before and after.before.resolve()
        return next((s for s in self.listed() if s.folder.path.resolve() == wanted), None)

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
        entry.gold_answers, entry.result = tuple(result.gold_answers), result
        entry.with_prompt = lambda: folder.with_prompt(key)
        return entry

    def rerun(self, before: QuestionSet, body: Rerun) -> tuple[QuestionSet, Job]:
        """Begin running a set's questions with changes, and without them where that is lacking."""
        self._models.check(graph=True, **body.options())
        items = self._items_of(before)
        wanted = None if body.ids is None else set(body.ids)
        chosen = random.Random(self._models.settings.seed).sample(items, len(items))
        chosen = [item for item in chosen if wanted is None or item.id in wanted][: body.sample]
        if not chosen:
            raise InputError("No question is chosen. Widen the search or the filter.")
        held = {name: before.settings.get(name) for name in INHERITED}
        options = held | body.options()
        if cap := self._models.settings.budget:
            options["budget"] = min(options["budget"] or cap, cap)
        if options["template"] == DEFAULT_TEMPLATE and held["template"] is None:
            options["template"] = None
        with self._lock:
            after = before
            if options != held or not before.own:
                name = _name(before, held, options)
                after = self._own(name, options, items, before.folder.path)
                if after is not before:
                    after.before = before.folder.path
            # Running on from a sample keeps the comparison whole.
            base = self.before(after)
            sides = [base, after] if base and base.own and base is not after else [after]
            if any(side.job and not side.job.finished for side in sides):
                raise InputError("These questions are already running. Wait, or cancel that.")
            job = self._models.jobs.start(
                f"Running “{after.name}”", Urgency.AUDIT, lambda j: self._run(j, sides, chosen)
            )
            for side in sides:
                side.job = job
        return after, job

    def _open(self, number: int, given: Path) -> None:
        """A run keeps the id, and so the address, that it had when it was made."""
        for path in audits_in(given):
            set_id = f"audit-{number}"
            if path != given:
                is_run = _RUN_ID.fullmatch(path.name) and path.name not in self._sets
                if is_run and given.resolve() == self._out.resolve():
                    continue
                set_id = path.name if is_run else f"{set_id}-{_digest(path.name)}"
            self._sets[set_id] = QuestionSet.saved(set_id, path)

    def _take_up(self, path: Path) -> None:
        """A kept run can be carried on if the graph and the models are the same, or else read."""
        kept, record = QuestionSet.saved(path.name, path), RunRecord.read(path)
        if record is not None:
            options = {name: record.options.get(name) for name in INHERITED}
            if self._id_of(options, record.items) == kept.id:
                self._own(kept.name, options, record.items, kept.before)
                return
            kept.name += " (another graph, model or release)"
        self._sets.setdefault(kept.id, kept)

    def _id_of(self, options: dict[str, Any], items: Sequence[Item]) -> str:
        settings = self._models.settings.changed(**options).model_dump(exclude=NO_EFFECT)
        # Kept runs must not pass for those of a graph that has changed since.
        graph = self._models.fingerprint if self._is_kept else None
        return f"run-{_digest([settings, graph, [item.key for item in items]])}"

    def _own(
        self, name: str, options: dict[str, Any], items: Sequence[Item], before: Path | None
    ) -> QuestionSet:
        set_id = self._id_of(options, items)
        if not (set_id in self._sets and self._sets[set_id].own):
            if len(self._sets) >= _MOST_RUNS and not (self._out / set_id).exists():
                raise InputError(f"The workbench holds {_MOST_RUNS} audits. Use another --out.")
            settings = self._models.settings.changed(**options).model_dump()
            folder = AuditFolder(self._out / set_id)
            taken = {other.name for key, other in self._sets.items() if key != set_id}
            numbered = (f"{name} ({number})" for number in count(2))
            name = next(free for free in chain([name], numbered) if free not in taken)
            made = QuestionSet(set_id, name, folder, settings, by_key(items), True, before)
            self._sets[set_id] = made
        return self._sets[set_id]

    def _items_of(self, found: QuestionSet) -> list[Item]:
        """The question file may give gold facts and rephrasings that the audit does not hold."""
        if not found.can_run:
            raise InputError("Your own retriever made this audit. Run it again from your code.")
        known = by_key(self._items)
        items = (known.get(key, item) for key, item in found.items.items())
        return [item for item in items if item.question or item.problem]

    def _run(self, job: Job, sides: Sequence[QuestionSet], chosen: Sequence[Item]) -> None:
        from kg_explain.audits.inputs import AuditInput
        from kg_explain.audits.running import run_audit

        wanted = {item.key for item in chosen}
        plans = []
        for side in sides:
            finished = set(filter(side.folder.finished, side.items))
            # What is finished stays listed in the folder, though it be outside this sample.
            items = [item for key, item in side.items.items() if key in wanted or key in finished]
            plans.append((side, items, len(items) - len(finished)))
        job.total = sum(left for _, _, left in plans)
        later = job.total
        for side, items, left in plans:
            later -= left
            stage = "Running the questions" if side is sides[-1] else "Running them unchanged"

            def report(done: int, total: int, stage: str = stage, later: int = later) -> None:
                job.revision += 1
                job.report(stage, (job.total or 0) - later - (total - done))

            record = self._record(side)
            record.save(side.folder.path)
            explainer = self._models.explainer(job, **record.options)
            run_audit(explainer, AuditInput(items), side.folder, progress=report)

    def _record(self, run: QuestionSet) -> RunRecord:
        before = run.before and run.before.resolve()
        if before and before.parent == self._out.resolve():
            before = Path(before.name)
        return RunRecord(
            name=run.name,
            before=os.fspath(before) if before else None,
            options={name: run.settings[name] for name in INHERITED},
            items=list(run.items.values()),
        )


def _digest(content: object) -> str:
    return hashlib.sha256(json.dumps(content).encode()).hexdigest()[:10]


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
