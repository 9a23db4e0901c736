"""Checking what a document says that its answer needs."""

from collections.abc import Collection, Iterator, Sequence

from kg_explain.answers.recurrence import Recurrence
from kg_explain.document.needs import MinimalContext, Removal, RowTest
from kg_explain.pipeline.needs import minimal_context
from kg_explain.pipeline.replay import Check, Replay, all_of

_TRIES, _CONTROLS = 6, 2


def need_checks(replay: Replay) -> Iterator[Check]:
    """The minimal context, the scores of zero, and the runs without a node, a path or a row."""
    e, minimal = replay.explanation, replay.explanation.minimal_context
    claims = _Claims(replay)
    if minimal is not None:
        share = minimal_context(replay.prepared, tuple(minimal.facts), []).share
        is_proof = e.proof.search == "by_claim" or minimal.facts == sorted(e.sufficient or ())
        holds = is_proof and abs(share - minimal.share) < 1e-3
        yield Check("The minimal context has its saved size", holds, f"got {share:.1%}")
    if minimal is not None and e.proof.search == "by_claim":
        yield claims.check_return(minimal)
    edges = e.levels.edge.units if e.levels.edge else []
    if zeros := {at for at, unit in enumerate(edges) if unit.derived and unit.reliance == 0}:
        is_seen = minimal is not None and zeros.isdisjoint(minimal.facts)
        yield Check("The claims came back without each fact that scores zero", is_seen)
    if checks := [*map(claims.check_removal, e.removals), *map(claims.check_row, e.row_tests)]:
        yield all_of("The saved runs show what each removal did", checks)


class _Claims:
    def __init__(self, replay: Replay) -> None:
        self._replay, self._saved = replay, replay.explanation
        self._statements = [claim.statement for claim in self._saved.claims]
        self._recurrence = Recurrence(replay.prepared.reader, self._statements)

    def check_return(self, minimal: MinimalContext) -> Check:
        """A claim may be rare, so its absence counts only if the whole prompt keeps giving it."""
        is_fixed = self._replay.prepared.oracle.deterministic
        missing = set(minimal.claims)
        for _ in range(1 if is_fixed else _TRIES):
            missing -= self._fresh(minimal.facts, missing)
        for _ in range(0 if is_fixed else _CONTROLS):
            missing &= self._fresh(self._replay.full, missing)
        seen = ", ".join(f'not "{self._saved.claims[at].text}"' for at in sorted(missing))
        return Check("The minimal context brings the tested claims back", not missing, seen)

    def check_removal(self, removal: Removal) -> Check:
        holds = self._was_run(removal, removal.facts)
        holds = holds and not self._made(removal.answer, removal.lost)
        return Check(f'without "{removal.label}"', holds, "they say otherwise")

    def check_row(self, test: RowTest) -> Check:
        holds = self._was_run(test, [test.fact])
        holds = holds and bool(self._made(test.answer, [test.claim])) == (test.outcome == "kept")
        if test.outcome == "followed":
            holds &= bool(test.said) and (test.said or "").split(" … ")[0] in test.answer
        return Check(f"without fact {test.fact + 1}", holds, "they say otherwise")

    def _was_run(self, run: Removal | RowTest, removed: Collection[int]) -> bool:
        entry = self._saved.ledger.entries[run.entry]
        return run.answer in entry.answers and set(removed).isdisjoint(entry.facts)

    def _fresh(self, context: Sequence[int], claims: Collection[int]) -> set[int]:
        if not claims:
            return set()
        facts = [self._replay.facts[index] for index in context]
        return self._made(
            self._replay.prepared.oracle.generate([facts], fresh=True)[0].text, claims
        )

    def _made(self, answer: str, claims: Collection[int]) -> set[int]:
        named = (pair for pair in enumerate(self._statements) if pair[0] in claims)
        return {at for at, statement in named if self._recurrence.made(statement, answer).made}
