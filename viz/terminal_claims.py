"""Claims in the terminal. They share a number of lines, and the worst have first pick."""

from collections.abc import Iterator
from typing import NamedTuple

from rich.console import Console
from rich.padding import Padding
from rich.text import Text

from viz import citations, claims, steps
from viz.claim_cards import claim_cards
from viz.terminal_cards import one_liners, warning_lines
from viz.terminal_text import Lines, plain, verdict_style
from viz.warnings import warning_cards
from viz.wording import Document, shorten

_MARGIN = len("contradicted  ")
_ALL_LISTED = 20
"""Up to this many claims, each gets a line before any gets a second."""


class _Line(NamedTuple):
    rank: int
    """Where room is short, lines of a lower rank are kept."""
    claim: int
    text: Text
    cut: Text | None = None
    """To show instead when the next line, which continues this one, is not kept."""


def claim_lines(document: Document, console: Console, width: int, room: int) -> Lines:
    """The claims in at most `room` lines, those that need attention first."""
    order = [*claims.ordered(document, attention=True), *claims.ordered(document, attention=False)]
    lines = [line for index in order for line in _ranked(document, index, console, width - _MARGIN)]
    if len(lines) <= room:
        yield from (line.text for line in lines)
        return
    kept = sorted(sorted(range(len(lines)), key=lambda at: lines[at].rank)[: room - 1])
    for at in kept:
        yield lines[at].text if at + 1 in kept else lines[at].cut or lines[at].text
    listed = {lines[at].claim for at in kept}
    rest = [claim for index, claim in enumerate(document["claims"]) if index not in listed]
    more = f"Not listed: {claims.tally_line(rest)}. " if rest else ""
    yield plain(f"{more}The page (--html) has every claim in full.", "dim")


def lone_claim_lines(document: Document, claim: Document) -> Lines:
    """A short answer's claim, with nothing cut."""
    yield Text.assemble(_verdict(claim), plain(claim["statement"]))
    for finding in _findings(document, claim):
        yield Padding(finding, (0, 0, 0, _MARGIN), expand=False)


def _verdict(claim: Document) -> Text:
    if claim.get("warnings") and claims.is_stated(claim):
        return Text.assemble((f"{claim['verdict']} (!)".ljust(_MARGIN), "bold yellow"))
    return Text.assemble((claim["verdict"].ljust(_MARGIN), verdict_style(claim["verdict"])))


def _ranked(document: Document, index: int, console: Console, width: int) -> Iterator[_Line]:
    claim, width = document["claims"][index], max(width, 10)
    urgent = claims.needs_attention(claim)
    listed = urgent or claim["main"] or len(document["claims"]) <= _ALL_LISTED

    def lines(text: Text, rank: int, second_rank: int, lead: Text | None = None) -> list[_Line]:
        wrapped = text.wrap(console, width, overflow="fold")
        if len(wrapped) < 2:
            return [_Line(rank, index, _fitted(text, width, lead))]
        rest = plain(text.plain[len(wrapped[0].plain.rstrip()) :].lstrip(), str(text.style))
        return [
            _Line(rank, index, _fitted(wrapped[0], width, lead), _fitted(text, width, lead)),
            _Line(second_rank, index, _fitted(rest, width)),
        ]

    statement = plain(
        "(your label) " * claim.get("by_user", False) + shorten(claim["statement"], 600)
    )
    yield from lines(statement, 0 if listed else 4, 1 if urgent else 6, _verdict(claim))
    # What is wrong comes before what holds, and a claim's first finding before its second.
    for place, finding in enumerate(_findings(document, claim)):
        rank = 4 if place == 0 else 5 if place == 1 and claim["test"] else 7
        if place < 2 and (urgent or claim["main"]):
            rank = 1 + place
        elif finding.style == "yellow":
            rank = 3 if listed else 4
        yield from lines(finding, rank, 3 if urgent and rank < 3 else 7)


def _fitted(text: Text, width: int, lead: Text | None = None) -> Text:
    line = text.copy()
    line.rstrip()
    line.truncate(width, overflow="ellipsis")
    return Text.assemble(lead or " " * _MARGIN, line)


def _findings(document: Document, claim: Document) -> Iterator[Text]:
    """The claim's cards as one line each, the most telling first."""
    cards = claim_cards(document, claim)

    def lines(name: str, *, titled: bool = False) -> list[Text]:
        return list(one_liners(document, cards[name], titled=titled)) if name in cards else []

    tests, against = lines("tests"), lines("against", titled=True)[:2]
    stating = (lines("path") or lines("stating", titled=True)) if claims.is_stated(claim) else []
    if working := lines("working"):
        # A working stands for all its facts.
        stating, against = [Text(" ", working[0].style).join(working)], against if stating else []
    if claim["verdict"] == "memory":
        stating, tests = [*tests[:1], *stating], tests[1:]
    for card in warning_cards(document, claim):
        yield from warning_lines(card)
    if any(set(warning["facts"]) >= set(claim["facts"]) for warning in claim.get("warnings") or ()):
        stating = stating if working else []
    yield from [*stating[:1], *against, *lines("origin")[::-1][:2]]
    is_made_up = claim["verdict"] == "unsupported" and steps.has_model_calls(document)
    if is_made_up and "origin" not in cards:
        yield plain(claim["reason"], "yellow")
    yield from (plain(line.plain, "yellow") for line in lines("triggered", titled=True)[:2])
    if fault := citations.fault(claim):
        yield plain(fault, "yellow")
    if claim["verdict"] == "undetermined":
        yield plain(shorten(claim["reason"], 400), "dim")
    yield from [*tests[:1], *stating[1:], *tests[1:]]
