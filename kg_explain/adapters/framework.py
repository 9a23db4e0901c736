"""What every live adapter shares: the framework's own model, behind the prompt that it sent."""

from collections.abc import Callable, Mapping, Sequence
from importlib import import_module
from typing import Any

from graph_store.errors import InputError
from kg_explain.api import explain
from kg_explain.document.explanation import Explanation
from kg_explain.generators.messages import Messages
from kg_explain.generators.model import Abilities
from kg_explain.generators.oracle import estimated_tokens
from kg_explain.generators.remote_oracle import RemoteReply, final_words
from kg_explain.runtime.user_code import call_user_code
from perturb.games.oracle import Reply


class FrameworkModel(Abilities):
    """A `LanguageModel` that only generates, and whose tokens can only be estimated."""

    can_score = False
    deterministic = False
    window = None
    concurrency = 1
    """A framework's model need not be safe to share between threads."""

    def __init__(self, name: object, send: Callable[[Messages], Any]) -> None:
        self.identity = {"name": str(name)}
        self._send = send

    def count_tokens(self, prompt: Messages) -> int:
        raise InputError("A framework's tokens cannot be counted. Limit it with `budget`.")

    def generate(self, prompts: Sequence[Messages]) -> list[Reply]:
        return [self._reply(prompt) for prompt in prompts]

    def _reply(self, prompt: Messages) -> Reply:
        answer = str(call_user_code("The framework's model", self._send, prompt) or "")
        read = sum(len(message.content) for message in prompt)
        return RemoteReply(final_words(answer), **estimated_tokens(read, answer))


def require(module: str, extra: str) -> Any:
    """A framework's module, or an error that says how to install it."""
    try:
        return import_module(module)
    except ImportError as error:
        raise InputError(
            f"This adapter needs a package that is missing ({error.name or module}). "
            f'Run: pip install "kg-explain[{extra}]"'
        ) from error


def check_kind(given: object, kinds: type | tuple[type, ...], wanted: str) -> None:
    """Refuse an object that is not the framework's."""
    if not isinstance(given, kinds):
        raise InputError(f"This adapter cannot read a {type(given).__name__}. Pass {wanted}.")


def explain_with(
    model: FrameworkModel, trace: Mapping[str, Any], options: Mapping[str, Any]
) -> Explanation:
    """Explain the trace with the framework's model, unless the options name another."""
    if any(options.get(name) is not None for name in ("generator", "model", "base_url")):
        return explain(trace=trace, **options)
    wanted = options.get("concurrency")
    if isinstance(wanted, int) and wanted > 0:
        model.concurrency = wanted
    return explain(trace=trace, **{**options, "generator": model})
