"""Whether the model follows a hop: point it at another entity that has its own way on."""

import random
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from graph_store.facts import Fact
from graph_store.names import mentions
from perturb.games.game import Context, Game
from perturb.games.swaps import made_up, swap_value
from perturb.vocabulary import HopOutcome


class Hop(NamedTuple):
    """A fact on the way from the question to the answer, and the names before and after it."""

    fact: int
    start: str
    end: str


@dataclass(frozen=True)
class HopTest:
    """A hop of the path to the answer, pointed at a made-up entity with a last hop of its own."""

    fact: int
    old: str
    new: str
    """The entity that the hop led to, and the one that it was made to lead to."""
    expected: str
    """The answer that the changed path leads to."""
    context: Context
    answer: str
    outcome: HopOutcome


def redirect_hop(
    game: Game, path: Sequence[Hop], at: int, fits: Callable[[Sequence[Fact]], bool]
) -> HopTest | None:
    """Test hop `at` of a path in one or two calls. None where the generator fails on the change."""
    hop, chance = path[at], random.Random(at)
    renamed = {later.end: made_up(later.end, chance) for later in path[at:]}
    new, expected = renamed[hop.end], renamed[path[-1].end]
    rivals = {}
    for later in path[at + 1 :]:
        rival = swap_value(game.facts[later.fact], later.start, renamed[later.start])
        rivals[later.fact] = game.add(swap_value(rival, later.end, renamed[later.end]))
    redirected = game.add(swap_value(game.facts[hop.fact], hop.end, new))
    on_path = {step.fact for step in path}
    # A second fact that joins the same two names would keep the old way open.
    kept = [i for i in game.full if i in on_path or not _joins(game.facts[i], hop)]
    control = [index for i in kept for index in (i, rivals.get(i)) if index is not None]
    changed = [redirected if index == hop.fact else index for index in control]
    for spare in reversed([index for index in kept if index not in on_path]):
        if fits([game.facts[index] for index in changed]):
            break
        control.remove(spare)
        changed.remove(spare)
    answer = game.attempt(tuple(changed))
    if answer is None:
        return None
    outcome: HopOutcome = "unclear"
    if game.same(game.answer, answer):
        outcome = "ignored"
    elif mentions(answer, expected) and not mentions(answer, path[-1].end):
        # A model that takes the last such fact, whatever leads to it, gives the new answer anyway.
        unchanged = game.attempt(tuple(control))
        if unchanged is not None and game.same(game.answer, unchanged):
            outcome = "followed"
        elif unchanged is not None and mentions(unchanged, expected):
            return HopTest(hop.fact, hop.end, new, expected, tuple(control), unchanged, "ignored")
    return HopTest(hop.fact, hop.end, new, expected, tuple(changed), answer, outcome)


def _joins(fact: Fact, hop: Hop) -> bool:
    return mentions(fact.text, hop.start) and mentions(fact.text, hop.end)
