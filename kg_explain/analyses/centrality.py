"""Each unit's score beside its degree, PageRank and betweenness."""

from collections.abc import Iterator, Sequence

from graph_store.facts import Fact
from kg_explain.analyses.checking import SavedGame
from kg_explain.analyses.context import AnalysisContext, NotApplicableError
from kg_explain.analyses.options import Options
from kg_explain.document import analyses as stored
from kg_explain.document.scores import LevelScores
from kg_explain.pipeline.alignment import spearman
from kg_explain.pipeline.replay import Check
from perturb.searches.centrality import centralities, mean_over_nodes
from perturb.vocabulary import Level

_MOST_NODES, _PIVOTS = 200, 64
_SAMPLED = f"Betweenness is estimated from {_PIVOTS} of the nodes."


def run(analysis: AnalysisContext[Options]) -> stored.Centrality:
    """By default for nodes. It uses the influence in the document, and costs no call."""
    level, facts = analysis.options.unit or "node", analysis.prepared.facts
    analysis.units_at(level)
    scores: LevelScores | None = getattr(analysis.explanation.levels, level)
    if scores is None or not all(unit.is_known for unit in scores.units):
        raise NotApplicableError(
            f"No influence was measured for each {level}. "
            "Explain again at depth standard, or with a larger budget."
        )
    return relate(facts, level, scores, len({n for f in facts for n in f.nodes}) > _MOST_NODES)


def relate(
    facts: Sequence[Fact], level: Level, scores: LevelScores, sampled: bool
) -> stored.Centrality:
    """Each unit's influence beside its centrality, and their rank correlations."""
    measures = centralities(facts, _PIVOTS if sampled else None)
    units = [
        stored.UnitCentrality(
            label=unit.label,
            facts=unit.facts,
            influence=unit.influence_or_reliance,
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
    limits = ["The influence is an estimate."] * (scores.status != "exact") + [_SAMPLED] * sampled
    return stored.Centrality(
        exact=not limits,
        unexplored=" ".join(limits) or None,
        unit=level,
        units=units,
        spearman={m: _spearman(influence, [getattr(u, m) for u in units]) for m in measures},
    )


def _spearman(first: list[float], second: list[float]) -> float | None:
    # Rounded, so that symmetric nodes tie although their PageRanks differ in the last digit.
    columns = [[round(value, 9) for value in column] for column in (first, second)]
    if any(len(set(column)) < 2 for column in columns):
        return None
    return spearman(*columns)


def check(saved: SavedGame, section: stored.Centrality) -> Iterator[Check]:
    scores = getattr(saved.explanation.levels, section.unit)
    facts = saved.replay.prepared.facts
    sampled = _SAMPLED in (section.unexplored or "") and len(saved.units["node"]) > _PIVOTS
    again = scores and relate(facts, section.unit, scores, sampled).spearman
    rounded = [
        {name: value and round(value, 6) for name, value in (figures or {}).items()}
        for figures in (again, section.spearman)
    ]
    yield Check("The saved correlations with centrality are right", rounded[0] == rounded[1])
