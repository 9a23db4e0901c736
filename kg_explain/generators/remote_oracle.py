"""A model in someone else's hands, whose replies cannot be taken at face value."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import permutations
from typing import Any

from graph_store.facts import Fact
from kg_explain.generators.model_oracle import ModelOracle
from kg_explain.generators.oracle import Contexts
from perturb.games.oracle import BudgetExhaustedError, Reply, Score

_THINKING = re.compile(r"\A\s*<think>.*?(?:</think>|\Z)", re.S)
# Nearly every word takes a token of its own, and most take more.
_FEWEST_TOKENS_PER_WORD = 0.6
_TELLING_WORDS = 200
"""A prompt of this many words shows how many tokens a word takes, whatever the template adds."""
_FEWER_THAN_USUAL = 0.7
_COMPARED = 16


@dataclass(frozen=True)
class RemoteReply(Reply):
    """An answer, with what the server said about it."""

    prompt_tokens: int | None = None
    refusal: str | None = None
    lists_log_probs: bool = False
    """Whether the reply had a field for the prompt's log-probabilities, as vLLM's do."""


def final_words(reply: str) -> str:
    """A reply without the reasoning that some models put before it, fit to be saved."""
    return _THINKING.sub("", reply).strip().encode(errors="replace").decode()


class RemoteOracle(ModelOracle):
    """Asks again after an empty reply, and reports empty replies, refusals and a cut prompt."""

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self._replies: dict[tuple[Fact, ...], RemoteReply] = {}
        self._empty: set[tuple[Fact, ...]] = set()
        self._refusals: dict[tuple[Fact, ...], str] = {}

    def generate(self, contexts: Contexts, *, fresh: bool = False) -> list[Reply]:
        self._count_requests(len(contexts))
        replies = self._run(RemoteReply, contexts, self._generate, "generate", fresh)
        blank = [i for i, reply in enumerate(replies) if not self._is_final(reply)]
        with suppress(BudgetExhaustedError):
            retried = [contexts[i] for i in blank]
            again = self._run(RemoteReply, retried, self._generate, "generate", fresh)
            for i, reply in zip(blank, again, strict=True):
                replies[i] = replace(reply, tokens=reply.tokens + replies[i].tokens)
        return [self._take(tuple(f), reply) for f, reply in zip(contexts, replies, strict=True)]

    def score(self, contexts: Contexts, answer: Reply) -> list[Score]:
        self._count_requests(len(contexts))
        return super().score(contexts, answer)

    def reply_to(self, facts: Sequence[Fact]) -> RemoteReply | None:
        """The latest reply to exactly these facts."""
        return self._replies.get(tuple(facts))

    def notes(self) -> Iterator[str]:
        if cut := self.cut():
            yield (
                f"The server seems to cut the prompt: {cut}. Removing one fact may then let "
                "another in, so these results are unsafe. Enlarge its window (num_ctx in Ollama) "
                "and run `kg-explain cache clear`."
            )
        if self._empty:
            yield (
                f"The model's reply was empty for {len(self._empty)} of the prompts, also when "
                "asked again. That was taken as no answer; if it is a fault of the server, "
                "these results are unsafe."
            )
        if self._refusals:
            yield (
                f"The server refused {len(self._refusals)} of the prompts "
                f"({next(iter(self._refusals.values()))}). That was taken as no answer."
            )

    def _count_requests(self, count: int) -> None:
        if self.request_cap is not None and self.requests + count > self.request_cap:
            raise BudgetExhaustedError
        self.requests += count

    def _is_final(self, result: Reply | Score) -> bool:
        return not isinstance(result, RemoteReply) or bool(result.text or result.refusal)

    def _take(self, facts: tuple[Fact, ...], reply: Reply) -> Reply:
        if not isinstance(reply, RemoteReply):
            return reply
        self._replies[facts] = reply
        if reply.refusal:
            self._refusals[facts] = reply.refusal
            # Its words are in a note. As an answer they would have to be read as a refusal again.
            return replace(reply, text="")
        if not reply.text:
            self._empty.add(facts)
        return reply

    def cut(self) -> str | None:
        counts = self._counts()
        if not counts:
            return None
        tokens, words = max(counts.values(), key=lambda count: count[1])
        usual = min(
            (t / w for t, w in counts.values() if _TELLING_WORDS <= w < words / 2), default=0
        )
        if tokens < max(_FEWEST_TOKENS_PER_WORD, _FEWER_THAN_USUAL * usual) * words:
            return f"it counted only {tokens} tokens in {words} words"
        longest = sorted(counts, key=lambda facts: -counts[facts][1])[:_COMPARED]
        for more, fewer in permutations(longest, 2):
            (tokens, words), (count, left) = counts[more], counts[fewer]
            is_shorter = left + 2 < words if set(fewer) < set(more) else left < 0.8 * words
            if is_shorter and count >= tokens:
                return f"it counted {tokens} tokens in one prompt, and no fewer in a shorter one"
        return None

    def probe_for_cut(self, facts: Sequence[Fact]) -> list[Fact] | None:
        counts = self._counts()
        whole = counts.pop(tuple(facts), None)
        # Where words take as many tokens in the whole prompt as in others, none were dropped.
        rates = [tokens / words for tokens, words in counts.values() if words]
        if whole is None or self.cut() or any(whole[0] >= rate * whole[1] for rate in rates):
            return None
        spare = [fact for fact in facts if len(fact.text.split()) > 2]
        if len(spare) < 2 or any(len(other) == len(facts) - 1 for other in counts):
            return None
        shortest = min(spare, key=lambda fact: len(fact.text))
        return [fact for fact in facts if fact is not shortest]

    def _counts(self) -> dict[tuple[Fact, ...], tuple[int, int]]:
        """The tokens that the server counted in each prompt, and its words."""
        replies = self._replies.items()
        return {f: (r.prompt_tokens, self._words(f)) for f, r in replies if r.prompt_tokens}

    def _words(self, facts: Sequence[Fact]) -> int:
        return sum(len(message.content.split()) for message in self.messages(facts))
