"""What the order of the facts does, as a section of the document."""

import math
from collections.abc import Callable
from itertools import islice
from typing import Literal, TypeVar

from kg_explain.deep.patterns import recorded_distribution
from kg_explain.deep.study import NotApplicableError, Study
from kg_explain.document.deep import Distribution
from kg_explain.document.deep_changes import (
    BestOrder,
    BestOrders,
    CurvePoint,
    NearestOrder,
    Orders,
    PositionCurve,
)
from perturb.game import Context
from perturb.oracle import BudgetExhaustedError
from perturb.whatif.distribution import over_orders
from perturb.whatif.orders import nearest_order, swaps_from_original
from perturb.whatif.placement import best_orders, measured_weights, position_curve, v_shaped
from perturb.whatif.predicates import CHANGED, Predicate
from perturb.whatif.space import room

Result = TypeVar("Result")

_SUSPECTS = 4
_NOTICEABLE = 0.01


def orders(study: Study) -> Orders:
    """The position curve, the best orders, the answers over orders, and the nearest change."""
    game = study.game
    if game.size < 2:
        raise NotApplicableError("It takes two facts to have an order.")
    target = study.request.target
    if target is not None and Predicate("is", target).accepts(game, game.answer):
        raise NotApplicableError("The answer is the target already. Leave the target out.")
    every_order = math.factorial(game.size) <= room(game)
    curve = _within(study, 1 if every_order else 4, lambda: _curve(study))
    best = _within(study, 1 if every_order else 2, lambda: _best(study, curve))
    spread = _within(study, 1 if every_order else 4, lambda: _distribution(study))
    return Orders(
        target=target,
        value=study.value,
        nearest=_nearest(study),
        curve=curve,
        best=best,
        distribution=spread,
    )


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
    found = nearest_order(study.game, goal, suspects[:_SUSPECTS])
    swaps = None if found.order is None else swaps_from_original(found.order)
    least = found.cleared + 1
    unexplored = f"Not every order {least} or more swaps of neighbours away was tried."
    return NearestOrder(
        exact=found.exact,
        unexplored=None if found.exact else unexplored,
        found=None if found.order is None else study.trial(found.order),
        swaps=swaps,
        cleared=found.cleared,
    )


def _curve(study: Study) -> PositionCurve:
    game = study.game
    naming = study.leads.about(game.answer).naming
    carrier = min(study.suspects, key=lambda fact: fact not in naming)
    facts = study.key_facts if study.request.facts else [carrier]
    points, whole = position_curve(game, facts)
    positions = game.size - len(facts) + 1
    return PositionCurve(
        exact=whole,
        unexplored=None if whole else f"{len(points)} of {positions} positions were tried.",
        facts=facts,
        points=[
            CurvePoint(
                **dict(study.trial(point.order)),
                position=point.position,
                value=point.value,
                changed=not game.same(game.answer, point.answer),
            )
            for point in points
        ],
    )


def _best(study: Study, curve: PositionCurve | None) -> BestOrders:
    game, request = study.game, study.request
    measured = None
    if request.measured and curve is not None:
        measured = measured_weights({p.position: p.value for p in curve.points}, game.size)
    ranked = best_orders(study.relevance or study.leads.weights, measured or v_shaped(game.size))
    wanted = list(islice(ranked, request.best))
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
    found = over_orders(study.game, study.explanation.setup.seed)
    return recorded_distribution(study, found, of_orders=True)
