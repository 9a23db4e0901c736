"""What the checks of all analyses share.

Whatever a claim names is generated afresh. That every other set was tried is checked against the
saved ledger, and a sample of those sets is generated afresh too.
"""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TypeVar

from kg_explain.analyses.context import (
    choice_of,
)
from kg_explain.document import analyses as stored
from kg_explain.document.analysis_parts import Trial, UnitSet
from kg_explain.pipeline.ledger import resume_game
from kg_explain.pipeline.levels import units_of
from kg_explain.pipeline.replay import Check, Replay, all_of
from perturb.games.game import Context
from perturb.games.oracle import BudgetExhaustedError
from perturb.searches.conflicts import Arrangement
from perturb.searches.predicates import CHANGED, Predicate
from perturb.searches.space import Choice, Space, of_size
from perturb.vocabulary import Level

SAMPLE = 3
"""How many of a long list of like claims are generated again."""

CLAIMS_OF_A_KIND = 8

TOLERANCE = 1e-6

MISMATCH = Check("its facts", False, "the saved facts do not match the saved units")

Item = TypeVar("Item")


class SavedGame:
    """A replay, with the saved ledger as a game that can spend nothing."""

    def __init__(self, replay: Replay) -> None:
        self.replay = replay
        self.explanation = replay.explanation
        self.game = resume_game(replay.explanation, replay.prepared, 0)
        self.units = units_of(replay.prepared)

    def space(self, level: Level, predicate: Predicate, *, keeping: bool) -> Space:
        """The saved outcomes of keeping, or of removing, units."""
        return (Space.keeping if keeping else Space.removing)(
            self.game, self.units[level], predicate
        )

    def differs(self, answer: str) -> bool:
        """Whether an answer is not the explained one."""
        return CHANGED.accepts(self.game, answer)

    def trials(self, claim: str, trials: Iterable[Trial | Arrangement]) -> Check:
        """Check that each context gives its saved answer."""
        again = (
            self.replay.check_gives(f'for "{t.answer}"', tuple(t.context), t.answer) for t in trials
        )
        return all_of(claim, again)

    def outcome(self, space: Space, choice: Choice, passes: bool) -> Check:
        """Generate for a choice, and check which way its answer falls."""
        context = space.context_of(choice)

        def as_claimed(answer: str) -> bool:
            return space.predicate.accepts(self.game, answer) == passes

        return self.replay.check(f"with the facts {list(context)}", context, as_claimed)

    def in_ledger(self, claim: str, test: Callable[[], bool]) -> Check:
        """Check something that the saved evaluations alone must show."""
        try:
            holds = test()
        except BudgetExhaustedError:
            return Check(claim, False, "the model calls behind it were not saved")
        return Check(claim, holds, "" if holds else "the saved model calls show something else")

    def all_fall(self, claim: str, space: Space, choices: Iterable[Choice], passes: bool) -> Check:
        """Check that all these choices were seen to fall one way, and that a sample still do."""
        listed = space.affordable(choices)
        if listed is None:
            return Check(claim, False, "the model calls behind it were not saved")
        saved = self.in_ledger("in the ledger", lambda: set(space.test(listed)) <= {passes})
        again = (self.outcome(space, choice, passes) for choice in even_sample(listed))
        return all_of(claim, (check for part in ([saved], again) for check in part))

    def chosen(self, space: Space, level: Level, named: UnitSet) -> Choice | None:
        """The units of a set, unless its `facts` are not what they keep or remove."""
        choice = choice_of(self.units[level], named.units)
        context: Context = space.context_of(choice)
        is_kept = space.context_of == self.units[level].keeping
        facts = context if is_kept else self.game.without(context)
        return choice if list(facts) == named.facts and len(choice) == len(named.units) else None


def even_sample(items: Sequence[Item], count: int = SAMPLE) -> Sequence[Item]:
    """A few items, evenly spaced from the first."""
    return items[:: max(math.ceil(len(items) / count), 1)]


def up_to(space: Space, size: int) -> Iterator[Choice]:
    """Every choice of at most that many moves."""
    sizes = range(min(size, space.size) + 1)
    return (choice for each in sizes for choice in of_size(space.everything, each))


def minimality_checks(
    saved: SavedGame,
    space: Space,
    choice: Choice | None,
    claim: stored.Counterfactual | stored.Repair,
) -> Iterator[Check]:
    """The parts of the claim that a choice, or none, is the smallest that passes."""
    if choice is not None:
        yield saved.outcome(space, choice, True)
        if claim.minimality != "cut_short":
            for move in even_sample(sorted(choice), CLAIMS_OF_A_KIND):
                yield saved.outcome(space, choice - {move}, False)
    needed = space.size if choice is None else len(choice) - 1
    is_proved = claim.exact or claim.minimality == "minimum"
    size = max(claim.cleared, needed) if is_proved else claim.cleared
    yield saved.all_fall("no smaller set does", space, up_to(space, size), False)
