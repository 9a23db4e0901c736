"""Searches for a small set that works, over any items and any predicate.

Nothing here assumes that a superset of a working set works: the set returned was itself seen to
work, and is called 1-minimal only once every single item was seen to be needed.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

from perturb.games.oracle import BudgetExhaustedError
from perturb.vocabulary import Minimality

Item = TypeVar("Item")

_GALLOP = 4
_DENSE_AFTER = 4
"""With this many items kept, the gaps between them say where to look for the next."""


@dataclass(frozen=True)
class Found(Generic[Item]):
    """A set that works, in the order that its items were given."""

    items: tuple[Item, ...]
    minimality: Minimality


def shrink(
    items: Sequence[Item],
    works: Callable[[Sequence[Item]], bool],
    guesses: Iterable[Sequence[Item]] = (),
) -> Found[Item]:
    """Cut `items`, which must work together and be hashable, down to a 1-minimal working set.

    Put the likeliest items first: k of the first m take about k log2(m) tests. The search starts
    from the first of `guesses` that works. When `works` raises `BudgetExhaustedError`, the
    smallest working set so far comes back as "cut_short".
    """
    search = _Search(items, works)
    try:
        if not search.test([]):
            any(search.test(guess) for guess in guesses)
            search.bisect()
            search.drop_singles()
    except BudgetExhaustedError:
        return Found(search.best, "cut_short")
    return Found(search.best, "minimum" if len(search.best) <= 1 else "1-minimal")


def smallest(
    found: Found[Item], items: Sequence[Item], works: Callable[[Sequence[Item]], bool]
) -> Found[Item]:
    """Look for a smaller working set than `found`, until there is none or the budget ends.

    A smaller one must lack an item of every set found so far, so bar those items in turn and
    shrink what is left. That is exhaustive when supersets of working sets work.
    """
    known = [found]
    barred: list[frozenset[Item]] = [frozenset()]
    try:
        # The list grows while it is read, breadth first.
        for bar in barred:
            if len(found.items) <= 1:
                break
            other = next((f for f in known if bar.isdisjoint(f.items)), None)
            if other is None:
                rest = [item for item in items if item not in bar]
                if not works(rest):
                    continue
                other = shrink(rest, works)
                if other.minimality == "cut_short":
                    break
                known.append(other)
                found = min(found, other, key=lambda f: len(f.items))
            barred += [bar | {item} for item in other.items if bar | {item} not in barred]
    except BudgetExhaustedError:
        pass
    return found


class _Search(Generic[Item]):
    """Remembers every test, and the smallest set that passed."""

    def __init__(self, items: Sequence[Item], works: Callable[[Sequence[Item]], bool]) -> None:
        self.best = tuple(items)
        self._position = {item: position for position, item in enumerate(items)}
        self._works = works
        self._seen = {self.best: True}

    def test(self, chosen: Iterable[Item]) -> bool:
        ordered = tuple(sorted(set(chosen), key=self._position.__getitem__))
        if ordered not in self._seen:
            self._seen[ordered] = self._works(ordered)
        if self._seen[ordered] and len(ordered) < len(self.best):
            self.best = ordered
        return self._seen[ordered]

    def bisect(self) -> None:
        """Keep the last item of the shortest prefix that works, and go on within that prefix."""
        rest, kept = self.best, list[Item]()
        if len(rest) <= _GALLOP:
            return
        low, high = 0, 1
        while high < len(rest) and not self.test(rest[:high]):
            low, high = high, high * _GALLOP
        rest = rest[:high]
        span = len(rest)
        while True:
            high = len(rest)
            step = span if len(kept) < _DENSE_AFTER else (span - high) // len(kept)
            while high - low > 1:
                middle = max((low + high) // 2, high - step)
                low, high = (low, middle) if self.test([*kept, *rest[:middle]]) else (middle, high)
                step *= 2
            kept.append(rest[high - 1])
            rest, low = rest[: high - 1], 0
            if self.test(kept):
                return

    def drop_singles(self) -> None:
        """Drop the least likely item that can be spared, until none can."""
        while any(self.test(set(self.best) - {item}) for item in reversed(self.best)):
            pass
