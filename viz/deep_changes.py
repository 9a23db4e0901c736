"""The deep analyses in words: distributions, orders, edits, the whole system and repair."""

from collections.abc import Iterator, Sequence

from viz.cards import (
    NOUNS,
    Card,
    Item,
    Line,
    Said,
    capped,
    fact_items,
    more,
    these,
    unit_items,
)
from viz.wording import MINIMALITY, VALUES, Document, counted, number, why_unknown

_MOST_ANSWERS = 4
_TELLING_COUNT = 6
"""Fewer random cases than this share many facts by chance alone."""
_FOLLOWS = {
    "graph": " The model follows the graph.",
    "memory": " The model follows its memory, not the graph.",
    "neither": " The model follows neither the graph nor its first answer.",
}
_EFFECTS = {
    "helps": ("helps", "help"),
    "hurts": ("hurts", "hurt"),
    "no effect": ("has no effect", "have no effect"),
    "changes the answer": ("changes the answer", "change the answer"),
}
_MEASURES = {"degree": "degree", "pagerank": "PageRank", "betweenness": "betweenness"}


def distribution(document: Document, section: Document) -> Card:
    """The answers over subsets."""
    lines = list(_shares(document, section, "subset"))
    status = "exact" if section["exact"] else "sampled"
    title = f"Answers over subsets of the {NOUNS[section['unit']]}s"
    return Card("distribution", title, status, lines, section["unexplored"])


def _shares(document: Document, section: Document, noun: str) -> Iterator[Line]:
    for answer in section["answers"][:_MOST_ANSWERS]:
        common = unit_items(document, section["unit"], answer["common_units"])
        for place in answer["common_positions"]:
            common += _block_items(document, place["facts"], f"at {place['position'] + 1}")
        if not section["exact"] and answer["count"] < _TELLING_COUNT:
            common = []
        count = f" in {answer['count']:,} of {counted(section['cases'], noun)}"
        words: list[str | Said] = [
            Said(answer["answer"]),
            count,
            ", always with:" if common else ".",
        ]
        yield Line(words, capped(common, 3), share=answer["share"])
    yield from more(len(section["answers"]), _MOST_ANSWERS, "answer")


def _block_items(document: Document, facts: Sequence[int], mark: str = "") -> list[Item]:
    """The units that these facts move with in an order."""
    section = document["orders"]
    if section["unit"] == "edge":
        return fact_items(document, facts, mark)
    blocks = [block for block in section["blocks"] if block["facts"][0] in facts]
    return unit_items(document, section["unit"], blocks, mark)


def orders(document: Document, section: Document) -> Card:
    """The nearest reordering, the best orders, the answers over orders, and the curve."""
    parts = [section[name] for name in ("nearest", "best", "distribution", "curve")]
    _, best, spread, curve = parts
    lines = [_nearest(document, section)]
    if best is not None:
        lines.append(_best(best, NOUNS[section["unit"]]))
    if spread is not None:
        lines += _shares(document, spread, "order" if spread["exact"] else "random order")
    if curve is not None:
        lines.append(_curve_line(document, curve))
    status = "exact" if all(part and part["exact"] for part in parts) else "sampled"
    missing = next(
        (name for name, part in section.items() if part is None and name != "target"), None
    )
    unexplored = missing and f"Not every test was run. {why_unknown(document, f'orders.{missing}')}"
    drawn = curve and _drawn(curve, VALUES[section["value"]])
    title = "Order" if section["unit"] == "edge" else f"Order of the {NOUNS[section['unit']]}s"
    return Card("orders", title, status, lines, unexplored, curve=drawn)


def _nearest(document: Document, section: Document) -> Line:
    nearest, target = section["nearest"], section["target"]
    if nearest["found"] is None:
        aim = ["changes the answer"] if target is None else ["gives ", Said(target)]
        start = "No order " if nearest["exact"] else "No order was found that "
        return Line([start, *aim, "."], note=nearest["unexplored"])
    context, swaps, noun = nearest["found"]["context"], nearest["swaps"], NOUNS[section["unit"]]
    said = Said(nearest["found"]["answer"])
    if not swaps:
        return Line([f"Put each {noun}'s facts together and the answer becomes ", said, "."])
    firsts = [block["facts"][0] for block in section["blocks"]] or sorted(context)
    order = [firsts.index(fact) for fact in context if fact in firsts]
    position, block = max(enumerate(order), key=lambda move: abs(move[0] - move[1]))
    is_one_move = abs(position - block) == swaps
    move = f"this {noun} from place {block + 1} to {position + 1}"
    start = f"Move {move}" if is_one_move else f"Reorder the {noun}s, moving {move},"
    distance = f"{counted(swaps, 'swap')} of neighbours."
    return Line(
        [f"{start} and the answer becomes ", said, "."],
        _block_items(document, [firsts[block]]),
        f"{distance} {nearest['unexplored'] or 'No nearer order does it.'}",
    )


def _best(best: Document, noun: str) -> Line:
    effects = [order["effect"] for order in best["orders"]]
    tally = [
        f"{effects.count(effect)} {verbs[effects.count(effect) > 1]}"
        for effect, verbs in _EFFECTS.items()
        if effect in effects
    ]
    where = "at the two ends" if best["weights"] == "v-shaped" else "where the model reads best"
    first = best["orders"][0]
    start = f"Of {counted(len(effects), 'best order')}, with the most relevant {noun}s {where}, "
    opening = f"{start}{' and '.join(tally)}. The first gives "
    return Line([opening, Said(first["answer"]), "."], note=best["unexplored"])


def _curve_line(document: Document, curve: Document) -> Line:
    changed = [str(point["position"] + 1) for point in curve["points"] if point["changed"]]
    items = _block_items(document, curve["facts"])
    units = these(len(items), document["orders"]["unit"])
    tried = counted(len(curve["points"]), "place")
    result = "the answer never changes"
    if changed:
        result = f"the answer changes at place{'s' * (len(changed) > 1)} {', '.join(changed)}"
    words = [f"With {units} moved to {'all ' * curve['exact']}{tried} in turn, {result}."]
    return Line(words, capped(items))


def _drawn(curve: Document, value: str) -> Document:
    """The curve's points as percentages of its box."""
    values = [point["value"] for point in curve["points"]]
    # A floor on the range, so that rounding noise does not look like a bias.
    high = max(values)
    low = min(*values, high - 0.5)
    last = max(curve["points"][-1]["position"], 1)
    points = [
        {
            **point,
            "x": round(100 * point["position"] / last, 1),
            "y": round(100 * (high - point["value"]) / (high - low), 1),
        }
        for point in curve["points"]
    ]
    return {"points": points, "high": high, "low": low, "value": value}


def edits(document: Document, section: Document) -> Card:
    """Each rewriting, and what it did."""
    lines = []
    for edit in section["outcomes"]:
        effect: list[str | Said] = [": the answer stays."]
        if edit["changed"]:
            effect = [": the answer becomes ", Said(edit["answer"]), "."]
        words = [edit["description"], *effect, _FOLLOWS.get(edit["follows"], "")]
        lines.append(Line(words, facts=edit["facts"]))
    status = "exact" if section["exact"] else "incomplete"
    return Card("edits", "Rewriting the prompt's facts", status, lines, section["unexplored"])


def system(document: Document, section: Document) -> Card:
    """The edit to the graph, what took the facts' place, and the answer."""
    level, removed = section["unit"], section["removed"]["units"]
    verb = "becomes" if section["changed"] else "stays"
    words = [f"After this edit to the graph and a new retrieval, the answer {verb} "]
    lines = [
        Line(
            [*words, Said(section["retrieved"]["answer"]), "."],
            _changes(document, level, removed, section["added"]),
        )
    ]
    entered = fact_items(document, section["entered"])
    if entered:
        lines.append(Line(["The retriever brings in:"], capped(entered, 3)))
    else:
        lines.append(Line(["The retriever brings in nothing new."]))
    if section["prompt_only"] is not None:
        answer = Said(section["prompt_only"]["answer"])
        lines.append(Line(["The same edit to the prompt alone gives ", answer, "."]))
    status = "exact" if section["exact"] else "incomplete"
    return Card("system", "The whole system", status, lines, section["unexplored"])


def repair(document: Document, section: Document) -> Card:
    """The change that gives the right answer."""
    fix, target = section["found"], Said(section["target"])
    if fix is None:
        start = "No removal or addition" if section["offered"] else "No removal"
        start += " gives " if section["exact"] else " was found that gives "
        line = Line([start, target, "."])
    elif not fix["removed"]["units"] and not fix["added"]:
        line = Line(["Nothing needs repair: the answer is already ", Said(fix["answer"]), "."])
    else:
        count = len(fix["removed"]["units"]) + len(fix["added"])
        start = "This change gives " if count == 1 else f"These {count} changes give "
        items = _changes(document, section["unit"], fix["removed"]["units"], fix["added"])
        note = MINIMALITY[section["minimality"]] if count > 1 else None
        line = Line([start, Said(fix["answer"]), "."], items, note)
    status = "exact" if section["exact"] else "cut short"
    return Card("repair", "Repair", status, [line], section["unexplored"])


def _changes(
    document: Document, level: str, removed: list[Document], added: list[int]
) -> list[Item]:
    return [
        *capped(unit_items(document, level, removed, "remove")),
        *fact_items(document, added, "add"),
    ]


def centrality(document: Document, section: Document) -> Card:
    """Whether influence follows the shape of the graph."""
    noun = NOUNS[section["unit"]]
    figures = [
        f"{number(value)} with {_MEASURES.get(name, name)}"
        for name, value in section["spearman"].items()
        if value is not None
    ]
    summary = f"The {noun}s' influence has a rank correlation of {', '.join(figures)}."
    lines = [Line([summary if figures else f"The {noun}s are too alike to correlate."])]
    if section["units"]:
        top = max(section["units"], key=lambda unit: unit["influence"])
        busier = sum(unit["degree"] > top["degree"] for unit in section["units"])
        place = f"{busier} of {len(section['units'])} have more" if busier else "none has more"
        words = [f"The most influential {noun} has a degree of {top['degree']:g}; {place}."]
        lines.append(Line(words, unit_items(document, section["unit"], [top])))
    status = "exact" if section["exact"] else "estimated"
    return Card("centrality", "Influence and centrality", status, lines)
