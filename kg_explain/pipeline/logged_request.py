"""Which settings go with a replay. A log or a saved file may be a stranger's."""

import json
import warnings
from collections.abc import Iterator, Mapping
from typing import Any

from kg_explain.document.logged import Logged
from kg_explain.generators.hosted.model import DEFAULT_MAX_NEW_TOKENS
from kg_explain.generators.local import MAX_NEW_TOKENS
from kg_explain.settings import Settings

HIGHEST_SAVED_LIMIT = 16_384
"""The most tokens that a reply may take on the word of a file alone."""
_REPLAYED = ("stop", "response_format", "reasoning_effort", "chat_template_kwargs", "thinking")
_HARMLESS = frozenset(
    {*_REPLAYED, "reasoning", "think", "enable_thinking", "verbosity", "provider", "cache_prompt"}
    | {"temperature", "top_p", "top_k", "min_p", "seed"}
    | {"frequency_penalty", "presence_penalty", "repetition_penalty", "repeat_penalty"}
)
"""They shape a reply, and make the server neither run a tool nor keep anything."""
_BYTES_PER_TOKEN = 3


def hosted_options(settings: Settings, logged: Logged, answer: str | None) -> dict[str, Any]:
    """The arguments of a `HostedModel`. What the user gave wins over what was logged."""
    limit = _logged_limit(logged) or _room_for(answer, DEFAULT_MAX_NEW_TOKENS)
    replayed = {key: logged.request[key] for key in _REPLAYED if key in logged.request}
    return {
        "max_new_tokens": settings.max_new_tokens or min(limit, HIGHEST_SAVED_LIMIT),
        "extra_body": json.dumps(replayed | (settings.extra_body or {})),
        "uses_responses": logged.request.get("api") == "responses",
        "has_instructions": bool(logged.request.get("instructions")),
    }


def local_limit(settings: Settings, answer: str | None) -> int:
    """A logged limit was meant for another model, and here would only take up its window."""
    return settings.max_new_tokens or _room_for(answer, MAX_NEW_TOKENS, spare=1)


def harmless_settings(saved: Mapping[str, Any], given: Mapping[str, Any]) -> dict[str, Any]:
    """Saved settings without what the user has not seen, and might not want to send."""
    kept, body = dict(saved), saved.get("extra_body") or {}
    if given.get("extra_body") is None and (unseen := sorted(body.keys() - _HARMLESS)):
        warnings.warn(
            f"These saved fields were not sent to the server: {', '.join(map(ascii, unseen))}. "
            "To send them, give the whole of --extra-body again.",
            stacklevel=2,
        )
        kept["extra_body"] = {key: body[key] for key in body if key in _HARMLESS}
    if (
        given.get("max_new_tokens") is None
        and (saved.get("max_new_tokens") or 0) > HIGHEST_SAVED_LIMIT
    ):
        warnings.warn(
            f"Replies are limited to {HIGHEST_SAVED_LIMIT:,} tokens, and not to the saved "
            f"{saved['max_new_tokens']:,}. To allow more, give --max-new-tokens.",
            stacklevel=2,
        )
        kept["max_new_tokens"] = HIGHEST_SAVED_LIMIT
    return kept


def replay_notes(settings: Settings, logged: Logged) -> Iterator[str]:
    """Where a replay differs from the logged request."""
    if settings.depth == "read":
        return
    if (heat := logged.request.get("temperature")) and "temperature" not in (
        settings.extra_body or {}
    ):
        yield (
            f"The log used temperature {heat}. The tests ask for temperature 0, so that a changed "
            "answer comes from changed evidence, and not from chance."
        )
    if settings.base_url is None and (
        unsent := [key for key in _REPLAYED if key in logged.request]
    ):
        yield f"These logged settings go only to a model at --base-url: {', '.join(unsent)}."
    if not settings.max_new_tokens and _logged_limit(logged) > HIGHEST_SAVED_LIMIT:
        yield (
            f"The logged length limit was lowered to {HIGHEST_SAVED_LIMIT:,} tokens. "
            "To allow more, give --max-new-tokens."
        )


def _logged_limit(logged: Logged) -> int:
    limit = logged.request.get("max_tokens")
    return limit if isinstance(limit, int) and limit > 0 else 0


def _room_for(answer: str | None, limit: int, spare: float = 1.5) -> int:
    """In few sizes, so that the questions of an audit share their model and its cache."""
    needed = spare * len((answer or "").encode()) / _BYTES_PER_TOKEN
    while limit < needed:
        limit *= 2
    return limit
