"""Cutting text into sentences."""

import re

_BREAK = re.compile(
    r"""[.!?]+["'”’)*_]*(?:\s*\[[^\[\]\n]{1,200}\])*\.?(?=\s|$)|[。！？]+|(?=\n)|$"""
)
# A full stop after an initial, a title or a list's number ends no sentence.
_NO_END = re.compile(
    r"(?:(?<![\w'’])(?:[A-Z]|Mr|Mrs|Ms|Dr|St|Jr|Sr|Mt|Prof|No|vs|e\.g|i\.e)|(?:^|\n)\s*\d+)$"
)
_GOES_ON = re.compile(r"[^\S\n]*\n?[^\S\n]*[a-z(]")
_NEW_BLOCK = re.compile(r"\n\s*?(?:\n|[-*#•|]|\d+[.)]|$)")
_WRAPPED_LINE = 55


def sentence_bounds(text: str) -> list[tuple[int, int]]:
    """Where each sentence starts and ends. A citation after the full stop stays with it.

    >>> text = "J. Smith wrote it. [1] It sold well."
    >>> [text[start:end] for start, end in sentence_bounds(text)]
    ['J. Smith wrote it. [1]', 'It sold well.']
    """
    bounds, start = [], 0
    for stop in _BREAK.finditer(text):
        if not _ends_sentence(text, start, stop):
            continue
        piece = text[start : stop.end()]
        if any(char.isalnum() for char in piece):
            first = start + len(piece) - len(piece.lstrip())
            bounds.append((first, start + len(piece.rstrip())))
        start = stop.end()
    return bounds


def _ends_sentence(text: str, start: int, stop: re.Match[str]) -> bool:
    at = stop.start()
    if stop.end() == len(text) or _NEW_BLOCK.match(text, stop.end()):
        return True
    if not stop[0]:
        # Books and PDFs break their lines inside a sentence.
        line = text[text.rfind("\n", 0, at) + 1 : at].rstrip()
        is_full = len(line) >= _WRAPPED_LINE and (line[-1].islower() or line[-1] in ",;")
        return not is_full and not _GOES_ON.match(text, at)
    if stop[0] == "." and _NO_END.search(text[max(start, at - 12) : at]):
        return text[at - 2 : at] == "No" and not text[at + 2 : at + 3].isdigit()
    # Text written all in lower case still has sentences.
    return not (_GOES_ON.match(text, stop.end()) and not text[start:at].islower())
