"""The model's replies in a replay, kept as they come so that a stopped one resumes."""

import json
import os
from contextlib import suppress
from pathlib import Path

from graph_store.files import write_whole
from kg_explain.generators.cache import call_key
from kg_explain.pipeline.prepared import PreparedQuery


class Replies:
    """Files under the audit's `replies/`, each named after all that shapes its reply."""

    def __init__(self, audit: Path) -> None:
        self.calls = 0
        """Those asked of the model or its cache in this run."""
        self.tokens = 0
        self._folder = audit / "replies"
        self._is_writable = os.access(audit, os.W_OK)
        self._used: list[Path] = []

    def get(self, key: str, prepared: PreparedQuery, turn: int) -> str:
        """The answer to a question's prompt. Each `turn` after the first bypasses the cache."""
        oracle = prepared.oracle
        request = [key, turn, [fact.text for fact in prepared.facts]]
        file = self._folder / f"{call_key(oracle.identity, request)}.json"
        self._used.append(file)
        with suppress(OSError, ValueError):
            return str(json.loads(file.read_bytes()))
        (reply,) = oracle.generate([prepared.facts], fresh=turn > 0 and not oracle.deterministic)
        self.calls += 1
        self.tokens += reply.tokens
        if self._is_writable:
            write_whole(file, json.dumps(reply.text))
        return reply.text

    def forget(self) -> None:
        """Remove those of this run."""
        for file in self._used if self._is_writable else ():
            file.unlink(missing_ok=True)
