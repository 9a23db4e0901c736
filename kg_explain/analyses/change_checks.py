"""Replaying the claims of the other analyses, and of all of them together."""

import math
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

from kg_explain.analyses import checks
from kg_explain.analyses.checks import MISMATCH, SAMPLE, Saved, least, spread
from kg_explain.analyses.ordering import named_blocks
from kg_explain.analyses.structure import relate
from kg_explain.analyses.study import choice_of
from kg_explain.document import deep, deep_changes
from kg_explain.pipeline.replay import Check, Replay, all_of
from perturb.games.game import Context
from perturb.searches.blocks import Blocks
from perturb.searches.distribution import MOST_SAMPLES, over_orders, over_subsets
from perturb.searches.interactions import measure_pairs
from perturb.searches.leads import holding
from perturb.searches.orders import moved, orders_within, swaps_from_original
from perturb.searches.predicates import CHANGED, Predicate, answers_to
from perturb.searches.repair import repair_space
from perturb.searches.space import all_subsets

_TOLERANCE = 1e-6


def deep_checks(replay: Replay) -> Iterator[Check]:
    """The checks of every analysis that the document holds."""
    sections = {name: getattr(replay.explanation, name) for name in _CHECKS}
    if any(sections.values()):
        targets = replay.explanation.analysed_claims
        saved = {claim: Saved(replay.of_claim(claim)) for claim in {None, *targets.values()}}
        for name, section in sections.items():
            if section is not None:
                yield from _CHECKS[name](saved[targets.get(name)], section)


def _interactions(saved: Saved, section: deep.Interactions) -> Iterator[Check]:
    units = saved.units[section.unit]

    def follow() -> bool:
        if not set(section.focus) <= set(range(len(units))) or not section.backgrounds:
            return False
        if (
            saved.space(section.unit, CHANGED, keeping=True).affordable(
                frozenset(section.backgrounds[0]) | subset for subset in all_subsets(section.focus)
            )
            is None
        ):
            return False
        backgrounds = list(map(frozenset, section.backgrounds))
        again = measure_pairs(saved.game, units, section.focus, backgrounds)
        values = {frozenset(pair.units): pair for pair in again.pairs}
        return again.exact == section.exact and all(
            (pair := values.get(choice_of(units, stated.units))) is not None
            and math.isclose(pair.value, stated.value, abs_tol=_TOLERANCE)
            and pair.reading == stated.reading
            for stated in section.pairs
        )

    yield saved.in_ledger("The interactions follow from the saved evaluations", follow)


def _conflicts(saved: Saved, section: deep.Conflicts) -> Iterator[Check]:
    for conflict in section.found:
        yield saved.trials(
            "Each side of a conflict gives its answer", [*conflict.sides, conflict.traded]
        )
        stated = [side.won for side in conflict.sides] + [not conflict.order_decides]
        seen = [not saved.differs(t.answer) for t in (*conflict.sides, conflict.traded)]
        yield Check("Its winner is as stated", stated == seen)
        units = saved.units[section.unit]
        apart = all(
            set(side.facts) <= set(side.context)
            and choice_of(units, side.units) <= holding(units, side.facts)
            and len(choice_of(units, side.units)) == len(side.units)
            and all(set(o.facts).isdisjoint(side.context) for o in conflict.sides if o is not side)
            for side in conflict.sides
        )
        yield Check("Each side is run without its rivals, and holds its units", apart)


def _distribution(saved: Saved, section: deep.Distribution, of: str = "subsets") -> Iterator[Check]:
    game, seed = saved.game, saved.explanation.setup.seed
    units, samples = saved.units[section.unit], None if section.exact else section.cases
    blocks = Blocks(units)

    def counted() -> bool:
        if samples is not None and not 0 < samples <= MOST_SAMPLES:
            return False
        again = (
            over_orders(game, blocks, seed, samples)
            if of == "orders"
            else over_subsets(game, units, seed, samples)
        )
        stated = [
            (
                a.answer,
                a.count,
                [(p.position, p.facts) for p in a.common_positions],
                sorted(choice_of(units, a.common_units)),
            )
            for a in section.answers
        ]
        return stated == [
            (g.answer, len(g.cases), [(at, blocks.facts[b]) for at, b in g.common_positions], [])
            if of == "orders"
            else (g.answer, len(g.cases), [], g.common_units)
            for g in again.groups
        ]

    yield saved.in_ledger(f"The answers over {of} are counted from the ledger", counted)
    yield saved.trials(f"The commonest answers over {of} come back", section.answers[:SAMPLE])


def _orders(saved: Saved, section: deep_changes.Orders) -> Iterator[Check]:
    goal = CHANGED if section.target is None else Predicate("is", section.target)
    units = saved.units[section.unit]
    if section.blocks != named_blocks(units):
        yield all_of("The units of the orders are as stated", [MISMATCH])
        return
    blocks = Blocks(units)
    yield all_of("The nearest order is as stated", _nearest(saved, blocks, section.nearest, goal))
    if (curve := section.curve) is not None:
        moving = blocks.holding(curve.facts)
        placed = all(
            tuple(p.context) == blocks.context(moved(blocks.original, moving, p.position))
            and p.changed == saved.differs(p.answer)
            and _value_is(saved, tuple(p.context), p.value)
            for p in curve.points
        )
        yield Check("The position curve follows from the saved evaluations", placed)
        shown = [p for p in curve.points if p.changed][:SAMPLE] + list(spread(curve.points))
        yield saved.trials("Its points give their answers", shown)
    if section.best is not None:
        yield saved.trials("The best orders give their answers", section.best.orders)
    if section.distribution is not None:
        yield from _distribution(saved, section.distribution, "orders")


def _nearest(
    saved: Saved, blocks: Blocks, claim: deep_changes.NearestOrder, goal: Predicate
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


def _edits(saved: Saved, section: deep_changes.Edits) -> Iterator[Check]:
    for outcome in section.outcomes:
        stated = Check("its effect", outcome.changed == saved.differs(outcome.answer), "misstated")
        again = saved.replay.gives("its answer", tuple(outcome.context), outcome.answer)
        yield all_of(f'{outcome.description}: the answer is "{outcome.answer}"', [stated, again])


def _system(saved: Saved, section: deep_changes.SystemEdit) -> Iterator[Check]:
    retrieved = section.retrieved
    consistent = (
        set(section.removed.facts).isdisjoint(retrieved.context)
        and set(section.entered) == set(retrieved.context) - set(saved.game.full)
        and section.changed == saved.differs(retrieved.answer)
    )
    yield Check("What was retrieved again lacks the removed facts, and is as stated", consistent)
    trials = [retrieved, *filter(None, [section.prompt_only])]
    yield saved.trials(f'It gives "{retrieved.answer}"', trials)


def _centrality(saved: Saved, section: deep_changes.Centrality) -> Iterator[Check]:
    scores = getattr(saved.explanation.levels, section.unit)
    again = scores and relate(saved.replay.prepared.facts, section.unit, scores).spearman
    rounded = [
        {name: value and round(value, 6) for name, value in (figures or {}).items()}
        for figures in (again, section.spearman)
    ]
    yield Check("Centrality's correlations follow from the evidence", rounded[0] == rounded[1])


def _repair(saved: Saved, section: deep_changes.Repair) -> Iterator[Check]:
    units, fix = saved.units[section.unit], section.found
    offered = [saved.game.facts[index] for index in section.offered]
    space = repair_space(
        saved.game, units, section.target, offered, saved.replay.prepared.oracle.fits
    )
    choice = None
    if fix is not None:
        added = {len(units) + at for at, index in enumerate(section.offered) if index in fix.added}
        choice = choice_of(units, fix.removed.units) | added
        stated = (*saved.game.without(fix.removed.facts), *fix.added)
        if not space.context_of(choice) == stated == tuple(fix.context):
            yield all_of("The repair is as stated", [MISMATCH])
            return
        yield saved.trials(f'The repair gives "{fix.answer}"', [fix])
    yield all_of(
        "The search for a smaller repair is as stated", least(saved, space, choice, section)
    )


def _value_is(saved: Saved, context: Context, value: float) -> bool:
    def agrees() -> bool:
        return math.isclose(saved.game.values([context])[0], value, abs_tol=_TOLERANCE)

    return saved.in_ledger("", agrees).holds


_CHECKS: dict[str, Callable[[Saved, Any], Iterator[Check]]] = {
    "counterfactuals": checks.counterfactuals,
    "proofs": checks.proofs,
    "rules": checks.rules,
    "interactions": _interactions,
    "conflicts": _conflicts,
    "distribution": _distribution,
    "orders": _orders,
    "edits": _edits,
    "system": _system,
    "centrality": _centrality,
    "repair": _repair,
}
