"""The words of a text, each with its place."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from graph_store.matching import root
from graph_store.names import fold, spelling
from graph_store.stop_words import QUESTION_STOP_WORDS

# Thai, kana and Han are written without spaces, so a name may start at any of their letters.
_UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff"
_MARKS = "\u0300-\u036f\u0591-\u05bd\u064b-\u065f\u0900-\u0963\u0966-\u0dff"
_WORD = re.compile(
    rf"[{_UNSPACED}][\u3099\u309a\u0300-\u036f]*|(?:(?![{_UNSPACED}])[^\W_]|[{_MARKS}])+"
)
_SIGN = re.compile(r"[+#]|-(?![A-Za-z])")
_SIGN_BEFORE = re.compile(r"(?<![\w)\]-])[-−]\d")
_SIGN_AFTER = re.compile(r"[+#]+(?![^\W_])|[-−](?![\w-])")


class Token(NamedTuple):
    """A word as written, as folded, and where it stands."""

    text: str
    folded: str
    start: int
    end: int

    @property
    def is_content(self) -> bool:
        """Whether the word says something on its own, as "the" and "who" do not."""
        return self.folded not in QUESTION_STOP_WORDS


def tokenize(text: str) -> list[Token]:
    """Split at spaces, underscores and punctuation, as `fold` does."""
    found = (Token(m[0], fold(m[0]), m.start(), m.end()) for m in _WORD.finditer(text))
    return [token for token in found if token.folded]


def folded_name(tokens: Sequence[Token]) -> str:
    """The folded name that these consecutive words spell."""
    name, end = "", tokens[0].start if tokens else 0
    for token in tokens:
        name += token.folded if token.start == end else f" {token.folded}"
        end = token.end
    return name


def text_of_tokens(text: str, tokens: Sequence[Token]) -> str:
    """These consecutive words as `text` has them, with any sign at either end: "C#", "-40"."""
    start, end = tokens[0].start, tokens[-1].end
    start -= bool(start and _SIGN_BEFORE.match(text, start - 1))
    return text[start : sign.end() if (sign := _SIGN_AFTER.match(text, end)) else end]


def signed_words(name: str) -> set[str]:
    """The words of a name that `fold` would confuse with others.

    >>> signed_words("Visual C++ 6"), signed_words("o-"), signed_words("Jean-Luc")
    ({'c++'}, {'o-'}, set())
    """
    return {w for w in spelling(name.upper()).split() if w[0] == "-" or w[-1] in "+#-"}


def search_word(text: str, token: Token) -> str:
    """A word of `text`, folded but for its sign."""
    word = text_of_tokens(text, [token])
    return token.folded if word == token.text else min(signed_words(word), default=token.folded)


def search_words(text: str) -> list[str]:
    """Every word of the text, as `search_word` gives it."""
    if text.isascii() and not _SIGN.search(text):
        return fold(text).split()  # The same, at a speed that a million facts need.
    return [search_word(text, token) for token in tokenize(text)]


def content_stems(text: str) -> set[str]:
    """The root of each word that says something on its own."""
    return {root(word) for word in fold(text).split() if word not in QUESTION_STOP_WORDS}
