"""A user's corrections, in the place of the checker's verdicts."""

from collections.abc import Sequence
from dataclasses import replace

from graph_store.facts import Fact
from kg_explain.answers.blocks import plain_text
from kg_explain.answers.findings import Checker, CheckerAround, Finding, ReadClaim, Reading
from kg_explain.answers.labels import Labels
from kg_explain.answers.text import keys


class CorrectedChecker(CheckerAround):
    """A `Checker` whose verdict gives way where the user labelled that claim with that evidence."""

    def __init__(self, checker: Checker, labels: Labels) -> None:
        super().__init__(checker)
        self._labels = labels

    def read(self, question: str, answer: str, evidence: Sequence[Fact]) -> Reading:
        reading = self._checker.read(question, answer, evidence)

        def corrected(claim: ReadClaim) -> ReadClaim:
            words, found = answer[claim.start : claim.end], claim.finding
            stands_alone = len(reading.claims) > 1 and keys(plain_text(words)) == keys(
                claim.statement
            )
            truth = self._labels.truth_of(question, words, stands_alone, evidence)
            if truth is None or truth == found.holds:
                return claim
            reason = (
                f"You labelled this claim as {'supported' if truth else 'not supported'}. "
                f"The checker's own verdict was {found.verdict}."
            )
            own = Finding("supported" if truth else "unsupported", reason=reason, by_user=True)
            return replace(claim, finding=own)

        return replace(reading, claims=tuple(map(corrected, reading.claims)))
