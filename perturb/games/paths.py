"""The evidence as a graph: the nodes that a text names, and the paths that leave them."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

from graph_store.facts import Fact
from graph_store.names import spelling
from perturb.games.units import Unit, Units

MAX_HOPS = 4
_USUAL_PATHS = 24
_WALKS_PER_HOP = 4000
"""A dense subgraph has millions of paths; only this many of each length are followed."""
_UNSPACED_SCRIPTS = (("\u0e00", "\u0eff"), ("\u3040", "\u9fff"))
"""Thai, Lao, Japanese and Chinese, where a name has no space around it."""


class Walk(NamedTuple):
    """A simple path: its facts, and the nodes that it visits, both in walking order."""

    facts: tuple[int, ...]
    nodes: tuple[str, ...]


def named_nodes(facts: Sequence[Fact], text: str) -> dict[str, str]:
    """Labels by id of the nodes that `text` names. A name inside a longer one does not count."""
    named: dict[str, dict[str, str]] = defaultdict(dict)
    for fact in facts:
        for node, label in fact.nodes.items():
            named[spelling(label)][node] = label
        for entity in fact.mentions:
            for alias in entity.aliases:
                named[spelling(alias)][entity.id] = entity.label
    unclaimed = f" {spelling(text)} "
    found: dict[str, str] = {}
    for name in sorted(filter(None, named), key=len, reverse=True):
        needle = name if _is_unspaced(name) else f" {name} "
        while needle in unclaimed:
            found |= named[name]
            unclaimed = unclaimed.replace(needle, " | ")
    return found


def walks_from(facts: Sequence[Fact], starts: Collection[str]) -> list[Walk]:
    """Simple paths of up to four hops in either direction, the shortest first."""
    touching = facts_by_node(facts)
    frontier = [Walk((), (node,)) for node in touching if node in starts]
    found: dict[frozenset[int], Walk] = {}
    for _ in range(MAX_HOPS):
        frontier = [
            Walk((*walk.facts, index), (*walk.nodes, node))
            for walk in frontier
            for index in touching[walk.nodes[-1]]
            if index not in walk.facts
            for node in facts[index].nodes
            if node not in walk.nodes
        ]
        if len(frontier) > _WALKS_PER_HOP:
            frontier = _best_first(facts, frontier)[:_WALKS_PER_HOP]
        for walk in frontier:
            # A path between two starts is met from both ends.
            found.setdefault(frozenset(walk.facts), walk)
    return list(found.values())


def path_units(facts: Sequence[Fact], topic: Collection[str], limit: int | None = None) -> Units:
    """One unit per path from the question's entities, the most relevant first.

    Past `limit`, paths that reach a fact of their own are kept before those that do not, since a
    fact in no path is never removed. By default all of those are kept, and others up to 24.
    """
    ranked = _best_first(facts, walks_from(facts, topic))
    covered: set[int] = set()
    novel, spare = [], []
    for rank, walk in enumerate(ranked):
        if covered.issuperset(walk.facts):
            spare.append(rank)
        else:
            novel.append(rank)
            covered.update(walk.facts)
    limit = max(_USUAL_PATHS, len(novel)) if limit is None else limit
    members = (_path_unit(facts, ranked[rank]) for rank in sorted((novel + spare)[:limit]))
    return Units("path", tuple(members), len(facts))


def facts_by_node(facts: Sequence[Fact]) -> dict[str, list[int]]:
    """For each node, the facts that touch it."""
    touching: dict[str, list[int]] = defaultdict(list)
    for index, fact in enumerate(facts):
        for node in fact.nodes:
            touching[node].append(index)
    return dict(touching)


def reached(facts: Iterable[Fact], starts: Collection[str]) -> set[str]:
    """The nodes of these facts that they join to any of `starts`, over any number of hops."""
    waiting = [set(fact.nodes) for fact in facts]
    found = set(starts) & set().union(*waiting)
    while joined := [nodes for nodes in waiting if nodes & found]:
        waiting = [nodes for nodes in waiting if not nodes & found]
        found.update(*joined)
    return found


def graph_order(facts: Sequence[Fact]) -> list[int]:
    """The facts in depth-first order, so that any run of them is a neighbourhood."""
    touching = facts_by_node(facts)
    order: dict[int, None] = {}
    stack = list(reversed(range(len(facts))))
    while stack:
        index = stack.pop()
        if index not in order:
            order[index] = None
            for node in facts[index].nodes:
                stack += reversed(touching.pop(node, []))
    return list(order)


def mean_relevance(facts: Sequence[Fact], indices: Collection[int]) -> float:
    """The retriever's mean score for these facts; 0 where it gave none."""
    return sum(facts[index].relevance or 0.0 for index in indices) / len(indices)


def _best_first(facts: Sequence[Fact], walks: list[Walk]) -> list[Walk]:
    return sorted(walks, key=lambda walk: (-mean_relevance(facts, walk.facts), max(walk.facts)))


def _path_unit(facts: Sequence[Fact], walk: Walk) -> Unit:
    label = facts[walk.facts[0]].nodes[walk.nodes[0]]
    for index, node in zip(walk.facts, walk.nodes[1:], strict=True):
        fact = facts[index]
        backward = fact.kind != "passage" and node == fact.subject_id
        arrow = f"<--{fact.predicate}--" if backward else f"--{fact.predicate}-->"
        label += f" {arrow} {fact.nodes[node]}"
    return Unit("/".join(facts[index].id for index in walk.facts), label, walk.facts)


def _is_unspaced(name: str) -> bool:
    return all(any(low <= char <= high for low, high in _UNSPACED_SCRIPTS) for char in name)
