"""Reading facts against the passages that they were drawn from."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from graph_store.facts import NO_RELATION, Fact, Source, has_own_text, make_passage
from graph_store.missing import is_missing
from graph_store.phrasing import plain_words
from kg_explain.answers.checkers.local.edges import DOUBTS, OTHER_WAY, share_lacking
from kg_explain.answers.evidence import items_of, plain_name
from kg_explain.answers.findings import Finding, Statement
from kg_explain.answers.reader import Reader
from kg_explain.document.claims import InSource
from kg_explain.provenance.flaws import Flaw, documents_of, lost_source

_MOST_PASSAGES, _SHORT = 5, 600
_REQUEST_FACTS, _REQUEST_CHARACTERS = 40, 24_000
"""What one request to a chat checker holds."""


@dataclass(frozen=True)
class SourceReading:
    """What a fact's passages say of it. `quote` holds their own words."""

    fact: Fact
    outcome: InSource
    quote: Source | None = None
    flaw: Flaw | None = None
    doubt: Flaw | None = None
    """What the local checker suspects of an undetermined fact. Most are false alarms."""


def passages_of(fact: Fact) -> tuple[Source, ...]:
    """A passage is its own source, so it has none to be read against."""
    if fact.kind == "passage" or (fact.predicate == NO_RELATION and not has_own_text(fact)):
        return ()
    return tuple(source for source in fact.sources if source.passage)[:_MOST_PASSAGES]


def is_triple(fact: Fact) -> bool:
    """Whether it is only three labels. Otherwise a model wrote prose for it, which is checked."""
    return fact.is_edge and not (has_own_text(fact) and any(i.sentence for i in items_of(fact)))


def suits_local_checker(fact: Fact) -> bool:
    """Of descriptions of long chunks it leaves most undetermined, and flags sound ones."""
    return is_triple(fact) or sum(len(s.passage or "") for s in passages_of(fact)) <= _SHORT


def statement_of(fact: Fact) -> Statement:
    """What a fact asserts."""
    if not is_triple(fact):
        return Statement(fact.text)
    subject, value = plain_name(fact.subject), plain_name(fact.object).strip('"')
    text = f"{subject} --{plain_words(fact.predicate)}--> {value}"
    return Statement(text, edge=(subject, fact.predicate, value))


def lacks_an_end(fact: Fact) -> bool:
    """Whether its passages lack half the words of one of its ends. That is only a lead."""
    edge, text = statement_of(fact).edge, " ".join(s.passage or "" for s in passages_of(fact))
    return edge is not None and share_lacking(edge, text) >= 0.5


def read_sources(reader: Reader, facts: Sequence[Fact]) -> Iterator[SourceReading]:
    """A reading of each fact that has a passage or has lost its source, as soon as it is known."""
    groups: dict[tuple[Source, ...], list[Fact]] = {}
    for fact in facts:
        if flaw := lost_source(fact):
            yield SourceReading(fact, "source_missing", flaw=flaw)
        elif sources := passages_of(fact):
            groups.setdefault(sources, []).append(fact)
    waiting = [
        own[at : at + _REQUEST_FACTS]
        for own in groups.values()
        for at in range(0, len(own), _REQUEST_FACTS)
    ]
    while waiting:
        batch = _packed(waiting) if is_chat(reader) else waiting.pop(0)
        sources = tuple(dict.fromkeys(s for fact in batch for s in passages_of(fact)))
        evidence = [make_passage(source.passage or "") for source in sources]
        found = reader.against(evidence, [statement_of(fact) for fact in batch])
        for fact, finding in zip(batch, found, strict=True):
            yield _reading(fact, finding, sources, is_small_model=not is_chat(reader))


def is_chat(reader: Reader) -> bool:
    """Whether a chat model has judged so far. Until it has, it may yet fail its trial."""
    return reader.checker.setup is not None and reader.checker.setup.kind == "hosted"


def _packed(waiting: list[list[Fact]]) -> list[Fact]:
    """Groups for one request. No fact may be borne out by another's passage."""
    batch = waiting.pop(0)
    for group in waiting[: 5 * _REQUEST_FACTS]:
        both, own = [*batch, *group], set(passages_of(group[0]))
        size = sum(len(s.passage or "") for s in {s for f in both for s in passages_of(f)})
        ends = {frozenset(f.nodes) for f in batch if own.isdisjoint(passages_of(f))}
        is_apart = ends.isdisjoint(frozenset(fact.nodes) for fact in group)
        if is_apart and len(both) <= _REQUEST_FACTS and size <= _REQUEST_CHARACTERS:
            batch = both
            waiting.remove(group)
    return batch


def _reading(
    fact: Fact, finding: Finding, sources: Sequence[Source], *, is_small_model: bool
) -> SourceReading:
    shown = finding.with_stance("states") or finding.excerpts
    own = [excerpt for excerpt in shown if sources[excerpt.fact] in fact.sources]
    quote = replace(sources[own[0].fact], passage=own[0].quote) if own else None
    if finding.is_supported and own:
        return SourceReading(fact, "stated", quote)
    quotes = (quote,) if quote else ()
    if finding.reason in DOUBTS:
        is_against = finding.with_stance("contradicts")
        doubt = Flaw(
            "against_source" if is_against else "not_in_source",
            finding.reason,
            (fact,),
            quotes,
            is_doubt=True,
        )
        return SourceReading(fact, "undetermined", quote, doubt=doubt)
    # A passage that was not read may state it.
    has_read_all = len(passages_of(fact)) == sum(not is_missing(s) for s in fact.sources)
    is_denied = finding.verdict == "contradicted" and suits_local_checker(fact)
    is_trusted = not is_small_model or is_triple(fact) or is_denied
    if finding.holds is not False or not has_read_all or not is_trusted:
        return SourceReading(fact, "undetermined", quote)
    if finding.verdict == "contradicted" and own:
        is_reversed = finding.reason == OTHER_WAY
        text = OTHER_WAY if is_reversed else "Its passage says otherwise."
        flaw = Flaw("against_source", text, (fact,), quotes, "extraction", is_reversed=is_reversed)
        return SourceReading(fact, "against_source", quote, flaw)
    text = f"Its passage in {documents_of(fact)} was not found to state this fact."
    flaw = Flaw("not_in_source", text, (fact,), quotes, "extraction")
    return SourceReading(fact, "not_in_source", quote, flaw)
