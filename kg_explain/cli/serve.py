"""The command that opens the workbench."""

import sys
from contextlib import ExitStack, closing
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from graph_store.errors import InputError
from kg_explain.cli.graph_options import GraphOptions, open_with_options, printable
from kg_explain.cli.options import GraphFlag, with_settings
from kg_explain.cli.output import check_outputs

if TYPE_CHECKING:
    from kg_explain.settings import Settings


@with_settings()
def serve(
    settings: "Settings",
    saved: Annotated[
        list[Path] | None,
        typer.Argument(metavar="SAVED", help="Explanation files, audits and folders of audits."),
    ] = None,
    graph: GraphFlag = None,
    graph_options: GraphOptions = None,
    questions: Annotated[
        Path | None, typer.Option(metavar="FILE", help="A question file, to run on the graph.")
    ] = None,
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Keep those runs here, as audits.")
    ] = None,
    port: Annotated[
        int, typer.Option(metavar="N", min=0, max=65535, help="0 takes any free port.")
    ] = 8000,
    host: Annotated[
        str,
        typer.Option(
            metavar="ADDRESS", help="On any address but localhost, the printed token is needed."
        ),
    ] = "127.0.0.1",
) -> None:
    """Open the workbench: ask, remove a fact, and watch the answer change.

    SAVED explanations and audits alone load no model. With no arguments, it opens the demo.
    With --depth read and no graph, it only reads the traces that are sent to its API.
    """
    from kg_explain.audits.questions import read_items
    from kg_explain.demo import graph_path
    from kg_explain.server.app import address_of, create_app, listen, server_for
    from kg_explain.server.guard import token_for
    from kg_explain.server.workbench import Workbench

    if questions and graph is None:
        raise InputError("Questions need a graph to retrieve from. Give --graph.")
    if is_demo := graph is None and not saved and settings.depth != "read":
        graph, questions = str(graph_path()), graph_path().with_name("questions.jsonl")
        print("No graph was given, so the demo graph is open. Open your own with --graph.")
    check_outputs([out and out / "run" / "audit.json"])
    token, notices = token_for(host), list[str]()
    items = read_items(questions, traces=False, notices=notices) if questions else []
    for notice in notices:
        _tell("Note", notice)
    with ExitStack() as stack:
        listener = stack.enter_context(listen(host, port))
        store = None
        if graph is not None:
            store = stack.enter_context(closing(open_with_options(graph, graph_options)))
        workbench = Workbench(
            settings,
            store=store,
            saved=[path.expanduser() for path in saved or ()],
            items=items,
            items_name=questions.name if questions else "",
            out=out,
            is_demo=is_demo,
        )
        app = create_app(workbench, token, lambda cause: _tell("Error", cause))
        print(f"The workbench is at {address_of(listener, token)} (Ctrl+C stops it)", flush=True)
        server_for(app).run([listener])


def _tell(kind: str, text: str) -> None:
    print(f"{kind}: {printable(text)}", file=sys.stderr, flush=True)
