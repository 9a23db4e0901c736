"""Facts that cannot both hold: two values of one relation, or two things under one name."""

from collections.abc import Sequence
from itertools import combinations

from graph_store.facts import Fact
from graph_store.phrasing import plain_words
from kg_explain.answers.quantities import is_date, quantities
from kg_explain.answers.text import keys
from kg_explain.provenance.flaws import Flaw, expiry

Rivals = tuple[Fact, Fact]

MOST_VALUES = 20
_LIFETIME = 100


def rival_pairs(facts: Sequence[Fact]) -> list[Rivals]:
    """For each slot, two facts that disagree if its relation takes one value."""
    slots: dict[tuple[str, str], list[Fact]] = {}
    for fact in facts:
        if fact.slot and not expiry(fact):
            slots.setdefault(fact.slot, []).append(fact)
    found = (
        (p for p in combinations(own[:MOST_VALUES], 2) if _disagree(*p)) for own in slots.values()
    )
    return [pair for pairs in found if (pair := next(pairs, None))]


def are_from_other_documents(pair: Rivals) -> bool:
    """Whether each has a document, and they share none."""
    first, second = map(_documents, pair)
    return bool(first and second) and first.isdisjoint(second)


def are_rival_dates(pair: Rivals) -> bool:
    """Whether two documents give two dates. With few facts, only that suggests a conflict."""
    return are_from_other_documents(pair) and None not in map(_year, pair)


def flaw_of_rivals(pairs: Sequence[Rivals], around: Sequence[Fact]) -> Flaw:
    """What one subject's conflicts come to. `around` holds the facts at that subject."""
    first, second = pairs[0]
    values = "; ".join(
        f"{plain_words(a.predicate)} {_with_document(a, (a, b))} and {_with_document(b, (a, b))}"
        for a, b in pairs
    )
    facts = tuple(fact for pair in pairs for fact in pair)
    if pairs[1:] or _are_two_things(first, second, around):
        text = f"{first.subject} may be two things under one name. It has {values}."
        return Flaw("merged_entity", text, facts)
    return Flaw(
        "conflict", f"{first.subject} has two values where one is expected: {values}.", facts
    )


def _disagree(first: Fact, second: Fact) -> bool:
    """May 1980 does not rival 1980. Two values from one passage were meant to stand together."""
    ours, theirs = set(keys(first.object)), set(keys(second.object))
    passages = {source.passage for source in first.sources if source.passage}
    is_listed = any(source.passage in passages for source in second.sources)
    return not (ours <= theirs or theirs <= ours or is_listed)


def _are_two_things(first: Fact, second: Fact, around: Sequence[Fact]) -> bool:
    """Two dates, a lifetime apart or each from a document that has more to say of the subject."""
    ours, theirs = _year(first), _year(second)
    if ours is None or theirs is None or ours == theirs:
        return False
    others = [_documents(f) for f in around if f.slot != first.slot and first.subject_id in f.nodes]
    has_two_stories = are_from_other_documents((first, second)) and all(
        any(told <= _documents(fact) for told in others if told) for fact in (first, second)
    )
    return has_two_stories or abs(ours - theirs) > _LIFETIME


def _year(fact: Fact) -> float | None:
    numbers = [number.value for number in quantities(fact.object)]
    years = [number for number in numbers if 1000 <= number <= 2100]
    is_year = len(fact.object) == 4 and fact.object.isdigit()
    return years[0] if years and (is_year or is_date(fact.object)) else None


def _documents(fact: Fact) -> set[str]:
    return {source.document for source in fact.sources}


def _with_document(fact: Fact, pair: Rivals) -> str:
    return (
        f"{fact.object} ({fact.sources[0].document})"
        if are_from_other_documents(pair)
        else fact.object
    )
