"""A generator bound to one question: the oracle that the game plays against."""

import math
from abc import abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, replace
from functools import partial
from typing import Any, TypeVar

from graph_store.facts import Fact
from kg_explain.generators.cache import CallCache, adapter_of, call_key
from kg_explain.runtime.user_code import caller, stop_if_abandoned
from perturb.games.oracle import BudgetExhaustedError, Oracle, Reply, Score

Result = TypeVar("Result", Reply, Score)
Contexts = Sequence[Sequence[Fact]]

CHARACTERS_PER_TOKEN = 4


class GeneratorOracle(Oracle):
    """Adds the disk cache, the token cap, concurrency and progress to a generator."""

    batch_size = 1
    """Contexts per request. Results are cached request by request."""
    concurrency = 1

    def __init__(self, cache: CallCache | None = None, token_cap: int | None = None) -> None:
        self.cache = cache
        self.token_cap = token_cap
        self.tokens = 0
        self.output_tokens = 0
        self.estimated = False
        """Whether any of those tokens were estimated from the text."""
        self.met_token_cap = False
        self.request_cap: int | None = None
        self.requests = 0
        """Counted only for a remote model, to which scoring and generating are two requests."""
        self.on_request: Callable[[], None] = lambda: None
        """Called before each request. It may raise to cancel the work."""

    @property
    @abstractmethod
    def identity(self) -> Mapping[str, object]:
        """Everything besides the request that changes the output, with a `name`."""

    @property
    def longest_answer(self) -> int:
        """In tokens; 0 where it is unknown."""
        return 0

    def fits(self, facts: Sequence[Fact]) -> bool:
        """Whether the generator can read all these facts at once."""
        return True

    def length(self, facts: Sequence[Fact]) -> int:
        """The characters that the generator is given for these facts."""
        return sum(len(fact.text) + 1 for fact in facts)

    def text_besides_facts(self) -> str:
        """What the prompt holds with every fact removed, less the question."""
        return ""

    def attention(self, facts: Sequence[Fact]) -> list[float] | None:
        """The attention that each fact gets, where the model shows it."""
        return None

    def cut(self) -> str | None:
        """The sign, if there was one, that a server reads only part of the prompt."""
        return None

    def probe_for_cut(self, facts: Sequence[Fact]) -> list[Fact] | None:
        """Facts to ask with, when the replies so far cannot show whether the prompt is cut."""
        return None

    def most_tokens(self, facts: Sequence[Fact]) -> int:
        """The most tokens that one request on these facts can take; 0 where they are unknown."""
        return 0

    def prepare_scores(self, facts: Sequence[Fact], answer: Reply) -> None:
        """Scores are now wanted. An oracle that must ask whether it can give them asks here."""
        return

    def notes(self) -> Iterable[str]:
        """Whatever the user should know about the replies so far."""
        return ()

    def generate(self, contexts: Contexts, *, fresh: bool = False) -> list[Reply]:
        """One answer per list of facts. `fresh` neither reads nor writes the cache."""
        return self._run(Reply, contexts, self._generate, "generate", fresh)

    def pay_for(self, other: "GeneratorOracle", facts: Sequence[Fact]) -> str:
        """Another oracle's answer, with its tokens counted here and under this cap."""
        other.tokens, other.output_tokens = self.tokens, self.output_tokens
        (reply,) = other.generate([facts])
        self.tokens, self.output_tokens = other.tokens, other.output_tokens
        return reply.text

    def score(self, contexts: Contexts, answer: Reply) -> list[Score]:
        """The log-probability of `answer` given each list of facts."""
        task = ["score", answer.text, answer.ended]
        return self._run(Score, contexts, lambda batch: self._score(batch, answer), task, False)

    @abstractmethod
    def _request(self, facts: Sequence[Fact]) -> object:
        """All that the generator is given for these facts, as JSON data."""

    @abstractmethod
    def _generate(self, contexts: Contexts) -> list[Reply]: ...

    @abstractmethod
    def _score(self, contexts: Contexts, answer: Reply) -> list[Score]: ...

    def _is_final(self, result: Reply | Score) -> bool:
        """Whether asking again would be pointless, so that the result may be cached."""
        return True

    def _run(
        self,
        kind: type[Result],
        contexts: Contexts,
        call: Callable[[Contexts], list[Result]],
        task: object,
        fresh: bool,
    ) -> list[Result]:
        cache = None if fresh else self.cache
        results: dict[int, Result] = {}
        keys: list[str] = []
        if cache is not None:
            keys = [call_key(self.identity, [task, self._request(facts)]) for facts in contexts]
            stored = cache.get(keys, partial(_restore, kind))
            results = {i: stored[k] for i, k in enumerate(keys) if k in stored}
        missing = [i for i in range(len(contexts)) if i not in results]
        self._check_token_cap([contexts[i] for i in missing])

        waiting = caller.get()

        def request(batch: list[int]) -> None:
            caller.set(waiting)  # This may be a thread of a pool.
            stop_if_abandoned()
            self.on_request()
            for i, result in zip(batch, call([contexts[i] for i in batch]), strict=True):
                results[i] = result
                if cache is not None and self._is_final(result):
                    cache.put(keys[i], str(self.identity["name"]), asdict(result))

        size = self.batch_size
        self._each(request, [missing[at : at + size] for at in range(0, len(missing), size)])
        self.tokens += sum(result.tokens for result in results.values())
        for reply in results.values():
            if isinstance(reply, Reply) and not reply.cached:
                self.output_tokens += reply.output_tokens
                self.estimated |= reply.estimated
        return [results[i] for i in range(len(contexts))]

    def _each(self, request: Callable[[list[int]], None], batches: list[list[int]]) -> None:
        if self.concurrency == 1 or len(batches) < 2:
            for batch in batches:
                request(batch)
            return
        # `map` drops the requests not yet started as soon as one fails.
        with ThreadPoolExecutor(self.concurrency) as pool:
            list(pool.map(request, batches))

    def _check_token_cap(self, contexts: Contexts) -> None:
        if self.token_cap is None:
            return
        if self.tokens + sum(map(self.most_tokens, contexts)) > self.token_cap:
            self.met_token_cap = True
            raise BudgetExhaustedError


def estimated_tokens(read: int, answer: str) -> dict[str, Any]:
    """A `Reply`'s counts, from the characters read and written, where nothing counts tokens."""
    written = math.ceil(len(answer) / CHARACTERS_PER_TOKEN)
    tokens = math.ceil(read / CHARACTERS_PER_TOKEN) + written
    return {"tokens": tokens, "output_tokens": written, "estimated": True}


def _restore(kind: type[Result], stored: dict[str, Any]) -> Result:
    restored: Any = adapter_of(kind).validate_python(stored)
    return replace(restored, tokens=0, cached=True)  # type: ignore[no-any-return]
