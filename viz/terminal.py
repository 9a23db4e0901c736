"""An explanation for the terminal: verdict, proof and sources first, scores after."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

from rich.console import Console, ConsoleOptions, Group, RenderableType, RenderResult
from rich.segment import Segment
from rich.text import Text

from viz import citations, claims, deep, figures, needs, proof, wording
from viz.terminal_cards import card_lines, sentence_of, sentences, sourced_lines
from viz.terminal_claims import claim_lines, lone_claim_lines
from viz.terminal_steps import step_lines
from viz.terminal_text import (
    Lines,
    fact_table,
    facts_of,
    indented,
    labelled,
    plain,
    quoting_line,
    table,
    verdict_style,
)
from viz.wording import Document, counted, number

Section = Callable[[Document], Lines]

_MOST_ROWS, _MOST_ROWS_AFTER_CLAIMS = 5, 3
_SCREEN, _LEAST_FOR_CLAIMS = 45, 24  # In lines.


def explanation_view(document: Document) -> RenderableType:
    """The whole explanation, for `rich.print` or a console."""
    if claims.by_claim(document):
        return _Trimmed(_OneScreen(document, SECTIONS, _SCREEN))
    return _Trimmed(_joined(document, (_verdict, *SECTIONS)))


def proof_view(document: Document) -> RenderableType:
    """The start of an explanation, which scores and analyses will not change."""
    if claims.by_claim(document):
        return _Trimmed(_OneScreen(document, (_proof,), _LEAST_FOR_CLAIMS))
    return _Trimmed(_joined(document, (_verdict, _proof)))


def after_proof_view(document: Document) -> RenderableType:
    """What follows `proof_view`."""
    return _Trimmed(Group(Text(), _joined(document, SECTIONS[1:])))


def analysis_view(document: Document, name: str) -> RenderableType:
    """One deep analysis, between the verdict and the cost."""
    lines = card_lines(deep.cards(document)[name])
    return _Trimmed(Group(*_verdict(document), Text(), *lines, Text(), *_record(document)))


@dataclass(frozen=True)
class _Trimmed:
    """Drops the spaces that tables pad their lines with, which litter piped output."""

    content: RenderableType

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        for line in console.render_lines(self.content, options.reset_height(), pad=False):
            while line and not line[-1].text.strip():
                line.pop()
            yield from line[:-1]
            yield from (Segment(last.text.rstrip(), last.style) for last in line[-1:])
            yield Segment.line()


@dataclass(frozen=True)
class _OneScreen:
    """An answer of several claims, which get the lines that the other sections leave."""

    document: Document
    sections: Sequence[Section]
    height: int

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        above, below = Group(*_verdict(self.document)), _joined(self.document, self.sections)
        parts = Group(above, Text(), Text(), below)
        taken = len(console.render_lines(parts, options.reset_height(), pad=False))
        room = max(self.height - taken, _LEAST_FOR_CLAIMS)
        listed = claim_lines(self.document, console, options.max_width, room)
        yield Group(above, Text(), *listed)
        if below.renderables:
            yield Group(Text(), below)


def _joined(document: Document, sections: Iterable[Section]) -> Group:
    parts: list[RenderableType] = []
    for section in sections:
        if lines := list(section(document)):
            parts += [Text(), *lines]
    return Group(*parts[1:])


def _verdict(document: Document) -> Lines:
    verdict, question = document["verdict"], ("Q", plain(document["question"]))
    if claims.by_claim(document):
        found = document["claims"]
        tally = f"{counted(len(found), 'claim')}: {claims.tally_line(found)}"
        yield labelled([question, ("A", plain(tally, "bold"))])
    else:
        answer = wording.spoken(document["answer"]) or "(no answer)"
        yield from (labelled([question, ("A", plain(answer, "bold"))]), Text())
    yield Text.assemble(
        plain(verdict, verdict_style(verdict)), plain(f": {document['proof']['reason']}")
    )
    for caution in proof.cautions(document):
        yield plain(caution, "yellow")


def _proof(document: Document) -> Lines:
    target, enough, change, asides = proof.proof_cards(document)
    if target:
        yield plain(f"{target.title}: {sentence_of(target.lines[0])}")
    yield from sourced_lines(document, enough)
    if change and not document["necessary"]:
        yield plain(f"{change.title}: {sentence_of(change.lines[0])}", "dim")
    elif change:
        yield from (text for line in change.lines for text in sentences(line))
    yield from (text for line in asides for text in sentences(line))


def _lone_claim(document: Document) -> Lines:
    if claim := claims.lone_claim(document):
        yield from lone_claim_lines(document, claim)


def _spans(document: Document) -> Lines:
    if spans := figures.shown_spans(document):
        yield plain("Parts of the answer", "bold")
    for span in spans:
        yield indented(f"“{wording.shorten(span['text'], 150)}”")
        if span["facts"] is None:
            yield indented(indented("support not known", "dim"))
        elif not span["facts"]:
            yield indented(indented("no fact supports this", "yellow"))
        for fact in facts_of(document, (span["facts"] or [])[:2]):
            yield indented(indented(f"from {quoting_line(fact)}", "dim"))


def _citations(document: Document) -> Lines:
    if figures.cites_by_claim(document):
        if line := citations.summary(document):
            yield labelled([("Citations", plain(line))])
    elif document["citations"]:
        yield plain("Citations", "bold")
        for citation in document["citations"]:
            yield indented(f"{wording.marker(citation)} {wording.citation_finding(citation)}")


def _analyses(document: Document) -> Lines:
    for number_shown, card in enumerate(deep.cards(document).values()):
        yield from [Text()] if number_shown else []
        yield from card_lines(card)
    for reason, names in deep.not_run(document).items():
        yield plain(f"Not run: {', '.join(names)}. {reason}", "dim")


def _needs(document: Document) -> Lines:
    if not needs.is_measured(document):
        return
    minimal = needs.minimal_card(document)
    yield plain(minimal.title, "bold")
    yield from (indented(sentence_of(line)) for line in minimal.lines if line.words)
    for line in needs.brief_lines(document):
        yield indented(sentence_of(line), "yellow" if line.warns else "")
    if caution := needs.caution([*document["removals"], *document["row_tests"]]):
        yield indented(caution, "dim")


def _scores(document: Document) -> Lines:
    scores, brief = document["levels"]["edge"], claims.by_claim(document)
    if scores is None:
        if not brief and document["setup"]["generator"]:
            yield plain(f"No scores. {wording.why_unknown(document, 'levels.edge')}", "dim")
        return
    yield from _strongest(document, scores, brief)
    yield from [] if brief else [Text()]
    yield from _alignment(document)


def _strongest(document: Document, scores: Document, brief: bool) -> Lines:
    name = wording.measure(scores["units"])
    units = wording.strongest(scores["units"])[: _MOST_ROWS_AFTER_CLAIMS if brief else _MOST_ROWS]
    units = [unit for unit in units if round(unit[name] or 0, 3 if name == "reliance" else 2)]
    if not units:
        relied = "No claim was shown to rely on any fact."
        yield plain(relied if name == "reliance" else "No fact has any influence on the answer.")
        return
    if warning := wording.score_warning(document):
        yield plain(warning, "yellow")
    ranked = any(fact["rank"] is not None for fact in document["evidence"])
    rows = table(f"Most {name} ({wording.level_status(scores)})", name, *["rank"] * ranked)
    for unit in units:
        fact = facts_of(document, unit["facts"][:1])[0]
        line = wording.shorten(quoting_line(fact), 80) if brief else quoting_line(fact, 120)
        value = f"{wording.score(unit[name], name)} {wording.error(unit, name)}".rstrip()
        rows.add_row(indented(line), value, *[number(fact["rank"], 0)] * ranked)
    yield rows
    if (name == "influence" or not brief) and (warning := wording.fit_warning(scores)):
        yield indented(warning, "dim")


def _alignment(document: Document) -> Lines:
    alignment, levels = document["alignment"], ("edge", "node", "path")
    wargs = (f"{wording.LEVELS[level]} {number(alignment[level]['warg'])}" for level in levels)
    yield Text.assemble(("Alignment (WARG)", "bold"), "   ", "   ".join(wargs))
    undefined: dict[str, list[str]] = {}
    for level in levels:
        if alignment[level]["warg"] is None:
            reason = wording.why_no_warg(document, level)
            undefined.setdefault(reason, []).append(wording.LEVELS[level])
    for reason, names in undefined.items():
        yield indented(f"{', '.join(names)}: {reason}", "dim")
    if alignment["bridges"] and not claims.by_claim(document):
        bridges = facts_of(document, alignment["bridges"])
        yield fact_table({"Bridges: in the proof, but ranked low": bridges})


def _left_out(document: Document) -> Lines:
    facts = document["left_out"]
    heading = f"Retrieved, but left out of the prompt ({counted(len(facts), 'fact')})"
    if facts and claims.by_claim(document):
        yield plain(heading, "dim")
    elif facts:
        yield fact_table({heading: facts[:_MOST_ROWS]})
        if len(facts) > _MOST_ROWS:
            yield indented(f"and {len(facts) - _MOST_ROWS} more", "dim")


def _record(document: Document) -> Lines:
    setup = ", ".join([*wording.models(document), f"depth {document['setup']['depth']}"])
    notes = [("Note", plain(note)) for note in document["notes"]]
    yield labelled([*notes, ("Cost", plain(f"{wording.cost_line(document)} ({setup})", "dim"))])


SECTIONS: tuple[Section, ...] = (
    _proof,
    _lone_claim,
    step_lines,
    _spans,
    _citations,
    _analyses,
    _needs,
    _scores,
    _left_out,
    _record,
)
"""What follows the verdict and the claims. A section that has nothing to say yields no lines."""
