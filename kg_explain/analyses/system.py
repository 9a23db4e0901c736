"""Editing an overlay of the graph and retrieving again, which explains the whole system."""

from collections.abc import Sequence

from graph_store.errors import InputError
from graph_store.facts import Fact
from graph_store.overlay import Overlay
from graph_store.store import Store
from kg_explain.analyses.editing import facts_to_add
from kg_explain.analyses.study import NotApplicableError, Study
from kg_explain.document.deep_changes import SystemEdit
from kg_explain.pipeline.levels import units_of
from kg_explain.pipeline.prepared import PreparedQuery
from kg_explain.retrieval.result import Retrieval
from perturb.proofs.clues import Clues
from perturb.searches.leads import holding
from perturb.searches.space import Choice

_ROUNDS = 8


def system(study: Study) -> SystemEdit:
    """Take units out of the graph, or put facts in, and see what the retriever finds instead."""
    game, store = study.game, study.explainer.store
    if study.explanation.setup.top_k is None:
        raise NotApplicableError(
            "Only evidence from the built-in retriever can be retrieved again."
        )
    if store is None:
        raise NotApplicableError(
            "Retrieving again needs the graph. Pass it with --graph, or `graph`."
        )
    added, removed = facts_to_add(study), _removed(study)
    if not added and not removed:
        raise NotApplicableError("The answer rests on no fact. Choose some to remove as `facts`.")
    prepared, settled = _retrieve_without(study, store, removed, added)
    context = tuple(map(study.index_of, prepared.facts))
    retrieved = study.trial(context)
    additions = list(map(study.index_of, added))
    edited_prompt = (*study.units.removing(removed), *additions)
    likeliest = Clues(prepared.facts, prepared.question, prepared.topic, retrieved.answer).ranked
    limits = [] if settled else [f"More facts of the removed {study.noun} kept coming back."]
    if [f.id for f in _retrieve(study, store).facts] != [f.id for f in study.prepared.facts]:
        limits.append("Even unedited, this graph gives other evidence than was explained.")
    return SystemEdit(
        exact=not limits,
        unexplored=" ".join(limits) or None,
        unit=study.units.level,
        removed=study.removed(removed),
        added=additions,
        retrieved=retrieved,
        entered=[context[at] for at in likeliest if context[at] >= game.size],
        changed=not game.same(game.answer, retrieved.answer),
        prompt_only=study.trial(edited_prompt) if study.fits(edited_prompt) else None,
    )


def _removed(study: Study) -> Choice:
    request, found, units = study.request, study.explanation, study.units
    if request.add and not request.facts:
        return frozenset()
    chosen = holding(units, request.facts or found.necessary or study.key_facts)
    # Without its own entities the question would retrieve nothing at all.
    return frozenset(
        unit
        for unit in chosen
        if units.level != "node" or units.members[unit].id not in study.prepared.topic
    )


def _retrieve_without(
    study: Study, store: Store, removed: Choice, added: Sequence[Fact]
) -> tuple[PreparedQuery, bool]:
    """A node, relation or source has more facts in the graph, which are hidden as they turn up."""
    ids = {study.units.members[unit].id for unit in removed}
    hidden = {study.prepared.facts[index].id for index in study.removed(removed).facts}
    for _ in range(_ROUNDS):
        prepared = _retrieve(study, Overlay(store, hidden, added))
        units = units_of(prepared)[study.units.level]
        left = set(units.removing([i for i, unit in enumerate(units.members) if unit.id in ids]))
        returned = {fact.id for index, fact in enumerate(prepared.facts) if index not in left}
        if returned <= hidden:
            return prepared, not returned
        hidden |= returned
    return prepared, False


def _retrieve(study: Study, store: Store) -> PreparedQuery:
    explainer, question = study.explainer, study.prepared.question
    explainer.encoder().embed_queries([question])  # So that its own failure is not passed over.
    try:
        retrieval = explainer.retrieve(question, store)
    except InputError:  # What is left of the graph no longer matches the question.
        retrieval = Retrieval(())
    return explainer.prepare_retrieved(question, retrieval)
