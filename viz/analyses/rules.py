"""Retention and omission rules."""

from collections.abc import Iterator

from viz.cards import MOST_LINES, NOUNS, Card, Line, Said, capped, more, percent, these, unit_items
from viz.wording import Document, counted

_TESTS = {"is": "is", "contains": "contains", "pattern": "matches", "callable": "passes the test"}


def card(document: Document, section: Document) -> Card:
    lines = [
        line for kind in ("retention", "omission") for line in _rule_lines(document, section, kind)
    ]
    status = "exact" if section["exact"] else "sampled"
    return Card("Rules", status, lines, section["unexplored"])


def _rule_lines(document: Document, section: Document, kind: str) -> Iterator[Line]:
    level, rules, test = section["unit"], section[kind], section["predicate"]
    holds: list[str | Said] = [
        "stays " if kind == "retention" else "is not ",
        Said(document["answer"]),
    ]
    if test["kind"] != "same":
        holds = [f"{_TESTS[test['kind']]} ", Said(test["text"])]
    if not rules:
        verb = "keeping" if kind == "retention" else "removing"
        known = "ensures" if section["exact"] else "was shown to ensure"
        yield Line([f"No way of {verb} {NOUNS[level]}s {known} that the answer ", *holds, "."])
    word = "with" if kind == "retention" else "without"
    for shown, rule in enumerate(rules[:MOST_LINES]):
        chosen = f"{word} {these(len(rule['units']), level)}"
        start = f"{chosen.capitalize()}, whatever else" if rule["units"] else "Whatever"
        words = [f"So too {chosen}."] if shown else [f"{start} is kept, the answer ", *holds, "."]
        note = None if section["exact"] else "Every case was run."
        if not rule["exact"]:
            note = (
                f"Held in {counted(rule['samples'], 'random case')}. With 95% confidence it fails "
                f"in fewer than {percent(rule['bound'])} of all."
            )
        yield Line(words, capped(unit_items(document, level, rule["units"])), note)
    yield from more(len(rules), MOST_LINES, f"{kind} rule")
