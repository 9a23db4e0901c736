"""Influence beside degree, PageRank and betweenness, as a section of the document."""

from collections.abc import Sequence
from statistics import correlation

from graph_store.facts import Fact
from kg_explain.analyses.study import NotApplicableError, Study
from kg_explain.document.deep import UnitKind
from kg_explain.document.deep_changes import Centrality, UnitCentrality
from kg_explain.document.scores import LevelScores
from perturb.searches.centrality import centralities, mean_over_nodes


def centrality(study: Study) -> Centrality:
    """By default for nodes. It uses the influence in the document, and costs no call."""
    level, facts = study.request.unit or "node", study.prepared.facts
    study.units_at(level)
    scores: LevelScores | None = getattr(study.explanation.levels, level)
    if scores is None:
        raise NotApplicableError(
            f"No influence was measured for each {level}. "
            "Explain again at depth standard, or with a larger budget."
        )
    return relate(facts, level, scores)


def relate(facts: Sequence[Fact], level: UnitKind, scores: LevelScores) -> Centrality:
    """Each unit's influence beside its centrality, and their rank correlations."""
    measures = centralities(facts)
    units = [
        UnitCentrality(
            label=unit.label,
            facts=unit.facts,
            influence=unit.effect,
            **{
                name: by_node[unit.id]
                if level == "node"
                else mean_over_nodes(by_node, [facts[index] for index in unit.facts])
                for name, by_node in measures.items()
            },
        )
        for unit in scores.units
    ]
    influence = [unit.influence for unit in units]
    return Centrality(
        exact=scores.status == "exact",
        unexplored=None if scores.status == "exact" else "The influence is an estimate.",
        unit=level,
        units=units,
        spearman={m: _spearman(influence, [getattr(u, m) for u in units]) for m in measures},
    )


def _spearman(first: list[float], second: list[float]) -> float | None:
    # Rounded, so that symmetric nodes tie although their PageRanks differ in the last digit.
    columns = [[round(value, 9) for value in column] for column in (first, second)]
    if any(len(set(column)) < 2 for column in columns):
        return None
    return correlation(*map(_mean_ranks, columns))


def _mean_ranks(values: list[float]) -> list[float]:
    ordered = sorted(values)
    return [ordered.index(value) + ordered.count(value) / 2 for value in values]
