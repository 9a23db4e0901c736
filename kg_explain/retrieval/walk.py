"""A beam search over chains of relations, with two calls to the store for each hop.

The beam holds relation types, not nodes, so a hub's 100,000 edges of one type take one place in
it, and only a bounded sample of them is ever fetched.
"""

import math
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from graph_store.facts import Entity, Fact, has_own_text
from graph_store.store import Branch, Step, Store
from kg_explain.retrieval.scoring import Hop, RelationScorer
from kg_explain.retrieval.words import content_stems

_USUAL_HOPS = 3
"""So many are always tried, since a hop can go unsaid. Each further one must be asked for."""
_SCORE_MARGIN = 1.0
"""How far behind the best route another may be, and still overtake it with one more hop."""
_CLOSE_BEHIND = 0.4
_BEAM = 14
_TRAILS_PER_ROUTE = 24
_FIRST_HOP_LIMIT = 200
_LATER_HOP_LIMIT = 12
_MOST_NEW_RELATIONS = 96
_BACKWARD_COST = 0.08
_HUB_COST = 0.04
_HUB_SIZE = 25
_NAMED_BONUS = 0.2
_PROSE_BONUS = 0.5


class Trail(NamedTuple):
    """A path of facts. `end` is None where it ends in a value or a text, and cannot go on."""

    facts: tuple[Fact, ...]
    end: str | None
    bonus: float = 0.0
    """For what its facts share with the question besides their relations."""


@dataclass(frozen=True)
class Route:
    """A chain of relation types from a question entity, and some of the trails that follow it."""

    seed: Entity
    mention: int
    """Which of the question's names the seed stands for."""
    cost: float
    hops: tuple[Hop, ...] = ()
    trails: tuple[Trail, ...] = ()
    score: float = 0.0
    """How well the chain fits the question, less `cost`."""
    through_hub: bool = False
    """Whether a hop after the first fans out so widely that its trails are a mere sample."""

    @property
    def turns_back(self) -> bool:
        """Whether the last hop goes back along the relation of the hop before it."""
        return len(self.hops) > 1 and self.hops[-1] == self.hops[-2]._replace(
            outgoing=not self.hops[-2].outgoing
        )

    @property
    def order(self) -> tuple[object, ...]:
        """Best first. Labels break ties, since ids differ from store to store."""
        labels = [(hop.predicate, not hop.outgoing) for hop in self.hops]
        return -round(self.score, 4), len(self.hops), self.seed.label, labels


@dataclass
class Walk:
    """The routes that were found, best first, and what lay beyond the limits."""

    routes: list[Route] = field(default_factory=list)
    sizes: dict[Step, int] = field(default_factory=dict)
    """The number of facts behind each step that was seen."""
    next_hop: Hop | None = None
    """One past the most allowed, which the question seems to ask for."""
    unread_relations: int = 0


def walk(
    store: Store,
    scorer: RelationScorer,
    starts: Sequence[Route],
    question: str,
    top_k: int,
    hops: int,
) -> Walk:
    """The most promising routes of each length up to `hops`, with their trails."""
    stems = content_stems(question)
    width = max(_BEAM, _BEAM * top_k // 20)
    kept = max(_TRAILS_PER_ROUTE, top_k)
    beam = [replace(start, trails=(Trail((), start.seed.id),)) for start in starts]
    done = Walk()
    unread: set[str] = set()
    for depth in range(hops + 1):
        must_be_asked = depth >= min(hops, _USUAL_HOPS)
        if must_be_asked:
            beam = _unfinished(scorer, beam, done.routes) if scorer.phrases > depth else []
        ends = sorted({trail.end for route in beam for trail in route.trails if trail.end})
        if not ends:
            break
        branches = store.branches(ends)
        done.sizes |= {way.step: way.size for ways in branches.values() for way in ways}
        exits = [(route, _exits(route, branches)) for route in beam]
        labels = dict.fromkeys(hop.predicate for _, ways in exits for hop in ways)
        read = likely_labels(labels, stems)
        unread |= labels.keys() - read
        scorer.learn(read)
        options = _options(scorer, exits, set(read))
        if must_be_asked:
            options = [option for option in options if scorer.claims_last(option[0].hops)]
        if depth == hops:
            done.next_hop = _overtaking(scorer, [route for route, _ in options], done.routes)
            break
        # The first hop is cheap and is what most questions are about, so its beam is wider.
        chosen = _best_for_each_name(options, width if depth else 2 * width)
        steps = sorted({step for _, steps in chosen for step in steps})
        limit = _LATER_HOP_LIMIT if depth else max(_FIRST_HOP_LIMIT, top_k)
        facts = store.follow(steps, limit) if steps else {}
        followed = [_followed(route, facts, stems) for route, _ in chosen]
        if not depth:
            followed = _with_meetings_first(followed)
        done.routes += [route for route in followed if route.trails]
        beam = [replace(route, trails=route.trails[:kept]) for route in followed]
    rescored = (replace(route, score=_score(scorer, route)) for route in done.routes)
    done.routes = sorted(rescored, key=lambda route: route.order)
    done.unread_relations = len(unread)
    return done


def likely_labels(labels: Collection[str], stems: set[str]) -> list[str]:
    """Extracted graphs give nearly every edge a label of its own: too many to embed them all."""
    likely = sorted(labels, key=lambda label: -len(stems & content_stems(label)))
    return likely[:_MOST_NEW_RELATIONS]


def _score(scorer: RelationScorer, route: Route) -> float:
    return scorer.score(route.hops) - route.cost


def _unfinished(
    scorer: RelationScorer, beam: Sequence[Route], found: Sequence[Route]
) -> list[Route]:
    """The routes that leave words of the question for another hop, unless the best leaves none."""
    best = max(found, key=lambda route: _score(scorer, route), default=None)
    if best is None or not scorer.leaves_words(best.hops):
        return []
    least = _score(scorer, best) - _SCORE_MARGIN
    return [r for r in beam if _score(scorer, r) >= least and scorer.leaves_words(r.hops)]


def _overtaking(
    scorer: RelationScorer, longer: Sequence[Route], found: Sequence[Route]
) -> Hop | None:
    """The last hop of the best longer route that leads, or is close and accounts for every word."""
    lead = max(_score(scorer, route) for route in found)
    for route in sorted(longer, key=lambda route: route.order):
        if route.score > lead - (0 if scorer.leaves_words(route.hops) else _CLOSE_BEHIND):
            return route.hops[-1]
    return None


def _options(
    scorer: RelationScorer,
    exits: Sequence[tuple[Route, Mapping[Hop, Sequence[Branch]]]],
    considered: set[str],
) -> list[tuple[Route, list[Step]]]:
    """Every way to add a hop to a route of the beam, scored without fetching any fact."""
    options = []
    for route, hops in exits:
        for hop, ways in hops.items():
            if hop.predicate not in considered:
                continue
            cost = route.cost + (0 if hop.outgoing else _BACKWARD_COST)
            fan_out = sum(math.log(way.size) for way in ways) / len(ways) if route.hops else 0
            cost += _HUB_COST * fan_out
            through_hub = route.through_hub or fan_out > math.log(_HUB_SIZE)
            chain = (*route.hops, hop)
            score = scorer.score(chain) - cost
            longer = Route(route.seed, route.mention, cost, chain, route.trails, score, through_hub)
            options.append((longer, [way.step for way in ways]))
    return options


def _exits(route: Route, branches: Mapping[str, Sequence[Branch]]) -> dict[Hop, list[Branch]]:
    exits: dict[Hop, dict[Step, Branch]] = defaultdict(dict)
    for trail in route.trails:
        for branch in branches.get(trail.end, ()) if trail.end else ():
            # A branch whose only fact is the one we came by leads nowhere.
            if branch.size > sum(_leaves_by(fact, branch.step) for fact in trail.facts):
                hop = Hop(branch.predicate, branch.step.predicate_id, branch.step.outgoing)
                exits[hop][branch.step] = branch
    return {hop: list(ways.values()) for hop, ways in exits.items()}


def _leaves_by(fact: Fact, step: Step) -> bool:
    near = fact.subject_id if step.outgoing else fact.object_id
    return (near, fact.predicate_id) == (step.entity_id, step.predicate_id)


def _best_for_each_name(
    options: Sequence[tuple[Route, list[Step]]], width: int
) -> list[tuple[Route, list[Step]]]:
    """Share the beam among the question's names, so that one cannot crowd out another."""
    groups: dict[int, list[tuple[Route, list[Step]]]] = defaultdict(list)
    for option in sorted(options, key=lambda option: option[0].order):
        groups[option[0].mention].append(option)
    share = max(width // max(len(groups), 1), 4)
    return [option for group in groups.values() for option in group[:share]]


def _followed(route: Route, facts: Mapping[Step, Sequence[Fact]], stems: set[str]) -> Route:
    """Take the route's last hop. Every trail gets a turn before any gets a second."""
    hop = route.hops[-1]
    wanted = stems - content_stems(route.seed.label)
    longer = []
    for trail in route.trails:
        walked = {fact.id for fact in trail.facts}
        onward = facts.get(Step(trail.end or "", hop.predicate_id, hop.outgoing), ())
        for turn, fact in enumerate(fact for fact in onward if fact.id not in walked):
            far = fact.object_id if hop.outgoing else fact.subject_id
            bonus = max(trail.bonus, _overlap(fact, hop, wanted))
            end = far if fact.kind == "relation" else None
            longer.append((turn, Trail((*trail.facts, fact), end, bonus)))
    longer.sort(key=lambda pair: (-pair[1].bonus, pair[0]))
    return replace(route, trails=tuple(trail for _, trail in longer))


def _overlap(fact: Fact, hop: Hop, wanted: set[str]) -> float:
    """The bonus for leading to something that the question names, or for prose in its words."""
    far = content_stems(fact.object if hop.outgoing else fact.subject)
    if far and far <= wanted:
        return _NAMED_BONUS
    if not has_own_text(fact):
        return 0.0
    return _PROSE_BONUS * len(wanted & content_stems(fact.text)) / max(len(wanted), 1)


def _with_meetings_first(routes: Sequence[Route]) -> list[Route]:
    """Favour what several of the question's names have in common."""
    names: dict[str | None, set[int]] = defaultdict(set)
    for route in routes:
        for trail in route.trails:
            names[trail.end].add(route.mention)
    met = {end for end, mentions in names.items() if end and len(mentions) > 1}

    def favoured(route: Route) -> Route:
        trails = (t._replace(bonus=t.bonus + _NAMED_BONUS * (t.end in met)) for t in route.trails)
        return replace(route, trails=tuple(sorted(trails, key=lambda trail: -trail.bonus)))

    return [favoured(route) for route in routes] if met else list(routes)
