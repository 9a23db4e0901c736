"""Whether the scores follow the shape of the graph."""

from viz.cards import NOUNS, Card, Line, unit_items
from viz.wording import Document, number

_MEASURES = {"degree": "degree", "pagerank": "PageRank", "betweenness": "betweenness"}


def card(document: Document, section: Document) -> Card:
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
    return Card("Influence and centrality", status, lines, section["unexplored"])
