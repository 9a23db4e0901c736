"""An audit's folder. Every file is written whole, and a result last, so a run can always resume."""

import json
import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout
from pydantic import TypeAdapter, ValidationError

from graph_store.errors import InputError
from graph_store.files import usable_path, write_whole
from graph_store.readers.json_text import read_json
from graph_store.store import Store
from kg_explain.audits.manifest import Manifest
from kg_explain.audits.migrations import is_same_server, migrated_manifest, migrated_result
from kg_explain.audits.questions import Item
from kg_explain.audits.result import AUDIT_VERSION, Result
from kg_explain.document.explanation import Explanation
from kg_explain.document.loading import load
from kg_explain.document.record import GeneratorSetup
from viz.audit_question import question_page

_OUTPUTS = (
    "summary.json",
    "questions.csv",
    "report.html",
    "items.json",
    "context.json",
    "flagged_claims.csv",
    "results",
    "explanations",
    "pages",
    "prompts",
)
_ITEMS = TypeAdapter(dict[str, Item])


class AuditFolder:
    """Results are read one at a time, so memory does not grow with the audit."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path = usable_path(path)

    @property
    def exists(self) -> bool:
        return (self.path / "audit.json").exists()

    def manifest(self) -> Manifest:
        """What the folder holds."""
        file = self.path / "audit.json"
        if not file.is_file():
            raise InputError(f"{self.path} is not an audit. Make one with `kg-explain audit`.")
        data = read_json(file)
        version = data.get("format_version") if isinstance(data, dict) else None
        if isinstance(version, int) and version > AUDIT_VERSION:
            raise InputError(
                f"A newer kg-explain wrote {self.path}. Upgrade kg-explain to open it."
            )
        try:
            return migrated_manifest(Manifest.model_validate(data), self.explanation)
        except ValidationError:
            raise InputError(f"{file} is damaged. Restore it, or use another folder.") from None

    @contextmanager
    def claimed(
        self,
        settings: Mapping[str, Any],
        keys: Sequence[str] | None,
        store: Store | None = None,
    ) -> Iterator[None]:
        """Hold the folder for a run on `store`, refusing one that would mix with what is there.

        With no `keys`, the run adds to whatever questions the folder holds.
        """
        self._check_fits(settings, keys, store)
        lock = FileLock(self.path / ".lock", timeout=0)
        try:
            self.path.mkdir(parents=True, exist_ok=True)
            lock.acquire()
        except Timeout:
            raise InputError(f"Another audit is running in {self.path}. Wait for it.") from None
        except OSError as error:
            raise InputError(
                f"Cannot write {self.path}: {error.strerror}. Choose another."
            ) from error
        try:
            for draft in self.path.glob("**/.????????????????.part"):
                draft.unlink()
            self._redraw_outdated_pages()
            yield
        finally:
            lock.release()

    def begin(self, manifest: Manifest, items: Mapping[str, Item]) -> None:
        """Keep what is run, and its questions with their gold but without a trace's evidence."""
        kept = {key: vars(replace(item, trace=None)) for key, item in items.items()}
        write_whole(self.path / "audit.json", manifest.model_dump_json(indent=1))
        write_whole(self.path / "items.json", json.dumps(kept))

    def items(self) -> dict[str, Item]:
        """The questions by key, run or not. One that is not listed is known by its result."""
        kept: dict[str, Item] = {}
        with suppress(OSError, ValueError):
            kept = _ITEMS.validate_python(json.loads((self.path / "items.json").read_bytes()))
        return {key: kept.get(key) or self._item_of_result(key) for key in self.manifest().keys}

    def store(
        self, result: Result, explanation: Explanation | None, prompt: GeneratorSetup | None = None
    ) -> None:
        """Keep one question's outcome."""
        if explanation is not None:
            document = explanation.to_dict()
            compact = json.dumps(document, ensure_ascii=False, separators=(",", ":"))
            write_whole(self._file("explanations", result.key), compact)
            self._write_page(result, document)
        if prompt is not None:
            write_whole(self._file("prompts", result.key), prompt.model_dump_json())
        write_whole(self._file("results", result.key), json.dumps(result.model_dump(mode="json")))

    def result(self, key: str) -> Result | None:
        """A stored result; None if there is none, or it cannot be read."""
        with suppress(OSError, ValueError, TypeError):
            stored = json.loads(self._file("results", key).read_bytes())
            return migrated_result(stored, self.explanation)
        return None

    def finished(self, key: str) -> bool:
        """Whether a question needs no more work. One that failed is tried again."""
        result = self.result(key)
        return bool(result and not result.error and self._file("explanations", key).is_file())

    def results(self) -> Iterator[Result]:
        """The stored results, in the order of the questions."""
        return filter(None, map(self.result, self.manifest().keys))

    def explanation(self, key: str) -> Explanation:
        """A finished question's explanation."""
        return load(self._file("explanations", key))

    def with_prompt(self, key: str) -> Explanation:
        """The explanation, with the logged prompt even if it was only read."""
        explanation, file = self.explanation(key), self._file("prompts", key)
        if explanation.setup.generator is not None or not file.is_file():
            return explanation
        setup = {**dict(explanation.setup), "generator": read_json(file)}
        try:
            return Explanation.model_validate({**dict(explanation), "setup": setup})
        except ValidationError:
            raise InputError(f"{file} is damaged. Restore it, or audit the log again.") from None

    def _item_of_result(self, key: str) -> Item:
        if (result := self.result(key)) is None:
            return Item(key.rpartition("-")[0], "")
        return Item(result.id, result.question, tuple(result.gold_answers))

    def _redraw_outdated_pages(self) -> None:
        """They would not work with the shared assets that this run writes."""
        if self.exists and self.manifest().format_version < AUDIT_VERSION:
            for result in (r for r in self.results() if self.finished(r.key)):
                self._write_page(result, self.explanation(result.key).to_dict())

    def _write_page(self, result: Result, document: Mapping[str, Any]) -> None:
        outcome = outcome_of(result)
        page = self._file("pages", result.key).with_suffix(".html")
        write_whole(page, question_page(document, outcome))

    def _file(self, kind: str, key: str) -> Path:
        return self.path / kind / f"{Path(key).name}.json"

    def _check_fits(
        self, settings: Mapping[str, Any], keys: Sequence[str] | None, store: Store | None
    ) -> None:
        if not self.exists:
            for name in (name for name in _OUTPUTS if (self.path / name).exists()):
                raise InputError(f"{self.path} holds a {name} of its own. Choose an empty folder.")
            return
        held = self.manifest()
        if not any(map(self.finished, held.keys)):
            return
        # A setting that one side lacks was added by a later release, and had its default.
        for name in sorted(settings.keys() & held.settings.keys()):
            if name == "graph" and is_same_server(held.settings[name], settings[name], store):
                continue
            if settings[name] != held.settings[name]:
                raise InputError(
                    f"{self.path} holds an audit with other settings: {name} was "
                    f"{held.settings[name]!r}, and is now {settings[name]!r}. "
                    "Choose another folder with --out, then use `kg-explain compare`."
                )
        if keys is not None and set(keys).isdisjoint(held.keys):
            raise InputError(
                f"{self.path} holds an audit of other questions. Choose another folder, or add to "
                "it with --append."
            )
        if keys is not None and held.is_appended and not set(keys) >= set(held.keys):
            raise InputError(
                f"{self.path} also holds other runs, which would be dropped. Give --append."
            )


def outcome_of(result: Result) -> dict[str, Any]:
    """How the audit judged an answer, for the top of its page."""
    return result.model_dump(
        include={"key", "correct", "gold_answers", "stage", "stage_note", "flag"}
    )
