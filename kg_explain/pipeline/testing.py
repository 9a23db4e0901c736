"""Testing what the model needs: for each claim of a long answer, or for a short one whole."""

from collections.abc import Collection
from contextlib import suppress
from dataclasses import replace

from kg_explain.answers.findings import Finding, Reading, Statement
from kg_explain.answers.reader import Reader
from kg_explain.pipeline.assembly import Findings
from kg_explain.pipeline.claim_tests import outcomes
from kg_explain.pipeline.judges import ClaimsJudge, ProofJudge
from kg_explain.pipeline.prepared import PreparedQuery
from perturb.claims.runs import LARGE_PROMPT, MOST_CALLS, ClaimRuns
from perturb.games.game import Context, Game
from perturb.games.oracle import BudgetExhaustedError, Reply
from perturb.proofs.proof import Proof, find_proof, find_sets

_RETRIES_FOR_LOGGED_ANSWER = 2
_NOT_REPRODUCED = (
    "The logged answer did not come back from the same evidence, so nothing can be proved of it. "
    "Check the model and the prompt, or leave the answer out of the trace to explain the new one."
)
_NO_CLAIM_RETURNS = (
    "None of the answer's claims came back from the same evidence, so none could be tested. "
    "Check the model and the prompt."
)
_LIGHTRAG_CACHE = (
    " A likely cause is LightRAG's answer cache: it ignores the context, so the logged answer may "
    "be from an earlier state of the graph. Turn enable_llm_cache off, and query again."
)
_LIGHTRAG_HEADINGS = ("Knowledge Graph Data", "Document Chunks")


def run_claim_tests(prepared: PreparedQuery, game: Game, findings: Findings, seed: int) -> None:
    """Shared runs for every claim that the evidence states."""
    judge = ClaimsJudge(prepared, findings.reading.claims)

    def size(context: Context) -> int:
        return prepared.oracle.length([game.facts[index] for index in context])

    runs = ClaimRuns(game, judge, size, seed)
    with game.allow(MOST_CALLS - game.calls):
        is_finished = all(target.passive for target in judge.targets.values()) or runs.run()
        findings.tested = outcomes(runs, judge)
        findings.reading = replace(findings.reading, claims=tuple(judge.claims))
        grounded = [at for at, tested in findings.tested.items() if tested.verdict == "grounded"]
        findings.grounded = [judge.targets[at] for at in grounded]
        if len(runs.runs) >= (1 if game.oracle.deterministic else 2) and not any(
            judge.comes_back(r.answer) for r in runs.runs
        ):
            findings.proof = Proof("unstable", _NO_CLAIM_RETURNS + _cache_hint(prepared))
            findings.regenerated = runs.runs[-1].answer
        # One call settles a set only where the generator cannot vary.
        is_cheap = game.oracle.deterministic and size(game.full) <= LARGE_PROMPT
        if is_cheap and any(target.main for target in findings.grounded):
            findings.main_proof = _main_proof(prepared, game)
        _probe_for_cut(prepared, game)
    if not is_finished and not game.remaining:
        findings.notes.append("The budget ran out before every claim was tested.")


def prove_answer(prepared: PreparedQuery, game: Game, findings: Findings) -> None:
    """The verdict and the proof of an answer that is judged as one."""
    proof = None
    if _logged_answer_appears(prepared, game):
        proof = find_proof(game, prepared.question, prepared.topic, ProofJudge(prepared))
    # A vote on a noisy generator may have settled on another answer.
    if proof is not None and _is_logged(prepared, game.answer):
        if prepared.logged_answer not in (None, game.answer):
            game.turn_to(Reply(findings.answer))
        findings.proof, findings.answer = proof, game.answer
        findings.reading = _read_with_proof(prepared, findings)
    else:
        findings.proof = Proof("unstable", _NOT_REPRODUCED + _cache_hint(prepared))
        findings.regenerated = game.answer
    _probe_for_cut(prepared, game)


def _read_with_proof(prepared: PreparedQuery, findings: Findings) -> Reading:
    """The reading, with its one claim checked against the facts that the model was seen to use."""
    reader, answer = prepared.reader, findings.answer
    reading = reader.read(answer)
    if findings.sets.verdict != "grounded" or len(reading.claims) != 1:
        return reading
    (claim,), proof = reading.claims, findings.sets
    used = {*(proof.sufficient or ()), *(proof.linking or ()), *(t.fact for t in proof.hop_tests)}
    if claim.finding.is_supported and not used.isdisjoint(claim.finding.facts):
        return reading
    finding = check_among(reader, claim.statement, answer, used)
    return replace(reading, claims=(replace(claim, finding=finding),)) if finding.holds else reading


def check_among(reader: Reader, statement: str, words: str, facts: Collection[int]) -> Finding:
    """What some facts say of a claim. A bare value has no side details, so it is just a reply."""
    if reader.is_value(words):
        return reader.check_reply(words, facts)
    return reader.check(Statement(statement), facts)


def _probe_for_cut(prepared: PreparedQuery, game: Game) -> None:
    if (facts := prepared.oracle.probe_for_cut(prepared.facts)) is not None:
        with suppress(BudgetExhaustedError):
            game.answers([tuple(i for i in game.full if game.facts[i] in facts)])


def _main_proof(prepared: PreparedQuery, game: Game) -> Proof | None:
    """The sufficient and necessary sets of the main claim, if the calls that are left find them."""
    with suppress(BudgetExhaustedError):
        if game.holds([game.full])[0]:
            proof = find_sets(game, prepared.question, prepared.topic)
            return (
                proof if proof.sufficient and proof.sufficient_minimality != "cut_short" else None
            )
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
