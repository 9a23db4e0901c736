"""The smallest removal, and the smallest kept set, that change the answer."""

from viz.cards import NOUNS, Card, Line, Said, capped, these, unit_items
from viz.wording import MINIMALITY, Document


def card(document: Document, section: Document) -> Card:
    parts = (section["top_down"], section["bottom_up"])
    lines = [
        _counterfactual(document, section, part, verb)
        for part, verb in zip(parts, ("Remove", "Keep only"), strict=True)
    ]
    status = "exact" if all(part["exact"] for part in parts) else "cut short"
    return Card("The smallest changes", status, lines)


def _counterfactual(document: Document, section: Document, part: Document, verb: str) -> Line:
    level, target, found = section["unit"], section["target"], part["found"]
    removing, noun = verb == "Remove", NOUNS[level]
    if found is None:
        what = f"No {'removal' if removing else 'kept set'} of {noun}s"
        what += " gives " if part["exact"] else " was found that gives "
        aim = "another answer" if removing else "another answer than none does"
        return Line([what, aim if target is None else Said(target), "."], note=part["unexplored"])
    if not found["units"]:
        start = "As it stands" if removing else f"With no {noun}s"
        return Line([f"{start}, the answer is already ", Said(found["answer"]), "."])
    count = len(found["units"])
    becomes = "becomes" if removing else "is"
    words: list[str | Said] = [
        f"{verb} {these(count, level)} and the answer {becomes} ",
        Said(found["answer"]),
    ]
    bare = document["proof"]["answer_without_facts"]
    if not removing and target is None and bare is not None and level == "edge":
        words += [", rather than ", Said(bare), " with none"]
    note = part["unexplored"] or (MINIMALITY["minimum"] if count > 1 else None)
    return Line([*words, "."], capped(unit_items(document, level, found["units"])), note)
