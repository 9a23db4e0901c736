"""Running a document's claims again, past every cache."""

import copy
from collections.abc import Callable, Iterable
from dataclasses import dataclass

from kg_explain.document.explanation import Explanation
from kg_explain.pipeline.judges import with_target_claim
from kg_explain.pipeline.prepared import PreparedQuery
from perturb.games.game import Context

# A generator that may vary gets the better of five runs before a claim is called broken.
_VOTES_TO_WIN = 3


@dataclass(frozen=True)
class Check:
    """One claim of an explanation, whether it held, and what was seen."""

    claim: str
    holds: bool
    seen: str = ""


class Replay:
    """Fresh answers for a saved explanation's facts, generated once however many claims ask."""

    def __init__(self, explanation: Explanation, prepared: PreparedQuery) -> None:
        self.explanation = explanation
        self.prepared = prepared
        self.facts = [
            *prepared.facts,
            *(evidence.to_fact() for evidence in explanation.ledger.added),
        ]
        self.full: Context = tuple(range(len(prepared.facts)))
        self._answers: dict[Context, list[str]] = {}

    def of_claim(self, claim: int | None) -> "Replay":
        """The same replay, in which an answer holds while it makes this claim."""
        other = copy.copy(self)
        if claim is not None:
            other.prepared = with_target_claim(
                self.prepared, self.explanation.claims[claim].statement
            )
        return other

    def without(self, removed: Iterable[int]) -> Context:
        """The evidence, in its order, less these facts."""
        gone = set(removed)
        return tuple(index for index in self.full if index not in gone)

    def check_gives(self, claim: str, context: Context, answer: str) -> Check:
        """Check that the context gives this answer."""
        return self.check(claim, context, lambda seen: self.prepared.same(answer, seen))

    def check_changes(self, claim: str, context: Context) -> Check:
        """Check that the context does not give the explained answer."""
        return self.check(
            claim, context, lambda s: not self.prepared.same(self.explanation.answer, s)
        )

    def check(self, claim: str, context: Context, test: Callable[[str], bool]) -> Check:
        """Check that the context's answer passes a test."""
        answers = self._answers.setdefault(context, [])
        outcomes: list[bool] = []
        while not self._settled(outcomes):
            if len(answers) == len(outcomes):
                facts = [self.facts[index] for index in context]
                answers.append(self.prepared.oracle.generate([facts], fresh=True)[0].text)
            outcomes.append(test(answers[len(outcomes)]))
        return Check(claim, outcomes[-1], f'got "{answers[len(outcomes) - 1]}"')

    def _settled(self, outcomes: list[bool]) -> bool:
        noise = self.explanation.proof.noise
        if len(outcomes) == 1 and self.prepared.oracle.deterministic:
            return True
        if outcomes == [True] and not (noise and noise.changed):
            return True
        return max(outcomes.count(True), outcomes.count(False)) >= _VOTES_TO_WIN


def all_of(claim: str, checks: Iterable[Check]) -> Check:
    """One check that holds when each of several does; it stops at the first that does not."""
    broken = next((check for check in checks if not check.holds), None)
    return (
        Check(claim, True)
        if broken is None
        else Check(claim, False, f"{broken.claim}: {broken.seen}")
    )
