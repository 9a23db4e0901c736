"""How much of a claim's wording some lines hold.

The share moves the model's probability. A name or a number is a whole value: one that the lines
lack withholds support, and one that is nowhere in the evidence makes the claim unsupported.
"""

import re
from collections.abc import Iterator, Sequence

from graph_store.names import mentions
from kg_explain.answers.checkers.local.mentions import BoundClaim
from kg_explain.answers.checkers.local.premises import Line, items_in
from kg_explain.answers.quantities import quantities
from kg_explain.answers.text import IDENTIFIER, capitalised_runs, name_roots, roots, terms, words

USUAL_COVERAGE = 0.65
"""Of a true claim by its facts. It stands in where wording says nothing."""
_YES_OR_NO = frozenset(word.term for word in words("yes no true false"))
_ADDRESS = re.compile(r"https?://[^\s<>\"'`]*[\w/]")


def coverage(claim: BoundClaim, lines: Sequence[Line]) -> float:
    """The share of the claim's own words that the lines or the question hold."""
    wanted = roots(claim.own)
    if (
        not wanted - _YES_OR_NO
        or (claim.is_reply and len(wanted) > 2)
        or any(line.computation for line in lines)
    ):
        return USUAL_COVERAGE
    held = roots(" ".join(line.text for line in lines))
    # Words of the question say nothing for the answer, and nothing against it.
    wanted = wanted - (roots(claim.question) - held) or wanted
    is_bare = claim.answers_question and len(wanted) < 3
    return min(len(wanted & held) / len(wanted), USUAL_COVERAGE if is_bare else 1)


def missing_values(claim: BoundClaim, lines: Sequence[Line]) -> list[str]:
    """The claim's numbers, names, identifiers and addresses that no line has."""
    facts = [claim.evidence.facts[item.fact] for item in items_in(lines)]
    given = [claim.question, *{fact.query for fact in facts}]
    shown = " ".join([*given, *(line.text for line in lines)])
    exact = " ".join([shown, *(f"{fact.subject} {fact.object} {fact.text}" for fact in facts)])
    new = terms(claim.own) - terms(claim.question) - _YES_OR_NO
    is_counted = any(line.computation for line in lines)
    is_yes_or_no = not _YES_OR_NO.isdisjoint(word.term for word in words(claim.own)[:1])
    if (
        claim.answers_question
        and not is_yes_or_no
        and new
        and new.isdisjoint(terms(exact))
        and not is_counted
    ):
        return [claim.own.rstrip(".")]
    asked, said = name_roots(claim.question), roots(" ".join(line.text for line in lines))
    if claim.is_bare_or_reply and asked and asked.isdisjoint(said) and not is_counted:
        return ["what the question names"]
    if claim.is_reply:
        return []
    # "Apollo 13" among the members of a count is no ground for a count of 13.
    plain = (n.text for n in lines if not n.computation or n.computation.kind != "count")
    held = {number.value for number in quantities(" ".join([*given, *plain]))}
    for computed in (line.computation for line in lines if line.computation):
        held |= {*computed.results, *(n.value for n in quantities(computed.text))}
    numbers = (n for n in claim.numbers if not (n.in_words and n.value < 3))
    return [
        *(claim.own[n.start : n.end] for n in numbers if not any(map(n.equals, held))),
        *_lacking_names(claim, exact),
        *_mistaken_subjects(claim, lines),
        *(name for name in re.findall(IDENTIFIER, claim.own) if name not in shown),
        *(address for address in _ADDRESS.findall(claim.written) if address not in exact),
    ]


def _lacking_names(claim: BoundClaim, text: str) -> Iterator[str]:
    """Names of several words, of which the text has none."""
    for start, end in capitalised_runs(claim.own):
        name = claim.own[start:end]
        if name.isascii() and len(terms(name)) > 1 and terms(name).isdisjoint(terms(text)):
            yield name


def _mistaken_subjects(claim: BoundClaim, lines: Sequence[Line]) -> Iterator[str]:
    """Described things that the claim names, where the lines describe only a near namesake."""
    described = {item.about for item in items_in(lines) if item.about}
    others = roots(" ".join(name for name in described if not mentions(claim.own, name)))
    said = " ".join(line.text for line in lines)
    for name in claim.evidence.described if others else ():
        if mentions(claim.own, name) and roots(name) & others and not mentions(said, name):
            yield name


def is_nowhere(claim: BoundClaim, value: str) -> bool:
    """Whether these words of the claim, which are no number in words, are in no fact at all."""
    wanted = roots(value) - roots(claim.question)
    is_spelt = any(number.in_words for number in quantities(value))
    return (
        value in claim.own
        and not is_spelt
        and bool(wanted)
        and not any(map(claim.evidence.holds, wanted))
    )


def is_value_of_row(claim: BoundClaim, lines: Sequence[Line]) -> bool:
    """Whether it only puts a label of its own on a number or an identifier of its one row."""
    rows = [item for item in items_in(lines) if item.kind == "row"]
    label, _, value = claim.own.rpartition(": ")
    is_exact = len(quantities(value)) == 1 or re.search(IDENTIFIER, value) is not None
    is_labelled = bool(claim.context and label) and is_exact
    return is_labelled and len(rows) == 1 and not missing_values(claim, lines)
