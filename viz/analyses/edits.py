"""Each rewriting, and what it did."""

from viz.cards import Card, Line, Said
from viz.wording import Document

_FOLLOWS = {
    "graph": " The model follows the graph.",
    "memory": " The model follows its memory, not the graph.",
    "neither": " The model follows neither the graph nor its first answer.",
}


def card(document: Document, section: Document) -> Card:
    lines = []
    for edit in section["outcomes"]:
        effect: list[str | Said] = [": the answer stays."]
        if edit["changed"]:
            effect = [": the answer becomes ", Said(edit["answer"]), "."]
        words = [edit["description"], *effect, _FOLLOWS.get(edit["follows"], "")]
        lines.append(Line(words, facts=edit["facts"]))
    status = "exact" if section["exact"] else "incomplete"
    return Card("Rewriting the prompt's facts", status, lines, section["unexplored"])
