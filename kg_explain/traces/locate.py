"""Finding each fact in the messages that the user's system sent."""

import html
import json
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cached_property

from graph_store.facts import Fact, has_own_text
from graph_store.names import mentions, spelling
from kg_explain.generators.messages import Messages
from kg_explain.traces.logged_prompt import Place

# What may share a line with a fact and still belong to it: a bullet, a number, brackets.
_DECORATION = re.compile(r"[\W\d_]*(?:(?:fact|doc|document|passage|source)\W*\d+\W*)?", re.I)
_OPENING = re.compile(r"^\W*(?:(?:\w+ )?\d+[\]).:] *)?(?:[Tt]he )?")
_ROW = re.compile(r"[|\t{<]|->|--|^\W*\(|\S,\S|^(?:[^ ]+ ?){1,4}[,;:=] (?:[^ ]+ ?){1,4}[,;] ")
_ESCAPE_OR_SPACE = re.compile(
    r"(?P<space>(?:\s|\\+[nrt])+)|(?P<unicode>(?:\\u[0-9a-fA-F]{4})+)|\\+[\"'/]|\\+|&#?\w{2,8};"
)
_STATEMENT_WORDS = 4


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

    def by_unescaped_text(self, fact: Fact) -> Iterator[Place]:
        """The text however it was escaped, spaced or wrapped."""
        wanted = _unescaped(fact.text)[0].strip()
        for number, (content, offsets) in enumerate(self._unescaped_contents):
            at = content.find(wanted) if wanted else -1
            while at >= 0:
                if not _splits_word(content, at, at + len(wanted)):
                    yield Place(number, offsets[at], offsets[at + len(wanted)])
                at = content.find(wanted, at + len(wanted))

    def by_parts(self, fact: Fact) -> Iterator[Place]:
        if fact.kind != "passage":
            subject, predicate, object = map(_loosely, (fact.subject, fact.predicate, fact.object))
            # The gaps may not hold the subject again, or a match could swallow its neighbour.
            gap = rf"(?:(?!{subject})[^\n]){{1,40}}?"
            yield from self._matches(f"(?i){subject}{gap}{predicate}{gap}{object}")

    def by_line(self, fact: Fact) -> Iterator[Place]:
        """Rows and statements that name both ends in any order, those with the relation first."""
        if fact.kind != "passage":
            lines = [(place, self._text(place)) for place in self._matches(r"[^\r\n]+")]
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
        yield from filter(self._alone, self._matches(re.escape(self._text(place))))
        if len(fact.text.split()) >= _STATEMENT_WORDS:
            yield from self.by_unescaped_text(fact)

    @cached_property
    def _unescaped_contents(self) -> list[tuple[str, list[int]]]:
        return [_unescaped(content) for content in self._contents]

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


def _loosely(label: str) -> str:
    words = "[ _]+".join(map(re.escape, re.split("[ _]+", label)))
    return rf"(?<![A-Za-z0-9]){words}(?![A-Za-z0-9])"


def _splits_word(content: str, start: int, end: int) -> bool:
    pairs = (content[max(start - 1, 0) : start + 1] if start else "", content[end - 1 : end + 1])
    escaped_break = content[max(start - 2, 0) : start] == "\\n"
    return any(len(p) == 2 and p.isascii() and p.isalnum() for p in pairs[escaped_break:])


def _overlap(first: Place, second: Place) -> bool:
    return first.message == second.message and first.start < second.end and second.start < first.end
