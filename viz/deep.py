"""The cards of a document's analyses, each made by the module of `viz.analyses` with its name."""

from dataclasses import replace
from importlib import import_module
from pkgutil import iter_modules

from viz import analyses
from viz.cards import Card, Line, Said
from viz.wording import Document

_VIEWS = {module.name for module in iter_modules(analyses.__path__)}


def cards(document: Document) -> dict[str, Card]:
    """A card for each analysis that the document holds, in its order."""
    return {name: _card(document, name) for name in document if name in _VIEWS and document[name]}


def _card(document: Document, name: str) -> Card:
    index = document["analysed_claims"].get(name)
    answer = document["answer"] if index is None else document["claims"][index]["statement"]
    view = import_module(f"viz.analyses.{name}")
    card: Card = view.card({**document, "answer": answer}, document[name])
    lead = [] if index is None else [Line(["For the claim ", Said(answer)])]
    return replace(card, lines=[*lead, *card.lines])


def not_run(document: Document) -> dict[str, list[str]]:
    """At depth deep, the analyses that gave nothing, by the reason."""
    reasons: dict[str, list[str]] = {}
    for name in document if document["setup"]["depth"] == "deep" else ():
        if name in _VIEWS - {"repair"} and not document[name] and name in document["unknown"]:
            reasons.setdefault(document["unknown"][name], []).append(name)
    return reasons
