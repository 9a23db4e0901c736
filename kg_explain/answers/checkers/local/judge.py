"""The entailment model's judgements for one question: remembered, batched, and noted if missing."""

import json
from collections.abc import Generator, Iterator, Sequence
from contextlib import suppress
from typing import TypeVar

from graph_store.errors import KGExplainError
from kg_explain.answers.checkers.local.model import EntailmentModel, Judgement, Pair
from kg_explain.generators.cache import CallCache, adapter_of, call_key

Result = TypeVar("Result")


class Judge:
    """A model that the user named must work. Without a default one, every judgement is None."""

    def __init__(
        self, model: EntailmentModel, cache: CallCache | None, *, is_default: bool
    ) -> None:
        self.model = model
        self.was_asked = False
        self._cache, self._is_default = cache, is_default
        self._known: dict[Pair, Judgement | None] = {}
        self._obstacle: str | None = None

    def __call__(self, pairs: Sequence[Pair]) -> list[Judgement | None]:
        if new := [pair for pair in dict.fromkeys(pairs) if pair not in self._known]:
            self._known.update(zip(new, self._ask(new), strict=True))
        return [self._known[pair] for pair in pairs]

    def run(
        self, tasks: Sequence[Generator[list[Pair], list[Judgement | None], Result]]
    ) -> list[Result]:
        """The results of several tasks, with the pairs of each round judged in one batch."""
        results: dict[int, Result] = {}
        waiting: dict[int, list[Pair] | None] = dict.fromkeys(range(len(tasks)))
        while waiting:
            self([pair for pairs in waiting.values() for pair in pairs or ()])
            for at, pairs in list(waiting.items()):
                try:
                    waiting[at] = next(tasks[at]) if pairs is None else tasks[at].send(self(pairs))
                except StopIteration as end:
                    results[at] = end.value
                    del waiting[at]
        return [results[at] for at in range(len(tasks))]

    def notes(self) -> Iterator[str]:
        if self._obstacle:
            yield (
                f"No checker could be loaded ({self._obstacle}), so a claim is undetermined "
                "unless the evidence has exactly the same words. Name a checker with --checker "
                "or --checker-url."
            )

    def _ask(self, pairs: list[Pair]) -> list[Judgement | None]:
        keys = {pair: call_key(self.model.identity, ["judge", *pair]) for pair in pairs}
        kept = self._cache.get_derived(list(keys.values())) if self._cache else {}
        stored: dict[str, Judgement | None] = {}
        for key, value in kept.items():
            with suppress(ValueError):
                stored[key] = adapter_of(Judgement).validate_json(value)
        missing = [pair for pair in pairs if keys[pair] not in stored and not self._obstacle]
        try:
            judged = self.model.judge(missing) if missing else []
        except KGExplainError as error:
            if not self._is_default:
                raise
            self._obstacle, judged = str(error).rstrip("."), []
        new = {keys[pair]: judgement for pair, judgement in zip(missing, judged, strict=False)}
        stored |= new
        if self._cache and new:
            self._cache.put_derived({key: json.dumps(j).encode() for key, j in new.items() if j})
        self.was_asked |= bool(stored)
        return [stored.get(keys[pair]) for pair in pairs]
