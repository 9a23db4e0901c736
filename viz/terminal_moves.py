"""A comparison of two audits, or the impact of a change, in the terminal."""

from rich.console import Group, RenderableType
from rich.table import Table
from rich.text import Text

from viz import moves
from viz.audit_wording import METRICS, is_clear, value, with_interval
from viz.terminal_cards import card_lines
from viz.terminal_text import Lines, indented, plain
from viz.wording import Document, counted

_MOST_QUESTIONS = 8


def comparison_view(comparison: Document) -> RenderableType:
    """What differs in the settings, each metric's change, and why each question moved."""
    table = Table("", "A", "B", "change (95 % interval)", box=None, pad_edge=False)
    for name, figures in comparison["metrics"].items():
        before, after, change = (figures[key] for key in ("before", "after", "change"))
        cells = value(before), value(after), with_interval(change, signed=True)
        table.add_row(METRICS[name], *cells, style="bold" if is_clear(change) else None)
    groups: moves.Groups = {"Broken": [], "Fixed": [], **moves.compared_moves(comparison)}
    return Group(
        Text(f"{counted(comparison['paired'], 'question')} in both."),
        *map(plain, moves.comparison_notes(comparison)),
        *(plain(f"Note: {note}") for note in comparison["notes"]),
        Text(),
        table,
        *_groups(groups, "--html or --csv"),
    )


def impact_view(impact: Document) -> RenderableType:
    """The counts, the answers that moved, then what could not be seen."""
    cost = f"{counted(impact['calls'], 'call')} and {counted(impact['tokens'], 'token')}"
    return Group(
        plain(moves.impact_title(impact), "bold"),
        plain(moves.impact_counts(impact)),
        *_groups(moves.impact_moves(impact), "--html or --json"),
        *([Text(f"\nThis run took {cost}.")] if impact["asked_model"] else []),
        *(plain(f"\nNote: {note}") for note in impact["notes"]),
    )


def _groups(groups: moves.Groups, outputs: str) -> Lines:
    for heading, cards in groups.items():
        yield Text(f"\n{heading}: {len(cards)}", style="bold")
        yield from (indented(line) for card in cards[:_MOST_QUESTIONS] for line in card_lines(card))
        if len(cards) > _MOST_QUESTIONS:
            yield Text(f"  and {len(cards) - _MOST_QUESTIONS} more: see {outputs}")
