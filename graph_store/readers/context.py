"""What every reader of graphs is given, and what it reports beside its facts."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from graph_store.facts import Entity, Fact
from graph_store.memory import Triple

Facts = Iterator[Fact | Triple]
_PLACES_SHOWN = 10


@dataclass
class ReaderContext:
    """The user's options for one graph, and what was noticed while reading it."""

    separator: str | None = None
    encoding: str | None = None
    columns: tuple[str, ...] | None = None
    sheet: str | None = None
    name_property: str | None = None
    labels: tuple[Path, ...] = ()
    reports: bool = False
    claims: bool = False
    entities: list[Entity] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)
    _skipped: dict[tuple[str, str], list[int | str]] = field(default_factory=dict)
    _repeated: dict[str, str] = field(default_factory=dict)
    _missing: dict[str, str] = field(default_factory=dict)

    def note(self, notice: str) -> None:
        """Add a notice, unless it is there."""
        if notice not in self.notices:
            self.notices.append(notice)

    def skip(self, document: str, reason: str, place: int | str) -> None:
        """Count a record that gave no fact. `place` is its line, or words that locate it."""
        self._skipped.setdefault((document, reason), []).append(place)

    def repeated_id(self, node_id: str, file: str | None, place: int | str | None) -> None:
        """Note a node that is left out because an earlier one has its id."""
        self._repeated.setdefault(node_id, _located(node_id, file, place))

    def missing_id(self, node_id: str, file: str | None, place: int | str | None) -> None:
        """Note an id that an edge uses and no node has."""
        self._missing.setdefault(node_id, _located(node_id, file, place))

    def report(self) -> Iterator[str]:
        """The notices, with one for each reason that records were skipped."""
        yield from self.notices
        for (document, reason), places in self._skipped.items():
            distinct = list(dict.fromkeys(places))
            shown = _first_few([str(place) for place in distinct])
            if isinstance(places[0], int):
                shown = f"line{'s' * (len(distinct) > 1)} {shown}"
            rows = f"{len(places):,} row{'s' * (len(places) > 1)}"
            yield f"Skipped {rows} of {document} {reason}: {shown}."
        if ids := list(self._repeated.values()):
            yield f"Repeated ids, of which only the first node was kept: {_first_few(ids)}."
        if ids := list(self._missing.values()):
            yield f"Ids that no node has, and that are shown as names: {_first_few(ids)}."


def _first_few(items: list[str]) -> str:
    rest = len(items) - _PLACES_SHOWN
    return ", ".join(items[:_PLACES_SHOWN]) + (f" and {rest:,} more" if rest > 0 else "")


def _located(node_id: str, file: str | None, place: int | str | None) -> str:
    where = ", ".join(filter(None, [file, f"line {place}" if isinstance(place, int) else place]))
    return f"{node_id[:60]} ({where})" if where else node_id[:60]
