"""How often the checker agrees with a user's own labels."""

import os
import warnings
from collections.abc import Callable, Sequence
from typing import Any, Literal, TypedDict

from graph_store.errors import InputError
from kg_explain.answers.findings import ReadClaim
from kg_explain.answers.labels import Label, Labelled, read_labels
from kg_explain.audits.intervals import Figure, rate
from kg_explain.pipeline.explainer import Explainer
from kg_explain.pipeline.preparing import prepare_trace
from kg_explain.settings import Settings

Outcome = Literal["passed", "flagged", "open"]


class Judged(TypedDict):
    """One labelled statement, and what the checker made of it."""

    place: str
    question: str
    words: str
    label: bool
    outcome: Outcome
    reason: str
    quotes: list[str]


class Calibration(TypedDict):
    """Shares of the labelled statements, with 95 % intervals."""

    checker: str | None
    answers: int
    false_passed: Figure
    true_flagged: Figure
    undecided: Figure
    agreement: Figure
    disagreements: list[Judged]
    checker_tokens: int


def calibrate(
    file: str | os.PathLike[str],
    *,
    progress: Callable[[int, int], None] = lambda done, total: None,
    **options: Any,
) -> Calibration:
    """Check each labelled answer, and count both kinds of error.

    Args:
        file: Traces with `labels`, each with the `words` of a statement and a `label`.
        progress: Told the answers done, and their total.
        **options: The checker's. `labels` gives a chat checker examples. One with the same answer
            or the same evidence as the answer being scored is never among them.

    Example:
        calibrate("labels.jsonl")["false_passed"]
    """
    explainer, notices = Explainer(Settings.of(**options | {"depth": "read"})), list[str]()
    answers, examples = read_labels(file, notices).answers, explainer.labels
    for notice in notices[:1]:
        warnings.warn(
            notice + f" So were {len(notices) - 1} more." * (len(notices) > 1), stacklevel=2
        )
    if not answers:
        raise InputError(f"{file} holds no label that is true or false. Add some.")
    judged, tokens, checker = list[Judged](), 0, None
    for done, answer in enumerate(answers):
        progress(done, len(answers))
        explainer.own_labels = examples and examples.without(answer)
        reader = prepare_trace(explainer, answer.trace).reader
        claims = reader.read(answer.trace.answer or "").claims
        judged += [_judged(answer, label, claims) for label in answer.labels]
        tokens, checker = tokens + sum(reader.checker.usage), reader.checker.setup or checker
    wrong = [j for j in judged if j["outcome"] == ("flagged" if j["label"] else "passed")]
    return Calibration(
        checker=checker.name if checker else None,
        answers=len(answers),
        false_passed=rate(j["outcome"] == "passed" for j in judged if not j["label"]),
        true_flagged=rate(j["outcome"] == "flagged" for j in judged if j["label"]),
        undecided=rate(j["outcome"] == "open" for j in judged),
        agreement=rate(j["outcome"] == ("passed" if j["label"] else "flagged") for j in judged),
        disagreements=sorted(wrong, key=lambda j: j["label"]),
        checker_tokens=tokens,
    )


def _judged(answer: Labelled, label: Label, claims: Sequence[ReadClaim]) -> Judged:
    """A statement is flagged if any of its claims is, and passed only if they all are."""
    own = [claim for claim in claims if claim.start < label.end and label.start < claim.end]
    # A claim that also holds false words is rightly flagged, whatever these words are.
    false = [other for other in answer.labels if not other.is_true and label.is_true]
    fair = [c for c in own if not any(c.start < n.end and n.start < c.end for n in false)]
    flagged = [claim.finding for claim in fair if claim.finding.holds is False]
    is_passed = bool(own) and all(claim.finding.is_supported for claim in own)
    shown = flagged or [claim.finding for claim in own]
    return Judged(
        place=answer.place,
        question=answer.trace.question,
        words=label.words,
        label=label.is_true,
        outcome="flagged" if flagged else "passed" if is_passed else "open",
        reason=" ".join(f"{f.verdict.capitalize()}. {f.reason}".strip() for f in shown[:1]),
        quotes=[excerpt.text for finding in shown for excerpt in finding.excerpts][:3],
    )
