"""The edit to the graph, what took the facts' place, and the answer."""

from viz.cards import Card, Line, Said, capped, change_items, fact_items
from viz.wording import Document


def card(document: Document, section: Document) -> Card:
    level, removed = section["unit"], section["removed"]["units"]
    verb = "becomes" if section["changed"] else "stays"
    words = [f"After this edit to the graph and a new retrieval, the answer {verb} "]
    lines = [
        Line(
            [*words, Said(section["retrieved"]["answer"]), "."],
            change_items(document, level, removed, section["added"]),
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
    return Card("The whole system", status, lines, section["unexplored"])
