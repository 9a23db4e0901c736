"""The change that is tried: sources and facts that go."""

import difflib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Protocol, Self

from graph_store.errors import InputError
from graph_store.facts import Fact
from graph_store.names import fold

Triple = tuple[str, str, str]


class _Labelled(Protocol):
    @property
    def subject(self) -> str: ...
    @property
    def predicate(self) -> str: ...
    @property
    def object(self) -> str: ...


@dataclass(frozen=True)
class Removal:
    """A fact goes when it is named, or when all its sources go."""

    sources: tuple[str, ...] = ()
    triples: tuple[Triple, ...] = ()

    @classmethod
    def of(cls, sources: str | Iterable[str] | None, facts: Any) -> Self:
        """From one name or several, and one fact or several, each a triple or "S|P|O"."""
        sources = [sources] if isinstance(sources, str) else sources or ()
        listed = [facts] if isinstance(facts, str) else list(facts or ())
        if len(listed) == 3 and all(isinstance(part, str) and "|" not in part for part in listed):
            listed = [listed]
        return cls(tuple(dict.fromkeys(map(str, sources))), tuple(map(_triple, listed)))

    def __bool__(self) -> bool:
        return bool(self.sources or self.triples)

    def names(self, fact: _Labelled) -> Triple | None:
        """The triple that names this fact, whatever its case and accents."""
        labels = _folded((fact.subject, fact.predicate, fact.object)) if self.triples else ()
        return next((triple for triple in self.triples if _folded(triple) == labels), None)

    def left_of(self, fact: Fact) -> Fact | None:
        """The fact with the sources that stay; None if it goes."""
        kept = tuple(source for source in fact.sources if source.document not in self.sources)
        if self.names(fact) or (fact.sources and not kept):
            return None
        return fact if kept == fact.sources else replace(fact, sources=kept)


@dataclass
class Matches:
    """What a removal meets in a graph, or in an audit's evidence."""

    removal: Removal
    gone: set[str] = field(default_factory=set)
    also_in_other_sources: set[str] = field(default_factory=set)
    """The ids of facts that lose a source, and stay since they have another."""
    _sources: set[str] = field(default_factory=set)
    _triples: set[Triple | None] = field(default_factory=set)

    def add(self, facts: Iterable[Fact]) -> None:
        for fact in facts:
            self._sources.update(source.document for source in fact.sources)
            self._triples.add(self.removal.names(fact))
            if (left := self.removal.left_of(fact)) is not fact:
                (self.gone if left is None else self.also_in_other_sources).add(fact.id)

    def check(self, where: str) -> None:
        """A misspelt name must not pass for a change that breaks nothing."""
        for name in (name for name in self.removal.sources if name not in self._sources):
            known = sorted(self._sources)
            close = [source for source in known if name.casefold() in source.casefold()]
            close = close or difflib.get_close_matches(name, known, n=1)
            fix = f"Did you mean {close[0]!r}?" if close else "The audit's report lists them."
            raise InputError(f"No fact of {where} has the source {name!r}. {fix}")
        for triple in (triple for triple in self.removal.triples if triple not in self._triples):
            raise InputError(
                f"There is no fact {'|'.join(triple)!r} in {where}. "
                "Write its subject, predicate and object as the audit's report does."
            )


def _triple(fact: Any) -> Triple:
    parts = fact.split("|") if isinstance(fact, str) else fact
    labels = [str(part).strip() for part in parts] if isinstance(parts, Sequence) else []
    if len(labels) != 3 or not all(labels):
        raise InputError(f"A fact needs three parts, as in 'Lumo|based in|Ostby', not {fact!r}.")
    return labels[0], labels[1], labels[2]


def _folded(labels: Iterable[str]) -> tuple[str, ...]:
    return tuple(fold(label) or label for label in labels)
