"""Searching a prompt through its rarest words, so that no search reads all of it."""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property

from graph_store.names import spelling

_WORD = re.compile(r"\\n|[A-Za-z0-9]+|[^\W\x00-\x7f]+")

Bounds = tuple[int, int]


class TextIndex:
    """One text, with the positions of its words and lines."""

    def __init__(self, text: str) -> None:
        self.text = text
        self._breaks = [found.start() for found in re.finditer("\n", text)]

    def find(self, wanted: str) -> Iterator[Bounds]:
        """Each place that holds these characters, without splitting a word of Latin letters."""
        anchor = self._rarest(wanted)
        if anchor is None:
            starts = [found.start() for found in re.finditer(re.escape(wanted), self.text)]
        else:
            starts = [at - anchor.start() for at in self._positions.get(anchor[0].lower(), ())]
        for start in starts if wanted else ():
            end = start + len(wanted)
            if start >= 0 and self.text.startswith(wanted, start) and self.is_whole(start, end):
                yield start, end

    def around(self, words: str, distance: int) -> Iterator[Bounds]:
        """Stretches outside of which the words, in any case, do not stand within `distance`."""
        anchor = self._rarest(words)
        if anchor is None:
            yield 0, len(self.text)
            return
        start = end = 0
        for at in self._positions.get(anchor[0].lower(), ()):
            if at - distance > end:
                yield from [(start, end)] if end else []
                start = max(at - distance, 0)
            end = at + distance
        yield from [(start, end)] if end else []

    def lines_with(self, *names: str) -> list[Bounds]:
        """The lines that hold every word of these names, whatever their case and accents."""
        wanted = [self._lines.get(word, set()) for name in names for word in spelling(name).split()]
        return sorted(set.intersection(*sorted(wanted, key=len))) if wanted else []

    def line_of(self, start: int, end: int) -> Bounds:
        """The whole lines that these characters lie on, without the last line break."""
        before, after = bisect_left(self._breaks, start), bisect_left(self._breaks, end)
        last = self._breaks[after] if after < len(self._breaks) else len(self.text)
        last -= after < len(self._breaks) and self.text[last - 1] == "\r"
        return self._breaks[before - 1] + 1 if before else 0, max(last, end)

    def is_whole(self, start: int, end: int) -> bool:
        """Whether neither edge splits a word."""
        text = self.text
        pairs = (text[start - 1 : start + 1] if start else "", text[end - 1 : end + 1])
        after_break = text[max(start - 2, 0) : start] == "\\n"
        return not any(len(p) == 2 and p.isascii() and p.isalnum() for p in pairs[after_break:])

    def _rarest(self, wanted: str) -> re.Match[str] | None:
        # In another script, a word at the edge may be part of a longer one.
        usable = (
            word
            for word in _WORD.finditer(wanted)
            if word[0].isascii() or (word.start() > 0 and word.end() < len(wanted))
        )
        return min(usable, key=lambda w: len(self._positions.get(w[0].lower(), ())), default=None)

    @cached_property
    def _positions(self) -> dict[str, list[int]]:
        positions = defaultdict(list)
        for word in _WORD.finditer(self.text):
            positions[word[0].lower()].append(word.start())
        return positions

    @cached_property
    def _lines(self) -> dict[str, set[Bounds]]:
        lines = defaultdict(set)
        for line in re.finditer(r"[^\r\n]+", self.text):
            for word in spelling(line[0]).split():
                lines[word].add(line.span())
        return lines
