"""The command that shows the product on bundled inputs."""

from pathlib import Path
from typing import Annotated

import typer

from kg_explain.cli.explain import run_explain
from kg_explain.cli.output import check_outputs, present


def demo(
    out: Annotated[Path, typer.Option(metavar="DIR", help="Where to write the page.")] = Path(
        "kg-explain-demo"
    ),
) -> None:
    """Explain a question on the bundled graph, and write its page."""
    import shlex

    from graph_store.files import write_whole
    from kg_explain.demo import QUESTIONS, graph_path
    from kg_explain.settings import Settings

    showcase, *others = QUESTIONS
    graph = out / f"demo-graph{graph_path().suffix}"
    json_file, html_file = out / "explanation.json", out / "explanation.html"
    check_outputs([graph, json_file, html_file])
    write_whole(graph, graph_path().read_text(encoding="utf-8"))
    if explanation := run_explain(Settings(), showcase.question, str(graph)):
        present(explanation, json_file, html_file)
    print("\nOpen the page in a browser. Then try:")
    for other in others:
        command = f'kg-explain explain "{other.question}" --graph {shlex.quote(str(graph))}'
        print(f"  # {other.shows}\n  {command}")
