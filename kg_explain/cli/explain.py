"""The commands that make an explanation."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from graph_store.errors import InputError
from kg_explain.cli.graph_options import GraphOptions, graph_if_given
from kg_explain.cli.options import ExportFlag, GraphFlag, HtmlFlag, JsonFlag, with_settings
from kg_explain.cli.output import check_outputs, present, progress_line, show_proof

if TYPE_CHECKING:
    from kg_explain.document.explanation import Explanation
    from kg_explain.pipeline.explainer import Explainer
    from kg_explain.pipeline.prepared import PreparedQuery
    from kg_explain.settings import Settings


@with_settings()
def explain(
    settings: "Settings",
    question: Annotated[str | None, typer.Argument(metavar="QUESTION", show_default=False)] = None,
    graph: GraphFlag = None,
    graph_options: GraphOptions = None,
    trace: Annotated[
        Path | None, typer.Option(metavar="FILE", help="A log of your own system, in any format.")
    ] = None,
    json_file: JsonFlag = None,
    html_file: HtmlFlag = None,
    exports: ExportFlag = None,
    dry_run: Annotated[
        bool,
        typer.Option(
            "--dry-run", help="Show the evidence and the likely cost, without calling a model."
        ),
    ] = False,
) -> None:
    """Explain the answer to a question, from a graph or from a trace."""
    if trace is None and (question is None or graph is None):
        raise InputError("Give a QUESTION and --graph PATH, or --trace FILE.")
    check_outputs([json_file, html_file], [graph, trace], exports)
    files: dict[str, Any] = {"json_file": json_file, "html_file": html_file, "exports": exports}
    run_explain(settings, question, graph, graph_options, trace, dry_run, **files)


def run_explain(
    settings: "Settings",
    question: str | None,
    graph: str | None,
    graph_options: list[str] | None = None,
    trace: Path | None = None,
    dry_run: bool = False,
    *,
    notes: Sequence[str] = (),
    generator: Any = None,
    **files: Any,
) -> None:
    """Explain, show each part as it is known, and write the `files`. A dry run states the cost."""
    from kg_explain.api import explain_prepared, prepare
    from kg_explain.pipeline.explainer import Explainer

    shown = False

    def on_proof(early: "Explanation") -> None:
        nonlocal shown
        with progress.hidden():
            show_proof(early)
        shown = True

    with progress_line() as progress, graph_if_given(graph, graph_options, progress) as store:
        progress("Loading the models and gathering the evidence", 0)
        explainer = Explainer(settings, store=store, generator=generator)
        explainer.on_stage = lambda stage: progress(stage, 0)
        prepared = prepare(explainer, question, trace)
        done = None if dry_run else explain_prepared(explainer, prepared, progress, on_proof)
    if done is None:
        _state_cost(explainer, prepared)
    else:
        present(
            done.model_copy(update={"notes": [*notes, *done.notes]}), **files, after_proof=shown
        )


def _state_cost(explainer: "Explainer", prepared: "PreparedQuery") -> None:
    from kg_explain.cli.dry_run import prompt_lines
    from kg_explain.pipeline.cost import forecast, likely_cost

    ahead, each = (
        forecast(explainer.settings, prepared),
        prepared.oracle.most_tokens(prepared.facts),
    )
    expected = "several claims" if ahead.long_answers else "one claim"
    print("Dry run: nothing was generated.", *prompt_lines(prepared), sep="\n")
    print(
        f"Evidence  {len(prepared.facts)} facts in the prompt, {len(prepared.left_out)} left out\n"
        f"Answer    {'logged, with' if prepared.logged_answer else 'expected to make'} {expected}\n"
        f"Calls     at most {ahead.most_calls:,} (--budget)\n"
        f"Tokens    at most {ahead.most_tokens:,} (--token-cap); up to {each:,} a request, "
        f"answer included\n{likely_cost(ahead, explainer.settings)}"
    )
