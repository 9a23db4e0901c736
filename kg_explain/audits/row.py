"""One question as a flat row: the columns of `questions.csv`."""

from typing import NamedTuple

from kg_explain.audits.result import Result
from kg_explain.document.claims import STATED
from kg_explain.document.scores import LevelAlignment


class Row(NamedTuple):
    """Small enough to hold for every question of a large audit."""

    id: str
    question: str
    answer: str | None
    gold_answers: str
    correct: bool | None
    verdict: str | None
    stage: str | None
    flag: str | None
    error: str | None
    retrieval_failure: float | None
    prompt_fragility: float | None
    answer_change: float | None
    generation_anomaly: float | None
    confidence: float | None
    standard_anomaly: float | None
    exact_match: float | None
    token_f1: float | None
    rouge_l: float | None
    topic_relevance: float | None
    warg_edge: float | None
    warg_node: float | None
    warg_path: float | None
    warg_relation: float | None
    warg_source: float | None
    pearson: float | None
    spearman: float | None
    wasted_retrieval: bool | None
    noise_distraction: bool | None
    chance: float | None
    proof_rank: int | None
    gold_rank: int | None
    facts: int
    left_out: int
    calls: int
    key: str
    prompt_cut: bool
    out_of_budget: bool
    main_claim: str | None
    claims: int
    supported_claims: int
    gold_hops: int | None
    cuts: str
    weak_retrieval: bool
    stage_note: str
    warnings: str | None
    without_context: bool
    flagged_claim: str | None
    """The first claim that is unsupported or contradicted."""
    trace_id: str | None
    time: str | None

    @property
    def supported_share(self) -> float | None:
        """The share of the answer's claims that the evidence states."""
        return self.supported_claims / self.claims if self.claims else None


def row_of(result: Result) -> Row:
    """Flatten a result. Agreement other than WARG is that of the edges."""
    edge = result.alignment.get("edge", LevelAlignment())
    cells = {
        **dict(edge),
        **dict(result),
        **dict(result.measures),
        **{f"warg_{level}": alignment.warg for level, alignment in result.alignment.items()},
        "gold_answers": " | ".join(result.gold_answers),
        "facts": len(result.facts),
        "main_claim": result.main_claim,
        "claims": len(result.claims),
        "supported_claims": sum(claim.verdict in STATED for claim in result.claims),
        "warnings": None if result.warnings is None else " ".join(result.warnings),
        "flagged_claim": next((c.statement for c in result.claims if c.is_flagged), None),
        "trace_id": result.logged.trace_id,
        "time": result.logged.time,
        "cuts": " ".join(result.cuts),
    }
    values = (cells.get(name) for name in Row._fields)
    return Row._make(round(value, 6) if isinstance(value, float) else value for value in values)
