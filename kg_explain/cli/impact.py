"""The command that replays an audit with a change to its graph or its sources."""

import json
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from kg_explain.cli.audit import time_left
from kg_explain.cli.graph_options import GraphOptions, graph_if_given, printable
from kg_explain.cli.options import HtmlFlag, JsonFlag, with_settings
from kg_explain.cli.output import check_outputs, progress_line, show

if TYPE_CHECKING:
    from kg_explain.settings import Settings


@with_settings("base_url", "model", "checker_url", "timeout", "device", "cache")
def impact(
    settings: "Settings",
    audit: Annotated[Path, typer.Argument(metavar="AUDIT_DIR")],
    without_source: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="A source to take out; repeatable.")
    ] = None,
    without_fact: Annotated[
        list[str] | None, typer.Option(metavar="S|P|O", help="A fact to take out; repeatable.")
    ] = None,
    merge: Annotated[
        list[str] | None,
        typer.Option(metavar="A|B", help="An entity A to merge into B; repeatable."),
    ] = None,
    fixes: Annotated[
        Path | None, typer.Option(metavar="FILE", help="The .csv of fixes from `graph check`.")
    ] = None,
    graph: Annotated[
        str | None, typer.Option(metavar="NEW", help="The graph to retrieve from instead.")
    ] = None,
    graph_options: GraphOptions = None,
    fail_on: Annotated[
        str | None,
        typer.Option(
            metavar="changed|broken",
            help="Exit with status 1 if an answer is changed or broken, or may be.",
        ),
    ] = None,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Ask no model: list what would lose its support.")
    ] = False,
    json_file: JsonFlag = None,
    html_file: HtmlFlag = None,
) -> None:
    """Say which answers of an audit change without a source or a fact, or over a new graph."""
    from graph_store.files import write_whole
    from kg_explain.audits.gates import check_impact_gate, missed_impact_gate
    from kg_explain.audits.impact import running
    from viz.impact import impact_page
    from viz.terminal_moves import impact_view

    check_impact_gate(fail_on)
    own_files = (audit / name for name in ("audit.json", "summary.json", "report.html"))
    check_outputs([json_file, html_file], [graph, fixes, *own_files])
    with progress_line() as live, graph_if_given(graph, graph_options, live) as store:
        try:
            found = running.impact(
                audit,
                without_source=without_source,
                without_fact=without_fact,
                merge=merge,
                fixes=fixes,
                graph=store,
                depth="read" if dry_run else None,
                progress=time_left(live),
                **settings.model_dump(exclude_unset=True),
            )
        except KeyboardInterrupt:
            print("Stopped. Run the same command to resume.", file=sys.stderr)
            raise
    show(impact_view(found))
    if json_file:
        write_whole(json_file, json.dumps(found, ensure_ascii=False, indent=1) + "\n")
    if html_file:
        write_whole(html_file, impact_page(found))
    for path in filter(None, (json_file, html_file)):
        print(f"Wrote {printable(str(path))}")
    if missed := missed_impact_gate(found, fail_on):
        print(f"Gate failed: {missed}", file=sys.stderr)
        raise typer.Exit(1)
