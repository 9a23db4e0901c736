"""What the game needs from a generator, once the question is fixed."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

from graph_store.facts import Fact

Gates = Sequence[Sequence[float]]


@dataclass(frozen=True)
class Reply:
    """A generated answer. `ended` is false when the length limit stopped it."""

    text: str
    tokens: int = 0
    ended: bool = True
    cached: bool = False
    output_tokens: int = 0
    """The part of `tokens` that the generator wrote."""
    estimated: bool = False
    """Whether the tokens were estimated from the text."""


@dataclass(frozen=True)
class Score:
    """The log-probability of a given answer.

    `pieces` are the answer's tokens, which join to its text (the end token is ""). `greedy` is true
    when every one was the arg-max, so that greedy decoding would return this very answer.
    """

    log_prob: float
    pieces: tuple[str, ...] | None = None
    piece_log_probs: tuple[float, ...] | None = None
    greedy: bool | None = None
    tokens: int = 0
    cached: bool = False


@dataclass(frozen=True)
class Slopes:
    """For each row of gates, how fast an answer's log-probability rises with each fact's gate.

    A gate, from 0 to 1, scales the attention on a fact.
    """

    rows: tuple[tuple[float, ...], ...]
    tokens: int = 0


class Oracle(Protocol):
    """Answers one question from any list of facts. A failed call raises `ServiceError`."""

    shares_prefixes: bool = False
    """Whether the common start of two prompts is computed once."""

    @property
    @abstractmethod
    def can_score(self) -> bool:
        """Whether `score` may be called."""

    @property
    @abstractmethod
    def deterministic(self) -> bool:
        """Whether the same facts are known to give the same answer, so repeats prove nothing."""

    def generate(self, contexts: Sequence[Sequence[Fact]], *, fresh: bool = False) -> list[Reply]:
        """One answer per list of facts. `fresh` bypasses every cache."""

    def score(self, contexts: Sequence[Sequence[Fact]], answer: Reply) -> list[Score]:
        """The log-probability of `answer` given each list of facts."""

    def slopes(self, facts: Sequence[Fact], answer: Reply, gates: Gates) -> Slopes | None:
        """None unless the oracle can see inside its model."""
        return None


class BudgetExhaustedError(Exception):
    """A request does not fit in what is left to spend. Methods catch it and report "cut short"."""
