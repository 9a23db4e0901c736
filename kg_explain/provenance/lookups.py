"""What the user's graph adds to a fact of the prompt: its passages, and its relation's habits."""

from dataclasses import replace
from weakref import WeakKeyDictionary

from graph_store.facts import Fact, has_own_text
from graph_store.memory import MemoryStore
from graph_store.names import fold
from graph_store.readers.graphrag import MEMBERSHIP
from graph_store.store import Indexable, Step, Store, facts_around
from kg_explain.answers.text import terms
from kg_explain.provenance.outline import Outline

_PER_STEP, _MOST_MEMBERS = 50, 200
_MOST_FACTS = 200_000
_LEAST_SHARED = 0.9

_outlines: WeakKeyDictionary[Store, Outline | None] = WeakKeyDictionary()


def can_be_read_whole(store: Store) -> bool:
    """False for a graph so large that an answer must not wait for it."""
    if isinstance(store, MemoryStore):
        return store.stats().facts <= _MOST_FACTS
    return isinstance(store, Indexable) and store.revision() is not None


def outline_of(store: Store) -> Outline | None:
    """Made once for each store, and only when two facts of a prompt may be rivals."""
    if store not in _outlines:
        _outlines[store] = Outline(store.facts()) if can_be_read_whole(store) else None
    return _outlines[store]


def as_stored(store: Store, fact: Fact, words: str) -> Fact:
    """A logged fact, or these words of it, as the graph holds it. Logs seldom keep passages."""
    if fact.kind == "passage" or any(source.passage for source in fact.sources):
        return fact
    named = store.find([fold(fact.subject)]).get(fold(fact.subject), [])
    ends = sorted(map(fold, fact.nodes.values()))
    for held in facts_around(store, [entity.id for entity in named[:3]], _PER_STEP):
        if held.is_edge != fact.is_edge or sorted(map(fold, held.nodes.values())) != ends:
            continue
        said = terms(words) - terms(fact.subject)
        if has_own_text(held) and has_own_text(fact):
            if said and len(said & terms(held.text)) >= _LEAST_SHARED * len(said):
                return held
        elif fold(held.text) == fold(fact.text):
            return replace(held, valid_until=fact.valid_until or held.valid_until)
    return fact


def facts_under_report(store: Store, fact: Fact) -> list[Fact]:
    """For a piece of a GraphRAG report, the descriptions and edges that it was written from."""
    if fact.kind != "description":
        return []
    step = Step(fact.subject_id, MEMBERSHIP, False)
    members = [link.subject_id for link in store.follow([step], _MOST_MEMBERS + 1).get(step, [])]
    if len(members) > _MOST_MEMBERS:
        return []
    return [f for f in facts_around(store, members, 1000) if f.predicate_id != MEMBERSHIP]
