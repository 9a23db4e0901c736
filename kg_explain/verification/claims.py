"""Checking a document's claims: read again, held against the saved runs, and tested afresh."""

from collections.abc import Iterator

from graph_store.names import mentions
from kg_explain.answers.recurrence import Recurrence
from kg_explain.answers.sourcing import ReadClaim, read_answer, read_statement
from kg_explain.document.claims import Claim, Count
from kg_explain.document.explanation import Explanation
from kg_explain.pipeline.assembly import Findings
from kg_explain.pipeline.claims import proved, verdict_of
from kg_explain.pipeline.replay import Check, Replay, all_of
from kg_explain.pipeline.testing import run_claim_tests
from perturb.claims.runs import MOST_CALLS
from perturb.claims.tally import Observation, Run, Tally
from perturb.games.game import Game
from perturb.games.oracle import Reply
from perturb.proofs.proof import Proof

_STATED = ("grounded", "supported", "memory")


def is_judged_whole(e: Explanation) -> bool:
    """Whether the verdict is that of a proof, and not that of the claims."""
    by_claims = len(e.claims) > 1 and e.setup.sameness == "auto" and e.verdict != "abstained"
    return e.setup.depth != "read" and not by_claims


def claim_checks(replay: Replay) -> Iterator[Check]:
    """Every check of the claims, and of a verdict that follows from them."""
    e = replay.explanation
    if "claims" in e.unknown:
        return
    reading = read_answer(replay.prepared.query, e.answer)
    found = [(c.text.start, c.text.end, c.statement, c.main) for c in reading.claims]
    saved = [(c.start, c.end, c.statement, c.main) for c in e.claims]
    if found != saved or any(claim.text != e.answer[claim.start : claim.end] for claim in e.claims):
        yield Check("The claims are those of the answer", False, f"it makes {len(found)}")
        return
    # The prompt states what an earlier call made up, and that call's own prompt is not stored.
    introduced = {origin.claim for origin in e.origins if origin.outcome == "introduced"}
    pairs = [
        p for at, p in enumerate(zip(e.claims, reading.claims, strict=True)) if at not in introduced
    ]
    if pairs:
        yield all_of(
            "The evidence says of each claim what was found", (_read(replay, *p) for p in pairs)
        )
    if is_judged_whole(e):
        return
    if e.verdict != "unstable" or e.setup.depth == "read":
        verdict = "abstained" if reading.refuses else verdict_of(e.claims)[0]
        yield Check(f"The verdict is {e.verdict}", verdict == e.verdict, f"got {verdict}")
    stated = [claim for claim in e.claims if claim.verdict in _STATED]
    if stated:
        yield all_of(
            "Each claim's verdict follows from its runs", (_follows(replay, c) for c in stated)
        )
    if e.verdict == "unstable" or any(claim.test for claim in e.claims):
        yield from _tested_afresh(replay, Findings(e.answer, {}, reading))


def _read(replay: Replay, claim: Claim, read: ReadClaim) -> Check:
    e, verdict = replay.explanation, None
    if len(e.claims) == 1 and e.verdict not in ("supported", "unsupported") and is_judged_whole(e):
        facts = (*(e.sufficient or ()), *(test.fact for test in e.proof.hop_tests))
        proof = Proof(e.verdict, "", facts, tuple(e.linking or ()))
        read, tested = proved(replay.prepared, e.answer, read, proof)
        verdict = tested.verdict or read.support.stance
    support = read.support
    stance = "supported" if claim.verdict in _STATED else claim.verdict
    if stance != support.stance or verdict not in (None, claim.verdict):
        return Check(f'"{claim.text}"', False, f"it is {verdict or support.stance}")
    found = [x for part in support.parts for x in part] or support.contradicting
    # Testing may bring further copies to light, which a reading of those alone must confirm.
    extra = set(claim.facts) - {excerpt.fact for excerpt in found}
    if extra and claim.test:
        again = read_statement(replay.prepared.query, claim.statement, among=extra)
        extra -= {excerpt.fact for part in again.parts for excerpt in part}
    quoted = len(claim.quotes) == len(claim.facts) and all(
        quote and quote in e.evidence[fact].text
        for fact, quote in zip(claim.facts, claim.quotes, strict=True)
    )
    holds = quoted and not extra and {excerpt.fact for excerpt in found} <= set(claim.facts)
    return Check(f'"{claim.text}"', holds, "its facts or quotes are others")


def _follows(replay: Replay, claim: Claim) -> Check:
    """Whether the saved answers show the counts, and the counts the verdict."""
    name, test = f'"{claim.text}"', claim.test
    if test is None:
        return Check(name, claim.verdict == "supported", "it has no runs")
    made, seen = Recurrence(replay.prepared.query).made, []
    for run in test.runs:
        entry = replay.explanation.ledger.entries[run.entry]
        if run.condition == "swapped":
            written = (mentions(a, s.new) for s in test.swaps if s.followed for a in entry.answers)
            agrees = not run.made or any(written)
        else:
            agrees = run.made in (made(claim.statement, answer).made for answer in entry.answers)
            agrees &= run.condition == "kept" or set(claim.facts).isdisjoint(entry.facts)
        if not agrees:
            return Check(name, False, "the saved answers say otherwise")
        seen.append(
            Observation(Run((), frozenset(), run.whole_prompt, ""), run.condition, run.made)
        )
    tally = Tally(seen, replay.prepared.oracle.deterministic)
    counts = [Count(made=m, runs=n) for m, n in (tally.count("kept"), tally.count("removed"))]
    holds = tally.verdict == claim.verdict and counts == [test.with_facts, test.without_facts]
    return Check(name, holds, f"they give {tally.verdict}")


def _tested_afresh(replay: Replay, findings: Findings) -> Iterator[Check]:
    """New runs may be too few to settle a claim again, but must not show the opposite."""
    e, prepared = replay.explanation, replay.prepared
    game = Game(
        prepared.facts, prepared.oracle, MOST_CALLS, same=prepared.same, original=Reply(e.answer)
    )
    run_claim_tests(prepared, game, findings, e.setup.seed)
    returns = findings.proof is None
    wanted = e.verdict != "unstable"
    yield Check(f"{'Some' if wanted else 'None'} of the claims come back", returns == wanted)
    opposites = {"grounded": "memory", "memory": "grounded"}
    for at, claim in enumerate(e.claims):
        if claim.verdict in opposites and returns:
            fresh = findings.tested[at].verdict if at in findings.tested else None
            holds = fresh != opposites[claim.verdict]
            yield Check(
                f'New runs do not refute that "{claim.text}" is {claim.verdict}',
                holds,
                f"got {fresh}",
            )
