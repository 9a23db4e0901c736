"""Names that may mean one thing. Names meet only through a shared key, never as all pairs."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import combinations
from typing import Literal, NamedTuple

from graph_store.facts import Entity
from graph_store.names import spelling
from graph_store.stop_words import ARTICLES, FUNCTION_WORDS

Likeness = Literal["spelling", "alias", "initials", "suffix", "same", "acronym", "word", "title"]
"""How two names are alike, the most telling first."""

_LARGEST_BLOCK = 12
"""A key that more names share tells nothing of any two of them."""
_LONGEST_ABBREVIATION = 5


class Namesakes(NamedTuple):
    """Where one name is a short form of the other, it is the second."""

    first: Entity
    second: Entity
    likeness: Likeness


def namesakes(entities: Iterable[Entity], *, with_titles: bool = False) -> list[Namesakes]:
    """Each pair once. `with_titles` also pairs Dr. Marsh with every other Marsh."""
    named: dict[str, list[Entity]] = defaultdict(list)
    for entity in entities:
        for key in {_key(name) for name in (entity.label, *entity.aliases)}:
            if any(map(str.isalpha, key)):
                named[key].append(entity)
    found: dict[frozenset[str], Namesakes] = {}
    for pair in (*_equal(named), *_shortened(named, with_titles)):
        if pair.first.id != pair.second.id:
            found.setdefault(frozenset((pair.first.id, pair.second.id)), pair)
    return list(found.values())


def _key(name: str) -> str:
    first, _, rest = (spelt := spelling(name)).partition(" ")
    return rest if rest and first in ARTICLES and not name.startswith("A.") else spelt


def _equal(named: dict[str, list[Entity]]) -> Iterator[Namesakes]:
    for block in named.values():
        for a, b in combinations(block if len(block) <= _LARGEST_BLOCK else (), 2):
            # Early LightRAG has both X and "X", which are shown alike.
            if a.label == b.label and _key(a.id) != _key(b.id):
                yield Namesakes(a, b, "same")
            else:
                yield Namesakes(a, b, "spelling" if _key(a.label) == _key(b.label) else "alias")


def _shortened(named: dict[str, list[Entity]], with_titles: bool) -> Iterator[Namesakes]:
    """Each name is cut down in a few ways, and meets the entities that have the short form."""
    titled: dict[str, list[Entity]] = defaultdict(list)
    for key, block in named.items() if with_titles else ():
        titled[key.partition(" ")[2]] += [
            e for e in block if is_abbreviation(e.label.partition(" ")[0])
        ]
    longer: dict[Entity, list[Namesakes]] = defaultdict(list)
    for key, block in named.items():
        for form, likeness in _short_forms(key.split(), block[0].label):
            others = [(other, likeness) for other in named.get(form, ())[:_LARGEST_BLOCK]]
            others += [(other, "title") for other in titled.get(form, ()) if key.endswith(form)]
            for other, how in others:
                if {"acronym": other.label.isupper(), "initials": "." in other.label}.get(
                    how, True
                ):
                    longer[other] += (Namesakes(e, other, how) for e in block[:_LARGEST_BLOCK])
    yield from (pair for pairs in longer.values() if len(pairs) <= _LARGEST_BLOCK for pair in pairs)


def _short_forms(words: list[str], label: str) -> Iterator[tuple[str, Likeness]]:
    if len(words) < 2:
        return
    *given, last = words
    if any(len(word) > 1 for word in given) and all(word[0].isalpha() for word in given):
        yield " ".join([*(word[0] for word in given), last]), "initials"
        yield " ".join([given[0][0], *words[1:]]), "initials"
    if len(letters := "".join(w[0] for w in words if w not in FUNCTION_WORDS)) > 1:
        yield letters, "acronym"
    # Apollo 13 is not Apollo.
    if last.isalpha():
        is_suffix = len(last) <= len("Ltd") or is_abbreviation(label.rpartition(" ")[2])
        yield " ".join(given), "suffix" if is_suffix else "word"
    if words[0].isalpha():
        yield " ".join(words[1:]), "word"


def is_abbreviation(word: str) -> bool:
    """Such as "Dr." or "Ltd.", but not an initial."""
    return word.endswith(".") and 2 < len(word) <= _LONGEST_ABBREVIATION
