"""Testing what the model needs: for each claim of a long answer, or for a short one whole."""

from collections.abc import Collection
from contextlib import suppress
from dataclasses import replace

from kg_explain.answers import findings
from kg_explain.answers.reader import Reader
from kg_explain.pipeline.claim_tests import claim_results
from kg_explain.pipeline.judges import ClaimsJudge, ProofJudge
from kg_explain.pipeline.needs import measure_needs, minimal_context
from kg_explain.pipeline.prepared import PreparedQuery
from kg_explain.pipeline.results import ClaimResult, RunResults
from perturb.claims.log import RunLog
from perturb.claims.runs import VERDICT_CALLS, ClaimRuns
from perturb.games.game import Game
from perturb.games.oracle import BudgetExhaustedError, Reply
from perturb.proofs.proof import Proof, find_proof, find_sets
from perturb.proofs.verdict import Finding

_RETRIES_FOR_LOGGED_ANSWER = 2
_NOT_REPRODUCED = (
    "The logged answer did not come back from the same evidence, so nothing can be proved of it. "
    "Check the model and the prompt, or leave the answer out of the trace to explain the new one."
)
_NO_CLAIM_RETURNS = (
    "None of the answer's claims came back from the same evidence, so none could be tested. "
    "Check the model and the prompt."
)
_CUT = (
    "The length limit stopped {} of the {} test answers, so they could not show that a claim went. "
    "Raise --max-new-tokens."
)
_LIGHTRAG_CACHE = (
    " A likely cause is LightRAG's answer cache: it ignores the context, so the logged answer may "
    "be from an earlier state of the graph. Turn enable_llm_cache off, and query again."
)
_LIGHTRAG_HEADINGS = ("Knowledge Graph Data", "Document Chunks")


def run_claim_tests(
    prepared: PreparedQuery, game: Game, results: RunResults, seed: int, *, scored: bool = False
) -> None:
    """Test all the claims in shared runs, and write what they show into `results`.

    Args:
        prepared: The query, in which two answers are the same if both make the main claim.
        game: It pays for the runs, and keeps them.
        results: Holds the claims as they were read.
        seed: Chooses which claims lose their facts in which run.
        scored: Whether to go on and measure what the answer needs.
    """
    judge = ClaimsJudge(prepared, results.read_claims)
    log = RunLog(game, lambda context: prepared.oracle.length([game.facts[i] for i in context]))
    runs = ClaimRuns(log, judge, seed)
    is_finished = runs.run()
    results.claims = claim_results(runs, judge)
    ended = [run for run in log.runs if run.whole and not run.cut]
    if len(ended) >= (1 if game.oracle.deterministic else 2) and not runs.search.needs():
        _mark_unstable(prepared, results, _NO_CLAIM_RETURNS, ended[-1].answer)
    # One call settles a set only where the generator cannot vary.
    if game.oracle.deterministic and not log.is_large and any(t.main for t in results.needs):
        with game.allow(VERDICT_CALLS - game.calls):
            results.proof = _main_proof(prepared, game) or results.proof
    _probe_for_cut(prepared, game)
    if not is_finished and not game.remaining:
        results.notes.append("The budget ran out before every claim was tested.")
    if scored and not results.is_unstable:
        measure_needs(prepared, runs, judge, results)
    if cut := sum(run.cut for run in log.runs):
        results.notes.append(_CUT.format(cut, len(log.runs)))


def prove_answer(prepared: PreparedQuery, game: Game, results: RunResults) -> None:
    """Search for a proof of the answer as a whole, and write it into `results`."""
    proof = None
    if _logged_answer_appears(prepared, game):
        proof = find_proof(game, prepared.question, prepared.topic, ProofJudge(prepared))
    # A vote on a noisy generator may have settled on another answer.
    if proof is None or not _is_logged(prepared, game.answer):
        _mark_unstable(prepared, results, _NOT_REPRODUCED, game.answer)
    else:
        if prepared.logged_answer not in (None, game.answer):
            game.turn_to(Reply(results.answer))
        results.answer, results.proof = game.answer, proof
        results.finding = Finding(proof.verdict, proof.reason)
        results.take(prepared.reader.read(results.answer))
        if proof.sufficient is not None:
            claims = list(range(len(results.claims)))
            results.minimal = minimal_context(prepared, tuple(sorted(proof.sufficient)), claims)
        if len(results.claims) == 1:
            _apply_proof(prepared.reader, results.answer, proof, results.claims[0])
    _probe_for_cut(prepared, game)


def _mark_unstable(prepared: PreparedQuery, results: RunResults, why: str, answer: str) -> None:
    results.finding, results.regenerated = Finding("unstable", why + _cache_hint(prepared)), answer


def _apply_proof(reader: Reader, answer: str, proof: Proof, claim: ClaimResult) -> None:
    """Give an answer's only claim the verdict of its proof, if the evidence supports it.

    Where reading found other facts or none, the checker is asked about those of the proof. That
    never lifts a flag: what all the evidence does not support, a part of it does not either.
    """
    found = claim.read.finding
    used = {*(proof.sufficient or ()), *(proof.linking or ()), *(t.fact for t in proof.hop_tests)}
    is_open = found.holds is None or (found.is_supported and used.isdisjoint(found.facts))
    if proof.verdict == "grounded" and is_open:
        again = check_among(reader, claim.read.statement, answer, used)
        claim.read = replace(claim.read, finding=again if again.is_supported else found)
    if claim.read.finding.is_supported:
        claim.verdict = proof.verdict if proof.verdict in ("grounded", "memory") else "supported"
        claim.reason = proof.reason


def check_among(
    reader: Reader, statement: str, words: str, facts: Collection[int]
) -> findings.Finding:
    """What some facts say of a claim. A bare value has no side details, so it is just a reply."""
    if reader.is_value(words):
        return reader.check_reply(words, facts)
    return reader.check(findings.Statement(statement), facts)


def _probe_for_cut(prepared: PreparedQuery, game: Game) -> None:
    if (facts := prepared.oracle.probe_for_cut(prepared.facts)) is not None:
        with suppress(BudgetExhaustedError):
            game.answers([tuple(i for i in game.full if game.facts[i] in facts)])


def _main_proof(prepared: PreparedQuery, game: Game) -> Proof | None:
    """The sufficient and necessary sets of the main claim, if the calls that are left find them."""
    with suppress(BudgetExhaustedError):
        if game.holds([game.full])[0]:
            proof = find_sets(game, prepared.question, prepared.topic)
            is_found = proof.sufficient and proof.sufficient_minimality != "cut_short"
            return proof if is_found and not game.cut else None
    return None


def _is_logged(prepared: PreparedQuery, answer: str) -> bool:
    return prepared.logged_answer is None or prepared.same(prepared.logged_answer, answer)


def _logged_answer_appears(prepared: PreparedQuery, game: Game) -> bool:
    if _is_logged(prepared, game.answer):
        return True
    retries = 0 if prepared.oracle.deterministic else _RETRIES_FOR_LOGGED_ANSWER
    with suppress(BudgetExhaustedError):
        return any(_is_logged(prepared, game.repeat(game.full)) for _ in range(retries))
    return False


def _cache_hint(prepared: PreparedQuery) -> str:
    prompt = prepared.oracle.text_besides_facts()
    is_lightrag = any(heading in prompt for heading in _LIGHTRAG_HEADINGS)
    return _LIGHTRAG_CACHE if is_lightrag and prepared.logged_answer is not None else ""
