"""The figures of a whole audit."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from statistics import fmean, median
from typing import get_args

from kg_explain.audits.accounts import AccountCollector
from kg_explain.audits.blame import find_suspects
from kg_explain.audits.context_rule import stored_context
from kg_explain.audits.findings import rank_findings
from kg_explain.audits.folder import AuditFolder
from kg_explain.audits.intervals import Figure, mean, rate
from kg_explain.audits.manifest import Manifest
from kg_explain.audits.result import AUDIT_VERSION, Measures, Stage
from kg_explain.audits.row import Row, row_of
from kg_explain.audits.shapes import AccuracySplit, Summary
from kg_explain.audits.trends import Trends
from kg_explain.audits.usage import GraphUsage
from kg_explain.document.claims import STATED, ClaimVerdict, WarningKind
from kg_explain.document.proof import Verdict
from kg_explain.pipeline.levels import LEVELS


@dataclass(frozen=True)
class Audit:
    """All that the report, the table and the comparison are made from."""

    summary: Summary
    rows: list[Row]
    usage: GraphUsage
    trends: Trends
    manifest: Manifest


def summarise(folder: AuditFolder) -> Audit:
    """Read a folder's results. Nothing here depends on time or on the order that they came in."""
    manifest, usage = folder.manifest(), GraphUsage()
    rows, trends = list[Row](), Trends(manifest.by)
    cases, claims = AccountCollector(), list[str]()
    were_empty: dict[str, list[bool]] = {}
    for result in folder.results():
        for tool, (empty, calls) in result.tool_calls.items():
            were_empty.setdefault(tool, []).extend(at < empty for at in range(calls))
        trends.add(result)
        usage.add(len(rows), result)
        cases.add(len(rows), result)
        claims += [claim.verdict for claim in result.claims]
        rows.append(row_of(result))
    suspects = find_suspects(cases.listed(), [str(folder.path), *_server_flags(manifest)])
    done = [row for row in rows if row.error is None]
    wrong = [row for row in done if row.correct is False]
    warned = [row.warnings.split() for row in done if row.warnings is not None]
    context = stored_context(folder)
    has_rule = context is not None and context["rule"] is not None
    summary: Summary = {
        "format_version": AUDIT_VERSION,
        "questions": len(manifest.keys),
        "completed": len(done),
        "failed": len(rows) - len(done),
        "calls": sum(row.calls for row in done),
        "settings": manifest.settings,
        "accuracy": rate(row.correct for row in done),
        "verdicts": {name: rate(row.verdict == name for row in done) for name in get_args(Verdict)},
        "claims": {name: rate(v == name for v in claims) for name in get_args(ClaimVerdict)},
        "supported_claims": rate(verdict in STATED for verdict in claims),
        "stages": {name: rate(row.stage == name for row in wrong) for name in get_args(Stage)},
        "warnings": {kind: rate(kind in own for own in warned) for kind in get_args(WarningKind)},
        "empty_results": {tool: rate(were_empty[tool]) for tool in sorted(were_empty)},
        "right_for_a_wrong_reason": rate(bool(row.flag) for row in done if row.correct),
        "measures": {
            name: mean((getattr(r, name) for r in done), -1 if name == "topic_relevance" else 0)
            for name in Measures.model_fields
        },
        "warg": {level: mean(getattr(row, f"warg_{level}") for row in done) for level in LEVELS},
        "wasted_retrieval": _rate_with_chance(done, "wasted_retrieval"),
        "noise_distraction": _rate_with_chance(done, "noise_distraction"),
        "accuracy_by": {
            name: _accuracy_by(done, column)
            for name, column in (("warg", "warg_edge"), ("pearson",) * 2, ("spearman",) * 2)
        },
        "days": trends.days(),
        "slices": trends.slices(),
        "flagged_claims": trends.flagged_claims(),
        "suspects": suspects,
        "findings": rank_findings(rows, usage, suspects, manifest.settings, tried_a_cut=has_rule),
        "context": context,
        "graph": usage.summary(),
    }
    return Audit(summary, rows, usage, trends, manifest)


def _server_flags(manifest: Manifest) -> Iterator[str]:
    """Without its servers, `impact` tests nothing. No address is saved, so a word stands for it."""
    if manifest.settings.get("hosted"):
        yield from ("--base-url", "BASE_URL")
    if manifest.settings.get("hosted_checker"):
        yield from ("--checker-url", "CHECKER_URL")


def _rate_with_chance(rows: Sequence[Row], column: str) -> Figure:
    chances = [row.chance for row in rows if row.chance is not None]
    chance = round(fmean(chances), 6) if chances else None
    return {**rate(getattr(row, column) for row in rows), "chance": chance}


def _accuracy_by(rows: Sequence[Row], column: str) -> AccuracySplit:
    """Accuracy in the upper and lower half of a score. Ties go where they split most evenly."""
    judged = [(getattr(row, column), row.correct) for row in rows if row.correct is not None]
    scored = [(score, correct) for score, correct in judged if score is not None]
    scores = [score for score, _ in scored]
    middle = median(scores) if scores else 0.0
    above, below = sum(s > middle for s in scores), sum(s < middle for s in scores)
    upper = [score > middle or (score == middle and above < below) for score in scores]
    halves = [
        [c for (_, c), up in zip(scored, upper, strict=True) if up == side] for side in (1, 0)
    ]
    high, low = map(rate, halves)
    has_both = high["value"] is not None and low["value"]
    ratio = round((high["value"] or 0) / (low["value"] or 1), 3) if has_both else None
    return {
        "median": round(middle, 6) if scores else None,
        "high": high,
        "low": low,
        "ratio": ratio,
    }
