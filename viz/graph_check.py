"""A graph's findings: as one offline page, and in the terminal."""

from collections.abc import Iterator
from typing import Any

from rich.console import Group, RenderableType

from viz.cards import Card, Item, Line, percent
from viz.graph import Mark, Mode, Node, drawing, subgraph_of
from viz.shell import render_page
from viz.terminal_cards import warning_lines
from viz.terminal_text import indented, labelled, plain
from viz.warnings import NAMES, warning_card, with_words
from viz.wording import Document, counted, fact_line

_ON_PAGE, _IN_TERMINAL, _NAMED = 50, 10, 5
_FIXES = {"remove": "remove the fact", "reverse": "turn the edge round"}
_AT_ISSUE = Mark("orange", 0.7)


def check_page(report: Document) -> str:
    """The counts, then each finding with its neighbourhood beside its passage."""
    shown = report["findings"][:_ON_PAGE]
    findings = [(finding_card(finding), {"graph": _neighbourhood(finding)}) for finding in shown]
    return render_page(
        "graph_check.html",
        more_assets=("graph-check.css",),
        report=report,
        coverage=list(_coverage(report)),
        findings=findings,
    )


def check_view(report: Document) -> RenderableType:
    """The counts, then the first findings."""
    counts = ", ".join(f"{n:,} {NAMES[kind].lower()}" for kind, n in report["counts"].items())
    rows = [
        ("Findings", plain(counts or "none", "bold")),
        ("Coverage", plain(" ".join(_coverage(report)))),
    ]
    parts: list[RenderableType] = [
        labelled([*rows, *(("Note", plain(n)) for n in report["notes"])])
    ]
    for number, finding in enumerate(report["findings"][:_IN_TERMINAL], 1):
        first, *rest = warning_lines(finding_card(finding))
        parts += [plain(f"\n{number}. {first.plain}", "yellow"), *map(indented, rest)]
    if more := len(report["findings"][_IN_TERMINAL:]):
        parts.append(plain(f"\n{counted(more, 'more finding')}: see --html or --json.", "dim"))
    return Group(*parts)


def finding_card(finding: Document) -> Card:
    """A warning's card, with the answers that it touches and its fix."""
    facts = enumerate(finding["facts"])
    card = warning_card(finding, [with_words(Item(fact_line(f), [at], f)) for at, f in facts])
    after = []
    if answers := finding["answers"]:
        named = ", ".join(answers[:_NAMED]) + ", …" * bool(answers[_NAMED:])
        after.append(f"It touches {counted(len(answers), 'answer')} of the audit: {named}.")
    if finding["fix"]:
        merge = (
            "merge {1[label]} into {0[label]}".format(*finding["entities"])
            if finding["entities"]
            else ""
        )
        after.append(f"Proposed fix: {merge or _FIXES[finding['fix']]}.")
    return Card(card.title, card.status, [*card.lines, *(Line([text]) for text in after)])


def _coverage(report: Document) -> Iterator[str]:
    seen = report["checked"]
    facts, judged = counted(seen["facts"], "fact"), seen["read"] - seen["undetermined"]
    yield f"Conflicts, duplicates, expiry and lost sources were looked for in {facts}."
    yield f"Checked against their passages: {judged:,} ({percent(seen['share'])})."
    unchecked = {
        "with no passage": seen["facts"] - seen["with_passages"],
        "in prose that needs a chat checker (--checker-url)": seen["with_passages"]
        - seen["readable"],
        "past --limit": seen["readable"] - seen["read"],
        "with no verdict from the checker": seen["undetermined"],
    }
    if listed := [f"{count:,} {why}" for why, count in unchecked.items() if count]:
        yield f"Unchecked: {', '.join(listed)}."


def _neighbourhood(finding: Document) -> dict[str, Any]:
    nodes, links = subgraph_of([*finding["facts"], *finding["around"]])
    # Two that may be one stand side by side, with their neighbours after them.
    twins = {e["id"]: Node(e["id"], e["label"], "question") for e in finding["entities"]}
    nodes = [*twins.values(), *(node for node in nodes if node.id not in twins)]
    facts = dict.fromkeys(range(len(finding["facts"])), _AT_ISSUE)
    marked = dict.fromkeys(twins, _AT_ISSUE)
    caption = "What is at issue is orange. Some of the facts around it are grey."
    return drawing(nodes, links, [Mode("The finding", caption, (), facts, marked)])
