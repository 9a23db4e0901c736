"""A model in someone else's hands, whose replies cannot be taken at face value."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

from graph_store.errors import ServiceError
from graph_store.facts import Fact
from kg_explain.generators.cut_prompts import Counted, probe, sign_of_cut
from kg_explain.generators.model_oracle import ModelOracle
from kg_explain.generators.oracle import Contexts
from kg_explain.generators.reasoning import final_words
from perturb.games.oracle import BudgetExhaustedError, Reply, Score

_AS_NO_ANSWER = (
    "That counted as no answer, so facts that were removed from those prompts may wrongly seem "
    "needed."
)


@dataclass(frozen=True)
class RemoteReply(Reply):
    """An answer, with what the server said about it."""

    prompt_tokens: int | None = None
    refusal: str | None = None
    lists_log_probs: bool = False
    """Whether the reply had a field for the prompt's log-probabilities, as vLLM's do."""
    reasoned: bool = False
    """Whether finished reasoning was taken off the front of the text."""
    reasoning_tokens: int | None = None
    cached_input_tokens: int | None = None
    """The part of the prompt that the server had kept from an earlier one."""
    fingerprint: str | None = None
    provider: str | None = None
    temperature_refused: bool = False
    from_llama_cpp: bool = False


class RemoteOracle(ModelOracle):
    """Asks again after an empty reply, and reports missing answers and a cut prompt."""

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self.received: list[tuple[tuple[Fact, ...], RemoteReply]] = []
        """Every reply, with its facts, those that were asked for again included."""
        self._empty: set[tuple[Fact, ...]] = set()
        self._overruns: set[tuple[Fact, ...]] = set()
        self._refusals: dict[tuple[Fact, ...], str] = {}

    def generate(self, contexts: Contexts, *, fresh: bool = False) -> list[Reply]:
        self._count_requests(len(contexts))
        has_paid = bool(self.tokens)
        replies = self._ask(contexts, fresh)
        blank = [i for i, reply in enumerate(replies) if not self._is_final(reply)]
        with suppress(BudgetExhaustedError):
            again = self._ask([contexts[i] for i in blank], fresh)
            for i, reply in zip(blank, again, strict=True):
                replies[i] = replace(reply, tokens=reply.tokens + replies[i].tokens)
        answered = [reply.text or reply.ended for _, reply in self.received]
        if answered and not any(answered) and not has_paid:
            raise ServiceError(
                f"{self.identity['name']} spent all its tokens before it began to answer, as a "
                "reasoning model can. Raise --max-new-tokens, or your framework's own limit."
            )
        return [self._take(tuple(f), reply) for f, reply in zip(contexts, replies, strict=True)]

    def score(self, contexts: Contexts, answer: Reply) -> list[Score]:
        self._count_requests(len(contexts))
        return super().score(contexts, answer)

    def reply_to(self, facts: Sequence[Fact]) -> RemoteReply | None:
        """The latest reply to exactly these facts."""
        return dict(self.received).get(tuple(facts))

    def notes(self) -> Iterator[str]:
        if cut := self.cut():
            yield (
                f"The server seems to cut the prompt: {cut}. Removing one fact may then make room "
                "for another, so these results are not reliable. Enlarge its window (for Ollama, "
                "start it with OLLAMA_CONTEXT_LENGTH) and run `kg-explain cache clear`."
            )
        if self._empty:
            yield (
                f"The model's reply was empty for {len(self._empty)} of the prompts, also when "
                "asked again. That counted as no answer. If it is a fault of the server, these "
                "results are not reliable."
            )
        if self._overruns:
            yield (
                f"For {len(self._overruns)} of the prompts the model spent all its tokens on "
                f"reasoning. {_AS_NO_ANSWER} Raise --max-new-tokens."
            )
        if stopped := sum(not reply.ended and bool(reply.text) for _, reply in self.received):
            yield (
                f"{stopped} of the {len(self.received)} replies stopped at the length limit, so "
                "they may lack claims that the model would have made. Raise --max-new-tokens."
            )
        if self._refusals:
            yield (
                f"The server refused {len(self._refusals)} of the prompts "
                f"({next(iter(self._refusals.values()))}). {_AS_NO_ANSWER}"
            )

    def cut(self) -> str | None:
        return sign_of_cut(self._counts())

    def probe_for_cut(self, facts: Sequence[Fact]) -> list[Fact] | None:
        return probe(self._counts(), facts)

    def _ask(self, contexts: Contexts, fresh: bool) -> list[Reply]:
        replies: list[Reply] = self._run(RemoteReply, contexts, self._generate, "generate", fresh)
        for facts, reply in zip(contexts, replies, strict=True):
            if isinstance(reply, RemoteReply):
                self.received.append((tuple(facts), reply))
        return replies

    def _count_requests(self, count: int) -> None:
        if self.request_cap is not None and self.requests + count > self.request_cap:
            raise BudgetExhaustedError
        self.requests += count

    def _is_final(self, result: Reply | Score) -> bool:
        return not isinstance(result, RemoteReply) or bool(result.text or result.refusal)

    def _take(self, facts: tuple[Fact, ...], reply: Reply) -> Reply:
        if not isinstance(reply, RemoteReply):
            return reply
        # An older cache can hold reasoning that had only its closing tag.
        text = final_words(reply.text)
        if reply.refusal:
            # Its words are in a note. As an answer they would have to be read as a refusal again.
            self._refusals[facts], text = reply.refusal, ""
        elif not reply.ended and (not text or self._is_still_reasoning(reply)):
            self._overruns.add(facts)
            text = ""
        elif not text:
            self._empty.add(facts)
        return replace(reply, text=text)

    def _is_still_reasoning(self, reply: RemoteReply) -> bool:
        """Reasoning that is stopped has no tag at all, where the template wrote the opening one."""
        return not reply.reasoned and any(other.reasoned for _, other in self.received)

    def _counts(self) -> list[Counted]:
        counts = []
        for facts, reply in dict(self.received).items():
            if reply.prompt_tokens:
                text = "\n".join(message.content for message in self.messages(facts))
                length = len(text.split()), len(text.encode(errors="replace"))
                counts.append(
                    Counted(frozenset(facts), reply.prompt_tokens, *length, reply.provider)
                )
        return counts
