"""What the terminal and the page say of claims: their order, their quotes and their tests."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from viz.answer_markup import without_emphasis
from viz.steps import place_of
from viz.wording import Document, adds_to_edge, counted, quoted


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
    "memory": Kind("from memory", "M", "supported, but made without those facts too"),
    "grounded": Kind("grounded", "✓✓", "supported, and the model needs those facts", False),
    "supported": Kind("supported", "✓", "the evidence supports it", False),
}
"""What needs attention comes first."""

CONDITIONS = {"kept": "Facts kept", "removed": "Facts removed", "swapped": "Value changed"}
SMALL_PROMPT = "Seen only on a small prompt, which held just the facts behind the claims."


def is_small_prompt_only(claim: Document) -> bool:
    """Whether its verdict may not hold among all the evidence. A supported claim's needs no run."""
    test = claim["test"]
    is_seen_whole = claim["verdict"] == "supported" and any(r["whole_prompt"] for r in test["runs"])
    return not (test["whole_prompt"] or is_seen_whole)


def by_claim(document: Document) -> bool:
    """Whether the answer is shown claim by claim, rather than with one proof."""
    return len(document["claims"]) > 1


def lone_claim(document: Document) -> Document | None:
    """A short answer's claim, where reading found something that the proof does not show."""
    if len(document["claims"]) != 1:
        return None
    claim: Document = document["claims"][0]
    if document["setup"]["generator"] is None:
        return claim
    if document.get("origins") or claim.get("working") or document["verdict"] == "unsupported":
        return claim
    unproved = claim["facts"] and not document["sufficient"]
    return claim if unproved or claim["triggered_by"] or excerpts(claim, "contradicts") else None


def asides(document: Document) -> list[Document]:
    """The words in sight that were taken for no claim, where the answer has claims too."""
    found = document.get("asides", []) if document["claims"] else []
    return [aside for aside in found if aside["kind"] != "reasoning"]


def checked_by(document: Document) -> str | None:
    """Who read the answer, and how far to trust that."""
    setup = document["setup"]
    if document["claims"] and setup.get("checker_version", 1) == 1:
        return (
            "An earlier checker read this answer. It was often wrong on graphs: explain it again."
        )
    if not (checker := setup["checker"]):
        return None
    who = "the local checker" if checker["kind"] == "local" else f"the chat model {checker['name']}"
    return f"Read by {who}. {checker.get('reliability') or ''}".strip()


def heading_of_facts(claim: Document) -> str:
    """What stands over the facts that support a claim."""
    if not is_stated(claim):
        return "Only part of it is stated"
    plain = "Stated by" if len(parts(claim)) == 1 else "Stated together by"
    by_basis = {"computed": "Computed from", "inferred": "Judged to follow from"}
    return by_basis.get(claim.get("basis") or "", plain)


def is_bare_edge(fact: Document, excerpt: Document) -> bool:
    """Whether an excerpt is only our wording of an edge, which must not pass for a quote."""
    is_edge, text = fact["kind"] not in ("passage", "description"), excerpt["text"]
    return is_edge and text.rstrip(".") not in fact["text"] and not adds_to_edge(fact, text)


def working_line(claim: Document) -> str:
    """All that was computed for a claim, on one line."""
    return " ".join(f"{step['text'].rstrip('.')}." for step in claim.get("working", []))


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
    chosen = [i for i, c in enumerate(claims) if KINDS[c["verdict"]].needs_attention == attention]
    if attention:
        return sorted(chosen, key=lambda i: (order.index(claims[i]["verdict"]), i))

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


def most_influential(claim: Document) -> list[int]:
    """The leading facts by influence. An invention gets none: they would pass for its source."""
    scores = (claim.get("influence") or []) if is_stated(claim) else []
    leading = sorted(range(len(scores)), key=lambda fact: -scores[fact])[:3]
    return [fact for fact in leading if scores[fact] > max(scores[leading[0]], 0) / 4]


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


def passage_of(excerpt: Document) -> str | None:
    """The sentence of the source passage, where it is not the excerpt over again."""
    passage: str | None = excerpt["source"] and excerpt["source"]["passage"]
    return passage if passage and passage.split() != excerpt["text"].split() else None


def passage_sentence(document: Document, fact: int) -> str | None:
    """The sentence of a fact's source passage that states a claim."""
    stating = (excerpt for claim in document["claims"] for excerpt in excerpts(claim, "states"))
    return next(filter(None, (passage_of(e) for e in stating if e["fact"] == fact)), None)


def tests(claim: Document) -> list[str]:
    """What changing the prompt showed, the most telling first."""
    test = claim["test"]
    if test is None:
        return []
    swaps: dict[bool, list[str]] = {True: [], False: []}
    for swap in test["swaps"]:
        swaps[swap["followed"]].append(_swap_finding(swap, test))
    return list(dict.fromkeys([*swaps[True], *_counts(claim), *swaps[False]]))


def words_of(run: Document) -> str:
    """What the model said of a claim in one run; empty if nothing."""
    return without_emphasis(run["said"] or "").strip()


def _swap_finding(swap: Document, test: Document) -> str:
    # Copies get different values, to tell which of them was read.
    copies = {other["fact"] for other in test["swaps"]}
    where = f" in fact {swap['fact'] + 1}" if len(copies) > 1 else ""
    start = f"With {quoted(swap['old'])} changed to {quoted(swap['new'])}{where}, the model"
    if not swap["followed"]:
        return f"{start} did not follow."
    said = (words_of(run) for run in test["runs"] if run["condition"] == "swapped")
    words = next((text for text in said if swap["new"].casefold() in text.casefold()), None)
    if not words:
        return f"{start} made the claim with the new value."
    return f"{start} wrote {quoted(words)}" + "." * (words[-1] not in ".!?")


def _counts(claim: Document) -> Iterator[str]:
    kept, removed = claim["test"]["with_facts"], claim["test"]["without_facts"]
    made = "Made in {} of {}".format
    these = " with these facts" if claim["facts"] or claim["triggered_by"] else ""
    if kept["runs"]:
        without = f", {removed['made']} of {removed['runs']} without" if removed["runs"] else ""
        yield f"{made(kept['made'], counted(kept['runs'], 'run'))}{these}{without}."
    elif removed["runs"]:
        yield f"{made(removed['made'], counted(removed['runs'], 'run'))} without these facts."
