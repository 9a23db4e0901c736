"""Which claims of an answer went, came or changed in a trial's answer."""

from collections.abc import Collection
from typing import Literal

from pydantic import BaseModel

from kg_explain.answers.equivalence import same_text
from kg_explain.answers.query import Query
from kg_explain.answers.recurrence import Recurrence
from kg_explain.answers.refusals import refuses
from kg_explain.answers.words import terms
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
    query: Query, explanation: Explanation, answer: str, kept: Collection[int]
) -> list[ClaimChange]:
    """The main claim's comes first. `query` knows the facts of both prompts."""
    recurrence, claims = Recurrence(query), explanation.claims
    found = [] if refuses(query, answer) else query.claims(answer)
    old, new = [c.statement for c in claims], [query.index.likeliest(c.statements) for c in found]

    def is_made(statement: str, among: list[str], text: str) -> bool | None:
        if any(same_text(statement, other) for other in among):
            return True
        return recurrence.made(statement, text).made if among else False

    came = [] if answer == explanation.answer else new
    came = [claim for claim in came if is_made(claim, old, explanation.answer) is False]
    changes = []
    for index, claim in sorted(enumerate(claims), key=lambda pair: not pair[1].main):
        if answer == explanation.answer or (made := is_made(claim.statement, new, answer)):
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
