"""Facts with one subject and relation whose objects lead to different answers."""

from collections.abc import Iterator

from kg_explain.analyses.checking import SavedGame
from kg_explain.analyses.context import AnalysisContext, choice_of
from kg_explain.analyses.options import FactOptions
from kg_explain.document import analyses as stored
from kg_explain.pipeline.replay import Check
from perturb.searches.conflicts import find_conflicts
from perturb.searches.heuristic import holding


def run(analysis: AnalysisContext[FactOptions]) -> stored.Conflicts:
    """Rival facts near the answer, and which won."""
    game = analysis.game
    focus = analysis.options.facts or {
        *analysis.key_facts,
        *analysis.heuristic.support(game.answer),
    }
    found, untried = find_conflicts(game, analysis.units, focus, analysis.heuristic.weights)
    return stored.Conflicts(
        exact=not untried,
        unexplored=f"Rival objects left untried: {untried}." if untried else None,
        unit=analysis.units.level,
        found=found,
    )


def check(saved: SavedGame, section: stored.Conflicts) -> Iterator[Check]:
    for conflict in section.found:
        yield saved.trials(
            "Each side of a conflict gives its saved answer", [*conflict.sides, conflict.traded]
        )
        stated = [side.won for side in conflict.sides] + [not conflict.order_decides]
        seen = [not saved.differs(t.answer) for t in (*conflict.sides, conflict.traded)]
        yield Check("The saved winner of the conflict is right", stated == seen)
        units = saved.units[section.unit]
        apart = all(
            set(side.facts) <= set(side.context)
            and choice_of(units, side.units) <= holding(units, side.facts)
            and len(choice_of(units, side.units)) == len(side.units)
            and all(set(o.facts).isdisjoint(side.context) for o in conflict.sides if o is not side)
            for side in conflict.sides
        )
        yield Check("Each side was run without the facts of the other sides", apart)
