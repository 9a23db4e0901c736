"""Top-down: the smallest removal that changes the answer. Bottom-up: the smallest set that does."""

from collections.abc import Callable, Iterator
from itertools import islice
from typing import Literal

from perturb.games.game import Game
from perturb.games.units import Units
from perturb.searches.heuristic import SearchHeuristic, holders, holding
from perturb.searches.predicates import CHANGED, Predicate
from perturb.searches.smallest import Smallest
from perturb.searches.space import Choice, Space

Search = Literal["guided", "exhaustive", "both"]
"""Guesses from the graph; every set by size and weight, as RAGE does; or one after the other."""

_CHASES = 4


def top_down(
    game: Game,
    units: Units,
    heuristic: SearchHeuristic,
    target: str | None = None,
    search: Search = "both",
) -> Smallest:
    """The fewest units to remove for another answer, or for `target`."""
    space = Space.removing(game, units, CHANGED if target is None else Predicate("is", target))
    wanted = set() if target is None else set(heuristic.support(target))

    def guesses() -> Iterator[Choice]:
        chased = chase(space, heuristic, lambda facts: holding(units, facts - wanted))
        yield from islice(chased, 1)
        # Cutting the path nearer to the question may take less than silencing every other witness.
        yield from (holding(units, set(hop) - wanted) for hop in heuristic.hops(game.answer)[:-1])
        yield from chased
        if wanted:
            yield space.everything - holding(units, wanted)

    suspects = holders(units, heuristic.support(game.answer))
    return _run(Smallest(space, heuristic.unit_weights(units)), search, guesses(), suspects)


def bottom_up(
    game: Game,
    units: Units,
    heuristic: SearchHeuristic,
    target: str | None = None,
    search: Search = "both",
) -> Smallest:
    """The fewest units to keep for another answer than with none of them, or for `target`."""
    goal = unlike_bare(game, units) if target is None else Predicate("is", target)
    aim = game.answer if target is None else target
    naming = heuristic.about(aim).naming
    guesses = [
        holding(units, facts) for facts in (naming[:1], heuristic.support(aim), naming) if facts
    ]
    found = Smallest(Space.keeping(game, units, goal), heuristic.unit_weights(units))
    return _run(found, search, iter(guesses), holders(units, naming))


def unlike_bare(game: Game, units: Units) -> Predicate:
    """That an answer differs from the one with none of the units."""
    bare = [units.keeping(())]
    return Predicate("callable", function=lambda new: not game.same(game.answers(bare)[0], new))


def chase(
    space: Space, heuristic: SearchHeuristic, removing: Callable[[set[int]], Choice]
) -> Iterator[Choice]:
    """Remove the facts that name the answer, then those that name the next answer, and so on."""
    gone = set(heuristic.hops(space.game.answer)[-1])
    for _ in range(_CHASES):
        yield (choice := removing(gone))
        if space.context_of(choice) not in space.game.ledger:
            return
        more = set(heuristic.about(space.answer(choice)).naming) - gone
        if not more:
            return
        gone |= more


def _run(
    found: Smallest, search: Search, guesses: Iterator[Choice], suspects: list[int]
) -> Smallest:
    if search != "exhaustive":
        found.guided(guesses, suspects)
    if search != "guided":
        found.exhaustive()
    return found
