"""Findings on wrong answers: the sources behind them, and the stages that lost the rest."""

import math
from collections.abc import Iterator, Sequence

from kg_explain.audits.advice import WRONG, Controls, Finding
from kg_explain.audits.row import Row
from kg_explain.audits.shapes import Suspect
from viz.audit_wording import as_said
from viz.wording import counted

_PROOFS_KEPT = 0.95
_NAMED = 3


def by_suspect(suspects: Sequence[Suspect]) -> Iterator[Finding]:
    """Each names the document, quotes it, and gives the command that tests it."""
    for suspect in suspects:
        source, fact = suspect["source"], suspect["facts"][0]
        counts = "{faults} of the {answers}".format_map(suspect)
        others = "{other_faults} of {other_answers}".format_map(suspect)
        if suspect["basis"] == "wrong_answers":
            title = f"{source} is behind {counted(suspect['faults'], 'wrong answer')}"
            said = [
                f"{counts} answers that rest on it are wrong, compared with {others} other answers."
            ]
            if denied := suspect["correct_answers_denied"]:
                said.append(f"It also contradicts {counted(denied, 'correct answer')}.")
            advice = "Check what it says, and correct or remove it."
        else:
            title = f"Other sources contradict {source} on {suspect['faults']} answers"
            said = [
                f"{counts} answers that it bears on are disputed, compared with {others} others."
            ]
            advice = "With no gold answers, only you can tell which side is right."
        said.append(f"It {as_said(fact)}")
        said += [f"But {denial['source']} {as_said(denial)}" for denial in fact["denials"][:1]]
        if copies := [copy["source"] for copy in suspect["copies"]]:
            said.append(f"It is repeated in {_first_names(copies)}.")
        if twins := suspect["inseparable_from"]:
            said.append(f"From these answers alone, the cause could also be {_first_names(twins)}.")
        advice += " To see what changes without it:"
        ids, command = suspect["questions"], suspect["command"]
        yield Finding(WRONG, title, " ".join(said), advice, ids, command=command)


def _first_names(names: Sequence[str]) -> str:
    more = f" and {len(names) - _NAMED} more" if len(names) > _NAMED else ""
    return ", ".join(names[:_NAMED]) + more


def by_stage(rows: Sequence[Row], blamed: set[str], controls: Controls) -> Iterator[Finding]:
    """For the wrong answers that no suspect accounts for."""
    wrong = [row for row in rows if row.correct is False]
    stages: dict[str | None, list[Row]] = {}
    for row in wrong:
        if row.id not in blamed or row.stage == "right_without_evidence":
            stages.setdefault(_kind(row, controls), []).append(row)
    for kind, touched in stages.items():
        title, advice = _words(controls)[kind or "unclear"]
        evidence = f"{len(touched)} of {len(wrong)} wrong answers."
        size: tuple[int | None, str] | None = None
        if noted := next((row for row in touched if row.stage_note), None):
            evidence += f" For question {noted.id}: {noted.stage_note}"
        elif kind == "beyond_hops":
            hops = max(row.gold_hops or controls.hops + 1 for row in touched)
            advice = f"Follow longer paths with --hops {hops}."
        elif kind in ("missed", "not_retrieved"):
            size = None, f"Retrieve more facts{' with --top-k' * controls.retriever}."
            if cut := sum(bool(row.cuts) for row in touched):
                evidence += f" In {cut} the retriever met a limit, which their pages name."
        elif kind == "followed_wrong_fact":
            held = sum(row.retrieval_failure == 0 for row in touched)
            evidence += f" In {held} of them the right facts were seen in the prompt too."
            if best := _best_cut(rows, touched):
                k, freed, lost = best
                evidence += (
                    f" In {freed} the right facts are in the top {k} and the fact followed is "
                    f"not; {lost} correct answers rest on a fact below that."
                )
                size = k, f"Give it fewer facts: try {controls.fewer_facts(k)}."
        elif kind == "retrieved_but_ignored" and (top := top_k_for_most_proofs(rows)):
            buried = sum((row.gold_rank or row.facts) <= top < row.facts for row in touched)
            if 2 * buried > len(touched):
                evidence += f" In {buried} of them the right facts are in the top {top}."
                size = top, f"Remove the other facts: try {controls.fewer_facts(top)}."
        yield Finding(WRONG, title, evidence, advice, [row.id for row in touched], size)


def _kind(row: Row, controls: Controls) -> str | None:
    """The stage, with what was not retrieved told apart by what is known of the graph."""
    if row.stage != "not_retrieved" or row.standard_anomaly is None:
        return row.stage
    is_far = (row.gold_hops or 0) > controls.hops or "hops" in row.cuts.split()
    return "beyond_hops" if is_far and controls.retriever else "missed"


def _words(controls: Controls) -> dict[str, tuple[str, str]]:
    ranking = "Try another --encoder." if controls.retriever else "Check how your retriever ranks."
    return {
        "right_without_evidence": (
            "The model is right without the evidence, and wrong with it",
            "The evidence misleads it. Open their pages, which show the facts that it followed.",
        ),
        "not_in_documents": (
            "No passage of the graph holds the right answer",
            "Add a document that does, or check whether the gold answers are right.",
        ),
        "lost_in_extraction": (
            "A passage holds the right answer, but no fact was extracted from it",
            "Extract those passages again with a better prompt or model, or retrieve passages too.",
        ),
        "duplicate_entity": (
            "The path to the right answer breaks at an entity that has two names",
            "Check that they are one thing. kg-explain graph check GRAPH --audit DIR lists them.",
        ),
        "not_in_graph": (
            "The graph does not hold the right answer",
            "Add the missing facts, or check whether the gold answers are right.",
        ),
        "beyond_hops": ("The right answer is more hops away than the retriever looks", ""),
        "missed": ("The graph leads to the right answer, but the retriever misses it", ranking),
        "not_retrieved": (
            "No retrieved fact gives the right answer",
            "Check that your sources hold it at all, which this audit could not tell.",
        ),
        "cut_from_prompt": (
            "The right facts are retrieved but do not reach the prompt",
            "Use a model with a larger window, or shorter evidence.",
        ),
        "retrieved_but_ignored": (
            "The generator has the right facts and does not use them",
            f"{controls.prompt_and_model.capitalize()}.",
        ),
        "followed_wrong_fact": (
            "The generator follows a wrong fact",
            f"Check that the facts it followed are true. If so, {controls.prompt_and_model}.",
        ),
        "answered_from_memory": (
            "The generator answers wrongly from memory",
            "Tell it in the prompt to use only the facts, or try a stronger model.",
        ),
        "unclear": (
            "Some wrong answers have no known cause",
            "The checker could not tell whether their evidence gives the right answer. Add "
            "gold_facts.",
        ),
    }


def _best_cut(rows: Sequence[Row], misled: Sequence[Row]) -> tuple[int, int, int] | None:
    """The top-k that removes most misleading facts for the fewest proofs of correct answers."""
    ranks = [(row.gold_rank, row.proof_rank) for row in misled if row.gold_rank and row.proof_rank]
    proofs = [row.proof_rank for row in rows if row.correct and row.proof_rank]
    cuts = [
        (k, sum(gold <= k < followed for gold, followed in ranks), sum(rank > k for rank in proofs))
        for k in range(1, max((followed for _, followed in ranks), default=1))
    ]
    best = max(cuts, key=lambda cut: (cut[1] - cut[2], cut[0]), default=None)
    return best if best and best[1] > best[2] else None


def rows_with_proof(rows: Sequence[Row]) -> list[Row]:
    """The answers that have a ranked proof, and are not known to be wrong."""
    return [row for row in rows if row.proof_rank and row.correct is not False]


def top_k_for_most_proofs(rows: Sequence[Row]) -> int | None:
    """The fewest facts that keep nearly all of those proofs."""
    ranks = sorted(row.proof_rank or 0 for row in rows_with_proof(rows))
    return ranks[math.ceil(_PROOFS_KEPT * len(ranks)) - 1] if ranks else None
