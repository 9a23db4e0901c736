"""Letting whoever waits for a request hear of its retries, and give it up while it hangs."""

import threading
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextvars import ContextVar
from typing import Protocol, TypeVar

Result = TypeVar("Result")

_SECONDS_BETWEEN_CHECKS = 0.2


class Watcher(Protocol):
    notice: str | None
    """Why a request is being sent again, until one gets through."""

    def check_cancelled(self) -> None:
        """Raise to give the request up."""


watcher: ContextVar[Watcher | None] = ContextVar("watcher", default=None)


def request_pool(concurrency: int) -> ThreadPoolExecutor:
    """Threads that have the caller's watcher."""
    return ThreadPoolExecutor(concurrency, initializer=watcher.set, initargs=(watcher.get(),))


def tell(notice: str | None) -> None:
    """Pass a notice to the watcher, if there is one."""
    if watching := watcher.get():
        watching.notice = notice


def watched(send: Callable[[], Result]) -> Result:
    """The result of `send`. A blocked socket cannot be interrupted, so it gets a thread."""
    if (watching := watcher.get()) is None:
        return send()
    outcome = Future[Result]()

    def run() -> None:
        try:
            outcome.set_result(send())
        except BaseException as error:
            outcome.set_exception(error)

    watching.check_cancelled()
    threading.Thread(target=run, daemon=True).start()
    while not wait([outcome], _SECONDS_BETWEEN_CHECKS).done:
        watching.check_cancelled()
    return outcome.result()
