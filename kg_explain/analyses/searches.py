"""Counterfactuals, alternative proofs and repair, as sections of the document."""

from dataclasses import replace

from graph_store.errors import InputError
from kg_explain.analyses.study import Study, left_by, minimality_of
from kg_explain.document.deep import Counterfactual, Counterfactuals, Outcome, Proofs, UnitSet
from kg_explain.document.deep_changes import Fix, Repair
from kg_explain.generators.model_oracle import ModelOracle
from kg_explain.retrieval.linking import named_entities
from perturb.games.paths import named_nodes
from perturb.searches.counterfactuals import Search, bottom_up, top_down
from perturb.searches.formula import letter, lettered_formula
from perturb.searches.leads import holders, holding
from perturb.searches.predicates import SAME
from perturb.searches.proofs import every_proof
from perturb.searches.repair import find_repair
from perturb.searches.smallest import Smallest
from perturb.searches.space import Space
from perturb.searches.supply import Route, routes_to

_MOST_LISTED = 200


def counterfactuals(study: Study) -> Counterfactuals:
    """The smallest removal, and the smallest kept set, that change the answer."""
    game, units, request = study.game, study.units, study.request
    leads = study.leads
    search: Search = "both"
    if request.order_by is not None:
        leads, search = replace(leads, weights=_ranking(study)), "exhaustive"
    # Bottom-up usually ends after a call or two, which leaves the rest to top-down.
    with game.allow(game.remaining // 3):
        up = bottom_up(game, units, leads, request.target, search)
    down = top_down(game, units, leads, request.target, search)
    if not up.exact:
        up = bottom_up(game, units, leads, request.target, search)
    return Counterfactuals(
        unit=units.level,
        target=request.target,
        order_by=request.order_by,
        top_down=_counterfactual(study, down, study.removed(down.best or ())),
        bottom_up=_counterfactual(study, up, study.kept(up.best or ())),
    )


def proofs(study: Study) -> Proofs:
    """Every way to the answer, as a formula, and the cuts that break them all."""
    game, units = study.game, study.units
    clues = study.leads.about(game.answer)
    guesses = [holding(units, f) for f in (study.explanation.sufficient, *clues.guesses()) if f]
    found = every_proof(Space.keeping(game, units, SAME), guesses, study.weights)
    listed, cuts = found.proofs[:_MOST_LISTED], found.cuts[:_MOST_LISTED]
    used = {unit for proof in listed for unit in proof}
    # Letters follow the walk from the question, so that a chain reads "A and B".
    in_order = dict.fromkeys([*holders(units, study.leads.support(game.answer)), *sorted(used)])
    lettered = [unit for unit in in_order if unit in used]
    unexplored = None
    if (listed, cuts) != (found.proofs, found.cuts):
        unexplored = f"Only the {_MOST_LISTED} smallest proofs and cuts are listed."
    elif not found.all_cuts:
        unexplored = "The budget ended during the search, so there may be more proofs and cuts."
    elif not found.exact:
        unexplored = (
            f"Not every set of {found.cleared + 1} or more {study.noun} was tried. One could hide "
            "a proof only if adding facts to it spoils the answer."
        )
    return Proofs(
        exact=unexplored is None,
        unexplored=unexplored,
        unit=units.level,
        alternatives=[study.kept(proof) for proof in listed],
        cuts=[
            Outcome(**dict(study.removed(cut)), answer=study.trial(units.removing(cut)).answer)
            for cut in cuts
        ],
        formula=lettered_formula(listed, lettered),
        legend={letter(at): study.named([unit])[0] for at, unit in enumerate(lettered)},
        cleared=found.cleared if listed == found.proofs else len(listed[-1]) - 1,
    )


def repair(study: Study) -> Repair:
    """The fewest removals, and additions from the graph, that give the target."""
    prepared, store, target = study.prepared, study.explainer.store, study.request.target or ""
    routes: list[Route] = [(fact,) for fact in prepared.left_out if named_nodes([fact], target)]
    if store is not None:
        stored = routes_to(store, _starts(study), target)
        # Evidence from a trace has ids of its own, so it is known by what it says.
        shown = {(f.subject, f.predicate, f.object): f for f in prepared.facts}
        known = [[shown.get((f.subject, f.predicate, f.object), f) for f in r] for r in stored]
        routes = [*map(tuple, known), *routes]
    found = find_repair(
        study.game, study.units, study.leads, target, routes, fits=prepared.oracle.fits
    )
    search, fix = found.search, None
    if search.best is not None:
        fix = Fix(
            **dict(study.trial(search.space.context_of(search.best))),
            removed=study.removed(found.removed),
            added=[study.game.add(fact) for fact in found.added],
        )
    limits = [left_by(search, "changes")]
    if store is None and search.best != frozenset():
        limits.append("No graph was given, so nothing could be added from it.")
    elif not routes and search.best is None:
        limits.append("The graph holds no fact that names the target.")
    return Repair(
        exact=search.exact,
        unexplored=" ".join(filter(None, limits)) or None,
        unit=study.units.level,
        target=target,
        found=fix,
        minimality=minimality_of(search),
        cleared=search.cleared,
        offered=[study.game.add(fact) for fact in found.offered],
    )


def _starts(study: Study) -> list[str]:
    """The question's entities, as the store knows them."""
    store = study.explainer.store
    if store is None or store.entities(study.prepared.topic):
        return study.prepared.topic
    return [entity.id for entity in named_entities(store, study.prepared.question)]


def _counterfactual(study: Study, search: Smallest, chosen: UnitSet) -> Counterfactual:
    found = None
    if search.best is not None:
        found = Outcome(**dict(chosen), answer=search.space.answer(search.best))
    return Counterfactual(
        exact=search.exact,
        unexplored=left_by(search, study.noun),
        found=found,
        minimality=minimality_of(search),
        cleared=search.cleared,
    )


def _ranking(study: Study) -> list[float]:
    """What RAGE sums to order the sets of one size."""
    oracle, facts = study.prepared.oracle, study.prepared.facts
    if study.request.order_by == "retriever":
        if study.relevance is None:
            raise InputError("The retriever gave neither scores nor an order. Leave order_by out.")
        return study.relevance
    if not isinstance(oracle, ModelOracle) or not hasattr(oracle.model, "attention"):
        raise InputError("Only a local model shows its attention. Order by retriever instead.")
    return list(oracle.model.attention(oracle.messages(facts), [fact.text for fact in facts]))
