"""Writing a claim and its candidates as the two texts that the model reads."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from kg_explain.answers.checkers.local.computing import Computation
from kg_explain.answers.checkers.local.mentions import BoundClaim
from kg_explain.answers.checkers.local.model import Pair
from kg_explain.answers.evidence import Cell, Item, plain_name, row_text
from kg_explain.answers.quantities import quantities, with_dates_in_words
from kg_explain.answers.text import IDENTIFIER, roots, terms

_MOST_CHARACTERS, _USUAL_CHARACTERS = 1300, 600
"""What joins the claim's names may fill the window. Other lines go only into a short premise."""
_LONGEST_LINE, _LONGEST_QUERY = 700, 300
_WHOLE_ROW, _MOST_CELLS = 7, 16


@dataclass(frozen=True)
class Line:
    """A line of a premise. With no item or computation, it says what rows were fetched for."""

    text: str
    item: Item | None = None
    computation: Computation | None = None
    conversions: tuple[str, ...] = ()
    """Each value that was rewritten in the claim's form, such as "1250000 is 1.25 million"."""


class Premise(NamedTuple):
    lines: list[Line]
    pair: Pair


def items_in(lines: Sequence[Line]) -> list[Item]:
    """The edges, rows and sentences behind these lines."""
    each = (line.computation.items if line.computation else [line.item] for line in lines)
    return list(dict.fromkeys(item for items in each for item in items if item))


def premise_of(
    claim: BoundClaim,
    core: Sequence[Item],
    others: Sequence[Item] = (),
    computations: Sequence[Computation] = (),
) -> Premise:
    """As many of these as fit the model's window."""
    computed = [_in_claims_form(claim, f"Computed: {c.line}", None, c) for c in computations]
    size = sum(len(line.text) for line in computed) // 2
    lines: dict[str, Line] = {}
    for at, item in enumerate((*core, *others)):
        new = {line.text: line for line in _lines_of(claim, item) if line.text not in lines}
        # The first of the others is the likeliest rival, so it too is shown if it can be.
        room = _MOST_CHARACTERS if at <= len(core) else _USUAL_CHARACTERS
        if not lines or size + sum(map(len, new)) <= room:
            lines |= new
            size += sum(map(len, new))
    shown = [*computed, *lines.values()]
    hypothesis, *texts = _with_short_identifiers([_hypothesis(claim), *(n.text for n in shown)])
    return Premise(shown, Pair(tuple(texts), hypothesis))


def _hypothesis(claim: BoundClaim) -> str:
    if claim.is_bare_or_reply:
        asked = claim.context if claim.context.endswith(("?", ".")) else f"{claim.context}?"
        text = f"Question: {asked} Answered rightly by: {claim.own}"
    elif claim.context:
        text = f"{claim.context} … {claim.own}"
    else:
        text = f"(On {' and '.join(claim.topic)}) {claim.own}" if claim.topic else claim.own
    return with_dates_in_words(text)


def _lines_of(claim: BoundClaim, item: Item) -> Iterator[Line]:
    if purpose := _purpose(claim, item):
        yield Line(purpose)
    text = row_text(_cells_at_issue(claim, item)) if item.kind == "row" else item.text
    if item.about and not terms(item.about) <= terms(text):
        text = f"{item.about}: {text}"
    yield _in_claims_form(claim, plain_name(text)[:_LONGEST_LINE], item)


def _purpose(claim: BoundClaim, item: Item) -> str | None:
    """What a row or a reply was given for. It often leaves out whom it speaks of."""
    evidence = claim.evidence
    query, asked = evidence.facts[item.fact].query, f"In answer to: {plain_name(claim.question)}"
    if query == claim.question:
        return asked
    if item.kind == "row" and query:
        query = plain_name(query)
        return f"Result of: {query}" if len(query) <= _LONGEST_QUERY else asked
    # Rows alone, of which none names what was asked about, are what a query for it returned.
    is_result = item.kind == "row" and evidence.is_one_table
    return asked if is_result and not all(map(evidence.holds, claim.asked_names)) else None


def _cells_at_issue(claim: BoundClaim, row: Item) -> list[Cell]:
    if len(row.cells) <= _WHOLE_ROW:
        return list(row.cells)
    named = {node for mention in claim.mentions for node in mention.nodes}
    names = [cell for cell in row.cells if cell.magnitude is None][:3]

    def score(cell: Cell) -> float:
        column = roots(cell.column)
        spoken = len(column & claim.roots) / max(len(column), 1)
        return (cell in names) + (cell.node in named) + spoken * (spoken >= 0.5) + bool(spoken) / 10

    kept = sorted((cell for cell in row.cells if score(cell)), key=score, reverse=True)
    return [cell for cell in row.cells if cell in kept[:_MOST_CELLS]]


def _in_claims_form(
    claim: BoundClaim, text: str, item: Item | None, computation: Computation | None = None
) -> Line:
    """The line with each number that equals one of the claim's spelt as the claim spells it.

    The model then has only to compare words. Whether two numbers are equal is decided here.
    """
    conversions = []
    for date in re.findall(r"\d{4}-\d\d-\d\d", text):
        in_words = with_dates_in_words(date)
        if terms(in_words) <= terms(claim.own) and date not in claim.own:
            conversions.append(f"{date} is {in_words}")
    text = with_dates_in_words(text)
    for theirs in reversed(quantities(text)):
        equal = [n for n in claim.numbers if n.value == theirs.value]
        equal = equal or [n for n in claim.numbers if n.equals(theirs.value) and n.unit != "pm"]
        is_in_name = theirs.in_words or text[theirs.start - 1 : theirs.start] in ("-", "/")
        if equal and not is_in_name and claim.own[equal[0].start : equal[0].end].count("-") < 2:
            old, new = text[theirs.start : theirs.end], claim.own[equal[0].start : equal[0].end]
            text = text[: theirs.start] + new + text[theirs.end :]
            if (equal[0].value, equal[0].step > 1) != (theirs.value, theirs.step > 1):
                conversions.append(f"{old} is {new}")
    return Line(text, item, computation, tuple(conversions))


def _with_short_identifiers(texts: Sequence[str]) -> list[str]:
    """The model cannot tell two long identifiers apart, so each gets a short name."""
    names: dict[str, str] = {}

    def short(found: re.Match[str]) -> str:
        return names.setdefault(found[0], f"ID{len(names) + 1}")

    return [re.sub(IDENTIFIER, short, text) for text in texts]
