"""What is said of the facts that a long answer needs, and of what it became without some."""

from collections.abc import Iterator, Sequence

from viz.cards import Card, Item, Line, Said, capped, percent
from viz.proof import quoting_item
from viz.wording import Document, counted, plain, quoted, shorten, why_unknown

_MOST_LISTED = 8
_SHORTENED = "These runs had a shortened prompt, with only the facts behind the claims."


def is_measured(document: Document) -> bool:
    """Whether tests looked for what each claim needs."""
    edges = document["levels"]["edge"]
    return bool(edges and any(unit["derived"] for unit in edges["units"]))


def needed_facts(document: Document) -> list[int]:
    """The minimal context, or without one, the facts that some claim was seen to need."""
    minimal, evidence = document["minimal_context"], document["evidence"]
    credited = [index for index, fact in enumerate(evidence) if fact["reliance"]]
    is_smaller = minimal and len(minimal["facts"]) < len(evidence)
    return list(minimal["facts"]) if is_smaller else credited


def minimal_card(document: Document) -> Card:
    """How little of the prompt was enough, and what that does not cover."""
    minimal, claims = document["minimal_context"], len(document["claims"])
    if minimal is None:
        return Card("No minimal context", lines=[Line([why_unknown(document, "minimal_context")])])
    back, total = len(minimal["claims"]), counted(len(document["evidence"]), "fact")
    which = "every claim" if back == claims else f"{back} of the {claims} claims"
    said = f"With only these facts, the model made {which} again."
    if len(minimal["facts"]) == len(document["evidence"]):
        said = f"The model made {which} again, but no shorter prompt was seen to give them."
    rest = " The rest never came back, so the scores leave them out." * (back < claims)
    facts = sorted(
        needed_facts(document), key=lambda i: -(document["evidence"][i]["reliance"] or 0)
    )
    items = capped([quoting_item(document, index) for index in facts], _MOST_LISTED)
    lines = [Line([said + rest], items, facts=minimal["facts"], share=minimal["share"])]
    if "evidence.reliance" in document["unknown"]:
        lines.append(Line(note=why_unknown(document, "evidence.reliance")))
    size = f"{len(minimal['facts'])} of {total}, {percent(minimal['share'])} of the prompt"
    return Card(f"Minimal context: {size}", lines=lines)


def removal_cards(document: Document) -> Iterator[Card]:
    """The runs without a row, and those without a node or a path."""
    groups = {
        "Does the model compute its numbers?": (document["row_tests"], _row),
        "The answer without its leading nodes and paths": (document["removals"], _removal),
    }
    for title, (runs, line_of) in groups.items():
        if runs:
            lines = [line_of(document, run) for run in runs]
            yield Card(title, lines=lines, unexplored=caution(runs))


def brief_lines(document: Document) -> list[Line]:
    """The first node, the first path, and the most telling row."""
    firsts = {removal["level"]: removal for removal in reversed(document["removals"])}
    tests = [test for test in document["row_tests"] if test["outcome"] != "unclear"]
    tests.sort(key=lambda test: test["outcome"] != "kept")
    removals = [_removal(document, firsts[level]) for level in sorted(firsts)]
    return [*removals, *(_row(document, test) for test in tests[:1])]


def caution(runs: Sequence[Document]) -> str | None:
    """What must be said of runs that did not have the whole prompt."""
    return None if all(run["whole_prompt"] for run in runs) else _SHORTENED


def removed_units(document: Document, level: str) -> dict[str, str]:
    """By id, what came of really removing a unit."""
    return {r["id"]: _outcome(r) for r in document["removals"] if r["level"] == level}


def _outcome(removal: Document) -> str:
    lost = removal["lost"]
    return f"{counted(len(lost), 'claim')} went" if lost else "no claim was seen to go"


def _removal(document: Document, removal: Document) -> Line:
    unit, claims = Item(shorten(removal["label"], 110), removal["facts"]), document["claims"]
    words: list[str | Item] = [f"Without the {removal['level']} ", unit, f", {_outcome(removal)}."]
    if removal is not next(r for r in document["removals"] if r["entry"] == removal["entry"]):
        return Line(words, note="It removes the same facts as a run above.")
    return Line(
        words,
        [Item(shorten(plain(claims[at]["text"]), 160), mark="lost") for at in removal["lost"]],
        f"The answer became {quoted(removal['answer'], 320)}",
    )


def _row(document: Document, test: Document) -> Line:
    old = Said(document["claims"][test["claim"]]["text"])
    outcomes: dict[str, list[str | Said]] = {
        "followed": ["Computed: without one row, ", old, " became ", Said(test["said"] or "")],
        "kept": ["Not computed from the rows: without one of them, the model still said ", old],
        "unclear": ["Unclear: without one row, no new result was found in place of ", old],
    }
    row = [quoting_item(document, test["fact"])._replace(mark="removed")]
    return Line(outcomes[test["outcome"]], row, warns=test["outcome"] == "kept")
