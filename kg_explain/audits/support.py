"""What each claim of an explanation rests on, with the copies and rivals of the main one."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from typing import TypedDict

from graph_store.facts import has_own_text
from graph_store.names import fold
from graph_store.phrasing import phrase
from kg_explain.answers.evidence import items_of
from kg_explain.answers.findings import Statement
from kg_explain.answers.reader import Reader
from kg_explain.answers.text import roots
from kg_explain.audits.result import ClaimUse, Dispute, FactUse
from kg_explain.document.claims import FLAGGED, Claim, grounded_facts
from kg_explain.document.evidence import Evidence
from kg_explain.document.explanation import Explanation
from perturb.estimators.used import used_units

_LABEL_LENGTH = 200
_MOST_COMPARED = 8


@dataclass
class _Basis:
    """The main claim's facts, as parts that each hold copies of one statement."""

    parts: list[list[int]]
    quotes: dict[int, str]
    rivals: list[tuple[int, int]] = field(default_factory=list)
    """A part, and a fact that the checker found to contradict it."""


class Support(TypedDict):
    """The fields of a `Result` that say what its answer rests on."""

    claims: list[ClaimUse]
    rests_on: list[list[int]]
    disputes: list[Dispute]
    facts: list[FactUse]


def support_of(e: Explanation, critical: Collection[int], reader: Reader | None) -> Support:
    """What the answer rests on. With no reader, no prose is searched for copies and rivals."""
    basis = _main_basis(e)
    for number, part in enumerate(basis.parts):
        part += [i for i, fact in enumerate(e.evidence) if _same_edge(fact, e.evidence[part[0]])]
        if reader is not None:
            _read_around(reader, basis, number)
        part[:] = dict.fromkeys(part)
    main = next((claim for claim in e.claims if claim.main), None)
    is_unneeded = e.verdict in ("memory", "abstained") or (main and main.verdict == "memory")
    rests_on = [] if is_unneeded else basis.parts
    claims = [
        ClaimUse(
            statement=claim.statement,
            main=claim.main,
            verdict=claim.verdict,
            reason=_why_flagged(claim) if claim.verdict in FLAGGED else "",
            parts=basis.parts if claim.main and _parts(claim) else _parts(claim),
        )
        for claim in e.claims
    ]
    needed = [part for claim in claims if claim.verdict != "memory" for part in claim.parts]
    relied_on = {index for part in (*rests_on, *needed) for index in part}
    return {
        "claims": claims,
        "rests_on": rests_on,
        "disputes": list(_disputes(e, basis)),
        "facts": list(_fact_uses(e, critical, relied_on, basis.quotes)),
    }


def _why_flagged(claim: Claim) -> str:
    against = [excerpt.text for excerpt in claim.excerpts if excerpt.stance == "contradicts"]
    shown = [working.text for working in claim.working] or against[:1]
    return " ".join([claim.reason, *(f"({text[:_LABEL_LENGTH]})" for text in shown)])


def _parts(claim: Claim) -> list[list[int]]:
    parts: dict[int, list[int]] = {}
    for excerpt in claim.excerpts:
        if excerpt.stance == "states" and excerpt.fact not in parts.setdefault(excerpt.part, []):
            parts[excerpt.part].append(excerpt.fact)
    return list(parts.values())


def _main_basis(e: Explanation) -> _Basis:
    main = next((claim for claim in e.claims if claim.main), None)
    basis = _Basis(_parts(main) if main else [], {})
    for index in (*(e.sufficient or ()), *(e.linking or ()), *(main.linking if main else ())):
        if not any(index in part for part in basis.parts):
            basis.parts.append([index])
    for excerpt in main.excerpts if main else ():
        if excerpt.stance != "nearest":
            basis.quotes.setdefault(excerpt.fact, excerpt.text)
        if excerpt.stance == "contradicts" and len(basis.parts) == 1:
            basis.rivals.append((0, excerpt.fact))
    return basis


def _read_around(reader: Reader, basis: _Basis, number: int) -> None:
    """Check one part's words against the facts most like it, for copies and rivals."""
    part = basis.parts[number]
    own = items_of(reader.facts[part[0]])
    statement = basis.quotes.get(part[0]) or (own[0].text if len(own) == 1 else None)
    if statement is None:
        return
    wanted, is_edge = roots(statement), reader.facts[part[0]].is_edge
    shared = {
        index: max((len(wanted & item.roots) for item in items_of(fact)), default=0)
        for index, fact in enumerate(reader.facts)
        # Edges are compared with edges by their ends, which takes no model.
        if index not in part and not (is_edge and fact.is_edge and not has_own_text(fact))
    }
    alike = [index for index in shared if 2 * shared[index] >= len(wanted)]
    others = sorted(alike, key=lambda index: -shared[index])[:_MOST_COMPARED]
    if not others:
        return
    finding = reader.check(Statement(statement), {part[0], *others})
    if len(finding.parts) == 1:
        denying = finding.with_stance("contradicts")
        part += [excerpt.fact for excerpt in finding.parts[0]]
        basis.rivals += [(number, excerpt.fact) for excerpt in denying]
        for excerpt in (*finding.parts[0], *denying):
            basis.quotes.setdefault(excerpt.fact, excerpt.text)


def _same_edge(first: Evidence, second: Evidence) -> bool:
    return _same_slot(first, second) and fold(first.object) == fold(second.object)


def _same_slot(first: Evidence, second: Evidence) -> bool:
    """Whether two edges give a value of one relation of one subject, for the same period."""
    is_same_time = (first.valid_from, first.valid_until) == (second.valid_from, second.valid_until)
    return first.slot is not None and first.slot == second.slot and is_same_time


def _disputes(e: Explanation, basis: _Basis) -> Iterator[Dispute]:
    used = {index for part in basis.parts for index in part}
    for number, part in enumerate(basis.parts):
        for index, other in enumerate(e.evidence):
            is_twin = any(_same_slot(other, e.evidence[own]) for own in part)
            if index not in used and (is_twin or (number, index) in basis.rivals):
                yield Dispute(part=part, rival=index, relation=other.predicate if is_twin else None)


def _own_words(fact: Evidence, excerpt: str | None) -> str | None:
    """An edge is read in our phrasing, which is not what its source says."""
    return None if excerpt == phrase(fact.subject, fact.predicate, fact.object) else excerpt


def _fact_uses(
    e: Explanation, critical: Collection[int], relied_on: Collection[int], quotes: dict[int, str]
) -> Iterator[FactUse]:
    proof = {*(e.sufficient or ()), *(e.linking or ()), *grounded_facts(e.claims)}
    edges = e.levels.edge.units if e.levels.edge else []
    proof |= {index for index, unit in enumerate(edges) if unit.derived and unit.reliance}
    relied_on = {*relied_on, *proof, *critical}
    if e.verdict != "abstained":
        relied_on |= set(e.necessary or ())
    effects = [unit.effect for unit in edges]
    used = {i for i, is_used in enumerate(used_units(effects)) if is_used} | set(e.necessary or ())
    for index, fact in enumerate(e.evidence):
        yield FactUse.of(
            fact,
            rank=fact.rank,
            subject=fact.subject[:_LABEL_LENGTH],
            object=fact.object[:_LABEL_LENGTH],
            quote=_own_words(fact, quotes.get(index)),
            in_proof=index in proof,
            relied_on=index in relied_on,
            used=index in relied_on or index in used,
            untested=bool(edges) and not edges[index].is_known,
            critical=index in critical,
            bridge=index in (e.alignment.bridges or ()),
        )
