"""Influence, retriever attribution, and how well the two agree."""

from typing import Literal

from kg_explain.document.part import Indices, Part
from perturb.vocabulary import Status

Role = Literal["aligned", "under-ranked", "wasted", "unused"]


class UnitScore(Part):
    """One edge, node, path, relation type or source document."""

    id: str
    label: str
    facts: Indices
    """The evidence it holds: for a node, as many as its degree; for a path, in walking order."""
    influence: float | None
    """Null when only reliance was worked out."""
    reliance: float | None = None
    """Its Shapley value in how much of the answer is given: the share of the claims, or a short
    answer's probability. For a long answer, 0 means that the claims were seen to come back
    without it, and null that this was not seen."""
    derived: bool = False
    """Whether `reliance` was worked out from what each claim needs, not from runs on subsets."""
    reliance_error: float | None = None
    """The standard error of a short answer's `reliance`; 0 when it is exact."""
    error: float | None = None
    """The standard error of `influence`; 0 when it is exact."""
    leave_one_out: float | None = None
    alone: float | None = None
    """For a path, the value with only its facts."""
    deleted: float | None = None
    """For a path, the drop in value when all its facts are deleted."""
    relevance: float | None = None
    attribution: float | None = None
    """The retriever's attribution, summed onto this unit."""
    role: Role | None = None

    @property
    def effect(self) -> float:
        """What alignment is computed from: reliance, unless only influence was run for."""
        by_influence = self.reliance is None or (self.derived and self.influence is not None)
        return (self.influence if by_influence else self.reliance) or 0.0

    @property
    def is_known(self) -> bool:
        """False where `effect` only stands in for a score that was not measured."""
        return self.reliance is not None or self.influence is not None

    @property
    def influence_or_reliance(self) -> float:
        """Influence, which a long answer may lack."""
        return self.effect if self.influence is None else self.influence


class LevelScores(Part):
    """The influence of every unit of one level."""

    method: str
    status: Status
    reliance_status: Status | None = None
    """`status` is that of influence, where both were worked out."""
    from_edge_fit: bool = False
    """True when the values come from the fit to the edges, not from calls of their own."""
    quality: float | None = None
    """R squared of the fit on evaluations that it was not fitted to."""
    leave_one_out_status: Status | None = None
    units: list[UnitScore]


class Levels(Part):
    """Influence at each level. Units of `edge` follow the order of `evidence`."""

    value: Literal["log_probability", "similarity", "claims"] | None = None
    """What the influence is measured in. `claims` is the share of them that are made."""
    edge: LevelScores | None = None
    node: LevelScores | None = None
    path: LevelScores | None = None
    relation: LevelScores | None = None
    source: LevelScores | None = None


class LevelAlignment(Part):
    """Whether the generator used what the retriever ranked highly, at one level."""

    warg: float | None = None
    """From -1 to 1; higher is better."""
    reason: str | None = None
    """Why `warg` is null."""
    p_value: float | None = None
    influence_warg: float | None = None
    """WARG with influence in place of reliance."""
    attribution_warg: float | None = None
    """WARG with the retriever's attributions in place of its scores."""
    pearson: float | None = None
    spearman: float | None = None
    rank_gap: float | None = None
    """1 - RBO of the two rankings; lower is better."""
    wasted_retrieval: bool | None = None
    noise_distraction: bool | None = None
    """Either is null where it would rest on a difference within two standard errors."""
    chance: float | None = None
    """How often each of the last two would happen by chance."""


class Alignment(Part):
    """Alignment at each level."""

    basis: Literal["score", "rank", "none"]
    """What the retriever gave: scores, only an order, or nothing."""
    edge: LevelAlignment
    node: LevelAlignment
    path: LevelAlignment
    relation: LevelAlignment
    source: LevelAlignment
    bridges: Indices | None = None
    """Facts of the proof that the retriever ranked below the number that the generator used."""


class Word(Part):
    """A word and its share of the retriever's score."""

    text: str
    value: float


class FactAttribution(Part):
    """The retriever's score for one fact, shared out over its parts."""

    subject: float
    predicate: float
    object: float
    words: list[Word]


class Attribution(Part):
    """Why the retriever scored as it did."""

    method: Literal["integrated_gradients", "occlusion"]
    steps: int | None = None
    completeness_error: float | None = None
    """The worst gap between summed attributions and the change in score that they explain."""
    question: list[Word]
    facts: list[FactAttribution]
    """In the order of `evidence`."""
