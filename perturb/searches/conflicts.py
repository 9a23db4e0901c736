"""Facts that give one subject and relation different objects, and which of them won."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field

from graph_store.facts import Fact
from perturb.games.game import Context, Game
from perturb.games.oracle import BudgetExhaustedError
from perturb.games.units import Unit, Units
from perturb.searches.heuristic import holding

_MOST_SIDES = 4


@dataclass(frozen=True)
class Arrangement:
    """The facts of a prompt in their order, and the answer that they gave."""

    context: list[int]
    answer: str


@dataclass(frozen=True)
class Side(Arrangement):
    """The facts for one of the rival objects, and the answer without the other rivals."""

    facts: list[int]
    won: bool
    units: list[Unit] = field(default_factory=list)
    """The units that hold these facts and none of their rivals."""


@dataclass(frozen=True)
class Conflict:
    """Facts with one subject and relation whose different objects lead to different answers."""

    sides: list[Side]
    traded: Arrangement
    """With the first side and a loser in each other's place."""
    order_decides: bool


def find_conflicts(
    game: Game, units: Units, focus: Collection[int], weights: Sequence[float]
) -> tuple[list[Conflict], int]:
    """The conflicts that touch `focus`, and how many rivals were left untried.

    A person's two children are no conflict by themselves. They become one when the answer follows
    whichever is left, so each side is run without the others, and without the units that hold
    only them.
    """
    conflicts, untried = [], 0
    for sides in rivals(game.facts[: game.size]):
        if not any(fact in focus for side in sides for fact in side):
            continue
        ranked = sorted(sides, key=lambda s: max((f in focus, weights[f]) for f in s), reverse=True)
        try:
            conflict = _contest(game, units, ranked)
        except BudgetExhaustedError:
            untried += len(ranked)
            continue
        untried += len(ranked[_MOST_SIDES:])
        conflicts += [conflict] if conflict else []
    return conflicts, untried


def rivals(facts: Sequence[Fact]) -> list[list[tuple[int, ...]]]:
    """For each subject and relation with several objects, the facts for each object.

    A side takes in other relations between its two ends, which may say the same in other words.
    """
    objects: dict[tuple[str, str], dict[str, None]] = defaultdict(dict)
    joining: dict[tuple[str, str], list[int]] = defaultdict(list)
    for index, fact in enumerate(facts):
        if fact.slot:
            objects[fact.slot][fact.object_id] = None
        if fact.is_edge:
            joining[fact.subject_id, fact.object_id].append(index)
    groups = {
        tuple(sorted(tuple(joining[subject, end]) for end in ends)): None
        for (subject, _), ends in objects.items()
        if len(ends) > 1
    }
    return [list(sides) for sides in groups]


def _without_rivals(units: Units, side: Collection[int], everyone: set[int]) -> Context:
    """The evidence less the other sides' facts, and less the units that hold them but not ours."""
    others = everyone - set(side)
    left = units.removing(holding(units, others) - holding(units, side))
    return tuple(fact for fact in left if fact not in others)


def _contest(game: Game, units: Units, ranked: list[tuple[int, ...]]) -> Conflict | None:
    everyone = {fact for side in ranked for fact in side}
    tried = ranked[:_MOST_SIDES]
    contexts = [_without_rivals(units, side, everyone) for side in tried]
    sides = []
    for facts, context, answer in zip(tried, contexts, game.answers(contexts), strict=True):
        own = holding(units, facts) - holding(units, everyone - set(facts))
        won, members = game.same(game.answer, answer), [units.members[at] for at in sorted(own)]
        sides.append(Side(list(context), answer, list(facts), won, members))
    if all(game.same(sides[0].answer, side.answer) for side in sides):
        return None
    sides.sort(key=lambda side: not side.won)
    loser = next(side for side in sides if not game.same(sides[0].answer, side.answer))
    first, second = sides[0].facts[0], loser.facts[0]
    traded = tuple({first: second, second: first}.get(fact, fact) for fact in game.full)
    (answer,) = game.answers([traded])
    return Conflict(sides, Arrangement(list(traded), answer), not game.same(game.answer, answer))
