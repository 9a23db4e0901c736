"""The worked examples of a prompt. They show the form of an answer, and are never evidence."""

import re
from collections.abc import Iterator

from kg_explain.traces.finding.pieces import blanked

_TAG = re.compile(r"<(\w{0,20}examples?)\b[^<>]{0,200}>", re.I)
_LINE = re.compile(r"[^\n]+")
_MENTION = re.compile(r"\bexamples?\b", re.I)
_LABEL = re.compile(r"\W{0,8}((?:[A-Za-z]+ ){0,2}[A-Za-z]+)(?: \d{1,3})?\**:\**[ \t]*")
_ASKS, _ANSWERS = (
    ("question", "query", "q", "input", "user"),
    ("answer", "a", "output", "assistant"),
)
_CONTEXT = re.compile(r"^(?:Context|Facts|Documents|Passages):", re.M)
_LONGEST_MARK, _LINES_TO_QUESTION = 200, 40


def without_examples(text: str) -> str:
    """The text with its examples blanked. The real question must be blanked already."""
    text = blanked(text, _tagged(text))
    return blanked(text, _worked(text))


def _tagged(text: str) -> Iterator[tuple[int, int]]:
    at = 0
    while (tag := _TAG.search(text, at)) and (end := text.find(f"</{tag[1]}>", tag.end())) >= 0:
        at = end + len(tag[1]) + len("</>")
        yield tag.start(), at


def _worked(text: str) -> Iterator[tuple[int, int]]:
    """From a line that announces an example, to the last answer that has a question before it.

    Where the context's heading comes twice with an answer between, the first is an example's too.
    """
    contexts = [found.start() for found in _CONTEXT.finditer(text)]
    opening, last_context = (contexts[0], contexts[-1]) if contexts[1:] else (None, None)
    start, end, waited, label, is_asked, previous = None, None, 0, "", False, 0
    for line in _LINE.finditer(text):
        said, is_new_paragraph = line[0].strip(), line.start() - previous > 1
        if not said:
            continue
        previous, labelled = line.end(), _LABEL.match(said)
        label = labelled[1].lower().split()[-1] if labelled else "" if is_new_paragraph else label
        is_over = waited > _LINES_TO_QUESTION or (end and not label and not is_asked)
        if start is not None and (is_over or (end and line.start() == last_context)):
            yield from [(start, end)] if end else []
            start = None
        if start is None and (_announces(said) or line.start() == opening):
            start, end, waited, is_asked = line.start(), None, 0, False
        has_words = not labelled or labelled.end() < len(said)
        waited += 1
        if label in _ASKS and has_words:
            is_asked = True
        elif label in _ANSWERS and has_words and (is_asked or (end and not labelled)):
            end, waited, is_asked = line.end(), 0, False
    yield from [(start, end)] if start is not None and end else []


def _announces(line: str) -> bool:
    is_heading = line.endswith((":", "---", "**")) or line.startswith("#")
    return is_heading and len(line) <= _LONGEST_MARK and bool(_MENTION.search(line))


def without_mentioned_examples(paragraphs: list[str]) -> list[str]:
    """Of instructions: those that give no example, and do not follow the announcement of one."""
    announced = [False, *(_announces(text.rpartition("\n")[2].strip()) for text in paragraphs)]
    pairs = zip(paragraphs, announced, strict=False)
    return [text for text, is_example in pairs if not is_example and not _MENTION.search(text)]
