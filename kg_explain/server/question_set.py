"""One audit's folder as the workbench shows it."""

import json
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pydantic import BaseModel

from graph_store.files import write_whole
from kg_explain.audits.folder import AuditFolder
from kg_explain.audits.questions import Item
from kg_explain.audits.result import Result
from kg_explain.audits.row import Row, row_of
from kg_explain.server.jobs import Job

if TYPE_CHECKING:
    from kg_explain.audits.shapes import Advice, Suspect


class RunRecord(BaseModel):
    """`run.json`: what the workbench needs to list one of its runs again, and to carry it on."""

    name: str
    before: str | None
    """The folder of the set whose settings were changed, from the folder that holds this one."""
    options: dict[str, Any]
    items: list[Item]
    """All the questions, of which the audit may hold only a sample."""

    def save(self, folder: Path) -> None:
        write_whole(folder / "run.json", json.dumps(self.model_dump()))

    @classmethod
    def read(cls, folder: Path) -> "RunRecord | None":
        with suppress(OSError, ValueError):
            return cls.model_validate(json.loads((folder / "run.json").read_bytes()))
        return None


@dataclass
class QuestionSet:
    """A set that is not `own` was made elsewhere, or with other models, and is never written."""

    id: str
    name: str
    folder: AuditFolder
    settings: dict[str, Any]
    items: dict[str, Item]
    """By their keys in the folder. An item of a saved audit may lack what its key was made from."""
    own: bool = False
    before: Path | None = None
    """The folder of the set whose settings were changed to make this one."""
    job: Job | None = None
    _rows: dict[str, Row] = field(default_factory=dict)
    _advice: tuple[list["Suspect"], list["Advice"]] = field(default_factory=lambda: ([], []))
    _advised_at: int = 0

    @classmethod
    def saved(cls, set_id: str, path: Path) -> "QuestionSet":
        """A folder to read, with the questions that it did not get to."""
        folder, record = AuditFolder(path), RunRecord.read(path)
        settings = folder.manifest().settings
        if record is None:
            return cls(set_id, path.resolve().name, folder, settings, folder.items())
        before = path.parent / record.before if record.before else None
        return cls(set_id, record.name, folder, settings, by_key(record.items), before=before)

    @property
    def can_run(self) -> bool:
        """Whether the workbench's own retriever can stand in for the one that made it."""
        return self.own or self.settings.get("retriever") == "built-in"

    def rows(self) -> list[Row]:
        """A row for each question. One that has not been run has no answer and no error."""
        return [self._row(key) or _pending(key, item) for key, item in self.items.items()]

    def answered(self) -> int:
        """How many of its questions have an answer."""
        return sum(row.answer is not None for row in self.rows())

    def advice(self) -> tuple[list["Suspect"], list["Advice"]]:
        """The suspects and the findings of `summary.json`, for the results so far."""
        from kg_explain.audits.summary import summarise

        if (answered := self.answered()) != self._advised_at:
            summary = summarise(self.folder).summary
            self._advice, self._advised_at = (summary["suspects"], summary["findings"]), answered
        return self._advice

    def with_copies(self, source: str) -> tuple[str, ...]:
        """A suspect and the sources that repeat it. To remove it alone would change nothing."""
        copies = (s["copies"] for s in self.advice()[0] if s["source"] == source)
        return (source, *(copy["source"] for copy in next(copies, [])))

    def _row(self, key: str) -> Row | None:
        if key in self._rows or (result := self.folder.result(key)) is None:
            return self._rows.get(key)
        row = row_of(result)
        # A failure is tried again by the next run.
        return row if result.error else self._rows.setdefault(key, row)


def by_key(items: Sequence[Item]) -> dict[str, Item]:
    """Items as a `QuestionSet` holds them."""
    return {item.key: item for item in items}


def audits_in(path: Path) -> list[Path]:
    """An audit's folder; or the audits in a folder of them, oldest first."""
    manifests = [] if (path / "audit.json").exists() else path.glob("*/audit.json")
    return [file.parent for file in sorted(manifests, key=lambda f: f.stat().st_mtime)] or [path]


def _pending(key: str, item: Item) -> Row:
    result = Result(id=item.id, key=key, question=item.question, error=item.problem)
    return row_of(result)._replace(gold_answers=" | ".join(item.answers))
