"""Which claims of an answer went, came or changed in a trial's answer."""

from collections.abc import Collection
from typing import Literal

from pydantic import BaseModel

from kg_explain.answers.reader import Reader
from kg_explain.answers.text import terms
from kg_explain.document.explanation import Explanation

_LEAST_SHARED = 0.5
"""A claim that went and one that came are shown as one change, if they share this much wording."""


class ClaimChange(BaseModel):
    """One difference. It is `unclear` where the checker cannot tell if a claim is still made."""

    kind: Literal["changed", "went", "came", "unclear"]
    claim: int | None = None
    before: str | None = None
    after: str | None = None
    facts_edited: bool = False
    """Whether the trial removed or rewrote a fact that the claim rests on."""


def claim_changes(
    reader: Reader, explanation: Explanation, answer: str, kept: Collection[int]
) -> list[ClaimChange]:
    """The main claim's comes first. `reader` knows the facts of both prompts."""
    if answer == explanation.answer:
        return []
    claims, new = explanation.claims, [claim.statement for claim in reader.read(answer).claims]
    kept_claims = reader.made_in(answer, [claim.statement for claim in claims])
    known = reader.made_in(explanation.answer, new)
    came = [text for text, found in zip(new, known, strict=True) if found.holds is False]
    changes = []
    for index, claim in sorted(enumerate(claims), key=lambda pair: not pair[1].main):
        if made := kept_claims[index].holds:
            continue
        change = ClaimChange(
            kind="unclear" if made is None else "went",
            claim=index,
            before=claim.statement,
            facts_edited=any(fact not in kept for fact in (*claim.facts, *claim.linking)),
        )
        nearest = max(came, key=lambda other: _shared(claim.statement, other), default="")
        if _shared(claim.statement, nearest) >= _LEAST_SHARED:
            came.remove(nearest)
            change.kind, change.after = "changed", nearest
        changes.append(change)
    return [*changes, *(ClaimChange(kind="came", after=statement) for statement in came)]


def _shared(first: str, second: str) -> float:
    ours, theirs = terms(first), terms(second)
    return len(ours & theirs) / max(len(ours), len(theirs), 1)
