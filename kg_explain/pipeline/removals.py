"""Really taking things out: the leading nodes and paths, and one row of a computed claim."""

from collections.abc import Collection
from itertools import product
from typing import Any, Literal

from kg_explain.answers.findings import ReadClaim, Statement
from kg_explain.answers.quantities import quantities
from kg_explain.answers.reader import Reader
from kg_explain.answers.recurrence import Recurrence
from kg_explain.document.needs import Removal, RowOutcome, RowTest
from kg_explain.pipeline.prepared import PreparedQuery
from kg_explain.pipeline.results import RunResults
from perturb.claims.runs import ClaimRuns
from perturb.claims.tally import Run, sighting
from perturb.games.game import Context
from perturb.games.paths import named_nodes

_LEVELS: tuple[Literal["node", "path"], ...] = ("node", "path")
_LEADERS, _COMPUTED_CLAIMS, _ROWS_TRIED = 2, 3, 3


def remove_leaders(
    prepared: PreparedQuery, runs: ClaimRuns, base: Context, results: RunResults
) -> None:
    """Ask without each of the nodes and paths on which the answer relies most."""
    unedited = [run for run in runs.log.runs if run.present >= {*base} and not run.swaps]
    steady = {
        claim
        for claim in runs.search.needs()
        if unedited[1:] and all(sighting(runs.judge, claim, run).made for run in unedited)
    }
    for level in (level for level in _LEVELS if level in results.reliance):
        shares = zip(results.reliance[level], results.units[level].members, strict=True)
        ranked = sorted(((share, unit) for share, unit in shares if share), key=lambda p: -p[0])
        # Without the question's own entity there is plainly no answer.
        for unit in [unit for _, unit in ranked if unit.id not in prepared.topic][:_LEADERS]:
            if (run := _without(runs, base, unit.facts)) is None:
                continue
            hit = (
                at
                for at, claim in enumerate(results.claims)
                if at in steady or (claim.needs and not claim.needs.facts.isdisjoint(unit.facts))
            )
            lost = [at for at in hit if not sighting(runs.judge, at, run).made]
            named = {"level": level, "id": unit.id, "label": unit.label, "facts": unit.facts}
            results.removals.append(Removal(**named, lost=lost, **_stored(runs, base, run)))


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
    for old, new in product(quantities(text), quantities(run.answer)):
        steps = [1] if old.value == len(claim.finding.parts) else amounts
        if new.value != old.value and any(new.equals(old.value - step) for step in steps):
            changed = text[: old.start] + run.answer[new.start : new.end] + text[old.end :]
            if (seen := Recurrence(reader).made(changed, run.answer)).made:
                return seen.said
    return None


def _new_result(reader: Reader, claim: ReadClaim, run: Run) -> str | None:
    """A claim of the new answer that is computed from the same rows, less the one that went."""
    rows = run.present.intersection(claim.finding.facts)
    again = reader.with_facts([reader.facts[index] for index in run.context]).read(run.answer)
    for new in again.claims:
        finding = new.finding.renumbered(run.context)
        # A result that all the rows give too shows nothing.
        if (
            finding.is_supported
            and len(rows.intersection(finding.facts)) > len(rows) / 2
            and not reader.check(Statement(new.statement)).is_supported
        ):
            return run.answer[new.start : new.end]
    return None


def _without(runs: ClaimRuns, base: Context, facts: Collection[int]) -> Run | None:
    """A whole answer without these facts. An earlier run will do."""
    log, context = runs.log, tuple(index for index in base if index not in facts)
    if not log.on(context) and context and log.affords([context]):
        log.generate([context], probe=True)
    return next((run for run in log.on(context) if not run.cut), None)


def _stored(runs: ClaimRuns, base: Context, run: Run) -> dict[str, Any]:
    entry = list(runs.game.ledger).index(run.context)
    return {"entry": entry, "answer": run.answer, "whole_prompt": base == runs.game.full}
