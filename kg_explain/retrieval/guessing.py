"""Linking a question whose names are misspelled or partial."""

from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from string import ascii_lowercase

from graph_store.facts import Entity
from graph_store.names import fold
from graph_store.store import Store
from kg_explain.retrieval.encoder import Encoder
from kg_explain.retrieval.linking import (
    Certainty,
    Mention,
    certainty_of,
    find_mentions,
    is_capitalised,
    most_certain,
    without_overlaps,
)
from kg_explain.retrieval.words import FUNCTION_WORDS, Token, joined

_SEARCH_HITS = 30
_MOST_SEARCHES = 3
_SHORTEST_TYPO, _LONGEST_TYPO = 5, 24
_SAME_SPELLING = 0.84
_SAME_MEANING = 0.6
_MOST_GUESSES = 3


def link_question(
    store: Store, encoder: Encoder, question: str, tokens: Sequence[Token]
) -> list[Mention]:
    """The question's names: exact matches, and guesses where those leave a name unexplained."""
    exact = find_mentions(store, question, tokens)
    named = {at for m in exact if m.certainty == Certainty.NAME for at in m.words}
    runs = [run for run in _name_runs(question, tokens) if not named.issuperset(run)]
    if named:
        # A capital on the first word alone is only grammar.
        runs = [run for run in runs if run != range(1)]
        if not runs:
            return most_certain(exact)
    runs = runs[:_MOST_SEARCHES]
    texts = [joined(tokens[run.start : run.stop]) for run in runs]
    rest = " ".join(t.folded for at, t in enumerate(tokens) if t.is_content and at not in named)
    hits = {
        entity.id: entity
        for text in dict.fromkeys([*texts, rest])
        if text
        for entity in store.search(text, _SEARCH_HITS)
    }
    hits |= _one_typo_away(store, tokens, named, runs)
    candidates = sorted(hits.values(), key=lambda entity: (entity.label, entity.id))
    found = without_overlaps([*exact, *_by_spelling(question, tokens, candidates)])
    covered = {at for m in found if m.certainty == Certainty.NAME for at in m.words}
    unexplained = [run for run in runs if not covered.issuperset(run)]
    if not found and not runs:
        unexplained = [range(at, at + 1) for at, token in enumerate(tokens) if token.is_content]
    guesses = _by_meaning(encoder, question, tokens, unexplained, candidates)
    return most_certain(without_overlaps([*found, *guesses]))


def _name_runs(text: str, tokens: Sequence[Token]) -> list[range]:
    """Stretches of words that are capitalised or joined by underscores."""
    runs: list[range] = []
    for at, token in enumerate(tokens):
        tied = "_" in (text[token.start - 1 : token.start], text[token.end : token.end + 1])
        if tied or is_capitalised(text, tokens, at):
            between = tokens[runs[-1].stop : at] if runs else tokens
            # One short word may stand inside a name: "van", "del".
            inside = len(between) < 2 and all(t.is_content and len(t.text) < 4 for t in between)
            start = runs.pop().start if runs and inside else at
            runs.append(range(start, at + 1))
    return [run for run in runs if any(tokens[at].is_content for at in run)]


def _one_typo_away(
    store: Store, tokens: Sequence[Token], named: set[int], runs: Sequence[range]
) -> dict[str, Entity]:
    """A text search cannot find a one-word name that is misspelled, so try its neighbours."""
    words = [
        token.folded
        for at, token in enumerate(tokens)
        if token.is_content
        and at not in named
        and (not runs or any(at in run for run in runs))
        and _SHORTEST_TYPO <= len(token.folded) <= _LONGEST_TYPO
    ]
    longest = sorted(words, key=len, reverse=True)[:_MOST_SEARCHES]
    spellings = sorted({spelling for word in longest for spelling in _edits(word)})
    found = store.find(spellings) if spellings else {}
    return {entity.id: entity for entities in found.values() for entity in entities}


def _edits(word: str) -> Iterator[str]:
    for at in range(len(word) + 1):
        head, tail = word[:at], word[at:]
        yield head + tail[1:]
        yield head + tail[1:2] + tail[:1] + tail[2:]
        for letter in ascii_lowercase:
            yield head + letter + tail
            yield head + letter + tail[1:]


def _by_spelling(text: str, tokens: Sequence[Token], candidates: list[Entity]) -> list[Mention]:
    """For each stretch of words, the candidate that is spelled most nearly like it."""
    scored = []
    for entity in candidates:
        for name in {fold(name) for name in (entity.label, *entity.aliases)}:
            likeness, first, last = _nearest_stretch(tokens, name)
            if _SAME_SPELLING <= likeness < 1:
                certainty = certainty_of(text, tokens, first, last)
                scored.append((likeness, Mention(first, last, (entity,), certainty, exact=False)))
    kept: list[Mention] = []
    for _, mention in sorted(scored, key=lambda pair: (-pair[0], pair[1].first, pair[1].last)):
        if mention.certainty >= Certainty.PLAIN and all(
            set(mention.words).isdisjoint(other.words) for other in kept
        ):
            kept.append(mention)
    return kept


def _nearest_stretch(tokens: Sequence[Token], name: str) -> tuple[float, int, int]:
    size = len(name.split())
    matcher = SequenceMatcher(b=name, autojunk=False)
    best = (0.0, 0, 0)
    for first in range(len(tokens)):
        for last in range(first + max(size - 2, 0), min(first + size + 1, len(tokens))):
            matcher.set_seq1(joined(tokens[first : last + 1]))
            if matcher.real_quick_ratio() >= _SAME_SPELLING <= matcher.quick_ratio():
                best = max(best, (matcher.ratio(), first, last))
    return best


def _by_meaning(
    encoder: Encoder,
    text: str,
    tokens: Sequence[Token],
    runs: Sequence[range],
    candidates: list[Entity],
) -> Iterator[Mention]:
    """For each run, the candidates that hold all its words, or whose words it holds, by cosine."""
    for run in runs:
        words = {tokens[at].folded for at in run if tokens[at].is_content}
        holders = [entity for entity in candidates if _is_part_or_whole(words, entity)]
        certainty = certainty_of(text, tokens, run[0], run[-1])
        if not holders or certainty < Certainty.PLAIN:
            continue
        written = joined(tokens[run.start : run.stop])
        vectors = encoder.embed_passages([written, *(fold(entity.label) for entity in holders)])
        cosines = [round(float(cosine), 4) for cosine in vectors[1:] @ vectors[0]]
        ranked = sorted(zip(cosines, holders, strict=True), key=lambda pair: -pair[0])
        entities = tuple(entity for cosine, entity in ranked if cosine >= _SAME_MEANING)
        if entities:
            yield Mention(run[0], run[-1], entities[:_MOST_GUESSES], certainty, exact=False)


def _is_part_or_whole(words: set[str], entity: Entity) -> bool:
    for name in (entity.label, *entity.aliases):
        own = set(fold(name).split()) - FUNCTION_WORDS
        if words <= own or (len(own) > 1 and own <= words):
            return True
    return False
