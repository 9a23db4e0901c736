"""Cutting an answer into sentences."""

import re

_BREAK = re.compile(
    r"""(?:[.!?]+["'”’)]*(?:\s*\[[^\[\]\n]{1,120}\])*\.?(?=\s|$))|[。！？]+|(?=\n)|$"""
)
# A full stop after an initial, a title or a list's number ends no sentence.
_NO_END = re.compile(
    r"(?:(?<![\w'’])(?:[A-Z]|Mr|Mrs|Ms|Dr|St|Jr|Sr|Mt|Prof|vs|e\.g|i\.e)|^\s*\d+)$"
)


def sentence_bounds(text: str) -> list[tuple[int, int]]:
    """Where each sentence starts and ends. A citation after the full stop stays with it.

    >>> text = "J. Smith wrote it. [1] It sold well."
    >>> [text[start:end] for start, end in sentence_bounds(text)]
    ['J. Smith wrote it. [1]', 'It sold well.']
    """
    bounds, start = [], 0
    for stop in _BREAK.finditer(text):
        if stop[0] == "." and _NO_END.search(text[start : stop.start()]):
            continue
        piece = text[start : stop.end()]
        if any(char.isalnum() for char in piece):
            first = start + len(piece) - len(piece.lstrip())
            bounds.append((first, start + len(piece.rstrip())))
        start = stop.end()
    return bounds
