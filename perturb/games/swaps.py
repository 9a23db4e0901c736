"""Changing a value in a fact to a made-up one, which no model can give by chance or from memory."""

import random
import re
from dataclasses import replace

from graph_store.facts import Entity, Fact

_CONSONANTS, _VOWELS = "bdfgklmnprstvz", "aeiou"
_YEAR = re.compile(r"(?<!\d)(?:1\d|20)\d\d(?!\d)")
_EDITED = "~"


def made_up(value: str, chance: random.Random) -> str:
    """Another value of the same form: a year for a year, a number for a number, else a name."""
    if year := _YEAR.search(value):
        return value.replace(year[0], str(int(year[0]) - chance.randint(11, 39)))
    if re.match(r"\W*\d", value):
        return re.sub(r"\d+", lambda n: str(int(n[0]) + chance.randint(13, 79)), value, count=1)
    letters = (_CONSONANTS, _VOWELS) * 3
    count = min(len(value.replace("_", " ").split()), 2)
    name = " ".join("".join(map(chance.choice, letters)) + "n" for _ in range(count))
    return name if value.islower() else name.title()


def swap_text(text: str, old: str, new: str) -> str:
    """The text with `new` wherever it has `old`, in any case and across line breaks."""
    words = r"(?:[\s_]|\\n)+".join(map(re.escape, re.split(r"[\s_]+", old)))
    return re.sub(rf"(?:(?<![^\W_])|(?<=\\n)){words}(?![^\W_])", lambda _: new, text, flags=re.I)


def swap_value(fact: Fact, old: str, new: str) -> Fact:
    """The fact with one value changed throughout. A renamed entity is another entity."""
    subject, value, text = (swap_text(t, old, new) for t in (fact.subject, fact.object, fact.text))
    mentions = (
        entity if swap_text(entity.label, old, new) == entity.label else Entity(new, new)
        for entity in fact.mentions
    )
    return replace(
        fact,
        id=f"{fact.id}{_EDITED}{new}",
        subject=subject,
        subject_id=fact.subject_id if subject == fact.subject else subject,
        object=value,
        object_id=fact.object_id if value == fact.object else value,
        text=text,
        sources=tuple(replace(source, passage=None) for source in fact.sources),
        mentions=tuple(mentions),
        cells=tuple((column, swap_text(cell, old, new)) for column, cell in fact.cells),
    )


def original_id(fact: Fact) -> str:
    """The id of the fact that this one was made from, or its own."""
    return fact.id.partition(_EDITED)[0]
