"""What the terminal and the page say of claims: their order, their quotes and their tests."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from viz.steps import place_of
from viz.wording import Document, adds_to_edge, fact_line, shorten, words_in


@dataclass(frozen=True)
class Kind:
    """One verdict of a claim. Its sign tells it from the others where colour cannot."""

    name: str
    sign: str
    meaning: str
    needs_attention: bool = True


KINDS = {
    "contradicted": Kind("contradicted", "×", "the evidence says otherwise"),
    "unsupported": Kind("unsupported", "!", "the evidence does not support it"),
    "undetermined": Kind("undetermined", "?", "the checker could not tell"),
    "memory": Kind("from memory", "M", "supported, but the model says it without those facts too"),
    "grounded": Kind("grounded", "✓✓", "supported, and the model needs those facts", False),
    "supported": Kind("supported", "✓", "the evidence supports it", False),
}
"""What needs attention comes first."""
_IN_SOURCE: dict[str | None, str] = {
    "stated": "In the source",
    "against_source": "But the source says",
}


def by_claim(document: Document) -> bool:
    """Whether the layout is a list of claims. How they were tested is in `proof.search`."""
    return main_statement(document) is not None


def main_statement(document: Document) -> str | None:
    """The claim that answers the question. None where the answer itself is that one claim."""
    claims = document["claims"]
    return max(claims, key=lambda claim: claim["main"])["statement"] if claims[1:] else None


def lone_claim(document: Document) -> Document | None:
    """A short answer's claim, where reading found something that the proof does not show."""
    if len(document["claims"]) != 1:
        return None
    claim: Document = document["claims"][0]
    if document["setup"]["generator"] is None or claim.get("warnings"):
        return claim
    if document["origins"] or claim["working"] or document["verdict"] == "unsupported":
        return claim
    unproved = claim["facts"] and not document["sufficient"]
    return claim if unproved or claim["triggered_by"] or excerpts(claim, "contradicts") else None


def asides(document: Document) -> list[Document]:
    """The words in sight that were taken for no claim, where the answer has claims too."""
    found = document["asides"] if document["claims"] else []
    return [aside for aside in found if aside["kind"] != "reasoning"]


def checked_by(document: Document) -> str | None:
    """Who read the answer, and how far to trust that."""
    setup = document["setup"]
    if document["claims"] and setup["checker_version"] == 1:
        return (
            "An earlier checker read this answer. It was often wrong on graphs: explain it again."
        )
    if not (checker := setup["checker"]):
        return None
    who = "the local checker" if checker["kind"] == "local" else f"the chat model {checker['name']}"
    return f"Read by {who}. {checker['reliability'] or ''}".strip()


def adds_words(fact: Document, text: str) -> bool:
    """Whether a text of an edge says more than its labels, however those are spaced."""
    labels = f"{fact['subject']} {fact['predicate']} {fact['object']}".casefold()
    return adds_to_edge(fact, text) and sum(word not in labels for word in words_in(text)) > 1


def is_quotable(fact: Document, excerpt: Document) -> bool:
    """Whether these words may stand in quotation marks beside the name of the fact's document.

    Our wording of a triple may not. Nor may what a model wrote when it built the graph.
    """
    if fact["kind"] == "passage" or excerpt["text"] == (excerpt["source"] or {}).get("passage"):
        return True
    if not fact["sources"]:
        return fact["kind"] == "description" or adds_words(fact, excerpt["text"])
    return False


def unquoted(fact: Document, excerpt: Document) -> str:
    """An excerpt that is not its document's own words, as the fact that it is."""
    words = f" ({shorten(excerpt['text'], 400)})" if adds_words(fact, excerpt["text"]) else ""
    return fact_line(fact, 400, excerpt["text"]) + words


def needs_attention(claim: Document) -> bool:
    """A warning weighs as much as a want of support."""
    return KINDS[claim["verdict"]].needs_attention or bool(claim.get("warnings"))


def tally(claims: Sequence[Document]) -> dict[str, int]:
    """How many claims have each verdict."""
    counts = Counter(claim["verdict"] for claim in claims)
    return {verdict: counts[verdict] for verdict in KINDS if counts[verdict]}


def tally_line(claims: Sequence[Document]) -> str:
    """Such as "1 unsupported, 8 grounded"."""
    return ", ".join(f"{count} {KINDS[verdict].name}" for verdict, count in tally(claims).items())


def ordered(document: Document, *, attention: bool) -> list[int]:
    """The claims that need attention, the worst first; or the others, main and disputed first."""
    claims, order = document["claims"], list(KINDS)
    chosen = [i for i, c in enumerate(claims) if needs_attention(c) == attention]
    if attention:
        return sorted(
            chosen,
            key=lambda i: (
                min(
                    order.index(claims[i]["verdict"]),
                    1 if claims[i].get("warnings") else len(order),
                ),
                i,
            ),
        )

    def place(index: int) -> tuple[bool, bool, int]:
        claim = claims[index]
        return not claim["main"], not excerpts(claim, "contradicts"), order.index(claim["verdict"])

    return sorted(chosen, key=place)


def excerpts(claim: Document, stance: str) -> list[Document]:
    """A claim's excerpts of one stance. Its quotes stand in where it has none."""
    found = [excerpt for excerpt in claim["excerpts"] if excerpt["stance"] == stance]
    if found or stance != ("contradicts" if claim["verdict"] == "contradicted" else "states"):
        return found
    quotes = enumerate(zip(claim["facts"], claim["quotes"], strict=False))
    return [
        {"fact": fact, "text": text, "stance": stance, "part": part, "source": None}
        for part, (fact, text) in quotes
    ]


def parts(claim: Document) -> list[list[Document]]:
    """The excerpts that state a claim, with copies of each other together."""
    groups: dict[int, list[Document]] = {}
    for excerpt in excerpts(claim, "states"):
        groups.setdefault(excerpt["part"], []).append(excerpt)
    return list(groups.values())


def is_stated(claim: Document) -> bool:
    """Whether the evidence states the whole claim."""
    return claim["verdict"] in ("grounded", "supported", "memory")


def subgraph(claim: Document) -> list[int]:
    """The facts that state or contradict a claim, and lead to those. Never the merely nearest."""
    bearing = (e["fact"] for e in claim["excerpts"] if e["stance"] != "nearest")
    return list(dict.fromkeys([*claim["path"], *claim["facts"], *bearing, *claim["linking"]]))


def claims_by_fact(document: Document) -> Counter[int]:
    """For each fact, how many claims have it in their subgraph."""
    return Counter(fact for claim in document["claims"] for fact in subgraph(claim))


def quote_of(document: Document, fact: int) -> str | None:
    """The sentences that bear on the answer, to show in place of a long fact's opening."""
    found = (
        excerpt["text"]
        for stance in ("contradicts", "states")
        for claim in sorted(document["claims"], key=lambda claim: not claim["main"])
        for excerpt in excerpts(claim, stance)
        if excerpt["fact"] == fact
    )
    return " … ".join(dict.fromkeys(found)) or None


def source_of(document: Document, excerpt: Document) -> str | None:
    """The document that an excerpt came from, and the place in it."""
    if place := place_of(document, excerpt["fact"]):
        return place
    source = excerpt["source"] or next(iter(document["evidence"][excerpt["fact"]]["sources"]), None)
    if source is None or not source["document"]:
        return None
    return ", ".join(filter(None, (source["document"], source["locator"])))


def passage_of(excerpt: Document) -> tuple[str, str] | None:
    """The sentence of the source passage after its lead-in, unless it is the excerpt over again."""
    passage: str | None = excerpt["source"] and excerpt["source"]["passage"]
    if not passage or passage.split() == excerpt["text"].split():
        return None
    return _IN_SOURCE.get(excerpt.get("in_source"), "Closest in the source"), passage


def passage_sentence(document: Document, fact: int) -> tuple[str, bool] | None:
    """The sentence of a fact's source that bears on it, and whether it was read as stating it."""
    stating = (excerpt for claim in document["claims"] for excerpt in excerpts(claim, "states"))
    own = (e for e in stating if e["fact"] == fact and passage_of(e))
    return next(((e["source"]["passage"], e.get("in_source") == "stated") for e in own), None)
