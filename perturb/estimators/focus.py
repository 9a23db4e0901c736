"""Scoring a long prompt on the few facts that matter, once the whole prompt has confirmed them."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from perturb.estimators.players import Estimate, Floats, Masks, Players
from perturb.games.game import Context
from perturb.games.units import Units

_SHORTFALL, _LEAST_SHORTFALL = 0.2, 2.0
"""A target may lack this share of what the whole prompt adds to it, or this much in all."""
_LARGEST = 0.75
"""With more than this share of the facts, a focus saves too little."""


class Focus(Players):
    """Some of the edges. The other facts are left out of every subset."""

    def __init__(self, edges: Players, facts: Sequence[int]) -> None:
        self.facts = sorted(facts)
        members = tuple(edges.units.members[fact] for fact in self.facts)
        super().__init__(edges.game, Units("edge", members, edges.count))

    def kept_facts(self, masks: Masks) -> Masks:
        kept = np.zeros((len(masks), self.units.fact_count), dtype=bool)
        kept[:, self.facts] = masks
        return kept

    def spread(self, values: Floats, rest: float) -> Floats:
        """A figure for every edge: these for the focus, and an equal part of `rest` for others."""
        count = self.units.fact_count
        every = np.full(count, rest / (count - self.count))
        every[self.facts] = values
        return every

    def over_all_edges(self, fit: Estimate) -> Estimate:
        """The other facts join last, and share what they add to the focus."""
        small, whole = self.game.values([tuple(self.facts), self.game.full])
        shares = self.spread(np.zeros(self.count), whole - small)
        # It is not known which of them adds it.
        doubt = abs(whole - small) * np.sqrt(self.units.fact_count - self.count)
        return replace(
            fit,
            values=self.spread(fit.values, whole - small),
            errors=None if fit.errors is None else self.spread(fit.errors, doubt),
            status="estimated" if fit.status == "exact" else fit.status,
            predict=lambda masks: fit.predict(masks[:, self.facts]) + masks @ shares,
            support=None,
            standard_error=None,
        )


def confirmed_focus(
    edges: Players,
    ranked: Sequence[int],
    proposed: int,
    values: Callable[[Sequence[Context]], Floats],
) -> Focus | None:
    """The first facts, doubled until each target scores about as well as with the whole prompt.

    Args:
        ranked: Every fact, the likeliest to matter first.
        proposed: How many to try first.
        values: Gives a row for each list of facts, with a column for each target.
    """
    while 0 < proposed <= _LARGEST * edges.count:
        facts = tuple(sorted(ranked[:proposed]))
        none, small, whole = values([(), facts, edges.game.full])
        if (whole - small <= np.maximum(_SHORTFALL * (whole - none), _LEAST_SHORTFALL)).all():
            return Focus(edges, facts)
        proposed *= 2
    return None
