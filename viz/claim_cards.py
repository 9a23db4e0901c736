"""What is said of one claim: its grounds, its way back through earlier calls, and its tests."""

from collections.abc import Iterator

from viz import citations, claims, steps
from viz.answer_markup import without_emphasis
from viz.cards import Card, Line, Said, fact_items
from viz.wording import Document, counted, quoted, sentence

_CONDITIONS = {"kept": "Facts kept", "removed": "Facts removed", "swapped": "Value changed"}
_BY_BASIS = {"computed": "Computed from", "inferred": "Judged to follow from"}


def claim_cards(document: Document, claim: Document) -> dict[str, Card]:
    """Each part that has something to say, by name, in the order of the page."""
    is_stated, path = claims.is_stated(claim), claim["path"]
    stating = _BY_BASIS.get(claim["basis"], "Stated by") if is_stated else "Only partly stated by"
    against = "Computed from" if claim["working"] else "Contradicted by"
    is_needed = claim["verdict"] == "undetermined" or claim["working"]
    causing = "Needs" if is_needed else "Caused by, but not stated in"
    parts = [Line(quotes=copies) for copies in claims.parts(claim)]
    cards = {
        "path": Card("Along the path", lines=[Line(path=path)] if path[1:] else []),
        "working": Card("Working", lines=list(_working(claim))),
        "stating": Card(stating, f"{len(parts)} together" if parts[1:] else "", parts),
        "against": Card(
            "Disputed by" if is_stated else against,
            lines=[Line(quotes=[e], warns=True) for e in claims.excerpts(claim, "contradicts")],
        ),
        # No source's name and no light on the graph: these words must never pass for a source.
        "nearest": Card(
            "Closest in the evidence, but not a source",
            lines=[Line([excerpt["text"]]) for excerpt in claims.excerpts(claim, "nearest")],
        ),
        "origin": Card("Back through earlier calls", lines=list(_way_back(document, claim))),
        "linking": _facts(document, "Also needs", claim["linking"]),
        "triggered": _facts(document, causing, claim["triggered_by"]),
        "tests": Card("Tests", lines=list(_tests(claim))),
        "runs": _runs(claim),
        "influence": _facts(
            document, "Facts that most raise the probability of these words", _influential(claim)
        ),
        "citations": Card("Its citations", lines=list(_citations(claim))),
    }
    return {name: card for name, card in cards.items() if card.lines}


def _facts(document: Document, title: str, indices: list[int]) -> Card:
    return Card(title, lines=[Line(items=fact_items(document, indices))] if indices else [])


def _working(claim: Document) -> Iterator[Line]:
    for step in claim["working"]:
        is_false = not claims.is_stated(claim)
        text = f"{step['text'].rstrip('.')}."
        yield Line([text], facts=step["facts"], code=step["query"], warns=is_false)


def _way_back(document: Document, claim: Document) -> Iterator[Line]:
    if origin := steps.origin_of(document, claim):
        yield from (Line([f"{lead}: ", Said(words)]) for lead, words in steps.way_back(origin))
        if ending := steps.why_no_original(origin):
            yield Line([ending], warns=True)


def _influential(claim: Document) -> list[int]:
    """The leading facts by influence. An invention gets none: they would pass for its source."""
    scores = (claim["influence"] or []) if claims.is_stated(claim) else []
    leading = sorted(range(len(scores)), key=lambda fact: -scores[fact])[:3]
    return [fact for fact in leading if scores[fact] > max(scores[leading[0]], 0) / 4]


def _citations(claim: Document) -> Iterator[Line]:
    for place, (kind, finding) in enumerate(citations.findings(claim).items()):
        yield Line([finding], warns=kind == "nothing" or (kind == "wrong" and not place))


def _tests(claim: Document) -> Iterator[Line]:
    """What changing the prompt showed, the most telling first."""
    if (test := claim["test"]) is None:
        return
    swaps: dict[bool, list[str]] = {True: [], False: []}
    for swap in test["swaps"]:
        swaps[swap["followed"]].append(_swap_finding(swap, test))
    # A supported claim's verdict rests on no run, so any run on the whole prompt will do.
    is_seen_whole = claim["verdict"] == "supported" and any(r["whole_prompt"] for r in test["runs"])
    note = None if test["whole_prompt"] or is_seen_whole else "Tested on a shortened prompt only."
    findings = dict.fromkeys([*swaps[True], *_counts(claim), *swaps[False]])
    yield from (Line([text], note=None if at else note) for at, text in enumerate(findings))


def _runs(claim: Document) -> Card:
    lines = []
    for run in claim["test"]["runs"] if claim["test"] else ():
        prompt = "whole prompt" if run["whole_prompt"] else "shortened prompt"
        outcome = "claim made" if run["made"] else "claim not made"
        said = [Said(_words_of(run))] if run["said"] else []
        lines.append(Line(said, note=f"{_CONDITIONS[run['condition']]}, {prompt}: {outcome}"))
    return Card(f"What the model said in {counted(len(lines), 'run')}", lines=lines)


def _words_of(run: Document) -> str:
    """What the model said of a claim in one run; empty if nothing."""
    return without_emphasis(run["said"] or "").strip()


def _swap_finding(swap: Document, test: Document) -> str:
    # Copies get different values, to tell which of them was read.
    copies = {other["fact"] for other in test["swaps"]}
    where = f" in fact {swap['fact'] + 1}" if len(copies) > 1 else ""
    start = f"With {quoted(swap['old'])} changed to {quoted(swap['new'])}{where}, the model"
    if not swap["followed"]:
        return f"{start} did not follow."
    said = (_words_of(run) for run in test["runs"] if run["condition"] == "swapped")
    words = next((text for text in said if swap["new"].casefold() in text.casefold()), None)
    if not words:
        return f"{start} made the claim with the new value."
    return sentence(f"{start} wrote {quoted(words)}")


def _counts(claim: Document) -> Iterator[str]:
    kept, removed = claim["test"]["with_facts"], claim["test"]["without_facts"]
    made = "Made in {} of {}".format
    these = " with these facts" if claim["facts"] or claim["triggered_by"] else ""
    if kept["runs"]:
        without = f", {removed['made']} of {removed['runs']} without" if removed["runs"] else ""
        yield f"{made(kept['made'], counted(kept['runs'], 'run'))}{these}{without}."
    elif removed["runs"]:
        yield f"{made(removed['made'], counted(removed['runs'], 'run'))} without these facts."
