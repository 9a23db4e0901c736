"""The section that each analysis stores. For `facts` and `context`, see `analysis_parts`."""

from typing import Literal

from kg_explain.document.analysis_parts import Analysis, Outcome, Trial, UnitSet
from kg_explain.document.part import Indices, Part
from perturb.games.units import Unit
from perturb.searches.conflicts import Conflict
from perturb.vocabulary import EditKind, InteractionKind, Level, Minimality, PredicateKind


class Counterfactual(Analysis):
    """`exact` says that `found` is a true minimum or, if it is null, that none exists."""

    found: Outcome | None
    minimality: Minimality | None
    cleared: int
    """Every set of at most this many units was tried in vain; -1 if not even the empty one."""


class Counterfactuals(Part):
    """The smallest changes that give another answer, or the target."""

    unit: Level
    target: str | None
    order_by: Literal["retriever", "attention"] | None
    """What ranked the sets, when they were only tried in turn; null for the guided search."""
    top_down: Counterfactual
    """The fewest units to remove."""
    bottom_up: Counterfactual
    """The fewest units to keep. With no target, the answer must differ from that with none."""


class Proofs(Analysis):
    """Every minimal set of units that gives the answer."""

    unit: Level
    alternatives: list[UnitSet]
    cuts: list[Outcome]
    """Minimal removals that break every alternative."""
    formula: str | None
    """Such as "(A and B) or C"; null when no unit is needed, or no proof was found."""
    legend: dict[str, Unit]
    cleared: int
    """Every proof of at most this many units is listed."""


class Interaction(Part):
    """What two units do together beyond their separate effects."""

    units: list[Unit]
    value: float
    error: float | None
    """The standard error; 0 when exact, null when one background was too few to tell."""
    reading: InteractionKind


class Interactions(Analysis):
    """Pairs, strongest first."""

    unit: Level
    value: Literal["log_probability", "similarity"]
    pairs: list[Interaction]
    focus: list[int]
    """The positions, within their level, of the units whose every subset was run."""
    backgrounds: list[list[int]]
    """Likewise the other units kept beside them, in each run."""


class Conflicts(Analysis):
    """The conflicts that touch the proof or the answer."""

    unit: Level = "edge"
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
    common_units: list[Unit] = []
    """In every subset that gave this answer."""
    common_positions: list[Position] = []
    """In every order that gave this answer."""


class Distribution(Analysis):
    """The answers over subsets of the units, or over their orders; commonest first."""

    unit: Level
    cases: int
    answers: list[AnswerShare]


class RulePredicate(Part):
    """The test on the answer that a rule is about."""

    kind: PredicateKind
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

    unit: Level
    predicate: RulePredicate
    """For `same`, omission rules are about a different answer. Any other test serves both."""
    retention: list[Rule]
    omission: list[Rule]


class NearestOrder(Analysis):
    """`exact` says that no nearer order would do or, if `found` is null, that none would."""

    found: Trial | None
    swaps: int | None
    """Kendall's distance from the original order: the swaps of neighbours that it takes."""
    cleared: int
    """Every order within this many swaps was tried in vain."""


class CurvePoint(Trial):
    """The moved units at one position, counted from 0."""

    position: int
    value: float
    changed: bool


class PositionCurve(Analysis):
    """The original answer's value as some facts slide through the prompt."""

    facts: Indices
    points: list[CurvePoint]


class BestOrder(Trial):
    """One of the best orders by relevance times position weight."""

    gain: float
    change: float
    """The change in the original answer's value."""
    effect: Literal["helps", "hurts", "no effect", "changes the answer"]
    """With a target, an order helps when it gives the target; else when the value rises."""


class BestOrders(Analysis):
    """The best orders, best first."""

    weights: Literal["v-shaped", "measured"]
    orders: list[BestOrder]


class Orders(Part):
    """What the order of the units does. A part is null when the budget did not reach it."""

    unit: Level = "edge"
    blocks: list[Unit] = []
    """The units in their first order, each with the facts that move with it. Empty for edges."""
    target: str | None
    value: Literal["log_probability", "similarity"]
    nearest: NearestOrder
    curve: PositionCurve | None
    best: BestOrders | None
    distribution: Distribution | None


class EditOutcome(Trial):
    """One rewriting of the evidence, and its answer."""

    kind: EditKind
    description: str
    facts: Indices
    """The facts that were rewritten."""
    changed: bool
    change: float
    """The change in the original answer's value."""
    follows: Literal["graph", "memory", "neither"] | None = None
    """When the answer itself was swapped: whether the new name came out, the old, or another."""


class Edits(Analysis):
    """Edits to the retrieved context, which explain the generator."""

    unit: Level
    value: Literal["log_probability", "similarity"]
    outcomes: list[EditOutcome]


class UnitCentrality(Part):
    """A unit's influence, beside the mean centrality of its nodes in the retrieved subgraph."""

    label: str
    facts: Indices
    influence: float
    degree: float
    pagerank: float
    betweenness: float


class Centrality(Analysis):
    """Whether influence follows the shape of the graph."""

    unit: Level
    units: list[UnitCentrality]
    spearman: dict[str, float | None]
    """By measure; null where it, or the influence, is the same for every unit."""


class SystemEdit(Analysis):
    """An edit to an overlay of the graph, retrieved from again: it explains the whole system."""

    unit: Level
    removed: UnitSet
    added: Indices
    """Facts put into the overlay, as indices of a context."""
    retrieved: Trial
    entered: Indices
    """Facts that are new in the prompt, as indices of a context; those naming its answer first."""
    changed: bool
    prompt_only: Trial | None
    """The same edit made to the prompt alone; null if it has no room for the additions."""


class Fix(Trial):
    """Removals and additions that give the target."""

    removed: UnitSet
    added: Indices
    """Facts from the graph, as indices of a context."""


class Repair(Analysis):
    """`exact` says that no smaller change does, among removals and the additions `offered`."""

    unit: Level
    target: str
    found: Fix | None
    minimality: Minimality | None
    cleared: int
    offered: Indices
    """The facts that could be added, as indices of a context."""


class Sections(Part):
    """One field for each analysis, in the order in which the views show them."""

    repair: Repair | None = None
    proofs: Proofs | None = None
    counterfactuals: Counterfactuals | None = None
    rules: Rules | None = None
    interactions: Interactions | None = None
    conflicts: Conflicts | None = None
    distribution: Distribution | None = None
    orders: Orders | None = None
    edits: Edits | None = None
    system: SystemEdit | None = None
    centrality: Centrality | None = None
