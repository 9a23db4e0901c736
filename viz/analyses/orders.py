"""The nearest reordering, the best orders, the answers over orders, and the curve."""

from viz.analyses.distribution import answer_lines
from viz.cards import NOUNS, Card, Line, Said, block_items, capped, these
from viz.wording import VALUES, Document, counted, why_unknown

_EFFECTS = {
    "helps": ("helps", "help"),
    "hurts": ("hurts", "hurt"),
    "no effect": ("has no effect", "have no effect"),
    "changes the answer": ("changes the answer", "change the answer"),
}


def card(document: Document, section: Document) -> Card:
    parts = [section[name] for name in ("nearest", "best", "distribution", "curve")]
    _, best, spread, curve = parts
    lines = [_nearest(document, section)]
    if best is not None:
        lines.append(_best(best, NOUNS[section["unit"]]))
    if spread is not None:
        lines += answer_lines(document, spread, "order" if spread["exact"] else "random order")
    if curve is not None:
        lines.append(_curve_line(document, curve))
    status = "exact" if all(part and part["exact"] for part in parts) else "sampled"
    missing = next(
        (name for name, part in section.items() if part is None and name != "target"), None
    )
    unexplored = missing and f"Not every test was run. {why_unknown(document, f'orders.{missing}')}"
    drawn = curve and _drawn(curve, VALUES[section["value"]])
    title = "Order" if section["unit"] == "edge" else f"Order of the {NOUNS[section['unit']]}s"
    return Card(title, status, lines, unexplored, curve=drawn)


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
        block_items(document, [firsts[block]]),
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
    items = block_items(document, curve["facts"])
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
