"""Minimal rules: a choice whose every superset passes the test.

Over kept units these are retention rules, and over removed units omission rules.
"""

import random
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

from perturb.games.oracle import BudgetExhaustedError
from perturb.searches.space import Choice, Space, all_subsets, room, size_then_members

CONFIDENCE = 0.95
_BATCH = 4
_FEWEST_SAMPLES = 4
_MOST_SAMPLES = 600


@dataclass(frozen=True)
class MinedRules:
    """The units of each rule, with the random cases that were drawn after it was fixed.

    All of those passed. A rule with none is exact: all its cases were run, and no unit can be
    dropped from it. `complete` says that these are exactly the minimal rules.
    """

    samples: dict[Choice, int]
    complete: bool


def failure_bound(samples: int) -> float:
    """With `CONFIDENCE`, a rule that passed these samples fails less often than this."""
    return float(1 - (1 - CONFIDENCE) ** (1 / samples))


def mine_rules(
    space: Space, starts: Sequence[Choice], weights: Sequence[float], seed: int = 0
) -> MinedRules:
    """Walk the lattice if the budget allows. If not, grow `starts` into sampled rules."""
    return _Miner(space, weights, seed).mine(starts)


def walk_lattice(space: Space) -> list[Choice]:
    """Every minimal rule. A set with an invalid parent is invalid without a call."""
    level = {space.everything} if space.passes(space.everything) else set()
    minimal: list[Choice] = []
    while level:
        children = {parent - {move} for parent in level for move in parent}
        viable = sorted(
            (c for c in children if all(c | {move} in level for move in space.everything - c)),
            key=size_then_members,
        )
        valid = {child for child, passed in zip(viable, space.test(viable), strict=True) if passed}
        minimal += [s for s in level if not any(s - {move} in valid for move in s)]
        level = valid
    return sorted(minimal, key=size_then_members)


class _Miner:
    """Counterexamples shape each candidate; random cases then bound how often it fails."""

    def __init__(self, space: Space, weights: Sequence[float], seed: int) -> None:
        self.space = space
        self.seed = seed
        self.weights = weights
        self.found: dict[Choice, int] = {}

    def mine(self, starts: Sequence[Choice]) -> MinedRules:
        space = self.space
        with suppress(BudgetExhaustedError):
            if not space.passes(space.everything):
                return MinedRules({}, complete=True)
            if space.affordable(all_subsets(space.everything)) is not None:
                return self._exact()
            space.test(space.answered())
            self._grow_all(list(dict.fromkeys(starts)) or [frozenset()])
            if self.found and not any(self.found.values()):
                # Their cases are paid for, so the walk now costs only the lattice's border.
                return self._exact()
        standing = [rule for rule in self.found if not self._refuted(rule)]
        rules = [rule for rule in standing if not any(other < rule for other in standing)]
        ordered = sorted(rules, key=size_then_members)
        return MinedRules({rule: self.found[rule] for rule in ordered}, complete=False)

    def _exact(self) -> MinedRules:
        return MinedRules(dict.fromkeys(walk_lattice(self.space), 0), complete=True)

    def _grow_all(self, starts: list[Choice]) -> None:
        for done, start in enumerate(starts):
            game = self.space.game
            share = max(game.remaining // (len(starts) - done), 2 * _FEWEST_SAMPLES)
            with suppress(BudgetExhaustedError):
                self._grow(start, game.calls + share)

    def _grow(self, start: Choice, until: int) -> None:
        while True:
            candidate = self._consistent(start)
            if candidate in self.found:
                return
            if (samples := self._check(candidate, until)) is not None:
                self.found[candidate] = samples
                return

    def _consistent(self, start: Choice) -> Choice:
        """A set near `start` that no known failure contains, and that has no unit to spare."""
        failures = [choice for choice, passed in self.space.outcomes.items() if not passed]
        candidate = start
        while open_cases := [failure for failure in failures if candidate <= failure]:
            candidate |= {
                max(
                    sorted(self.space.everything - candidate),
                    key=lambda m: (sum(m not in case for case in open_cases), self.weights[m]),
                )
            }
        for move in sorted(candidate, key=lambda m: (m in start, self.weights[m])):
            if not any(candidate - {move} <= failure for failure in failures):
                candidate -= {move}
        return candidate

    def _check(self, candidate: Choice, until: int) -> int | None:
        """The samples that it passed, 0 if all cases were run, or None after a counterexample."""
        space, game = self.space, self.space.game
        if not self._all_pass([candidate, *space.paid(candidate)]):
            return None
        free = sorted(space.everything - candidate)
        cases = space.affordable(candidate | extra for extra in all_subsets(free))
        if cases is not None:
            return 0 if self._all_pass(cases[::-1]) else None
        count = min(max(until - game.calls, _FEWEST_SAMPLES), room(game), _MOST_SAMPLES)
        if count < _FEWEST_SAMPLES:
            raise BudgetExhaustedError
        # Seeded by the state of the search, so that each attempt draws afresh and runs repeat.
        draw = random.Random(f"{self.seed} {sorted(candidate)} {game.calls}")
        samples = [candidate | {m for m in free if draw.random() < 0.5} for _ in range(count)]
        return count if self._all_pass(samples) else None

    def _all_pass(self, choices: Sequence[Choice]) -> bool:
        starts = range(0, len(choices), _BATCH)
        return all(all(self.space.test(choices[start : start + _BATCH])) for start in starts)

    def _refuted(self, candidate: Choice) -> bool:
        return any(candidate <= c and not passed for c, passed in self.space.outcomes.items())
