"""Where the gold facts and answers are: in the graph, the retrieved facts, the prompt."""

from collections.abc import Collection, Iterable, Sequence

from graph_store.facts import Fact
from graph_store.names import fold, mentions
from graph_store.store import Step, Store
from kg_explain.answers.equivalence import same_text
from kg_explain.audits.questions import Item, Triple

# Past this many facts on one step, not finding something no longer shows that it is absent.
_MOST_FACTS = 2000
_MOST_ENTITIES = 500


def states(fact: Fact, gold: Triple) -> bool:
    """Whether a fact is the gold fact, or is text that names both its ends."""
    if fact.kind in ("passage", "description"):
        text = f"{fact.subject} {fact.text}"
        return mentions(text, gold[0]) and mentions(text, gold[2])
    return (fold(fact.subject), fold(fact.predicate), fold(fact.object)) == tuple(map(fold, gold))


def holds_answer(fact: Fact, answers: Iterable[str]) -> bool:
    """Whether a fact has one of these answers at an end, or in its text if it is text."""
    if fact.kind in ("passage", "description"):
        return any(mentions(fact.text, answer) for answer in answers)
    return any(same_text(end, answer) for answer in answers for end in (fact.subject, fact.object))


def recall(item: Item, facts: Sequence[Fact]) -> float | None:
    """The share of gold facts held; with gold answers only, whether one is. None without gold."""
    if item.gold_facts:
        held = sum(any(states(fact, gold) for fact in facts) for gold in item.gold_facts)
        return held / len(item.gold_facts)
    if not item.answers or all(fold(answer) in ("yes", "no") for answer in item.answers):
        return None
    return float(any(holds_answer(fact, item.answers) for fact in facts))


def depth_needed(item: Item, ranked: Sequence[Fact]) -> int | None:
    """The fewest facts from the top of the ranking with full recall."""
    return next((k for k in range(1, len(ranked) + 1) if recall(item, ranked[:k]) == 1), None)


def graph_supports(store: Store, item: Item, topic: Collection[str]) -> bool | None:
    """Whether the graph has the gold facts, or a gold answer within three hops of the question.

    None where hubs kept the search from being complete.
    """
    if item.gold_facts:
        found = [_has_fact(store, gold) for gold in item.gold_facts]
        return False if False in found else None if None in found else True
    answers = {e.id for named in store.find([*map(fold, item.answers)]).values() for e in named}
    if not topic:
        return bool(answers)
    reached = set(topic)
    # One hop back from the answers saves the third hop out, by far the widest.
    last_stops, complete = _around(store, answers)
    goals = answers | {node for fact in last_stops for node in fact.nodes}
    for _ in range(2 if answers else 3):
        facts, whole = _around(store, reached)
        reached |= {node for fact in facts for node in _entities_of(fact)}
        if reached & goals or any(holds_answer(fact, item.answers) for fact in facts):
            return True
        complete &= whole
    return False if complete else None


def _has_fact(store: Store, gold: Triple) -> bool | None:
    subjects = [entity.id for entity in store.find([fold(gold[0])]).get(fold(gold[0]), [])]
    branches = [b for found in store.branches(subjects).values() for b in found]
    steps = [b for b in branches if b.step.outgoing and fold(b.predicate) == fold(gold[1])]
    facts = _follow(store, [branch.step for branch in steps])
    if any(fold(fact.object) == fold(gold[2]) for fact in facts):
        return True
    return None if any(branch.size > _MOST_FACTS for branch in steps) else False


def _around(store: Store, ids: Collection[str]) -> tuple[list[Fact], bool]:
    """The facts at these entities, and whether that is all of them."""
    branches = [b for found in store.branches(sorted(ids)[:_MOST_ENTITIES]).values() for b in found]
    steps, room = [], 10 * _MOST_FACTS
    for branch in sorted(branches, key=lambda branch: branch.size):
        room -= branch.size
        if room >= 0 and branch.size <= _MOST_FACTS:
            steps.append(branch.step)
    return _follow(store, steps), len(steps) == len(branches) and len(ids) <= _MOST_ENTITIES


def _follow(store: Store, steps: Sequence[Step]) -> list[Fact]:
    return [fact for facts in store.follow(steps, _MOST_FACTS).values() for fact in facts]


def _entities_of(fact: Fact) -> Iterable[str]:
    return fact.nodes if fact.kind == "relation" else ()
