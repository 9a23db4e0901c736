"""Calling the user's own functions, plain or async, from anywhere."""

import asyncio
import inspect
import threading
from collections.abc import Awaitable, Callable
from contextvars import ContextVar
from functools import cache
from typing import Any, NamedTuple

from graph_store.errors import KGExplainError, ServiceError


class Caller(NamedTuple):
    """The task that awaits an explanation."""

    loop: asyncio.AbstractEventLoop
    gone: threading.Event


caller: ContextVar[Caller | None] = ContextVar("caller", default=None)


def stop_if_abandoned() -> None:
    """Raise if the task that awaited this work has been cancelled."""
    if (waiting := caller.get()) and waiting.gone.is_set():
        raise asyncio.CancelledError


def call_user_code(role: str, function: Callable[..., Any], *arguments: Any) -> Any:
    """Call `function`, waiting for it if it is async. Its failure becomes a `ServiceError`."""
    try:
        result = function(*arguments)
        return wait_for(result) if inspect.isawaitable(result) else result
    except KGExplainError:
        raise
    except Exception as error:
        raise ServiceError(f"{role} failed with {type(error).__name__}: {error}") from error


def wait_for(awaitable: Awaitable[Any]) -> Any:
    """Wait for a result, also from inside a running event loop, as in a notebook."""

    async def result() -> Any:
        return await awaitable

    loop = waiting.loop if (waiting := caller.get()) else _background_loop()
    return asyncio.run_coroutine_threadsafe(result(), loop).result()


@cache
def _background_loop() -> asyncio.AbstractEventLoop:
    # One loop for good: async clients stay bound to the loop of their first call.
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, name="kg-explain-async", daemon=True).start()
    return loop
