"""Swapping, masking, reversing and renaming the facts of the proof (after KGRAG-Ex and XGRAG)."""

import re
from collections.abc import Iterator, Sequence
from itertools import chain
from typing import Annotated, Literal

from pydantic import Field

from graph_store.facts import Entity, Fact, make_fact
from graph_store.names import fold, mentions
from kg_explain.analyses.checking import SavedGame
from kg_explain.analyses.context import AnalysisContext, NotApplicableError
from kg_explain.analyses.options import FactOptions, Options, Text, Triples, flag
from kg_explain.document import analyses as stored
from kg_explain.pipeline.replay import Check, all_of
from perturb.games.oracle import BudgetExhaustedError
from perturb.searches import edits as rewrite
from perturb.searches.edits import Edit
from perturb.searches.graph_lookup import facts_near, same_kind
from perturb.searches.heuristic import holders
from perturb.searches.merging import find_duplicates, merge
from perturb.searches.predicates import Predicate

_MOST_UNITS = 3

_NUMBER_SHIFT = 7


class EditOptions(FactOptions):
    swap_for: Annotated[Text | None, flag("NAME", "The entity to put in place of the old one.")] = (
        None
    )
    add: Triples = Field(default_factory=list)
    merge: Annotated[bool, flag("", "Merge entities with similar names.")] = False


def run(analysis: AnalysisContext[EditOptions]) -> stored.Edits:
    """Run what was asked for by name, then swap, mask, reverse and rename the key facts."""
    game, limits = analysis.game, list[str]()
    planned = [edit for edit in _plan(analysis, limits) if edit.replaced or edit.added]
    if not planned:
        raise NotApplicableError("No fact of the proof can be rewritten. Choose some as `facts`.")
    outcomes: list[stored.EditOutcome] = []
    for done, edit in enumerate(planned):
        if not analysis.fits(edit.context(game)):
            limits.append(f"The prompt has no room for this edit: {edit.description}.")
            continue
        try:
            outcomes.append(_outcome(analysis, edit))
        except BudgetExhaustedError:
            if not outcomes:
                raise
            limits.append(f"The budget ended after {done} of {len(planned)} edits.")
            break
    return stored.Edits(
        exact=not limits,
        unexplored=" ".join(limits) or None,
        unit=analysis.units.level,
        value=analysis.value,
        outcomes=outcomes,
    )


def facts_to_add(analysis: AnalysisContext[Options], triples: Triples) -> list[Fact]:
    """The user's triples, joined by name to the entities and relations that are known."""
    store = analysis.explainer.store
    nodes = {
        fold(label): node for fact in analysis.prepared.facts for node, label in fact.nodes.items()
    }
    relations = {fold(fact.predicate): fact.predicate_id for fact in analysis.prepared.facts}

    def node_named(label: str) -> str | None:
        stored = store.find([fold(label)]).get(fold(label), []) if store else []
        return nodes.get(fold(label)) or next((entity.id for entity in stored), None)

    return [
        make_fact(
            subject,
            predicate,
            value,
            subject_id=node_named(subject),
            predicate_id=relations.get(fold(predicate)),
            object_id=node_named(value),
        )
        for subject, predicate, value in triples
    ]


def _plan(analysis: AnalysisContext[EditOptions], limits: list[str]) -> Iterator[Edit]:
    facts, units, options = analysis.prepared.facts, analysis.units, analysis.options
    yield from map(rewrite.add, facts_to_add(analysis, options.add))
    if options.merge:
        yield from _merges(analysis, limits)
    chosen = holders(units, analysis.key_facts)[: None if options.facts else _MOST_UNITS]
    members = [units.members[unit] for unit in chosen]
    touched = analysis.key_facts[: None if options.facts else _MOST_UNITS]
    if units.level != "node":
        touched = list(dict.fromkeys(fact for unit in members for fact in unit.facts))
    yield from _swaps(analysis, touched, limits)
    for unit in members if units.level != "node" else ():
        label = f"“{unit.label.rstrip('.')}”"
        yield rewrite.mask_relation(facts, unit.facts, label)
        yield rewrite.reverse(facts, unit.facts, label)
    answers = analysis.heuristic.about(analysis.game.answer).answer_nodes
    for node in _entities(analysis, [facts[index] for index in touched]):
        # Hiding the answer's own name says nothing that removing it has not.
        if node.id not in answers or units.level == "node":
            yield rewrite.mask_node(facts, node)
        if alias := next((a for a in node.aliases if fold(a) != fold(node.label)), None):
            yield rewrite.rename(facts, node, alias)


def _swaps(
    analysis: AnalysisContext[EditOptions], touched: Sequence[int], limits: list[str]
) -> Iterator[Edit]:
    facts, answers = (
        analysis.prepared.facts,
        analysis.heuristic.about(analysis.game.answer).answer_nodes,
    )
    swapped: set[tuple[str, int | None]] = set()
    for index in touched:
        fact = facts[index]
        named = [node for node in fact.nodes if node in answers]
        if named:
            node, only = Entity(named[0], fact.nodes[named[0]]), None
        elif fact.is_edge:
            node, only = Entity(fact.object_id, fact.object), index
        elif mentions(fact.text, analysis.game.answer):
            node, only = Entity("", analysis.game.answer.strip(" .")), None
        else:
            continue
        if (node.id, only) in swapped:
            continue
        swapped.add((node.id, only))
        if other := _stand_in(analysis, fact, node, is_answer=only is None):
            yield rewrite.swap(facts, node, other, only)
        elif only is None:
            limits.append(
                f"No other entity of the kind of {node.label} is known that could replace it."
            )


def _stand_in(
    analysis: AnalysisContext[EditOptions], fact: Fact, node: Entity, *, is_answer: bool
) -> Entity | None:
    """An entity of the node's kind; best one that the evidence does not name already."""
    prepared, store, given = analysis.prepared, analysis.explainer.store, analysis.options.swap_for
    if given is not None and (is_answer or analysis.options.facts):
        return Entity(given, given)
    shown = {other for known in prepared.facts for other in known.nodes}
    around = chain(prepared.left_out, prepared.facts, facts_near(store, shown) if store else ())
    seen = None
    for other in same_kind(fact, node.id, around):
        if other.id not in shown:
            return other
        seen = seen or other
    shifted = re.sub(r"\d{1,9}", lambda n: str(int(n[0]) + _NUMBER_SHIFT), node.label, count=1)
    return Entity(shifted, shifted) if shifted != node.label and not seen else seen


def _merges(analysis: AnalysisContext[EditOptions], limits: list[str]) -> list[Edit]:
    facts = analysis.prepared.facts
    entities = _entities(analysis, [fact for fact in facts if fact.kind != "literal"])
    groups = find_duplicates(facts, entities)
    if not groups:
        limits.append("No entities look like duplicates, so none were merged.")
    return [merge(facts, group) for group in groups]


def _entities(analysis: AnalysisContext[EditOptions], facts: Sequence[Fact]) -> list[Entity]:
    """The nodes of these facts, with the aliases and kinds that the graph knows."""
    labels = {node: label for fact in facts for node, label in fact.nodes.items()}
    store = analysis.explainer.store
    known = {} if store is None else store.entities(list(labels))
    return [known.get(node, Entity(node, label)) for node, label in labels.items()]


def _outcome(analysis: AnalysisContext[EditOptions], edit: Edit) -> stored.EditOutcome:
    game = analysis.game
    context = edit.context(game)
    trial = analysis.trial(context)
    changed = not game.same(game.answer, trial.answer)
    follows: Literal["graph", "memory", "neither"] | None = None
    naming = analysis.heuristic.about(game.answer).naming
    if edit.kind == "swap" and edit.stand_in and naming and edit.replaced.keys() >= set(naming):
        if Predicate("is", edit.stand_in).accepts(game, trial.answer):
            follows = "graph"
        elif not any(mentions(game.facts[index].text, game.answer) for index in context):
            follows = "neither" if changed else "memory"
    return stored.EditOutcome(
        **dict(trial),
        kind=edit.kind,
        description=edit.description,
        facts=sorted(edit.replaced),
        changed=changed,
        change=analysis.change(context),
        follows=follows,
    )


def check(saved: SavedGame, section: stored.Edits) -> Iterator[Check]:
    for outcome in section.outcomes:
        stated = Check("its effect", outcome.changed == saved.differs(outcome.answer), "misstated")
        again = saved.replay.check_gives("its answer", tuple(outcome.context), outcome.answer)
        yield all_of(f'{outcome.description}: the answer is "{outcome.answer}"', [stated, again])
