"""Two audits side by side, question by question."""

import os
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from graph_store.errors import InputError
from graph_store.writers.spreadsheet import write_csv
from kg_explain.audits.differences import differences
from kg_explain.audits.folder import AuditFolder
from kg_explain.audits.intervals import mean, paired_mean, paired_rate, rate
from kg_explain.audits.row import Row, row_of
from kg_explain.pipeline.explainer import Explainer
from kg_explain.settings import Settings

_RATES: dict[str, Callable[[Row], bool | None]] = {
    "accuracy": lambda row: row.correct,
    "grounded": lambda row: row.verdict == "grounded",
    "wasted_retrieval": lambda row: row.wasted_retrieval,
    "noise_distraction": lambda row: row.noise_distraction,
}
_MEANS = (
    "supported_share",
    "token_f1",
    "retrieval_failure",
    "prompt_fragility",
    "generation_anomaly",
    "standard_anomaly",
    "topic_relevance",
    "warg_edge",
    "warg_node",
    "warg_path",
)
_SIDE_BY_SIDE = ("answer", "correct", "verdict", "stage", "main_claim", "key")
_SIDES = ("before", "after")
_OTHER_RELEASE = (
    "Different releases made these audits. Retrieval and the judging of answers may differ for "
    "that reason alone."
)


def compare(before: str | os.PathLike[str], after: str | os.PathLike[str]) -> dict[str, Any]:
    """Compare two audit folders on the questions that both completed.

    Gives `metrics` before, after and their change with paired 95 % intervals; the questions that
    were `fixed` and `broken`, and those whose main claim `changed` otherwise; every pair under
    `questions`, with the claims and facts that went and came; and the `settings` that differ.

    Example:
        compare("before", "after")["broken"]
    """
    folders = AuditFolder(before), AuditFolder(after)
    old, new = (folder.manifest().settings for folder in folders)
    comparison = _compare_rows(*([*map(row_of, folder.results())] for folder in folders))
    if not comparison["paired"]:
        raise InputError(
            f"{before} and {after} completed no question in common. Audit one file twice."
        )
    differing = sorted(name for name in old.keys() & new.keys() if old[name] != new[name])
    changed, notes, checker = [], set(), Explainer(Settings()).checker()
    for pair in comparison["questions"]:
        was, now = (f.result(pair[side]["key"]) for f, side in zip(folders, _SIDES, strict=True))
        if was is None or now is None:
            raise InputError("An audit changed while it was being read. Compare them again.")
        pair |= differences(was, now, checker)
        notes |= {_OTHER_RELEASE} if was.format_version != now.format_version else set()
        if pair["main_claim_differs"] and {was.correct, now.correct} != {True, False}:
            changed.append(pair)
    return {
        "audits": [os.fspath(before), os.fspath(after)],
        "settings": {name: [old[name], new[name]] for name in differing},
        **comparison,
        "changed": changed,
        "notes": sorted(notes),
    }


def _compare_rows(before: Sequence[Row], after: Sequence[Row]) -> dict[str, Any]:
    pairs = _pair(before, after)
    metrics = {name: _rate_change(pairs, read) for name, read in _RATES.items()}
    metrics |= {name: _mean_change(pairs, name) for name in _MEANS}
    questions = [_side_by_side(*pair) for pair in pairs]
    moves = [(q, q["before"]["correct"], q["after"]["correct"]) for q in questions]
    return {
        "paired": len(pairs),
        "only_before": len(before) - len(pairs),
        "only_after": len(after) - len(pairs),
        "metrics": {name: figures for name, figures in metrics.items() if figures["change"]["n"]},
        "fixed": [question for question, was, now in moves if was is False and now],
        "broken": [question for question, was, now in moves if was and now is False],
        "questions": questions,
    }


def write_pairs(comparison: dict[str, Any], path: str | os.PathLike[str]) -> None:
    """Every pair as a row of a spreadsheet."""
    cells = [(side, name) for name in _SIDE_BY_SIDE[:-1] for side in _SIDES]
    header = ["id", "question", *(f"{name}_{side}" for side, name in cells)]
    pairs = comparison["questions"]
    write_csv(path, header, ([q["id"], q["question"], *(q[s][n] for s, n in cells)] for q in pairs))


def _pair(before: Iterable[Row], after: Iterable[Row]) -> list[tuple[Row, Row]]:
    """By the question's text, since ids that are positions shift when a file is edited."""
    waiting: dict[str, list[Row]] = {}
    for row in after:
        if row.error is None:
            waiting.setdefault(row.question, []).append(row)
    pairs = []
    for row in before:
        if row.error is None and (same := waiting.get(row.question)):
            match = next((other for other in same if other.id == row.id), same[0])
            same.remove(match)
            pairs.append((row, match))
    return pairs


def _rate_change(pairs: Sequence[tuple[Row, Row]], read: Callable[[Row], Any]) -> dict[str, Any]:
    known = [(read(a), read(b)) for a, b in pairs if None not in (read(a), read(b))]
    gained, lost = known.count((False, True)), known.count((True, False))
    return {
        "before": rate(was for was, _ in known),
        "after": rate(now for _, now in known),
        "change": paired_rate(gained, lost, len(known)),
    }


def _mean_change(pairs: Sequence[tuple[Row, Row]], name: str) -> dict[str, Any]:
    values = ((getattr(a, name), getattr(b, name)) for a, b in pairs)
    known = [pair for pair in values if None not in pair]
    return {
        "before": mean(was for was, _ in known),
        "after": mean(now for _, now in known),
        "change": paired_mean(now - was for was, now in known),
    }


def _side_by_side(before: Row, after: Row) -> dict[str, Any]:
    sides = {"before": before, "after": after}
    return {
        "id": before.id,
        "question": before.question,
        **{
            side: {name: getattr(row, name) for name in _SIDE_BY_SIDE}
            for side, row in sides.items()
        },
    }
