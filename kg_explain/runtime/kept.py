"""What stays loaded from one explanation to the next: the last one of each kind."""

import gc
import threading
from collections.abc import Callable, Hashable
from typing import Generic, TypeVar

Loaded = TypeVar("Loaded")


class LastUsed(Generic[Loaded]):
    """Holds one costly object. Unlike `lru_cache`, it lets go of it before loading another.

    `collect` frees it at once though it refers to itself, which takes a second beside torch.
    """

    def __init__(self, *, collect: bool = False) -> None:
        self._collect = collect
        self._held: dict[Hashable, Loaded] = {}
        self._lock = threading.Lock()

    def get(
        self,
        key: Hashable,
        load: Callable[[], Loaded],
        is_current: Callable[[Loaded], bool] = lambda held: True,
    ) -> Loaded:
        """The object that is held, if it has this key and is current; else a new one."""
        with self._lock:
            if key not in self._held or not is_current(self._held[key]):
                collect = self._collect and bool(self._held)
                self._held.clear()
                if collect:
                    gc.collect()
                self._held[key] = load()
            return self._held[key]
