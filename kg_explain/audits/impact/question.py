"""What a change of its evidence does to one answer."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

from graph_store.facts import Fact
from kg_explain.answers.findings import Statement
from kg_explain.answers.reader import Reader
from kg_explain.audits.impact.shapes import Answered, ListedFacts, Outcome, TouchedQuestion
from kg_explain.audits.result import ClaimUse, FactSummary, Result
from kg_explain.document.claims import main_statement
from kg_explain.pipeline.prepared import PreparedQuery

Ask = Callable[[PreparedQuery, int], str]
"""Gives the answer to a prompt, at the first, second or third turn."""


@dataclass(frozen=True)
class Replay:
    """One answer, with its prompt before and after the change."""

    result: Result
    old: PreparedQuery
    new: PreparedQuery
    is_same_chosen: bool
    """Whether the user chose a test of sameness, which then decides alone."""

    def without_model(self) -> TouchedQuestion:
        """Only what reading tells: whether the facts behind the answer are still there."""
        rests_on = self.result.rests_on or self._main_parts()
        slots = {self.old.facts[index].slot for part in rests_on for index in part} - {None}
        outcome: Outcome
        if not rests_on:
            outcome, reason = "untested", "Its evidence changes, and what it rests on is not known."
        elif self._is_lost(rests_on, next((c for c in self.result.claims if c.main), None)):
            outcome, reason = "untested", "Its main claim would lose its support."
        elif any(f.slot in slots for f in _facts_only_in(self.new, self.old)):
            outcome, reason = (
                "untested",
                "A new fact gives another value for something that its main claim rests on.",
            )
        else:
            outcome, reason = "unchanged", "Its main claim keeps its support. No model was asked."
        return self.record(outcome, reason)

    def with_model(self, ask: Ask) -> TouchedQuestion:
        """One call if the main claim stays. If not, a control, and a repeat unless it is futile."""
        answer = ask(self.new, 0)
        if self._keeps_main_claim(answer):
            return self.record("unchanged", "The model still makes the main claim.", answer)
        if not self._keeps_main_claim(ask(self.old, 1)):
            reason = "The main claim does not come back even from the unchanged prompt."
            return self.record("untested", reason, answer)
        if not self.new.oracle.deterministic and self._keeps_main_claim(ask(self.new, 2)):
            reason = "The model made the main claim in one of two runs with the change."
            return self.record("untested", reason, answer)
        reason = "The main claim comes back from the unchanged prompt, and not with the change."
        return self.record("changed", reason, answer)

    def record(self, outcome: Outcome, reason: str, answer: str | None = None) -> TouchedQuestion:
        """The question's entry in the impact."""
        result = self.result
        rests_on = [self.old.facts[part[0]] for part in result.rests_on]
        return {
            "id": result.id,
            "key": result.key,
            "question": result.question,
            "gold_answers": result.gold_answers,
            "outcome": outcome,
            "reason": reason,
            "before": Answered(
                answer=result.answer,
                main_claim=result.main_claim,
                correct=result.correct,
                rests_on=_listed(rests_on),
            ),
            "after": None if answer is None else self._after(answer, outcome),
            "lost_claims": [
                {"claim": claim.statement, "still_made": self._is_made(claim.statement, answer)}
                for claim in result.claims
                if not claim.main and self._is_lost(claim.parts, claim)
            ],
            "removed": _listed(_facts_only_in(self.old, self.new)),
            "added": _listed(_facts_only_in(self.new, self.old)),
        }

    def _after(self, answer: str, outcome: Outcome) -> Answered:
        reader, correct, rests_on = self.new.reader, self.result.correct, []
        reading = reader.read(answer)
        leading = next((claim for claim in reading.claims if claim.main), None)
        main = main_statement(reading.claims) or answer
        if outcome != "unchanged":
            if gold := self.result.gold_answers:
                correct = not reading.refuses and reader.is_correct(answer, gold)
            if leading and not reading.refuses:
                rests_on = [self.new.facts[part[0].fact] for part in leading.finding.parts]
        return Answered(answer=answer, main_claim=main, correct=correct, rests_on=_listed(rests_on))

    def _main_parts(self) -> list[list[int]]:
        return next((claim.parts for claim in self.result.claims if claim.main), [])

    def _is_lost(self, parts: Sequence[Sequence[int]], claim: ClaimUse | None) -> bool:
        gone = {fact.id for fact in _facts_only_in(self.old, self.new)}
        if not any(all(self.old.facts[index].id in gone for index in part) for part in parts):
            return False
        if claim is None or not _facts_only_in(self.new, self.old):
            return True
        # What is retrieved instead may state it too.
        return not self.new.reader.check(Statement(claim.statement)).is_supported

    @cached_property
    def _both(self) -> Reader:
        """A reader that knows the names of both prompts."""
        return self.old.reader.with_facts((*self.old.facts, *_facts_only_in(self.new, self.old)))

    def _is_made(self, statement: str, answer: str | None) -> bool | None:
        return None if answer is None else self._both.made_in(answer, [statement])[0].holds

    def _keeps_main_claim(self, answer: str) -> bool:
        before = self.result.answer or ""
        if self.is_same_chosen:
            return self.old.same(before, answer)
        main = main_statement(self.result.claims)
        return bool(self._is_made(main, answer)) if main else self._both.same(before, answer)


def _facts_only_in(ours: PreparedQuery, theirs: PreparedQuery) -> list[Fact]:
    """By text, since another graph may give one fact another id."""
    texts = {fact.text for fact in theirs.facts}
    return [fact for fact in ours.facts if fact.text not in texts]


def _listed(facts: Sequence[Fact]) -> ListedFacts:
    return [FactSummary.of(fact).model_dump() for fact in facts]
