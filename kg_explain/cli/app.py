"""The commands, by name."""

from typing import Annotated

import typer

from kg_explain.cli import (
    analyse,
    audit,
    cache,
    calibrate,
    demo,
    explain,
    graph,
    impact,
    saved,
    serve,
)

app = typer.Typer(
    help="Explain why a knowledge-graph RAG system gave an answer.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
app.command()(demo.demo)
app.command()(explain.explain)
app.command(cls=analyse.AnalyseCommand)(analyse.analyse)
app.command()(saved.verify)
app.command()(saved.show)
app.command()(audit.audit)
app.command()(audit.compare)
app.command()(impact.impact)
app.command()(calibrate.calibrate)
app.command()(serve.serve)
app.add_typer(graph.app, name="graph")
app.add_typer(cache.app, name="cache")


def _show_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"kg-explain {version('kg-explain')}")
        raise typer.Exit


@app.callback()
def _before_any_command(
    version: Annotated[
        bool,
        typer.Option("--version", help="Show the version.", callback=_show_version, is_eager=True),
    ] = False,
) -> None:
    pass
