"""Checking a whole graph: one pass for its structure, then its facts against their passages."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict, dataclass, field, replace
from pathlib import PurePath
from typing import Any, TypeVar, get_args

from graph_store.facts import Fact, Source
from graph_store.memory import collector_paused
from graph_store.names import fold
from graph_store.store import Store, facts_around
from kg_explain.answers.leads import source_of
from kg_explain.answers.reader import Reader
from kg_explain.document.claims import WarningKind
from kg_explain.provenance import rivals
from kg_explain.provenance.duplicates import find_duplicates
from kg_explain.provenance.flaws import Flaw, expiry, lost_source
from kg_explain.provenance.outline import Outline
from kg_explain.provenance.passages import (
    is_triple,
    lacks_an_end,
    passages_of,
    read_sources,
    suits_local_checker,
)
from kg_explain.provenance.report import CHECK_VERSION, Action, GraphFinding, GraphReport

Item = TypeVar("Item")

_DOUBTED = (
    "Undetermined facts that their passages may lack, deny or reverse: {:,}. On real graphs most "
    "of these are false alarms. --doubts lists them."
)
_BATCH = 1000
_DRAWN, _AROUND = 50, 3
_SHOWN = ("subject", "predicate", "object", "subject_id", "object_id", "kind", "text")


@dataclass
class Reliance:
    """The ids of an audit's questions, by the facts and the names that their answers rest on."""

    by_fact: dict[object, set[str]] = field(default_factory=dict)
    """A key is a fact's id, or its folded labels, since a log gives facts other ids."""
    by_name: dict[str, set[str]] = field(default_factory=dict)
    splits: dict[tuple[str, ...], str] = field(default_factory=dict)
    """Two names at which the path to a gold answer broke, with what showed that."""

    def on_fact(self, fact: Fact) -> set[str]:
        labels = tuple(map(fold, (fact.subject, fact.predicate, fact.object)))
        return self.by_fact.get(fact.id) or self.by_fact.get(labels, set())

    def on_flaw(self, flaw: Flaw) -> list[str]:
        names = [entity.label for entity in flaw.entities]
        names += [flaw.facts[0].subject] if flaw.kind == "merged_entity" else []
        at_names = (self.by_name.get(fold(name), ()) for name in names)
        return sorted(set().union(*map(self.on_fact, flaw.facts), *at_names))


class GraphCheck:
    """Reads the graph once when it is made. It never writes to it.

    Args:
        store: The graph.
        reliance: What an audit's answers rest on. Those facts are read first.
        limit: The most facts to read against their passages.
        reads_prose: Whether the checker can judge descriptions, and not only triples.
    """

    def __init__(
        self, store: Store, reliance: Reliance | None, limit: int | None, *, reads_prose: bool
    ) -> None:
        self._store, self._reliance = store, reliance
        self._outline, self._flaws = Outline(), list[Flaw]()
        self.counts = Counter[str]()
        readable = list[Fact]()
        with collector_paused():
            for fact in store.facts():
                self._outline.add(fact)
                self.counts["facts"] += 1
                self._flaws += filter(None, (lost_source(fact), expiry(fact)))
                if not passages_of(fact):
                    continue
                self.counts["with_passages"] += 1
                if reads_prose or suits_local_checker(fact):
                    self.counts["readable"] += 1
                    readable += [fact] if limit != 0 else []

        def urgency(fact: Fact) -> tuple[int, bool]:
            answers = len(reliance.on_fact(fact)) if reliance else 0
            return answers, limit is not None and lacks_an_end(fact)

        self.to_read = sorted(readable, key=urgency, reverse=True)[:limit]
        """First what answers rest on, and then, under a limit, what is likeliest to be wrong."""

    def report(
        self, reader: Reader, progress: Callable[[int, int], None], *, doubts: bool
    ) -> GraphReport:
        """Run every check. `progress` is told the facts read so far, and their total."""
        flaws, counts = [*self._flaws, *self._rivals(), *self._duplicates()], self.counts.copy()
        for reading in read_sources(reader, self.to_read):
            counts.update({"read": 1, "undetermined": reading.outcome == "undetermined"})
            flaws += filter(None, [reading.flaw, reading.doubt if doubts else None])
            counts["doubted"] += bool(reading.doubt)
            progress(counts["read"], len(self.to_read))
        reliance, order = self._reliance, get_args(WarningKind)
        touched = [(flaw, reliance.on_flaw(flaw) if reliance else None) for flaw in flaws]
        touched.sort(
            key=lambda pair: (-len(pair[1] or ()), pair[0].is_doubt, order.index(pair[0].kind))
        )
        kinds, judged = Counter(f.kind for f in flaws), counts["read"] - counts["undetermined"]
        name = self._store.name
        return GraphReport(
            format_version=CHECK_VERSION,
            graph=name if "://" in name else PurePath(name).name or name,
            checker=reader.checker.setup.name if reader.checker.setup else None,
            checked={
                "facts": counts["facts"],
                "with_passages": counts["with_passages"],
                "readable": counts["readable"],
                "read": counts["read"],
                "undetermined": counts["undetermined"],
                "unchecked": counts["facts"] - judged,
                "share": judged / max(counts["facts"], 1),
            },
            counts={kind: kinds[kind] for kind in order if kinds[kind]},
            findings=[self._finding(*pair, at < _DRAWN) for at, pair in enumerate(touched)],
            notes=[
                *reader.checker.notes(),
                *[_DOUBTED.format(counts["doubted"])] * bool(counts["doubted"] and not doubts),
            ],
        )

    def _rivals(self) -> Iterator[Flaw]:
        by_subject: dict[str, list[rivals.Rivals]] = {}
        for steps in _batches(self._outline.crowded_slots()):
            for step, facts in self._store.follow(steps, rivals.MOST_VALUES).items():
                takes_one = self._outline.takes_one_value(step.predicate_id)
                for pair in rivals.rival_pairs(facts):
                    if takes_one or rivals.are_rival_dates(pair):
                        by_subject.setdefault(step.entity_id, []).append(pair)
        for subject, pairs in by_subject.items():
            is_dated = rivals.are_rival_dates(pairs[0])
            around = facts_around(self._store, [subject], _AROUND) if is_dated else []
            yield rivals.flaw_of_rivals(pairs, around)

    def _duplicates(self) -> list[Flaw]:
        ids = [node for node in self._outline.nodes if node in self._outline.entities]
        found = (self._store.entities(some).values() for some in _batches(ids))
        with collector_paused():
            flaws = find_duplicates(self._outline, (entity for some in found for entity in some))
        known = {frozenset(flaw.entities) for flaw in flaws}
        for names, text in self._reliance.splits.items() if self._reliance else ():
            named = self._store.find([*map(fold, names)]).values()
            pair = tuple(dict.fromkeys(e for some in named for e in some if e.label in names))
            if len(pair) == 2 and frozenset(pair) not in known:
                flaws.append(Flaw("duplicate_entity", text, entities=pair))
        return flaws

    def _finding(self, flaw: Flaw, answers: list[str] | None, is_drawn: bool) -> GraphFinding:
        nodes = [entity.id for entity in flaw.entities] or [*flaw.facts[0].nodes]
        near = self._near(nodes, flaw.facts) if is_drawn else []
        quotes = flaw.quotes or _quotes(flaw, near) if is_drawn else flaw.quotes
        return GraphFinding(
            kind=flaw.kind,
            text=flaw.text,
            stage=flaw.stage,
            facts=[_listed(fact) for fact in flaw.facts],
            entities=[{"id": entity.id, "label": entity.label} for entity in flaw.entities],
            quotes=[asdict(quote) for quote in quotes],
            answers=answers,
            fix=_fix_of(flaw),
            around=[_listed(f) for f in dict.fromkeys(f for facts in near for f in facts)],
        )

    def _near(self, nodes: Sequence[str], but: Sequence[Fact]) -> list[list[Fact]]:
        """For each node a few facts, first those that lead to a neighbour of them all."""
        around = [
            {
                min(f.nodes.keys() - {node}, default=""): f
                for f in facts_around(self._store, [node], 20)
                if f not in but
            }
            for node in nodes
        ]
        shared = set.intersection(*map(set, around)) - {""}
        ranked = (sorted(own, key=lambda far: (far not in shared, not far, far)) for own in around)
        return [
            [own[far] for far in order[:_AROUND]] for own, order in zip(around, ranked, strict=True)
        ]


def _batches(items: list[Item]) -> Iterator[list[Item]]:
    return (items[at : at + _BATCH] for at in range(0, len(items), _BATCH))


def _fix_of(flaw: Flaw) -> Action | None:
    """Of a description only a part may be wrong, and an edge may have several descriptions."""
    if flaw.entities or flaw.is_reversed:
        return "merge" if flaw.entities else "reverse"
    fact, is_gone = flaw.facts[0], flaw.kind == "source_missing"
    is_unfounded = is_gone or (
        flaw.kind in ("against_source", "not_in_source") and not flaw.is_doubt
    )
    return (
        "remove" if is_unfounded and (is_triple(fact) or (is_gone and not fact.is_edge)) else None
    )


def _quotes(flaw: Flaw, near: Sequence[Sequence[Fact]]) -> list[Source]:
    """The sentence behind each fact, or one that names each entity; else a passage whole."""
    found = [source_of(fact, fact.text) for fact in flaw.facts]
    for entity, facts in zip(flaw.entities, near, strict=False):
        naming = (source_of(replace(fact, kind="description"), entity.label) for fact in facts)
        found += [source for source in naming if source and source.passage][:1]
    quotes = list(dict.fromkeys(source for source in found if source and source.passage))
    return quotes or [source for fact in flaw.facts[:1] for source in passages_of(fact)[:1]]


def _listed(fact: Fact) -> dict[str, Any]:
    sources = list(dict.fromkeys(source.document for source in fact.sources))
    return {**{name: getattr(fact, name) for name in _SHOWN}, "sources": sources}
