"""The few edges, rows and sentences that bear on a claim. They are only candidates."""

from collections import Counter, deque
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from networkx.utils import UnionFind

from kg_explain.answers.checkers.local.mentions import BoundClaim, Mention
from kg_explain.answers.evidence import Item
from kg_explain.answers.text import name_roots, roots
from perturb.games.paths import MAX_HOPS

_MOST_JOINING, _MOST_ROWS, _MOST_RIVALS, _MOST_NEIGHBOURS = 14, 5, 5, 10
_PER_RELATION = 2
_MOST_PATHS, _MOST_STEPS = 60, 3000
_COVERING, _NEAREST, _OPENING = 4, 3, 4
_LEAST_GAIN, _LEAST_COVERAGE = 0.08, 0.2


class Selection(NamedTuple):
    """`core` joins what the claim names. `others` may complete it, or say otherwise."""

    core: list[Item]
    others: list[Item]


def select(claim: BoundClaim) -> Selection:
    """The items to show the model, the most telling first."""
    joining = [*_joining_edges(claim), *_best_rows(claim)]
    structure = list(dict.fromkeys([*joining, *_paths(claim, joining)]))
    covering, nearest = _sentences(claim, structure)
    core = list(dict.fromkeys([*structure, *covering]))
    others = [*_rivals(claim, structure, core), *nearest, *_neighbours(claim, core)]
    return Selection(core, [item for item in dict.fromkeys(others) if item not in core])


def mentions_in(item: Item, mentions: Iterable[Mention]) -> list[Mention]:
    """The mentions that mean an end of this edge, or a value of this row."""
    nodes = {cell.node for cell in item.cells}
    return [mention for mention in mentions if not mention.nodes.isdisjoint(nodes)]


def _items_touching(claim: BoundClaim, mentions: Iterable[Mention], kind: str) -> list[Item]:
    touching = claim.evidence.touching
    found = (item for m in mentions for node in sorted(m.nodes) for item in touching[node])
    return [item for item in dict.fromkeys(found) if item.kind == kind]


def _overlap(claim: BoundClaim, items: Iterable[Item]) -> int:
    return len(claim.relation_roots & frozenset().union(*(item.roots for item in items)))


def _joining_edges(claim: BoundClaim) -> list[Item]:
    """Edges with both ends named, of which at least one in the claim's own words."""
    every = {node for mention in claim.to_join for node in mention.nodes}
    own = [mention for mention in claim.mentions if mention.place == "own"]
    edges = [
        e for e in _items_touching(claim, own, "edge") if all(c.node in every for c in e.cells)
    ]
    edges.sort(key=lambda e: (-sum(c.node in claim.nodes for c in e.cells), -_overlap(claim, [e])))
    return edges[:_MOST_JOINING]


def _best_rows(claim: BoundClaim) -> Iterator[Item]:
    """Rows that together hold what the claim names. A name counts for more than a number."""
    weights = {
        m: {"own": 3.0, "context": 2.0, "question": 0.5}[m.place] / (4 if m.is_value else 1)
        for m in claim.mentions
    }
    rows = _items_touching(claim, claim.mentions, "row")
    # The row of a described entity mostly holds only its name and its type.
    held = {
        row: named
        for row in rows
        if len(named := mentions_in(row, weights)) > 1
        or claim.evidence.facts[row.fact].kind != "description"
        or _overlap(claim, [row])
    }
    left = {mention for mention in weights if mention.place != "question"}
    for _ in range(_MOST_ROWS):
        open_rows = [row for row in held if not left.isdisjoint(held[row])]
        if not open_rows:
            return
        best = max(
            open_rows,
            key=lambda row: (
                sum(weights[m] * (1 if m in left else 0.6) for m in held[row]),
                _overlap(claim, [row]),
            ),
        )
        yield best
        left -= set(held.pop(best))


def _paths(claim: BoundClaim, joining: Sequence[Item]) -> Iterator[Item]:
    """Paths between named things that nothing joins yet, or that hold more of the claim's words."""
    groups = UnionFind(claim.mentions)
    for item in joining:
        groups.union(*mentions_in(item, claim.mentions))
    found = [
        (start, end, path)
        for start in [mention for mention in claim.mentions if mention.place == "own"][:8]
        for end, path in islice(_walks(claim, start), _MOST_PATHS)
    ]
    found.sort(
        key=lambda walk: (len(walk[2]) / 2 - _overlap(claim, walk[2]), walk[1].place == "question")
    )
    taken, spare = (
        list(joining),
        2 if claim.answers_question else 1,
    )
    apart = {(start, end) for start, end, _ in found if groups[start] != groups[end]}
    for start, end, path in found:
        is_needed = groups[start] != groups[end]
        if end.place == "question" and any(mentions_in(item, [start]) for item in joining):
            is_needed = False
        says_more = _overlap(claim, [*taken, *path]) > _overlap(claim, taken)
        # Words may not show which of two ways is meant, so a runner-up is kept too.
        is_spare = (start, end) in apart and end.place != "question" and not set(path) <= set(taken)
        if (is_needed or says_more or (is_spare and spare)) and len(taken) < 2 * _MOST_JOINING:
            spare -= not (is_needed or says_more)
            groups.union(start, end)
            taken += path
            yield from reversed(path)


def _walks(claim: BoundClaim, start: Mention) -> Iterator[tuple[Mention, tuple[Item, ...]]]:
    """Simple paths of two or more items from a mention to a name, the shortest first."""
    ends = {
        node: m
        for m in reversed(claim.to_join)
        if m is not start and not m.is_value
        for node in m.nodes
    }
    waiting = deque[tuple[tuple[str, ...], tuple[Item, ...]]](
        ((n,), ()) for n in sorted(start.nodes)
    )
    steps = 0
    while ends and waiting and steps < _MOST_STEPS:
        nodes, path = waiting.popleft()
        for item in claim.evidence.touching[nodes[-1]]:
            onward = [c for c in item.cells if c.node not in nodes and item not in path]
            if (
                path
                and _only_reaches_peer(path[-1], item, nodes[-1])
                and not claim.asks_twice(item)
            ):
                continue
            for cell in onward:
                steps += 1
                if cell.node in ends:
                    yield from [(ends[cell.node], (*path, item))] if path else []
                elif cell.magnitude is None and len(path) + 1 < (
                    MAX_HOPS if item.kind == "edge" else 2
                ):
                    waiting.append(((*nodes, cell.node), (*path, item)))


def _only_reaches_peer(first: Item, second: Item, node: str) -> bool:
    """Whether two steps only cross to a peer, as from one film to another by a shared actor."""
    if first.kind != second.kind or first.relation != second.relation:
        return False
    places = ([c.column for c in item.cells if c.node == node] for item in (first, second))
    return next(places) == next(places)


def _rivals(claim: BoundClaim, structure: Sequence[Item], core: Sequence[Item]) -> Iterator[Item]:
    """What else the evidence says of the named things, under the relations that are at issue."""
    loose = [m for m in claim.mentions if m.place == "own"]
    loose = [
        m
        for m in loose
        if not any(
            len(mentions_in(i, [m])) and len(mentions_in(i, claim.mentions)) > 1 for i in structure
        )
    ]
    at_issue = {edge.relation for edge in _items_touching(claim, loose, "edge")}
    on_paths = Mention(
        frozenset(c.node for i in structure for c in i.cells if c.magnitude is None), "question"
    )
    left = claim.relation_roots - frozenset().union(*(item.roots for item in core))

    def score(edge: Item) -> float:
        is_named = any(cell.node in claim.nodes for cell in edge.cells)
        speaks = len(claim.relation_roots & edge.roots) + len(left & edge.roots)
        is_loose_subject = any(edge.cells[0].node in m.nodes for m in loose)
        is_rival = edge.relation in at_issue and (is_named or bool(speaks))
        return (speaks + is_rival * (1 + is_loose_subject / 2)) * (1 if is_named else 0.6)

    edges = [
        e for e in _items_touching(claim, [*claim.names, *loose, on_paths], "edge") if e not in core
    ]
    ranked = sorted((edge for edge in edges if score(edge)), key=lambda edge: -score(edge))
    yield from islice(_few_of_each(claim, ranked), _MOST_RIVALS)
    named = [m for m in claim.names if m.place != "question"]
    rows = [row for row in _items_touching(claim, named, "row") if row not in core]
    yield from sorted(rows, key=lambda row: -len(mentions_in(row, claim.mentions)))[:1]


def _few_of_each(claim: BoundClaim, edges: Iterable[Item]) -> Iterator[Item]:
    seen: Counter[tuple[object, ...]] = Counter()
    for edge in edges:
        kind = (edge.relation, *(cell.node in claim.nodes and cell.node for cell in edge.cells))
        seen[kind] += 1
        if seen[kind] <= _PER_RELATION:
            yield edge


def _neighbours(claim: BoundClaim, core: Sequence[Item]) -> Iterator[Item]:
    """Where the core leaves words open, more about the named things: it may be put differently."""
    evidence = claim.evidence
    left = claim.roots - frozenset().union(*(item.roots for item in core))
    if (
        core
        and len(left) < (4 if all(item.kind == "sentence" for item in core) else 2)
        and not left & name_roots(claim.own)
    ):
        return
    subjects = [m for m in claim.names if m.place != "question"][:2] or claim.names[:2]
    edges = _items_touching(claim, subjects, "edge")
    edges.sort(key=lambda edge: not any(edge.cells[0].node in m.nodes for m in subjects))
    yield from islice(_few_of_each(claim, (e for e in edges if e not in core)), _MOST_NEIGHBOURS)
    if not any(item.kind == "row" for item in core):
        tables = sorted(evidence.tables, key=lambda table: -_overlap(claim, table[:1]))
        yield from _items_touching(claim, subjects, "row")[:2] or [
            r for t in tables[:1] for r in t[:2]
        ]
    if not core:
        yield from evidence.ranked(claim.roots)[:_NEAREST]


def _sentences(claim: BoundClaim, structure: Sequence[Item]) -> tuple[list[Item], list[Item]]:
    """Sentences that together hold the claim's words, chosen greedily; and the next nearest."""
    evidence = claim.evidence
    wanted = claim.roots | roots(" ".join(claim.topic))
    ranked = [item for item in evidence.ranked(wanted) if item.sentence][:60]
    if claim.answers_question:
        replies = (i for i in evidence.items if evidence.facts[i.fact].query == claim.question)
        opening = sorted((i for i in replies if i.sentence), key=lambda i: (i.fact, i.position))
    else:
        opening = []
    covering = opening[:_OPENING]
    left = claim.roots - frozenset().union(*(item.roots for item in (*structure, *covering)))
    while ranked and len(covering) < _COVERING + bool(opening):
        # Of two sentences that add the same words, the one on the claim's subject is wanted.
        best = max(
            ranked,
            key=lambda i: evidence.weight(left & i.roots) * (1 + evidence.coverage(wanted, i)),
        )
        if evidence.weight(left & best.roots) <= _LEAST_GAIN * evidence.weight(claim.roots):
            break
        if structure and evidence.coverage(claim.roots, best) < _LEAST_COVERAGE:
            break
        covering.append(best)
        left -= best.roots
    near = [
        i
        for i in ranked
        if i not in covering and evidence.coverage(claim.roots, i) >= _LEAST_COVERAGE
    ]
    is_open = evidence.weight(left) > _LEAST_COVERAGE * evidence.weight(claim.roots)
    beside = evidence.beside(covering[0]) if covering and is_open else []
    return covering, [*near[: _NEAREST if is_open else 1], *beside]
