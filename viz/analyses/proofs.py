"""The formula of all proofs, and the cuts that break them."""

from viz.cards import MOST_LINES, NOUNS, Card, Line, Said, capped, more, unit_items
from viz.wording import Document, counted

_MOST_LETTERS = 12

_LONGEST_FORMULA = 120


def card(document: Document, section: Document) -> Card:
    level, proofs, legend = section["unit"], section["alternatives"], section["legend"]
    lines, formula = [], section["formula"]
    if formula is None:
        noun = NOUNS[level]
        lines.append(Line([f"No {noun} is needed." if proofs else "No proof was found."]))
    else:
        letters = {(unit["id"], *unit["facts"]): letter for letter, unit in legend.items()}

        def spelt(chosen: Document) -> str:
            names = (letters.get((u["id"], *u["facts"]), "?") for u in chosen["units"])
            return " and ".join(sorted(names))

        if len(formula) > _LONGEST_FORMULA:
            shown = (f"({spelt(proof)})" for proof in proofs[:MOST_LINES])
            formula = " or ".join([*shown, "…"] if len(proofs) > MOST_LINES else shown)
        items = [i for key, u in legend.items() for i in unit_items(document, level, [u], key)]
        ways = f"{counted(len(proofs), 'way')} to the answer, where:"
        lines.append(Line([ways], capped(items, _MOST_LETTERS)))
        breaks = "it" if len(proofs) == 1 else "them all"
        lines += [
            Line(
                [f"Removing {spelt(cut)} breaks {breaks}, and gives ", Said(cut["answer"]), "."],
                facts=cut["facts"],
            )
            for cut in section["cuts"][:MOST_LINES]
        ]
        lines += more(len(section["cuts"]), MOST_LINES, "cut")
    status = "exact" if section["exact"] else "may be incomplete"
    return Card("Every proof", status, lines, section["unexplored"], formula)
