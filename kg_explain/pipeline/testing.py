"""Testing what the model needs: for each claim of a long answer, or for a short one whole."""

from contextlib import suppress
from dataclasses import replace

from kg_explain.answers.sourcing import read_answer
from kg_explain.assembly import Findings
from kg_explain.case import Case
from kg_explain.pipeline.claim_tests import outcomes
from kg_explain.pipeline.judges import ClaimsJudge, ProofJudge
from perturb.claims.runs import LARGE_PROMPT, MOST_CALLS, ClaimRuns
from perturb.game import Context, Game
from perturb.oracle import BudgetExhaustedError
from perturb.proof import Proof, find_proof, find_sets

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


def run_claim_tests(case: Case, game: Game, findings: Findings, seed: int) -> None:
    """Shared runs for every claim that the evidence states."""
    judge = ClaimsJudge(case, findings.reading.claims)

    def size(context: Context) -> int:
        return case.reader.length([game.facts[index] for index in context])

    runs = ClaimRuns(game, judge, size, seed)
    with game.allow(MOST_CALLS - game.calls):
        is_finished = all(target.passive for target in judge.targets.values()) or runs.run()
        findings.tested = outcomes(runs, judge)
        findings.reading = replace(findings.reading, claims=tuple(judge.claims))
        grounded = [at for at, tested in findings.tested.items() if tested.verdict == "grounded"]
        findings.grounded = [judge.targets[at] for at in grounded]
        if runs.runs and is_finished and not any(judge.comes_back(r.answer) for r in runs.runs):
            findings.proof = Proof("unstable", _NO_CLAIM_RETURNS + _cache_hint(case))
            findings.regenerated = runs.runs[-1].answer
        # One call settles a set only where the generator cannot vary.
        is_cheap = game.oracle.deterministic and size(game.full) <= LARGE_PROMPT
        if is_cheap and any(target.main for target in findings.grounded):
            findings.main_proof = _main_proof(case, game)
    if not is_finished and not game.remaining:
        findings.notes.append("The budget ran out before every claim was tested.")


def prove_answer(case: Case, game: Game, findings: Findings) -> None:
    """The verdict and the proof of an answer that is judged as one."""
    proof = None
    if _logged_answer_appears(case, game):
        proof = find_proof(game, case.question, case.topic, ProofJudge(case))
    # A vote on a noisy generator may have settled on another answer.
    if proof is not None and _is_logged(case, game.answer):
        findings.proof, findings.answer = proof, game.answer
        findings.reading = read_answer(case.query, game.answer)
    else:
        findings.proof = Proof("unstable", _NOT_REPRODUCED + _cache_hint(case))
        findings.regenerated = game.answer
    if (facts := case.reader.probe_for_cut(case.facts)) is not None:
        with suppress(BudgetExhaustedError):
            game.answers([tuple(i for i in game.full if game.facts[i] in facts)])


def _main_proof(case: Case, game: Game) -> Proof | None:
    """The sufficient and necessary sets of the main claim, if the calls that are left find them."""
    with suppress(BudgetExhaustedError):
        if game.holds([game.full])[0]:
            proof = find_sets(game, case.question, case.topic)
            return (
                proof if proof.sufficient and proof.sufficient_minimality != "cut_short" else None
            )
    return None


def _is_logged(case: Case, answer: str) -> bool:
    return case.logged_answer is None or case.same(case.logged_answer, answer)


def _logged_answer_appears(case: Case, game: Game) -> bool:
    if _is_logged(case, game.answer):
        return True
    retries = 0 if case.reader.deterministic else _RETRIES_FOR_LOGGED_ANSWER
    with suppress(BudgetExhaustedError):
        return any(_is_logged(case, game.repeat(game.full)) for _ in range(retries))
    return False


def _cache_hint(case: Case) -> str:
    prompt = case.reader.text_besides_facts()
    is_lightrag = any(heading in prompt for heading in _LIGHTRAG_HEADINGS)
    return _LIGHTRAG_CACHE if is_lightrag and case.logged_answer is not None else ""
