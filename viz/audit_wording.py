"""How an audit's figures are put in words, on the page and in the terminal."""

from collections.abc import Mapping
from typing import Any

Figure = Mapping[str, Any]

STAGES = {
    "not_in_graph": "Not in the graph",
    "not_retrieved": "Not retrieved",
    "cut_from_prompt": "Cut from the prompt",
    "retrieved_but_ignored": "Retrieved but ignored",
    "followed_wrong_fact": "Followed a wrong fact",
    "answered_from_memory": "Answered from memory",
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


def _number(number: float | None, figure: Figure, signed: bool) -> str:
    if number is None:
        return "n/a"
    sign = "+z" if signed else "z"
    is_share = "count" in figure or "p_value" in figure
    return f"{number:{sign}.0%}" if is_share else f"{number:{sign}.2f}"
