"""An audit's figures by day and by a field of the metadata, and its flagged claims in groups."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field

from kg_explain.answers.text import keys, terms
from kg_explain.audits.intervals import rate
from kg_explain.audits.result import Result
from kg_explain.audits.shapes import FlaggedClaim, Slice
from kg_explain.document.claims import STATED

NO_VALUE = "(none)"
FLAGGED_COLUMNS = ("statement", "verdict", "reason", "times", "id", "question", "trace_id", "time")
_MOST_GROUPS = 200


@dataclass
class _Tally:
    flagged: list[bool] = field(default_factory=list)
    supported: list[bool] = field(default_factory=list)
    warned: list[bool | None] = field(default_factory=list)
    correct: list[bool | None] = field(default_factory=list)

    def add(self, result: Result) -> None:
        self.flagged += [claim.is_flagged for claim in result.claims]
        self.supported += [claim.verdict in STATED for claim in result.claims]
        self.warned.append(None if result.warnings is None else bool(result.warnings))
        self.correct.append(result.correct)

    def figures(self) -> Slice:
        return Slice(
            runs=len(self.correct),
            unsupported_claims=rate(self.flagged),
            supported_claims=rate(self.supported),
            warnings=rate(self.warned),
            accuracy=rate(self.correct),
        )


class Trends:
    """Takes the results one at a time. `by` is the field to slice by, if any."""

    def __init__(self, by: str | None) -> None:
        self._by = by
        self.fields: set[str] = set()
        self._days: dict[str, _Tally] = defaultdict(_Tally)
        self._slices: dict[str, _Tally] = defaultdict(_Tally)
        self._flagged: dict[object, list[dict[str, str]]] = defaultdict(list)

    def add(self, result: Result) -> None:
        if result.error:
            return
        run = result.logged
        self.fields.update(run.metadata)
        if run.time:
            self._days[run.time.partition("T")[0]].add(result)
        if self._by:
            self._slices[str(run.metadata.get(self._by, NO_VALUE))].add(result)
        about = {"id": result.id, "question": result.question}
        about |= {"trace_id": run.trace_id or "", "time": run.time or ""}
        for claim in (claim for claim in result.claims if claim.is_flagged):
            # The same stems in any order are one claim. A bare value is one only with its question.
            is_bare = len(keys(claim.statement)) < 4 and not result.claims[1:]
            group = terms(claim.statement), terms(result.question) if is_bare else None
            self._flagged[group].append(about | claim.model_dump(include=set(FLAGGED_COLUMNS)))

    def days(self) -> dict[str, Slice]:
        """By the date in UTC. A run with no time is in none."""
        return {day: self._days[day].figures() for day in sorted(self._days)}

    def slices(self) -> dict[str, Slice]:
        return {value: self._slices[value].figures() for value in sorted(self._slices)}

    def flagged_claims(self) -> list[FlaggedClaim]:
        """The commonest first."""
        return [
            FlaggedClaim(
                statement=group[0]["statement"],
                verdict=group[0]["verdict"],
                reason=group[0]["reason"],
                questions=list(dict.fromkeys(each["id"] for each in group)),
            )
            for group in self._groups()[:_MOST_GROUPS]
        ]

    def flagged_rows(self) -> Iterator[list[object]]:
        """Every flagged claim under `FLAGGED_COLUMNS`, with those that recur together."""
        for group in self._groups():
            rows = ({**each, "times": len(group)} for each in group)
            yield from ([row[name] for name in FLAGGED_COLUMNS] for row in rows)

    def _groups(self) -> list[list[dict[str, str]]]:
        return sorted(self._flagged.values(), key=len, reverse=True)
