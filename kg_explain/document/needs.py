"""What the answer was seen to need, and what it became without it."""

from typing import Literal

from kg_explain.document.part import Indices, Part

RowOutcome = Literal["followed", "kept", "unclear"]


class MinimalContext(Part):
    """The fewest facts with which the model was seen to make the tested claims again."""

    facts: Indices
    share: float
    """The length of the prompt with only these facts, over that of the whole prompt."""
    claims: list[int]
    """The tested claims. The others never came back, from any prompt that was tried."""


class _EditedRun(Part):
    entry: int
    """Its index in `ledger.entries`."""
    answer: str
    whole_prompt: bool
    """False when the facts were taken from a prompt that held only those behind the claims."""


class Removal(_EditedRun):
    """A leading node or path of a long answer, taken out of the prompt."""

    level: Literal["node", "path"]
    id: str
    label: str
    facts: Indices
    lost: list[int]
    """The claims that went with it. One that comes and goes anyway is not counted."""


class RowTest(_EditedRun):
    """A computed claim, asked for again without one of its rows."""

    claim: int
    fact: int
    outcome: RowOutcome
    """`followed`: the model gave the result of the other rows. `kept`: it gave the old result,
    which those rows do not support."""
    said: str | None = None
    """The words in which it gave either."""
