"""Units as blocks of facts, so that an order of any level's units gives a prompt."""

from collections.abc import Iterable
from functools import cached_property

from perturb.games.game import Context
from perturb.games.units import Units

Order = tuple[int, ...]
"""Indices of blocks, which are numbered by where their first fact stands in the evidence."""


class Blocks:
    """A fact moves with the first unit that holds it. Facts in no unit keep their places."""

    def __init__(self, units: Units) -> None:
        self._fact_count = units.fact_count
        owned: dict[int, list[int]] = {}
        for fact, holders in enumerate(units.holders):
            if holders:
                owned.setdefault(min(holders), []).append(fact)
        self.units = list(owned)
        """Each block's unit."""
        self.facts = list(owned.values())
        """Each block's facts."""
        self.original: Order = tuple(range(len(owned)))

    def __len__(self) -> int:
        return len(self.units)

    def context(self, order: Order) -> Context:
        """The prompt's facts. Even `original` moves some, if a block's facts stood apart."""
        moving = (fact for block in order for fact in self.facts[block])
        return tuple(next(moving) if i in self._block_of else i for i in range(self._fact_count))

    def holding(self, facts: Iterable[int]) -> list[int]:
        """The blocks of these facts, in the facts' order."""
        return list(dict.fromkeys(self._block_of[i] for i in facts if i in self._block_of))

    def order_of(self, context: Context) -> Order | None:
        """The order that gives this context, if one does."""
        order = tuple(self.holding(context))
        return order if len(order) == len(self) and self.context(order) == context else None

    @cached_property
    def _block_of(self) -> dict[int, int]:
        return {fact: block for block, facts in enumerate(self.facts) for fact in facts}
