"""What `summary.json` holds, and `kg_explain.audit` returns."""

from typing import Any, Literal, TypedDict

from kg_explain.audits.context_rule import ContextCut
from kg_explain.audits.intervals import Figure

SuspectBasis = Literal["wrong_answers", "disagreement"]


class Quoted(TypedDict):
    source: str
    quote: str


class Copy(Quoted):
    """Another source that repeats a suspect's words, and in how many answers."""

    answers: int


class Denial(Quoted):
    triple: list[str] | None


class SuspectFact(TypedDict):
    """One statement of a suspect, with the questions that it spoils and the words against it."""

    quote: str
    triple: list[str] | None
    questions: list[str]
    denials: list[Denial]


class Suspect(TypedDict):
    """A source whose answers are wrong, or disputed, more often than the others'."""

    source: str
    answers: int
    faults: int
    other_answers: int
    other_faults: int
    questions: list[str]
    facts: list[SuspectFact]
    copies: list[Copy]
    denied_by: list[str]
    inseparable_from: list[str]
    basis: SuspectBasis
    p_value: float
    correct_answers_denied: int
    command: str
    """The command that replays the audit without it."""


class Advice(TypedDict):
    """One thing to change. `examples` are ids of questions."""

    title: str
    evidence: str
    advice: str
    command: str | None
    questions: int
    examples: list[str]


class AccuracySplit(TypedDict):
    """Accuracy above and below the median of a score."""

    median: float | None
    high: Figure
    low: Figure
    ratio: float | None


class UsageCounts(TypedDict):
    """For a fact, entity, relation or source: the questions that each list of `Usage` holds."""

    label: str
    retrieved: int
    used: int
    answers: int
    sole: int
    unknown: int
    critical: int
    wrong: int
    bridge: int


class Slice(TypedDict):
    """The figures of one day, or of one value of a field."""

    runs: int
    unsupported_claims: Figure
    """The share of claims that are unsupported or contradicted."""
    supported_claims: Figure
    warnings: Figure
    """The share of answers that have a warning."""
    accuracy: Figure


class FlaggedClaim(TypedDict):
    """A claim that is unsupported or contradicted, and the ids of the answers that make it."""

    statement: str
    verdict: str
    reason: str
    questions: list[str]


class Summary(TypedDict):
    format_version: int
    questions: int
    completed: int
    failed: int
    calls: int
    settings: dict[str, Any]
    accuracy: Figure
    verdicts: dict[str, Figure]
    claims: dict[str, Figure]
    supported_claims: Figure
    stages: dict[str, Figure]
    warnings: dict[str, Figure]
    """For each kind, the share of answers that have it."""
    empty_results: dict[str, Figure]
    """For each tool, the share of its calls that returned nothing."""
    right_for_a_wrong_reason: Figure
    measures: dict[str, Figure]
    warg: dict[str, Figure]
    wasted_retrieval: Figure
    noise_distraction: Figure
    accuracy_by: dict[str, AccuracySplit]
    days: dict[str, Slice]
    slices: dict[str, Slice]
    flagged_claims: list[FlaggedClaim]
    suspects: list[Suspect]
    findings: list[Advice]
    context: ContextCut | None
    graph: dict[str, dict[str, list[UsageCounts]]]
