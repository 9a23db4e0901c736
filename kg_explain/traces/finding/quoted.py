"""Where a prompt holds what an earlier model call wrote."""

import re
from collections.abc import Iterator
from typing import Any

from kg_explain.traces.values import decoded

_LEAST_WORDS = 4


def quoted_replies(prompt: str, reply: str) -> Iterator[tuple[int, int]]:
    """Each place where the reply, or a text of its JSON, fills lines or follows a label."""
    value = decoded(re.sub(r"\A```\w*|```\Z", "", reply.strip()).strip())
    texts = [reply] if isinstance(value, str) else [reply, *_texts(value)]
    found: list[tuple[int, int]] = []
    for text in dict.fromkeys(filter(None, map(str.strip, texts))):
        for match in re.finditer(rf"{re.escape(text)}(?=[ \t\r]*(?:\n|\Z))", prompt):
            before = prompt[prompt.rfind("\n", 0, match.start()) + 1 : match.start()]
            is_long = len(text.split()) >= _LEAST_WORDS
            # A short reply, such as a name, also ends many a line of the evidence.
            label = r"[^.]{0,60}: *|\W*(?:\d+\W+)?" if is_long else r"(?i)[^.]{0,60}answer: *"
            if re.fullmatch(label, before) and not any(s <= match.start() < e for s, e in found):
                found.append(match.span())
    return iter(found)


def _texts(value: Any) -> Iterator[str]:
    if isinstance(value, dict | list):
        for inner in value.values() if isinstance(value, dict) else value:
            yield from _texts(inner)
    elif isinstance(value, str) and len(value.split()) >= _LEAST_WORDS:
        yield value
