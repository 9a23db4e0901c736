"""What is said of answers that moved, in a comparison of two audits or in an impact."""

from collections.abc import Iterator, Mapping, Sequence

from viz.audit_wording import STAGES
from viz.cards import Card, Item, Line, Side, capped
from viz.wording import Document, counted, plain, prose, shorten

Groups = dict[str, list[Card]]
"""The cards of the answers under each heading, the worst news first."""

COMPARED = {"broken": "Broken", "fixed": "Fixed", "changed": "Other main claim"}
_LOST_CLAIM = {None: "loses its support", False: "no longer made", True: "still made, unsupported"}


def compared_moves(comparison: Document, names: Sequence[str] = ("A", "B")) -> Groups:
    """Each question that was broken, fixed or otherwise changed."""
    return {
        heading: [_compared(pair, names) for pair in comparison[name]]
        for name, heading in COMPARED.items()
        if comparison[name]
    }


def comparison_notes(comparison: Document) -> Iterator[str]:
    """What differs between the audits besides their answers."""
    if any(unpaired := (comparison["only_before"], comparison["only_after"])):
        yield "Questions that only one audit completed: {} in A and {} in B.".format(*unpaired)
    for name, (old, new) in comparison["settings"].items():
        yield f"The setting {name} was {shorten(str(old), 60)}, and is now {shorten(str(new), 60)}."


def impact_moves(impact: Document, drawn: Mapping[str, int] | None = None) -> Groups:
    """Each answer that moved, under one heading. `drawn` gives a fact's place in the graph."""
    headings = {
        "broken": "Broken",
        "fixed": "Fixed",
        "changed": "Otherwise changed" if impact["fixed"] or impact["broken"] else "Changed",
        "untested": "Untested",
        "lost_side_claims": "Only side claims lose their support",
    }
    waiting = {question["id"]: question for question in impact["questions"]}
    groups = {
        heading: [_replayed(waiting.pop(i), drawn or {}) for i in impact[name] if i in waiting]
        for name, heading in headings.items()
    }
    return {heading: cards for heading, cards in groups.items() if cards}


def impact_title(impact: Document) -> str:
    """The change that was tried."""
    change = impact["change"]
    facts = ("{} --{}--> {}".format(*triple) for triple in change["without_facts"])
    gone = ", ".join([*change["without_sources"], *facts])
    made = [f"the graph {change['graph']}"] if change["graph"] else []
    for key, noun in (("merges", "merge"), ("reversed_facts", "reversed edge")):
        made += [counted(len(change[key]), noun)] if change.get(key) else []
    if made:
        return f"With {' and '.join(made)}" + (f", without {gone}" if gone else "")
    return f"Without {gone}" if gone else "Retrieved again"


def impact_counts(impact: Document) -> str:
    """How many answers were touched, and what became of them."""
    changed, unchanged, untested = (len(impact[k]) for k in ("changed", "unchanged", "untested"))
    answers = counted(changed + unchanged + untested, "answer")
    touched = f"The change touches the evidence of {impact['touched']:,} of {answers}."
    if not impact["touched"]:
        return touched
    if not impact["asked_model"]:
        kept = impact["touched"] - untested
        return f"{touched} Of those, {untested:,} untested and {kept:,} still supported."
    moves = f"{len(impact['fixed']):,} fixed, {len(impact['broken']):,} broken"
    same = impact["touched"] - changed - untested
    rest = f"{same:,} unchanged, {untested:,} untested"
    return f"{touched} Of those, {changed:,} changed ({moves}), {rest}."


def _compared(pair: Document, names: Sequence[str]) -> Card:
    note = None
    if pair["before"]["answer"] == pair["after"]["answer"]:
        note = "The answer is the same. Its gold answers, or their judging, differ."
    elif not pair["facts_gone"] and not pair["facts_new"]:
        note = "Both prompts hold the same facts."
    items = [
        *_facts("fact removed", "red", pair["facts_gone"], {}),
        *_facts("fact added", "green", pair["facts_new"], {}),
        *_claims("claim removed", "grey", pair["claims_gone"]),
        *_claims("claim added", "blue", pair["claims_new"]),
    ]
    answers = zip(names, (pair["before"], pair["after"]), strict=True)
    sides = [_side(name, said, said["key"]) for name, said in answers]
    return _card(pair, pair["id"], sides, Line(items=items, note=note))


def _replayed(question: Document, drawn: Mapping[str, int]) -> Card:
    lost = (
        Item(shorten(c["claim"], 240), mark="side claim", note=_LOST_CLAIM[c["still_made"]])
        for c in question["lost_claims"]
    )
    items = [
        *(item._replace(tone="orange") for item in lost),
        *_facts("fact removed", "red", question["removed"], drawn),
        *_facts("fact added", "green", question["added"], drawn),
    ]
    sides = [_side("Before", question["before"], question["key"])]
    sides += [_side("After", question["after"])] if question["after"] else []
    gold = shorten(" or ".join(question["gold_answers"]), 80)
    note = None if question["outcome"] == "changed" else question["reason"]
    name = f"{shorten(question['id'], 40)}, expected {gold}" if gold else question["id"]
    return _card(question, name, sides, Line(items=items, note=note))


def _card(question: Document, name: str, sides: list[Side], line: Line) -> Card:
    return Card(shorten(question["question"], 300), shorten(name, 140), [line], sides=sides)


def _side(name: str, said: Document, key: str | None = None) -> Side:
    correct, stage, verdict = said["correct"], said.get("stage"), said.get("verdict")
    if correct is False:
        standing = f"wrong: {STAGES[stage].lower()}" if stage else "wrong"
    else:
        standing = ", ".join(filter(None, ("correct" if correct else None, verdict)))
    whole = said["answer"] if said["answer"] != said["main_claim"] else ""
    return Side(name, plain(said["main_claim"] or "") or "nothing", whole, standing, correct, key)


def _facts(
    mark: str, tone: str, facts: Sequence[Document], drawn: Mapping[str, int]
) -> Sequence[Item]:
    items = []
    for fact in facts:
        about = [shorten(", ".join(fact["sources"]), 80), "main claim" * fact.get("main", False)]
        place = [drawn[fact["text"]]] if fact["text"] in drawn else []
        note = "; ".join(filter(None, about))
        items.append(Item(shorten(prose(fact["text"]), 240), place, None, mark, note, tone))
    return capped(items, 3)


def _claims(mark: str, tone: str, claims: Sequence[Document]) -> Sequence[Item]:
    each = (Item(shorten(c["claim"], 240), (), None, mark, c["verdict"], tone) for c in claims)
    return capped(list(each), 3)
