"""Running an audit: what is left to do, where it runs, and storing each result as it comes."""

import os
import warnings
from collections.abc import Callable, Generator, Iterable, Mapping, Sequence
from contextlib import closing, suppress
from itertools import islice
from pathlib import Path
from typing import Any

from graph_store.errors import InputError, ServiceError
from kg_explain.api import explainer_of
from kg_explain.audits.appending import appended
from kg_explain.audits.context_rule import measure_context
from kg_explain.audits.examine import Outcome, examine, prepare_item
from kg_explain.audits.folder import AuditFolder
from kg_explain.audits.identity import fingerprint, identity, with_renamed_sources
from kg_explain.audits.inputs import AuditInput, audit_input
from kg_explain.audits.manifest import GraphFile, Manifest
from kg_explain.audits.questions import Item, are_traces
from kg_explain.audits.reporting import write_reports
from kg_explain.audits.result import AUDIT_VERSION
from kg_explain.audits.shapes import Summary
from kg_explain.audits.summary import Audit, summarise
from kg_explain.audits.trends import NO_VALUE
from kg_explain.pipeline.cost import Forecast, forecast
from kg_explain.pipeline.explainer import Explainer

__all__ = ["audit", "fingerprint", "forecasts", "run_audit"]

Progress = Callable[[int, int], None]
"""Told how many questions are done, and of how many. It may raise to stop the run."""

_FAILURES_IN_A_ROW = 25
_EARLIER_CHECKER = (
    "An earlier checker judged the finished questions, and their verdicts stay. To judge all "
    "questions with today's checker, audit into a new folder."
)


def audit(
    questions: Any = None,
    *,
    out: str | os.PathLike[str],
    traces: Any = None,
    graph: Any = None,
    retriever: Callable[[str], Any] | None = None,
    generator: Any = None,
    same: str | Callable[[str, str], bool] | None = None,
    ray: str | None = None,
    append: bool = False,
    by: str | None = None,
    server: str | None = None,
    project: str | None = None,
    since: str | None = None,
    write_back: bool = False,
    **options: Any,
) -> Summary:
    """Explain every question, or every trace, and return the summary. The same call resumes.

    Args:
        questions: A question file, or a list of what its lines would hold.
        out: The folder for the results and the report.
        traces: In place of questions: a log, or a list of its records.
        ray: A Ray cluster's address.
        append: Add to the audit in `out` those runs that it lacks.
        by: A field of the runs' metadata, to give figures for each of its values.
        server, project, since: In place of traces: "phoenix", "langfuse" or "mlflow", one of its
            projects, and a length of time such as "24h".
        write_back: Put each result on its trace in that server.
        graph, retriever, generator, same, **options: As for `explain`.

    Example:
        audit(traces="today.jsonl", depth="read", out="today")["suspects"]
    """
    notices, folder = list[str](), AuditFolder(out)
    with explainer_of(graph, generator, retriever, same, options) as explainer:
        given = audit_input(
            questions,
            traces,
            notices,
            server=server,
            project=project,
            since=since,
            write_back=write_back,
            append=append,
        )
        for notice in notices:
            warnings.warn(notice, stacklevel=2)
        summary = run_audit(explainer, given, folder, ray=ray, append=append, by=by).summary
    if given.project:
        given.project.write_back(folder)
    return summary


def run_audit(
    explainer: Explainer,
    given: AuditInput,
    folder: AuditFolder,
    *,
    append: bool = False,
    by: str | None = None,
    ray: str | None = None,
    graph_options: Mapping[str, Any] | None = None,
    progress: Progress = lambda done, total: None,
) -> Audit:
    """Finish whatever the folder lacks, then write its reports."""
    items, store = given.items, explainer.store
    traces = given.are_traces or are_traces(items)
    if not traces and store is None and explainer.retriever is None:
        raise InputError("Questions need a graph to retrieve from. Give --graph, or use --traces.")
    settings, graph_file = identity(explainer, traces), None
    if store is not None and store.name != "memory" and "://" not in store.name:
        graph_file = GraphFile(
            path=str(Path(store.name).absolute()), options=dict(graph_options or {})
        )
    every = {item.key: item for item in items}
    with folder.claimed(settings, None if append else list(every), store):
        held = folder.manifest() if folder.exists else Manifest(settings={}, keys=[])
        if append:
            items, every = appended(folder, items)
        inputs = [*(held.inputs if append else ()), given.name]
        manifest = Manifest(
            settings=settings,
            keys=list(every),
            graph_file=graph_file,
            inputs=list(filter(None, dict.fromkeys(inputs))),
            is_appended=append or held.is_appended,
            by=by or held.by,
        )
        folder.begin(manifest, every)
        if given.project:
            given.project.promise(folder, (item.key for item in items))
        stale = set()
        if store is not None and settings["retriever"] == "built-in":
            stale = set(with_renamed_sources(store, folder.results()))
        if stale:
            notice = f"The graph now gives other sources for {len(stale)} finished questions"
            warnings.warn(f"{notice}, so they are run again.", stacklevel=3)
        waiting = [item for item in items if item.key in stale or not folder.finished(item.key)]
        done = len(items) - len(waiting)
        progress(done, len(items))
        if waiting:
            # The oldest results come first.
            oldest = (result for result in islice(folder.results(), 100) if not result.error)
            if any(result.format_version < AUDIT_VERSION for result in oldest):
                warnings.warn(_EARLIER_CHECKER, stacklevel=3)
            with closing(_outcomes(explainer, waiting, ray)) as outcomes:
                for _ in _stored(outcomes, folder):
                    done += 1
                    progress(done, len(items))
        measure_context(explainer, folder)
        finished = summarise(folder)
        write_reports(folder, finished)
    if manifest.by and not set(finished.summary["slices"]) - {NO_VALUE}:
        known = ", ".join(sorted(finished.trends.fields)) or "none"
        warnings.warn(
            f"No run has the field {manifest.by!r}. Their fields are: {known}.", stacklevel=3
        )
    return finished


def forecasts(explainer: Explainer, items: Sequence[Item]) -> list[Forecast]:
    """What each usable question is likely to take, and may take. Generates nothing."""
    explainer.load(for_traces=are_traces(items))
    found = []
    for item in items:
        with suppress(InputError):
            found.append(forecast(explainer.settings, prepare_item(explainer, item)))
    return found


def _outcomes(
    explainer: Explainer, items: Sequence[Item], ray: str | None
) -> Generator[Outcome, None, None]:
    if ray is not None:
        from kg_explain.audits.cluster import examine_on_cluster

        yield from examine_on_cluster(ray, explainer, items)
    else:
        # A model that cannot be loaded should stop the run, not fail every question.
        explainer.load(for_traces=are_traces(items))
        yield from (examine(explainer, item) for item in items)


def _stored(outcomes: Iterable[Outcome], folder: AuditFolder) -> Iterable[None]:
    failures = 0
    for outcome in outcomes:
        folder.store(outcome.result, outcome.explanation, outcome.prompt)
        failures = failures + 1 if outcome.service_failed else 0
        if failures == _FAILURES_IN_A_ROW:
            write_reports(folder, summarise(folder))
            raise ServiceError(
                f"Stopped after {failures} failures in a row. The last: {outcome.result.error} "
                "Run the same command to resume."
            )
        yield None
