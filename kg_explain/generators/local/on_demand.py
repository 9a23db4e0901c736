"""A local model that is loaded only when the cache lacks something."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import TYPE_CHECKING, NamedTuple, TypeVar

from kg_explain.generators.cache import CallCache, call_key
from kg_explain.generators.local import MAX_NEW_TOKENS, load_found
from kg_explain.generators.messages import Messages
from kg_explain.generators.model import Abilities
from kg_explain.runtime.checkpoint import find_checkpoint
from kg_explain.runtime.kept import LastUsed
from perturb.games.oracle import Gates, Reply, Score, Slopes

if TYPE_CHECKING:
    from kg_explain.generators.local.model import LocalModel

Result = TypeVar("Result")

_last: "LastUsed[LocalModel]" = LastUsed(collect=True)


class _Limits(NamedTuple):
    window: int | None
    shares_prefixes: bool
    answer_tokens: int | None


class OnDemandModel(Abilities):
    """A `LanguageModel`. Its limits and the lengths of prompts are cached like its answers."""

    can_score = True
    deterministic = True

    def __init__(
        self,
        name: str,
        cache: CallCache | None = None,
        *,
        dtype: str = "float32",
        device: str | None = None,
        max_new_tokens: int = MAX_NEW_TOKENS,
    ) -> None:
        checkpoint = find_checkpoint(name)
        self.identity = checkpoint.identity(dtype, max_new_tokens)
        self._cache, self._device = cache, device
        self._model: LocalModel | None = None
        self._read = partial(load_found, checkpoint, dtype, device, max_new_tokens)
        self.window, self.shares_prefixes, self.answer_tokens = self._recall(
            ["limits", device],
            _Limits,
            lambda: _Limits(*(getattr(self.load(), limit) for limit in _Limits._fields)),
        )

    def load(self) -> "LocalModel":
        """The model itself, which an earlier explanation may have loaded."""
        if self._model is None:
            self._model = _last.get((*self.identity.values(), self._device), self._read)
            # Otherwise costs would depend on what came before, and `verify` would reuse its work.
            self._model.forget()
        return self._model

    def count_tokens(self, prompt: Messages) -> int:
        return self._recall(["length", prompt], int, lambda: self.load().count_tokens(prompt))

    def generate(self, prompts: Sequence[Messages]) -> list[Reply]:
        return self.load().generate(prompts)

    def score(self, prompts: Sequence[Messages], answer: Reply) -> list[Score]:
        return self.load().score(prompts, answer)

    def attention(self, prompt: Messages, spans: Sequence[str]) -> list[float]:
        request = ["attention", prompt, spans]
        return self._recall(request, list[float], lambda: self.load().attention(prompt, spans))

    def slopes(
        self, prompt: Messages, spans: Sequence[str], answer: Reply, gates: Gates
    ) -> Slopes | None:
        return self.load().slopes(prompt, spans, answer, gates)

    def _recall(self, request: object, kind: type[Result], compute: Callable[[], Result]) -> Result:
        if self._cache is None:
            return compute()
        return self._cache.recall(call_key(self.identity, request), kind, compute)
