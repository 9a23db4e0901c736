"""Finding each fact in the messages that the user's system sent."""

import json
import re
from collections import Counter
from collections.abc import Iterator, Sequence

from graph_store.facts import Fact
from graph_store.names import mentions
from graph_store.phrasing import phrase
from kg_explain.generators.logged import Place
from kg_explain.generators.model import Messages

# What may share a line with a fact and still belong to it: a bullet, a number, brackets.
_DECORATION = re.compile(r"[\W\d_]*(?:(?:fact|doc|document|passage|source)\W*\d+\W*)?", re.I)


def has_own_text(fact: Fact) -> bool:
    """Whether the fact's text was given, rather than written by us from its triple."""
    return fact.text != phrase(fact.subject, fact.predicate, fact.object)


def locate(messages: Messages, question: str, facts: Sequence[Fact]) -> list[list[Place]]:
    """Where each fact stands, with any repeats on lines of their own; empty if it is not there."""
    finder = _Finder(messages, question)
    places: list[list[Place]] = [[] for _ in facts]
    # Longest first, so that a fact quoted inside a passage does not claim part of that passage.
    order = sorted(range(len(facts)), key=lambda i: -len(facts[i].text))
    for search in (finder.by_text, finder.by_parts, finder.by_line):
        for i in order:
            if not places[i]:
                places[i] = finder.claim(search(facts[i]))
    for i in order:
        while places[i] and (more := finder.claim(finder.repeats(places[i][0]))):
            places[i] += more
    sharing = Counter(finder.line_of(place) for found in places for place in found)
    return [
        [finder.widen(place, fact) if sharing[finder.line_of(place)] == 1 else place for place in p]
        for fact, p in zip(facts, places, strict=True)
    ]


class _Finder:
    def __init__(self, messages: Messages, question: str) -> None:
        self._contents = [message.content for message in messages]
        self._question = question
        self._taken: list[Place] = list(self._matches(re.escape(question)))[-1:]

    def claim(self, candidates: Iterator[Place]) -> list[Place]:
        free = [place for place in candidates if not any(_overlap(place, t) for t in self._taken)]
        best = sorted(free, key=lambda place: not self._alone(place))[:1]
        self._taken += best
        return best

    def by_text(self, fact: Fact) -> Iterator[Place]:
        text = fact.text.strip()
        escaped = (json.dumps(text, ensure_ascii=plain)[1:-1] for plain in (False, True))
        for form in dict.fromkeys([text, *escaped]):
            yield from self._matches(re.escape(form))

    def by_parts(self, fact: Fact) -> Iterator[Place]:
        if fact.kind != "passage":
            subject, predicate, object = map(_loosely, (fact.subject, fact.predicate, fact.object))
            # The gaps may not hold the subject again, or a match could swallow its neighbour.
            gap = rf"(?:(?!{subject})[^\n]){{1,40}}?"
            yield from self._matches(f"(?i){subject}{gap}{predicate}{gap}{object}")

    def by_line(self, fact: Fact) -> Iterator[Place]:
        """Lines that name both ends in any order, those with the relation first."""
        if fact.kind != "passage":
            lines = [(place, self._text(place)) for place in self._matches(r"[^\r\n]+")]
            naming = [
                (not mentions(line, fact.predicate), len(line), place)
                for place, line in lines
                if mentions(line, fact.subject) and mentions(line, fact.object)
            ]
            yield from (place for *_, place in sorted(naming))

    def repeats(self, place: Place) -> Iterator[Place]:
        return filter(self._alone, self._matches(re.escape(self._text(place))))

    def line_of(self, place: Place) -> Place:
        content = self._contents[place.message]
        end = content.find("\n", place.end)
        end = len(content) if end < 0 else end - (content[end - 1] == "\r")
        return Place(place.message, content.rfind("\n", 0, place.start) + 1, max(end, place.end))

    def widen(self, place: Place, fact: Fact) -> Place:
        """The whole line, if the rest of it is decoration or the syntax of a record."""
        line = self.line_of(place)
        text = self._text(line).strip().rstrip(",")
        record = text.startswith("{") and text.endswith("}") and not has_own_text(fact)
        return line if (record or self._alone(place)) and self._question not in text else place

    def _alone(self, place: Place) -> bool:
        line = self.line_of(place)
        content = self._contents[place.message]
        rest = (content[line.start : place.start], content[place.end : line.end])
        return all(len(side) < 80 and _DECORATION.fullmatch(side) for side in rest)

    def _matches(self, pattern: str) -> Iterator[Place]:
        for number, content in enumerate(self._contents):
            for match in re.finditer(pattern, content):
                if match[0] and not _splits_word(content, *match.span()):
                    yield Place(number, *match.span())

    def _text(self, place: Place) -> str:
        return self._contents[place.message][place.start : place.end]


def _loosely(label: str) -> str:
    words = "[ _]+".join(map(re.escape, re.split("[ _]+", label)))
    return rf"(?<![A-Za-z0-9]){words}(?![A-Za-z0-9])"


def _splits_word(content: str, start: int, end: int) -> bool:
    pairs = (content[max(start - 1, 0) : start + 1] if start else "", content[end - 1 : end + 1])
    escaped_break = content[max(start - 2, 0) : start] == "\\n"
    return any(len(p) == 2 and p.isascii() and p.isalnum() for p in pairs[escaped_break:])


def _overlap(first: Place, second: Place) -> bool:
    return first.message == second.message and first.start < second.end and second.start < first.end
