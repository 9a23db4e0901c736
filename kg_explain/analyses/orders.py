"""What the order of the units does, as in RAGE (Rorseth et al., 2024)."""

import math
from collections.abc import Callable, Iterator
from functools import partial
from itertools import islice
from typing import Annotated, Literal, TypeVar

from pydantic import Field

from kg_explain.analyses import distribution
from kg_explain.analyses.checking import (
    MISMATCH,
    SAMPLE,
    TOLERANCE,
    SavedGame,
    even_sample,
)
from kg_explain.analyses.context import (
    AnalysisContext,
    NotApplicableError,
)
from kg_explain.analyses.options import FactOptions, Target, flag
from kg_explain.document import analyses as stored
from kg_explain.pipeline.replay import Check, all_of
from perturb.games.game import Context
from perturb.games.oracle import BudgetExhaustedError
from perturb.games.units import Unit, Units
from perturb.searches.blocks import Blocks
from perturb.searches.distribution import over_orders
from perturb.searches.orders import moved, nearest_order, orders_within, swaps_from_original
from perturb.searches.placement import best_orders, measured_weights, position_curve, v_shaped
from perturb.searches.predicates import CHANGED, Predicate, answers_to
from perturb.searches.space import room

Result = TypeVar("Result")

_SUSPECTS = 4

_NOTICEABLE = 0.01


class OrderOptions(FactOptions):
    target: Target = None
    best: Annotated[int, Field(ge=1, le=100), flag("N", "How many best orders. Default: 3.")] = 3
    measured: Annotated[bool, flag("", "Rate each position in the prompt by measuring it.")] = False


def run(analysis: AnalysisContext[OrderOptions]) -> stored.Orders:
    """The position curve, the best orders, the answers over orders, and the nearest change."""
    game = analysis.game
    if game.size < 2 or len(analysis.blocks) < 2:
        noun = "facts" if game.size < 2 else f"{analysis.noun} with facts of their own"
        raise NotApplicableError(f"It takes two {noun} to have an order.")
    target = analysis.options.target
    if target is not None and Predicate("is", target).accepts(game, game.answer):
        raise NotApplicableError("The answer is the target already. Leave the target out.")
    every_order = math.factorial(len(analysis.blocks)) <= room(game)
    curve = _within(analysis, 1 if every_order else 4, lambda: _curve(analysis))
    best = _within(analysis, 1 if every_order else 2, lambda: _best(analysis, curve))
    spread = _within(analysis, 1 if every_order else 4, lambda: _distribution(analysis))
    return stored.Orders(
        unit=analysis.units.level,
        blocks=named_blocks(analysis.units),
        target=target,
        value=analysis.value,
        nearest=_nearest(analysis),
        curve=curve,
        best=best,
        distribution=spread,
    )


def named_blocks(units: Units) -> list[Unit]:
    """The blocks as the document holds them. Edges need no list: each is its own block."""
    if units.level == "edge":
        return []
    blocks = Blocks(units)
    members = (units.members[unit] for unit in blocks.units)
    named = zip(members, blocks.facts, strict=True)
    return [Unit(id=unit.id, label=unit.label, facts=tuple(facts)) for unit, facts in named]


def _within(
    analysis: AnalysisContext[OrderOptions], parts: int, run: Callable[[], Result]
) -> Result | None:
    try:
        with analysis.game.allow(analysis.game.remaining // parts):
            return run()
    except BudgetExhaustedError:
        return None


def _nearest(analysis: AnalysisContext[OrderOptions]) -> stored.NearestOrder:
    target = analysis.options.target
    suspects = analysis.suspects
    if target is not None:
        suspects = [*analysis.heuristic.about(target).naming[:1], *suspects]
    goal = CHANGED if target is None else Predicate("is", target)
    blocks = analysis.blocks
    found = nearest_order(analysis.game, blocks, goal, blocks.holding(suspects)[:_SUSPECTS])
    swaps = None if found.order is None else swaps_from_original(found.order)
    least = found.cleared + 1
    unexplored = f"Not every order {least} or more swaps of neighbours away was tried."
    return stored.NearestOrder(
        exact=found.exact,
        unexplored=None if found.exact else unexplored,
        found=None if found.order is None else analysis.trial(blocks.context(found.order)),
        swaps=swaps,
        cleared=found.cleared,
    )


def _curve(analysis: AnalysisContext[OrderOptions]) -> stored.PositionCurve:
    game, blocks = analysis.game, analysis.blocks
    naming = analysis.heuristic.about(game.answer).naming
    carriers = blocks.holding(sorted(analysis.suspects, key=lambda fact: fact not in naming))
    moving = blocks.holding(analysis.options.facts) if analysis.options.facts else carriers[:1]
    if not moving:
        raise NotApplicableError(f"None of the {analysis.noun} holds those facts. Choose others.")
    points, whole = position_curve(game, blocks, moving)
    positions = len(blocks) - len(moving) + 1
    return stored.PositionCurve(
        exact=whole,
        unexplored=None if whole else f"{len(points)} of {positions} positions were tried.",
        facts=[fact for block in moving for fact in blocks.facts[block]],
        points=[
            stored.CurvePoint(
                **dict(analysis.trial(point.context)),
                position=point.position,
                value=point.value,
                changed=not game.same(game.answer, point.answer),
            )
            for point in points
        ],
    )


def _best(
    analysis: AnalysisContext[OrderOptions], curve: stored.PositionCurve | None
) -> stored.BestOrders:
    game, options, blocks = analysis.game, analysis.options, analysis.blocks
    measured = None
    if options.measured and curve is not None:
        measured = measured_weights({p.position: p.value for p in curve.points}, len(blocks))
    of_fact = analysis.relevance or analysis.heuristic.weights
    relevance = [max(of_fact[fact] for fact in facts) for facts in blocks.facts]
    ranked = best_orders(relevance, measured or v_shaped(len(blocks)))
    wanted = [(blocks.context(order), gain) for order, gain in islice(ranked, options.best)]
    tried = (
        wanted
        if game.cost(order for order, _ in wanted) <= game.remaining
        else wanted[: room(game)]
    )
    if not tried:
        raise BudgetExhaustedError
    game.answers([order for order, _ in tried])
    unexplored = f"Only {len(tried)} of the best {len(wanted)} orders were run."
    return stored.BestOrders(
        exact=tried == wanted,
        unexplored=None if tried == wanted else unexplored,
        weights="measured" if measured else "v-shaped",
        orders=[
            stored.BestOrder(
                **dict(analysis.trial(order)),
                gain=gain,
                change=analysis.change(order),
                effect=_effect(analysis, order),
            )
            for order, gain in tried
        ],
    )


def _effect(
    analysis: AnalysisContext[OrderOptions], order: Context
) -> Literal["helps", "hurts", "no effect", "changes the answer"]:
    game, target = analysis.game, analysis.options.target
    answer = analysis.trial(order).answer
    if target is not None and Predicate("is", target).accepts(game, answer):
        return "helps"
    if not game.same(game.answer, answer):
        return "changes the answer"
    if target is not None or abs(change := analysis.change(order)) < _NOTICEABLE:
        return "no effect"
    return "helps" if change > 0 else "hurts"


def _distribution(analysis: AnalysisContext[OrderOptions]) -> stored.Distribution:
    found = over_orders(analysis.game, analysis.blocks, analysis.explanation.setup.seed)
    return distribution.recorded_distribution(analysis, found, of_orders=True)


def check(saved: SavedGame, section: stored.Orders) -> Iterator[Check]:
    goal = CHANGED if section.target is None else Predicate("is", section.target)
    units = saved.units[section.unit]
    if section.blocks != named_blocks(units):
        yield all_of("The saved units of the orders are right", [MISMATCH])
        return
    blocks = Blocks(units)
    yield all_of(
        "The saved nearest order is right", _nearest_checks(saved, blocks, section.nearest, goal)
    )
    if (curve := section.curve) is not None:
        moving = blocks.holding(curve.facts)
        placed = all(
            tuple(p.context) == blocks.context(moved(blocks.original, moving, p.position))
            and p.changed == saved.differs(p.answer)
            and _value_is(saved, tuple(p.context), p.value)
            for p in curve.points
        )
        yield Check("The position curve matches the saved model calls", placed)
        shown = [p for p in curve.points if p.changed][:SAMPLE] + list(even_sample(curve.points))
        yield saved.trials("Its points give their answers", shown)
    if section.best is not None:
        yield saved.trials("The best orders give their saved answers", section.best.orders)
    if section.distribution is not None:
        yield from distribution.check(saved, section.distribution, "orders")


def _nearest_checks(
    saved: SavedGame, blocks: Blocks, claim: stored.NearestOrder, goal: Predicate
) -> Iterator[Check]:
    game, cleared = saved.game, claim.cleared
    if claim.found is not None:
        context = tuple(claim.found.context)
        order = blocks.order_of(context)
        swaps = None if order is None else swaps_from_original(order)
        yield Check("its distance", swaps is not None and swaps == claim.swaps, f"got {swaps}")
        yield saved.replay.check("its effect", context, partial(goal.accepts, game))
        yield saved.trials("its answer", [claim.found])
    if claim.exact:
        cleared = game.size**2 if claim.swaps is None else claim.swaps - 1

    def none_nearer() -> bool:
        nearer = map(blocks.context, orders_within(blocks.original, cleared))
        return not any(goal.accepts(game, answers_to(game, [context])[0]) for context in nearer)

    yield saved.in_ledger("no nearer order does", none_nearer)


def _value_is(saved: SavedGame, context: Context, value: float) -> bool:
    def agrees() -> bool:
        return math.isclose(saved.game.values([context])[0], value, abs_tol=TOLERANCE)

    return saved.in_ledger("", agrees).holds
