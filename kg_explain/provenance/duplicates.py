"""Two nodes that are likely one thing: alike in name, and not told apart by their facts."""

from collections import Counter
from collections.abc import Iterable

from graph_store.facts import Entity
from kg_explain.provenance.flaws import Flaw
from kg_explain.provenance.namesakes import Namesakes, is_abbreviation, namesakes
from kg_explain.provenance.neighbourhoods import Comparison, Neighbourhoods
from kg_explain.provenance.outline import Outline

# Both are negative logarithms, and were set on the tuning half of benchmarks/graph_check.
_LEAST_MARGIN, _MOST_DISAGREEMENT = 0.7, 2.3
_HOW = {
    "spelling": "Their names differ only in spelling",
    "alias": "The name of one is an alias of the other",
    "initials": "One name is the other with initials",
    "suffix": "One name is the other with a short word added",
    "same": "They have the same name",
    "acronym": "One name is the acronym of the other",
    "word": "One name is the other with a word added",
}


def find_duplicates(outline: Outline, entities: Iterable[Entity]) -> list[Flaw]:
    """The pairs that share most neighbours come first. No model is used."""
    if not (pairs := namesakes(entities)):
        return []
    found = []
    around, meanings = Neighbourhoods(outline), Counter((p.second.id, p.likeness) for p in pairs)
    for pair in pairs:
        first, second, likeness = pair
        if likeness == "word" and (first.kind is None or first.kind != second.kind):
            continue
        seen = around.compare(first.id, second.id)
        if _is_likely(pair, seen, is_only=meanings[second.id, likeness] == 1):
            kept, other = sorted((first, second), key=lambda e: (-around.degree(e.id), e.id))
            shared = f", and they share {seen.shared} neighbour{'s' * (seen.shared > 1)}"
            text = (
                f"{kept.label} and {other.label} may be one thing. "
                f"{_HOW[likeness]}{shared * bool(seen.shared)}."
            )
            flaw = Flaw("duplicate_entity", text, entities=(kept, other))
            found.append((-seen.shared, -around.degree(kept.id), flaw))
    return [flaw for *_, flaw in sorted(found, key=lambda ranked: ranked[:2])]


def _is_likely(pair: Namesakes, seen: Comparison, *, is_only: bool) -> bool:
    """`is_only` says that no other name is like the second in this way."""
    first, second, likeness = pair
    has_other_kind = None not in (first.kind, second.kind) and first.kind != second.kind
    if likeness != "spelling" and (seen.are_linked or has_other_kind):
        return False
    if likeness != "word" and seen.closeness is not None:
        return seen.closeness - seen.disagreement > _LEAST_MARGIN
    # With few facts, the names must say more.
    is_abbreviated = is_abbreviation(first.label.rpartition(" ")[2])
    return seen.disagreement < _MOST_DISAGREEMENT and {
        "spelling": True,
        "alias": True,
        "initials": is_only,
        "suffix": (is_abbreviated and is_only) or seen.shared > 1,
        "word": seen.shared > 1,
    }.get(likeness, seen.shared > 0)
