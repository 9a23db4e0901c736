"""What the proof rests on, and what is known of the answer's parts."""

from dataclasses import dataclass, field
from typing import Literal

from kg_explain.document.part import Indices, Part
from perturb.proofs.details import ProofDetails
from perturb.vocabulary import ProofVerdict, Status

Verdict = Literal[ProofVerdict, "supported", "unsupported"]
Search = Literal["whole_answer", "by_claim"]


@dataclass(frozen=True, kw_only=True)
class ProofRecord(ProofDetails):
    """The detail behind `verdict`, `sufficient`, `necessary` and `linking`."""

    reason: str
    """The verdict in plain words."""
    search: Search | None = None
    """How the answer was tested; null at depth read. With `by_claim`, the verdict follows from the
    claims, and the sets of facts are those of the main claim."""
    overlooked: Indices = field(default_factory=list)
    """When the model refused: facts of the prompt that hold a likely answer."""
    logged_answer: str | None = None
    """The answer that the user's system logged, if any."""
    regenerated_answer: str | None = None
    """What came back instead, when the logged answer did not."""


def search_for(claims: int, *, refuses: bool = False, compares_whole: bool = False) -> Search:
    """How an answer with this many claims is tested.

    A test of sameness that the user chose `compares_whole` answers, and then decides alone.
    """
    return "by_claim" if claims > 1 and not refuses and not compares_whole else "whole_answer"


class Span(Part):
    """A claim or chosen part of the answer, and the facts that support it."""

    text: str
    start: int
    end: int
    facts: Indices | None
    """Strongest first; empty when no fact supports it, null when the budget did not tell."""
    status: Status


class Citation(Part):
    """A reference that the answer makes, checked against the evidence."""

    marker: str
    facts: Indices
    in_context: bool
    influential: bool | None
