"""A loaded model, as the rest of the program sees it."""

import math
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress

import torch

from graph_store.errors import InputError, ServiceError
from kg_explain.generators.local.attention import attention_by_span, tokens_by_span
from kg_explain.generators.local.codec import Codec
from kg_explain.generators.local.engine import END, Engine, Request, Tokens, first_line, quiet
from kg_explain.generators.local.slopes import gate_slopes
from kg_explain.generators.local.tree import PrefixTree
from kg_explain.generators.messages import Messages
from kg_explain.generators.model import Abilities
from kg_explain.generators.reasoning import CLOSING, OPENING, final_words
from perturb.games.oracle import Gates, Reply, Score, Slopes


class LocalModel(Abilities):
    """A `LanguageModel` in this process. Threads may share it; their calls take turns."""

    can_score = True
    deterministic = True

    def __init__(
        self,
        identity: dict[str, str | int | float | None],
        codec: Codec,
        engine: Engine,
        window: int | None,
        matrices: str,
    ) -> None:
        self.identity = identity
        self.shares_prefixes = engine.shares_prefixes
        self.codec = codec
        self.engine = engine
        self.window = window
        self.matrices = matrices
        """Which implementation of the matrix product the probe chose."""
        self.answer_tokens = engine.most_tokens
        self._lock = threading.Lock()

    def count_tokens(self, prompt: Messages) -> int:
        """The prompt's exact length, with the chat template."""
        with self._lock:
            return len(self.codec.encode([self.codec.render(prompt)])[0])

    def generate(self, prompts: Sequence[Messages]) -> list[Reply]:
        """Answer each prompt by greedy decoding."""
        with self._running():
            texts, encoded = self._encode(prompts)
            return [
                Reply(
                    self._without_reasoning(self.codec.decode(done.answer, text)),
                    done.tokens,
                    done.answer[-1] == END,
                    output_tokens=min(len(done.answer), done.tokens),
                )
                for text, done in zip(texts, self.engine.generate(encoded), strict=True)
            ]

    def score(self, prompts: Sequence[Messages], answer: Reply) -> list[Score]:
        """The log-probability of `answer.text`, and of the end token if `answer.ended`."""
        with self._running():
            texts, encoded = self._encode(prompts)
            leads = [self.codec.lead(text) for text in texts]
            spelt = {lead: self._spell(answer, lead) for lead in set(leads)}
            if not all(ids for ids, _ in spelt.values()):
                return [Score(0.0, (), (), False) for _ in prompts]
            requests = [Request(ids, spelt[k][0]) for ids, k in zip(encoded, leads, strict=True)]
            for request in requests:
                self._check_length(len(request.prompt), len(request.answer))
            scores = []
            for text, lead, by_token in zip(texts, leads, self.engine.score(requests), strict=True):
                ids, pieces = spelt[lead]
                log_prob = math.fsum(by_token.log_probs)
                if not math.isfinite(log_prob):
                    raise ArithmeticError("its scores are not finite")
                greedy = tuple(by_token.best) == ids and self._would_return(ids, text, answer)
                scores.append(
                    Score(log_prob, pieces, tuple(by_token.log_probs), greedy, by_token.tokens)
                )
            return scores

    def attention(self, prompt: Messages, spans: Sequence[str]) -> list[float]:
        """The attention on each span of the prompt, summed over layers, heads and answer tokens.

        Spans with equal text take that text's occurrences in turn.
        """
        with self._running():
            (text,), (ids,) = self._encode([prompt])
            (written,) = self.engine.generate([ids])
            request = Request(ids, written.answer)
            return attention_by_span(self.engine.network, self.codec, request, text, spans)

    def slopes(
        self, prompt: Messages, spans: Sequence[str], answer: Reply, gates: Gates
    ) -> Slopes | None:
        """The slopes of the answer's score by the attention on each span, where they can be had."""
        if not isinstance(self.engine, PrefixTree) or not self.codec.tokenizer.is_fast:
            return None
        # Explaining goes on without a hint, so nothing here is worth an error.
        with self._lock, quiet(), suppress(InputError, RuntimeError, MemoryError):
            (text,), (ids,) = self._encode([prompt])
            held = tokens_by_span(self.codec, text, spans)
            owner = {token: span for span, tokens in enumerate(held) for token in tokens}
            if spelt := self._spell(answer, self.codec.lead(text))[0]:
                owners = [owner.get(token) for token in range(len(ids))]
                return gate_slopes(self.engine, Request(ids, spelt), owners, gates)
        return None

    def forget(self) -> None:
        """Drop what earlier calls left behind, so that the next one computes everything."""
        with self._lock:
            self.engine.forget()

    @contextmanager
    def _running(self) -> Iterator[None]:
        with self._lock, quiet(), torch.inference_mode():
            try:
                yield
            except (RuntimeError, MemoryError, ArithmeticError, IndexError) as error:
                raise ServiceError(
                    f"The model {self.identity['name']} failed: {first_line(error)}. "
                    "Try fewer facts or another model."
                ) from error

    def _without_reasoning(self, reply: str) -> str:
        if reply.startswith(OPENING) and CLOSING not in reply:
            raise ServiceError(
                f"{self.identity['name']} spent its tokens on reasoning. Raise --max-new-tokens."
            )
        return final_words(reply)

    def _encode(self, prompts: Sequence[Messages]) -> tuple[list[str], list[Tokens]]:
        texts = [self.codec.render(prompt) for prompt in prompts]
        encoded = self.codec.encode(texts)
        for ids in encoded:
            self._check_length(len(ids))
        return texts, encoded

    def _check_length(self, prompt: int, answer: int = 0) -> None:
        if not prompt:
            raise InputError("The prompt is empty. Give a question.")
        if self.window is None:
            return
        overflow = 0 if self.codec.opening else max(0, answer - self.engine.limit)
        if prompt > (room := self.window - overflow):
            raise InputError(
                f"The prompt has {prompt} tokens, but {self.identity['name']} has room for "
                f"{max(room, 0)}. Use fewer or shorter facts, or a model with a longer window."
            )

    def _spell(self, answer: Reply, lead: str) -> tuple[Tokens, tuple[str, ...]]:
        ids, pieces = self.codec.encode_answer(answer.text, lead)
        return ((*ids, END), (*pieces, "")) if answer.ended else (ids, pieces)

    def _would_return(self, ids: Tokens, rendered: str, answer: Reply) -> bool:
        """Whether decoding, having chosen these tokens, stops there and spells the answer."""
        stops_here = self.engine.is_whole(ids) and len(ids) <= self.engine.limit
        return stops_here and self.codec.decode(ids, rendered) == answer.text
