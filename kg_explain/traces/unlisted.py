"""The evidence of a log that lists none: taken from its retriever's spans, or from its prompt."""

import re
from bisect import bisect
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from graph_store.facts import Entity, Fact
from kg_explain.generators.messages import Messages
from kg_explain.retrieval.result import Order
from kg_explain.traces.finding.pieces import pieces_of
from kg_explain.traces.finding.prompt import LEAST_WORDS, Findings, Found, ToolResult, find_evidence
from kg_explain.traces.finding.rows import Item, taking_turns, triple_of_row
from kg_explain.traces.items import facts_of, references_of
from kg_explain.traces.locate import locate
from kg_explain.traces.logged_prompt import Place
from kg_explain.traces.steps import LoggedStep
from kg_explain.traces.values import Record

_LONGEST_QUERY = 500
_LABEL_LINE = re.compile(r"^[a-z_]{1,30}: .*", re.M)


class EarlierCall(NamedTuple):
    """A model call before the one that gave the answer."""

    messages: Messages
    answer: str
    model: str


@dataclass(frozen=True)
class Gathered:
    """Facts in the retriever's order, each with its places in the prompt."""

    facts: tuple[Fact, ...]
    places: tuple[Sequence[Place], ...]
    order: Order
    references: dict[str, str]
    steps: tuple[LoggedStep, ...] = ()
    notes: tuple[str, ...] = ()


def document_items(documents: Sequence[Record]) -> list[Item]:
    """Retrieved documents as evidence, each once. One that holds edges is cut into its pieces."""
    items: list[Item] = []
    for document in {d["text"]: d for d in reversed(documents) if d["text"].strip()}.values():
        pieces = [piece.item for piece in pieces_of(document["text"])]
        edges = sum("subject" in piece for piece in pieces)
        # One line of a long text may look like an edge by chance.
        is_graph = edges > 1 or 2 * edges >= len(pieces) > 0
        own = {
            key: value
            for key, value in document.items()
            if key != "text" and value not in (None, [])
        }
        cut = [{**piece, **own} for piece in pieces] if is_graph or _are_framed(pieces) else []
        items += reversed(cut or [dict(document)])
    return items[::-1]


def _are_framed(pieces: Sequence[Item]) -> bool:
    """Whether the text is several documents, each of which names its own source."""
    return bool(pieces) and all(piece.get("sources") for piece in pieces)


def gather(
    messages: Messages,
    question: str,
    documents: Sequence[Record],
    calls: Sequence[EarlierCall],
    tool_runs: Sequence[Record],
    *,
    only_marked: bool = False,
) -> Gathered | None:
    """Tool results and earlier replies come first, then documents, then the rest of the prompt.

    None if the prompt has no evidence, and no place for any.
    """
    findings = find_evidence(messages, question, [call.answer for call in calls], tool_runs)
    if findings.results or findings.written:
        return _by_steps(findings, question, documents, calls)
    notes = []
    if facts := facts_of(document_items(documents)):
        places = locate(messages, question, facts)
        if any(places):
            return _with_unlisted(facts, places, findings)
    if (only_marked or not findings.others) and not findings.is_marked:
        return None
    if documents:
        lack = "were not found in the prompt" if facts else "were logged without their text"
        notes.append(f"The retriever's documents {lack}, so their scores were not used.")
    gathered = _gathered(findings.others, "rank")
    notes.append(
        "The evidence was found in the prompt, and its order there is used as the retriever's "
        "ranking. --dry-run shows what was found."
    )
    is_scored = all(fact.relevance is not None for fact in gathered.facts)
    return replace(gathered, notes=tuple(notes), order="score" if is_scored else "rank")


def _with_unlisted(
    facts: Sequence[Fact], places: Sequence[Sequence[Place]], findings: Findings
) -> Gathered:
    """A retriever lists only its own documents. A hybrid prompt holds another's beside them."""
    taken = sorted(place for found in places for place in found)

    def is_unlisted(row: Found) -> bool:
        at = bisect(taken, (row.place.message, row.place.end))
        before = taken[at - 1] if at else None
        overlaps = before and before.message == row.place.message and before.end > row.place.start
        # Some lines beside a document only label it, as with the name of its file.
        words = _LABEL_LINE.sub("", row.item["text"]).split()
        is_worded = findings.is_marked and len(words) >= LEAST_WORDS
        return not overlaps and ("subject" in row.item or is_worded)

    more = _gathered(list(filter(is_unlisted, findings.others)), "rank")
    is_scored = all(fact.relevance is not None for fact in facts)
    if not more.facts:
        return Gathered(tuple(facts), tuple(places), "score" if is_scored else "rank", {})
    listed = list(zip(facts, places, strict=True))
    listed.sort(key=lambda pair: -(pair[0].relevance or 0) if is_scored else 0)
    both = taking_turns([listed, zip(more.facts, more.places, strict=True)])
    note = (
        f"The prompt holds {len(more.facts)} facts that no logged retriever lists. They are ranked "
        "by their order in the prompt, in turns with the listed documents."
    )
    every = facts_of(fact for fact, _ in both)
    return Gathered(
        every, tuple(where for _, where in both), "rank", more.references, notes=(note,)
    )


def _by_steps(
    findings: Findings, question: str, documents: Sequence[Record], calls: Sequence[EarlierCall]
) -> Gathered:
    steps = _model_steps(question, documents, calls) if findings.written else []
    groups = [_sourced(findings.written.get(at, []), at, step) for at, step in enumerate(steps)]
    for result in findings.results:
        steps.append(LoggedStep("tool", result.tool, result.query, order=_order(result)))
        groups.append(_sourced(result.rows, len(steps) - 1, steps[-1]))
    others = list(_with_documents(findings.others, documents))
    gathered = _gathered([*(row for group in groups for row in group), *others], "none")
    ids = (fact.id for fact in gathered.facts)
    steps = [
        replace(s, rows=tuple(next(ids) for _ in g)) for s, g in zip(steps, groups, strict=True)
    ]
    held = "The step before the last turn was" if len(steps) == 1 else "Earlier steps were"
    note = f"{held} held fixed: only the last turn is explained, and no tool or query was run."
    return replace(gathered, steps=tuple(steps), notes=(note,))


def _model_steps(
    question: str, documents: Sequence[Record], calls: Sequence[EarlierCall]
) -> list[LoggedStep]:
    steps: list[LoggedStep] = []
    for at, call in enumerate(calls):
        found = find_evidence(call.messages, question, [c.answer for c in calls[:at]])
        given = [(by, row) for by, rows in found.written.items() for row in rows]
        own = [*(row for result in found.results for row in result.rows), *found.others]
        rows = [*(row for _, row in given), *_with_documents(own, documents)]
        writers = (*(by for by, _ in given), *[None] * len(own))
        facts = _gathered(rows, "none").facts
        steps.append(LoggedStep("model", call.model, given=facts, given_by=writers))
    return steps


def _sourced(rows: Sequence[Found], index: int, step: LoggedStep) -> list[Found]:
    query = " ".join(step.query.split())
    query = f"{query[:_LONGEST_QUERY]}…" if len(query) > _LONGEST_QUERY else query
    sourced = []
    for number, (place, item) in enumerate(rows, 1):
        row = f"row {number}{f' of {query}' * bool(query)}" if step.kind == "tool" else None
        source = {"document": f"step {index + 1}: {step.name}", "locator": row}
        item = item | _directed(item, step.query)
        sources = [source, *item.get("sources", ())]
        sourced.append(Found(place, {**item, "sources": sources, "query": step.query}))
    return sourced


def _directed(item: Item, query: str) -> Item:
    """The query may give the direction of an edge whose row does not."""
    row = item.get("as_logged")
    return {"row": row, **triple_of_row(row, query)} if row else {}


def _with_documents(rows: Sequence[Found], documents: Sequence[Record]) -> Iterator[Found]:
    """Each row with the source of the retrieved document that it is part of."""
    for place, item in rows:
        holding = (
            d["sources"] for d in documents if d.get("sources") and item["text"] in d["text"]
        )
        yield Found(place, {**item, "sources": item.get("sources") or next(holding, [])})


def _order(result: ToolResult) -> Order:
    if result.rows and all(row.item.get("score") is not None for row in result.rows):
        return "score"
    return "rank" if re.search(r"(?i)(?:\b|\\n)order\s+by\b", result.query) else "none"


def _gathered(rows: Sequence[Found], order: Order) -> Gathered:
    items = _with_node_names([row.item for row in rows])
    facts = tuple(map(_as_row, facts_of(items), items))
    return Gathered(facts, tuple([row.place] for row in rows), order, references_of(items, facts))


def _with_node_names(items: Sequence[Item]) -> list[Item]:
    """Some rows give an edge's ends only by id. Other rows may give those nodes' names."""
    rows = (item.get("row", {}) for item in items if "fact" not in item.get("row", {}))
    names = {str(r["uuid"]): str(r["name"]) for r in rows if r.get("uuid") and r.get("name")}
    return [
        item | {end: names[item[end]] for end in ("subject", "object") if item.get(end) in names}
        for item in items
    ]


def _as_row(fact: Fact, item: Item) -> Fact:
    """A row that is no edge is a passage, read as its columns and values."""
    if not item.get("reading"):
        return fact
    mentions = tuple(Entity(name, name) for name in item["mentions"])
    return replace(fact, object=item["reading"], object_id=item["reading"], mentions=mentions)
