"""An explanation for pandas and for shap."""

from dataclasses import asdict
from typing import TYPE_CHECKING

from graph_store.errors import InputError
from kg_explain.document.claims import FLAGGED
from kg_explain.document.fields import ExplanationFields
from kg_explain.document.scores import Levels, LevelScores

if TYPE_CHECKING:
    import pandas
    import shap

_EVIDENCE_COLUMNS = ["subject", "predicate", "object", "text", "rank", "relevance", "influence"]
_CLAIM_COLUMNS = [
    *("text", "statement", "start", "end", "main", "verdict", "flagged", "reason"),
    *("by_user", "basis", "facts", "quotes", "warnings"),
]
_PROOF_COLUMNS = ["sufficient", "linking", "necessary"]
_SCORE_COLUMNS = ["error", "leave_one_out", "attribution", "role", "reliance"]


def to_frame(explanation: ExplanationFields, level: str) -> "pandas.DataFrame":
    """One row a unit. The table of edges exists at every depth, and marks the proof."""
    import pandas

    if level == "claim":
        claims = [
            claim.model_dump(include=set(_CLAIM_COLUMNS))
            | {"flagged": claim.verdict in FLAGGED}
            | {"warnings": None if claim.warnings is None else [w.kind for w in claim.warnings]}
            for claim in explanation.claims
        ]
        return pandas.DataFrame(claims, columns=_CLAIM_COLUMNS)
    if level != "edge":
        return pandas.DataFrame([unit.model_dump() for unit in _scores(explanation, level).units])
    edges = explanation.levels.edge
    rows = [
        {
            **(edges.units[index].model_dump() if edges else {}),
            **asdict(evidence),
            **{name: index in (getattr(explanation, name) or ()) for name in _PROOF_COLUMNS},
            "sources": [source.document for source in evidence.sources],
        }
        for index, evidence in enumerate(explanation.evidence)
    ]
    columns = [*_EVIDENCE_COLUMNS, *_SCORE_COLUMNS, *_PROOF_COLUMNS, "sources"]
    return pandas.DataFrame(rows, columns=columns)


def to_shap(explanation: ExplanationFields, level: str) -> "shap.Explanation":
    """The base value is set so that the values lead up to the value with every fact."""
    import numpy as np
    import shap

    units = _scores(explanation, level).units
    values = np.array([unit.influence_or_reliance if unit.is_known else np.nan for unit in units])
    everything = list(range(len(explanation.evidence)))
    scored = (e.log_prob for e in explanation.ledger.entries if e.facts == everything)
    whole = next(scored, None) if explanation.levels.value == "log_probability" else 1.0
    return shap.Explanation(
        values=values,
        base_values=(whole or 0.0) - float(np.nansum(values)),
        # matplotlib would read text between dollar signs as mathematics.
        feature_names=[unit.label.replace("$", r"\$") for unit in units],
    )


def _scores(explanation: ExplanationFields, level: str) -> LevelScores:
    names = [name for name in Levels.model_fields if name != "value"]
    if level not in names:
        raise InputError(f"There is no level {level!r}. Choose from {', '.join(names)}.")
    scores: LevelScores | None = getattr(explanation.levels, level)
    if scores is None:
        reason = explanation.unknown.get(f"levels.{level}", "")
        raise InputError(f"This explanation has no {level} influence. {reason}")
    return scores
