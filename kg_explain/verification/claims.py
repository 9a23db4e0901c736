"""Checking a document's claims: read again, held against the saved runs, and tested afresh."""

from collections.abc import Iterator

from graph_store.names import mentions
from kg_explain.answers.findings import Finding, ReadClaim, Reading, Statement
from kg_explain.answers.recurrence import Recurrence
from kg_explain.document.claims import STATED, Claim, Count
from kg_explain.document.explanation import Explanation
from kg_explain.document.record import CHECKER_VERSION
from kg_explain.pipeline.claims import answer_verdict
from kg_explain.pipeline.replay import Check, Replay, all_of
from kg_explain.pipeline.results import RunResults
from kg_explain.pipeline.testing import check_among, run_claim_tests
from perturb.claims.runs import MOST_CALLS
from perturb.claims.tally import Observation, Run, Tally
from perturb.games.game import Game
from perturb.games.oracle import Reply

_BY_EARLIER_CHECKER = "An earlier checker judged these claims, and today's checker agrees on each"


def claim_checks(replay: Replay) -> Iterator[Check]:
    """Every check of the claims, and of a verdict that follows from them."""
    e = replay.explanation
    if "claims" in e.unknown:
        return
    reading, is_earlier = _read_again(replay), e.setup.checker_version < CHECKER_VERSION
    found = [(c.start, c.end, c.statement, c.main) for c in reading.claims]
    saved = [(c.start, c.end, c.statement, c.main) for c in e.claims]
    if found != saved or any(claim.text != e.answer[claim.start : claim.end] for claim in e.claims):
        yield Check("The saved claims match the answer", False, f"it makes {len(found)}")
        return
    # The prompt states what an earlier call made up, and that call's own prompt is not stored.
    introduced = {origin.claim for origin in e.origins if origin.outcome == "introduced"}
    pairs = [
        p for at, p in enumerate(zip(e.claims, reading.claims, strict=True)) if at not in introduced
    ]
    if pairs:
        title = (
            _BY_EARLIER_CHECKER
            if is_earlier
            else "Checking each claim again gives its saved verdict"
        )
        yield all_of(title, (_read(replay, claim, read.finding) for claim, read in pairs))
    if e.proof.search == "whole_answer":
        if len(e.claims) == 1 and e.claims[0].verdict in STATED:
            wanted = e.verdict if e.verdict in ("grounded", "memory") else "supported"
            yield Check("The claim's verdict matches the proof", e.claims[0].verdict == wanted)
        return
    if e.verdict != "unstable" or e.setup.depth == "read":
        verdict, _ = answer_verdict(None, e.claims, refuses=reading.refuses)
        yield Check(f"The verdict is {e.verdict}", verdict == e.verdict, f"got {verdict}")
    stated = [claim for claim in e.claims if claim.verdict in STATED]
    if stated:
        yield all_of(
            "Each claim's verdict matches its saved runs",
            (_check_saved_runs(replay, c) for c in stated),
        )
    if e.verdict == "unstable" or any(claim.test for claim in e.claims):
        yield from _tested_afresh(replay, reading)


def _splits_alike(e: Explanation) -> bool:
    """Whether the checker will cut the answer as it did. A chat model never does so twice."""
    is_local = e.setup.checker is None or e.setup.checker.kind == "local"
    return is_local and e.setup.checker_version == CHECKER_VERSION


def _read_again(replay: Replay) -> Reading:
    e, reader = replay.explanation, replay.prepared.reader
    if _splits_alike(e):
        return reader.read(e.answer)
    findings = reader.against(reader.facts, [Statement(claim.statement) for claim in e.claims])
    claims = (
        ReadClaim(claim.start, claim.end, claim.statement, finding, claim.main)
        for claim, finding in zip(e.claims, findings, strict=True)
    )
    may_refuse = e.verdict == "abstained" or not e.claims
    return Reading(tuple(claims), refuses=may_refuse and reader.read(e.answer).refuses)


def _read(replay: Replay, claim: Claim, finding: Finding) -> Check:
    e, name = replay.explanation, f'"{claim.text}"'
    if claim.by_user:
        return Check(name, True)  # It is no verdict of the checker's.
    quoted = len(claim.quotes) == len(claim.facts) and all(
        quote and quote in e.evidence[fact].text
        for fact, quote in zip(claim.facts, claim.quotes, strict=True)
    )
    if not quoted:
        return Check(name, False, "its facts do not hold its quotes")
    if claim.verdict not in STATED:
        flags = ("unsupported", "contradicted") if not _splits_alike(e) else ()
        is_alike = claim.verdict == finding.verdict or {claim.verdict, finding.verdict} <= {*flags}
        return Check(name, is_alike, f"it is {finding.verdict}")
    if finding.is_supported and set(claim.facts) == set(finding.facts):
        return Check(name, True)
    # Testing may have shown other facts than reading does. They too must state it.
    again = check_among(replay.prepared.reader, claim.statement, claim.text, claim.facts)
    if not again.is_supported:
        return Check(name, False, f"by its facts it is {again.verdict}")
    is_idle = _splits_alike(e) and set(claim.facts) - {*finding.facts, *again.facts}
    return Check(name, not is_idle, "other facts support it")


def _check_saved_runs(replay: Replay, claim: Claim) -> Check:
    """Whether the saved answers show the counts, and the counts the verdict."""
    name, test = f'"{claim.text}"', claim.test
    if test is None:
        return Check(name, claim.verdict == "supported", "it has no runs")
    made, seen = (
        Recurrence(replay.prepared.reader, [c.statement for c in replay.explanation.claims]).made,
        [],
    )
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
    e = replay.explanation
    follows = any(t.outcome == "followed" and e.claims[t.claim] is claim for t in e.row_tests)
    tally = Tally(seen, replay.prepared.oracle.deterministic, follows)
    counts = [Count(made=m, runs=n) for m, n in (tally.count("kept"), tally.count("removed"))]
    holds = tally.verdict == claim.verdict and counts == [test.with_facts, test.without_facts]
    return Check(name, holds, f"they give {tally.verdict}")


def _tested_afresh(replay: Replay, reading: Reading) -> Iterator[Check]:
    """New runs may be too few to settle a claim again, but must not show the opposite."""
    e, prepared = replay.explanation, replay.prepared
    game = Game(
        prepared.facts, prepared.oracle, MOST_CALLS, same=prepared.same, original=Reply(e.answer)
    )
    results = RunResults(e.answer, {})
    results.take(reading)
    run_claim_tests(prepared, game, results, e.setup.seed)
    returns = not results.is_unstable
    wanted = e.verdict != "unstable"
    yield Check(f"{'Some' if wanted else 'None'} of the claims come back", returns == wanted)
    opposites = {"grounded": "memory", "memory": "grounded"}
    for at, claim in enumerate(e.claims):
        if claim.verdict in opposites and returns:
            fresh = results.claims[at].verdict
            holds = fresh != opposites[claim.verdict]
            yield Check(
                f'New runs do not refute that "{claim.text}" is {claim.verdict}',
                holds,
                f"got {fresh}",
            )
