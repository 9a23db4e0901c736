"""A language model behind a prompt."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Protocol, cast

from graph_store.facts import Fact
from kg_explain.generators.cache import CallCache, call_key
from kg_explain.generators.messages import Messages
from kg_explain.generators.model import LanguageModel
from kg_explain.generators.oracle import Contexts, GeneratorOracle
from perturb.games.oracle import Gates, Reply, Score, Slopes

# Large enough to share prefixes, small enough that an interruption loses seconds.
_LOCAL_BATCH = 256


class Prompt(Protocol):
    """Writes the messages for a question and its facts."""

    def render(self, question: str, facts: Sequence[Fact]) -> Messages: ...


@dataclass(frozen=True)
class _Fixed:
    messages: Messages

    def render(self, question: str, facts: Sequence[Fact]) -> Messages:
        return self.messages


class ModelOracle(GeneratorOracle):
    """Puts each list of facts to a model through one prompt."""

    def __init__(
        self,
        model: LanguageModel,
        prompt: Prompt,
        question: str,
        cache: CallCache | None = None,
        token_cap: int | None = None,
        cache_id: str | None = None,
    ) -> None:
        super().__init__(cache, token_cap)
        self.model = model
        self.prompt = prompt
        self.question = question
        self.cache_id = cache_id
        self.concurrency = model.concurrency or 1
        self.batch_size = 1 if model.concurrency else _LOCAL_BATCH
        self.shares_prefixes = model.shares_prefixes

    @property
    def identity(self) -> Mapping[str, object]:
        own = {"cache_id": self.cache_id} if self.cache_id else {}
        return {**self.model.identity, **own}

    @property
    def longest_answer(self) -> int:
        return int(self.model.identity.get("max_new_tokens") or 0)

    @property
    def can_score(self) -> bool:
        return self.model.can_score

    @property
    def deterministic(self) -> bool:
        return self.model.deterministic

    def messages(self, facts: Sequence[Fact]) -> Messages:
        """The prompt for these facts."""
        return self.prompt.render(self.question, facts)

    def ask(self, prompt: Messages) -> str:
        """Put a side question to the model, such as a judge's, under the same cache and cap."""
        side = type(self)(self.model, _Fixed(prompt), "", self.cache, self.token_cap, self.cache_id)
        return self.pay_for(side, [])

    def length(self, facts: Sequence[Fact]) -> int:
        return sum(len(message.content) for message in self.messages(facts))

    def text_besides_facts(self) -> str:
        text = "\n\n".join(message.content for message in self.messages([]))
        return text.replace(self.question, "\n\n")

    def slopes(self, facts: Sequence[Fact], answer: Reply, gates: Gates) -> Slopes | None:
        """What a local model hints of each fact's effect, under the same cache and cap."""
        if not self.shares_prefixes:
            return None
        prompt, spans = self.messages(facts), [fact.text for fact in facts]
        key = call_key(self.identity, [["slopes", answer.text, answer.ended, spans, gates], prompt])
        if self.cache is not None and (stored := self.cache.get([key], _slopes)):
            return cast(Slopes, stored[key])
        most = (1 + 2 * len(gates)) * self.most_tokens(facts) if self.token_cap else 0
        if self.token_cap is not None and self.tokens + most > self.token_cap:
            return None
        self.on_request()
        found = self.model.slopes(prompt, spans, answer, gates)
        if found is None or not all(math.isfinite(slope) for row in found.rows for slope in row):
            return None
        self.tokens += found.tokens
        if self.cache is not None:
            self.cache.put(key, str(self.identity["name"]), {"rows": found.rows})
        return found

    def attention(self, facts: Sequence[Fact]) -> list[float] | None:
        return self.model.attention(self.messages(facts), [fact.text for fact in facts])

    def fits(self, facts: Sequence[Fact]) -> bool:
        window = self.model.window
        return window is None or self.model.count_tokens(self.messages(facts)) <= window

    def most_tokens(self, facts: Sequence[Fact]) -> int:
        longest_answer = self.model.answer_tokens or self.longest_answer
        return self.model.count_tokens(self.messages(facts)) + longest_answer + 1

    def _request(self, facts: Sequence[Fact]) -> object:
        return self.messages(facts)

    def _generate(self, contexts: Contexts) -> list[Reply]:
        return self.model.generate([self.messages(facts) for facts in contexts])

    def _score(self, contexts: Contexts, answer: Reply) -> list[Score]:
        return self.model.score([self.messages(facts) for facts in contexts], answer)


def _slopes(stored: Any) -> Slopes:
    return Slopes(tuple(tuple(map(float, row)) for row in stored["rows"]))
