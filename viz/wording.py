"""The words and numbers that the terminal and the page share."""

from collections.abc import Mapping, Sequence
from typing import Any

Document = Mapping[str, Any]
"""A saved explanation, or any part of one, as plain JSON."""

ROLES = {
    "aligned": "ranked high and used",
    "under-ranked": "used, but ranked low",
    "wasted": "ranked high, not used",
    "unused": "ranked low, not used",
}
LEVELS = {
    "edge": "edges",
    "node": "nodes",
    "path": "paths",
    "relation": "relations",
    "source": "sources",
}
STATUSES = {"exact": "exact", "estimated": "estimated", "cut_short": "cut short by the budget"}
MINIMALITY = {
    "minimum": "No smaller set does.",
    "1-minimal": "No single one can be spared.",
    "cut_short": "The budget ended first, so fewer may do.",
}
VALUES = {
    "log_probability": "the answer's log-probability",
    "similarity": "similarity to the original answer",
}
_POOR_FIT = 0.5
_SCORE_WARNINGS = {
    "memory": "The answer is from memory, so the scores show only how the facts move the "
    "model's confidence, not where the answer came from.",
    "abstained": "The scores show what moves the model to give no answer.",
    "unstable": "The answer does not repeat, so the scores may be noise.",
}


def number(value: float | None, digits: int = 2, *, signed: bool = False) -> str:
    """A figure, with a dash for unknown and never a negative zero."""
    if value is None:
        return "–"
    rounded = round(value, digits) or 0.0
    return f"{rounded:{'+' if signed and rounded else ''}.{digits}f}"


def counted(count: int, noun: str) -> str:
    """Such as "1 fact" or "1,200 tokens"."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def shorten(text: str, length: int) -> str:
    """One line of at most `length` characters."""
    line = " ".join(text.split())
    return line if len(line) <= length else line[: length - 1].rstrip() + "…"


def sentence(text: str) -> str:
    """A reason or a note, ending in a full stop."""
    text = text.strip()
    return text if text.rstrip("\"'”)").endswith((".", "!", "?", "…")) else text + "."


def fact_line(fact: Document, length: int = 120) -> str:
    """A fact on one line, with long text shortened."""
    if fact["kind"] == "passage":
        return f"“{shorten(fact['text'], length)}”"
    subject, predicate, value = (
        shorten(fact[part], length) for part in ("subject", "predicate", "object")
    )
    return f"{subject} --{predicate}--> {value}"


def source_line(fact: Document, length: int = 60) -> str:
    """A fact's first source document, and how many more it has. A long path keeps its end."""
    names = list(dict.fromkeys(source["document"] for source in fact["sources"]))
    if not names:
        return "–"
    name = shorten(names[0][::-1], length)[::-1] if "/" in names[0] else shorten(names[0], length)
    return f"{name} +{len(names) - 1}" if len(names) > 1 else name


def why_unknown(document: Document, name: str) -> str:
    """Why the field of this dotted name is null: its own reason, or else its parent's."""
    reasons = document.get("unknown", {})
    while name and name not in reasons:
        name = name.rpartition(".")[0]
    return sentence(reasons.get(name, "no reason was recorded"))


def why_no_warg(document: Document, level: str) -> str:
    """Why a level has no alignment."""
    reason = document["alignment"][level]["reason"]
    return sentence(reason) if reason else why_unknown(document, f"alignment.{level}.warg")


def score_warning(document: Document) -> str | None:
    """What must be said before any score, for verdicts that change what scores mean."""
    return _SCORE_WARNINGS.get(document["verdict"])


def why_no_proof(document: Document) -> str | None:
    """Why there is nothing to show of a proof, or None when there is something."""
    if document["necessary"] or document["sufficient"]:
        return None
    if document["sufficient"] is None:
        return why_unknown(document, "sufficient")
    return "The answer needs no fact, so it cannot be traced to the evidence."


def sufficient_heading(document: Document) -> str:
    """Such as "Enough on their own (2 of 20 facts)"."""
    size, total = len(document["sufficient"]), counted(len(document["evidence"]), "fact")
    return f"Enough on {'its' if size == 1 else 'their'} own ({size} of {total})"


def level_status(scores: Document) -> str:
    """How far a level's figures can be trusted."""
    status = STATUSES[scores["status"]]
    return f"{status}, from the fit to the edges" if scores["from_edge_fit"] else status


def fit_warning(scores: Document) -> str | None:
    """What to say when estimates rest on a fit that predicts badly."""
    if scores["status"] == "exact" or scores["quality"] is None or scores["quality"] >= _POOR_FIT:
        return None
    return "The fit behind these estimates is poor, so read them as rough. More budget may help."


def roles(document: Document, level: str) -> list[str | None]:
    """The role of each unit. Where alignment is undefined, roles mean nothing."""
    scores, defined = document["levels"][level], document["alignment"][level]["warg"] is not None
    return [unit["role"] if defined else None for unit in scores["units"]] if scores else []


def cautions(document: Document) -> list[str]:
    """What limits the proof itself."""
    proof, found = document["proof"], []
    if proof["regenerated_answer"] is not None:
        logged = proof["logged_answer"] or document["answer"]
        found.append(
            f"The logged answer {quoted(logged)} was not reproduced: "
            f"the model now says {quoted(proof['regenerated_answer'])}."
        )
    if proof["noise"] and proof["noise"]["changed"]:
        changed, repeats = proof["noise"]["changed"], proof["noise"]["repeats"]
        found.append(f"The same prompt gave another answer in {changed} of {repeats} repeats.")
    return found


def quoted(answer: str) -> str:
    """An answer in quotation marks, or a word for an empty one."""
    return f"“{shorten(answer, 400)}”" if answer.strip() else "nothing"


def citation_finding(citation: Document) -> str:
    """What checking a citation found."""
    if not citation["in_context"]:
        return "points to nothing in the prompt"
    if citation["influential"] is None:
        return "is in the prompt; its influence is not known"
    if citation["influential"]:
        return "is in the prompt, and the answer rests on it"
    return "is in the prompt, but the answer does not rest on it"


def cost_line(document: Document) -> str:
    """Calls, tokens and time."""
    cost, budget = document["cost"], document["setup"]["budget"]
    tokens = f"{counted(cost['tokens'], 'token')}, " if cost["tokens"] else ""
    return f"{cost['calls']:,} of {counted(budget, 'call')}, {tokens}{cost['seconds']:.1f} s"


def walking_order(document: Document, indices: Sequence[int]) -> list[int]:
    """Facts in the order one meets them when walking from the question's entities."""
    reached = {entity["id"] for entity in document.get("question_entities", [])}
    ends = {
        index: {document["evidence"][index][end] for end in ("subject_id", "object_id")}
        for index in indices
    }
    ordered = []
    while ends:
        step = next((index for index in ends if ends[index] & reached), next(iter(ends)))
        reached |= ends.pop(step)
        ordered.append(step)
    return ordered


def proof_facts(document: Document) -> list[int]:
    """The sufficient and the linking facts, in walking order."""
    return walking_order(document, (document["linking"] or []) + (document["sufficient"] or []))


def strongest(units: Sequence[Document]) -> list[Document]:
    """Units by the size of their influence, whichever its sign."""
    return sorted(units, key=lambda unit: -abs(unit["influence"]))
