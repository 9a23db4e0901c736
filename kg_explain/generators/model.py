"""What we need from a language model, local or hosted."""

from collections.abc import Sequence
from typing import Any, Protocol, cast, runtime_checkable

from kg_explain.generators.messages import Messages
from perturb.games.oracle import Gates, Reply, Score, Slopes


class Abilities(Protocol):
    """What a model may offer besides answers and scores. It overrides those that it has."""

    concurrency: int | None = None
    """Set by a remote model, which takes one prompt a request, from this many threads."""
    shares_prefixes: bool = False
    answer_tokens: int | None = None
    """The most tokens that a call processes besides its prompt, if not `max_new_tokens`."""

    def attention(self, prompt: Messages, spans: Sequence[str]) -> list[float] | None:
        """The attention on each span of the prompt."""
        return None

    def slopes(
        self, prompt: Messages, spans: Sequence[str], answer: Reply, gates: Gates
    ) -> Slopes | None:
        """The slopes of the answer's score by the attention on each span."""
        return None


class LanguageModel(Abilities, Protocol):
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


@runtime_checkable
class _TakesPrompts(Protocol):
    def count_tokens(self, prompt: Messages) -> int: ...

    def generate(self, prompts: Sequence[Messages]) -> list[Reply]: ...


class _Undeclared(Abilities):
    """A user's own model class, with the default of each ability that it does not name."""

    def __init__(self, model: object) -> None:
        self._model = model
        named = (name for name in vars(Abilities) if name[0] != "_" and name in dir(model))
        vars(self).update({name: getattr(model, name) for name in named})

    def __getattr__(self, name: str) -> Any:
        return getattr(self._model, name)


def as_model(generator: object) -> LanguageModel | None:
    """What a user passed as `generator`, if it takes prompts. A function of facts does not."""
    if not issubclass(type(generator), _TakesPrompts):
        return None
    declares = Abilities in type(generator).__mro__
    return cast(LanguageModel, generator if declares else _Undeclared(generator))
