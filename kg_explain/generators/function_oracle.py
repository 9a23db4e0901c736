"""The user's own function as the generator."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict
from typing import Any

from graph_store.errors import InputError, ServiceError
from graph_store.facts import Fact
from kg_explain.generators.cache import CallCache
from kg_explain.generators.oracle import Contexts, GeneratorOracle, estimated_tokens
from kg_explain.runtime.user_code import call_user_code
from perturb.games.oracle import Reply, Score

# Stands in for the logarithm of zero, which JSON cannot hold and no fit can use.
_IMPOSSIBLE = -100.0


def _as_key(fact: Fact) -> dict[str, Any]:
    """Stored keys hold exactly these fields. A row's text already says what its cells do."""
    fields = {k: v for k, v in asdict(fact).items() if k not in ("cells", "query")}
    return {k: v for k, v in fields.items() if v is not None or not k.startswith("valid_")}


class FunctionOracle(GeneratorOracle):
    """Calls `generator(question, facts)`, and `generator.score(question, facts, answer)` if any.

    A function has no identity that we can see, so it is cached only under the user's `cache_id`.
    """

    def __init__(
        self,
        generator: Callable[..., Any],
        question: str,
        cache: CallCache | None = None,
        cache_id: str | None = None,
    ) -> None:
        super().__init__(cache if cache_id else None)
        self._generator: Any = generator
        self._question = question
        self._name = cache_id or getattr(generator, "__name__", type(generator).__name__)

    @property
    def identity(self) -> Mapping[str, object]:
        return {"name": self._name, "kind": "callable"}

    @property
    def can_score(self) -> bool:
        return callable(getattr(self._generator, "score", None))

    @property
    def deterministic(self) -> bool:
        return getattr(self._generator, "deterministic", False) is True

    def _request(self, facts: Sequence[Fact]) -> object:
        return [self._question, [_as_key(fact) for fact in facts]]

    def _generate(self, contexts: Contexts) -> list[Reply]:
        answers = ((len(self._question) + self.length(f), self._answer(f)) for f in contexts)
        return [Reply(answer, **estimated_tokens(read, answer)) for read, answer in answers]

    def _score(self, contexts: Contexts, answer: Reply) -> list[Score]:
        return [Score(self._log_prob(facts, answer.text)) for facts in contexts]

    def _answer(self, facts: Sequence[Fact]) -> str:
        answer = call_user_code("The generator", self._generator, self._question, list(facts))
        if not isinstance(answer, str):
            raise InputError(
                f"The generator returned {type(answer).__name__}. Make it return the answer's text."
            )
        return answer

    def _log_prob(self, facts: Sequence[Fact], answer: str) -> float:
        scorer = self._generator.score
        value = call_user_code("The generator's score", scorer, self._question, list(facts), answer)
        try:
            number = float(value)
        except (TypeError, ValueError):
            number = math.nan
        if math.isnan(number) or number == math.inf:
            raise ServiceError(
                f"The generator's score returned {value!r}. Make it return a log-probability."
            )
        return _IMPOSSIBLE if number == -math.inf else number
