"""Why one question's answer differs between two audits. Reads results only, and asks no model."""

from collections.abc import Sequence
from typing import Any

from kg_explain.answers.equivalence import same_text
from kg_explain.answers.words import denies, name_terms, numbers, terms
from kg_explain.audits.result import ClaimUse, FactUse, Result

_TEXT_LENGTH = 300


def differences(before: Result, after: Result) -> dict[str, Any]:
    """Whether the main claim differs, and the side claims and facts that went or came."""
    mains = [next((c for c in side.claims if c.main), None) for side in (before, after)]
    is_same = same_text(before.main_claim or "", after.main_claim or "") or (
        before.verdict == after.verdict == "abstained"
    )
    if mains[0] and mains[1]:
        is_same |= _same_claim(mains[0], before, mains[1], after)
    return {
        "main_claim_differs": not is_same,
        "claims_gone": _claims_besides(before, after),
        "claims_new": _claims_besides(after, before),
        "facts_gone": _facts_besides(before, after),
        "facts_new": _facts_besides(after, before),
    }


def _same_claim(ours: ClaimUse, own: Result, theirs: ClaimUse, other: Result) -> bool:
    """In the same words, or from the same facts with no other name or number."""
    if same_text(ours.statement, theirs.statement):
        return True
    stating = [
        {_identity(side.facts[index]) for part in claim.parts for index in part}
        for claim, side in ((ours, own), (theirs, other))
    ]
    fewer, more = sorted((_values(ours.statement), _values(theirs.statement)), key=len)
    words = sorted((terms(ours.statement), terms(theirs.statement)), key=len)
    is_unstated = not any(stating) and words[0] <= words[1]
    agrees = fewer <= more and denies(ours.statement) == denies(theirs.statement)
    return agrees and (is_unstated or not stating[0].isdisjoint(stating[1]))


def _values(statement: str) -> set[str]:
    return name_terms(statement) | numbers(statement)


def _claims_besides(own: Result, other: Result) -> list[dict[str, Any]]:
    return [
        {"claim": claim.statement, "verdict": claim.verdict}
        for claim in own.claims
        if not claim.main and not any(_same_claim(claim, own, c, other) for c in other.claims)
    ]


def _identity(use: FactUse) -> Sequence[str]:
    """Not by id, which another graph may give otherwise, nor by a triple's phrasing."""
    is_text = use.kind in ("passage", "description") or use.predicate == "related to"
    return (use.text,) if is_text else (use.subject, use.predicate, use.object)


def _facts_besides(own: Result, other: Result) -> list[dict[str, Any]]:
    """Those behind the main claim come first."""
    held = set(map(_identity, other.facts))
    main = {index for part in own.rests_on for index in part}
    facts = [
        {"text": (use.quote or use.text)[:_TEXT_LENGTH], "sources": use.sources, "main": at in main}
        for at, use in enumerate(own.facts)
        if _identity(use) not in held
    ]
    return sorted(facts, key=lambda fact: not fact["main"])
