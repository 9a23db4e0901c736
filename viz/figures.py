"""The numbers behind the page's figures: answer parts, tables, the rank chart and saliency."""

from collections.abc import Sequence
from dataclasses import dataclass

from viz import claims, needs, wording
from viz.wording import Document

_SHADES = 4
_MOST_RANKED = 24


@dataclass(frozen=True)
class RankPair:
    """A fact's row in the retriever's order and in the generator's, from 0."""

    fact: int
    retriever: int
    generator: int
    role: str


@dataclass(frozen=True)
class ShadedWord:
    """A word and its attribution, also as a step from -4 to 4."""

    text: str
    value: float
    shade: int


@dataclass(frozen=True)
class Saliency:
    """The question's words, and those of each fact with the proof's first."""

    question: list[ShadedWord]
    facts: dict[int, list[ShadedWord]]


@dataclass(frozen=True)
class TableShape:
    """What a level's rows share: the bars' scale, and the fields that any of them has."""

    largest: float
    filled: set[str]
    roles: bool
    measure: str
    beside: list[str]
    """The other score, where it adds something."""


def table_shape(document: Document, level: str) -> TableShape:
    """The columns worth showing for one level."""
    units = document["levels"][level]["units"] if document["levels"][level] else []
    measure = wording.measure(units)
    filled = {name for unit in units for name, value in unit.items() if value is not None}
    others = ["influence", *(["reliance"] if needs.is_measured(document) else [])]
    return TableShape(
        max((abs(unit[measure] or 0) for unit in units), default=0),
        filled,
        any(wording.roles(document, level)),
        measure,
        [name for name in others if name != measure and name in filled],
    )


def fact_rows(document: Document) -> list[int]:
    """The table's order: the prompt's, but for a long answer first what its claims rest on."""
    rows = list(range(len(document["evidence"])))
    if not claims.by_claim(document):
        return rows
    evidence, counts = document["evidence"], claims.claims_by_fact(document)
    return sorted(rows, key=lambda row: (-(evidence[row]["reliance"] or 0), -counts[row]))


def shown_spans(document: Document) -> list[Document]:
    """The spans that say what the claims do not: all, where no claim is known; or a chosen one."""
    spans: list[Document] = document["spans"]
    if len(spans) != 1:
        return [] if document["claims"] else spans
    known = [document["answer"].strip()]
    if len(document["claims"]) == 1:
        known.append(document["claims"][0]["text"])
    return [] if spans[0]["text"].strip() in known else spans


def cites_by_claim(document: Document) -> bool:
    """Whether citations are judged by their claims, rather than by their influence."""
    return claims.by_claim(document) or document["setup"]["generator"] is None


def answer_parts(document: Document) -> list[tuple[str, Document | None]]:
    """The whole answer in pieces, each with its span if it is one."""
    answer, done = document["answer"], 0
    parts: list[tuple[str, Document | None]] = []
    for span in sorted(shown_spans(document), key=lambda span: span["start"]):
        if span["start"] >= done:
            parts += [
                (answer[done : span["start"]], None),
                (answer[span["start"] : span["end"]], span),
            ]
            done = span["end"]
    return [part for part in (*parts, (answer[done:], None)) if part[0]]


def rank_pairs(document: Document) -> list[RankPair]:
    """The facts that have both a rank and a score, in the retriever's order."""
    evidence, scores = document["evidence"], document["levels"]["edge"]
    if scores is None:
        return []
    units, roles = scores["units"], wording.roles(document, "edge")
    retrieved = sorted(
        (index for index, fact in enumerate(evidence) if fact["rank"] is not None),
        key=lambda index: evidence[index]["rank"],
    )
    name = wording.measure(units)
    if any(unit[name] is None for unit in units):
        return []
    if needs.is_measured(document) and len(retrieved) > _MOST_RANKED:
        first = wording.strongest(units)[: _MOST_RANKED // 2]
        leading = {*retrieved[: _MOST_RANKED // 2], *(u["facts"][0] for u in first if u[name])}
        retrieved = [index for index in retrieved if index in leading]
    digits = 3 if name == "reliance" else 2
    # Scores that print alike keep the retriever's order, so that noise crosses no lines.
    used = sorted(retrieved, key=lambda index: -round(units[index][name] or 0, digits))
    return [
        RankPair(index, row, used.index(index), roles[index] or "unused")
        for row, index in enumerate(retrieved)
    ]


def path_hops(document: Document, path: Sequence[int]) -> list[tuple[Document, bool]]:
    """Each fact of a path, and whether the path walks it from subject to object."""
    facts = [document["evidence"][index] for index in path]
    asked = {entity["id"] for entity in document["question_entities"]}
    starts = sorted((facts[0]["subject_id"], facts[0]["object_id"]), key=lambda n: n not in asked)
    for node in starts:
        hops = []
        for fact in facts:
            if node not in (fact["subject_id"], fact["object_id"]):
                break
            hops.append((fact, node == fact["subject_id"]))
            node = fact["object_id" if node == fact["subject_id"] else "subject_id"]
        else:
            return hops
    return []


def saliency(document: Document) -> Saliency | None:
    """Words shaded by attribution. The facts share one scale, and the question has its own."""
    attribution = document["attribution"]
    if attribution is None:
        return None
    facts = attribution["facts"]
    every_word = [word for fact in facts for word in fact["words"]]
    largest = _largest(every_word)
    order = dict.fromkeys([*wording.proof_facts(document), *range(len(facts))])
    return Saliency(
        _shaded(attribution["question"], _largest(attribution["question"])),
        {index: _shaded(facts[index]["words"], largest) for index in order if index < len(facts)},
    )


def _largest(words: Sequence[Document]) -> float:
    return max((abs(word["value"]) for word in words), default=0) or 1.0


def _shaded(words: Sequence[Document], largest: float) -> list[ShadedWord]:
    return [
        ShadedWord(word["text"], word["value"], round(_SHADES * word["value"] / largest))
        for word in words
    ]
