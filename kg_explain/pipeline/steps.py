"""What each step of an agent gave the answer."""

from collections.abc import Sequence, Set

from graph_store.facts import Fact
from kg_explain.document.claims import STATED, Claim
from kg_explain.document.scores import Levels
from kg_explain.document.steps import Origin, Step
from kg_explain.pipeline.alignment import align
from kg_explain.pipeline.prepared import PreparedQuery
from kg_explain.provenance.queries import empty_steps
from kg_explain.traces.steps import LoggedStep

_LEAST_VALUE, _LONGEST_VALUE = 4, 200


def stored_steps(
    prepared: PreparedQuery,
    claims: Sequence[Claim],
    origins: Sequence[Origin],
    levels: Levels,
    unneeded: Set[int],
    *,
    refuses: bool,
) -> list[Step]:
    """Each step with its rows, the claims that rest on them, and their alignment."""
    position = {fact.id: at for at, fact in enumerate(prepared.facts)}
    steps, seen = [], prepared.question
    for at, step in enumerate(prepared.steps):
        rows = [position[row] for row in step.rows]
        resting = {o.claim for o in origins if any(link.step == at for link in o.links)}
        resting |= {n for n, c in enumerate(claims) if not _basis(c).isdisjoint(rows)}
        resting |= {n for n, c in enumerate(claims) if at in empty_steps(prepared.steps, c)}
        is_cause = bool(resting) or (refuses and at in empty_steps(prepared.steps, None))
        is_open = bool(prepared.logged.cut) or not unneeded >= set(rows)
        seen += f"\n{step.query}"
        values = {v for row in rows for v in _values(prepared.facts[row]) if v not in seen}
        seen += "\n".join(values)
        later = list(enumerate(prepared.steps))[at + 1 :]
        feeds = [n for n, other in later if any(v in other.query for v in values)]
        warg, reason = _warg(prepared, step, rows, levels)
        steps.append(
            Step(
                kind=step.kind,
                name=step.name,
                query=step.query,
                facts=rows,
                claims=sorted(resting),
                wasted=False if is_cause or feeds else None if is_open else True,
                feeds=feeds,
                order=step.order,
                warg=warg,
                reason=reason,
            )
        )
    return steps


def _basis(claim: Claim) -> set[int]:
    stating = claim.facts if claim.verdict in STATED else ()
    return {*stating, *claim.linking, *claim.triggered_by}


def _values(fact: Fact) -> list[str]:
    """The names and identifiers of a row."""
    cells = [value for _, value in fact.cells]
    values = [*fact.nodes.values(), *(cells if fact.kind == "passage" else ())]
    return [value for value in values if _LEAST_VALUE <= len(value) <= _LONGEST_VALUE]


def _warg(
    prepared: PreparedQuery, step: LoggedStep, rows: Sequence[int], levels: Levels
) -> tuple[float | None, str | None]:
    if step.order == "none":
        return None, "Its rows have no order."
    if levels.edge is None:
        return None, "Influence was not measured."
    if not all(levels.edge.units[row].is_known for row in rows):
        return None, "It is not known whether the answer needs some of its rows."
    scores = [prepared.facts[row].relevance or 0.0 for row in rows]
    relevance = scores if step.order == "score" else [-float(n) for n in range(len(rows))]
    aligned = align(relevance, [levels.edge.units[row].effect for row in rows])
    return aligned.warg, aligned.reason
