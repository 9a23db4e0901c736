"""Checking a graph, with the facts that an audit's answers rest on first."""

import os
from collections.abc import Callable
from typing import Any

from graph_store.errors import InputError
from graph_store.names import fold
from kg_explain.answers.reader import Reader
from kg_explain.api import explainer_of
from kg_explain.audits.folder import AuditFolder
from kg_explain.pipeline.checkers import checker_kind
from kg_explain.pipeline.explainer import Explainer
from kg_explain.provenance.fixes import write_fixes
from kg_explain.provenance.graph_check import GraphCheck, Reliance
from kg_explain.provenance.report import GraphReport


def check_graph(
    graph: Any,
    *,
    audit: str | os.PathLike[str] | None = None,
    limit: int | None = None,
    doubts: bool = False,
    fixes: str | os.PathLike[str] | None = None,
    progress: Callable[[int, int], None] = lambda done, total: None,
    **options: Any,
) -> GraphReport:
    """Find facts that their passages do not bear out, conflicts, and duplicate entities.

    The graph is never written. The checker's verdicts are cached, so the same call resumes.

    Args:
        graph: Whatever `open_graph` takes or returns.
        audit: An audit's folder. The facts that its answers rest on are read first.
        limit: The most facts to read against their passages. With 0, no model is loaded.
        doubts: Also list what the local checker only suspects.
        fixes: A .csv or .cypher file to write the proposed fixes to.
        progress: Told the facts read so far, and their total.
        **options: `checker`, `checker_url` and the like, as for `explain`.

    Returns:
        The `findings`, each with its `kind`, and under `checked` how much was read.

    Example:
        >>> facts = [("Lumo", "based in", "Ostby"), ("LUMO", "makes", "lamps")]
        >>> check_graph(facts)["counts"]
        {'duplicate_entity': 1}
    """
    with explainer_of(graph, None, None, None, options) as explainer:
        check = planned_check(explainer, audit, limit)
        report = check.report(Reader("", (), (), explainer.checker()), progress, doubts=doubts)
    if fixes is not None:
        write_fixes(report, fixes)
    return report


def planned_check(
    explainer: Explainer, audit: str | os.PathLike[str] | None, limit: int | None
) -> GraphCheck:
    """A check that knows what it will read, and has asked no model."""
    if explainer.store is None:
        raise InputError("Give the graph to check.")
    if limit is not None and not (isinstance(limit, int) and limit >= 0):
        raise InputError(f"The limit cannot be {limit!r}. Give a number of facts, or 0 for none.")
    reliance = None if audit is None else _reliance(AuditFolder(audit))
    reads_prose = checker_kind(explainer.settings) != "local"
    return GraphCheck(explainer.store, reliance, limit, reads_prose=reads_prose)


def _reliance(folder: AuditFolder) -> Reliance:
    found = Reliance()
    for result in folder.results():
        names = list(result.duplicates)
        found.splits |= {tuple(names): result.stage_note} if names else {}
        for use in (use for use in result.facts if use.relied_on):
            names += [use.subject, use.object]
            for key in (use.id, tuple(map(fold, (use.subject, use.predicate, use.object)))):
                found.by_fact.setdefault(key, set()).add(result.id)
        for name in names:
            found.by_name.setdefault(fold(name), set()).add(result.id)
    return found
