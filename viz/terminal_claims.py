"""Claims in the terminal. They share a number of lines, and the worst have first pick."""

from collections.abc import Iterator
from typing import NamedTuple

from rich.console import Console
from rich.padding import Padding
from rich.text import Text

from viz import citations, claims, figures, steps, wording
from viz.terminal_text import Lines, plain, verdict_style
from viz.wording import Document, quoted, shorten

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
    return Text.assemble((claim["verdict"].ljust(_MARGIN), verdict_style(claim["verdict"])))


def _ranked(document: Document, index: int, console: Console, width: int) -> Iterator[_Line]:
    claim, width = document["claims"][index], max(width, 10)
    urgent = claims.KINDS[claim["verdict"]].needs_attention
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

    statement = plain(shorten(claim["statement"], 600))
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
    """One line each, the most telling first."""
    tests = [plain(" ".join(line.split()), "dim") for line in claims.tests(claim)]
    if tests and claims.is_small_prompt_only(claim):
        tests[0] = Text.assemble("(small prompt only) ", tests[0], style="dim")
    stating, against = _grounds(document, claim)
    if claim["verdict"] == "memory":
        stating, tests = [*tests[:1], *stating], tests[1:]
    yield from [*stating[:1], *against]
    if origin := steps.origin_of(document, claim):
        if ending := steps.ending(origin):
            yield plain(ending, "yellow")
        for lead, words in list(steps.way_back(origin))[-1:]:
            yield plain(f"{lead}: {quoted(words)}", "dim")
    elif claim["verdict"] == "unsupported" and steps.has_model_calls(document):
        yield plain(claim["reason"], "yellow")
    for fact in claim["triggered_by"][:2]:
        line = wording.fact_line(document["evidence"][fact])
        yield plain(f"Set off by a fact that does not state it: {line}", "yellow")
    if fault := citations.fault(claim):
        yield plain(fault, "yellow")
    if claim["verdict"] == "undetermined":
        yield plain(shorten(claim["reason"], 400), "dim")
    yield from [*tests[:1], *stating[1:], *tests[1:]]


def _grounds(document: Document, claim: Document) -> tuple[list[Text], list[Text]]:
    """What speaks for a claim, and what against it. A working stands for all its facts."""
    against = [
        _quote(document, excerpt, "but ", "yellow")
        for excerpt in claims.excerpts(claim, "contradicts")[:2]
    ]
    parts = claims.parts(claim)
    stating = [
        _quote(document, copies[0], f"{place}/{len(parts)} " * (len(parts) > 1))
        for place, copies in enumerate(parts, 1)
    ]
    if len(claim["path"]) > 1:
        stating = [plain(_path(document, claim), "dim")]
    if stating and claim.get("basis") == "inferred":
        stating[0] = Text.assemble("(a judgement) ", stating[0], style="dim")
    if not claims.is_stated(claim):
        stating = []
    if working := claims.working_line(claim):
        line = plain(shorten(working, 400), "dim" if claims.is_stated(claim) else "yellow")
        stating, against = [line], against if claims.is_stated(claim) else []
    return stating, against


def _quote(document: Document, excerpt: Document, start: str = "", style: str = "dim") -> Text:
    source = claims.source_of(document, excerpt)
    name = wording.short_name(source, 32) if source else f"fact {excerpt['fact'] + 1}"
    return plain(f"{start}{name}: {quoted(excerpt['text'])}", style)


def _path(document: Document, claim: Document) -> str:
    facts = [document["evidence"][index] for index in claim["path"]]
    sources = dict.fromkeys(
        steps.place_of(document, index) or wording.source_line(fact, 28)
        for index, fact in zip(claim["path"], facts, strict=True)
        if fact["sources"]
    )
    hops = figures.path_hops(document, claim["path"])
    words = [hops[0][0]["subject" if hops[0][1] else "object"]] if hops else []
    for fact, forward in hops:
        relation = shorten(fact["predicate"], 28)
        words.append(f"--{relation}-->" if forward else f"<--{relation}--")
        words.append(fact["object" if forward else "subject"])
    chain = " ".join(words) or "; ".join(map(wording.fact_line, facts))
    return shorten(chain, 400) + (
        f"  ({('; ' if document.get('steps') else ', ').join(sources)})" if sources else ""
    )
