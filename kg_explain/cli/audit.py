"""The commands for whole question sets."""

import json
import sys
import time
from collections.abc import Callable
from datetime import timedelta
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from graph_store.addresses import Address
from graph_store.errors import InputError, ServiceError
from kg_explain.cli.graph_options import GraphOptions, graph_if_given, parse_options, printable
from kg_explain.cli.options import GraphFlag, HtmlFlag, JsonFlag, with_settings
from kg_explain.cli.output import check_outputs, progress_line, show

if TYPE_CHECKING:
    from kg_explain.settings import Settings


@with_settings()
def audit(
    settings: "Settings",
    out: Annotated[Path, typer.Option(metavar="DIR", help="Where results go; reuse it to resume.")],
    questions: Annotated[Path | None, typer.Argument(metavar="QUESTIONS")] = None,
    graph: GraphFlag = None,
    graph_options: GraphOptions = None,
    traces: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Logged runs of your own system.")
    ] = None,
    server: Annotated[
        str | None,
        typer.Option(
            "--from", metavar="phoenix|langfuse|mlflow", help="Read the runs of a tracing server."
        ),
    ] = None,
    project: Annotated[
        str | None, typer.Option(metavar="NAME", help="That server's project, or experiment.")
    ] = None,
    since: Annotated[
        str | None,
        typer.Option(metavar="24h", help="How far back to read, or a date. Default: 24h."),
    ] = None,
    write_back: Annotated[
        bool, typer.Option("--write-back", help="Put each result on its trace in that server.")
    ] = False,
    append: Annotated[
        bool, typer.Option("--append", help="Add to the audit in --out the runs that it lacks.")
    ] = False,
    by: Annotated[
        str | None,
        typer.Option(metavar="FIELD", help="Give figures by a field of the runs' metadata."),
    ] = None,
    html_file: Annotated[
        Path | None,
        typer.Option("--html", metavar="FILE", help="Also write the report as one file, to mail."),
    ] = None,
    fail_under: Annotated[
        list[str] | None,
        typer.Option(
            metavar="METRIC=VALUE",
            help="Exit with status 1 if a metric is below this, such as accuracy=0.8.",
        ),
    ] = None,
    ray: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Spread the work over a Ray cluster.")
    ] = None,
    dry_run: Annotated[
        bool,
        typer.Option("--dry-run", help="Estimate the calls and tokens, without calling a model."),
    ] = False,
) -> None:
    """Explain a file of questions or traces, and say what to change."""
    from graph_store.files import write_whole
    from kg_explain.audits.folder import AuditFolder
    from kg_explain.audits.gates import missed_gates, parse_gates
    from kg_explain.audits.inputs import audit_input
    from kg_explain.audits.reporting import one_file_report
    from kg_explain.audits.running import forecasts, run_audit
    from kg_explain.pipeline.cost import likely_cost, total
    from kg_explain.pipeline.explainer import Explainer
    from viz.audit_terminal import summary_view

    if sum(map(bool, (questions, traces, server))) != 1 or (questions and graph is None):
        raise InputError("Give QUESTIONS and --graph PATH, or --traces FILE, or --from SERVER.")
    check_outputs([html_file], [questions, traces, out / "report.html"])
    floors, notices = parse_gates(fail_under or ()), list[str]()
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
        print(f"Note: {printable(notice)}", file=sys.stderr)
    with progress_line() as live, graph_if_given(graph, graph_options, live) as store:
        explainer = Explainer(settings, store=store)
        if dry_run:
            ahead = total(forecasts(explainer, given.items))
            print(
                f"Dry run: at most {ahead.most_calls:,} calls and {ahead.most_tokens:,} tokens. "
                f"Nothing was generated.\n{likely_cost(ahead, settings)}"
            )
            return
        try:
            folder = AuditFolder(out)
            finished = run_audit(
                explainer,
                given,
                folder,
                append=append,
                by=by,
                ray=ray,
                graph_options=parse_options(graph_options),
                progress=time_left(live),
            )
        except KeyboardInterrupt:
            print("Stopped. Run the same command to resume.", file=sys.stderr)
            raise
    summary, addresses = (
        finished.summary,
        {"BASE_URL": settings.base_url, "CHECKER_URL": settings.checker_url},
    )
    show(summary_view(summary, {k: Address.parse(v).name for k, v in addresses.items() if v}))
    print(f"\nWrote {printable(str(out / 'report.html'))}, summary.json and questions.csv")
    if html_file:
        write_whole(html_file, one_file_report(folder, finished))
        print(f"Wrote {printable(str(html_file))}")
    if given.project:
        written = given.project.write_back(folder)
        print(f"Wrote {written:,} results back to {printable(given.project.name)}")
    if summary["questions"] and not summary["completed"]:
        raise ServiceError("No question could be explained. The first finding says why.")
    if missed := list(missed_gates(summary, floors)):
        print("\n".join(f"Gate failed: {sentence}" for sentence in missed), file=sys.stderr)
        raise typer.Exit(1)


def compare(
    before: Annotated[Path, typer.Argument(metavar="DIR_A")],
    after: Annotated[Path, typer.Argument(metavar="DIR_B")],
    csv_file: Annotated[
        Path | None, typer.Option("--csv", metavar="FILE", help="Write every pair of answers.")
    ] = None,
    json_file: JsonFlag = None,
    html_file: HtmlFlag = None,
) -> None:
    """Set two audits side by side: what was fixed, broken or changed, and why."""
    from graph_store.files import write_whole
    from kg_explain.audits import comparison
    from viz.comparison import comparison_page
    from viz.terminal_moves import comparison_view

    own = ("questions.csv", "audit.json", "summary.json", "report.html")
    inputs = [folder / name for folder in (before, after) for name in own]
    check_outputs([csv_file, json_file, html_file], inputs)
    compared = comparison.compare(before, after)
    show(comparison_view(compared))
    if csv_file:
        comparison.write_pairs(compared, csv_file)
    if json_file:
        write_whole(json_file, json.dumps(compared, ensure_ascii=False, indent=1) + "\n")
    if html_file:
        write_whole(html_file, comparison_page(compared))
    for path in filter(None, (csv_file, json_file, html_file)):
        print(f"Wrote {printable(str(path))}")


def time_left(
    live: Callable[[str, int], None], noun: str = "questions"
) -> Callable[[int, int], None]:
    """Progress as the questions done and the time left."""
    marks: list[tuple[float, int]] = []

    def tell(done: int, total: int) -> None:
        now, line = time.monotonic(), f"{done:,} of {total:,} {noun}"
        # The first question also pays for loading the models, so the pace is taken after it.
        if len(marks) < 2:
            marks.append((now, done))
        since, done_then = marks[-1] if done > marks[-1][1] else marks[0]
        if done_then < done < total:
            left = (now - since) / (done - done_then) * (total - done)
            line += f", about {timedelta(seconds=round(left))} left"
        live(line, 0)

    return tell
