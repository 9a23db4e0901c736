"""`kg-explain graph check`: find the faults of a graph."""

import json
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from kg_explain.cli.audit import time_left
from kg_explain.cli.graph_options import GraphArgument, GraphOptions, graph_if_given, printable
from kg_explain.cli.options import HtmlFlag, JsonFlag, with_settings
from kg_explain.cli.output import check_outputs, progress_line, show

if TYPE_CHECKING:
    from kg_explain.provenance.graph_check import GraphCheck
    from kg_explain.settings import Settings


@with_settings("checker", "checker_url", "checker_max_tokens", "timeout", "device", "cache")
def check(
    settings: "Settings",
    graph: GraphArgument,
    graph_options: GraphOptions = None,
    audit: Annotated[
        Path | None,
        typer.Option(
            metavar="DIR", help="An audit. The facts that its answers rest on come first."
        ),
    ] = None,
    limit: Annotated[
        int | None,
        typer.Option(metavar="N", help="The most facts to read against their passages."),
    ] = None,
    doubts: Annotated[
        bool, typer.Option("--doubts", help="Also list what the local checker only suspects.")
    ] = False,
    fixes: Annotated[
        list[Path] | None,
        typer.Option(
            metavar="FILE", help="Write the proposed fixes as .csv or .cypher; repeatable."
        ),
    ] = None,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Say how much there is to read, and ask no model.")
    ] = False,
    json_file: JsonFlag = None,
    html_file: HtmlFlag = None,
) -> None:
    """Find unfounded, expired and conflicting facts, and duplicate entities. Nothing is changed."""
    from graph_store.files import write_whole
    from graph_store.writers.graph import checked_suffix
    from kg_explain.answers.reader import Reader
    from kg_explain.audits.graph_check import planned_check
    from kg_explain.pipeline.explainer import Explainer
    from kg_explain.provenance.fixes import FIX_SUFFIXES, write_fixes
    from viz.graph_check import check_page, check_view

    outputs = [json_file, html_file, *(fixes or ())]
    check_outputs(outputs, [graph, *(audit.glob("*.*") if audit else ())])
    for path in fixes or ():
        checked_suffix(path, FIX_SUFFIXES)
    with progress_line() as live, graph_if_given(graph, graph_options, live) as store:
        live("Checking the graph's structure", 0)
        explainer = Explainer(settings, store=store)
        planned = planned_check(explainer, audit, limit)
        if dry_run:
            with live.hidden():
                print(_ahead(planned, settings))
            return
        try:
            report = planned.report(
                Reader("", (), (), explainer.checker()), time_left(live, "facts"), doubts=doubts
            )
        except KeyboardInterrupt:
            print("Stopped." + " Run the same command to resume." * settings.cache, file=sys.stderr)
            raise
    if json_file:
        write_whole(json_file, json.dumps(report, ensure_ascii=False, indent=1) + "\n")
    if html_file:
        write_whole(html_file, check_page(report))
    for path in fixes or ():
        write_fixes(report, path)
    show(check_view(report))
    for path in filter(None, outputs):
        print(f"Wrote {printable(str(path))}")


def _ahead(planned: "GraphCheck", settings: "Settings") -> str:
    from kg_explain.pipeline.checkers import checker_in_words
    from kg_explain.provenance.passages import passages_of

    passages = {source.passage or "" for fact in planned.to_read for source in passages_of(fact)}
    return (
        "Dry run: no model was asked.\n"
        f"Facts     {planned.counts['facts']:,}, "
        f"of which {planned.counts['with_passages']:,} have a passage\n"
        f"To read   {len(planned.to_read):,} facts (--limit), against {len(passages):,} passages "
        f"of {sum(map(len, passages)):,} characters in all\n"
        f"Checker   {printable(checker_in_words(settings))}"
    )
