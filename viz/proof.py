"""What is said of a proof, and of the answers that it compares."""

from collections.abc import Iterator
from typing import NamedTuple

from viz import warnings
from viz.cards import Card, Item, Line, Said, these
from viz.claims import main_statement, quote_of
from viz.wording import (
    MINIMALITY,
    Document,
    counted,
    fact_line,
    quoted,
    sentence,
    spoken,
    walking_order,
    why_unknown,
)

_HOP_OUTCOMES = {
    "followed": "",
    "ignored": " It did not follow the changed path, which leads to {}.",
    "unclear": " It is unclear whether it followed the changed path, which leads to {}.",
}


class ProofCards(NamedTuple):
    """`target` names the claim that was proved, where that is not the whole answer."""

    target: Card | None
    enough: list[Card]
    change: Card | None
    asides: list[Line]


def proof_cards(document: Document) -> ProofCards:
    """What is enough for the answer, what changes it, and what else was seen."""
    proof, asides = document["proof"], list(_asides(document))
    if proof["overlooked"]:
        title = "The model did not answer, although the prompt holds a likely answer"
        return ProofCards(None, [_sourced(document, title, proof["overlooked"])], None, asides)
    if not (document["sufficient"] or document["necessary"]):
        why = [Card("No proof", lines=[Line([_why_no_proof(document)])])]
        return ProofCards(None, why if proof["search"] == "whole_answer" else [], None, asides)
    main = main_statement(document) if _is_by_claim(document) else None
    target = Card("Proof of the main claim", lines=[Line([Said(main)])]) if main else None
    return ProofCards(target, list(_enough(document)), _change(document), asides)


def cautions(document: Document) -> list[str]:
    """What limits the proof itself."""
    proof, found = document["proof"], warnings.cautions(document)
    logged, again = proof["logged_answer"], proof["regenerated_answer"]
    if _is_by_claim(document):
        found += [] if again is None else [sentence(f"Asked again, it said {quoted(again, 160)}")]
    elif again is not None:
        found.append(
            f"The logged answer {quoted(logged or document['answer'])} was not reproduced: "
            f"the model now says {quoted(again)}."
        )
    elif _differs(document, logged):
        found.append(
            f"The logged answer {quoted(logged)} counts as the same as "
            f"{quoted(document['answer'])}, which the model now says."
        )
    if proof["noise"] and proof["noise"]["changed"]:
        changed, repeats = proof["noise"]["changed"], proof["noise"]["repeats"]
        found.append(f"The same prompt gave another answer in {changed} of {repeats} repeats.")
    return found


def _is_by_claim(document: Document) -> bool:
    return bool(document["proof"]["search"] == "by_claim")


def _why_no_proof(document: Document) -> str:
    if document["sufficient"] is None:
        return why_unknown(document, "sufficient")
    if document["proof"]["still_stated"]:
        return "The answer needs none of the listed facts."
    return "The answer needs no fact, so it cannot be traced to the evidence."


def _sourced(document: Document, title: str, facts: list[int], *more: Line) -> Card:
    return Card(title, lines=[Line(sourced=walking_order(document, facts)), *more])


def _enough(document: Document) -> Iterator[Card]:
    sufficient, proof = document["sufficient"], document["proof"]
    if sufficient is None:
        why = Line([why_unknown(document, "sufficient")])
        yield Card("No facts were shown to be enough", lines=[why])
    elif not sufficient:
        yield Card("No fact is needed", lines=[Line(["The model gives this answer without any."])])
    else:
        size, total = len(sufficient), counted(len(document["evidence"]), "fact")
        lines = _minimality(proof["sufficient_minimality"], size)
        if _differs(document, answer := proof["answer_with_sufficient"]):
            lines.append(_says(document, f"With only {these(size, 'edge')}", answer, is_same=True))
        title = f"Enough on {'its' if size == 1 else 'their'} own ({size} of {total})"
        yield _sourced(document, title, sufficient, *lines)
    if document["linking"]:
        yield _sourced(document, "Linked to the question by", document["linking"])


def _change(document: Document) -> Card | None:
    necessary, proof = document["necessary"], document["proof"]
    if necessary is None and _is_by_claim(document):
        return None
    if not necessary:
        why = why_unknown(document, "necessary") if necessary is None else None
        return Card("What would change the answer", lines=[Line([why or "No removal changed it."])])
    items = [quoting_item(document, index) for index in walking_order(document, necessary)]
    answer = proof["answer_without_necessary"]
    change: list[str | Said] = ["changes"] if answer is None else ["becomes ", Said(answer)]
    if len(items) == 1:
        line = Line(["Remove ", items[0], " and the answer ", *change, _stop(answer)])
    else:
        line = Line([f"Remove {these(len(items), 'edge')} and the answer ", *change, ":"], items)
    lines = [line, *_minimality(proof["necessary_minimality"], len(items))]
    return Card("What would change the answer", lines=lines)


def quoting_item(document: Document, index: int) -> Item:
    """A long text gives way to its sentence that bears on the answer."""
    fact, quote = document["evidence"][index], quote_of(document, index)
    return Item(fact_line(fact, 200 if quote else 120, quote), [index], {**fact, "quote": quote})


def _minimality(kind: str | None, size: int) -> list[Line]:
    is_told = kind == "cut_short" or (kind is not None and size > 1)
    return [Line(note=MINIMALITY[kind])] if kind and is_told else []


def _asides(document: Document) -> Iterator[Line]:
    proof = document["proof"]
    for test in proof["hop_tests"]:
        said = sentence(
            f"When a fact was changed to lead to {quoted(test['new'])} instead of "
            f"{quoted(test['old'])}, the model said {quoted(test['answer'])}"
        )
        outcome = _HOP_OUTCOMES[test["outcome"]].format(quoted(test["expected"]))
        yield Line([said + outcome], facts=[test["fact"]])
    if words := proof["still_stated"]:
        yield Line(["Outside the evidence, the prompt still states the answer: ", Said(words)])
    if (answer := proof["answer_without_facts"]) is not None:
        is_same = document["verdict"] == "memory" or document["sufficient"] == []
        yield _says(document, "With no facts at all", answer, is_same=is_same)


def _says(document: Document, given: str, answer: str, *, is_same: bool) -> Line:
    """Where a verdict rests on two texts being the same, both are shown."""
    start: list[str | Said] = [f"{given}, the model says ", Said(answer)]
    if not (is_same and _differs(document, answer)):
        return Line([*start, _stop(answer)])
    if _is_by_claim(document):
        return Line([*start, ", which counts as making that claim."])
    original = document["answer"]
    return Line([*start, ", which counts as the same as ", Said(original), _stop(original)])


def _stop(answer: str | None) -> str:
    """The full stop after a quoted answer, unless that ends in one."""
    said = quoted(answer or "", Said.LENGTH)
    return sentence(said)[len(said) :]


def _differs(document: Document, answer: str | None) -> bool:
    return answer is not None and spoken(answer).split() != spoken(document["answer"]).split()
