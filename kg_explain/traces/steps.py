"""What led to a prompt: runs of tools, and earlier model calls."""

from dataclasses import dataclass
from typing import Literal

from graph_store.facts import Fact
from kg_explain.retrieval.result import Order


@dataclass(frozen=True)
class LoggedStep:
    """One step. Its number is its place among the steps, from 1."""

    kind: Literal["tool", "model"]
    name: str
    query: str = ""
    rows: tuple[str, ...] = ()
    """The ids of the facts that it put in the last prompt, in its own order."""
    order: Order = "none"
    given: tuple[Fact, ...] = ()
    """For a model call, the evidence in its own prompt."""
    given_by: tuple[int | None, ...] = ()
    """For each of those, the index of the earlier step that wrote it."""
