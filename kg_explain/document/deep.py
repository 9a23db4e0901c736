"""Counterfactuals, proofs, rules and the other analyses of which units are in the prompt.

`facts` are always indices into the evidence. A `context` is a whole prompt's facts in order, and
its indices past the end of the evidence continue into `ledger.added`.
"""

from typing import Literal

from kg_explain.document.part import Indices, Part
from kg_explain.document.proof import Minimality

UnitKind = Literal["edge", "node", "path", "relation", "source"]
SECTIONS = (
    "counterfactuals",
    "proofs",
    "interactions",
    "conflicts",
    "distribution",
    "rules",
    "orders",
    "edits",
    "centrality",
    "system",
    "repair",
)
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


class NamedUnit(Part):
    """An edge, node, path, relation type or source, with the facts that it holds."""

    id: str
    label: str
    facts: Indices


class UnitSet(Part):
    """Units that are kept, or removed, together."""

    facts: Indices
    """The facts in the prompt when only these are kept, or gone when these are removed."""
    units: list[NamedUnit]


class Outcome(UnitSet):
    """A set of units, and the answer once they are kept or removed."""

    answer: str


class Counterfactual(Analysis):
    """`exact` says that `found` is a true minimum or, if it is null, that none exists."""

    found: Outcome | None
    minimality: Minimality | None
    cleared: int
    """Every set of at most this many units was tried in vain; -1 if not even the empty one."""


class Counterfactuals(Part):
    """The smallest changes that give another answer, or the target."""

    unit: UnitKind
    target: str | None
    order_by: Literal["retriever", "attention"] | None
    """What ranked the sets, when they were only tried in turn; null for the guided search."""
    top_down: Counterfactual
    """The fewest units to remove."""
    bottom_up: Counterfactual
    """The fewest units to keep. With no target, the answer must differ from that with none."""


class Proofs(Analysis):
    """Every minimal set of units that gives the answer."""

    unit: UnitKind
    alternatives: list[UnitSet]
    cuts: list[Outcome]
    """Minimal removals that break every alternative."""
    formula: str | None
    """Such as "(A and B) or C"; null when no unit is needed, or no proof was found."""
    legend: dict[str, NamedUnit]
    cleared: int
    """Every proof of at most this many units is listed."""


class Interaction(Part):
    """What two units do together beyond their separate effects."""

    units: list[NamedUnit]
    value: float
    error: float | None
    """The standard error; 0 when exact, null when one background was too few to tell."""
    reading: Literal["complements", "substitutes", "independent"]


class Interactions(Analysis):
    """Pairs, strongest first."""

    unit: UnitKind
    value: Literal["log_probability", "similarity"]
    pairs: list[Interaction]
    focus: list[int]
    """The positions, within their level, of the units whose every subset was run."""
    backgrounds: list[list[int]]
    """Likewise the other units kept beside them, in each run."""


class Side(Trial):
    """The facts for one of the rival objects, and the answer without the other rivals."""

    facts: Indices
    units: list[NamedUnit] = []
    """The units that hold these facts and none of their rivals."""
    won: bool


class Conflict(Part):
    """Facts with one subject and relation whose different objects lead to different answers."""

    sides: list[Side]
    traded: Trial
    """With the first side and a loser in each other's place."""
    order_decides: bool


class Conflicts(Analysis):
    """The conflicts that touch the proof or the answer."""

    unit: UnitKind = "edge"
    found: list[Conflict]


class Position(Part):
    """A unit's facts, at a place in the order of the units, counted from 0."""

    position: int
    facts: Indices


class AnswerShare(Trial):
    """One answer of a distribution. `context` is the first case that gave it."""

    count: int
    share: float
    error: float
    """The standard error of `share`; 0 when exact."""
    common_units: list[NamedUnit] = []
    """In every subset that gave this answer."""
    common_positions: list[Position] = []
    """In every order that gave this answer."""


class Distribution(Analysis):
    """The answers over subsets of the units, or over their orders; commonest first."""

    unit: UnitKind
    cases: int
    answers: list[AnswerShare]


class RulePredicate(Part):
    """The test on the answer that a rule is about."""

    kind: Literal["same", "is", "contains", "pattern", "callable"]
    text: str


class Rule(UnitSet):
    """Whenever these units are kept (or, for omission, removed), the predicate holds."""

    exact: bool
    """Whether every case was run, and no unit can be dropped from the rule."""
    samples: int | None = None
    """Otherwise, how many random cases were drawn once the rule was fixed. All passed."""
    bound: float | None = None
    """With 95 % confidence, a sampled rule fails on less than this share of its cases."""


class Rules(Analysis):
    """`exact` says that both lists are exactly the minimal rules."""

    unit: UnitKind
    predicate: RulePredicate
    """For `same`, omission rules are about a different answer. Any other test serves both."""
    retention: list[Rule]
    omission: list[Rule]
