"""Running one analysis, or all of them on one budget, and writing the results into the document."""

import time
from collections.abc import Callable, Mapping
from typing import Any

from graph_store.errors import InputError, ServiceError
from kg_explain.analyses.context import AnalysisContext, NotApplicableError
from kg_explain.analyses.table import ANALYSES, options_for
from kg_explain.document.explanation import Explanation
from kg_explain.document.spans import find_span
from kg_explain.pipeline.caveats import why_stopped
from kg_explain.pipeline.cost import cost_of
from kg_explain.pipeline.explainer import Explainer
from kg_explain.pipeline.judges import with_target_claim
from kg_explain.pipeline.ledger import record_ledger, resume_game
from kg_explain.pipeline.restore import restore_query
from kg_explain.pipeline.run import Run
from perturb.games.budgets import analysis_budget
from perturb.games.oracle import BudgetExhaustedError
from perturb.searches.predicates import SAME
from perturb.searches.space import Space, all_subsets

_DEEP = [kind for kind, entry in ANALYSES.items() if not entry.only_on_request]
_MOST_CALLS_EACH = 2_000
"""Orders never run out, so however large the budget, only rules may take more at depth deep."""
_ORDER_PARTS = ("curve", "best", "distribution")
_NOT_DEEP = "Only depth deep runs this analysis, unless it is asked for alone."
_UNSTABLE = "The answer is not stable enough to be analysed."


class AnalysedRun(Run):
    """A run that goes on to the analyses."""

    _analysed: Explanation | None = None

    def deepen(self) -> None:
        """At depth deep, run every analysis with the budget that is left."""
        if not self.plan.analyses:
            return
        calls = self.calls_within_caps()
        if not self.plan.spends_budget:
            calls = min(calls, analysis_budget(self.game.size))
        with self.game.allow(calls):
            self._analysed = self._run_all(self.document())

    def document(self) -> Explanation:
        """All that is known so far, with a reason for each section that it lacks."""
        sections = {kind: getattr(self._analysed, kind, None) for kind in ANALYSES}
        known = self._analysed.unknown if self._analysed else {}
        reasons = {
            kind: ANALYSES[kind].only_on_request or known.get(kind, _NOT_DEEP)
            for kind, section in sections.items()
            if section is None
        }
        return _with(super().document(), sections, reasons)

    def _run_all(self, explanation: Explanation) -> Explanation:
        """Each analysis in turn gets its share of what is left, so savings pass on."""
        if explanation.verdict == "unstable":
            return _with(explanation, {}, dict.fromkeys(_DEEP, _UNSTABLE))
        game, waiting = self.game, list(_DEEP)
        edges = Space.keeping(game, self.results.units["edge"], SAME)
        if game.size and edges.affordable(all_subsets(edges.everything)) is not None:
            # Exact rules must not starve; and once they are paid for, so is most of the rest.
            waiting.insert(0, waiting.pop(waiting.index("rules")))
            calls = game.remaining
        else:
            calls = _share(game.remaining, waiting)
        while waiting:
            kind = waiting.pop(0)
            self.begin(ANALYSES[kind].doing)
            with game.allow(calls if kind == "rules" else min(calls, _MOST_CALLS_EACH)):
                explanation = self._attempt(explanation, kind)
            calls = _share(game.remaining, waiting)
        return explanation

    def _attempt(self, explanation: Explanation, kind: str) -> Explanation:
        entry, game = ANALYSES[kind], self.game
        analysis = AnalysisContext(
            self.explainer, self.prepared, game, explanation, entry.options()
        )
        try:
            return _with(explanation, {kind: entry.module.run(analysis)}, {})
        except NotApplicableError as error:
            reason = str(error)
        except BudgetExhaustedError:
            reason = why_stopped(self.prepared, game)
        except (ServiceError, InputError) as error:
            if not entry.adds_facts:
                raise
            game.calls += min(game.remaining, 1)
            reason = (
                "The generator failed when it was given facts that are not in the evidence. "
                f"{error}"
            )
        return _with(explanation, {}, {kind: reason})


def analyse_with(
    explainer: Explainer,
    explanation: Explanation,
    kind: str,
    progress: Callable[[str, int], None] = lambda stage, calls: None,
    **options: Any,
) -> Explanation:
    """A new document with one section filled in, or replaced. It continues the saved ledger."""
    chosen = options_for(kind, len(explanation.evidence), **options)
    if explanation.verdict == "unstable":
        raise InputError(
            f"{_UNSTABLE} Explain it again with a generator that varies less, such as at "
            "temperature 0."
        )
    if explanation.setup.depth == "read":
        raise InputError("Depth read asks no model. Explain the question again at depth quick.")
    started = time.perf_counter()
    prepared = restore_query(explainer, explanation)
    targets = {name: at for name, at in explanation.analysed_claims.items() if name != kind}
    if chosen.claim is not None:
        targets[kind] = _claim_index(explanation, chosen.claim)
        prepared = with_target_claim(prepared, explanation.claims[targets[kind]].statement)
    budget = analysis_budget(len(prepared.facts)) if chosen.budget is None else chosen.budget
    game = resume_game(explanation, prepared, budget)
    entry = ANALYSES[kind]
    prepared.oracle.on_request = lambda: progress(entry.doing, game.calls)
    try:
        section = entry.module.run(AnalysisContext(explainer, prepared, game, explanation, chosen))
    except NotApplicableError as error:
        raise InputError(str(error)) from None
    except BudgetExhaustedError:
        raise InputError(
            f"The budget is too small for {kind} to show anything. Raise --budget."
        ) from None
    spent, seconds = explanation.cost, time.perf_counter() - started
    record = {
        "ledger": record_ledger(game),
        "setup": explanation.setup.model_copy(update={"budget": explanation.setup.budget + budget}),
        "cost": cost_of(
            prepared, game.calls, seconds, explainer.settings.changed(price=spent.price), spent
        ),
        "analysed_claims": targets,
    }
    return _with(explanation, {kind: section, **record}, {})


def _claim_index(explanation: Explanation, chosen: int | str) -> int:
    claims = explanation.claims
    if isinstance(chosen, str):
        start, end = find_span(explanation.answer, chosen)
        chosen = next((at for at, c in enumerate(claims) if c.start < end and start < c.end), -1)
    if not 0 <= chosen < len(claims):
        raise InputError(
            f"There is no such claim. Give a number from 0 to {len(claims) - 1}, or some words of "
            "the claim."
        )
    return chosen


def _share(remaining: int, waiting: list[str]) -> int:
    """The first waiting analysis's share, rounded up."""
    weights = [ANALYSES[kind].weight for kind in waiting]
    return -(-remaining * weights[0] // sum(weights)) if any(weights) else 0


def _with(
    explanation: Explanation, fields: Mapping[str, object], reasons: Mapping[str, str]
) -> Explanation:
    unknown = {
        name: reason
        for name, reason in explanation.unknown.items()
        if name.partition(".")[0] not in fields
    }
    if orders := fields.get("orders"):
        missing = [part for part in _ORDER_PARTS if getattr(orders, part) is None]
        unknown |= {f"orders.{part}": "The budget ran out first." for part in missing}
    return explanation.model_copy(update={**fields, "unknown": unknown | dict(reasons)})
