"""`explain` for a program that runs an event loop."""

import asyncio
import threading
from typing import TYPE_CHECKING, Any

from kg_explain.runtime.user_code import Caller, caller

if TYPE_CHECKING:
    from kg_explain.document.explanation import Explanation


async def aexplain(question: str | None = None, **arguments: Any) -> "Explanation":
    """`explain`, in a thread, so that the loop goes on. It takes the same arguments.

    An async generator or retriever runs on the caller's loop. If the task is cancelled, the work
    stops before its next call to a model.

    Example:
        e = await aexplain(question, evidence=facts, answer=answer, depth="read")
    """
    own = Caller(asyncio.get_running_loop(), threading.Event())

    def work() -> "Explanation":
        from kg_explain.api import explain  # The first import takes seconds.

        caller.set(own)
        return explain(question, **arguments)

    try:
        return await asyncio.to_thread(work)
    finally:
        own.gone.set()
