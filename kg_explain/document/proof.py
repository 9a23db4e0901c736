"""What the proof rests on, and what is known of the answer's parts."""

from typing import Literal

from kg_explain.document.part import Indices, Part
from perturb.vocabulary import HopOutcome, Minimality, ProofVerdict, Status

Verdict = Literal[ProofVerdict, "supported", "unsupported"]


class Noise(Part):
    """How often an unchanged prompt gave another answer."""

    repeats: int
    changed: int


class HopTest(Part):
    """A hop of the path to the answer, pointed at a made-up entity with a last hop of its own."""

    fact: int
    old: str
    new: str
    """The entity that the hop led to, and the one that it was made to lead to."""
    expected: str
    """The answer that the changed path leads to."""
    context: Indices
    answer: str
    outcome: HopOutcome


class Proof(Part):
    """The detail behind `verdict`, `sufficient`, `necessary` and `linking`."""

    reason: str
    """The verdict in plain words."""
    sufficient_minimality: Minimality | None = None
    necessary_minimality: Minimality | None = None
    answer_with_sufficient: str | None = None
    """What the sufficient facts alone gave, which was taken for the same answer."""
    answer_without_necessary: str | None = None
    answer_without_facts: str | None = None
    connection_tested: bool = False
    """Whether the proof was found to state the answer, or found not to."""
    hop_tests: list[HopTest] = []
    still_stated: str | None = None
    """Words of the prompt, outside the evidence, that state the answer."""
    overlooked: Indices = []
    """When the model refused: facts of the prompt that hold a likely answer."""
    noise: Noise | None = None
    """Null when the generator is deterministic, or nothing was repeated."""
    logged_answer: str | None = None
    """The answer that the user's system logged, if any."""
    regenerated_answer: str | None = None
    """What came back instead, when the logged answer did not."""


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
