"""The influence of every unit at every level, from one budget."""

from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from typing import get_args

import numpy as np

from graph_store.errors import InputError
from perturb.estimators import regression
from perturb.estimators.derived import derive
from perturb.estimators.exact import exact, exact_cost
from perturb.estimators.focus import Focus
from perturb.estimators.gaussian_process.adaptive import LEADING, adaptive, leaders
from perturb.estimators.players import Estimate, Floats, Players, value_cost
from perturb.estimators.reliance import answer_share, reliance_game
from perturb.games.game import Context, Game
from perturb.games.oracle import BudgetExhaustedError
from perturb.games.units import Units
from perturb.vocabulary import Level, Method, Status

METHODS = get_args(Method)

_SHAPLEY_METHODS = METHODS[:3]
_SMALL_GAME, _SMALL_LEVEL = 64, 6
"""With no budget set, the calls that exact values may take: for edges, and for another level."""
_USUAL_CALLS = 64
_CALLS_PER_UNIT = 6
"""Fewer calls than this for each unit is a tight budget."""
_ALL_REMOVALS_UP_TO = 40
_SETTLED = 3.0
"""The standard errors by which the leading score must stand clear of zero."""

Measured = tuple[float | None, ...]
"""One figure per unit; None where the call that it needs was not made."""


@dataclass(frozen=True)
class Influence:
    """One level's result. Tuples follow the order of its units."""

    values: tuple[float, ...]
    errors: tuple[float, ...] | None
    leave_one_out: Measured | None
    leave_one_out_status: Status | None
    alone: Measured | None
    """For paths, the value with only that path's facts."""
    deleted: Measured | None
    """For paths, the drop in value when all that path's facts are deleted."""
    method: str
    status: Status
    from_edge_fit: bool
    quality: float | None
    """R squared of the fit, on subsets that it was not fitted to."""
    reliance: Estimate | None = field(compare=False, repr=False)
    """The Shapley values of how much of the answer is given, where they were asked for."""
    predict: Callable[[Sequence[Context]], list[float]] = field(compare=False, repr=False)
    """The fit's value for each list of facts."""


def measure_influence(
    game: Game,
    levels: Sequence[Units],
    *,
    method: str = "adaptive",
    seed: int = 0,
    known: Collection[int] = (),
    calls: int | None = None,
    with_reliance: bool = False,
    focus: Focus | None = None,
    progress: Callable[[str], None] | None = None,
) -> dict[Level, Influence]:
    """Score each level, the first of which is the edges. `known` holds the proof's facts.

    With `calls`, spend up to that many; without, as few tokens as give a good estimate. A level
    with no units, or none of the budget, is left out. With a `focus`, only its facts are varied.
    """
    if method not in METHODS:
        raise InputError(f"There is no method {method!r}. Choose from {', '.join(METHODS)}.")
    if not levels or not len(levels[0]):
        return {}
    run = _Run(
        game, method, seed, set(known), calls is None, with_reliance, progress or (lambda _: None)
    )
    with game.allow(game.remaining if calls is None else calls):
        players = [Players(game, units) for units in levels if len(units)]
        return run.measure(players) if focus is None else run.measure_within(focus, players)


@dataclass
class _Run:
    game: Game
    method: str
    seed: int
    known: set[int]
    save_tokens: bool
    """True when the user set no budget."""
    with_reliance: bool
    progress: Callable[[str], None]

    def measure(self, levels: list[Players]) -> dict[Level, Influence]:
        edges, *others = levels
        self.progress("Measuring the influence of edges")
        shares = self._shares(edges, others)
        if self._settles:
            # These levels are small and exact. If they come first, the fit learns from them.
            for players in shares:
                self._estimate(players)
        with self.game.allow(self.game.remaining - sum(shares.values())):
            if self._exact_cost(edges, self.game.remaining) is None:
                self._measure_ends(others)
                if not self._settles:
                    self._measure_removals(edges, others)
            fit = self._estimate(edges)
        if fit is None:
            return {}
        estimates = [(edges, fit, False)]
        for players in others:
            self.progress(f"Measuring the influence of {players.units.level}s")
            with self.game.allow(shares.get(players, 0)):
                is_free = self._exact_cost(players, 0) is not None
                own = self._estimate(players) if is_free or players in shares else None
            estimates.append((players, own or self._derive(players, fit), own is None))
        for players, estimate, _ in estimates if others else []:
            self._measure_leaders(players, estimate.values)
        return self._reports(estimates)

    def measure_within(self, focus: Focus, levels: list[Players]) -> dict[Level, Influence]:
        edges, *others = levels
        self.progress("Measuring the influence of edges")
        if (own := self._estimate(focus)) is None:
            return {}
        fit = focus.over_all_edges(own)
        derived = [(players, self._derive(players, fit), True) for players in others]
        return self._reports([(edges, fit, False), *derived])

    def _reports(self, estimates: list[tuple[Players, Estimate, bool]]) -> dict[Level, Influence]:
        """Each level comes with its estimate, and whether that is derived from the first one's."""
        edges, fit, _ = estimates[0]
        with self.game.allow(0):
            shown = reliance_game(edges, fit, self.known) if self.with_reliance else None
            return {
                p.units.level: self._report(
                    p, own, derived, shown and self._reliance(p, own, shown)
                )
                for p, own, derived in estimates
            }

    @property
    def _settles(self) -> bool:
        """Whether to stop once the leading scores are settled, and not remove every unit in turn.

        Those removals are the longest prompts. They are kept where they share prefixes, and where
        only answers can be compared, since short prompts then tell too little.
        """
        oracle = self.game.oracle
        is_costly = oracle.can_score and not oracle.shares_prefixes
        return self.save_tokens and self.method == "adaptive" and is_costly

    def _is_settled(self, players: Players, fit: Estimate) -> bool:
        if self.with_reliance:
            fit = self._reliance(players, fit, reliance_game(players, fit, self.known))
        first = fit.values.argmax()
        return fit.errors is None or bool(fit.values[first] >= _SETTLED * fit.errors[first])

    def _shares(self, edges: Players, others: list[Players]) -> dict[Players, int]:
        """The calls set aside for each level that can have its own. Edges get the rest."""
        left = self.game.remaining
        if self._exact_cost(edges, left) is not None:
            return {}
        by_removal = self.method == "leave-one-out"
        spare = left - edges.count * (1 if by_removal else _CALLS_PER_UNIT)
        shares = {}
        for players in others:
            share = min(spare, left // (len(others) + 2))
            cost = self._exact_cost(players, share)
            if by_removal:
                cost = players.cost(np.concatenate([players.ends, players.all_but_one]))
            elif cost is None and not self.save_tokens and share >= _CALLS_PER_UNIT * players.count:
                cost = share
            if cost is not None and cost <= spare:
                shares[players] = cost
                spare -= cost
        return shares

    def _exact_cost(self, players: Players, calls: int) -> int | None:
        if self.method not in _SHAPLEY_METHODS:
            return None
        if self.save_tokens:
            calls = min(calls, _SMALL_GAME if players.units.level == "edge" else _SMALL_LEVEL)
        return exact_cost(players, calls)

    def _measure_ends(self, others: list[Players]) -> None:
        """Value the facts in no unit, which fixes what each level's Shapley values add up to."""
        ends = [context for players in others for context in players.contexts(players.ends)]
        if (
            self.method in _SHAPLEY_METHODS
            and 4 * value_cost(self.game, ends) <= self.game.remaining
        ):
            with suppress(BudgetExhaustedError):
                self.game.values(ends)

    def _measure_removals(self, edges: Players, others: list[Players]) -> None:
        """Measure single removals first, so that the edge fit learns from them too.

        These are the longest prompts, so with no set budget they are run only when other levels
        share them, and not in a large context.
        """
        if self.save_tokens and (not others or edges.count > _ALL_REMOVALS_UP_TO):
            return
        if edges.count > self.game.remaining + len(self.game.ledger):
            return
        wanted = edges.contexts(edges.all_but_one)
        spare = self.game.remaining - (2 if self.save_tokens else _CALLS_PER_UNIT) * edges.count
        if value_cost(self.game, wanted) > spare:
            return
        for players in others:
            more = players.contexts(np.concatenate([players.ends, players.all_but_one]))
            if players.units.level == "path":
                more += _alone(players) + ([] if self.save_tokens else _deleted(players))
            is_costly = self.save_tokens and players.units.level in ("relation", "source")
            if not is_costly and value_cost(self.game, wanted + more) <= spare:
                wanted += more
        with suppress(BudgetExhaustedError):
            self.game.values(wanted)

    def _measure_leaders(self, players: Players, values: Floats) -> None:
        """Make sure of the removals that a reader will look at: those of the leading units."""
        first = leaders(values, 1 if self._settles and players.units.level != "edge" else LEADING)
        wanted = [players.units.removing([leader]) for leader in first]
        if players.units.level == "path":
            paths = [players.units.members[leader].facts for leader in first]
            wanted += [*map(self.game.without, paths), *(tuple(sorted(path)) for path in paths)]
        with suppress(BudgetExhaustedError):
            self.game.values(wanted)

    def _estimate(self, players: Players) -> Estimate | None:
        rng = np.random.default_rng(abs(self.seed))
        with suppress(BudgetExhaustedError):
            if self._exact_cost(players, self.game.remaining) is not None:
                return exact(players)
        with suppress(BudgetExhaustedError):
            if self.method == "leave-one-out":
                return regression.leave_one_out(players)
            if players.affordable <= players.cost(players.ends):
                return None
            if self.method == "adaptive":
                saving = self.save_tokens
                relies = self.with_reliance and self.game.oracle.can_score
                return adaptive(
                    players,
                    self.known,
                    rng,
                    save_tokens=saving,
                    for_probability=relies and (self._settles or not saving),
                    is_settled=partial(self._is_settled, players) if self._settles else None,
                )
            players.values(players.ends)
            usual = _USUAL_CALLS + (0 if self.method == "contextcite" else 2 * players.count)
            calls = min(players.affordable, usual) if self.save_tokens else players.affordable
            if self.method == "contextcite":
                return regression.contextcite(players, rng, calls)
            fit = regression.pmcshap if self.method == "pmcshap" else regression.kernel_shap
            return fit(players, rng, calls)
        return None

    def _derive(self, players: Players, fit: Estimate) -> Estimate:
        if self.method == "leave-one-out":
            full = fit.predict(players.kept_facts(players.ends[1:]))
            drops = full - fit.predict(players.kept_facts(players.all_but_one))
            return Estimate(drops, None, "estimated", lambda m: fit.predict(players.kept_facts(m)))
        estimate = derive(players, fit, np.random.default_rng(abs(self.seed)))
        if self.method in _SHAPLEY_METHODS and not players.cost(players.ends):
            _match_total(estimate, players.values(players.ends))
        return estimate

    def _reliance(self, players: Players, own: Estimate, edges: Estimate) -> Estimate:
        if own.support is not None:
            return reliance_game(players, own, self.known)
        estimate = derive(players, edges, np.random.default_rng(abs(self.seed)))
        if not players.cost(players.ends):
            _match_total(estimate, answer_share(players, players.ends))
        return estimate

    def _report(
        self, players: Players, estimate: Estimate, derived: bool, reliance: Estimate | None
    ) -> Influence:
        drops = self._drops([players.units.lost_with(unit) for unit in range(players.count)])
        is_path = players.units.level == "path"
        return Influence(
            values=tuple(estimate.values.tolist()),
            errors=None if estimate.errors is None else tuple(estimate.errors.tolist()),
            leave_one_out=drops,
            leave_one_out_status=None if drops is None else _completeness(drops),
            alone=self._seen(_alone(players)) if is_path else None,
            deleted=self._drops([unit.facts for unit in players.units.members])
            if is_path
            else None,
            method=self.method,
            status=estimate.status,
            from_edge_fit=derived and estimate.status != "exact",
            quality=estimate.quality,
            reliance=reliance,
            predict=lambda contexts: list(estimate.predict(players.kept_units(contexts)).tolist()),
        )

    def _seen(self, contexts: list[Context]) -> Measured | None:
        free = [context for context in contexts if not value_cost(self.game, [context])]
        values = dict(zip(free, self.game.values(free), strict=True))
        return tuple(values.get(context) for context in contexts) if values else None

    def _drops(self, removals: Sequence[Collection[int]]) -> Measured | None:
        """The drop without each set of facts. Writing out all those contexts would be quadratic."""
        game, everything = self.game, frozenset(self.game.full)
        sizes = {game.size - len(gone) for gone in removals}
        lacking = {
            everything.difference(c): c
            for c in game.ledger
            if len(c) in sizes and c == tuple(sorted(everything.intersection(c)))
        }
        seen = self._seen([game.full, *lacking.values()]) or ()
        values = dict(zip(lacking, seen[1:], strict=False))
        found = [values.get(frozenset(gone)) for gone in removals]
        drops = tuple(
            None if value is None or seen[0] is None else seen[0] - value for value in found
        )
        return drops if any(drop is not None for drop in drops) else None


def _match_total(estimate: Estimate, ends: Floats) -> None:
    """A fit only nearly passes through the two ends, so its sum is held to the real ones."""
    share = np.abs(estimate.values) + 1e-12
    estimate.values[:] += (ends[1] - ends[0] - estimate.values.sum()) * share / share.sum()


def _completeness(figures: Measured) -> Status:
    return "cut_short" if None in figures else "exact"


def _alone(paths: Players) -> list[Context]:
    return [tuple(sorted(unit.facts)) for unit in paths.units.members]


def _deleted(paths: Players) -> list[Context]:
    return [paths.game.without(unit.facts) for unit in paths.units.members]
