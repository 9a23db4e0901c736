"""What a server's failure means: whether it may pass, how long to wait, and what to mend."""

import re
from collections.abc import Mapping
from contextlib import suppress
from email.utils import parsedate_to_datetime
from time import time
from typing import Any, NamedTuple

from graph_store.errors import ServiceError

FILTER_CODE = "content_filter"
"""The code of the error with which Azure stops a prompt."""
_NO_CREDIT = re.compile(r"insufficient_quota|billing_hard_limit")
# Gemini has these words for a limit that passes in a minute too, but then names a delay.
_QUOTA = "exceeded your current quota"
_DAILY_QUOTA = re.compile(r"quotaId\W+[\w-]*PerDay")
_DELAY_IN_BODY = re.compile(r"(?:retryDelay\W+|retry in )(\d+(?:\.\d+)?)s")
_TOO_LONG = re.compile(r"context.(length|size|window)|too (long|many tokens)|max.model.len", re.I)
_FAILED = ("error", "abort")
_BAD_GATEWAY = 502


class Flags(NamedTuple):
    """The options with which the user named a server and its model."""

    url: str
    model: str
    key: str
    """The environment variable that holds its key."""


GENERATOR_FLAGS = Flags("--base-url", "--model", "OPENAI_API_KEY")
CHECKER_FLAGS = Flags("--checker-url", "--checker", "KG_EXPLAIN_CHECKER_KEY")


class RejectedError(ServiceError):
    """The server will not take this request, however often it is sent."""

    def __init__(self, message: str, complaint: str = "") -> None:
        super().__init__(message)
        self.complaint = complaint


class DeniedError(RejectedError):
    """The server does not accept the key."""


class NotFoundError(RejectedError):
    """The server has no such route, or no such model."""


class FilteredError(RejectedError):
    """The server's content filter stopped this prompt. It may let the next one through."""


class TooLongError(RejectedError):
    """The prompt and the room for its answer do not fit the server's window."""


class PassingError(ServiceError):
    """The same request may succeed later. `delay` is the wait that the server asked for."""

    def __init__(
        self, cause: str, fix: str, *, delay: float | None = None, is_rate_limit: bool = False
    ) -> None:
        super().__init__(f"{cause}. {fix}")
        self.cause, self.fix, self.delay, self.is_rate_limit = cause, fix, delay, is_rate_limit


def failure(
    cause: str, status: int, text: str, headers: Mapping[str, str], flags: Flags
) -> ServiceError:
    """The error for a reply of this status. `text` is its body, with no secret left in it."""
    delay = _delay(text, headers)
    if _NO_CREDIT.search(text) or _DAILY_QUOTA.search(text) or (_QUOTA in text and delay is None):
        fix = (
            "Your quota there is used up. Run again when you have more: finished calls are cached."
        )
        return ServiceError(f"{cause}. {fix}")
    if status == 429:
        fix = "Lower --concurrency, or run again later: finished calls are cached."
        return PassingError(cause, fix, delay=delay, is_rate_limit=True)
    if status == 400 and re.search(rf"code\W+{FILTER_CODE}\b", text):
        return FilteredError(f"{cause}.")
    fix = advice(status, flags)
    if _TOO_LONG.search(text):
        fix = "Enlarge the server's window, or lower --top-k or --max-new-tokens."
    if status in (408, 409) or (status >= 500 and status != 501):
        return PassingError(cause, fix, delay=delay)
    kind = DeniedError if status in (401, 403) else RejectedError
    kind = NotFoundError if status in (404, 405, 501) else kind
    return (TooLongError if _TOO_LONG.search(text) else kind)(f"{cause}. {fix}", text)


def advice(status: int, flags: Flags) -> str:
    """What the user can do about a status."""
    if status >= 500:
        return "Run again when the server has recovered: finished calls are cached."
    return {
        401: f"Set {flags.key} to a key that it accepts.",
        403: f"Check that {flags.key} may use this model.",
        404: f"Check {flags.model}, and that {flags.url} has the right ending, which is usually "
        "/v1.",
    }.get(status, f"Check {flags.model}, the prompt and any --extra-body.")


def hidden_status(reply: Mapping[str, Any]) -> int | None:
    """The true status of an error that came with status 200, as OpenRouter sends some."""
    error, choices = reply.get("error"), reply.get("choices")
    first = choices[0] if isinstance(choices, list) and choices else None
    if isinstance(first, Mapping):
        error = error or first.get("error") or first.get("finish_reason") in _FAILED
    if not error and choices != []:
        return None
    code = error.get("code") if isinstance(error, Mapping) else None
    return code if isinstance(code, int) and 400 <= code < 600 else _BAD_GATEWAY


def _delay(text: str, headers: Mapping[str, str]) -> float | None:
    for name, per_second in (("retry-after-ms", 1000), ("retry-after", 1)):
        if re.fullmatch(r"\d+(\.\d+)?", value := headers.get(name, "")):
            return float(value) / per_second
    with suppress(ValueError):
        return max(0, parsedate_to_datetime(headers.get("retry-after", "")).timestamp() - time())
    found = _DELAY_IN_BODY.search(text)
    return float(found[1]) if found else None
