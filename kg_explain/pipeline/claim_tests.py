"""What the shared runs show of each claim, as the document holds it."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from kg_explain.document.claims import ClaimRun, ClaimTest, Count, Swap
from kg_explain.pipeline.judges import ClaimsJudge
from kg_explain.pipeline.results import ClaimResult
from perturb.claims.needs import Need
from perturb.claims.runs import ClaimRuns
from perturb.claims.tally import Tally, Target
from perturb.games.game import Context

_REASONS = {
    "grounded": "When those facts were removed or changed, the model dropped or changed it.",
    "memory": "But the model also makes this claim without those facts.",
    "untested": "No run could test whether the model needs those facts.",
    "never": "The model did not make it again, so it could not be tested.",
    "unclear": "The runs do not show whether the model needs those facts.",
    "elsewhere": "With these facts removed, the model still made the claim from the full "
    "prompt. Other facts may imply it.",
    "in_rest": "The prompt states it outside the evidence too: “{}”",
}


def claim_results(runs: ClaimRuns, judge: ClaimsJudge) -> list[ClaimResult]:
    """Each of the judge's claims, with what the runs showed of it."""
    entries = {context: at for at, context in enumerate(runs.game.ledger)}
    results = [ClaimResult(c, leads=runs.search.leads(at)) for at, c in enumerate(judge.claims)]
    needs = runs.search.needs()
    for at, target in judge.targets.items():
        result, tally = results[at], runs.tally(at)
        test = _test(at, target, tally, entries) if tally.observations else None
        if at in judge.in_rest:
            result.verdict = "supported"
            result.reason = _REASONS["in_rest"].format(judge.in_rest[at])
        elif not target.passive:
            result.verdict, result.reason = tally.verdict, _REASONS[_outcome(tally)]
            result.test = test
        elif tally.verdict == "grounded" and tally.is_settled:
            result.test, result.triggered_by = test, tuple(sorted(target.facts))
    for at, need in needs.items():
        _credit(results[at], judge.targets.get(at), need, runs.search.prompts_with(at))
    return results


def credit_row_test(runs: ClaimRuns, claim: int, result: ClaimResult) -> None:
    """A result that followed its rows settles a claim, as a swapped value does."""
    if result.test is not None:
        tally = replace(runs.tally(claim), follows_rows=True)
        if tally.verdict == "grounded":
            result.verdict, result.reason = tally.verdict, _REASONS["grounded"]


def _credit(
    result: ClaimResult, target: Target | None, need: Need, made_with: Sequence[frozenset[int]]
) -> None:
    """Note the facts that a claim was seen to need. A fact shares its part with its copies."""
    stating = target.parts if target and not target.passive else ()
    parts = [part for part in stating if not need.needed.isdisjoint(part)]
    is_never_spared = all(not facts.isdisjoint(part) for facts in made_with for part in stating)
    if result.verdict == "grounded" and is_never_spared:
        parts = list(stating)
    hidden = tuple(sorted({*need.needed, *result.triggered_by}.difference(*stating)))
    if result.read.finding.is_supported:
        result.linking = hidden
    else:
        result.triggered_by = hidden
    if parts or hidden:
        main = result.read.main and result.verdict == "grounded"
        result.needs = Target((*parts, *((fact,) for fact in hidden)), main=main)


def _outcome(tally: Tally) -> str:
    made, runs = tally.count("kept")
    if tally.verdict != "supported":
        return tally.verdict
    if tally.needs_other_evidence:
        return "elsewhere"
    if not runs:
        return "untested"
    return "unclear" if made or tally.count("removed")[0] else "never"


def _test(claim: int, target: Target, tally: Tally, entries: Mapping[Context, int]) -> ClaimTest:
    (made, runs), (despite, removals) = tally.count("kept"), tally.count("removed")
    seen_whole = tally.count("removed", whole=True)
    shows_verdict = seen_whole[0] if tally.verdict == "memory" else seen_whole[1]
    return ClaimTest(
        with_facts=Count(made=made, runs=runs),
        without_facts=Count(made=despite, runs=removals),
        whole_prompt=bool(shows_verdict or tally.count("swapped", whole=True)[0]),
        swaps=[
            Swap(fact=fact, old=target.value or "", new=new, followed=fact == seen.followed)
            for seen in tally.observations
            for fact, new in seen.run.swaps.get(claim, {}).items()
        ],
        runs=[
            ClaimRun(
                entry=entries[seen.run.context],
                condition=seen.condition,
                whole_prompt=seen.run.whole,
                made=seen.made,
                said=seen.said,
            )
            for seen in tally.observations
        ],
    )
