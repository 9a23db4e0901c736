"""The words of a question that may call for a relation."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from kg_explain.retrieval.words import Token

_LONGEST_CUE = 3
_TELLING_QUESTION_WORDS = ("when", "where")


class Cue(NamedTuple):
    """Some words of the question, by their positions."""

    text: str
    words: tuple[int, ...]
    neighbours: frozenset[int] = frozenset()
    """The words that touch it, and likely belong to its phrase: "films" in "films written"."""
    distance: float = 0.0
    """How far it stands from a name. Nearer words tend to mean earlier hops."""
    phrase: frozenset[int] = frozenset()
    """All the words that are joined to it through neighbours."""
    is_link: bool = False
    """Whether it belongs to something, as a hop does: "the wife of", "'s wife"."""


def without_names(tokens: Sequence[Token], named: Collection[int]) -> Cue:
    """The question without its names."""
    words = tuple(at for at in range(len(tokens)) if at not in named)
    return Cue(spell(tokens, words), words)


def cues_of(tokens: Sequence[Token], named: Collection[int]) -> list[Cue]:
    """Each content word outside the names, and each short phrase between two of them."""
    usable = {
        at
        for at, token in enumerate(tokens)
        if (token.is_content or token.folded in _TELLING_QUESTION_WORDS)
        and at not in named
        and not _introduces_name(tokens, named, at)
    }
    distances = _distances(tokens, named)
    # "Where was ... born" is one phrase wrapped around the rest, and asks for the last hop.
    final = len(tokens) - 1
    wraps = tokens[0].folded in _TELLING_QUESTION_WORDS and {0, final} <= usable
    if wraps and tokens[final - 1].folded != "s":
        distances[final] = distances[0]
    cues = []
    for first in sorted(usable):
        for last in range(first, min(first + _LONGEST_CUE, len(tokens))):
            if last in named or tokens[last].folded == "s":
                break
            if last in usable:
                words = tuple(range(first, last + 1))
                before = final if wraps and first == 0 else _beside(tokens, first, -1)
                neighbours = frozenset({before, _beside(tokens, last, 1)} & usable)
                distance = min(distances[at] for at in words)
                phrase = _phrase(tokens, usable, {*words, *neighbours})
                is_link = first == last and _is_link(tokens, first)
                cues.append(Cue(spell(tokens, words), words, neighbours, distance, phrase, is_link))
    return cues


def spell(tokens: Sequence[Token], words: Sequence[int]) -> str:
    """These words as the encoder reads them."""
    return " ".join(tokens[at].text for at in words)


def _beside(tokens: Sequence[Token], at: int, side: int) -> int:
    """The next word on that side, looking past "or": "wife or husband" is one phrase."""
    at += side
    return at + side if 0 <= at < len(tokens) and tokens[at].folded == "or" else at


def _phrase(tokens: Sequence[Token], usable: set[int], words: set[int]) -> frozenset[int]:
    while more := {_beside(tokens, at, side) for at in words for side in (-1, 1)} & usable - words:
        words = words | more
    return frozenset(words)


def _is_link(tokens: Sequence[Token], at: int) -> bool:
    follows = [token.folded for token in tokens[at + 1 : at + 2]]
    return follows == ["of"] or (at > 0 and tokens[at - 1].folded == "s")


def _introduces_name(tokens: Sequence[Token], named: Collection[int], at: int) -> bool:
    """In "the film Vertigo", "film" says what Vertigo is, and asks for nothing."""
    return at + 1 in named and at > 0 and tokens[at - 1].folded in ("the", "of")


def _distances(tokens: Sequence[Token], named: Collection[int]) -> list[float]:
    """Words from the nearest name. A possessive binds first: "the job of X's wife's son"."""
    distances = [float(min((abs(at - n) for n in named), default=0)) for at in range(len(tokens))]
    for at, token in enumerate(tokens):
        if token.folded in _TELLING_QUESTION_WORDS:
            distances[at] = len(tokens)
        elif at > min(named, default=0) and tokens[at - 1].folded == "s":
            distances[at] /= len(tokens)
    return distances
