"""The graph's side of an audit: what many answers rest on, and what none uses."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from kg_explain.audits.result import FactUse, Result
from kg_explain.audits.shapes import UsageCounts

KINDS = ("fact", "entity", "relation", "source")
_LISTED = 25


@dataclass(slots=True)
class Usage:
    """One fact, entity, relation type or source. Lists hold positions in the audit."""

    label: str
    fact: FactUse | None = None
    wording: str = ""
    """A fact's text, as the model saw it."""
    retrieved: int = 0
    used: int = 0
    answers: list[int] = field(default_factory=list)
    """Answers with a claim that rests on it, alone or beside copies from elsewhere."""
    sole: list[int] = field(default_factory=list)
    """Those that have no copy from elsewhere."""
    unknown: list[int] = field(default_factory=list)
    """Answers that had it in the prompt and could not be checked."""
    critical: list[int] = field(default_factory=list)
    wrong: list[int] = field(default_factory=list)
    bridge: list[int] = field(default_factory=list)

    def counts(self) -> UsageCounts:
        return UsageCounts(
            label=self.label,
            retrieved=self.retrieved,
            used=self.used,
            answers=len(self.answers),
            sole=len(self.sole),
            unknown=len(self.unknown),
            critical=len(self.critical),
            wrong=len(self.wrong),
            bridge=len(self.bridge),
        )


class GraphUsage:
    """Counts each thing once a question, however many of that question's facts hold it."""

    def __init__(self) -> None:
        self.by_kind: dict[str, dict[str, Usage]] = {kind: {} for kind in KINDS}

    def add(self, position: int, result: Result) -> None:
        holding: dict[tuple[str, str], list[int]] = {}
        for index, use in enumerate(result.facts):
            for kind, key, label in _things(use):
                wording = use.text if kind == "fact" else ""
                self.by_kind[kind].setdefault(key, Usage(label, wording=wording))
                holding.setdefault((kind, key), []).append(index)
        main = {index for part in result.rests_on for index in part}
        needed = [part for c in result.claims if c.verdict != "memory" for part in c.parts]
        for (kind, key), indices in holding.items():
            usage, uses = self.by_kind[kind][key], [result.facts[index] for index in indices]
            usage.retrieved += 1
            usage.used += any(use.used for use in uses)
            relied_on = any(use.relied_on for use in uses)
            is_open = result.is_unchecked or any(use.untested for use in uses)
            # A fact stays when only one of its sources is removed.
            lost = {i for i in indices if kind != "source" or len(result.facts[i].sources) == 1}
            if kind == "fact" and (relied_on or usage.retrieved > 1):
                usage.fact = usage.fact or uses[0]
            marks = (
                (usage.answers, relied_on),
                (usage.sole, any(map(lost.issuperset, (*result.rests_on, *needed)))),
                (usage.unknown, is_open and not relied_on),
                (usage.critical, any(result.facts[index].critical for index in lost)),
                (usage.wrong, result.correct is False and not main.isdisjoint(indices)),
                (usage.bridge, any(use.bridge for use in uses)),
            )
            for positions, marked in marks:
                if marked:
                    positions.append(position)

    def top(self, kind: str, by: str, limit: int = _LISTED) -> list[Usage]:
        """Those with the most `answers`, `critical`, `wrong` or `bridge`, or `never_used`."""

        def weight(usage: Usage) -> int:
            if by == "never_used":
                is_idle = not usage.used and not usage.unknown and usage.retrieved > 1
                return usage.retrieved if is_idle else 0
            return len(getattr(usage, by))

        found = filter(weight, self.by_kind[kind].values())
        return sorted(found, key=lambda usage: (-weight(usage), usage.label))[:limit]

    def summary(self) -> dict[str, dict[str, list[UsageCounts]]]:
        """The top of each list, for each kind."""
        lists = {
            "most_relied_on": "answers",
            "single_points_of_failure": "critical",
            "never_used": "never_used",
            "behind_wrong_answers": "wrong",
            "bridges": "bridge",
        }
        return {
            name: {kind: [usage.counts() for usage in self.top(kind, by)] for kind in KINDS}
            for name, by in lists.items()
        }


def _things(use: FactUse) -> Iterator[tuple[str, str, str]]:
    triple = f"{use.subject} --{use.predicate}--> {use.object}"
    yield "fact", use.id, use.object if use.kind == "passage" else triple
    if use.kind != "passage":
        yield "entity", use.subject_id, use.subject
        yield "relation", use.predicate, use.predicate
    if use.kind == "relation":
        yield "entity", use.object_id, use.object
    for document in use.sources:
        yield "source", document, document
