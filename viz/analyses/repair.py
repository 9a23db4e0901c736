"""The change that gives the right answer."""

from viz.cards import Card, Line, Said, change_items
from viz.wording import MINIMALITY, Document


def card(document: Document, section: Document) -> Card:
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
        items = change_items(document, section["unit"], fix["removed"]["units"], fix["added"])
        note = MINIMALITY[section["minimality"]] if count > 1 else None
        line = Line([start, Said(fix["answer"]), "."], items, note)
    status = "exact" if section["exact"] else "cut short"
    return Card("Repair", status, [line], section["unexplored"])
