"""Pairwise interactions: which units work together, and which stand in for each other."""

import math
from collections.abc import Iterator

from kg_explain.analyses.checking import TOLERANCE, SavedGame
from kg_explain.analyses.context import AnalysisContext, NotApplicableError, choice_of
from kg_explain.analyses.options import FactOptions
from kg_explain.document import analyses as stored
from kg_explain.pipeline.replay import Check
from perturb.searches.heuristic import holders
from perturb.searches.interactions import measure_pairs, pair_interactions
from perturb.searches.predicates import CHANGED
from perturb.searches.space import all_subsets

_MOST_PAIRS = 100


def run(analysis: AnalysisContext[FactOptions]) -> stored.Interactions:
    """Which units work together, and which stand in for each other."""
    units = analysis.units
    if len(units) < 2:
        raise NotApplicableError(f"It takes two {analysis.noun} to interact.")
    focus = holders(units, analysis.suspects)
    found = pair_interactions(analysis.game, units, focus, analysis.explanation.setup.seed)
    unexplored = (
        f"Only pairs among {len(found.focus)} of the {len(units)} {analysis.noun} were measured, "
        f"against random subsets of the rest ({len(found.backgrounds)} drawn)."
    )
    return stored.Interactions(
        exact=found.exact,
        unexplored=None if found.exact else unexplored,
        unit=units.level,
        value=analysis.value,
        pairs=[
            stored.Interaction(
                units=analysis.named(pair.units),
                value=pair.value,
                error=pair.error,
                reading=pair.reading,
            )
            for pair in found.pairs[:_MOST_PAIRS]
        ],
        focus=found.focus,
        backgrounds=[sorted(background) for background in found.backgrounds],
    )


def check(saved: SavedGame, section: stored.Interactions) -> Iterator[Check]:
    units = saved.units[section.unit]

    def follow() -> bool:
        if not set(section.focus) <= set(range(len(units))) or not section.backgrounds:
            return False
        if (
            saved.space(section.unit, CHANGED, keeping=True).affordable(
                frozenset(section.backgrounds[0]) | subset for subset in all_subsets(section.focus)
            )
            is None
        ):
            return False
        backgrounds = list(map(frozenset, section.backgrounds))
        again = measure_pairs(saved.game, units, section.focus, backgrounds)
        values = {frozenset(pair.units): pair for pair in again.pairs}
        return again.exact == section.exact and all(
            (pair := values.get(choice_of(units, stated.units))) is not None
            and math.isclose(pair.value, stated.value, abs_tol=TOLERANCE)
            and pair.reading == stated.reading
            for stated in section.pairs
        )

    yield saved.in_ledger("The interactions match the saved model calls", follow)
