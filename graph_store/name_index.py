"""Finding entities in memory by a whole name, or by the words of one."""

import heapq
import math
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import islice

from graph_store.matching import rarity
from graph_store.names import fold

_NAMES_PER_WORD = 2000


class NameIndex:
    """Entity ids by folded name."""

    def __init__(self, names: Iterable[tuple[str, str]]) -> None:
        """Index pairs of an entity's id and one of its names."""
        self._ids: dict[str, list[str]] = {}
        for entity_id, name in names:
            self._ids.setdefault(fold(name), []).append(entity_id)
        self._ids.pop("", None)

    def named(self, folded: str) -> set[str]:
        """The ids that have this name."""
        return set(self._ids.get(folded, ()))

    def closest(self, text: str, limit: int) -> list[str]:
        """The names that share most with `text`. Rare words count more, then short names."""
        weights = {}
        for word in sorted(set(fold(text).split())):
            if count := self._lines.count(f" {word} "):
                weights[word] = rarity(count, len(self._ids))
        names = {name for word in weights for name in islice(self._with(word), _NAMES_PER_WORD)}

        def rank(name: str) -> tuple[float, int, str]:
            words = name.split()
            return -math.fsum(weights.get(word, 0) for word in set(words)), len(words), name

        return heapq.nsmallest(limit, names, key=rank)

    @cached_property
    def _lines(self) -> str:
        # Scanning one string takes milliseconds for a million names; a word index takes seconds
        # to build. Short names come first, since only so many are read for a common word.
        return "\n " + " \n ".join(sorted(self._ids, key=len)) + " \n"

    def _with(self, word: str) -> Iterator[str]:
        lines, end = self._lines, 0
        while (hit := lines.find(f" {word} ", end)) >= 0:
            end = lines.index("\n", hit)
            yield lines[lines.rindex("\n", 0, hit) : end].strip()
