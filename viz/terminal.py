"""An explanation for the terminal: verdict, proof and sources first, scores after."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from rich.console import Console, ConsoleOptions, Group, RenderableType, RenderResult
from rich.padding import Padding
from rich.segment import Segment
from rich.table import Table
from rich.text import Text

from viz import deep, wording
from viz.cards import Card
from viz.wording import Document, counted, fact_line, number

Lines = Iterator[RenderableType]

_MOST_ROWS = 5
_VERDICT_STYLES = {"grounded": "green", "abstained": "default", "undetermined": "default"}
# Control characters move the cursor, and direction overrides reorder the text around them.
_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def plain(text: str, style: str = "") -> Text:
    """Anyone's text, shown as it is: never read as markup, with escape codes made visible."""
    lines = text.replace("\r\n", "\n").replace("\t", " ")
    return Text(_UNPRINTABLE.sub(lambda match: ascii(match[0])[1:-1], lines), style)


def explanation_view(document: Document) -> RenderableType:
    """The whole explanation, for `rich.print` or a console."""
    parts: list[RenderableType] = []
    for section in SECTIONS:
        if lines := list(section(document)):
            parts += [Text(), *lines]
    return _Trimmed(Group(*parts[1:]))


def analysis_view(document: Document, name: str) -> RenderableType:
    """One deep analysis, between the verdict and the cost."""
    lines = (line for card in deep.cards(document) if card.name == name for line in _card(card))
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


def indented(line: str | RenderableType, style: str = "") -> RenderableType:
    """A line under a heading. A string is taken as plain text."""
    return Padding(
        plain(line, style) if isinstance(line, str) else line, (0, 0, 0, 2), expand=False
    )


def _labelled(rows: Sequence[tuple[str, Text]]) -> Table:
    grid = Table.grid(padding=(0, 2))
    grid.add_column(no_wrap=True, style="dim")
    grid.add_column(overflow="fold")
    for label, text in rows:
        grid.add_row(plain(label), text)
    return grid


def _table(heading: str, *columns: str) -> Table:
    table = Table(box=None, pad_edge=False, header_style="dim")
    table.add_column(plain(heading, "bold not dim"), overflow="fold")
    for name in columns:
        table.add_column(name, justify="left" if name == "source" else "right", no_wrap=True)
    return table


def _fact_table(groups: Mapping[str, Sequence[Document]]) -> Table:
    """Facts under their headings, with one set of columns."""
    facts = [fact for group in groups.values() for fact in group]
    columns: dict[str, Callable[[Document], str]] = {}
    if any(fact["rank"] is not None for fact in facts):
        columns["rank"] = lambda fact: number(fact["rank"], 0)
    if any(fact["sources"] for fact in facts):
        columns["source"] = lambda fact: wording.source_line(fact, 28)
    table = _table(next(iter(groups)), *columns)
    for heading, group in groups.items():
        if table.row_count:
            table.add_row(plain(heading, "bold"))
        for fact in group:
            cells = (plain(cell(fact)) for cell in columns.values())
            table.add_row(indented(fact_line(fact)), *cells)
    return table


def _facts(document: Document, indices: Sequence[int]) -> list[Document]:
    return [document["evidence"][index] for index in wording.walking_order(document, indices)]


def _verdict(document: Document) -> Lines:
    verdict = document["verdict"]
    answer = document["answer"].strip() or "(no answer)"
    yield _labelled([("Q", plain(document["question"])), ("A", plain(answer, "bold"))])
    yield Text()
    yield Text.assemble(
        plain(verdict, f"bold {_VERDICT_STYLES.get(verdict, 'yellow')}"),
        plain(f": {document['proof']['reason']}"),
    )
    for caution in wording.cautions(document):
        yield plain(caution, "yellow")


def _proof(document: Document) -> Lines:
    sufficient, proof = document["sufficient"], document["proof"]
    if reason := wording.why_no_proof(document):
        yield plain(f"No proof. {reason}")
        return
    if sufficient is None:
        yield plain(f"No sufficient set. {wording.why_unknown(document, 'sufficient')}")
    elif sufficient:
        groups = {wording.sufficient_heading(document): _facts(document, sufficient)}
        if document["linking"]:
            groups["Linked to the question by"] = _facts(document, document["linking"])
        yield _fact_table(groups)
        if proof["sufficient_minimality"] == "cut_short":
            yield indented(wording.MINIMALITY["cut_short"], "dim")
    yield from _removal(document)
    if proof["answer_without_facts"] is not None:
        answer = wording.quoted(proof["answer_without_facts"])
        yield plain(wording.sentence(f"With no facts at all, the model says {answer}"), "dim")


def _removal(document: Document) -> Lines:
    necessary, proof = document["necessary"], document["proof"]
    if necessary is None:
        yield plain(f"No necessary set. {wording.why_unknown(document, 'necessary')}", "dim")
    if not necessary:
        return
    answer = proof["answer_without_necessary"]
    change = "changes" if answer is None else f"becomes {wording.quoted(answer)}"
    facts = _facts(document, necessary)
    if len(facts) == 1:
        fact = fact_line(facts[0]).strip("“”")
        yield plain(wording.sentence(f"Remove “{fact}” and the answer {change}"))
    else:
        yield plain(f"Remove these {len(facts)} facts and the answer {change}:")
        yield from (indented(fact_line(fact)) for fact in facts)
    if proof["necessary_minimality"] == "cut_short":
        yield indented(wording.MINIMALITY["cut_short"], "dim")


def _spans(document: Document) -> Lines:
    spans = document["spans"]
    if len(spans) < 2:  # One span is the whole answer, which the proof has covered.
        return
    yield plain("Parts of the answer", "bold")
    for span in spans:
        yield indented(f"“{wording.shorten(span['text'], 150)}”")
        if span["facts"] is None:
            yield indented(indented("support not known", "dim"))
        elif not span["facts"]:
            yield indented(indented("no fact supports this", "yellow"))
        for index in (span["facts"] or [])[:2]:
            yield indented(indented(f"from {fact_line(document['evidence'][index])}", "dim"))


def _citations(document: Document) -> Lines:
    if document["citations"]:
        yield plain("Citations", "bold")
    for citation in document["citations"]:
        yield indented(f"{citation['marker']} {wording.citation_finding(citation)}")


def _analyses(document: Document) -> Lines:
    for number_shown, card in enumerate(deep.cards(document)):
        yield from [Text()] if number_shown else []
        yield from _card(card)
    for reason, names in deep.not_run(document).items():
        yield plain(f"Not run: {', '.join(names)}. {reason}", "dim")


def _card(card: Card) -> Lines:
    yield Text.assemble(plain(card.title, "bold"), plain(f" ({card.status})", "dim"))
    if card.formula:
        yield indented(card.formula, "bold")
    for line in card.lines:
        if line.words:
            said = (
                w if isinstance(w, str) else wording.quoted(wording.shorten(w.answer, 160))
                for w in line.words
            )
            yield indented("".join(said))
        yield from (
            indented(indented(f"{item.mark}  {item.label}".lstrip())) for item in line.items
        )
        if line.note:
            yield indented(indented(line.note, "dim") if line.words else line.note, "dim")
    if card.unexplored:
        yield indented(card.unexplored, "dim")


def _influence(document: Document) -> Lines:
    scores = document["levels"]["edge"]
    if scores is None:
        yield plain(f"No scores. {wording.why_unknown(document, 'levels.edge')}", "dim")
        return
    units = wording.strongest(scores["units"])[:_MOST_ROWS]
    units = [unit for unit in units if round(unit["influence"], 2)]
    if not units:
        yield plain("No fact has any influence on the answer.")
        return
    if warning := wording.score_warning(document):
        yield plain(warning, "yellow")
    ranked = any(fact["rank"] is not None for fact in document["evidence"])
    heading = f"Most influence ({wording.level_status(scores)})"
    table = _table(heading, "influence", *["rank"] * ranked)
    for unit in units:
        fact = document["evidence"][unit["facts"][0]]
        error = f" ±{number(unit['error'])}" if unit["error"] else ""
        value = number(unit["influence"], signed=True) + error
        table.add_row(indented(fact_line(fact)), value, *[number(fact["rank"], 0)] * ranked)
    yield table
    if warning := wording.fit_warning(scores):
        yield indented(warning, "dim")


def _alignment(document: Document) -> Lines:
    if document["levels"]["edge"] is None:
        return
    alignment, levels = document["alignment"], ("edge", "node", "path")
    figures = (f"{wording.LEVELS[level]} {number(alignment[level]['warg'])}" for level in levels)
    yield Text.assemble(("Alignment (WARG)", "bold"), "   ", "   ".join(figures))
    undefined: dict[str, list[str]] = {}
    for level in levels:
        if alignment[level]["warg"] is None:
            reason = wording.why_no_warg(document, level)
            undefined.setdefault(reason, []).append(wording.LEVELS[level])
    for reason, names in undefined.items():
        yield indented(f"{', '.join(names)}: {reason}", "dim")
    if alignment["bridges"]:
        bridges = _facts(document, alignment["bridges"])
        yield _fact_table({"Bridges: in the proof, but ranked low": bridges})


def _left_out(document: Document) -> Lines:
    facts = document["left_out"]
    if facts:
        heading = f"Retrieved, but left out of the prompt ({counted(len(facts), 'fact')})"
        yield _fact_table({heading: facts[:_MOST_ROWS]})
    if len(facts) > _MOST_ROWS:
        yield indented(f"and {len(facts) - _MOST_ROWS} more", "dim")


def _record(document: Document) -> Lines:
    setup = document["setup"]
    cost = f"{wording.cost_line(document)} ({setup['generator']['name']}, {setup['depth']})"
    notes = [("Note", plain(note)) for note in document["notes"]]
    yield _labelled([*notes, ("Cost", plain(cost, "dim"))])


SECTIONS: tuple[Callable[[Document], Lines], ...] = (
    _verdict,
    _proof,
    _spans,
    _citations,
    _analyses,
    _influence,
    _alignment,
    _left_out,
    _record,
)
"""In reading order. A section yields its lines, or none when it has nothing to say."""
