"""The workbench's page. Its script fills it from the server, and mounts explanations in it."""

from collections.abc import Mapping
from functools import cache
from importlib.resources import files
from typing import Any

from viz import audit_wording
from viz.shell import ASSETS, render_page, templates

_STYLES = ("workbench/frame.css", "workbench/bench.css", "workbench/many.css")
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
    return frozenset((*ASSETS, *(f"workbench/{file.name}" for file in own)))


@cache
def workbench_page() -> str:
    """The page, which holds no data."""
    return render_page(
        "workbench/page.html",
        assets_at="assets",
        more_assets=_STYLES,
        served=True,
        measures=_MEASURES,
        words=audit_wording,
    )


def comparison_fragment(
    comparison: Mapping[str, Any], before: Mapping[str, str], after: Mapping[str, str]
) -> str:
    """Two audits side by side. `before` and `after` hold each one's `id` and `name`."""
    return templates.get_template("workbench/comparison.html").render(
        comparison=comparison, before=before, after=after, words=audit_wording
    )
