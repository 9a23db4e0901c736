"""What every engine does: token ids in, log-probabilities or greedy answers out."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import torch
import transformers

Tokens = tuple[int, ...]

END = -1
"""Stands for any of the tokens that end an answer. It can only come last."""

_DRAFTED = 4
"""The draft tokens that one answer may try, in multiples of its greatest length."""


class Request(NamedTuple):
    """An answer to score after a prompt."""

    prompt: Tokens
    answer: Tokens


@dataclass
class TokenScores:
    """At each place of an answer: its token's log-probability, and the likeliest token."""

    log_probs: list[float] = field(default_factory=list)
    best: list[int] = field(default_factory=list)
    tokens: int = 0


@dataclass
class Written:
    """A greedy answer, which closes with `END` unless the limit stopped it."""

    answer: Tokens = ()
    tokens: int = 0
    drafted: int = 0


class Engine(ABC):
    """Runs one network. `tokens` on a result counts the positions computed for it."""

    name: str
    shares_prefixes = False

    def __init__(self, network: Any, stops: Collection[int], limit: int) -> None:
        self.network = network
        self.device: torch.device = network.device
        self.stops = frozenset(stops)
        self.limit = limit
        self.most_tokens = (1 + _DRAFTED) * limit
        """The most positions that writing one answer computes, with its drafts."""
        self._stop_ids = self.tensor(sorted(stops))

    @abstractmethod
    def score(self, requests: Sequence[Request]) -> list[TokenScores]:
        """Read each answer, of at least one token, by teacher forcing."""

    @abstractmethod
    def generate(self, prompts: Sequence[Tokens]) -> list[Written]:
        """Decode greedily, up to `limit` tokens with the end counted."""

    @abstractmethod
    def forget(self) -> None:
        """Drop all that was kept from earlier calls."""

    def tensor(self, values: Sequence[Any]) -> torch.Tensor:
        """Integers on the network's device."""
        return torch.tensor(values, dtype=torch.long, device=self.device)

    def likeliest(self, logits: torch.Tensor) -> list[int]:
        """The arg-max of each row."""
        # On a CPU numpy's is ten times faster.
        best = logits.float().numpy().argmax(-1) if logits.is_cpu else logits.argmax(-1)
        return [END if token in self.stops else token for token in best.tolist()]

    def log_probs(self, logits: torch.Tensor, targets: Sequence[int]) -> torch.Tensor:
        """The log-probability of one target in each row of logits."""
        log_probs = logits.float().log_softmax(-1)
        wanted = self.tensor(targets)
        chosen = log_probs.gather(1, wanted.clamp(min=0)[:, None])[:, 0]
        ending = log_probs[:, self._stop_ids].logsumexp(-1).clamp(max=0)
        return torch.where(wanted == END, ending, chosen)

    def read(self, logits: torch.Tensor, targets: Sequence[int], tokens: int = 0) -> TokenScores:
        """Those, and the likeliest token of each row."""
        return TokenScores(self.log_probs(logits, targets).tolist(), self.likeliest(logits), tokens)

    def draft_room(self, written: int, drafted: int, drafts: int = 1) -> int:
        """How long each of the next drafts may be."""
        return min(self.limit - written - 1, (_DRAFTED * self.limit - drafted) // drafts)

    def is_whole(self, answer: Tokens) -> bool:
        """Whether decoding stops here."""
        return answer[-1:] == (END,) or len(answer) >= self.limit


@contextmanager
def quiet() -> Iterator[None]:
    """Silence the log of transformers, and leave the host program's setting as it was."""
    level = transformers.logging.get_verbosity()
    transformers.logging.set_verbosity(transformers.logging.CRITICAL)
    try:
        yield
    finally:
        transformers.logging.set_verbosity(level)


def first_line(error: Exception) -> str:
    """A library's message, cut to fit in one of ours."""
    return (str(error).strip() or type(error).__name__).splitlines()[0][:200].rstrip(". ")
