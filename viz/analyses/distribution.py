"""The answers over subsets."""

from collections.abc import Iterator

from viz.cards import NOUNS, Card, Line, Said, block_items, capped, more, unit_items
from viz.wording import Document, counted

_MOST_ANSWERS = 4

_TELLING_COUNT = 6
"""Fewer random cases than this share many facts by chance alone."""


def card(document: Document, section: Document) -> Card:
    lines = list(answer_lines(document, section, "subset"))
    status = "exact" if section["exact"] else "sampled"
    title = f"Answers over subsets of the {NOUNS[section['unit']]}s"
    return Card(title, status, lines, section["unexplored"])


def answer_lines(document: Document, section: Document, noun: str) -> Iterator[Line]:
    for answer in section["answers"][:_MOST_ANSWERS]:
        common = unit_items(document, section["unit"], answer["common_units"])
        for place in answer["common_positions"]:
            common += block_items(document, place["facts"], f"at {place['position'] + 1}")
        if not section["exact"] and answer["count"] < _TELLING_COUNT:
            common = []
        count = f" in {answer['count']:,} of {counted(section['cases'], noun)}"
        words: list[str | Said] = [
            Said(answer["answer"]),
            count,
            ", always with:" if common else ".",
        ]
        yield Line(words, capped(common, 3), share=answer["share"])
    yield from more(len(section["answers"]), _MOST_ANSWERS, "answer")
