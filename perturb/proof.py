"""The verdict and its proof, with every claim confirmed by generating."""

from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass, field, replace

from perturb.claims import Claims, ClaimSearch, rambles
from perturb.clues import Clues
from perturb.game import Context, Game
from perturb.minimal import Found, Minimality
from perturb.noise import (
    CLAIM_MARGIN,
    PICKED_MARGIN,
    SEARCH_MARGIN,
    NoiseFoundError,
    NoiseWatch,
    noise_counts,
    settle_answer,
    too_varied,
)
from perturb.oracle import BudgetExhaustedError
from perturb.verdict import Finding, Verdict, abstains, judge_connection

_ABSTAINED = Finding("abstained", "The model gave no answer, so there is nothing to prove.")
_MEMORY = Finding("memory", "The model gives this answer with no facts at all.")
_UNDETERMINED = Finding(
    "undetermined", "The budget ran out before the proof was complete. Raise it to get a verdict."
)
_RAMBLING = Finding(
    "undetermined",
    "The answer ran on to the length limit, and no small set of facts gave it again. "
    "Ask for a short answer in the prompt, or raise the budget.",
)
_FRAGILE = Finding(
    "undetermined",
    "Nearly every removal gives yet another answer, and no small set of facts gave this one again. "
    "The model may be guessing. Raise the budget to search further.",
)
_TOO_VARIED = "The same prompt gives answers too varied to explain. Try a temperature of 0."
_TOO_FEW_VOTES = (
    "The same prompt gives different answers, and the budget ran out before repeats could settle "
    "them. Raise it, or try a temperature of 0."
)


@dataclass(frozen=True)
class Proof:
    """Sets are sorted indices into the evidence; None means not found, or not looked for."""

    verdict: Verdict
    reason: str
    sufficient: tuple[int, ...] | None = None
    linking: tuple[int, ...] | None = None
    necessary: tuple[int, ...] | None = None
    sufficient_minimality: Minimality | None = None
    necessary_minimality: Minimality | None = None
    answer_without_necessary: str | None = None
    answer_without_facts: str | None = None
    connection_tested: bool = False
    answer_nodes: dict[str, str] = field(default_factory=dict)
    repeats: int = 0
    changed: int = 0


def find_proof(game: Game, question: str, topic: Collection[str]) -> Proof:
    """Find the verdict within the game's budget. `topic` holds the question's entity ids.

    If the generator proves noisy the game is left voting, and its answer may have changed.
    """
    watch = NoiseWatch(game)
    try:
        watch.check_answer()
        clues = Clues(game.facts[: game.size], question, topic, game.answer)
        claims = _search(game, clues, watch)
        watch.check_claims(claims.resting_on(game))
        proof = _conclude(game, clues, claims)
    except NoiseFoundError:
        game.margin = SEARCH_MARGIN
        proof = Proof("unstable", _TOO_FEW_VOTES)
        with suppress(BudgetExhaustedError):
            proof = _prove_by_voting(game, question, topic, watch)
    repeats, changed = noise_counts(game)
    return replace(proof, repeats=repeats, changed=changed)


def _search(game: Game, clues: Clues, watch: NoiseWatch) -> Claims:
    return Claims() if abstains(clues) else ClaimSearch(game, clues, watch.holds).run()


def _prove_by_voting(game: Game, question: str, topic: Collection[str], watch: NoiseWatch) -> Proof:
    """Search on light votes, and again whenever a heavy vote overturns what a claim rests on."""
    if not settle_answer(game):
        return Proof("unstable", _TOO_VARIED)
    clues = Clues(game.facts[: game.size], question, topic, game.answer)
    while True:
        claims = _search(game, clues, watch)
        contexts = claims.resting_on(game)
        before = [watch.holds(context) for context in contexts]
        # One at a time: once a vote is overturned, the rest may no longer matter.
        for context, held in zip(contexts, before, strict=True):
            game.vote([context], PICKED_MARGIN if context == contexts[0] else CLAIM_MARGIN)
            if watch.holds(context) != held:
                break
        else:
            if too_varied(game, [game.full, *contexts]):
                return Proof("unstable", _TOO_VARIED)
            proof = _conclude(game, clues, claims)
            return Proof("unstable", _TOO_FEW_VOTES) if proof.verdict == "undetermined" else proof


def _conclude(game: Game, clues: Clues, claims: Claims) -> Proof:
    finding = _finding(clues, claims)
    if finding is _UNDETERMINED and claims.fragile:
        finding = _RAMBLING if rambles(game) else _FRAGILE
    necessary = _indices(claims.necessary)
    return Proof(
        finding.verdict,
        finding.reason,
        sufficient=_indices(claims.sufficient),
        linking=claims.linking,
        necessary=necessary,
        sufficient_minimality=claims.sufficient.minimality if claims.sufficient else None,
        necessary_minimality=claims.necessary.minimality if claims.necessary else None,
        answer_without_necessary=_seen(game, game.without(necessary)) if necessary else None,
        answer_without_facts=_seen(game, ()),
        connection_tested=finding.connection_tested,
        answer_nodes=clues.answer_nodes,
    )


def _finding(clues: Clues, claims: Claims) -> Finding:
    if abstains(clues):
        return _ABSTAINED
    if claims.sufficient is None or claims.sufficient.minimality == "cut_short":
        return _UNDETERMINED
    if not claims.sufficient.items:
        return _MEMORY
    finding = judge_connection(clues, [*claims.sufficient.items, *(claims.linking or ())])
    # The linking facts that there was no budget to test might have closed the gap.
    return _UNDETERMINED if finding.verdict == "shortcut" and claims.linking is None else finding


def _indices(found: Found[int] | None) -> tuple[int, ...] | None:
    return None if found is None else tuple(sorted(found.items))


def _seen(game: Game, context: Context) -> str | None:
    evaluation = game.ledger.get(context)
    return evaluation.answers[0] if evaluation and evaluation.answers else None
