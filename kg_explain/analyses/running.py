"""Running one analysis, or all of them on one budget, and writing the results into the document."""

import time
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from graph_store.errors import InputError, ServiceError
from kg_explain.analyses import editing, ordering, patterns, searches, structure, system
from kg_explain.analyses.request import Request
from kg_explain.analyses.study import NotApplicableError, Study
from kg_explain.document.explanation import Explanation
from kg_explain.document.part import Part
from kg_explain.document.spans import find_span
from kg_explain.pipeline.cost import cost_of
from kg_explain.pipeline.explainer import Explainer
from kg_explain.pipeline.judges import targeting
from kg_explain.pipeline.ledger import record_ledger, resume_game
from kg_explain.pipeline.restore import restore_query
from kg_explain.pipeline.run import Run
from perturb.games.budgets import analysis_budget
from perturb.games.oracle import BudgetExhaustedError
from perturb.searches.predicates import SAME
from perturb.searches.space import Space, all_subsets


class Stage(NamedTuple):
    """An analysis, what to tell the user meanwhile, and its weight in sharing the budget."""

    run: Callable[[Study], Part]
    doing: str
    weight: int


STAGES = {
    "proofs": Stage(searches.proofs, "Finding every proof", 4),
    "counterfactuals": Stage(searches.counterfactuals, "Finding the smallest changes", 3),
    "conflicts": Stage(patterns.conflicts, "Looking for conflicts", 1),
    "interactions": Stage(patterns.interactions, "Measuring interactions", 3),
    "distribution": Stage(patterns.distribution, "Counting answers over subsets", 2),
    # After every other analysis of subsets, so that their counterexamples shape sampled rules.
    "rules": Stage(patterns.rules, "Mining rules", 7),
    "orders": Stage(ordering.orders, "Trying other orders", 5),
    "system": Stage(system.system, "Retrieving again without the proof", 1),
    "edits": Stage(editing.edits, "Rewriting facts", 2),
    "centrality": Stage(structure.centrality, "Relating influence to centrality", 0),
}
_REPAIR = Stage(searches.repair, "Looking for a repair", 0)
_MOST_CALLS_A_STAGE = 2_000
"""Orders never run out, so however large the budget, only rules may take more at depth deep."""
_ORDER_PARTS = ("curve", "best", "distribution")
_OUT_OF_BUDGET = "The budget ran out first."
_NOT_DEEP = "Only depth deep runs this analysis, unless it is asked for alone."
_UNSTABLE = "The answer is not stable enough to be analysed."


class AnalysedRun(Run):
    """A run that goes on to the analyses."""

    _analysed: Explanation | None = None

    def deepen(self) -> None:
        """At depth deep, run every analysis with the budget that is left."""
        if self.settings.depth != "deep":
            return
        calls = self.calls_within_caps()
        if not self.settings.budget:
            calls = min(calls, analysis_budget(self.game.size))
        study = Study(self.explainer, self.prepared, self.game, self.document())
        with self.game.allow(calls):
            self._analysed = _deepen(study, self.begin)

    def document(self) -> Explanation:
        """All that is known so far."""
        return _with_analyses(super().document(), self._analysed)


def _deepen(study: Study, begin: Callable[[str], None]) -> Explanation:
    """Run every stage in turn. Each gets its share of what is left, so savings pass on."""
    if study.explanation.verdict == "unstable":
        return _with(study.explanation, {}, dict.fromkeys(STAGES, _UNSTABLE))
    game = study.game
    waiting = list(STAGES)
    if _covers_every_subset(study):
        # Exact rules must not starve; and once they are paid for, so is most of the rest.
        waiting.insert(0, waiting.pop(waiting.index("rules")))
        calls = game.remaining
    else:
        calls = _share(game.remaining, waiting)
    while waiting:
        kind = waiting.pop(0)
        begin(STAGES[kind].doing)
        with game.allow(calls if kind == "rules" else min(calls, _MOST_CALLS_A_STAGE)):
            study.explanation = _attempt(study, kind)
        calls = _share(game.remaining, waiting)
    return study.explanation


def _with_analyses(document: Explanation, analysed: Explanation | None) -> Explanation:
    """A document with the sections that `deepen` gave, and a reason for each that it lacks."""
    reasons = {"repair": "Repair needs the right answer. Run the analysis repair with a target."}
    if analysed is None:
        return _with(document, {}, dict.fromkeys(STAGES, _NOT_DEEP) | reasons)
    sections = {kind: getattr(analysed, kind) for kind in STAGES}
    reasons |= {kind: analysed.unknown[kind] for kind in STAGES if sections[kind] is None}
    return _with(document, sections, reasons)


def analyse_with(
    explainer: Explainer,
    explanation: Explanation,
    kind: str,
    progress: Callable[[str, int], None] = lambda stage, calls: None,
    **options: Any,
) -> Explanation:
    """A new document with one section filled in, or replaced. It continues the saved ledger."""
    request = Request.of(kind, len(explanation.evidence), **options)
    if explanation.verdict == "unstable":
        raise InputError(f"{_UNSTABLE} Explain it again with a steadier generator.")
    if explanation.setup.depth == "read":
        raise InputError("Depth read asks no model. Explain the question again at depth quick.")
    started = time.perf_counter()
    prepared = restore_query(explainer, explanation)
    targets = {name: at for name, at in explanation.analysed_claims.items() if name != kind}
    if request.claim is not None:
        targets[kind] = _claim_index(explanation, request.claim)
        prepared = targeting(prepared, explanation.claims[targets[kind]].statement)
    budget = analysis_budget(len(prepared.facts)) if request.budget is None else request.budget
    game = resume_game(explanation, prepared, budget)
    stage = STAGES.get(kind, _REPAIR)
    prepared.oracle.on_request = lambda: progress(stage.doing, game.calls)
    study = Study(explainer, prepared, game, explanation, request)
    try:
        section = stage.run(study)
    except NotApplicableError as error:
        raise InputError(str(error)) from None
    except BudgetExhaustedError:
        raise InputError(
            f"The budget is too small for {kind} to show anything. Raise it."
        ) from None
    spent, seconds = explanation.cost, time.perf_counter() - started
    record = {
        "ledger": record_ledger(game),
        "setup": explanation.setup.model_copy(update={"budget": explanation.setup.budget + budget}),
        "cost": cost_of(prepared, game.calls, seconds, spent.price, spent),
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
            f"There is no such claim. Count the {len(claims)} claims from 0, or give words of one."
        )
    return chosen


def _covers_every_subset(study: Study) -> bool:
    if not study.prepared.facts:
        return False
    space = Space.keeping(study.game, study.units, SAME)
    return space.affordable(all_subsets(space.everything)) is not None


def _share(remaining: int, waiting: list[str]) -> int:
    """The first waiting stage's share, rounded up."""
    weights = [STAGES[kind].weight for kind in waiting]
    return -(-remaining * weights[0] // sum(weights)) if any(weights) else 0


def _attempt(study: Study, kind: str) -> Explanation:
    try:
        return _with(study.explanation, {kind: STAGES[kind].run(study)}, {})
    except NotApplicableError as error:
        reason = str(error)
    except BudgetExhaustedError:
        reason = _OUT_OF_BUDGET
    except (ServiceError, InputError) as error:
        # A generator that works on its own evidence may still choke on facts it has never seen.
        if kind not in ("edits", "system"):
            raise
        study.game.calls += min(study.game.remaining, 1)
        reason = f"It failed on facts outside the evidence. {error}"
    return _with(study.explanation, {}, {kind: reason})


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
        unknown |= {f"orders.{part}": _OUT_OF_BUDGET for part in missing}
    return explanation.model_copy(update={**fields, "unknown": unknown | dict(reasons)})
