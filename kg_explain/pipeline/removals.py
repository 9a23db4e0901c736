"""Really taking things out: the leading nodes and paths, and one row of a computed claim."""

from collections.abc import Collection
from dataclasses import asdict
from typing import Any, Literal

from kg_explain.answers.findings import ReadClaim, Statement
from kg_explain.answers.quantities import quantities
from kg_explain.answers.reader import Reader
from kg_explain.answers.recurrence import Recurrence
from kg_explain.answers.text import roots, sentence_bounds
from kg_explain.document.needs import Removal, RowOutcome, RowTest
from kg_explain.pipeline.claim_tests import credit_row_test
from kg_explain.pipeline.prepared import PreparedQuery
from kg_explain.pipeline.results import RunResults
from perturb.claims.runs import ClaimRuns
from perturb.claims.tally import Run, sighting
from perturb.games.game import Context
from perturb.games.paths import named_nodes
from perturb.games.units import Unit

_LEVELS: tuple[Literal["node", "path"], ...] = ("node", "path")
_LEADERS, _COMPUTED_CLAIMS, _ROWS_TRIED = 2, 3, 3


def remove_leaders(
    prepared: PreparedQuery, runs: ClaimRuns, base: Context, results: RunResults
) -> None:
    """Ask without each of the nodes and paths on which the answer relies most."""
    needs, shares = runs.search.needs(), results.reliance.get("edge", ())
    for level in (level for level in _LEVELS if level in results.reliance):
        pairs = zip(results.reliance[level], results.units[level].members, strict=True)
        leaders: list[Unit] = []
        for share, unit in sorted(pairs, key=lambda pair: -(pair[0] or 0)):
            credited = {index for index in unit.facts if shares[index]}
            is_repeat = any(credited.issubset(leader.facts) for leader in leaders)
            # Without the question's own entity there is plainly no answer.
            if share and not is_repeat and unit.id not in prepared.topic:
                leaders.append(unit)
        for unit in leaders[:_LEADERS]:
            if (run := _without(runs, base, unit.facts)) is None:
                continue
            # A claim that is also made without these facts is missing only by chance.
            hit = (at for at, need in needs.items() if need.chances.keys() & unit.facts)
            lost = [at for at in hit if not sighting(runs.judge, at, run).made]
            found = asdict(unit) | _stored(runs, base, run)
            results.removals.append(Removal(level=level, lost=lost, **found))


def remove_rows(
    prepared: PreparedQuery, runs: ClaimRuns, base: Context, results: RunResults
) -> None:
    """Tell a result that the model works out from one that it recalls."""
    reader, tested = prepared.reader, runs.search.needs()
    computed = [
        (at, claim)
        for at, claim in enumerate(results.read_claims)
        if at in tested and claim.finding.is_supported and claim.finding.basis == "computed"
    ]
    for at, claim in computed[:_COMPUTED_CLAIMS]:
        row = _decisive_row(reader, claim, base)
        if row is not None and (run := _without(runs, base, row)) is not None:
            made, said = sighting(runs.judge, at, run)
            outcome: RowOutcome = "kept"
            if not made:
                said = _less_by_row(reader, claim, row[0], run) or _new_result(reader, claim, run)
                outcome = "followed" if said else "unclear"
            if outcome == "followed":
                credit_row_test(runs, at, results.claims[at])
            where = _stored(runs, base, run)
            results.row_tests.append(
                RowTest(claim=at, fact=row[0], outcome=outcome, said=said, **where)
            )


def _decisive_row(reader: Reader, claim: ReadClaim, base: Context) -> list[int] | None:
    """A row, with its copies, without which the evidence no longer gives the claim's result."""
    rows = [[excerpt.fact for excerpt in part] for part in claim.finding.parts]
    named = named_nodes(reader.facts, claim.statement).keys()
    # The row that holds an extreme is the one that the claim names most of.
    rows.sort(key=lambda row: -len(reader.facts[row[0]].nodes.keys() & named))
    for row in rows[:_ROWS_TRIED] if rows[1:] else ():
        if reader.check(Statement(claim.statement), set(base) - set(row)).holds is False:
            return row
    return None


def _less_by_row(reader: Reader, claim: ReadClaim, row: int, run: Run) -> str | None:
    """The claim made again with a count that is less by one, or a sum less by the row's number."""
    text, amounts = claim.statement, [q.value for q in quantities(reader.facts[row].text)]
    for old in reversed(quantities(text)):
        steps = [1] if old.value == len(claim.finding.parts) else amounts
        for new in (q for q in quantities(run.answer) if q.value != old.value):
            if any(new.equals(old.value - step) for step in steps):
                text = text[: old.start] + run.answer[new.start : new.end] + text[old.end :]
                break
    if text == claim.statement:
        return None
    made, said = Recurrence(reader).made(text, run.answer)
    return said if made else None


def _new_result(reader: Reader, claim: ReadClaim, run: Run) -> str | None:
    """The sentence most like the claim, if the other rows support it and all of them do not."""
    sentences = [run.answer[start:end] for start, end in sentence_bounds(run.answer)]
    said = max(sentences, key=lambda text: len(roots(text) & roots(claim.statement)), default="")
    found = reader.check(Statement(said), run.context)
    is_on_rows = found.is_supported and not {*found.facts}.isdisjoint(claim.finding.facts)
    return said if is_on_rows and reader.check(Statement(said)).holds is False else None


def _without(runs: ClaimRuns, base: Context, facts: Collection[int]) -> Run | None:
    """A whole answer without these facts. An earlier run will do."""
    log, context = runs.log, tuple(index for index in base if index not in facts)
    if not log.on(context) and context and log.affords([context]):
        log.generate([context], probe=True)
    return next((run for run in log.on(context) if not run.cut), None)


def _stored(runs: ClaimRuns, base: Context, run: Run) -> dict[str, Any]:
    entry = list(runs.game.ledger).index(run.context)
    return {"entry": entry, "answer": run.answer, "whole_prompt": base == runs.game.full}
