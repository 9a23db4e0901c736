"""Regular expressions for the spellings that fold to given words.

A database that holds no folded names can still narrow them down with these. They match a little
too much, so the caller folds what comes back. The syntax is common to Java, Rust and XPath, and
the match must ignore case.
"""

import unicodedata
from collections import defaultdict
from collections.abc import Iterable
from functools import cache
from itertools import chain
from urllib.parse import quote

from graph_store.names import fold

# Ranges of letters, since the Unicode classes compile to automata too large for some servers.
_GAP = "[^0-9a-z\u00c0-\u1fff\u3040-\ud7a3]"
_ACCENTS = "[\u0300-\u036f]*"
_ESCAPED_GAP = "%[2-7].|%E2%80%.."
_ESCAPED_LETTER = "%C[3-8]%..|%E1%B[89AB]%.."
_ANY = "?"
_MOST_LETTERS = 120
"""In one pattern. Oxigraph matches nothing, in silence, with one of about twice this size."""
_LIGATURES = {"ss": "ß", "ae": "æ", "oe": "œ", "ij": "ĳ", "fi": "ﬁ", "fl": "ﬂ"}


def made_of(names: Iterable[str], *, in_iri: bool = False) -> list[str]:
    """Patterns of which one matches any spelling of these folded names, or an IRI's end in one."""
    patterns = []
    for words in _word_groups(_merge_near_misses(set(names))):
        choice = "|".join(_spellings(word, in_iri) for word in sorted(words))
        if in_iri:
            # Camel case leaves no gap between words.
            gap = f"({_GAP}|{_ESCAPED_GAP})*"
            patterns.append(f"[/#:]{gap}(({choice}){gap})+$")
        else:
            patterns.append(f"^{_GAP}*(({choice})({_GAP}+|$))+$")
    return patterns


def holding(word: str, *, in_iri: bool = False) -> str:
    """Match a name, or the end of an IRI, that has this folded word."""
    if in_iri:
        return f"({_spellings(word, in_iri)})[^/#]*[/#]*$"
    return f"(^|{_GAP})({_spellings(word, in_iri)})({_GAP}|$)"


def usual_spellings(names: Iterable[str]) -> list[str]:
    """The likeliest ways to write these folded names, for look-up in an index."""
    small = {"a", "an", "and", "at", "de", "for", "in", "of", "on", "the", "to", "van", "von"}
    found = set()
    for name in names:
        title = " ".join(word if word in small else word.title() for word in name.split())
        found |= {name, name.upper(), name.title(), name.capitalize()}
        found |= {title[:1].upper() + title[1:]}
    return sorted(found | {name.replace(" ", "_") for name in found})


def _merge_near_misses(names: set[str]) -> set[str]:
    """Hunting a typo asks for hundreds of words that differ in one letter: a wildcard does."""
    alike = defaultdict(set)
    for name in filter(str.isalpha, names):
        for at in range(len(name)):
            alike[f"{name[:at]}{_ANY}{name[at + 1 :]}"].add(name)
    merged = {wild: members for wild, members in alike.items() if len(members) > 20}
    return names.difference(*merged.values()) | merged.keys()


def _word_groups(names: set[str]) -> list[set[str]]:
    """Small sets of words, such that each name lies within one. A longer name is passed over."""
    groups: list[set[str]] = []
    for name in sorted(names, key=lambda name: (-len(name), name)):
        words = set(name.split())
        if sum(map(len, words)) > _MOST_LETTERS or any(words <= group for group in groups):
            continue
        if groups and sum(map(len, groups[-1] | words)) <= _MOST_LETTERS:
            groups[-1] |= words
        else:
            groups.append(words)
    return groups


def _spellings(word: str, in_iri: bool) -> str:
    # Folding splits Hangul syllables and voiced kana, which are stored composed.
    forms = dict.fromkeys([word, unicodedata.normalize("NFC", word)])
    return "|".join(_letters(form, in_iri) for form in forms)


def _letters(word: str, in_iri: bool) -> str:
    def letter(char: str) -> str:
        if char == _ANY:
            return "."
        pattern = f"[{char}{_variants().get(char, '')}]{_ACCENTS}"
        if not in_iri or char.isdigit():
            return pattern
        if char.isascii():
            return f"({pattern}|{_ESCAPED_LETTER})"
        if "\u0370" <= char <= "\u052f":
            return f"({pattern}|%(C[EF]|D[0-4])%..)"  # Any letter of Greek or Cyrillic.
        return f"({pattern}|{quote(char)})"

    parts, rest = [], "".join(c for c in word if c == _ANY or unicodedata.category(c)[0] in "LNM")
    while rest:
        if ligature := _LIGATURES.get(rest[:2]):
            parts.append(f"({letter(rest[0])}{letter(rest[1])}|{ligature}|{quote(ligature)})")
        else:
            parts.append(letter(rest[0]))
        rest = rest[2 if ligature else 1 :]
    return "".join(parts)


@cache
def _variants() -> dict[str, str]:
    """The Latin, Greek and Cyrillic letters that fold to each plain one."""
    found: dict[str, str] = defaultdict(str)
    for char in map(chr, chain(range(0xA0, 0x530), range(0x1E00, 0x2000))):
        folded = fold(char)
        if len(folded) == 1 and folded != char and (not char.isupper() or char == "İ"):
            found[folded] += char
    return dict(found)
