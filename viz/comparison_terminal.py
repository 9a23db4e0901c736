"""Two audits side by side, in the terminal."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from rich.console import Group, RenderableType
from rich.table import Table
from rich.text import Text

from viz.audit_wording import (
    METRICS,
    MOVES,
    is_clear,
    standing,
    value,
    why_not_evidence,
    with_interval,
)
from viz.terminal_text import Lines, indented, labelled, plain
from viz.wording import shorten

_QUESTIONS, _ITEMS = 10, 2


def comparison_view(comparison: Mapping[str, Any]) -> RenderableType:
    """What differs in the settings, each metric's change, and why each question moved."""
    unpaired = comparison["only_before"], comparison["only_after"]
    left = "; {} of A and {} of B have no partner".format(*unpaired) if any(unpaired) else ""
    parts: list[RenderableType] = [Text(f"{comparison['paired']:,} questions in both{left}.")]
    for name, (old, new) in comparison["settings"].items():
        parts.append(plain(f"{name}: {shorten(str(old), 50)} -> {shorten(str(new), 50)}"))
    parts += [plain(f"Note: {note}") for note in comparison["notes"]]
    table = Table("", "A", "B", "change (95 % interval)", box=None, pad_edge=False)
    for name, figures in comparison["metrics"].items():
        change = figures["change"]
        cells = (
            value(figures["before"]),
            value(figures["after"]),
            with_interval(change, signed=True),
        )
        table.add_row(METRICS[name], *cells, style="bold" if is_clear(change) else None)
    parts += ["", table]
    for name, heading in MOVES.items():
        if comparison[name] or name != "changed":
            parts += _moved(heading, comparison[name])
    return Group(*parts)


def _moved(heading: str, pairs: Sequence[Mapping[str, Any]]) -> Lines:
    yield Text(f"\n{heading}: {len(pairs)}", style="bold")
    for pair in pairs[:_QUESTIONS]:
        yield indented(f"{shorten(pair['id'], 20)}  {shorten(pair['question'], 90)}")
        yield indented(indented(labelled([(name, plain(text)) for name, text in _rows(pair)])))
    if len(pairs) > _QUESTIONS:
        yield Text(f"  and {len(pairs) - _QUESTIONS} more: see --html or --csv")


def _rows(pair: Mapping[str, Any]) -> Iterator[tuple[str, str]]:
    sides = pair["before"], pair["after"]
    yield "answer", " -> ".join(shorten(side["main_claim"], 200) or "nothing" for side in sides)
    yield "outcome", " -> ".join(map(standing, sides))
    for name, label in (("claims_gone", "claim went"), ("claims_new", "claim came")):
        yield from _few(label, [shorten(claim["claim"], 120) for claim in pair[name]])
    for name, label in (("facts_gone", "fact went"), ("facts_new", "fact came")):
        yield from _few(label, [_fact(fact) for fact in pair[name]])
    if reason := why_not_evidence(pair):
        yield "why", reason


def _fact(fact: Mapping[str, Any]) -> str:
    sources = f"  ({shorten(', '.join(fact['sources']), 40)})" if fact["sources"] else ""
    return shorten(fact["text"], 120) + sources


def _few(label: str, lines: Sequence[str]) -> Iterator[tuple[str, str]]:
    yield from ((label, line) for line in lines[:_ITEMS])
    if len(lines) > _ITEMS:
        yield "", f"and {len(lines) - _ITEMS} more"
