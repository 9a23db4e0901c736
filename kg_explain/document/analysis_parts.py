"""What the sections of all analyses are made of.

`facts` are always indices into the evidence. A `context` is a whole prompt's facts in order, and
its indices past the end of the evidence continue into `ledger.added`.
"""

from kg_explain.document.part import Indices, Part
from perturb.games.units import Unit

CONTEXT_FIELDS = ("context", "added", "entered", "offered")
"""The fields whose indices may go past the end of the evidence."""


class Analysis(Part):
    """What every result says of itself."""

    exact: bool
    unexplored: str | None = None
    """What was not tried, in plain words; null when nothing was left."""


class Trial(Part):
    """A list of facts, and the answer that it gave."""

    context: Indices
    answer: str


class UnitSet(Part):
    """Units that are kept, or removed, together."""

    facts: Indices
    """The facts in the prompt when only these are kept, or gone when these are removed."""
    units: list[Unit]


class Outcome(UnitSet):
    """A set of units, and the answer once they are kept or removed."""

    answer: str
