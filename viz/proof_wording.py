"""What the terminal and the page say of a proof, and of the answers that it compares."""

from viz.claims import by_claim
from viz.wording import Document, counted, quoted, sentence, spoken, why_unknown

OVERLOOKED = "The model did not answer, although the prompt holds a likely answer"
STILL_STATED = "Outside the evidence, the prompt still states the answer"
_HOP_OUTCOMES = {
    "followed": "",
    "ignored": " It did not follow the changed path, which leads to {}.",
    "unclear": " It is unclear whether it followed the changed path, which leads to {}.",
}


def has_proof_section(document: Document) -> bool:
    """Reading seeks no proof, and an answer of several claims needs none."""
    if document["sufficient"] or document["necessary"]:
        return True
    return not by_claim(document) and document["setup"]["generator"] is not None


def why_no_proof(document: Document) -> str | None:
    """Why there is nothing to show of a proof, or None when there is something."""
    if document["necessary"] or document["sufficient"]:
        return None
    if document["sufficient"] is None:
        return why_unknown(document, "sufficient")
    if document["proof"]["still_stated"]:
        return "The answer needs none of the listed facts."
    return "The answer needs no fact, so it cannot be traced to the evidence."


def sufficient_heading(document: Document) -> str:
    """Such as "Enough on their own (2 of 20 facts)"."""
    size, total = len(document["sufficient"]), counted(len(document["evidence"]), "fact")
    return f"Enough on {'its' if size == 1 else 'their'} own ({size} of {total})"


def main_claim(document: Document) -> str | None:
    """What the proof is of, where that is not the whole answer."""
    main = (claim["statement"] for claim in document["claims"] if claim["main"])
    return next(main, None) if by_claim(document) else None


def cautions(document: Document) -> list[str]:
    """What limits the proof itself."""
    proof, found = document["proof"], []
    logged, again = proof["logged_answer"], proof["regenerated_answer"]
    if by_claim(document):
        found += [] if again is None else [sentence(f"Asked again, it said {quoted(again, 160)}")]
    elif again is not None:
        found.append(
            f"The logged answer {quoted(logged or document['answer'])} was not reproduced: "
            f"the model now says {quoted(again)}."
        )
    elif _differs(document, logged):
        found.append(
            f"The logged answer {quoted(logged)} was taken for the same as "
            f"{quoted(document['answer'])}, which the model now says."
        )
    if proof["noise"] and proof["noise"]["changed"]:
        changed, repeats = proof["noise"]["changed"], proof["noise"]["repeats"]
        found.append(f"The same prompt gave another answer in {changed} of {repeats} repeats.")
    return found


def with_sufficient(document: Document) -> str | None:
    """What the sufficient facts gave, if it was taken for the answer in other words."""
    answer = document["proof"]["answer_with_sufficient"]
    if not document["sufficient"] or not _differs(document, answer):
        return None
    these = "the sufficient fact" + "s" * (len(document["sufficient"]) > 1)
    return f"With only {these}, the model says {_taken(document, answer)}"


def without_facts(document: Document) -> str | None:
    """What no facts gave. A verdict of memory rests on that being the same answer."""
    answer = document["proof"]["answer_without_facts"]
    if answer is None:
        return None
    same = document["verdict"] == "memory" or document["sufficient"] == []
    said = _taken(document, answer) if same and _differs(document, answer) else quoted(answer)
    return sentence(f"With no facts at all, the model says {said}")


def hop_finding(test: Document) -> str:
    """What the model said when a hop of the path led elsewhere."""
    return sentence(
        f"With the hop pointed at {quoted(test['new'])} in place of {quoted(test['old'])}, "
        f"the model said {quoted(test['answer'])}"
    ) + _HOP_OUTCOMES[test["outcome"]].format(quoted(test["expected"]))


def _differs(document: Document, answer: str | None) -> bool:
    return answer is not None and spoken(answer).split() != spoken(document["answer"]).split()


def _taken(document: Document, answer: str) -> str:
    if by_claim(document):
        return f"{quoted(answer, 160)}, which was taken to make that claim."
    return sentence(
        f"{quoted(answer)}, which was taken for the same as {quoted(document['answer'])}"
    )
