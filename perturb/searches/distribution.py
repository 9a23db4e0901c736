"""Which answers come out over subsets and over orders, and what their contexts share."""

import math
import random
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import permutations

from perturb.games.game import Context, Game
from perturb.games.oracle import BudgetExhaustedError
from perturb.games.units import Units
from perturb.searches.blocks import Blocks
from perturb.searches.predicates import SAME, answers_to
from perturb.searches.space import Space, all_subsets, room

MOST_SAMPLES = 2_000
_FEWEST_SAMPLES = 4


@dataclass(frozen=True)
class AnswerGroup:
    """One answer, with the kept units or orders that gave it, and their contexts."""

    answer: str
    cases: list[tuple[int, ...]]
    contexts: list[Context]

    @property
    def common_units(self) -> list[int]:
        """The units in every subset that gave the answer."""
        return sorted(set(self.cases[0]).intersection(*self.cases))

    @property
    def common_positions(self) -> list[tuple[int, int]]:
        """The pairs of position and block in every order that gave the answer."""
        return sorted(set(enumerate(self.cases[0])).intersection(*map(enumerate, self.cases)))


@dataclass(frozen=True)
class Distribution:
    """Answers, commonest first. Unless `exact`, the cases were drawn uniformly at random."""

    groups: list[AnswerGroup]
    exact: bool

    @property
    def cases(self) -> int:
        """How many subsets or orders were run."""
        return sum(len(group.cases) for group in self.groups)


def over_subsets(
    game: Game, units: Units, seed: int = 0, samples: int | None = None
) -> Distribution:
    """The answers over every subset of the units, or over as many as the budget covers.

    Giving `samples` repeats the draw of an earlier, sampled distribution.
    """
    everyone = range(len(units))
    subsets = None
    if samples is None:
        subsets = Space.keeping(game, units, SAME).affordable(all_subsets(everyone))
    exact = subsets is not None
    if subsets is None:
        draw = random.Random(f"subsets {seed}")
        draws = range(samples or _affordable_samples(game))
        subsets = [frozenset(u for u in everyone if draw.random() < 0.5) for _ in draws]
    cases = [tuple(sorted(subset)) for subset in subsets]
    return Distribution(_grouped(game, cases, [units.keeping(case) for case in cases]), exact)


def over_orders(
    game: Game, blocks: Blocks, seed: int = 0, samples: int | None = None
) -> Distribution:
    """The same over orders of the blocks."""
    if samples is None and math.factorial(len(blocks)) <= game.remaining + len(game.ledger):
        orders = list(permutations(blocks.original))
        contexts = list(map(blocks.context, orders))
        if game.cost(contexts) <= game.remaining:
            return Distribution(_grouped(game, orders, contexts), exact=True)
    draw = random.Random(f"orders {seed}")
    draws = range(samples or _affordable_samples(game))
    orders = [tuple(draw.sample(blocks.original, len(blocks))) for _ in draws]
    return Distribution(_grouped(game, orders, list(map(blocks.context, orders))), exact=False)


def _affordable_samples(game: Game) -> int:
    if room(game) < _FEWEST_SAMPLES:
        raise BudgetExhaustedError
    return min(room(game), MOST_SAMPLES)


def _grouped(
    game: Game, cases: Sequence[tuple[int, ...]], contexts: Sequence[Context]
) -> list[AnswerGroup]:
    groups = [AnswerGroup(game.answer, [], [])]
    by_text: dict[str, AnswerGroup] = {}
    for case, context, answer in zip(cases, contexts, answers_to(game, contexts), strict=True):
        if answer not in by_text:
            group = next((g for g in groups if game.same(g.answer, answer)), None)
            if group is None:
                groups.append(group := AnswerGroup(answer, [], []))
            by_text[answer] = group
        by_text[answer].cases.append(case)
        by_text[answer].contexts.append(context)
    return sorted((group for group in groups if group.cases), key=lambda g: -len(g.cases))
