"""`--fail-under` and `--fail-on`: an audit, or its replay, as a gate in continuous integration."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence

from graph_store.errors import InputError
from kg_explain.audits.impact.shapes import Impact
from kg_explain.audits.shapes import Summary


def _recall(summary: Summary) -> float | None:
    failure = summary["measures"]["retrieval_failure"]["value"]
    return None if failure is None else round(1 - failure, 6)


METRICS: dict[str, Callable[[Summary], float | None]] = {
    "accuracy": lambda summary: summary["accuracy"]["value"],
    "exact_match": lambda summary: summary["measures"]["exact_match"]["value"],
    "token_f1": lambda summary: summary["measures"]["token_f1"]["value"],
    "rouge_l": lambda summary: summary["measures"]["rouge_l"]["value"],
    "retrieval_recall": _recall,
    "topic_relevance": lambda summary: summary["measures"]["topic_relevance"]["value"],
    "grounded": lambda summary: summary["verdicts"]["grounded"]["value"],
    "supported_claims": lambda summary: summary["supported_claims"]["value"],
    "grounded_claims": lambda summary: summary["claims"]["grounded"]["value"],
    "warg": lambda summary: summary["warg"]["edge"]["value"],
    "warg_node": lambda summary: summary["warg"]["node"]["value"],
    "warg_path": lambda summary: summary["warg"]["path"]["value"],
    "completed": lambda summary: summary["completed"] / (summary["questions"] or 1),
}


def parse_gates(gates: Sequence[str]) -> dict[str, float]:
    """The least value for each metric."""
    floors = {}
    for gate in gates:
        name, _, text = gate.partition("=")
        name = name.strip().lower().replace("-", "_")
        if name not in METRICS:
            raise InputError(f"There is no metric {name!r}. Choose from {', '.join(METRICS)}.")
        try:
            floors[name] = float(text.strip().removesuffix("%")) / (100 if "%" in text else 1)
        except ValueError:
            floors[name] = math.nan
        if not math.isfinite(floors[name]):
            raise InputError(f"Write the gate as {name}=VALUE, such as {name}=0.8.")
    return floors


def missed_gates(summary: Summary, floors: Mapping[str, float]) -> Iterator[str]:
    """A sentence for each gate that does not hold. One that cannot be measured does not."""
    for name, floor in floors.items():
        value = METRICS[name](summary)
        if value is None:
            yield f"{name} could not be measured: it needs gold answers, claims or more depth."
        elif value < floor:
            yield f"{name} is {value:.4g}, under {floor:g}."


def check_impact_gate(gate: str | None) -> None:
    """Refuse an unknown gate before any call is paid for."""
    if gate not in (None, "changed", "broken"):
        raise InputError(f"--fail-on cannot be {gate!r}. Use changed or broken.")


def missed_impact_gate(impact: Impact, gate: str | None) -> str | None:
    """Why the gate does not hold, if it does not. An answer that could not be tested fails it."""
    if gate is None:
        return None
    doubtful = [q for q in impact["questions"] if q["outcome"] == "untested"]
    if gate == "broken":
        # A wrong answer cannot break, and one with no gold may have.
        unjudged = (q for q in impact["questions"] if q["before"]["correct"] is None)
        doubtful = [q for q in doubtful if q["before"]["correct"] is not False]
        doubtful += [q for q in unjudged if q["outcome"] == "changed"]
    failing = impact["broken"] if gate == "broken" else impact["changed"]
    counts = ((len(failing), gate), (len(doubtful), f"may be {gate}, which could not be tested"))
    said = ", and ".join(f"{count} {what}" for count, what in counts if count)
    return f"of the answers, {said}." if said else None
