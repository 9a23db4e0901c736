"""What the order of the units does, as a section of the document."""

import math
from collections.abc import Callable
from itertools import islice
from typing import Literal, TypeVar

from kg_explain.analyses.patterns import recorded_distribution
from kg_explain.analyses.study import NotApplicableError, Study
from kg_explain.document.deep import Distribution, NamedUnit
from kg_explain.document.deep_changes import (
    BestOrder,
    BestOrders,
    CurvePoint,
    NearestOrder,
    Orders,
    PositionCurve,
)
from perturb.games.game import Context
from perturb.games.oracle import BudgetExhaustedError
from perturb.games.units import Units
from perturb.searches.blocks import Blocks
from perturb.searches.distribution import over_orders
from perturb.searches.orders import nearest_order, swaps_from_original
from perturb.searches.placement import best_orders, measured_weights, position_curve, v_shaped
from perturb.searches.predicates import CHANGED, Predicate
from perturb.searches.space import room

Result = TypeVar("Result")

_SUSPECTS = 4
_NOTICEABLE = 0.01


def orders(study: Study) -> Orders:
    """The position curve, the best orders, the answers over orders, and the nearest change."""
    game = study.game
    if game.size < 2 or len(study.blocks) < 2:
        noun = "facts" if game.size < 2 else f"{study.noun} with facts of their own"
        raise NotApplicableError(f"It takes two {noun} to have an order.")
    target = study.request.target
    if target is not None and Predicate("is", target).accepts(game, game.answer):
        raise NotApplicableError("The answer is the target already. Leave the target out.")
    every_order = math.factorial(len(study.blocks)) <= room(game)
    curve = _within(study, 1 if every_order else 4, lambda: _curve(study))
    best = _within(study, 1 if every_order else 2, lambda: _best(study, curve))
    spread = _within(study, 1 if every_order else 4, lambda: _distribution(study))
    return Orders(
        unit=study.units.level,
        blocks=named_blocks(study.units),
        target=target,
        value=study.value,
        nearest=_nearest(study),
        curve=curve,
        best=best,
        distribution=spread,
    )


def named_blocks(units: Units) -> list[NamedUnit]:
    """The blocks as the document holds them. Edges need no list: each is its own block."""
    if units.level == "edge":
        return []
    blocks = Blocks(units)
    members = (units.members[unit] for unit in blocks.units)
    named = zip(members, blocks.facts, strict=True)
    return [NamedUnit(id=unit.id, label=unit.label, facts=facts) for unit, facts in named]


def _within(study: Study, parts: int, run: Callable[[], Result]) -> Result | None:
    try:
        with study.game.allow(study.game.remaining // parts):
            return run()
    except BudgetExhaustedError:
        return None


def _nearest(study: Study) -> NearestOrder:
    target = study.request.target
    suspects = study.suspects
    if target is not None:
        suspects = [*study.leads.about(target).naming[:1], *suspects]
    goal = CHANGED if target is None else Predicate("is", target)
    blocks = study.blocks
    found = nearest_order(study.game, blocks, goal, blocks.holding(suspects)[:_SUSPECTS])
    swaps = None if found.order is None else swaps_from_original(found.order)
    least = found.cleared + 1
    unexplored = f"Not every order {least} or more swaps of neighbours away was tried."
    return NearestOrder(
        exact=found.exact,
        unexplored=None if found.exact else unexplored,
        found=None if found.order is None else study.trial(blocks.context(found.order)),
        swaps=swaps,
        cleared=found.cleared,
    )


def _curve(study: Study) -> PositionCurve:
    game, blocks = study.game, study.blocks
    naming = study.leads.about(game.answer).naming
    carriers = blocks.holding(sorted(study.suspects, key=lambda fact: fact not in naming))
    moving = blocks.holding(study.request.facts) if study.request.facts else carriers[:1]
    if not moving:
        raise NotApplicableError(f"None of the {study.noun} holds those facts. Choose others.")
    points, whole = position_curve(game, blocks, moving)
    positions = len(blocks) - len(moving) + 1
    return PositionCurve(
        exact=whole,
        unexplored=None if whole else f"{len(points)} of {positions} positions were tried.",
        facts=[fact for block in moving for fact in blocks.facts[block]],
        points=[
            CurvePoint(
                **dict(study.trial(point.context)),
                position=point.position,
                value=point.value,
                changed=not game.same(game.answer, point.answer),
            )
            for point in points
        ],
    )


def _best(study: Study, curve: PositionCurve | None) -> BestOrders:
    game, request, blocks = study.game, study.request, study.blocks
    measured = None
    if request.measured and curve is not None:
        measured = measured_weights({p.position: p.value for p in curve.points}, len(blocks))
    of_fact = study.relevance or study.leads.weights
    relevance = [max(of_fact[fact] for fact in facts) for facts in blocks.facts]
    ranked = best_orders(relevance, measured or v_shaped(len(blocks)))
    wanted = [(blocks.context(order), gain) for order, gain in islice(ranked, request.best)]
    tried = (
        wanted
        if game.cost(order for order, _ in wanted) <= game.remaining
        else wanted[: room(game)]
    )
    if not tried:
        raise BudgetExhaustedError
    game.answers([order for order, _ in tried])
    unexplored = f"Only {len(tried)} of the best {len(wanted)} orders were run."
    return BestOrders(
        exact=tried == wanted,
        unexplored=None if tried == wanted else unexplored,
        weights="measured" if measured else "v-shaped",
        orders=[
            BestOrder(
                **dict(study.trial(order)),
                gain=gain,
                change=study.change(order),
                effect=_effect(study, order),
            )
            for order, gain in tried
        ],
    )


def _effect(
    study: Study, order: Context
) -> Literal["helps", "hurts", "no effect", "changes the answer"]:
    game, target = study.game, study.request.target
    answer = study.trial(order).answer
    if target is not None and Predicate("is", target).accepts(game, answer):
        return "helps"
    if not game.same(game.answer, answer):
        return "changes the answer"
    if target is not None or abs(change := study.change(order)) < _NOTICEABLE:
        return "no effect"
    return "helps" if change > 0 else "hurts"


def _distribution(study: Study) -> Distribution:
    found = over_orders(study.game, study.blocks, study.explanation.setup.seed)
    return recorded_distribution(study, found, of_orders=True)
