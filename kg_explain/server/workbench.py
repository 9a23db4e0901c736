"""All that one running workbench holds."""

import threading
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from graph_store.errors import InputError
from graph_store.files import usable_path, write_whole
from graph_store.store import Store
from kg_explain.answers.labels import add_label
from kg_explain.audits.questions import Item
from kg_explain.document.claims import main_statement
from kg_explain.document.explanation import Explanation
from kg_explain.document.loading import load
from kg_explain.generators.template import DEFAULT_TEMPLATE
from kg_explain.server.bodies import ClaimLabel, Progress
from kg_explain.server.explanation_store import Entry, ExplanationStore
from kg_explain.server.graph_map import graph_map
from kg_explain.server.impacts import Impacts
from kg_explain.server.jobs import Job, Urgency
from kg_explain.server.models import Models
from kg_explain.server.question_set import QuestionSet
from kg_explain.server.question_sets import QuestionSets
from kg_explain.settings import Settings
from viz.wording import plain

_EXAMPLES = 4


class Workbench:
    """`saved` are explanation files and audit folders. Runs of `items` are kept under `out`."""

    def __init__(
        self,
        settings: Settings,
        *,
        store: Store | None = None,
        generator: Any = None,
        saved: Sequence[Path] = (),
        items: Sequence[Item] = (),
        items_name: str = "Questions",
        out: Path | None = None,
        is_demo: bool = False,
    ) -> None:
        self._labels = usable_path(settings.labels or (out or Path()) / "labels.jsonl")
        self._labelling = threading.Lock()
        if settings.labels and not self._labels.exists():
            write_whole(self._labels, "")
        self.models = Models(settings, store, generator, is_demo=is_demo)
        self.jobs = self.models.jobs
        self.explanations = ExplanationStore(
            self.models, [load(path) for path in saved if not path.is_dir()]
        )
        audits = [path for path in saved if path.is_dir()]
        self.audits = QuestionSets(self.models, audits, items, items_name, out)
        self.impacts = Impacts(self.models, self.audits.scratch)
        self._examples = [item.question for item in items if not item.problem][:_EXAMPLES]
        self._maps: dict[tuple[str, ...], dict[str, Any]] = {}

    def close(self) -> None:
        """Stop every job, and clear up."""
        self.jobs.close()
        self.audits.close()

    def entry(self, entry_id: str) -> Entry:
        """An explanation from the shelf, or as AUDIT.KEY from an audit."""
        set_id, dot, key = entry_id.partition(".")
        return self.audits.entry(set_id, key) if dot else self.explanations.get(entry_id)

    def label(self, explanation: Explanation, given: ClaimLabel) -> str:
        """Keep the user's verdict on a claim, and return the name of the file that holds it."""
        if given.claim >= (count := len(explanation.claims)):
            raise InputError(f"There is no claim {given.claim}. Count the {count} claims from 0.")
        with self._labelling:
            add_label(self._labels, explanation, given.claim, given.label)
        return self._labels.name

    def map_of(self, questions: QuestionSet) -> dict[str, Any]:
        """The graph's map, with a place for each of the set's rows."""
        self.models.check(graph=True)
        asked = tuple(row.question for row in questions.rows())
        if asked not in self._maps and (store := self.models.store) is not None:
            with self.jobs.turn(Urgency.SCORES) as job:
                if asked not in self._maps:
                    encoder = self.models.explainer(job).encoder()
                    self._maps[asked] = graph_map(store, encoder, asked, job.give_way)
        return self._maps[asked]

    def status(self) -> dict[str, Any]:
        """What is open, and what has been asked."""
        models, store = self.models, self.models.store
        return {
            "graph": None if store is None else store.name,
            "model": models.name,
            "loading": progress_of(models.loading),
            "settings": shown_settings(models.settings.model_dump()),
            "examples": self._examples,
            "explanations": [
                {
                    "id": entry.id,
                    "question": entry.question,
                    "answer": entry.document and entry.document.answer,
                    "main_claim": entry.document and main_claim(entry.document),
                    "verdict": entry.document and entry.document.verdict,
                    "job": progress_of(entry.job),
                }
                for entry in self.explanations.listed()
            ],
            "audits": [{"id": found.id, "name": found.name} for found in self.audits.listed()],
        }


def main_claim(document: Explanation) -> str:
    """The words that answer the question, as plain text."""
    return main_statement(document.claims) or plain(document.answer)


def progress_of(job: Job | None) -> Progress | None:
    """A job as a request sees it."""
    return None if job is None else Progress.model_validate(job)


def shown_settings(settings: dict[str, Any]) -> dict[str, Any]:
    """The settings that a request may change. The rest can hold addresses and paths."""
    shown = {name: settings.get(name) for name in ("top_k", "passages", "depth", "budget")}
    return {**shown, "template": settings.get("template") or DEFAULT_TEMPLATE}
