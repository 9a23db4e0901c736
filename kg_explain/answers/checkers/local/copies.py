"""The other facts that repeat a supported claim's own, or deny them."""

from collections.abc import Generator, Iterator

from kg_explain.answers.checkers.local.mentions import BoundClaim
from kg_explain.answers.checkers.local.model import Judgement, Pair
from kg_explain.answers.checkers.local.premises import premise_of
from kg_explain.answers.evidence import Item
from kg_explain.answers.findings import Finding, Statement
from kg_explain.answers.text import keys, name_roots
from kg_explain.document.claims import Basis, Excerpt, Working

Steps = Generator[list[Pair], list[Judgement | None], Finding]
"""Yields the pairs that it needs judged, so that those of many claims share a batch."""

_SURE, _SUSPECTED = 0.9, 0.12
_NEAR, _MOST_NEAR = 0.5, 5


def with_copies(
    claim: BoundClaim,
    used: list[Item],
    basis: Basis,
    working: tuple[Working, ...],
) -> Steps:
    """The finding for a supported claim, with the other facts that repeat its own or deny them."""
    evidence = claim.evidence
    parts, rivals = [[item] for item in used], list[Item]()
    whole = [i for i in used if len(used) > 1 and evidence.coverage(claim.roots, i) >= 0.7]
    if whole and not working:
        alone = yield [premise_of(claim, [item]).pair for item in whole]
        enough = [i for i, j in zip(whole, alone, strict=True) if j and j.states >= _SURE]
        parts = [enough] if enough else parts
    asked: list[tuple[list[Item], Item, Pair]] = []
    for part in parts:
        own = claim if len(parts) == 1 else BoundClaim(evidence, "", Statement(part[0].text))
        for other in _similar_items(own, part[0], {item.fact for items in parts for item in items}):
            if other.text == part[0].text and other.about == part[0].about:
                part += [other] if other.kind != "row" else []
            elif not working and other.kind != "row":
                asked.append((part, other, premise_of(own, [other]).pair))
    judged = (yield [pair for _, _, pair in asked]) if asked else []
    for (part, other, _), judgement in zip(asked, judged, strict=True):
        if judgement and judgement.states >= _SURE:
            part.append(other)
        elif judgement and _denies(judgement, part[0], other):
            rivals.append(other)
    excerpts: list[Excerpt] = [
        *(evidence.excerpt(i, "states", at) for at, part in enumerate(parts) for i in part),
        *(evidence.excerpt(item, "contradicts") for item in dict.fromkeys(rivals)),
    ]
    return Finding("supported", basis, tuple(excerpts), working)


def _similar_items(claim: BoundClaim, item: Item, taken: set[int]) -> Iterator[Item]:
    """Of each other fact, the item that is most like this one, if any is much like it."""
    evidence, seen = claim.evidence, set(taken)
    wanted = item.roots & claim.roots or item.roots
    for other in evidence.ranked(wanted)[: 4 * _MOST_NEAR]:
        is_alike = evidence.coverage(wanted, other) >= _NEAR * (
            1 if item.sentence and other.sentence else 1.2
        )
        is_alike |= _is_twin(item, other)
        if item.kind == other.kind == "edge":
            is_alike = {c.node for c in item.cells} == {
                c.node for c in other.cells
            } or _may_conflict(item, other)
        if is_alike and other.fact not in seen and len(seen) < len(taken) + _MOST_NEAR:
            seen.add(other.fact)
            yield other


def _denies(judged: Judgement, item: Item, other: Item) -> bool:
    """The model is slow to see that another name denies, so the same words around it count too."""
    least = _SUSPECTED if _is_twin(item, other) else _SURE
    return judged.contradicts >= least and _may_conflict(item, other)


def _is_twin(item: Item, other: Item) -> bool:
    """Whether each has a name or a number of its own, and they differ in one more word at most."""
    values = [name_roots(i.text) | {r for r in i.roots if r.isdigit()} for i in (item, other)]
    ours, theirs = item.roots - other.roots, other.roots - item.roots
    besides = (ours - values[0]) | (theirs - values[1])
    has_values = bool(ours & values[0] and theirs & values[1])
    return has_values and len(besides) <= 1 and keys(item.text)[:1] == keys(other.text)[:1]


def _may_conflict(item: Item, other: Item) -> bool:
    """Two edges of one relation disagree only about a number: a film has many actors."""
    if not item.kind == other.kind == "edge":
        return True
    is_twin = (item.cells[0].node, item.relation) == (other.cells[0].node, other.relation)
    return is_twin and None not in (item.cells[1].magnitude, other.cells[1].magnitude)
