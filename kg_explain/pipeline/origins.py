"""Following each claim back through the model calls that wrote its evidence.

After VeriTrail (Metropolitansky and Larson, 2025): the claim is read against the prompt of the call
that wrote it, and so on, until it is found in original text or no longer found.
"""

from functools import cache

from graph_store.facts import Source
from kg_explain.answers.findings import Statement
from kg_explain.answers.reader import Reader
from kg_explain.document.claims import STATED, Claim
from kg_explain.document.steps import Link, Origin
from kg_explain.pipeline.prepared import PreparedQuery

_BY_LAST_CALL = "The last model call introduced it. No support was found in that call's prompt."
_BEST_FIRST = ("original", "undetermined", "introduced")


def claims_with_origins(
    prepared: PreparedQuery, claims: list[Claim]
) -> tuple[list[Claim], list[Origin]]:
    """The claims and their origins. One that an earlier call made up is unsupported."""
    follower = _Follower(prepared)
    origins = [
        origin
        for index, claim in enumerate(claims)
        if claim.verdict in STATED and (origin := follower.origin(index, claim))
    ]
    if any(step.kind == "model" and step.rows for step in prepared.steps):
        last = {"reason": _BY_LAST_CALL}
        claims = [c.model_copy(update=last) if c.verdict == "unsupported" else c for c in claims]
    made_up = {origin.claim: origin.step for origin in origins if origin.outcome == "introduced"}
    return [
        _unsupported(claim, made_up[at]) if at in made_up else claim
        for at, claim in enumerate(claims)
    ], origins


def _unsupported(claim: Claim, step: int) -> Claim:
    reason = f"Step {step + 1} introduced it. No support was found in that step's prompt."
    is_needed = claim.verdict == "grounded"
    changes = {
        "verdict": "unsupported",
        "reason": reason,
        "basis": None,
        "test": claim.test if is_needed else None,
    }
    emptied = ("facts", "quotes", "excerpts", "path", "linking", "citations", "working")
    return claim.model_copy(update=changes | {name: [] for name in emptied})


class _Follower:
    def __init__(self, prepared: PreparedQuery) -> None:
        self._prepared = prepared
        steps = enumerate(prepared.steps)
        self._writers = {row: at for at, step in steps if step.kind == "model" for row in step.rows}
        self._reader = cache(self._reader_of)

    def origin(self, index: int, claim: Claim) -> Origin | None:
        """None where the prompt states the claim in original text."""
        parts: dict[int, list[tuple[int | None, str]]] = {}
        for excerpt in claim.excerpts:
            if excerpt.stance == "states":
                writer = self._writers.get(self._prepared.facts[excerpt.fact].id)
                parts.setdefault(excerpt.part, []).append((writer, excerpt.text))
        return self._of_parts(index, claim.statement, list(parts.values()))

    def _of_parts(
        self, claim: int, said: str, parts: list[list[tuple[int | None, str]]]
    ) -> Origin | None:
        """The way of the part that fares worst, each part by its best copy."""
        ways = []
        for copies in parts:
            if all(writer is not None for writer, _ in copies):
                # A claim joined from several texts is in none of their prompts whole.
                asked = said if len(parts) == 1 else copies[0][1]
                each = (self._from(claim, at or 0, text, asked) for at, text in copies)
                ways.append(min(each, key=lambda way: _BEST_FIRST.index(way.outcome)))
        return max(ways, key=lambda way: _BEST_FIRST.index(way.outcome), default=None)

    def _from(self, claim: int, at: int, written: str, said: str) -> Origin:
        step, finding = self._prepared.steps[at], self._reader(at).check(Statement(said))
        links = [Link(step=at, text=written)]
        if finding.holds is None or (not finding.holds and self._prepared.logged.cut):
            return Origin(claim=claim, outcome="undetermined", step=at, links=links)
        if finding.verdict != "supported":
            return Origin(claim=claim, outcome="introduced", step=at, links=links)
        parts = [[(step.given_by[e.fact], e.text) for e in part] for part in finding.parts]
        if earlier := self._of_parts(claim, said, parts):
            return earlier.model_copy(update={"links": [*links, *earlier.links]})
        for part in finding.parts:
            excerpt = next(e for e in part if step.given_by[e.fact] is None)
            named = (
                Source(document=s.document, locator=s.locator)
                for s in step.given[excerpt.fact].sources
            )
            links.append(Link(step=at, text=excerpt.text, original=True, source=next(named, None)))
        return Origin(claim=claim, outcome="original", step=at, links=links)

    def _reader_of(self, step: int) -> Reader:
        return self._prepared.reader.with_facts(self._prepared.steps[step].given)
