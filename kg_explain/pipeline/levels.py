"""Influence and alignment at each level, as the document holds them."""

from collections.abc import Mapping, Sequence
from statistics import fmean
from typing import Any, get_args

from kg_explain.document.scores import (
    Alignment,
    Attribution,
    LevelAlignment,
    Levels,
    LevelScores,
    UnitScore,
)
from kg_explain.pipeline.alignment import align, roles, warg
from kg_explain.pipeline.prepared import PreparedQuery
from perturb.estimators.influence import Influence
from perturb.games.paths import path_units
from perturb.games.units import Unit, Units, edge_units, node_units, relation_units, source_units
from perturb.vocabulary import Level, Status

Reliance = Sequence[float | None]
"""Each unit's share of the answer, where that is known."""

LEVELS: tuple[Level, ...] = get_args(Level)
NO_UNITS: dict[Level, str] = {
    "edge": "There is no evidence.",
    "node": "The evidence names no entities.",
    "path": "No path leads from an entity of the question.",
    "relation": "There is no evidence.",
    "source": "The evidence has no sources.",
}


def units_of(prepared: PreparedQuery) -> dict[Level, Units]:
    """The players of every level."""
    facts = prepared.facts
    every = (
        edge_units(facts),
        node_units(facts),
        path_units(facts, prepared.topic),
        relation_units(facts),
        source_units(facts),
    )
    return {units.level: units for units in every}


def score_levels(
    prepared: PreparedQuery,
    units: Mapping[Level, Units],
    influences: Mapping[Level, Influence],
    reliance: Mapping[Level, Reliance],
    attribution: Attribution | None,
    unknown: Mapping[str, str],
    proof: Sequence[int] | None,
    seed: int,
) -> tuple[Levels, Alignment]:
    """Set the generator's influence beside the retriever's view of each unit."""
    retriever = _RetrieverView(prepared, attribution)
    scores: dict[str, Any] = {}
    alignments: dict[str, Any] = {}
    for level in LEVELS:
        if level not in influences and level not in reliance:
            alignments[level] = LevelAlignment(reason=unknown[f"levels.{level}"])
            continue
        influence, shares = influences.get(level), reliance.get(level)
        rows = _rows(units[level], influence, shares, retriever)
        rows, alignments[level] = _aligned(rows, prepared, retriever, units[level], seed, unknown)
        scores[level] = _level_scores(level, influence, shares, rows)
    is_short = any(influence.reliance for influence in influences.values())
    unscored = "claims" if reliance and not is_short else "similarity"
    value = "log_probability" if influences and prepared.oracle.can_score else unscored
    levels = Levels.model_validate({"value": value if scores else None, **scores})
    bridges = _bridges(levels.edge, proof)
    return levels, Alignment(basis=prepared.retrieval.order, bridges=bridges, **alignments)


def pooled(level: str, scores: Sequence[float]) -> float:
    """A unit takes the best of its facts, and a path their mean: a sum would measure degree."""
    return fmean(scores) if level == "path" else max(scores)


class _RetrieverView:
    def __init__(self, prepared: PreparedQuery, attribution: Attribution | None) -> None:
        self._prepare = prepared
        self._attribution = attribution
        self._path_scores = {path.facts: path.score for path in prepared.retrieval.paths}

    def relevance(self, level: Level, unit: Unit) -> float:
        facts = [self._prepare.facts[index] for index in unit.facts]
        if self._prepare.retrieval.order == "score":
            scores = [fact.relevance or 0.0 for fact in facts]
        else:
            scores = [-float(self._prepare.ranks.get(fact.id, 0)) for fact in facts]
        own = self._path_scores.get(unit.facts) if level == "path" else None
        return pooled(level, scores) if own is None else own

    def attribution(self, level: Level, unit: Unit) -> float | None:
        if self._attribution is None:
            return None
        shares = []
        for index in unit.facts:
            fact, parts = self._prepare.facts[index], self._attribution.facts[index]
            if level == "node" and fact.kind != "passage":
                shares.append(parts.subject if fact.subject_id == unit.id else parts.object)
            elif level == "relation":
                shares.append(parts.predicate)
            else:
                shares.append(parts.subject + parts.predicate + parts.object)
        return pooled(level, shares)


def _rows(
    units: Units, influence: Influence | None, shares: Reliance | None, retriever: _RetrieverView
) -> list[UnitScore]:
    columns: dict[str, Sequence[Any] | None] = {
        "influence": [None] * len(units),
        "reliance": shares,
    }
    if influence is not None:
        columns |= {
            "influence": influence.values,
            "error": influence.errors,
            "leave_one_out": influence.leave_one_out,
            "alone": influence.alone,
            "deleted": influence.deleted,
        }
        if influence.reliance is not None and influence.reliance.errors is not None:
            columns["reliance_error"] = influence.reliance.errors.tolist()
    return [
        UnitScore(
            id=unit.id,
            label=unit.label,
            facts=list(unit.facts),
            attribution=retriever.attribution(units.level, unit),
            derived=shares is not None and (influence is None or influence.reliance is None),
            **{name: column[i] for name, column in columns.items() if column is not None},
        )
        for i, unit in enumerate(units.members)
    ]


def _aligned(
    rows: list[UnitScore],
    prepared: PreparedQuery,
    retriever: _RetrieverView,
    units: Units,
    seed: int,
    unknown: Mapping[str, str],
) -> tuple[list[UnitScore], LevelAlignment]:
    """Align one level, and give each row its relevance and role."""
    if prepared.retrieval.order == "none":
        return rows, LevelAlignment(reason="The retriever gave neither scores nor an order.")
    relevance = [retriever.relevance(units.level, unit) for unit in units.members]
    if prepared.retrieval.order == "score":
        rows = [r.model_copy(update={"relevance": s}) for r, s in zip(rows, relevance, strict=True)]
    # The question's own entities are in every retrieved path, and would inflate the figure.
    asked = prepared.topic if units.level == "node" else ()
    compared = {at: row for at, row in enumerate(rows) if row.id not in asked}
    if not all(row.is_known for row in compared.values()):
        return rows, LevelAlignment(reason=unknown["evidence.reliance"])
    scores, kept = [relevance[at] for at in compared], compared.values()
    effects = [row.effect for row in kept]
    attribution = [row.attribution for row in kept if row.attribution is not None]
    errors = [
        (row.error if row.derived or row.reliance is None else row.reliance_error) or 0.0
        for row in kept
    ]
    alignment = align(scores, effects, attribution or None, seed, errors)
    if all(row.influence is not None for row in kept):
        beside = [row.influence_or_reliance for row in kept]
        alignment = alignment.model_copy(update={"influence_warg": warg(scores, beside)})
    if alignment.warg is not None:
        # One row of a long count has too small a share to stand out, and is needed all the same.
        needed = [row.derived and bool(row.reliance) for row in kept]
        for (at, row), role in zip(compared.items(), roles(scores, effects, needed), strict=True):
            is_unseen = row.derived and row.reliance is None and role in ("wasted", "unused")
            rows[at] = row.model_copy(update={"role": None if is_unseen else role})
    return rows, alignment


def _level_scores(
    level: Level, influence: Influence | None, shares: Reliance | None, rows: list[UnitScore]
) -> LevelScores:
    status: Status = "cut_short" if shares and None in shares else "estimated"
    if influence is None:
        return LevelScores(
            method="claims", status=status, from_edge_fit=level != "edge", units=rows
        )
    return LevelScores(
        method=influence.method,
        status=influence.status,
        reliance_status=influence.reliance.status
        if influence.reliance
        else status
        if shares
        else None,
        from_edge_fit=influence.from_edge_fit,
        quality=influence.quality,
        leave_one_out_status=influence.leave_one_out_status,
        units=rows,
    )


def _bridges(edges: LevelScores | None, proof: Sequence[int] | None) -> list[int] | None:
    if edges is None or proof is None:
        return None
    roles = [unit.role for unit in edges.units]
    top = {i for i, role in enumerate(roles) if role in ("aligned", "wasted")}
    return sorted(set(proof) - top) if top else None
