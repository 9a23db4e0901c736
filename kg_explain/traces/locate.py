"""Finding each fact in the messages that the user's system sent."""

import html
import json
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import islice

from graph_store.facts import Fact, has_own_text
from graph_store.names import mentions, spelling
from kg_explain.generators.messages import Messages
from kg_explain.traces.logged_prompt import Place
from kg_explain.traces.text_index import TextIndex

# What may share a line with a fact and still belong to it: a bullet, a number, brackets.
_DECORATION = re.compile(r"[\W\d_]*(?:(?:fact|doc|document|passage|source)\W*\d+\W*)?", re.I)
_OPENING = re.compile(r"^\W*(?:(?:\w+ )?\d+[\]).:] *)?(?:[Tt]he )?")
_ROW = re.compile(r"[|\t{<]|->|--|^\W*\(|\S,\S|^(?:[^ ]+ ?){1,4}[,;:=] (?:[^ ]+ ?){1,4}[,;] ")
_ESCAPE_OR_SPACE = re.compile(
    r"(?P<space>(?:\s|\\+[nrt])+)|(?P<unicode>(?:\\u[0-9a-fA-F]{4})+)|\\+[\"'/]|\\+|&#?\w{2,8};"
)
_STATEMENT_WORDS = 4
_LONGEST_GAP, _LONGEST_DECORATION = 40, 80


def locate(messages: Messages, question: str, facts: Sequence[Fact]) -> list[list[Place]]:
    """Where each fact stands, with any repeats; empty if it is not there."""
    finder = _Finder(messages, question)
    places: list[list[Place]] = [[] for _ in facts]
    # Longest first, so that a fact quoted inside a passage does not claim part of that passage.
    order = sorted(range(len(facts)), key=lambda i: -len(facts[i].text))
    for search in (finder.by_text, finder.by_unescaped_text, finder.by_parts, finder.by_line):
        for i in order:
            if not places[i]:
                places[i] = finder.claim(search(facts[i]))
    for i in order:
        while places[i] and (more := finder.claim(finder.repeats(places[i][0], facts[i]))):
            places[i] += more
    sharing = Counter(finder.line_of(place) for found in places for place in found)
    return [
        [finder.widen(place, fact) if sharing[finder.line_of(place)] == 1 else place for place in p]
        for fact, p in zip(facts, places, strict=True)
    ]


class _Finder:
    def __init__(self, messages: Messages, question: str) -> None:
        self._contents = [message.content for message in messages]
        self._indexes = [TextIndex(content) for content in self._contents]
        self._question = question
        self._taken = [bytearray(len(content)) for content in self._contents]
        self.claim(iter(list(self._matches(question))[-1:]))

    def claim(self, candidates: Iterator[Place]) -> list[Place]:
        free = [p for p in candidates if self._taken[p.message].find(1, p.start, p.end) < 0]
        best = next(([place] for place in free if self._alone(place)), free[:1])
        for message, start, end in best:
            self._taken[message][start:end] = b"\1" * (end - start)
        return best

    def by_text(self, fact: Fact) -> Iterator[Place]:
        text = fact.text.strip()
        escaped = (json.dumps(text, ensure_ascii=plain)[1:-1] for plain in (False, True))
        for form in dict.fromkeys([text, *escaped]):
            yield from self._matches(form)

    def by_unescaped_text(self, fact: Fact) -> Iterator[Place]:
        """The text however it was escaped, spaced or wrapped."""
        wanted = _unescaped(fact.text)[0].strip()
        for number, (index, offsets) in enumerate(self._unescaped_contents):
            for start, end in index.find(wanted):
                yield Place(number, offsets[start], offsets[end])

    def by_parts(self, fact: Fact) -> Iterator[Place]:
        if fact.kind == "passage":
            return
        parts = [_loose(part) for part in (fact.subject, fact.predicate, fact.object)]
        words = " ".join(parts)
        for number, index in enumerate(self._indexes):
            for start, end in index.around(words, len(words) + 2 * _LONGEST_GAP + 1):
                for first, last in _in_turn(_loose(index.text[start:end]), *parts):
                    if index.is_whole(start + first, start + last):
                        yield Place(number, start + first, start + last)

    def by_line(self, fact: Fact) -> Iterator[Place]:
        """Rows and statements that name both ends in any order, those with the relation first."""
        if fact.kind != "passage":
            places = (
                Place(number, *line)
                for number, index in enumerate(self._indexes)
                for line in index.lines_with(fact.subject, fact.object)
            )
            lines = [(place, self._text(place)) for place in places]
            naming = [
                (not mentions(line, fact.predicate), len(line), place)
                for place, line in lines
                if mentions(line, fact.subject)
                and mentions(line, fact.object)
                and _is_about(line, fact)
            ]
            yield from (place for *_, place in sorted(naming))

    def repeats(self, place: Place, fact: Fact) -> Iterator[Place]:
        """A few words could belong to an instruction, unless they have a line to themselves."""
        yield from filter(self._alone, self._matches(self._text(place)))
        if len(fact.text.split()) >= _STATEMENT_WORDS:
            yield from self.by_unescaped_text(fact)

    @cached_property
    def _unescaped_contents(self) -> list[tuple[TextIndex, list[int]]]:
        return [(TextIndex(text), offsets) for text, offsets in map(_unescaped, self._contents)]

    def line_of(self, place: Place) -> Place:
        return Place(place.message, *self._indexes[place.message].line_of(place.start, place.end))

    def widen(self, place: Place, fact: Fact) -> Place:
        """The whole line, if the rest of it is decoration or the syntax of a record."""
        line = self.line_of(place)
        text = self._text(line).strip().rstrip(",")
        record = text.startswith("{") and text.endswith("}") and not has_own_text(fact)
        return line if (record or self._alone(place)) and self._question not in text else place

    def _alone(self, place: Place) -> bool:
        line = self.line_of(place)
        content = self._contents[place.message]
        sides = ((line.start, place.start), (place.end, line.end))
        return all(
            end - start < _LONGEST_DECORATION and _DECORATION.fullmatch(content[start:end])
            for start, end in sides
        )

    def _matches(self, text: str) -> Iterator[Place]:
        for number, index in enumerate(self._indexes):
            yield from (Place(number, *bounds) for bounds in index.find(text))

    def _text(self, place: Place) -> str:
        return self._contents[place.message][place.start : place.end]


def _unescaped(text: str) -> tuple[str, list[int]]:
    """The text without escapes and with single spaces, and where each character came from."""
    pieces, offsets, at = [], [], 0
    for found in _ESCAPE_OR_SPACE.finditer(text):
        if found["space"]:
            plain = " "
        elif found["unicode"]:
            plain = json.loads(f'"{found[0]}"')
        else:
            plain = html.unescape(found[0]) if found[0][0] == "&" else found[0][-1]
        pieces += [text[at : found.start()], plain]
        offsets += [*range(at, found.start()), *[found.start()] * len(plain)]
        at = found.end()
    return "".join([*pieces, text[at:]]), [*offsets, *range(at, len(text) + 1)]


def _is_about(line: str, fact: Fact) -> bool:
    """A row, or a sentence that opens with one of the fact's ends, as no instruction does."""
    opening = spelling(_OPENING.sub("", line))
    ends = (spelling(end) for end in (fact.subject, fact.object))
    return bool(_ROW.search(line)) or any(opening.startswith(end) for end in ends)


def _loose(text: str) -> str:
    """In lower case and with spaces for underscores, each character in its place."""
    return text.replace("İ", "I").lower().replace("_", " ")


def _in_turn(text: str, subject: str, predicate: str, object: str) -> Iterator[tuple[int, int]]:
    """Where the three follow each other closely on one line."""

    def ends_after(at: int, part: str) -> Iterator[int]:
        for start in _starts(text, part, at + 1, at + _LONGEST_GAP):
            # A gap may not hold the subject again, or a match could swallow its neighbour.
            if "\n" not in text[at:start] and not any(
                True for _ in _starts(text, subject, at, start - 1)
            ):
                yield start + len(part)

    for first in _starts(text, subject, 0, len(text)):
        middles = ends_after(first + len(subject), predicate)
        yield from islice(((first, end) for at in middles for end in ends_after(at, object)), 1)


def _starts(text: str, part: str, first: int, last: int) -> Iterator[int]:
    """Where the part starts as whole words, from `first` to `last`."""
    while part and (at := text.find(part, first, last + len(part))) >= 0:
        sides = (text[at - 1 : at], text[at + len(part) : at + len(part) + 1])
        if not any(side.isascii() and side.isalnum() for side in sides):
            yield at
        first = at + 1
