"""The checker: does this text state, contradict or say nothing of that claim?"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import NamedTuple, Protocol

from graph_store.errors import KGExplainError
from kg_explain.document.record import CheckerSetup
from kg_explain.generators.cache import CallCache, call_key

Pair = tuple[str, str]
"""A text, and a claim to check against it."""


class Judgement(NamedTuple):
    """The probabilities that a text states a claim, and that it contradicts it."""

    states: float
    contradicts: float


class CheckerModel(Protocol):
    """A local entailment model, or a chat model on a server."""

    @property
    def identity(self) -> Mapping[str, object]:
        """Everything besides the pair that changes a judgement, with a `name` and a `kind`."""

    @property
    def tokens(self) -> int:
        """What it has cost on a server so far."""

    def judge(self, pairs: Sequence[Pair]) -> list[Judgement | None]:
        """One judgement for each pair; None where it gave no usable one."""


class Checker:
    """A model's judgements for one question. It is loaded by the first pair that needs it.

    A model that the user named must work. Without the default one, every judgement is None.
    """

    def __init__(
        self,
        load: Callable[[], CheckerModel],
        *,
        is_default: bool = False,
        cache: CallCache | None = None,
    ) -> None:
        self.cache = cache
        self.pairs = 0
        """How many different pairs the model was asked."""
        self.tokens = 0
        self.setup: CheckerSetup | None = None
        """Set once the model has been asked."""
        self._load = load
        self.is_default = is_default
        self.knows_language = True
        self._known: dict[Pair, Judgement | None] = {}
        self._obstacle: str | None = None
        self._unanswered = 0

    def beyond_english(self) -> None:
        """The texts are in another language, which the default model does not read."""
        if self.is_default:
            self.knows_language = False
            self._obstacle = "The text does not read as English, the default checker's language"

    def judge(self, text: str, claim: str) -> Judgement | None:
        """One judgement; None when the model cannot give it."""
        return self.judge_all([(text, claim)])[0]

    def judge_all(self, pairs: Sequence[Pair]) -> list[Judgement | None]:
        """`judge` for several pairs, in one batch."""
        if new := [pair for pair in dict.fromkeys(pairs) if pair not in self._known]:
            self._known.update(zip(new, self._ask(new), strict=True))
            self._unanswered += sum(self._known[pair] is None for pair in new)
        return [self._known[pair] for pair in pairs]

    def notes(self) -> Iterator[str]:
        """What the user should know of the judgements that could not be made."""
        if self._unanswered and self._obstacle:
            yield (
                f"{self._obstacle}, so only exact rules were applied, and what they could not "
                "decide is undetermined. Name another checker with --checker or --checker-url."
            )
        elif self._unanswered:
            yield (
                f"In {self._unanswered} of {self.pairs} checks the checker gave no verdict, or "
                "quoted words that are not in the text. Those checks were set aside."
            )

    def _ask(self, pairs: list[Pair]) -> list[Judgement | None]:
        if self._obstacle is None:
            try:
                return self._ask_model(self._load(), pairs)
            except KGExplainError as error:
                if not self.is_default:
                    raise
                self._obstacle = f"No checker could be loaded ({str(error).rstrip('.')})"
        return [None] * len(pairs)

    def _ask_model(self, model: CheckerModel, pairs: list[Pair]) -> list[Judgement | None]:
        identity, before = model.identity, model.tokens
        keys = {pair: call_key(identity, ["check", *pair]) for pair in pairs}
        stored = self.cache.get(list(keys.values())) if self.cache else {}
        missing = [pair for pair in pairs if keys[pair] not in stored]
        for pair, judgement in zip(missing, model.judge(missing) if missing else (), strict=True):
            stored[keys[pair]] = judgement
            if self.cache and judgement:
                self.cache.put(keys[pair], str(identity["name"]), judgement)
        self.setup = CheckerSetup.model_validate({k: identity[k] for k in ("kind", "name")})
        self.pairs += len(pairs)
        self.tokens += model.tokens - before
        return [Judgement(*found) if (found := stored[keys[pair]]) else None for pair in pairs]
