"""What every live adapter shares: the framework's own model, behind the prompt that it sent."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

from graph_store.errors import InputError, ServiceError
from kg_explain.api import explain
from kg_explain.document.explanation import Explanation
from kg_explain.generators.hosted.failures import FILTER_CODE
from kg_explain.generators.messages import Messages
from kg_explain.generators.model import Abilities
from kg_explain.generators.oracle import estimated_tokens
from kg_explain.generators.reasoning import CLOSING, final_words
from kg_explain.generators.remote_oracle import RemoteReply
from kg_explain.runtime.user_code import call_user_code
from perturb.games.oracle import Reply


class Written(NamedTuple):
    """A model's reply, with what its framework knows of it."""

    text: object
    input_tokens: int | None = None
    output_tokens: int | None = None
    ended: bool = True


class FrameworkModel(Abilities):
    """A `LanguageModel` that only generates, through `send`, which gives text or a `Written`."""

    can_score = False
    deterministic = False
    window = None
    concurrency = 1
    """A framework's model need not be safe to share between threads."""

    def __init__(self, name: object, send: Callable[[Messages], Any]) -> None:
        self.identity = {"name": str(name)}
        self.shown_name = str(name)
        """For the document. The name in `identity` is part of the keys of users' caches."""
        self._send = send

    def count_tokens(self, prompt: Messages) -> int:
        raise InputError("A framework's tokens cannot be counted. Limit it with `budget`.")

    def generate(self, prompts: Sequence[Messages]) -> list[Reply]:
        return [self._reply(prompt) for prompt in prompts]

    def _reply(self, prompt: Messages) -> Reply:
        characters = sum(len(message.content) for message in prompt)
        try:
            sent = call_user_code("The framework's model", self._send, prompt)
        except ServiceError as error:
            if not _was_filtered(error):
                raise
            return RemoteReply("", refusal="filtered", **estimated_tokens(characters, ""))
        text, read, written, ended = sent if isinstance(sent, Written) else Written(sent)
        answer = str(text or "")
        counts = estimated_tokens(characters, answer)
        if read and written:
            counts = {"tokens": read + written, "output_tokens": written, "prompt_tokens": read}
        return RemoteReply(final_words(answer), ended=ended, reasoned=CLOSING in answer, **counts)


def _was_filtered(error: BaseException | None) -> bool:
    """Whether the error, or one that a framework wrapped in it, is a content filter's."""
    while error is not None and getattr(error, "code", None) != FILTER_CODE:
        error = error.__cause__ or error.__context__
    return error is not None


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
