"""Why the graph does not lead to a right answer: a split entity, extraction, or the documents."""

from collections.abc import Sequence
from typing import NamedTuple
from weakref import WeakKeyDictionary

from graph_store.facts import Entity, Fact, make_passage
from graph_store.names import fold, mentions
from graph_store.overlay import renamed
from graph_store.store import Store, facts_around
from kg_explain.answers.reader import YES_OR_NO, Reader
from kg_explain.answers.text import keys, roots
from kg_explain.audits.questions import Item
from kg_explain.audits.result import Stage
from kg_explain.provenance.lookups import can_be_read_whole
from kg_explain.provenance.namesakes import namesakes
from viz.wording import shorten

_PER_STEP, _MOST_TRIED = 50, 3

_passages: WeakKeyDictionary[Store, tuple[list[Fact], bool]] = WeakKeyDictionary()


class Loss(NamedTuple):
    """A stage, and what shows it."""

    stage: Stage
    note: str = ""
    duplicates: tuple[str, ...] = ()


def split_entity(store: Store, item: Item, reader: Reader) -> Loss | None:
    """Two namesakes, one in the prompt and one beside the answer, which joined would give it."""
    goals = store.find([fold(answer) for answer in item.answers])
    last_hops = facts_around(store, [e.id for named in goals.values() for e in named], _PER_STEP)
    near, far = (_entities(facts) for facts in (reader.facts, last_hops))
    # Two ends of one fact are two things.
    joined = {frozenset(fact.nodes) for fact in (*reader.facts, *last_hops)}
    candidates = [
        (ours, twin)
        for pair in namesakes({**near, **far}.values(), with_titles=True)
        for ours, twin in (pair[:2], pair[1::-1])
        if ours.id in near and twin.id in far and twin.id not in near
        if frozenset((ours.id, twin.id)) not in joined and fold(twin.label) not in goals
    ]
    for ours, twin in candidates[:_MOST_TRIED]:
        moved = [renamed(fact, twin, ours) for fact in last_hops if twin.id in fact.nodes]
        mended = reader.with_facts([*reader.facts, *moved])
        if any(mended.check_reply(answer).is_supported for answer in item.answers[:_MOST_TRIED]):
            note = f"If {ours.label} and {twin.label} are one thing, the graph gives the answer."
            return Loss("duplicate_entity", note, (ours.label, twin.label))
    return None


def loss_before_graph(store: Store, item: Item, reader: Reader) -> Loss:
    """For an answer that the graph lacks: whether one of its passages gives it."""
    passages, are_many = _passages_of(store)
    answers = [answer for answer in item.answers if keys(answer) not in YES_OR_NO]
    if not passages or not answers:
        return Loss("not_in_graph")
    asked = roots(item.question)

    def closeness(passage: Fact) -> tuple[bool, int]:
        return any(mentions(passage.text, a) for a in answers), len(asked & roots(passage.text))

    nearest = reader.with_facts(sorted(passages, key=closeness, reverse=True)[:_MOST_TRIED])
    found = [nearest.check_reply(answer) for answer in answers[:_MOST_TRIED]]
    for excerpt in (finding.parts[-1][0] for finding in found if finding.is_supported):
        document = nearest.facts[excerpt.fact].subject
        return Loss("lost_in_extraction", f"{document} says “{shorten(excerpt.quote or '', 300)}”")
    is_absent = not closeness(nearest.facts[0])[0] and all(f.holds is False for f in found)
    return Loss("not_in_documents" if is_absent and are_many else "not_in_graph")


def _passages_of(store: Store) -> tuple[list[Fact], bool]:
    """The passages that facts cite, and whether nearly all facts have one."""
    if store not in _passages:
        every = [fact.sources for fact in store.facts()] if can_be_read_whole(store) else []
        cited = dict.fromkeys(source for own in every for source in own if source.passage)
        bare = sum(not any(source.passage for source in own) for own in every)
        passages = [make_passage(source.passage or "", sources=[source]) for source in cited]
        _passages[store] = passages, 10 * bare <= len(every)
    return _passages[store]


def _entities(facts: Sequence[Fact]) -> dict[str, Entity]:
    edges = (fact for fact in facts if fact.is_edge)
    return {node: Entity(node, label) for fact in edges for node, label in fact.nodes.items()}
