"""The fewest removals and additions that give the right answer, as in GloRAG-Ex."""

from collections.abc import Iterator
from typing import Self

from pydantic import model_validator

from graph_store.errors import InputError
from kg_explain.analyses.checking import MISMATCH, SavedGame, minimality_checks
from kg_explain.analyses.context import AnalysisContext, choice_of, minimality_of, unexplored_note
from kg_explain.analyses.options import Options, Target
from kg_explain.document import analyses as stored
from kg_explain.pipeline.replay import Check, all_of
from kg_explain.retrieval.linking import named_entities
from perturb.games.paths import named_nodes
from perturb.searches.graph_lookup import Route, routes_to
from perturb.searches.repair import find_repair, repair_space

NEEDS_TARGET = "Repair needs the right answer. Run the analysis repair with a target."


class RepairOptions(Options):
    target: Target = None

    @model_validator(mode="after")
    def _has_target(self) -> Self:
        if self.target is None:
            raise InputError("Repair needs the right answer. Give it as the target.")
        return self


def run(analysis: AnalysisContext[RepairOptions]) -> stored.Repair:
    """The fewest removals, and additions from the graph, that give the target."""
    prepared, store, target = (
        analysis.prepared,
        analysis.explainer.store,
        analysis.options.target or "",
    )
    routes: list[Route] = [(fact,) for fact in prepared.left_out if named_nodes([fact], target)]
    if store is not None:
        in_store = routes_to(store, _starts(analysis), target)
        # Evidence from a trace has ids of its own, so it is known by what it says.
        shown = {(f.subject, f.predicate, f.object): f for f in prepared.facts}
        known = [[shown.get((f.subject, f.predicate, f.object), f) for f in r] for r in in_store]
        routes = [*map(tuple, known), *routes]
    found = find_repair(
        analysis.game, analysis.units, analysis.heuristic, target, routes, fits=prepared.oracle.fits
    )
    search, fix = found.search, None
    if search.best is not None:
        fix = stored.Fix(
            **dict(analysis.trial(search.space.context_of(search.best))),
            removed=analysis.removed(found.removed),
            added=[analysis.game.add(fact) for fact in found.added],
        )
    limits = [unexplored_note(search, "changes")]
    if store is None and search.best != frozenset():
        limits.append("No graph was given, so nothing could be added from it.")
    elif not routes and search.best is None:
        limits.append("The graph holds no fact that names the target.")
    return stored.Repair(
        exact=search.exact,
        unexplored=" ".join(filter(None, limits)) or None,
        unit=analysis.units.level,
        target=target,
        found=fix,
        minimality=minimality_of(search),
        cleared=search.cleared,
        offered=[analysis.game.add(fact) for fact in found.offered],
    )


def _starts(analysis: AnalysisContext[RepairOptions]) -> list[str]:
    """The question's entities, as the store knows them."""
    store = analysis.explainer.store
    if store is None or store.entities(analysis.prepared.topic):
        return analysis.prepared.topic
    return [entity.id for entity in named_entities(store, analysis.prepared.question)]


def check(saved: SavedGame, section: stored.Repair) -> Iterator[Check]:
    units, fix = saved.units[section.unit], section.found
    offered = [saved.game.facts[index] for index in section.offered]
    space = repair_space(
        saved.game, units, section.target, offered, saved.replay.prepared.oracle.fits
    )
    choice = None
    if fix is not None:
        added = {len(units) + at for at, index in enumerate(section.offered) if index in fix.added}
        choice = choice_of(units, fix.removed.units) | added
        stated = (*saved.game.without(fix.removed.facts), *fix.added)
        if not space.context_of(choice) == stated == tuple(fix.context):
            yield all_of("The saved repair is right", [MISMATCH])
            return
        yield saved.trials(f'The repair gives "{fix.answer}"', [fix])
    yield all_of("No smaller repair was missed", minimality_checks(saved, space, choice, section))
