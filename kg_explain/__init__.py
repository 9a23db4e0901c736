"""Explains why a knowledge-graph RAG system gave an answer.

The names in `__all__` are the public interface. Each is imported on first use, so that importing
the package, and asking the command for help, take no time.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from kg_explain.runtime.shadowing import check_packages

if TYPE_CHECKING:
    from graph_store.errors import KGExplainError
    from graph_store.opening import open_graph
    from kg_explain import adapters
    from kg_explain.api import analyse, explain, verify
    from kg_explain.asynchronous import aexplain
    from kg_explain.audits.calibration import calibrate
    from kg_explain.audits.comparison import compare
    from kg_explain.audits.graph_check import check_graph
    from kg_explain.audits.impact.running import impact
    from kg_explain.audits.running import audit
    from kg_explain.document.explanation import Explanation
    from kg_explain.document.loading import load
    from kg_explain.pipeline.alignment import warg

__all__ = [
    "Explanation",
    "KGExplainError",
    "adapters",
    "aexplain",
    "analyse",
    "audit",
    "calibrate",
    "check_graph",
    "compare",
    "explain",
    "impact",
    "load",
    "open_graph",
    "verify",
    "warg",
]

_HOMES = {
    "Explanation": "kg_explain.document.explanation",
    "KGExplainError": "graph_store.errors",
    "aexplain": "kg_explain.asynchronous",
    "calibrate": "kg_explain.audits.calibration",
    "analyse": "kg_explain.api",
    "audit": "kg_explain.audits.running",
    "check_graph": "kg_explain.audits.graph_check",
    "compare": "kg_explain.audits.comparison",
    "explain": "kg_explain.api",
    "impact": "kg_explain.audits.impact.running",
    "load": "kg_explain.document.loading",
    "open_graph": "graph_store.opening",
    "verify": "kg_explain.api",
    "warg": "kg_explain.pipeline.alignment",
}


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module 'kg_explain' has no attribute {name!r}")
    check_packages()
    if name == "adapters":
        return import_module("kg_explain.adapters")
    globals()[name] = getattr(import_module(_HOMES[name]), name)
    return globals()[name]


def __dir__() -> list[str]:
    return list(__all__)
