"""The warnings of one answer: each claim's facts, against their sources, rivals and queries."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from functools import cached_property

from graph_store.facts import Fact
from graph_store.memory import MemoryStore
from graph_store.store import Store
from kg_explain.answers.findings import Statement
from kg_explain.answers.reader import Reader
from kg_explain.document.claims import STATED, Claim, ClaimWarning, Excerpt
from kg_explain.provenance import lookups, queries, rivals
from kg_explain.provenance.flaws import Flaw, expiry
from kg_explain.provenance.outline import Outline
from kg_explain.provenance.passages import (
    SourceReading,
    is_chat,
    is_triple,
    read_sources,
    suits_local_checker,
)
from kg_explain.traces.steps import LoggedStep

_MOST_PARTS, _MOST_COMPARED = 12, 3
_Words = tuple[int, str]
"""A fact's index, and the words of it that a claim rests on."""


class Inspector:
    """Finds warnings with the reader's checker, which remembers what it has judged.

    `is_logged` says that the evidence came from a log, and so may lack what `store` has.
    """

    def __init__(
        self, reader: Reader, steps: Sequence[LoggedStep], store: Store | None, *, is_logged: bool
    ) -> None:
        self._is_logged = is_logged
        self._reader, self._facts, self._steps, self._store = reader, reader.facts, steps, store
        self._position = {fact.id: at for at, fact in enumerate(reader.facts)}

    def of_refusal(self) -> list[ClaimWarning]:
        return [self._stored(flaw) for flaw in queries.empty_results(self._steps, None)]

    def with_warnings(self, claims: Sequence[Claim], proof: Collection[int]) -> list[Claim]:
        """`proof` holds the facts that the main claim was seen to need."""
        parts = [self._parts(claim, proof if claim.main else ()) for claim in claims]
        read = self._read([words for own in parts for part in own for words in part])
        return [self._checked(*pair, read) for pair in zip(claims, parts, strict=True)]

    def _parts(self, claim: Claim, proof: Collection[int]) -> list[list[_Words]]:
        """The claim needs one fact of each part."""
        parts: dict[int, list[_Words]] = {}
        for excerpt in claim.excerpts if claim.verdict in STATED else ():
            if excerpt.stance == "states":
                parts.setdefault(excerpt.part, []).append((excerpt.fact, excerpt.text))
        stating = {index for part in parts.values() for index, _ in part}
        needed = sorted({*claim.linking, *proof} - stating)
        return [*parts.values(), *([(index, self._facts[index].text)] for index in needed)]

    def _checked(
        self, claim: Claim, parts: list[list[_Words]], read: dict[_Words, SourceReading]
    ) -> Claim:
        flaws: list[Flaw] = []
        for part in parts:
            own = [read[words].flaw if words in read else None for words in part]
            # One sound copy is enough. But a passage has no period, so it renews no expired edge.
            flaws += filter(None, own[:1] if all(own) else ())
            facts = [self._facts[index] for index, _ in part]
            ended = [flaw for fact in facts if (flaw := expiry(fact))]
            flaws += ended[:1] * all(expiry(f) for f in facts if f.is_edge or f.valid_from)
        resting = [self._facts[index] for part in parts for index, _ in part]
        if not flaws and claim.verdict in STATED:
            flaws += self._conflicts(claim, resting)
        flaws += queries.empty_results(self._steps, claim)
        ids = {*(f.id for f in resting), *(self._facts[i].id for i in claim.facts)}
        flaws += queries.row_limits(self._steps, claim, ids, self._reader.question)
        flaws += queries.query_mismatches(self._reader, self._steps) if claim.main else ()
        excerpts = [_with_reading(e, read.get((e.fact, e.text))) for e in claim.excerpts]
        warnings = [self._stored(flaw) for flaw in dict.fromkeys(flaws)]
        return claim.model_copy(update={"warnings": warnings, "excerpts": excerpts})

    def _read(self, wanted: Sequence[_Words]) -> dict[_Words, SourceReading]:
        """All claims' facts are read together, so that a chat checker gets few requests."""
        asked = {words: self._to_read(*words) for words in dict.fromkeys(wanted)}
        facts = [f for f in asked.values() if is_chat(self._reader) or suits_local_checker(f)]
        found = {r.fact: r for r in read_sources(self._reader, list(dict.fromkeys(facts)))}
        read = {}
        for words, fact in asked.items():
            if reading := found.get(fact) or self._down_from_report(fact):
                flaw = reading.flaw and replace(reading.flaw, facts=(self._facts[words[0]],))
                read[words] = replace(reading, flaw=flaw)
        return read

    def _to_read(self, index: int, words: str) -> Fact:
        """Of a long description, only the words that the claim rests on are at issue."""
        fact = self._facts[index]
        if self._store is not None and self._is_logged:
            fact = lookups.as_stored(self._store, fact, words)
        return fact if is_triple(fact) else replace(fact, text=words)

    def _down_from_report(self, fact: Fact) -> SourceReading | None:
        """After VeriTrail: a report is read against its graph, and that against the chunks."""
        if self._store is None or not is_chat(self._reader):
            return None
        if not (under := lookups.facts_under_report(self._store, fact)):
            return None
        (finding,) = self._reader.against(under, [Statement(fact.text)])
        if finding.holds is False:
            text = "The community report says this, but the facts that it summarises do not."
            return SourceReading(
                fact, "not_in_source", flaw=Flaw("not_in_source", text, stage="summary")
            )
        stating = [under[part[0].fact] for part in finding.parts]
        readings = list(read_sources(self._reader, stating))
        worst = max(readings, key=lambda r: (bool(r.flaw), r.outcome != "stated"), default=None)
        if worst and worst.flaw:
            text = f"The community report took this from the graph's fact: {worst.fact.text}"
            return replace(worst, flaw=replace(worst.flaw, text=f"{text} {worst.flaw.text}"))
        return worst or SourceReading(fact, "undetermined")

    def _conflicts(self, claim: Claim, resting: Sequence[Fact]) -> Iterator[Flaw]:
        nodes = {node for fact in resting if fact.is_edge for node in fact.nodes}
        by_subject: dict[str, list[rivals.Rivals]] = {}
        for pair in rivals.rival_pairs([f for f in self._facts if f.subject_id in nodes]):
            if self._cannot_both_hold(pair):
                by_subject.setdefault(pair[0].subject_id, []).append(pair)
        flaws = [rivals.flaw_of_rivals(pairs, self._facts) for pairs in by_subject.values()]
        slots = {fact.slot for fact in resting}
        flaws = [f for f in flaws if f.kind == "merged_entity" or f.facts[0].slot in slots]
        denying = [self._facts[e.fact] for e in claim.excerpts if e.stance == "contradicts"]
        if not flaws and not denying:
            denying = list(self._denials(resting))
        # An expired fact is history, and disputes nothing.
        denying = [fact for fact in denying if resting and not expiry(fact)]
        if denying and not flaws:
            text = "Another fact of the prompt says otherwise."
            flaws.append(Flaw("conflict", text, (resting[0], *denying[:2])))
        return iter(flaws)

    def _cannot_both_hold(self, pair: rivals.Rivals) -> bool:
        """The graph shows which relations take one value. A small model cannot tell."""
        relation = pair[0].predicate_id
        if self._outline.takes_one_value(relation) is False:
            return False
        # A server is read whole only for rivals from two documents.
        is_cheap = isinstance(self._store, MemoryStore) or rivals.are_from_other_documents(pair)
        outline = lookups.outline_of(self._store) if self._store and is_cheap else None
        if outline and (takes_one := outline.takes_one_value(relation)) is not None:
            return takes_one
        is_suspect = (
            rivals.are_from_other_documents if is_chat(self._reader) else rivals.are_rival_dates
        )
        if not is_suspect(pair):
            return False
        (finding,) = self._reader.against([pair[1]], [Statement(pair[0].text)])
        return finding.verdict == "contradicted"

    def _denials(self, resting: Sequence[Fact]) -> Iterator[Fact]:
        """Edges of the same subject whose own sentence names the value, and denies the triple."""
        for fact in filter(is_triple, resting[:_MOST_PARTS]):
            others = [
                other
                for other in self._facts
                if other.subject_id == fact.subject_id and other not in resting
                if other.is_edge and not is_triple(other) and fact.object in other.text
            ]
            for other in others[:_MOST_COMPARED]:
                (finding,) = self._reader.against([other], [Statement(fact.text)])
                yield from [other] if finding.verdict == "contradicted" else []

    @cached_property
    def _outline(self) -> Outline:
        return Outline(self._facts)

    def _stored(self, flaw: Flaw) -> ClaimWarning:
        facts = [self._position[fact.id] for fact in flaw.facts]
        return ClaimWarning(
            kind=flaw.kind,
            text=flaw.text,
            facts=facts,
            quotes=list(flaw.quotes),
            query=flaw.query,
            stage=flaw.stage,
        )


def _with_reading(excerpt: Excerpt, reading: SourceReading | None) -> Excerpt:
    if reading is None or excerpt.stance != "states":
        return excerpt
    source = reading.quote or (excerpt.source and replace(excerpt.source, passage=None))
    return excerpt.model_copy(update={"in_source": reading.outcome, "source": source})
