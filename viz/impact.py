"""What a change does to an audit's answers, as one offline page."""

from collections.abc import Mapping, Sequence
from typing import Any

from viz.graph import Mark, Mode, drawing, subgraph_of
from viz.shell import render_page

_DRAWN = 30
_WORST_FIRST = ("broken", "fixed", "changed", "untested", "lost_side_claims")
_MARKS = {"goes": Mark("red", 0.6), "comes": Mark("green", 0.6), "rests": Mark("blue", 0.4)}
_LEGEND = [
    (_MARKS["goes"], "leaves the prompt"),
    (_MARKS["comes"], "retrieved instead"),
    (_MARKS["rests"], "stays, and an answer rests on it"),
]


def impact_page(impact: Mapping[str, Any]) -> str:
    """The counts, the changed subgraph, then each touched answer before and after."""
    moved = (i for name in _WORST_FIRST for i in impact[name])
    by_id = {question["id"]: question for question in impact["questions"]}
    questions = [by_id[i] for i in dict.fromkeys(moved)]
    facts = _changed_facts(questions)
    drawn = list(facts.values())[:_DRAWN]
    position = {fact["text"]: index for index, (fact, _) in enumerate(drawn)}
    return render_page(
        "impact.html",
        more_assets=("audit.css", "changes.css"),
        impact=impact,
        position=position,
        undrawn=len(facts) - len(drawn),
        data={"graph": _subgraph(drawn) if drawn else None},
    )


def _changed_facts(
    questions: Sequence[Mapping[str, Any]],
) -> dict[str, tuple[Mapping[str, Any], str]]:
    """By text, with what happens to each. Those that answers rest on come first."""
    resting: dict[str, tuple[Mapping[str, Any], str]] = {}
    others: dict[str, tuple[Mapping[str, Any], str]] = {}
    for question in questions:
        moved = {fact["text"]: (fact, "goes") for fact in question["removed"]}
        moved |= {fact["text"]: (fact, "comes") for fact in question["added"]}
        sides = filter(None, (question["before"], question["after"]))
        for fact in (f for side in sides for f in side["rests_on"]):
            if question["outcome"] != "unchanged":
                resting.setdefault(fact["text"], moved.get(fact["text"], (fact, "rests")))
        others |= moved
    return {**resting, **{text: pair for text, pair in others.items() if text not in resting}}


def _subgraph(facts: Sequence[tuple[Mapping[str, Any], str]]) -> dict[str, Any]:
    nodes, links = subgraph_of(fact for fact, _ in facts)
    marks = {index: _MARKS[fate] for index, (_, fate) in enumerate(facts)}
    legend = [(mark, text) for mark, text in _LEGEND if mark in marks.values()]
    mode = Mode("The change", "Choose a fact of an answer below to find it here.", legend, marks)
    return drawing(nodes, links, [mode])
