"""Tokens sent against tokens needed, over the questions whose minimal context is known."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple, TypedDict

from kg_explain.document.evidence import Evidence
from kg_explain.document.explanation import Explanation
from kg_explain.generators.oracle import CHARACTERS_PER_TOKEN

_RANK_BANDS = (5, 10, 20, 50, 100)
_LISTED = 12
_COVERED = 0.95


class Sent(NamedTuple):
    """One fact of one prompt."""

    kind: str
    origin: str
    """The tool that returned it, or else its source."""
    rank: int
    place: int
    """Its rank among the facts of its kind, from 1."""
    tokens: int
    needed: bool


class TokenUse(TypedDict):
    """Tokens are estimated from the length of the facts."""

    name: str
    sent: int
    needed: int


def sent_facts(e: Explanation) -> list[Sent] | None:
    """The prompt's facts, in its order; None if what the answer needs is not known."""
    if e.minimal_context is None:
        return None
    needed = {*e.minimal_context.facts, *(e.linking or ())}
    tools = {index: step.name for step in e.steps if step.kind == "tool" for index in step.facts}
    found, places = {}, Counter[str]()
    order = sorted(range(len(e.evidence)), key=lambda at: e.evidence[at].rank or at + 1)
    for rank, at in enumerate(order, 1):
        fact = e.evidence[at]
        places[kind := _kind(fact)] += 1
        origin = tools.get(at) or next((s.document for s in fact.sources), "no source")
        tokens = math.ceil(len(fact.text) / CHARACTERS_PER_TOKEN)
        found[at] = Sent(kind, origin, rank, places[kind], tokens, at in needed)
    return [found[at] for at in sorted(found)]


def token_use(prompts: Sequence[Sequence[Sent]]) -> dict[str, list[TokenUse]]:
    """By `kind`, by `source` or tool, and by `rank`."""
    facts = [fact for prompt in prompts for fact in prompt]

    def largest_first(name_of: Callable[[Sent], str]) -> list[TokenUse]:
        return sorted(_summed(facts, name_of), key=lambda use: (-use["sent"], use["name"]))

    return {
        "kind": largest_first(lambda fact: fact.kind),
        "source": largest_first(lambda fact: fact.origin)[:_LISTED],
        "rank": _summed(sorted(facts, key=lambda fact: fact.rank), _band),
    }


def choose_limits(prompts: Sequence[Sequence[Sent]]) -> dict[str, int]:
    """For each kind, how many of its first facts hold all that 19 prompts in 20 needed."""
    limits = {}
    for kind in sorted({fact.kind for prompt in prompts for fact in prompt}):
        needed = ([f.place for f in prompt if f.needed and f.kind == kind] for prompt in prompts)
        deepest = sorted(max(places, default=0) for places in needed)
        limits[kind] = deepest[math.ceil(_COVERED * len(deepest)) - 1]
    return limits


def within(prompt: Sequence[Sent], limits: dict[str, int]) -> list[int]:
    """The facts that the limits keep. A kind that they do not name is kept whole."""
    return [at for at, f in enumerate(prompt) if f.place <= limits.get(f.kind, f.place)]


def _kind(fact: Evidence) -> str:
    if any((source.locator or "").startswith("report ") for source in fact.sources):
        return "edge" if fact.is_edge else "report"
    if fact.kind == "passage" and fact.cells:
        return "row"
    return "edge" if fact.is_edge else fact.kind


def _band(fact: Sent) -> str:
    low = max((top for top in _RANK_BANDS if top < fact.rank), default=0) + 1
    high = next((top for top in _RANK_BANDS if top >= fact.rank), None)
    return f"{low} to {high}" if high else f"{low} and on"


def _summed(facts: Iterable[Sent], name_of: Callable[[Sent], str]) -> list[TokenUse]:
    groups: dict[str, list[Sent]] = defaultdict(list)
    for fact in facts:
        groups[name_of(fact)].append(fact)
    return [
        TokenUse(
            name=name,
            sent=sum(fact.tokens for fact in group),
            needed=sum(fact.tokens for fact in group if fact.needed),
        )
        for name, group in groups.items()
    ]
