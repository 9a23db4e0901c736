"""The workbench's page. Its script fills it from the server, and mounts explanations in it."""

from collections.abc import Callable, Mapping, Sequence
from functools import cache
from importlib.resources import files
from typing import Any
from urllib.parse import urlencode

from viz.shell import ASSETS, render_page, templates

_STYLES = (
    "changes.css",
    "outcome.css",
    "suspects.css",
    "workbench/frame.css",
    "workbench/bench.css",
    "workbench/many.css",
)
_MEASURES = (
    ("retrieval_failure", "Retrieval failure", "The share of the gold that was not retrieved"),
    ("prompt_fragility", "Prompt fragility", "How far the evidence changes on rephrasing"),
    ("generation_anomaly", "Generation anomaly", "The answer's entities that no used fact holds"),
    ("standard_anomaly", "Standard anomaly", "The graph does not support the gold answer"),
    ("token_f1", "Correctness", "Token F1 against the gold answer; low ranks first"),
    (
        "topic_relevance",
        "Topic relevance",
        "The question's cosine to its evidence; low ranks first",
    ),
)


@cache
def asset_names() -> frozenset[str]:
    """Every asset that the page may ask for."""
    own = (files("viz") / "assets" / "workbench").iterdir()
    return frozenset((*ASSETS, *_STYLES, *(f"workbench/{file.name}" for file in own)))


@cache
def workbench_page() -> str:
    """The page, which holds no data."""
    return render_page(
        "workbench/page.html",
        assets_at="assets",
        more_assets=_STYLES,
        served=True,
        measures=_MEASURES,
    )


def comparison_fragment(comparison: Mapping[str, Any], before: str, after: str) -> str:
    """Two audits side by side, with links into the audits of these ids."""
    return _render("workbench/comparison.html", comparison=comparison, link=_link(before, after))


def impact_fragment(impact: Mapping[str, Any], audit: str) -> str:
    """What a change does to the answers of the audit with this id."""
    return _render("workbench/impact.html", impact=impact, link=_link(audit))


def suspects_fragment(suspects: Sequence[Mapping[str, Any]]) -> str:
    """An audit's suspects, each with a button to try without it."""
    return _render("suspects.html", suspects=suspects, can_try=True)


def findings_fragment(findings: Sequence[Mapping[str, Any]]) -> str:
    """What to change, as an audit's report says it. Empty if nothing stands out."""
    return _render("findings.html", findings=findings, in_report=False) if findings else ""


def outcome_fragment(outcome: Mapping[str, Any]) -> str:
    """How an audit judged one answer."""
    return _render("audit_outcome.html", outcome=outcome)


def _render(template: str, **context: Any) -> str:
    return templates.get_template(template).render(context)


def _link(*audits: str) -> Callable[[str, int], str]:
    return lambda key, side: (
        "#" + urlencode({"view": "question", "e": f"{audits[side]}.{key}", "audit": audits[-1]})
    )
