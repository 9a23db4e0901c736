"""The influence of facts on an answer of several claims, and on each of its claims."""

from kg_explain.pipeline.prepared import PreparedQuery
from kg_explain.pipeline.results import ClaimResult, RunResults
from perturb.claims.log import LARGE_PROMPT
from perturb.estimators.claim_influence import ScoredClaim, claim_influence, claims_focus
from perturb.estimators.focus import Focus
from perturb.estimators.players import Players
from perturb.games.game import Game


def focus_for(prepared: PreparedQuery, game: Game, results: RunResults) -> Focus | None:
    """On a long prompt, the facts to score singly. Raises `BudgetExhaustedError`."""
    if not game.oracle.can_score or prepared.oracle.length(prepared.facts) <= LARGE_PROMPT:
        return None
    return claims_focus(Players(game, results.units["edge"]), list(map(_scored, results.claims)))


def score_claims(game: Game, results: RunResults, focus: Focus | None) -> None:
    """Give each claim its influence, from the passes that measured the whole answer's."""
    if results.influences and game.oracle.can_score:
        edges = focus or Players(game, results.units["edge"])
        each = claim_influence(edges, list(map(_scored, results.claims)))
        for claim, influence in zip(results.claims, each or (), strict=False):
            claim.influence = influence


def _scored(claim: ClaimResult) -> ScoredClaim:
    read = claim.read
    facts = {*read.finding.facts, *(claim.needs.facts if claim.needs else ())}
    return ScoredClaim(read.start, read.end, facts, claim.leads)
