"""The change that is tried: sources and facts that go, edges that turn, entities that merge."""

import difflib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Protocol, Self

from graph_store.errors import InputError
from graph_store.facts import Entity, Fact
from graph_store.names import fold
from graph_store.overlay import Overlay, with_ends
from graph_store.store import Store
from kg_explain.provenance.fixes import read_fixes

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
    turned: tuple[Triple, ...] = ()
    """Edges that come back the other way round."""
    merges: tuple[tuple[str, str], ...] = ()
    """An entity, and the one that it goes into. Each is an id or a name."""

    @classmethod
    def of(
        cls, sources: str | Iterable[str] | None, facts: Any, merges: Any = None, fixes: Any = None
    ) -> Self:
        """From one name or several, facts as triples or "S|P|O", pairs or "A|B", and a table."""
        sources = [sources] if isinstance(sources, str) else sources or ()
        listed = [facts] if isinstance(facts, str) else list(facts or ())
        if len(listed) == 3 and all(isinstance(part, str) and "|" not in part for part in listed):
            listed = [listed]
        pairs, turned = [merges] if isinstance(merges, str) else list(merges or ()), list[Any]()
        for row in read_fixes(fixes) if fixes else ():
            if row["action"] == "merge":
                pairs.append([row[f"{end}_id"] or row[end] for end in ("subject", "object")])
            elif row["action"] != "review":
                triple = row["subject"], row["predicate"], row["object"]
                (listed if row["action"] == "remove" else turned).append(triple)
        return cls(
            tuple(dict.fromkeys(map(str, sources))),
            tuple(map(_triple, listed)),
            tuple(map(_triple, turned)),
            tuple(map(_pair, pairs)),
        )

    def __bool__(self) -> bool:
        return bool(self.sources or self.triples or self.adds_facts)

    @property
    def adds_facts(self) -> bool:
        """Whether any question may now retrieve something new."""
        return bool(self.turned or self.merges)

    def names(self, fact: _Labelled) -> Triple | None:
        """The triple that names this fact, whatever its case and accents."""
        labels = _folded((fact.subject, fact.predicate, fact.object)) if self._by_labels else ()
        return self._by_labels.get(labels)

    @cached_property
    def _by_labels(self) -> dict[tuple[str, ...], Triple]:
        return {_folded(triple): triple for triple in (*self.turned, *self.triples)}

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
        met = {_folded(triple) for triple in self._triples if triple}
        for triple in (
            t for t in (*self.removal.triples, *self.removal.turned) if _folded(t) not in met
        ):
            raise InputError(
                f"There is no fact {'|'.join(triple)!r} in {where}. "
                "Write its subject, predicate and object as the audit's report does."
            )

    def changed(self, store: Store | None) -> Store | None:
        """The graph as the change leaves it."""
        removal = self.removal
        if store is None and removal.adds_facts:
            raise InputError(
                "To merge entities or reverse an edge, the evidence must be retrieved again. That "
                "needs an audit of the built-in retriever, and its graph: give it with --graph."
            )
        if store is None or not removal:
            return store
        merged: dict[str, Entity] = {}
        for names in removal.merges:
            old, new = (merged.get(e.id, e) for e in (_entity(store, name) for name in names))
            merged = {node: new if kept == old else kept for node, kept in merged.items()}
            merged |= {old.id: new} if old != new else {}
        gone, added = set(self.gone), []
        for fact in store.facts() if removal.adds_facts else ():
            is_turned = fact.id in gone and removal.names(fact) in removal.turned
            if is_turned or (
                fact.id not in gone and fact.kind != "passage" and merged.keys() & fact.nodes
            ):
                ends = (fact.subject_id, fact.subject), (fact.object_id, fact.object)
                start, end = (merged.get(node) or Entity(node, label) for node, label in ends)
                gone.add(fact.id)
                if start.id != end.id:
                    added.append(with_ends(fact, *((end, start) if is_turned else (start, end))))
        return Overlay(store, gone, added, merged)


def _entity(store: Store, name: str) -> Entity:
    named = store.find([fold(name)]).get(fold(name), [])
    found = [*store.entities([name]).values()] or [e for e in named if e.label == name] or named
    if len(found) != 1:
        ids = ", ".join(repr(entity.id) for entity in found[:5])
        fix = f"Give the id of one: {ids}." if found else "Write its name as the graph does."
        raise InputError(f"The graph has {len(found)} entities named {name!r}. {fix}")
    return found[0]


def _pair(merge: Any) -> tuple[str, str]:
    parts = merge.split("|") if isinstance(merge, str) else merge
    names = [str(part).strip() for part in parts] if isinstance(parts, Sequence) else []
    if len(names) != 2 or not all(names):
        raise InputError(f"A merge needs two names, as in 'Dr. Vik|Ann Vik', not {merge!r}.")
    return names[0], names[1]


def _triple(fact: Any) -> Triple:
    parts = fact.split("|") if isinstance(fact, str) else fact
    labels = [str(part).strip() for part in parts] if isinstance(parts, Sequence) else []
    if len(labels) != 3 or not all(labels):
        raise InputError(f"A fact needs three parts, as in 'Lumo|based in|Ostby', not {fact!r}.")
    return labels[0], labels[1], labels[2]


def _folded(labels: Iterable[str]) -> tuple[str, ...]:
    return tuple(fold(label) or label for label in labels)
