"""Rewriting the facts of the proof, and seeing what the generator makes of it."""

import re
from collections.abc import Iterator, Sequence
from itertools import chain
from typing import Literal

from graph_store.facts import Entity, Fact, make_fact
from graph_store.names import fold, mentions
from kg_explain.analyses.study import NotApplicableError, Study
from kg_explain.document.deep_changes import EditOutcome, Edits
from perturb.games.oracle import BudgetExhaustedError
from perturb.searches import edits as rewrite
from perturb.searches.edits import Edit
from perturb.searches.leads import holders
from perturb.searches.merging import find_duplicates, merge
from perturb.searches.predicates import Predicate
from perturb.searches.supply import facts_near, same_kind

_MOST_UNITS = 3
_NUMBER_SHIFT = 7


def edits(study: Study) -> Edits:
    """Run what was asked for by name, then swap, mask, reverse and rename the key facts."""
    game, limits = study.game, list[str]()
    planned = [edit for edit in _plan(study, limits) if edit.replaced or edit.added]
    if not planned:
        raise NotApplicableError("No fact of the proof can be rewritten. Choose some as `facts`.")
    outcomes: list[EditOutcome] = []
    for done, edit in enumerate(planned):
        if not study.fits(edit.context(game)):
            limits.append(f"The prompt has no room for this edit: {edit.description}.")
            continue
        try:
            outcomes.append(_outcome(study, edit))
        except BudgetExhaustedError:
            if not outcomes:
                raise
            limits.append(f"The budget ended after {done} of {len(planned)} edits.")
            break
    return Edits(
        exact=not limits,
        unexplored=" ".join(limits) or None,
        unit=study.units.level,
        value=study.value,
        outcomes=outcomes,
    )


def facts_to_add(study: Study) -> list[Fact]:
    """The user's triples, joined by name to the entities and relations that are known."""
    store = study.explainer.store
    nodes = {
        fold(label): node for fact in study.prepared.facts for node, label in fact.nodes.items()
    }
    relations = {fold(fact.predicate): fact.predicate_id for fact in study.prepared.facts}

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
        for subject, predicate, value in study.request.add
    ]


def _plan(study: Study, limits: list[str]) -> Iterator[Edit]:
    facts, units, request = study.prepared.facts, study.units, study.request
    yield from map(rewrite.add, facts_to_add(study))
    if request.merge:
        yield from _merges(study, limits)
    chosen = holders(units, study.key_facts)[: None if request.facts else _MOST_UNITS]
    members = [units.members[unit] for unit in chosen]
    touched = study.key_facts[: None if request.facts else _MOST_UNITS]
    if units.level != "node":
        touched = list(dict.fromkeys(fact for unit in members for fact in unit.facts))
    yield from _swaps(study, touched, limits)
    for unit in members if units.level != "node" else ():
        label = f"“{unit.label.rstrip('.')}”"
        yield rewrite.mask_relation(facts, unit.facts, label)
        yield rewrite.reverse(facts, unit.facts, label)
    answers = study.leads.about(study.game.answer).answer_nodes
    for node in _entities(study, [facts[index] for index in touched]):
        # Hiding the answer's own name says nothing that removing it has not.
        if node.id not in answers or units.level == "node":
            yield rewrite.mask_node(facts, node)
        if alias := next((a for a in node.aliases if fold(a) != fold(node.label)), None):
            yield rewrite.rename(facts, node, alias)


def _swaps(study: Study, touched: Sequence[int], limits: list[str]) -> Iterator[Edit]:
    facts, answers = study.prepared.facts, study.leads.about(study.game.answer).answer_nodes
    swapped: set[tuple[str, int | None]] = set()
    for index in touched:
        fact = facts[index]
        named = [node for node in fact.nodes if node in answers]
        if named:
            node, only = Entity(named[0], fact.nodes[named[0]]), None
        elif fact.kind in ("relation", "literal"):
            node, only = Entity(fact.object_id, fact.object), index
        elif mentions(fact.text, study.game.answer):
            node, only = Entity("", study.game.answer.strip(" .")), None
        else:
            continue
        if (node.id, only) in swapped:
            continue
        swapped.add((node.id, only))
        if other := _stand_in(study, fact, node, is_answer=only is None):
            yield rewrite.swap(facts, node, other, only)
        elif only is None:
            limits.append(f"No other entity of the kind of {node.label} is known to swap in.")


def _stand_in(study: Study, fact: Fact, node: Entity, *, is_answer: bool) -> Entity | None:
    """An entity of the node's kind; best one that the evidence does not name already."""
    prepared, store, given = study.prepared, study.explainer.store, study.request.swap_for
    if given is not None and (is_answer or study.request.facts):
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


def _merges(study: Study, limits: list[str]) -> list[Edit]:
    facts = study.prepared.facts
    entities = _entities(study, [fact for fact in facts if fact.kind != "literal"])
    groups = find_duplicates(facts, entities)
    if not groups:
        limits.append("No entities look like duplicates, so none were merged.")
    return [merge(facts, group) for group in groups]


def _entities(study: Study, facts: Sequence[Fact]) -> list[Entity]:
    """The nodes of these facts, with the aliases and kinds that the graph knows."""
    labels = {node: label for fact in facts for node, label in fact.nodes.items()}
    store = study.explainer.store
    known = {} if store is None else store.entities(list(labels))
    return [known.get(node, Entity(node, label)) for node, label in labels.items()]


def _outcome(study: Study, edit: Edit) -> EditOutcome:
    game = study.game
    context = edit.context(game)
    trial = study.trial(context)
    changed = not game.same(game.answer, trial.answer)
    follows: Literal["graph", "memory", "neither"] | None = None
    naming = study.leads.about(game.answer).naming
    if edit.kind == "swap" and edit.stand_in and naming and edit.replaced.keys() >= set(naming):
        if Predicate("is", edit.stand_in).accepts(game, trial.answer):
            follows = "graph"
        elif not any(mentions(game.facts[index].text, game.answer) for index in context):
            follows = "neither" if changed else "memory"
    return EditOutcome(
        **dict(trial),
        kind=edit.kind,
        description=edit.description,
        facts=sorted(edit.replaced),
        changed=changed,
        change=study.change(context),
        follows=follows,
    )
