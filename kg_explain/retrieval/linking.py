"""Finding the entities that a text names, by label and alias.

Graphs hold entities named "Who", "film" and "Memory", so a match alone proves little. Each is
graded by how the text writes it, and the doubtful ones count only when there is nothing better.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from enum import IntEnum

from graph_store.facts import Entity
from graph_store.names import fold
from graph_store.stop_words import DETERMINERS
from graph_store.store import Store
from kg_explain.retrieval.words import Token, folded_name, signed_words, text_of_tokens, tokenize

_LONGEST_NAME = 16
_OPENING_QUOTES, _CLOSING_QUOTES = tuple("\"'“‘«[`"), tuple("\"'”’»]`")


class Certainty(IntEnum):
    """How sure we are that some words are meant as a name."""

    FUNCTION_WORDS = 0
    """Such as "who", "2", or "to have and have not" in lower case."""
    CATEGORY = 1
    """A lower-case word after a determiner: "which film"."""
    PLAIN = 2
    """A lower-case word on its own."""
    NAME = 3
    """Capitalised, quoted, joined by underscores, or several content words."""


@dataclass(frozen=True)
class Mention:
    """The words `first` to `last` of a text, both included, and the entities they may mean."""

    first: int
    last: int
    entities: tuple[Entity, ...]
    certainty: Certainty
    exact: bool = True

    @property
    def words(self) -> range:
        """The positions of its words."""
        return range(self.first, self.last + 1)


def named_entities(store: Store, text: str) -> list[Entity]:
    """The entities that `text` names, in the order that it names them. No model is used."""
    tokens = tokenize(text)
    mentions = [m for m in find_mentions(store, text, tokens) if may_be_name(m, tokens)]
    surest = most_certain(mentions)
    found = {
        entity.id: entity
        for mention in mentions
        for entity in mention.entities
        # Beside proper names, "radium" still counts if the graph also writes it in lower case.
        if mention in surest
        or (mention.certainty == Certainty.PLAIN and _is_spelled(entity, tokens, mention))
    }
    return list(found.values())


def find_mentions(store: Store, text: str, tokens: Sequence[Token]) -> list[Mention]:
    """Every match of a label or alias that no better match overlaps, in one call to the store."""
    spans = {
        (first, last): folded_name(tokens[first : last + 1])
        for first in range(len(tokens))
        for last in range(first, min(first + _LONGEST_NAME, len(tokens)))
    }
    known = store.find(sorted(set(spans.values()))) if spans else {}
    matches = []
    for (first, last), name in spans.items():
        if entities := known.get(name):
            signs = signed_words(text_of_tokens(text, tokens[first : last + 1]))
            same = tuple(entity for entity in entities if _has_signs(entity, name, signs))
            match = Mention(first, last, same, certainty_of(text, tokens, first, last))
            if same and (may_be_name(match, tokens) or tokens[first].is_content):
                matches.append(_closest_first(match, tokens))
    return without_overlaps(matches)


def without_overlaps(mentions: Iterable[Mention]) -> list[Mention]:
    """Keep the longer of two that share a word, unless only the shorter is written as a name."""
    kept: list[Mention] = []
    taken: set[int] = set()
    for mention in sorted(
        mentions, key=lambda m: (m.certainty < Certainty.NAME, -len(m.words), -m.certainty, m.first)
    ):
        if taken.isdisjoint(mention.words):
            kept.append(mention)
            taken.update(mention.words)
    return sorted(kept, key=lambda mention: mention.first)


def most_certain(mentions: Sequence[Mention]) -> list[Mention]:
    """The mentions of the highest grade present."""
    best = max((mention.certainty for mention in mentions), default=None)
    return [mention for mention in mentions if mention.certainty == best]


def certainty_of(text: str, tokens: Sequence[Token], first: int, last: int) -> Certainty:
    """Grade the words `first` to `last` by how they are written."""
    start, end = tokens[first].start, tokens[last].end
    content = sum(token.is_content for token in tokens[first : last + 1])
    quoted = text.endswith(_OPENING_QUOTES, 0, start) and text.startswith(_CLOSING_QUOTES, end)
    capitalised = any(is_capitalised(text, tokens, at) for at in range(first, last + 1))
    signed = signed_words(text_of_tokens(text, tokens[first : last + 1]))
    if quoted or capitalised or signed or content > 1 or "_" in text[start:end]:
        return Certainty.NAME
    if not content or (end - start < 3 and text[start:end].isascii()):
        return Certainty.FUNCTION_WORDS
    if any(token.folded in DETERMINERS for token in tokens[max(first - 1, 0) : first + 1]):
        return Certainty.CATEGORY
    return Certainty.PLAIN


def is_capitalised(text: str, tokens: Sequence[Token], at: int) -> bool:
    """Whether a word has a capital that neither grammar nor shouting explains."""
    token = tokens[at]
    if token.text == token.text.lower() or token.text == "I":
        return False
    # In a heading or a shout every word has a capital, and none is a name for it.
    if len(tokens) > 3 and not any(t.text.islower() and t.folded != "s" for t in tokens):
        return False
    opens = at == 0 or any(stop in text[tokens[at - 1].end : token.start] for stop in ".?!\n")
    return token.is_content or not opens


def may_be_name(mention: Mention, tokens: Sequence[Token]) -> bool:
    """Whether the match can count with no word from the rest of the text, as "99" cannot."""
    return (
        mention.certainty > Certainty.FUNCTION_WORDS
        or len(mention.words) >= min(3, len(tokens))  # The whole text, or too long for chance.
    )


def _has_signs(entity: Entity, folded: str, signs: set[str]) -> bool:
    """Stores index folded names, under which C, C# and C++ are one."""
    names = [name for name in (entity.label, *entity.aliases) if fold(name) == folded]
    return any(signed_words(name) == signs for name in names)


def _closest_first(mention: Mention, tokens: Sequence[Token]) -> Mention:
    """Put the entities that are spelled just as in the text first."""
    name = folded_name(tokens[mention.first : mention.last + 1])
    entities = sorted(
        mention.entities,
        key=lambda e: (not _is_spelled(e, tokens, mention), fold(e.label) != name, e.label, e.id),
    )
    return replace(mention, entities=tuple(entities))


def _is_spelled(entity: Entity, tokens: Sequence[Token], mention: Mention) -> bool:
    words = [tokens[at].text for at in mention.words]
    return any(
        [token.text for token in tokenize(name)] == words
        for name in (entity.label, *entity.aliases)
    )
