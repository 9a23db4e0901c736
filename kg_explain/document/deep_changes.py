"""The analyses that reorder, rewrite or add facts. For `facts` and `context`, see `deep`."""

from typing import Literal

from kg_explain.document.deep import Analysis, Distribution, NamedUnit, Trial, UnitKind, UnitSet
from kg_explain.document.part import Indices, Part
from kg_explain.document.proof import Minimality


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

    unit: UnitKind = "edge"
    blocks: list[NamedUnit] = []
    """The units in their first order, each with the facts that move with it. Empty for edges."""
    target: str | None
    value: Literal["log_probability", "similarity"]
    nearest: NearestOrder
    curve: PositionCurve | None
    best: BestOrders | None
    distribution: Distribution | None


class EditOutcome(Trial):
    """One rewriting of the evidence, and its answer."""

    kind: Literal["mask_node", "mask_relation", "reverse", "swap", "rename", "add", "merge"]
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

    unit: UnitKind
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

    unit: UnitKind
    units: list[UnitCentrality]
    spearman: dict[str, float | None]
    """By measure; null where it, or the influence, is the same for every unit."""


class SystemEdit(Analysis):
    """An edit to an overlay of the graph, retrieved from again: it explains the whole system."""

    unit: UnitKind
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

    unit: UnitKind
    target: str
    found: Fix | None
    minimality: Minimality | None
    cleared: int
    offered: Indices
    """The facts that could be added, as indices of a context."""
