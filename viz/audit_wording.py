"""How an audit's figures are put in words, on the page and in the terminal."""

from collections.abc import Mapping
from typing import Any

from viz.wording import counted

Figure = Mapping[str, Any]

STAGES = {
    "right_without_evidence": "Right without the evidence",
    "not_in_graph": "Not in the graph",
    "not_retrieved": "Not retrieved",
    "cut_from_prompt": "Cut from the prompt",
    "retrieved_but_ignored": "Retrieved but ignored",
    "followed_wrong_fact": "Followed a wrong fact",
    "answered_from_memory": "Answered from memory",
    "unclear": "Cause not known",
}
STAGE_MEANINGS = {
    "right_without_evidence": "Given no facts at all, the model answered correctly.",
    "not_in_graph": "The graph lacks the gold facts, or leads to no gold answer.",
    "not_retrieved": "The retrieved facts do not give the expected answer.",
    "cut_from_prompt": "The right facts were retrieved, and are not in the prompt.",
    "retrieved_but_ignored": "The right facts are in the prompt.",
    "followed_wrong_fact": "The answer given rests on another fact of the prompt.",
    "answered_from_memory": "The model gives this answer without the facts too.",
    "unclear": "It could not be told whether the evidence gives the expected answer.",
}
FLAGS = {None: "Correct", "memory": "Correct, from memory", "shortcut": "Correct, by a shortcut"}
CLAIMS = {
    "grounded": "Grounded",
    "supported": "Stated, not shown to be needed",
    "memory": "From memory",
    "unsupported": "Unsupported",
    "contradicted": "Contradicted",
    "undetermined": "Undetermined",
}
MOVES = {"broken": "Broken", "fixed": "Fixed", "changed": "Other main claim"}
LOST = "Only side claims lose their support"
MEASURES = {
    "retrieval_failure": "Retrieval failure",
    "prompt_fragility": "Prompt fragility: evidence",
    "answer_change": "Prompt fragility: answer",
    "generation_anomaly": "Generation anomaly",
    "confidence": "Confidence",
    "standard_anomaly": "Standard anomaly",
    "exact_match": "Exact match",
    "token_f1": "Token F1",
    "rouge_l": "ROUGE-L",
    "topic_relevance": "Topic relevance",
}
METRICS = {
    **MEASURES,
    "accuracy": "Accuracy",
    "grounded": "Grounded",
    "supported_share": "Supported claims, per answer",
    "wasted_retrieval": "Wasted retrieval",
    "noise_distraction": "Noise distraction",
    "warg_edge": "WARG, edges",
    "warg_node": "WARG, nodes",
    "warg_path": "WARG, paths",
}


def value(figure: Figure, *, signed: bool = False) -> str:
    """A share as a percentage, and anything else to two places."""
    return _number(figure["value"], figure, signed)


def interval(figure: Figure, *, signed: bool = False) -> str:
    """The 95 % interval; empty where there is too little data for one."""
    if figure["low"] is None:
        return ""
    return f"{_number(figure['low'], figure, signed)} to {_number(figure['high'], figure, signed)}"


def with_interval(figure: Figure, *, signed: bool = False) -> str:
    """The value, then its interval in brackets."""
    ends = interval(figure, signed=signed)
    return value(figure, signed=signed) + (f" ({ends})" if ends else "")


def is_clear(change: Figure) -> bool:
    """Whether a change's interval leaves out zero."""
    return change["low"] is not None and (change["low"] > 0 or change["high"] < 0)


def stages_of(summary: Mapping[str, Any]) -> dict[str, str]:
    """The stages that this audit could find."""
    has_graph = summary["settings"].get("graph") is not None
    return {name: title for name, title in STAGES.items() if has_graph or name != "not_in_graph"}


def standing(side: Mapping[str, Any]) -> str:
    """One side of a comparison: its stage if it is wrong, and otherwise its verdict."""
    if side["correct"] is False:
        return f"wrong: {STAGES[side['stage']].lower()}" if side["stage"] else "wrong"
    return f"{'correct, ' if side['correct'] else ''}{side['verdict']}"


def why_not_evidence(pair: Mapping[str, Any]) -> str | None:
    """For a question that moved, what is known when no fact explains it."""
    if pair["before"]["answer"] == pair["after"]["answer"]:
        return "The answer is the same. Its gold answers, or their judging, differ."
    if not pair["facts_gone"] and not pair["facts_new"]:
        return "Both prompts hold the same facts."
    return None


def impact_title(impact: Mapping[str, Any]) -> str:
    """The change that was tried."""
    change = impact["change"]
    facts = ("{} --{}--> {}".format(*triple) for triple in change["without_facts"])
    gone = ", ".join([*change["without_sources"], *facts])
    if change["graph"]:
        return f"Over {change['graph']}" + (f", without {gone}" if gone else "")
    return f"Without {gone}" if gone else "Retrieved again"


def impact_counts(impact: Mapping[str, Any]) -> str:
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


def impact_groups(impact: Mapping[str, Any]) -> list[tuple[str, list[Mapping[str, Any]]]]:
    """The answers that moved, each under one heading, the worst news first."""
    headings = {
        "broken": "Broken",
        "fixed": "Fixed",
        "changed": "Otherwise changed" if impact["fixed"] or impact["broken"] else "Changed",
        "untested": "Untested",
        "lost_side_claims": LOST,
    }
    waiting = {question["id"]: question for question in impact["questions"]}
    groups = [
        (heading, [waiting.pop(i) for i in impact[name] if i in waiting])
        for name, heading in headings.items()
    ]
    return [(heading, questions) for heading, questions in groups if questions]


def lost_claim(claim: Mapping[str, Any]) -> str:
    """A side claim whose facts go, and what the model did then."""
    fates = {None: "loses its support", False: "no longer made", True: "still made, unsupported"}
    return f"{claim['claim']} ({fates[claim['still_made']]})"


def _number(number: float | None, figure: Figure, signed: bool) -> str:
    if number is None:
        return "n/a"
    sign = "+z" if signed else "z"
    is_share = "count" in figure or "p_value" in figure
    return f"{number:{sign}.0%}" if is_share else f"{number:{sign}.2f}"
