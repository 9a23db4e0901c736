"""A long answer's graph: what was retrieved against what was needed, level by level."""

from collections import Counter
from collections.abc import Iterator

from viz import needs, wording
from viz.graph import Mark, Mode, Tone
from viz.wording import Document

_KINDS: dict[str, tuple[Tone, str]] = {
    "aligned": ("blue", "needed, and ranked high"),
    "under-ranked": ("orange", "needed, but ranked low"),
    "needed": ("blue", "needed"),
    "wasted": ("purple", "ranked high, not needed"),
    "open": ("green", "not known"),
    "unused": ("grey", "not needed"),
}
_IS_NEEDED = ("aligned", "under-ranked", "needed")
_MOST_WASTED = 6


def key_facts(document: Document) -> list[int]:
    """The needed facts, edges first, and the edges that the retriever put first in vain."""
    evidence = document["evidence"]
    kinds = [kind for _, kind in _kinds(document, "edge")]
    is_text = [fact["kind"] in ("passage", "description") for fact in evidence]
    wasted = [index for index, kind in enumerate(kinds) if kind == "wasted" and not is_text[index]]
    wasted.sort(key=lambda index: evidence[index]["rank"] or 0)
    return sorted([*needs.needed_facts(document), *wasted[:_MOST_WASTED]], key=is_text.__getitem__)


def level_modes(document: Document) -> Iterator[Mode]:
    """One mode for each of edges, nodes and paths that has scores."""
    for level in (level for level in ("edge", "node", "path") if document["levels"][level]):
        found = list(_kinds(document, level))
        name = wording.measure([unit for unit, _ in found])
        largest = max(abs(unit[name] or 0) for unit, _ in found) or 1
        marks = [
            (unit, Mark(_KINDS[kind][0], 0.15 + 0.55 * max(unit[name] or 0, 0) / largest))
            # Where paths share a fact, the last one colours it.
            for unit, kind in sorted(found, key=lambda p: (p[1] in _IS_NEEDED, p[0][name] or 0))
            if kind != "unused"
        ]
        counts = Counter(kind for _, kind in found)
        legend = [
            (Mark(tone, 0.5 * (kind in _IS_NEEDED)), f"{meaning} ({counts[kind]})")
            for kind, (tone, meaning) in _KINDS.items()
            if counts[kind]
        ]
        title, caption = wording.LEVELS[level].capitalize(), _caption(document, level, name)
        if level == "node":
            yield Mode(title, caption, legend, nodes={unit["id"]: mark for unit, mark in marks})
        else:
            facts = {index: mark for unit, mark in marks for index in unit["facts"]}
            yield Mode(title, caption, legend, facts)


def _kinds(document: Document, level: str) -> Iterator[tuple[Document, str]]:
    units = document["levels"][level]["units"]
    for unit, role in zip(units, wording.roles(document, level), strict=True):
        share = unit["reliance"]
        yield unit, role or ("open" if share is None else "needed" if share else "unused")


def _caption(document: Document, level: str, measure: str) -> str:
    warg = document["alignment"][level]["warg"]
    figure = f"WARG is {wording.number(warg)}."
    if warg is None:
        figure = f"There is no WARG. {wording.why_no_warg(document, level)}"
    look = "A deeper tint" if level == "node" else "A thicker line"
    return (
        f"Retrieved against needed {wording.LEVELS[level]}. {look} means more {measure}. {figure}"
    )
