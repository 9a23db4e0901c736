"""What every reader of graphs is given, and what it reports beside its facts."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from graph_store.facts import Entity, Fact
from graph_store.memory import Triple

Facts = Iterator[Fact | Triple]
_PLACES_SHOWN = 10


@dataclass
class Reading:
    """The user's options for one graph, and what was noticed while reading it."""

    separator: str | None = None
    encoding: str | None = None
    columns: tuple[str, ...] | None = None
    sheet: str | None = None
    name_property: str | None = None
    entities: list[Entity] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)
    _skipped: dict[tuple[str, str], list[int | str]] = field(default_factory=dict)

    def skip(self, document: str, reason: str, place: int | str) -> None:
        """Count a record that gave no fact. `place` is its line, or words that locate it."""
        self._skipped.setdefault((document, reason), []).append(place)

    def report(self) -> Iterator[str]:
        """The notices, with one for each reason that records were skipped."""
        yield from self.notices
        for (document, reason), places in self._skipped.items():
            distinct = list(dict.fromkeys(places))
            shown = ", ".join(map(str, distinct[:_PLACES_SHOWN]))
            if isinstance(places[0], int):
                shown = f"line{'s' * (len(distinct) > 1)} {shown}"
            if len(distinct) > _PLACES_SHOWN:
                shown += f" and {len(distinct) - _PLACES_SHOWN:,} more"
            rows = f"{len(places):,} row{'s' * (len(places) > 1)}"
            yield f"Skipped {rows} of {document} {reason}: {shown}."
