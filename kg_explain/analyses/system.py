"""Editing an overlay of the graph and retrieving again, which explains the whole system."""

from collections.abc import Iterator, Sequence

from pydantic import Field

from graph_store.errors import InputError
from graph_store.facts import Fact
from graph_store.overlay import Overlay
from graph_store.store import Store
from kg_explain.analyses.checking import SavedGame
from kg_explain.analyses.context import AnalysisContext, NotApplicableError
from kg_explain.analyses.edits import facts_to_add
from kg_explain.analyses.options import FactOptions, Triples
from kg_explain.document import analyses as stored
from kg_explain.pipeline.levels import units_of
from kg_explain.pipeline.prepared import PreparedQuery
from kg_explain.pipeline.preparing import prepare_evidence
from kg_explain.pipeline.replay import Check
from kg_explain.retrieval.result import Retrieval
from perturb.proofs.candidates import CandidateRanker
from perturb.searches.heuristic import holding
from perturb.searches.space import Choice

_ROUNDS = 8


class SystemOptions(FactOptions):
    add: Triples = Field(default_factory=list)


def run(analysis: AnalysisContext[SystemOptions]) -> stored.SystemEdit:
    """Take units out of the graph, or put facts in, and see what the retriever finds instead."""
    game, store = analysis.game, analysis.explainer.store
    if analysis.explanation.setup.top_k is None:
        raise NotApplicableError(
            "Only evidence from the built-in retriever can be retrieved again."
        )
    if store is None:
        raise NotApplicableError(
            "Retrieving again needs the graph. Pass it with --graph, or `graph`."
        )
    added, removed = facts_to_add(analysis, analysis.options.add), _removed(analysis)
    if not added and not removed:
        raise NotApplicableError("The answer rests on no fact. Choose some to remove as `facts`.")
    prepared, settled = _retrieve_without(analysis, store, removed, added)
    context = tuple(map(analysis.index_of, prepared.facts))
    retrieved = analysis.trial(context)
    additions = list(map(analysis.index_of, added))
    edited_prompt = (*analysis.units.removing(removed), *additions)
    likeliest = CandidateRanker(
        prepared.facts, prepared.question, prepared.topic, retrieved.answer
    ).ranked
    limits = [] if settled else [f"More facts of the removed {analysis.noun} kept coming back."]
    if [f.id for f in _retrieve(analysis, store).facts] != [f.id for f in analysis.prepared.facts]:
        limits.append(
            "Even without the edit, this graph now gives different evidence from the explanation's."
        )
    return stored.SystemEdit(
        exact=not limits,
        unexplored=" ".join(limits) or None,
        unit=analysis.units.level,
        removed=analysis.removed(removed),
        added=additions,
        retrieved=retrieved,
        entered=[context[at] for at in likeliest if context[at] >= game.size],
        changed=not game.same(game.answer, retrieved.answer),
        prompt_only=analysis.trial(edited_prompt) if analysis.fits(edited_prompt) else None,
    )


def _removed(analysis: AnalysisContext[SystemOptions]) -> Choice:
    options, found, units = analysis.options, analysis.explanation, analysis.units
    if options.add and not options.facts:
        return frozenset()
    chosen = holding(units, options.facts or found.necessary or analysis.key_facts)
    # Without its own entities the question would retrieve nothing at all.
    return frozenset(
        unit
        for unit in chosen
        if units.level != "node" or units.members[unit].id not in analysis.prepared.topic
    )


def _retrieve_without(
    analysis: AnalysisContext[SystemOptions], store: Store, removed: Choice, added: Sequence[Fact]
) -> tuple[PreparedQuery, bool]:
    """A node, relation or source has more facts in the graph, which are hidden as they turn up."""
    ids = {analysis.units.members[unit].id for unit in removed}
    hidden = {analysis.prepared.facts[index].id for index in analysis.removed(removed).facts}
    for _ in range(_ROUNDS):
        prepared = _retrieve(analysis, Overlay(store, hidden, added))
        units = units_of(prepared)[analysis.units.level]
        left = set(units.removing([i for i, unit in enumerate(units.members) if unit.id in ids]))
        returned = {fact.id for index, fact in enumerate(prepared.facts) if index not in left}
        if returned <= hidden:
            return prepared, not returned
        hidden |= returned
    return prepared, False


def _retrieve(analysis: AnalysisContext[SystemOptions], store: Store) -> PreparedQuery:
    explainer, question = analysis.explainer, analysis.prepared.question
    explainer.encoder().embed_queries([question])  # So that its own failure is not passed over.
    try:
        retrieval = explainer.graph_retriever(store).retrieve(question)
    except InputError:  # What is left of the graph no longer matches the question.
        retrieval = Retrieval(())
    return prepare_evidence(explainer, question, retrieval)


def check(saved: SavedGame, section: stored.SystemEdit) -> Iterator[Check]:
    retrieved = section.retrieved
    consistent = (
        set(section.removed.facts).isdisjoint(retrieved.context)
        and set(section.entered) == set(retrieved.context) - set(saved.game.full)
        and section.changed == saved.differs(retrieved.answer)
    )
    yield Check("The new retrieval matches the saved one, and lacks the removed facts", consistent)
    trials = [retrieved, *filter(None, [section.prompt_only])]
    yield saved.trials(f'It gives "{retrieved.answer}"', trials)
