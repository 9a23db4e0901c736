"""No claim is flagged before all that the model saw has been read."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from graph_store.facts import Fact, make_passage
from kg_explain.answers.findings import (
    Checker,
    CheckerAround,
    Finding,
    ReadClaim,
    Reading,
    Statement,
)
from kg_explain.answers.text import roots
from kg_explain.document.logged import PromptText

_FACTS_BESIDE = 20
_WHERE = {
    "user": "a message of the user",
    "assistant": "an earlier reply of the model itself",
    "tool": "the text around a tool's rows",
}
_CUT = "No support was found, but the log is cut, so the model may have seen some."
CUT_REFUSAL = "The answer declines, but the log is cut, so it is not known what the model saw."


class WholePromptChecker(CheckerAround):
    """A `Checker` that also reads a prompt's instructions and history, and allows for a cut log.

    Args:
        checker: It makes every judgement.
        facts: The prompt's evidence. Checks against anything else are passed on as they are.
        remainder: The rest of the prompt, without its question and its examples.
        is_cut: Whether the log is known to lack some of what the model saw.
    """

    def __init__(
        self, checker: Checker, facts: Sequence[Fact], remainder: Sequence[PromptText], is_cut: bool
    ) -> None:
        super().__init__(checker)
        self._facts = tuple(facts)
        self._remainder, self._is_cut = remainder, is_cut
        self.quoted: dict[str, PromptText] = {}
        """The sentences outside the evidence that were found to state a claim."""

    def check(
        self, question: str, statements: Sequence[Statement], evidence: Sequence[Fact]
    ) -> list[Finding]:
        findings = self._checker.check(question, statements, evidence)
        if tuple(evidence) != self._facts or any(statement.is_reply for statement in statements):
            return findings
        return self._completed(question, statements, findings)

    def read(self, question: str, answer: str, evidence: Sequence[Fact]) -> Reading:
        reading = self._checker.read(question, answer, evidence)
        if tuple(evidence) != self._facts:
            return reading
        if reading.refuses and self._is_cut:
            open_end = Finding("undetermined", reason=CUT_REFUSAL)
            return Reading((ReadClaim(0, len(answer), answer, open_end, main=True),))
        statements = [Statement(claim.statement) for claim in reading.claims]
        found = self._completed(question, statements, [claim.finding for claim in reading.claims])
        claims = (replace(c, finding=f) for c, f in zip(reading.claims, found, strict=True))
        return replace(reading, claims=tuple(claims))

    def notes(self) -> Iterator[str]:
        yield from self._checker.notes()
        for said in self.quoted.values():
            yield f"A claim is stated outside the evidence, in {_where(said)}: “{said.text}”"

    def _completed(
        self, question: str, statements: Sequence[Statement], findings: Sequence[Finding]
    ) -> list[Finding]:
        found, asked = list(findings), roots(question)
        held = frozenset[str]().union(*(roots(part.text) for part in self._remainder))
        own = [roots(s.text) - asked or roots(s.text) for s in statements]
        open_ones = [at for at, f in enumerate(found) if not f.is_supported and own[at] & held]
        if open_ones:
            wanted = frozenset[str]().union(*(roots(statements[at].text) for at in open_ones))
            shared = [len(wanted & roots(fact.text)) for fact in self._facts]
            near = sorted(sorted(range(len(shared)), key=lambda i: -shared[i])[:_FACTS_BESIDE])
            evidence = [
                *(self._facts[i] for i in near),
                *(make_passage(p.text) for p in self._remainder),
            ]
            again = self._checker.check(question, [statements[at] for at in open_ones], evidence)
            for at, finding in zip(open_ones, again, strict=True):
                found[at] = self._with_outside(found[at], finding, near)
        return [
            Finding("undetermined", reason=_CUT) if self._is_cut and f.holds is False else f
            for f in found
        ]

    def _with_outside(self, first: Finding, again: Finding, near: Sequence[int]) -> Finding:
        outside = [part[0] for part in again.parts if all(e.fact >= len(near) for e in part)]
        if not again.is_supported or not outside:
            return first
        texts = [
            PromptText(role=self._remainder[e.fact - len(near)].role, text=e.quote or e.text)
            for e in outside
        ]
        self.quoted |= {text.text: text for text in texts}
        said = " ".join(f"It is stated in {_where(text)}: “{text.text}”" for text in texts)
        if first.verdict == "contradicted":
            return Finding("undetermined", reason=f"The evidence states otherwise. {said}")
        reason = f"The evidence alone does not state it. {said}"
        # The model's own earlier words may be as much invented as this claim.
        if any(text.role == "assistant" for text in texts):
            return Finding("undetermined", reason=reason)
        inside = tuple(e for e in again.with_stance("states") if e.fact < len(near))
        return Finding("supported", again.basis, inside, reason=reason).renumbered(near)


def _where(said: PromptText) -> str:
    return _WHERE.get(said.role, "the prompt's instructions")
