"""The smallest changes that give another answer, as in RAGE (Rorseth et al., 2024)."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Annotated, Literal

from graph_store.errors import InputError
from kg_explain.analyses.checking import MISMATCH, SavedGame, minimality_checks
from kg_explain.analyses.context import AnalysisContext, minimality_of, unexplored_note
from kg_explain.analyses.options import Options, Target, flag
from kg_explain.document import analyses as stored
from kg_explain.document.analysis_parts import Outcome, UnitSet
from kg_explain.pipeline.replay import Check, all_of
from perturb.searches.counterfactuals import Search, bottom_up, top_down, unlike_bare
from perturb.searches.predicates import CHANGED, Predicate
from perturb.searches.smallest import Smallest
from perturb.searches.space import Space
from perturb.vocabulary import Level


class CounterfactualOptions(Options):
    target: Target = None
    order_by: Annotated[
        Literal["retriever", "attention"] | None,
        flag("retriever|attention", "Try every set, in this order."),
    ] = None


def run(analysis: AnalysisContext[CounterfactualOptions]) -> stored.Counterfactuals:
    """The smallest removal, and the smallest kept set, that change the answer."""
    game, units, options = analysis.game, analysis.units, analysis.options
    heuristic = analysis.heuristic
    search: Search = "both"
    if options.order_by is not None:
        heuristic, search = replace(heuristic, weights=_ranking(analysis)), "exhaustive"
    # Bottom-up usually ends after a call or two, which leaves the rest to top-down.
    with game.allow(game.remaining // 3):
        up = bottom_up(game, units, heuristic, options.target, search)
    down = top_down(game, units, heuristic, options.target, search)
    if not up.exact:
        up = bottom_up(game, units, heuristic, options.target, search)
    return stored.Counterfactuals(
        unit=units.level,
        target=options.target,
        order_by=options.order_by,
        top_down=_counterfactual(analysis, down, analysis.removed(down.best or ())),
        bottom_up=_counterfactual(analysis, up, analysis.kept(up.best or ())),
    )


def _counterfactual(
    analysis: AnalysisContext[CounterfactualOptions], search: Smallest, chosen: UnitSet
) -> stored.Counterfactual:
    found = None
    if search.best is not None:
        found = Outcome(**dict(chosen), answer=search.space.answer(search.best))
    return stored.Counterfactual(
        exact=search.exact,
        unexplored=unexplored_note(search, analysis.noun),
        found=found,
        minimality=minimality_of(search),
        cleared=search.cleared,
    )


def _ranking(analysis: AnalysisContext[CounterfactualOptions]) -> list[float]:
    """What RAGE sums to order the sets of one size."""
    if analysis.options.order_by == "retriever":
        if analysis.relevance is None:
            raise InputError("The retriever gave neither scores nor an order. Leave order_by out.")
        return analysis.relevance
    if (attention := analysis.prepared.oracle.attention(analysis.prepared.facts)) is None:
        raise InputError("Only a local model shows its attention. Order by retriever instead.")
    return attention


def check(saved: SavedGame, section: stored.Counterfactuals) -> Iterator[Check]:
    game, aim = saved.game, "another answer" if section.target is None else f'"{section.target}"'
    down = up = Predicate("is", section.target or "")
    if section.target is None:
        down, up = CHANGED, unlike_bare(game, saved.units[section.unit])
    for name, claim, space in (
        ("removal", section.top_down, saved.space(section.unit, down, keeping=False)),
        ("kept set", section.bottom_up, saved.space(section.unit, up, keeping=True)),
    ):
        if claim.found is not None or claim.cleared >= 0:
            checks = _claim_checks(saved, space, section.unit, claim)
            yield all_of(f"The smallest {name} for {aim} is as stated", checks)


def _claim_checks(
    saved: SavedGame, space: Space, level: Level, claim: stored.Counterfactual
) -> Iterator[Check]:
    choice = None
    if claim.found is not None:
        if (choice := saved.chosen(space, level, claim.found)) is None:
            yield MISMATCH
            return
        yield saved.replay.check_gives("its answer", space.context_of(choice), claim.found.answer)
    yield from minimality_checks(saved, space, choice, claim)
