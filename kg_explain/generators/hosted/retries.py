"""Sending a request again. The client's own retries are silent, and over in four seconds."""

import logging
import math
from collections.abc import Callable
from contextvars import ContextVar
from functools import partial
from itertools import count
from time import sleep
from typing import TypeVar

from graph_store.errors import ServiceError
from kg_explain.generators.hosted.failures import PassingError
from kg_explain.generators.hosted.watching import tell, watched

Result = TypeVar("Result")

log = logging.getLogger("kg_explain.retries")
"""Gets a warning before each wait."""
while_waiting: ContextVar[Callable[[], None]] = ContextVar("while_waiting", default=lambda: None)
"""Called each second of a wait. It may raise to cancel the work."""

_RETRIES = 3
_RETRIES_AT_RATE_LIMIT = 8
"""With doubling waits, two minutes: enough for any limit by the minute."""
_FIRST_WAIT, _LONGEST_WAIT, _LONGEST_ASKED_WAIT = 0.5, 60, 120


def with_retries(send: Callable[[], Result]) -> Result:
    """The result of `send`, once its passing failures have been waited out."""
    for tries in count(1):
        try:
            result = watched(send)
            tell(None)
            return result
        except PassingError as error:
            most = _RETRIES_AT_RATE_LIMIT if error.is_rate_limit else _RETRIES
            if tries > most:
                tell(None)
                raise
            seconds = _seconds(error, tries)
            log.warning("%s. Retry %d of %d in %.0f s.", error.cause, tries, most, seconds)
            tell(f"{error.cause}. Retry {tries} of {most}.")
        steps = math.ceil(seconds)
        for _ in range(steps):
            while_waiting.get()()
            watched(partial(sleep, seconds / steps))
    raise AssertionError


def _seconds(error: PassingError, tries: int) -> float:
    doubling = min(_FIRST_WAIT * 2.0 ** (tries - 1), _LONGEST_WAIT)
    if error.delay is None:
        return doubling
    if error.delay > _LONGEST_ASKED_WAIT:
        raise ServiceError(
            f"{error.cause}. It asks for a pause of {error.delay:.0f} s. {error.fix}"
        )
    # A short delay is reckoned for one request, and our other threads take the room that it frees.
    return max(error.delay, doubling) if error.is_rate_limit and tries > 1 else error.delay
