"""Controls on a verdict of support: the model is asked again, with premises that must fail."""

from collections.abc import Generator, Sequence
from dataclasses import replace

from graph_store.facts import NO_RELATION
from graph_store.names import mentions
from kg_explain.answers.checkers.local.mentions import BoundClaim, Mention
from kg_explain.answers.checkers.local.model import Judgement, Pair
from kg_explain.answers.checkers.local.premises import Line, items_in, premise_of
from kg_explain.answers.checkers.local.selection import mentions_in
from kg_explain.answers.evidence import Item
from kg_explain.answers.text import content_words, roots

_CLEARLY = 2.0
"""The ratio of odds by which one direction must beat the other."""
_PASSES = 0.5
_NOT_ABOUT = "The closest evidence is not about {} itself."
_NOT_NAMED = "Some sentences are similar, but none mentions {}."
_OTHER_WAY = "The edge seems to point the other way."


def failed_control(
    claim: BoundClaim, used: Sequence[Line]
) -> Generator[list[Pair], list[Judgement | None], str | None]:
    """Why these lines cannot be trusted to state the claim, or None."""
    if absent := next((label for label in claim.labels if not _is_held(claim, label)), None):
        return _NOT_NAMED.format(absent)
    if any(line.computation for line in used):
        return None
    items = items_in(used)
    if reverse := _reversed_edge(items):
        own, other = _shares((yield [premise_of(claim, i).pair for i in (items, [reverse])]))
        return _OTHER_WAY if other * (1 - own) > _CLEARLY * own * (1 - other) else None
    unlinked = _without_links(claim, items)
    for name, rest in unlinked.items():
        if not all(_bears_on(claim, item, rest, name) for item in items if item not in rest):
            return _NOT_ABOUT.format(name)
    pairs = [premise_of(claim, rest).pair for rest in unlinked.values()]
    shares = zip(unlinked, _shares((yield pairs) if pairs else []), strict=True)
    return next((_NOT_ABOUT.format(name) for name, share in shares if share >= _PASSES), None)


def only_edge(items: Sequence[Item]) -> Item | None:
    """The one item, if that is an edge with no sentence of its own."""
    is_edge = len(items) == 1 and items[0].kind == "edge" and not items[0].sentence
    return items[0] if is_edge else None


def _is_held(claim: BoundClaim, label: str) -> bool:
    """Whether the evidence has a label's words. Of a proper name, one word is enough."""
    held = [claim.evidence.holds(root) for root in roots(label) - roots(claim.question)]
    return any(held) if all(word.is_capitalised for word in content_words(label)) else all(held)


def _shares(judged: Sequence[Judgement | None]) -> list[float]:
    return [judgement.states if judgement else 0.0 for judgement in judged]


def _reversed_edge(items: Sequence[Item]) -> Item | None:
    """For a claim that rests on one edge between two names, that edge turned round."""
    edge = only_edge(items)
    if edge is None or edge.relation == NO_RELATION:
        return None
    subject, value = edge.cells
    # Only between things of one kind can the direction be mistaken.
    if value.magnitude is not None or not value.value[:1].isupper():
        return None
    return replace(edge, text=f"{value.value} – {edge.relation}: {subject.value}")


def _without_links(claim: BoundClaim, items: Sequence[Item]) -> dict[str, list[Item]]:
    """For each name that is only linked to the rest of the support, that rest.

    If the rest passes without the name, the model has not noticed whom it is about.
    """
    found = {}
    named = [m for m in claim.mentions if m.place != "question" or claim.answers_question]
    for mention in (mention for mention in claim.names if mention.place == "own"):
        links = [item for item in items if mentions_in(item, [mention])]
        rest = [item for item in items if item not in links]
        name = claim.evidence.labels[min(mention.nodes)]
        is_link = all(_names_in(claim, item, named, name) == [mention] for item in links)
        is_named = any(mentions(f"{item.about} {item.text}", name) for item in rest)
        if rest and is_link and not is_named and mentions(claim.own, name):
            found[name] = rest
    return found


def _bears_on(claim: BoundClaim, link: Item, rest: Sequence[Item], name: str) -> bool:
    """Whether an edge or a row leads to the rest, or has a word of the claim besides a name."""
    said = " ".join(f"{item.about} {item.text}" for item in rest)
    leads_on = any(mentions(said, c.value) and _is_name(c.value, name) for c in link.cells)
    # To apply a passage to something that it does not name takes more than a shared word.
    is_prose = all(item.kind == "sentence" for item in rest)
    return leads_on or not (is_prose or claim.relation_roots.isdisjoint(link.roots))


def _names_in(claim: BoundClaim, item: Item, named: Sequence[Mention], like: str) -> list[Mention]:
    labels = claim.evidence.labels
    return [m for m in mentions_in(item, named) if _is_name(labels[min(m.nodes)], like)]


def _is_name(value: str, like: str) -> bool:
    """Where names have capitals, a value such as "blocked" is a plain word, and links nothing."""
    return like.islower() or not value.islower()
