"""The model's replies in a replay, kept as they come so that a stopped one resumes."""

import os
from pathlib import Path

from kg_explain.generators.cache import CallCache, call_key
from kg_explain.pipeline.prepared import PreparedQuery


class Replies:
    """A cache of the audit's own, since it also holds repeats, which the shared one must not."""

    def __init__(self, audit: Path, cache_mark: str) -> None:
        """Replies are reused only under the same `cache_mark`, so clearing the cache drops them."""
        self._mark = cache_mark
        self.calls = 0
        """Those asked of the model or its cache in this run."""
        self.tokens = 0
        self._used: list[str] = []
        self._cache = None
        if os.access(audit, os.W_OK):
            self._cache = CallCache(audit / "replies" / "calls.sqlite")

    def get(self, key: str, prepared: PreparedQuery, turn: int) -> str:
        """The answer to a question's prompt. Each `turn` after the first bypasses the cache."""
        oracle = prepared.oracle
        name = call_key(
            oracle.identity, [self._mark, key, turn, [fact.text for fact in prepared.facts]]
        )
        self._used.append(name)
        if self._cache and (kept := self._cache.get([name], str)):
            return str(kept[name])
        (reply,) = oracle.generate([prepared.facts], fresh=turn > 0 and not oracle.deterministic)
        self.calls += 1
        self.tokens += reply.tokens
        if self._cache:
            self._cache.put(name, str(oracle.identity["name"]), reply.text)
        return reply.text

    def forget(self) -> None:
        """Remove those of this run."""
        if self._cache:
            self._cache.forget(self._used)
