"""Where the gold facts and answers are: in the graph, the retrieved facts, the prompt."""

from collections.abc import Collection, Iterable, Sequence

from graph_store.facts import Fact, has_own_text
from graph_store.names import fold, mentions
from graph_store.store import Step, Store
from kg_explain.answers.reader import YES_OR_NO, Reader, same_text
from kg_explain.answers.text import keys
from kg_explain.audits.questions import Item, Triple

# Past this many facts on one step, not finding something no longer shows that it is absent.
_MOST_FACTS = 2000
_MOST_ENTITIES = 500
_MOST_HOPS, _HOPS_PAST_HUBS = 8, 3


def states(fact: Fact, gold: Triple) -> bool:
    """Whether a fact is the gold fact, or is text that names both its ends."""
    if fact.kind in ("passage", "description"):
        text = f"{fact.subject} {fact.text}"
        return mentions(text, gold[0]) and mentions(text, gold[2])
    return (fold(fact.subject), fold(fact.predicate), fold(fact.object)) == tuple(map(fold, gold))


def holds_answer(fact: Fact, answers: Iterable[str]) -> bool:
    """Whether a fact has one of these answers at an end, or in words of its own."""
    ends = () if fact.kind in ("passage", "description") else (fact.subject, fact.object)
    text = fact.text if has_own_text(fact) else ""
    return any(
        mentions(text, answer) or any(same_text(end, answer) for end in ends) for answer in answers
    )


def recall(item: Item, reader: Reader) -> tuple[float | None, Sequence[Fact]]:
    """The share of the gold facts that the evidence holds, and the facts that hold them.

    With gold answers only, whether it gives one. None without gold, or when that cannot be told.
    """
    if item.gold_facts:
        found = (next((f for f in reader.facts if states(f, g)), None) for g in item.gold_facts)
        held = [fact for fact in found if fact is not None]
        return len(held) / len(item.gold_facts), held
    # Evidence that lacks a yes or a no may still have all that the answer needs.
    answers = [answer for answer in item.answers if keys(answer) not in YES_OR_NO]
    is_unclear = not answers
    for answer in answers:
        finding = reader.check_reply(answer)
        if finding.is_supported:
            return 1.0, [reader.facts[part[0].fact] for part in finding.parts]
        is_unclear |= finding.holds is None
    return None if is_unclear else 0.0, []


def in_graph(store: Store, item: Item, topic: Collection[str]) -> tuple[bool | None, int | None]:
    """Whether the graph has the gold facts, or leads to a gold answer, and in how many hops.

    None where hubs or the distance kept the search from being complete.
    """
    if not item.gold_facts:
        return _distance(store, item.answers, topic)
    found = [_has_fact(store, gold) for gold in item.gold_facts]
    if not all(found):
        return False if False in found else None, None
    return True, _distance(store, item.answers, topic)[1]


def _distance(
    store: Store, answers: Sequence[str], topic: Collection[str]
) -> tuple[bool | None, int | None]:
    goals = {e.id for named in store.find([*map(fold, answers)]).values() for e in named}
    if not topic or not answers:
        return None, None
    # One hop back from the answers saves the last hop out, by far the widest.
    last_stops = {node for fact in _around(store, goals)[0] for node in fact.nodes}
    reached, frontier, complete = set(topic), set(topic), True
    for hops in range(1, _MOST_HOPS + 1):
        if frontier & last_stops:
            return True, hops if complete else None
        if not complete and hops > _HOPS_PAST_HUBS:
            break
        facts, whole = _around(store, frontier)
        if any(holds_answer(fact, answers) for fact in facts):
            return True, hops if complete else None
        complete &= whole
        frontier = {node for fact in facts for node in _entities_of(fact)} - reached
        reached |= frontier
        if not frontier:
            return False if complete else None, None
    return None, None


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
