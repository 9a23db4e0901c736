"""What the JSON of `graph check` holds, and `kg_explain.check_graph` returns."""

from typing import Any, Literal, TypedDict

from kg_explain.document.claims import FaultStage, WarningKind

CHECK_VERSION = 1
Action = Literal["remove", "reverse", "merge"]


class GraphFinding(TypedDict):
    kind: WarningKind
    text: str
    stage: FaultStage | None
    facts: list[dict[str, Any]]
    """Each with its labels, ids and text, and the names of its `sources`."""
    entities: list[dict[str, str]]
    """Of a duplicate, the `id` and `label` of the one to keep, and then of the other."""
    quotes: list[dict[str, Any]]
    """The documents' own words, each as `passage`."""
    answers: list[str] | None
    """The ids of the audit's questions whose answers it touches. Null with no audit."""
    fix: Action | None
    """Null where only the graph's owner can choose."""
    around: list[dict[str, Any]]
    """For the first findings, some more facts of the same entities."""


class Coverage(TypedDict):
    """Every fact gets the checks of structure. These counts are of reading the passages."""

    facts: int
    with_passages: int
    readable: int
    """Those of them that this checker can judge."""
    read: int
    undetermined: int
    unchecked: int
    """All but the facts on which reading gave a verdict."""
    share: float
    """The share of all facts that got one."""


class GraphReport(TypedDict):
    format_version: int
    graph: str
    checker: str | None
    checked: Coverage
    counts: dict[str, int]
    findings: list[GraphFinding]
    """Those that touch most answers come first."""
    notes: list[str]
