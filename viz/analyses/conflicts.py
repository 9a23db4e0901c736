"""Rival facts, and which won."""

from viz.cards import MOST_LINES, Card, Line, Said, capped, fact_items, unit_items
from viz.wording import Document


def card(document: Document, section: Document) -> Card:
    lines = []
    for conflict in section["found"][:MOST_LINES]:
        for side in conflict["sides"]:
            fate = (
                "This won. Without its rivals" if side["won"] else "This lost. Without its rivals"
            )
            items = capped(fact_items(document, side["facts"]))
            if (level := section["unit"]) != "edge":
                items = [*capped(unit_items(document, level, side["units"], level), 3), *items]
            lines.append(Line([f"{fate}, the answer is ", Said(side["answer"]), "."], items))
        effect = "Order decides" if conflict["order_decides"] else "Order does not decide"
        traded = Said(conflict["traded"]["answer"])
        lines.append(Line([f"{effect}: in each other's place they give ", traded, "."]))
    status = "exact" if section["exact"] else "cut short"
    none = "No facts near the answer conflict." if section["exact"] else "No conflict was found."
    return Card("Conflicts", status, lines or [Line([none])], section["unexplored"])
