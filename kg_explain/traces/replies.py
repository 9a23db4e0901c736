"""The model's reply in a logged response. What is not understood is never taken for one."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from graph_store.errors import InputError
from graph_store.secrets import without_secrets
from kg_explain.traces.gaps import REDACTED
from kg_explain.traces.parts import is_parts
from kg_explain.traces.streams import chunks_of, joined
from kg_explain.traces.turns import Chat, chat_of, is_turn, text_of
from kg_explain.traces.values import (
    Record,
    as_list,
    as_record,
    as_string,
    decoded,
    first,
    is_cut_json,
)

_OPTIONS = ("choices", "candidates", "generations")
_INNER = ("message", "messages", "output", "body", "content", "completion", "text", "response")
_ENDINGS = ("finish_reason", "finishReason", "stop_reason", "stopReason", "done_reason", "reason")
_AT_THE_LIMIT = ("length", "max_tokens", "max_output_tokens")
_FILTERED = ("content_filter", "content_filtered", "safety", "recitation", "prohibited_content")
_LONGEST_QUOTE = 200


class LoggedReply(NamedTuple):
    """The assistant's turn, and what else the response shows."""

    turn: dict[str, Any]
    before: Chat
    """The calls of tools that the provider ran itself, and their results."""
    is_at_limit: bool = False


def reply_of(response: Any, *, may_be_json: bool = False) -> LoggedReply:
    """The reply in any provider's response. An `InputError` says why there is none.

    Args:
        response: An object, a list of messages or of chunks, or a text.
        may_be_json: Whether JSON of no known form is the reply, since the model was asked for it.
    """
    if chunks := chunks_of(response):
        response = joined(chunks)
    value, ending = response, ""
    while True:
        found = decoded(value)
        if isinstance(found, Mapping):
            ending = _checked_ending(found) or ending
        inner = _inner(found)
        if inner is None or (may_be_json and value is response and _is_own_json(value)):
            break
        value = inner
    items = found if isinstance(found, list) else [found]
    turns = chat_of(items) if items and all(map(is_turn, items)) else _plain(value, may_be_json)
    at = max((at for at, turn in enumerate(turns) if turn["role"] == "assistant"), default=None)
    if at is None or not (text_of(turns[at]).strip() or "tool_calls" in turns[at]):
        cause = f" (it ended with {ending})" if ending not in ("", "stop") else ""
        raise InputError(
            f"The log holds no reply of the model{cause}. Run it again, and log the reply."
        )
    return LoggedReply(whole_reply(turns[at]), _tool_turns(turns[:at]), ending in _AT_THE_LIMIT)


def failed_call(cause: object) -> InputError:
    """The error for a logged call that gave no answer."""
    while isinstance(cause, Mapping) and (
        inner := first(cause, "message", "error", "detail", "body")
    ):
        cause = inner
    said = without_secrets(" ".join(as_string(cause).split()))[:_LONGEST_QUOTE].rstrip(".")
    return InputError(f"The logged call failed ({said}), so there is no answer to explain.")


def _checked_ending(body: Record) -> str:
    """Why the model stopped, unless that means that the call failed."""
    status = first(body, "status_code", "statusCode", "status")
    if isinstance(status, int) and status >= 400:
        raise failed_call(f"status {status}: {as_string(first(body, 'body', 'error', 'message'))}")
    if body.get("error") or body.keys() == {"detail"} or body.get("object") == "error":
        raise failed_call(body)
    feedback = as_record(first(body, "promptFeedback", "prompt_feedback"))
    if blocked := first(feedback, "blockReason", "block_reason"):
        raise failed_call(f"the provider blocked the prompt: {blocked}")
    ending = first({**as_record(body.get("incomplete_details")), **body}, *_ENDINGS)
    ending = as_string(ending or (f"the status {status}" if status == "incomplete" else "")).lower()
    if ending in _FILTERED:
        raise failed_call(f"the provider's filter stopped the reply: {ending}")
    return ending


def _inner(found: Any) -> Any:
    """What a response wraps. None once it is a message, or has no known form."""
    if isinstance(found, list):
        return found[0] if len(found) == 1 and isinstance(found[0], Mapping | list) else None
    if not isinstance(found, Mapping) or is_turn(found):
        return None
    options = (as_list(found.get(key)) for key in _OPTIONS)
    return next((listed[0] for listed in options if listed), first(found, *_INNER))


def _is_own_json(value: Any) -> bool:
    """The model's own JSON may have a key such as "message" too."""
    held = as_record(value)
    is_wrapper = any(isinstance(held.get(key), list | dict) for key in (*_OPTIONS, *_INNER))
    return isinstance(value, str) and bool(held) and not is_wrapper


def _plain(value: Any, may_be_json: bool) -> Chat:
    found = decoded(value)
    if found in (None, "", [], {}):
        return []
    if is_cut_json(value) and not may_be_json:
        raise InputError(
            "The log is cut: the reply stops in the middle of its JSON. "
            "Raise your tracer's limit on the length of values."
        )
    if isinstance(found, str) and found.lstrip()[:9].lower().startswith(("<html", "<!doctype")):
        raise failed_call("the server sent a web page")
    if isinstance(found, list) and (turns := _parts_as_turn(found)):
        return turns
    if isinstance(found, list | Mapping) and not may_be_json:
        held = ", ".join(map(str, list(found)[:8])) if isinstance(found, Mapping) else "a list"
        raise InputError(
            f'The form of the response is not known ({held}). Log its text as "answer".'
        )
    return [{"role": "assistant", "content": as_string(found if isinstance(found, str) else value)}]


def _parts_as_turn(parts: list[Any]) -> Chat:
    return chat_of([{"role": "assistant", "content": parts}]) if is_parts(parts) else []


def whole_reply(turn: dict[str, Any]) -> dict[str, Any]:
    """The turn with one text. Providers split a reply even inside a sentence, at a citation."""
    if isinstance(turn["content"], list) and "tool_calls" not in turn:
        turn = {**turn, "content": "".join(part.get("text", "") for part in turn["content"])}
    if text_of(turn).strip() == REDACTED:
        raise InputError("The log hides the model's reply. Let your tracer record outputs.")
    return turn


def _tool_turns(earlier: Chat) -> Chat:
    """Some frameworks return the whole conversation, which adds nothing to the prompt."""
    roles = {turn["role"] for turn in earlier}
    is_new = "tool" in roles and "user" not in roles
    return [turn for turn in earlier if is_new and (turn["role"] == "tool" or "tool_calls" in turn)]
