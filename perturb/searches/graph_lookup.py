"""What an edit looks up in the store: routes to an answer, and entities of the same kind."""

from collections.abc import Collection, Iterable, Iterator, Sequence

from graph_store.facts import Entity, Fact
from graph_store.names import fold
from graph_store.store import Store

Route = tuple[Fact, ...]

_HOPS = 3
_PER_STEP = 50
_FRONTIER = 200
_ROUTES_PER_NODE = 3
_AT_TARGET = 2_000


def routes_to(store: Store, starts: Collection[str], target: str) -> list[Route]:
    """Chains of facts from the question's entities to `target`, or else single facts that name it.

    Hubs are sampled going out, so the target's own facts are read too, to meet the walk.
    """
    name = fold(target)
    goals = {entity.id for entity in store.find([name]).get(name, [])}
    last_hops = _facts_at(store, sorted(goals), _AT_TARGET)
    found: list[Route] = []
    level: dict[str, list[Route]] = {start: [()] for start in sorted(starts)}
    seen = set(level)
    for _ in range(_HOPS):
        farther: dict[str, list[Route]] = {}
        near_goal = [fact for fact in last_hops if not level.keys().isdisjoint(fact.nodes)]
        outward = _facts_at(store, list(level)[:_FRONTIER], _PER_STEP)
        for fact in dict.fromkeys(near_goal + outward):
            for near, far, label in _crossings(fact):
                routes = [(*route, fact) for route in level.get(near, ()) if fact not in route]
                if far in goals or fold(label) == name:
                    found += routes
                elif routes and far not in seen and fact.kind == "relation":
                    farther.setdefault(far, []).extend(routes)
        level = {node: routes[:_ROUTES_PER_NODE] for node, routes in farther.items()}
        seen |= level.keys()
    return found or [(fact,) for fact in last_hops[:_PER_STEP]]


def facts_near(store: Store, nodes: Collection[str]) -> Iterator[Fact]:
    """A sample of the facts within a few hops of these nodes, the nearest first."""
    frontier = sorted(nodes)
    seen = set(frontier)
    for _ in range(_HOPS):
        around = _facts_at(store, frontier[:_FRONTIER], _PER_STEP)
        yield from around
        frontier = [n for n in dict.fromkeys(n for f in around for n in f.nodes) if n not in seen]
        seen.update(frontier)


def same_kind(fact: Fact, node: str, others: Iterable[Fact]) -> Iterator[Entity]:
    """The entities that stand, in other facts of this relation, where `node` stands in this one."""
    for other in others:
        if other.predicate_id == fact.predicate_id and _crossings(other):
            entity = Entity(other.object_id, other.object)
            if node == fact.subject_id:
                entity = Entity(other.subject_id, other.subject)
            # A rival of this very fact would be the answer once it is gone, swap or no swap.
            if fact.nodes.keys().isdisjoint(other.nodes):
                yield entity


def _facts_at(store: Store, nodes: Sequence[str], limit: int) -> list[Fact]:
    if not nodes:
        return []
    steps = [branch.step for found in store.branches(nodes).values() for branch in found]
    return [fact for facts in store.follow(steps, limit).values() for fact in facts]


def _crossings(fact: Fact) -> list[tuple[str, str, str]]:
    """The ways across a fact: the near end's id, and the far end's id and label."""
    if not fact.is_edge:
        return []
    return [
        (fact.subject_id, fact.object_id, fact.object),
        (fact.object_id, fact.subject_id, fact.subject),
    ]
