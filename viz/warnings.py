"""What is said of a warning on a claim, and of a finding on a graph."""

from collections.abc import Sequence

from viz.cards import Card, Item, Line, Quote, fact_items
from viz.claims import adds_words
from viz.wording import Document, counted, short_name, shorten

NAMES = {
    "source_missing": "Source is gone",
    "against_source": "Against its source",
    "not_in_source": "Not in its source",
    "expired": "Expired",
    "merged_entity": "Merged entity",
    "conflict": "Conflict",
    "duplicate_entity": "Duplicate entity",
    "empty_result": "Empty result",
    "row_limit": "Row limit",
    "query_mismatch": "Query does not match",
}
_STAGES = {"extraction": "came in at extraction", "summary": "came in with the summary"}
_NOT_SEEN = "The log holds no context. This evidence is from the graph, and not what the model saw."


def warning_card(warning: Document, facts: Sequence[Item]) -> Card:
    """What was seen, then the way to it: the facts, their source's words, and the query."""
    lines = [Line([warning["text"]], warns=True, code=warning.get("query"))]
    lines += [Line(items=facts)] if facts else []
    for source in warning["quotes"]:
        lines.append(Line([f"{short_name(source['document'], 48)}: ", Quote(source["passage"])]))
    return Card(NAMES[warning["kind"]], _STAGES.get(warning["stage"], ""), lines)


def warning_cards(document: Document, claim: Document) -> list[Card]:
    """One card for each of a claim's warnings."""
    return [
        warning_card(warning, [with_words(item) for item in fact_items(document, warning["facts"])])
        for warning in claim.get("warnings") or ()
    ]


def names_of(claim: Document) -> str:
    """Such as "expired, conflict"; empty with no warning."""
    return ", ".join(dict.fromkeys(NAMES[w["kind"]].lower() for w in claim.get("warnings") or ()))


def has_no_context(document: Document) -> bool:
    """Only then do we retrieve for an answer that we did not generate."""
    return document["setup"]["generator"] is None and document["setup"]["top_k"] is not None


def cautions(document: Document) -> list[str]:
    """What must stand beside the verdict, lest the verdict be trusted alone."""
    claims, found = document["claims"], [_NOT_SEEN] * has_no_context(document)
    for warning in document.get("warnings") or ():
        query = f" The query: {shorten(warning['query'], 400)}" if warning["query"] else ""
        found.append(f"Warning: {warning['text']}{query}")
    kinds = dict.fromkeys(name for claim in claims for name in names_of(claim).split(", ") if name)
    if warned := sum(bool(claim.get("warnings")) for claim in claims):
        which = f"{warned} of the {counted(len(claims), 'claim')}" if claims[1:] else "this answer"
        found.append(f"Warning on {which}: {', '.join(kinds)}.")
    return found


def with_words(item: Item) -> Item:
    """An edge whose sentence says more than its labels is shown by that sentence too."""
    fact = item.fact
    return (
        item._replace(note=shorten(fact["text"], 300))
        if fact and adds_words(fact, fact["text"])
        else item
    )
