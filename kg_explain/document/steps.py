"""The steps that led to the prompt, and the way from a claim back through them."""

from collections.abc import Sequence
from typing import Literal

from graph_store.facts import Source
from kg_explain.document.part import Indices, Part


class Step(Part):
    """A run of a tool or an earlier model call. Steps are shown numbered from 1."""

    kind: Literal["tool", "model"]
    name: str
    query: str = ""
    """A tool's arguments."""
    facts: Indices
    """What it put in the prompt. A fact's row number is its place here, from 1."""
    claims: list[int]
    """The claims that its facts state, or lead to."""
    wasted: bool | None
    """Whether no claim rests on it; null unless the claims were seen to come back without it."""
    feeds: list[int] = []
    """Later steps whose query repeats a value that this one was the first to return."""
    order: Literal["score", "rank", "none"] = "none"
    """Whether its rows have scores, were sorted by its query, or neither."""
    warg: float | None = None
    reason: str | None = None
    """Why `warg` is null."""


class Link(Part):
    """Words that state a claim, on the way back to its source."""

    step: int
    """The index of the step that wrote these words; if they are `original`, that was given them."""
    text: str
    original: bool = False
    source: Source | None = None


class Origin(Part):
    """Where a claim came from that an earlier model call put in the prompt."""

    claim: int
    outcome: Literal["original", "introduced", "undetermined"]
    """Whether the way ends at text that no model in the log wrote, or at a step whose prompt
    does not state the claim, or at one of which that could not be told."""
    step: int
    """The index of the step at which it ends."""
    links: list[Link]
    """From the last prompt backwards."""


def check_steps(steps: Sequence[Step], origins: Sequence[Origin], claims: int) -> None:
    """Refuse references to steps and claims that a document lacks."""
    to_claims = [*(c for step in steps for c in step.claims), *(o.claim for o in origins)]
    to_steps = [*(later for step in steps for later in step.feeds), *(o.step for o in origins)]
    to_steps += [link.step for origin in origins for link in origin.links]
    for indices, count in ((to_claims, claims), (to_steps, len(steps))):
        if not all(0 <= index < count for index in indices):
            raise ValueError("its steps refer to a step or a claim that it lacks")
