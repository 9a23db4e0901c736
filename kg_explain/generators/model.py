"""What we need from a language model, local or hosted."""

from collections.abc import Sequence
from typing import Protocol

from kg_explain.generators.messages import Messages
from perturb.games.oracle import Reply, Score


class LanguageModel(Protocol):
    """Prompts in, answers out, in the order given. A failed call raises `ServiceError`.

    `tokens` on a reply or score is the number that the model really processed for it.
    """

    @property
    def identity(self) -> dict[str, str | int | float | None]:
        """Everything besides the prompt that changes the output. Never a secret."""

    @property
    def can_score(self) -> bool:
        """Whether `score` may be called."""

    @property
    def deterministic(self) -> bool:
        """Whether the same prompt is known to give the same answer."""

    @property
    def window(self) -> int | None:
        """The most prompt tokens that leave room for the answer, where known."""

    def count_tokens(self, prompt: Messages) -> int:
        """The prompt's length: exact for a local model, an estimate for a hosted one."""

    def generate(self, prompts: Sequence[Messages]) -> list[Reply]:
        """Answer each prompt by greedy decoding."""

    def score(self, prompts: Sequence[Messages], answer: Reply) -> list[Score]:
        """The log-probability of `answer.text`, and of the end token if `answer.ended`."""
