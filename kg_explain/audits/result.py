"""What an audit keeps of each question, beside its explanation."""

from typing import Literal

from kg_explain.document.part import Part
from kg_explain.document.proof import Verdict
from kg_explain.document.scores import LevelAlignment

Stage = Literal[
    "not_in_graph",
    "not_retrieved",
    "cut_from_prompt",
    "retrieved_but_ignored",
    "followed_wrong_fact",
    "answered_from_memory",
]


class Measures(Part):
    """The six measures, two of them in parts. Null where the question lacks what one needs."""

    retrieval_failure: float | None = None
    prompt_fragility: float | None = None
    answer_change: float | None = None
    generation_anomaly: float | None = None
    confidence: float | None = None
    standard_anomaly: float | None = None
    exact_match: float | None = None
    token_f1: float | None = None
    rouge_l: float | None = None
    topic_relevance: float | None = None


class FactUse(Part):
    """One fact in one prompt."""

    id: str
    subject: str
    predicate: str
    object: str
    subject_id: str
    object_id: str
    kind: str
    sources: list[str]
    rank: int | None
    in_proof: bool
    used: bool
    """In the proof, or among the facts with the most influence."""
    critical: bool
    """Removing it alone was seen to change the answer."""
    bridge: bool


class Result(Part):
    """One question's outcome. With an `error`, nothing else is known."""

    id: str
    key: str
    question: str
    gold_answers: list[str] = []
    error: str | None = None
    answer: str | None = None
    verdict: Verdict | None = None
    correct: bool | None = None
    stage: Stage | None = None
    """Where a wrong answer went wrong."""
    flag: Literal["memory", "shortcut"] | None = None
    """Why a correct answer should not be trusted."""
    measures: Measures = Measures()
    alignment: dict[str, LevelAlignment] = {}
    proof_rank: int | None = None
    """The retriever's lowest rank among the facts of the proof."""
    gold_rank: int | None = None
    """How far down the ranking one must go to hold the gold facts, or to reach a gold answer."""
    left_out: int = 0
    prompt_cut: bool = False
    """Whether the server was seen to read only part of the prompt."""
    out_of_budget: bool = False
    calls: int = 0
    facts: list[FactUse] = []
