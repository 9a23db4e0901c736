"""What the JSON of an impact holds, and `kg_explain.impact` returns."""

from typing import Any, Literal, TypedDict

Outcome = Literal["changed", "unchanged", "untested"]
ListedFacts = list[dict[str, Any]]
"""Each is a `FactSummary` as plain data."""


class Change(TypedDict):
    without_sources: list[str]
    without_facts: list[list[str]]
    reversed_facts: list[list[str]]
    merges: list[list[str]]
    graph: str | None


class Answered(TypedDict):
    """An answer before or after the change."""

    answer: str | None
    main_claim: str | None
    correct: bool | None
    rests_on: ListedFacts


class LostClaim(TypedDict):
    """A side claim that loses its support. `still_made` is null where no model was asked."""

    claim: str
    still_made: bool | None


class TouchedQuestion(TypedDict):
    """A question whose prompt changes."""

    id: str
    key: str
    question: str
    gold_answers: list[str]
    outcome: Outcome
    reason: str
    before: Answered
    after: Answered | None
    lost_claims: list[LostClaim]
    removed: ListedFacts
    added: ListedFacts


class Impact(TypedDict):
    """The lists of strings are ids of questions, in the audit's order."""

    format_version: int
    change: Change
    changed: list[str]
    unchanged: list[str]
    untested: list[str]
    fixed: list[str]
    broken: list[str]
    lost_side_claims: list[str]
    touched: int
    asked_model: bool
    retrieved_again: bool
    calls: int
    tokens: int
    notes: list[str]
    questions: list[TouchedQuestion]
