"""Measuring what a long answer needs: its minimal context, and the scores that follow from it."""

from collections.abc import Iterator, Mapping
from contextlib import suppress

from kg_explain.document.needs import MinimalContext
from kg_explain.pipeline.claim_tests import claim_results
from kg_explain.pipeline.judges import ClaimsJudge
from kg_explain.pipeline.prepared import PreparedQuery
from kg_explain.pipeline.removals import remove_leaders, remove_rows
from kg_explain.pipeline.results import ClaimResult, RunResults
from perturb.claims.reliance import reliance
from perturb.claims.runs import ClaimRuns
from perturb.games.game import Context
from perturb.games.oracle import BudgetExhaustedError

_SEARCH_CALLS, _REMOVAL_CALLS = 48, 7
NEED_CALLS = _SEARCH_CALLS + _REMOVAL_CALLS

_NOT_CONFIRMED = "No one prompt brought back all the tested claims before the runs ended."
_NOT_TESTED = "The runs ended before they showed whether the answer needs {}."
_NOT_BACK = "A claim did not come back, so it is not known whether the answer needs {}."


def measure_needs(
    prepared: PreparedQuery, runs: ClaimRuns, judge: ClaimsJudge, results: RunResults
) -> None:
    """Go on from the claims' tests, and write what the answer needs into `results`."""
    game, search = runs.game, runs.search
    with game.allow(min(_SEARCH_CALLS, game.remaining - min(_REMOVAL_CALLS, game.remaining // 4))):
        runs.ask_for_lost_claims()
        search.narrow()
    results.claims, minimal = claim_results(runs, judge), search.minimal()
    tested = sorted(search.needs())
    if minimal is None:
        results.why_no_minimal = _NOT_CONFIRMED
    else:
        results.minimal = minimal_context(prepared, minimal, tested)
    credited = {fact for target in results.needs for fact in target.facts}
    lost = {at: claim for at, claim in enumerate(results.claims) if at not in tested}
    untested = set(_facts_of_lost(runs, judge, lost)) - credited
    unknown = untested | set(game.full if minimal is None else minimal) - credited
    count = f"{len(unknown)} of the {game.size} facts"
    results.why_open = (_NOT_BACK if untested else _NOT_TESTED).format(count) if unknown else None
    results.reliance = {
        level: reliance(units, results.needs, len(results.claims), unknown)
        for level, units in results.units.items()
        if len(units)
    }
    base = tuple(sorted({*runs.base, *(minimal or ())}))
    with suppress(BudgetExhaustedError):
        remove_leaders(prepared, runs, base, results)
        remove_rows(prepared, runs, base, results)


def minimal_context(prepared: PreparedQuery, facts: Context, claims: list[int]) -> MinimalContext:
    """These facts, with their share of the prompt."""
    length = prepared.oracle.length
    share = length([prepared.facts[index] for index in facts]) / (length(prepared.facts) or 1)
    return MinimalContext(facts=list(facts), share=round(share, 4), claims=claims)


def _facts_of_lost(
    runs: ClaimRuns, judge: ClaimsJudge, lost: Mapping[int, ClaimResult]
) -> Iterator[int]:
    """The facts that the claims which never came back may have needed."""
    asked = [run for run in runs.log.on(runs.game.full) if not run.cut]
    for at, claim in lost.items():
        if not asked or claim.read.finding.verdict == "undetermined":
            yield from runs.game.full
        elif claim.read.finding.is_supported:
            yield from (*judge.targets[at].facts, *judge.targets[at].links)
        else:
            yield from claim.read.finding.facts
