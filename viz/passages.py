"""The sentence to quote from a fact's source passages, which may run to pages."""

import math
import re
from collections import Counter
from functools import lru_cache
from typing import NamedTuple

from viz import claims
from viz.wording import Document, prose, words_in

_SHOWN_WHOLE = 170
_CONTEXT = 160
_SENTENCE = re.compile(r"\S.*?(?:[.!?]['\"’”]?(?=\s)|[。！？]|(?=\n\s*\n)|\Z)", re.DOTALL)


class Quotation(NamedTuple):
    """Characters `start` to `end` of the passage of a fact's source."""

    source: Document
    start: int
    end: int
    is_guess: bool = False
    """Whether it was chosen by its words alone, and not read as stating the fact."""

    @property
    def text(self) -> str:
        return str(self.source["passage"][self.start : self.end])

    def in_context(self) -> tuple[str, str, str]:
        """The words before it, itself, and the words after it."""
        passage = self.source["passage"]
        before, after = passage[: self.start], passage[self.end :]
        if len(before) > _CONTEXT:
            before = "… " + before[-_CONTEXT:].split(" ", 1)[-1]
        if len(after) > _CONTEXT:
            after = after[:_CONTEXT].rsplit(" ", 1)[0] + " …"
        return before, self.text, after


def quotation(document: Document, index: int) -> Quotation | None:
    """The sentence that was read as stating a fact, or else the one nearest to its words."""
    fact = document["evidence"][index]
    sources = [s for s in fact["sources"] if s["passage"] and s["passage"] != fact["text"]]
    if stating := claims.passage_sentence(document, index):
        pattern = re.compile(r"\s+".join(map(re.escape, stating[0].split())))
        for source in sources:
            if found := pattern.search(source["passage"]):
                return Quotation(source, *found.span(), is_guess=not stating[1])
    if sources and len(sources[0]["passage"]) <= _SHOWN_WHOLE:
        return Quotation(sources[0], 0, len(sources[0]["passage"]))
    said = claims.quote_of(document, index) or prose(fact["text"])
    wanted = _words(f"{fact['subject']} {said}")
    shared = [
        (Quotation(source, start, end, is_guess=True), words & wanted, len(words))
        for source in sources
        for start, end, words in _sentences(source["passage"])
    ]
    holders = Counter(word for _, words, _ in shared for word in words)

    def closeness(candidate: tuple[Quotation, frozenset[str], int]) -> float:
        rarity = sum(math.log(1 + len(shared) / holders[word]) for word in sorted(candidate[1]))
        return rarity / math.log(8 + candidate[2])

    return max(shared, key=closeness)[0] if holders else None


@lru_cache(256)
def _sentences(passage: str) -> list[tuple[int, int, frozenset[str]]]:
    return [(*found.span(), _words(found[0])) for found in _SENTENCE.finditer(passage)]


def _words(text: str) -> frozenset[str]:
    return frozenset(word for word in words_in(text) if len(word) > 2)
