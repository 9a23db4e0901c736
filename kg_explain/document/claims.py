"""What the proof rests on, and what is known of the answer's parts."""

from typing import Literal

from kg_explain.document.part import Indices, Part, Status

Verdict = Literal["grounded", "shortcut", "memory", "abstained", "unstable", "undetermined"]
Minimality = Literal["minimum", "1-minimal", "cut_short"]
"""No smaller set works; no single fact can be spared; or the budget ended before either."""


class Noise(Part):
    """How often an unchanged prompt gave another answer."""

    repeats: int
    changed: int


class Proof(Part):
    """The detail behind `verdict`, `sufficient`, `necessary` and `linking`."""

    reason: str
    """The verdict in plain words."""
    sufficient_minimality: Minimality | None = None
    necessary_minimality: Minimality | None = None
    answer_without_necessary: str | None = None
    answer_without_facts: str | None = None
    connection_tested: bool = False
    """False where no path could be looked for: yes or no, counts, plain passages."""
    noise: Noise | None = None
    """Null when the generator is deterministic, or nothing was repeated."""
    logged_answer: str | None = None
    """The answer that the user's system logged, if any."""
    regenerated_answer: str | None = None
    """What came back instead, when the logged answer did not."""


class Span(Part):
    """A sentence or chosen part of the answer, and the facts that support it."""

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
