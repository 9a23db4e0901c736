"""The verdict and its proof, with every claim confirmed by generating."""

from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass, field, replace

from perturb.games.game import Context, Game
from perturb.games.noise import (
    CLAIM_MARGIN,
    PICKED_MARGIN,
    SEARCH_MARGIN,
    NoiseFoundError,
    NoiseWatch,
    noise_counts,
    settle_answer,
    too_varied,
)
from perturb.games.oracle import BudgetExhaustedError
from perturb.proofs.candidates import CandidateRanker
from perturb.proofs.details import Noise, ProofDetails
from perturb.proofs.minimal import Found
from perturb.proofs.search import ProofSearch, ProofSets, runs_to_length_limit
from perturb.proofs.verdict import AnswerJudge, Finding, judge_memory, judge_proof
from perturb.vocabulary import ProofVerdict

ABSTAINED = Finding("abstained", "The model gave no answer, so there is nothing to prove.")
_UNDETERMINED = Finding(
    "undetermined",
    "The budget ran out before the proof was complete. Raise --budget to get a verdict.",
    out_of_budget=True,
)
_RAMBLING = Finding(
    "undetermined",
    "The answer ran on to the length limit, and no small set of facts gave it again. "
    "Ask for a short answer in the prompt, or raise --max-new-tokens.",
)
_CUT_OFF = Finding(
    "undetermined",
    "The answer was stopped at the length limit, so it is not known whether these facts state "
    "it. Raise --max-new-tokens.",
)
_FRAGILE = Finding(
    "undetermined",
    "Nearly every removal of facts gives a different answer, and no small set of facts gave this "
    "one again. The model may be guessing, so the search was stopped.",
)
_TOO_VARIED = (
    "The answers to the same prompt vary too much to be explained. Try a temperature of 0."
)
_TOO_FEW_VOTES = (
    "The same prompt gives different answers, and the budget ran out before the usual answer was "
    "found. Raise --budget, or try a temperature of 0."
)


@dataclass(frozen=True)
class Proof(ProofDetails):
    """Sets are sorted indices into the evidence; None means not found, or not looked for."""

    verdict: ProofVerdict
    reason: str
    sufficient: tuple[int, ...] | None = None
    linking: tuple[int, ...] | None = None
    necessary: tuple[int, ...] | None = None
    gave_up: bool = False
    """Whether the search stopped with budget left, because it was getting nowhere."""
    answer_nodes: dict[str, str] = field(default_factory=dict)


def find_proof(game: Game, question: str, topic: Collection[str], judge: AnswerJudge) -> Proof:
    """Find the verdict within the game's budget. `topic` holds the question's entity ids.

    If the generator proves noisy the game is left voting, and its answer may have changed.
    """
    watch = NoiseWatch(game)
    try:
        watch.check_answer()
        ranker = CandidateRanker(game.facts[: game.size], question, topic, game.answer)
        sets = _search(game, ranker, watch, judge)
        watch.check_claims(sets.resting_on(game))
        proof = _conclude(game, ranker, sets, judge)
    except NoiseFoundError:
        game.margin = SEARCH_MARGIN
        proof = Proof("unstable", _TOO_FEW_VOTES, out_of_budget=True)
        with suppress(BudgetExhaustedError):
            proof = _prove_by_voting(game, question, topic, watch, judge)
    repeats, changed = noise_counts(game)
    return replace(proof, noise=Noise(repeats, changed) if repeats else None)


def find_sets(game: Game, question: str, topic: Collection[str]) -> Proof:
    """The three sets alone, with no verdict, for a generator that cannot vary."""
    ranker = CandidateRanker(game.facts[: game.size], question, topic, game.answer)
    sets = ProofSearch(game, ranker, NoiseWatch(game).holds).run()
    return _with_sets(game, ranker, sets, _UNDETERMINED)


def _search(
    game: Game, ranker: CandidateRanker, watch: NoiseWatch, judge: AnswerJudge
) -> ProofSets:
    return (
        ProofSets() if judge.refuses(game.answer) else ProofSearch(game, ranker, watch.holds).run()
    )


def _prove_by_voting(
    game: Game, question: str, topic: Collection[str], watch: NoiseWatch, judge: AnswerJudge
) -> Proof:
    """Search on light votes, and again whenever a heavy vote overturns what a claim rests on."""
    if not settle_answer(game):
        return Proof("unstable", _TOO_VARIED)
    ranker = CandidateRanker(game.facts[: game.size], question, topic, game.answer)
    while True:
        sets = _search(game, ranker, watch, judge)
        contexts = sets.resting_on(game)
        before = [watch.holds(context) for context in contexts]
        # One at a time: once a vote is overturned, the rest may no longer matter.
        for context, held in zip(contexts, before, strict=True):
            game.vote([context], PICKED_MARGIN if context == contexts[0] else CLAIM_MARGIN)
            if watch.holds(context) != held:
                break
        else:
            if too_varied(game, [game.full, *contexts]):
                return Proof("unstable", _TOO_VARIED)
            proof = _conclude(game, ranker, sets, judge)
            if proof.out_of_budget:
                raise BudgetExhaustedError
            return proof


def _conclude(game: Game, ranker: CandidateRanker, sets: ProofSets, judge: AnswerJudge) -> Proof:
    finding = _finding(game, sets, judge)
    if finding is _UNDETERMINED and sets.fragile:
        finding = _RAMBLING if runs_to_length_limit(game) else _FRAGILE
    return _with_sets(game, ranker, sets, finding)


def _with_sets(game: Game, ranker: CandidateRanker, sets: ProofSets, finding: Finding) -> Proof:
    sufficient, necessary = _indices(sets.sufficient), _indices(sets.necessary)
    return Proof(
        finding.verdict,
        finding.reason,
        sufficient=sufficient,
        linking=sets.linking,
        necessary=necessary,
        sufficient_minimality=sets.sufficient.minimality if sets.sufficient else None,
        necessary_minimality=sets.necessary.minimality if sets.necessary else None,
        answer_with_sufficient=_seen(game, sufficient) if sufficient else None,
        answer_without_necessary=_seen(game, game.without(necessary)) if necessary else None,
        answer_without_facts=_seen(game, ()),
        connection_tested=finding.connection_tested,
        hop_tests=list(finding.hop_tests),
        out_of_budget=finding.out_of_budget,
        still_stated=finding.still_stated,
        gave_up=sets.fragile,
        answer_nodes=ranker.answer_nodes,
    )


def _finding(game: Game, sets: ProofSets, judge: AnswerJudge) -> Finding:
    if judge.refuses(game.answer):
        return ABSTAINED
    if sets.sufficient is None or sets.sufficient.minimality == "cut_short":
        return _UNDETERMINED
    if not sets.sufficient.items:
        return judge_memory(judge, game.answer)
    # A budget that just covers every subset was chosen for exact values.
    has_room = not (game.budget == 1 << game.size and game.oracle.can_score)
    proof = [*sets.sufficient.items, *(sets.linking or ())]
    try:
        finding = judge_proof(game, judge, proof, has_room=has_room)
    except BudgetExhaustedError:
        return _UNDETERMINED
    if finding.verdict == "undetermined" and not (game.original.ended or finding.hop_tests):
        return _CUT_OFF
    if finding.verdict != "shortcut":
        return finding
    if sets.linking is None:  # Those that there was no budget to test might have closed the gap.
        return _UNDETERMINED
    return finding if game.original.ended or finding.hop_tests else _CUT_OFF


def _indices(found: Found[int] | None) -> tuple[int, ...] | None:
    return None if found is None else tuple(sorted(found.items))


def _seen(game: Game, context: Context) -> str | None:
    evaluation = game.ledger.get(context)
    return evaluation.answers[0] if evaluation and evaluation.answers else None
