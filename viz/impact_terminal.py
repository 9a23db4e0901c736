"""What a change does to an audit's answers, in the terminal."""

from collections.abc import Iterator, Mapping
from typing import Any

from rich.console import Group, RenderableType
from rich.text import Text

from viz.audit_wording import LOST, impact_counts, impact_groups, impact_title, lost_claim
from viz.terminal_text import Lines, indented, labelled, plain
from viz.wording import counted, shorten

_QUESTIONS = 8


def impact_view(impact: Mapping[str, Any]) -> RenderableType:
    """The counts, the answers that moved, then what could not be seen."""
    parts: list[RenderableType] = [
        plain(impact_title(impact), "bold"),
        plain(impact_counts(impact)),
    ]
    for heading, questions in impact_groups(impact):
        parts.append(Text(f"\n{heading}: {len(questions)}", style="bold"))
        for question in questions[:_QUESTIONS]:
            parts += _question(question, heading)
        if len(questions) > _QUESTIONS:
            parts.append(Text(f"  and {len(questions) - _QUESTIONS} more: see --html or --json"))
    if impact["asked_model"]:
        cost = f"{counted(impact['calls'], 'call')} and {counted(impact['tokens'], 'token')}"
        parts.append(Text(f"\nThis run took {cost}."))
    parts += [plain(f"\nNote: {note}") for note in impact["notes"]]
    return Group(*parts)


def _question(question: Mapping[str, Any], heading: str) -> Lines:
    yield indented(f"{shorten(question['id'], 20)}  {shorten(question['question'], 90)}")
    rows = [(label, plain(shorten(text, 200))) for label, text in _rows(question, heading)]
    yield indented(indented(labelled(rows)))


def _rows(question: Mapping[str, Any], heading: str) -> Iterator[tuple[str, str]]:
    if heading != LOST:
        sides = (side for side in ("before", "after") if question[side])
        yield from ((side, question[side]["main_claim"] or "nothing") for side in sides)
    if question["outcome"] == "untested":
        yield "why", question["reason"]
    yield from (("side claim", lost_claim(claim)) for claim in question["lost_claims"])
