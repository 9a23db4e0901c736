"""An audit as one offline page, whose rows open the pages beside it."""

from collections.abc import Mapping, Sequence
from typing import Any

from viz import audit_context, audit_wording
from viz.graph import Mark, Mode, Tone, drawing, subgraph_of
from viz.shell import render_page
from viz.trend import trend_plot
from viz.wording import TONES, opening, plain

_SHOWN_COLUMNS = (
    "id", "question", "answer", "gold_answers", "correct", "verdict", "stage", "flag", "error",
    "warg_edge", "key", "warnings", "flagged_claim",
)  # fmt: skip
_MODES: tuple[tuple[str, Tone, str, str], ...] = (
    ("answers", "blue", "Relied on", "The thicker the line, the more answers rest on the fact."),
    ("critical", "orange", "Single points", "Removing this fact alone changes answers."),
    ("wrong", "red", "Wrong answers", "Facts that wrong answers rest on."),
    ("bridge", "green", "Bridges", "Facts that proofs need and the retriever ranks low."),
    (
        "idle",
        "purple",
        "Not relied on",
        "Facts that were often retrieved, and that no claim rests on.",
    ),
)


def audit_page(
    report: Mapping[str, Any], *, has_folder: bool = False, pages: Mapping[str, str] | None = None
) -> str:
    """Tables are drawn by the browser a page at a time, so their size does not slow it.

    The questions' pages lie beside it if it `has_folder`. Otherwise `pages` holds them, packed.
    """
    rows = [dict(zip(report["columns"], row, strict=True)) for row in report["rows"]]
    tables = {
        "columns": (*_SHOWN_COLUMNS, "main_claim", "opening"),
        "rows": [
            [
                *(row[name] for name in _SHOWN_COLUMNS),
                plain(row["main_claim"] or ""),
                opening(row["answer"] or ""),
            ]
            for row in rows
        ],
        "pages": None if has_folder else pages or {},
        "flagged": [[c["statement"], c["questions"]] for c in report["summary"]["flagged_claims"]],
        "things": report["things"],
        "stages": audit_wording.stages_of(report["summary"]),
        "flags": {flag or "": words for flag, words in audit_wording.FLAGS.items()},
        "is_whole": report["is_whole"],
        "tones": TONES,
        "drawn": [fact["label"] for fact in report["drawn"]],
        "examples": [finding["examples"] for finding in report["summary"]["findings"]],
        "suspects": [[s["source"], s["questions"]] for s in report["summary"]["suspects"]],
        "graph": _usage_graph(report["drawn"]) if report["drawn"] else None,
    }
    return render_page(
        "audit.html",
        more_assets=("audit.css", "suspects.css", "outcome.css", "audit.js"),
        has_folder=has_folder,
        report=report,
        trend=trend_plot(report["summary"]["days"]),
        summary=report["summary"],
        tables=tables,
        audit_context=audit_context,
    )


def _usage_graph(facts: Sequence[Mapping[str, Any]]) -> dict[str, Any]:
    nodes, links = subgraph_of(facts)
    counts = [
        {**fact, "idle": 0 if fact["used"] or fact["unknown"] else fact["retrieved"]}
        for fact in facts
    ]
    modes = []
    for column, tone, name, caption in _MODES:
        most = max(fact[column] for fact in counts)
        marks = {
            i: Mark(tone, fact[column] / most) for i, fact in enumerate(counts) if fact[column]
        }
        legend = [(Mark(tone, 1), f"{most:,} of the questions"), (Mark(), "none")]
        if marks:
            modes.append(Mode(name, caption, legend, marks))
    return drawing(nodes, links, modes)
