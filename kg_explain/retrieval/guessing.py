"""Linking a question whose names are misspelled or partial."""

from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from string import ascii_lowercase

from graph_store.facts import Entity
from graph_store.names import fold, spelling
from graph_store.stop_words import QUESTION_STOP_WORDS
from graph_store.store import Store, facts_around
from kg_explain.retrieval.context import by_context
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
from kg_explain.retrieval.words import Token, folded_name, signed_words, text_of_tokens

_SEARCH_HITS = 40
_MOST_SEARCHES = 3
_SHORTEST_TYPO, _LONGEST_TYPO = 5, 24
_SAME_SPELLING = 0.84
_FACTS_READ = 12


def link_question(
    store: Store, encoder: Encoder, question: str, tokens: Sequence[Token]
) -> list[Mention]:
    """The question's names: exact matches, and guesses where those leave a name unexplained."""
    exact = find_mentions(store, question, tokens)
    named = _named_words(exact)
    runs = [run for run in name_runs(question, tokens) if not named.issuperset(run)]
    if named:
        # A capital on the first word alone is only grammar.
        runs = [run for run in runs if run != range(1)]
        if not runs:
            return by_context(store, encoder, tokens, most_certain(exact))
    runs = runs[:_MOST_SEARCHES]
    texts = [folded_name(tokens[run.start : run.stop]) for run in runs]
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
    unexplained = [run for run in runs if not _named_words(found).issuperset(run)]
    guesses = [
        guess
        for run in unexplained
        if (guess := _by_part(question, tokens, run, candidates))
        or (guess := _by_description(store, question, tokens, run, candidates))
    ]
    found = without_overlaps([*found, *guesses])
    if _named_words(found):
        found = most_certain(found)
    elif not set().union(*runs) - {0}:
        # With no capitals to go by, any word may be part of a name.
        taken = {at for mention in found for at in mention.words}
        words = [
            range(at, at + 1) for at, t in enumerate(tokens) if t.is_content and at not in taken
        ]
        found += [guess for run in words if (guess := _by_part(question, tokens, run, candidates))]
    return by_context(store, encoder, tokens, found)


def _named_words(mentions: Sequence[Mention]) -> set[int]:
    return {at for m in mentions if m.certainty == Certainty.NAME for at in m.words}


def name_runs(text: str, tokens: Sequence[Token]) -> list[range]:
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
        for name in (entity.label, *entity.aliases):
            likeness, first, last = _nearest_stretch(tokens, fold(name))
            signs = signed_words(text_of_tokens(text, tokens[first : last + 1]))
            if _SAME_SPELLING <= likeness < 1 and signs == signed_words(name):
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
            matcher.set_seq1(folded_name(tokens[first : last + 1]))
            if matcher.real_quick_ratio() >= _SAME_SPELLING <= matcher.quick_ratio():
                best = max(best, (matcher.ratio(), first, last))
    return best


def _by_part(
    text: str, tokens: Sequence[Token], run: range, candidates: list[Entity]
) -> Mention | None:
    """The candidates that hold all the words of the run, or whose words it holds."""
    words = _words_of(text_of_tokens(text, tokens[run.start : run.stop]))
    holders = tuple(
        entity
        for entity in candidates
        if any(
            words <= own or (len(own) > 1 and own <= words)
            for own in map(_words_of, (entity.label, *entity.aliases))
        )
    )
    certainty = certainty_of(text, tokens, run[0], run[-1])
    if not words or not holders or certainty < Certainty.PLAIN:
        return None
    return Mention(run[0], run[-1], holders, certainty, exact=False)


def _by_description(
    store: Store, text: str, tokens: Sequence[Token], run: range, candidates: list[Entity]
) -> Mention | None:
    """The candidates with the run's last word in their name, and its others in their facts.

    "Officer Berg" is the Berg of whom the graph says that she is an officer.
    """
    words = _words_of(text_of_tokens(text, tokens[run.start : run.stop]))
    last = tokens[run[-1]].folded
    holders = [entity for entity in candidates if last in _words_of(entity.label) & words]
    if len(words) < 2 or not holders:
        return None
    said = {entity.id: _words_of(f"{entity.label} {entity.kind or ''}") for entity in holders}
    for fact in facts_around(store, list(said), _FACTS_READ):
        if fact.subject_id in said:
            said[fact.subject_id] |= _words_of(fact.text)
    described = tuple(entity for entity in holders if words <= said[entity.id])
    return Mention(run[0], run[-1], described, Certainty.NAME, exact=False) if described else None


def _words_of(name: str) -> set[str]:
    return set(spelling(name.upper()).split()) - QUESTION_STOP_WORDS
