"""Why one question's answer differs between two audits."""

from collections.abc import Sequence
from typing import Any

from graph_store.facts import NO_RELATION
from kg_explain.answers.findings import Checker
from kg_explain.answers.reader import Reader, same_text
from kg_explain.audits.result import FactUse, Result

_TEXT_LENGTH = 300


def differences(before: Result, after: Result, checker: Checker) -> dict[str, Any]:
    """Whether the main claim differs, and the side claims and facts that went or came."""
    reader = Reader(before.question, (), (), checker)
    is_same = before.verdict == after.verdict == "abstained" or reader.same(
        before.main_claim or "", after.main_claim or ""
    )
    return {
        "main_claim_differs": not is_same,
        "claims_gone": _claims_only_in(reader, before, after),
        "claims_new": _claims_only_in(reader, after, before),
        "facts_gone": _facts_only_in(before, after),
        "facts_new": _facts_only_in(after, before),
    }


def _claims_only_in(reader: Reader, own: Result, other: Result) -> list[dict[str, Any]]:
    sides = [
        claim
        for claim in own.claims
        if not claim.main and not any(same_text(claim.statement, c.statement) for c in other.claims)
    ]
    made = reader.made_in(other.answer or "", [claim.statement for claim in sides])
    return [
        {"claim": claim.statement, "verdict": claim.verdict}
        for claim, finding in zip(sides, made, strict=True)
        if finding.holds is False
    ]


def _identity(use: FactUse) -> Sequence[str]:
    """Not by id, which another graph may give otherwise, nor by a triple's phrasing."""
    is_text = use.kind in ("passage", "description") or use.predicate == NO_RELATION
    return (use.text,) if is_text else (use.subject, use.predicate, use.object)


def _facts_only_in(own: Result, other: Result) -> list[dict[str, Any]]:
    """Those behind the main claim come first."""
    held = set(map(_identity, other.facts))
    main = {index for part in own.rests_on for index in part}
    facts = [
        {"text": (use.quote or use.text)[:_TEXT_LENGTH], "sources": use.sources, "main": at in main}
        for at, use in enumerate(own.facts)
        if _identity(use) not in held
    ]
    return sorted(facts, key=lambda fact: not fact["main"])
