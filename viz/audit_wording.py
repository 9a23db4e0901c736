"""How an audit's figures are put in words, on the page and in the terminal."""

from collections.abc import Mapping
from typing import Any

from viz.claims import unquoted

Figure = Mapping[str, Any]

STAGES = {
    "right_without_evidence": "Right without the evidence",
    "not_in_documents": "Not in the documents",
    "lost_in_extraction": "Lost in extraction",
    "duplicate_entity": "Cut off by a duplicate entity",
    "not_in_graph": "Not in the graph",
    "not_retrieved": "Not retrieved",
    "cut_from_prompt": "Cut from the prompt",
    "retrieved_but_ignored": "Retrieved but ignored",
    "followed_wrong_fact": "Followed a wrong fact",
    "answered_from_memory": "Answered from memory",
    "unclear": "Cause not known",
}
GRAPH_STAGES = ("not_in_documents", "lost_in_extraction", "duplicate_entity", "not_in_graph")
STAGE_MEANINGS = {
    "right_without_evidence": "Given no facts at all, the model answered correctly.",
    "not_in_documents": "No passage that the graph cites gives the expected answer.",
    "lost_in_extraction": "A passage gives the expected answer, and the graph does not.",
    "duplicate_entity": "The path to the expected answer breaks at an entity with two names.",
    "not_in_graph": "The graph lacks the gold facts, or leads to no gold answer.",
    "not_retrieved": "The retrieved facts do not give the expected answer.",
    "cut_from_prompt": "The right facts were retrieved, and are not in the prompt.",
    "retrieved_but_ignored": "The right facts are in the prompt.",
    "followed_wrong_fact": "The answer given rests on another fact of the prompt.",
    "answered_from_memory": "The model gives this answer without the facts too.",
    "unclear": "The checker could not tell whether the evidence gives the expected answer.",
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
    return {name: title for name, title in STAGES.items() if has_graph or name not in GRAPH_STAGES}


def as_said(statement: Mapping[str, Any]) -> str:
    """A source's own words in quotation marks, or else the triple that was drawn from it."""
    return (
        f"gives the fact {as_fact(statement)}."
        if statement["triple"]
        else f"says “{statement['quote']}”"
    )


def as_fact(statement: Mapping[str, Any]) -> str:
    """A suspect's triple, with the words that the graph has for it."""
    labels = dict(zip(("subject", "predicate", "object"), statement["triple"], strict=True))
    return unquoted({**labels, "kind": "relation"}, {"text": statement["quote"]})


def _number(number: float | None, figure: Figure, signed: bool) -> str:
    if number is None:
        return "n/a"
    sign = "+z" if signed else "z"
    is_share = "count" in figure or "p_value" in figure
    return f"{number:{sign}.0%}" if is_share else f"{number:{sign}.2f}"
