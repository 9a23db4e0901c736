"""The command that shows the product on bundled inputs."""

from pathlib import Path
from typing import Annotated

import typer

from kg_explain.cli.explain import run_explain
from kg_explain.cli.output import check_outputs

_LONG_ANSWER_FILES = ("demo-trace.json", "long-answer.json", "long-answer.html")


def demo(
    out: Annotated[Path, typer.Option(metavar="DIR", help="Where to write the pages.")] = Path(
        "kg-explain-demo"
    ),
) -> None:
    """Explain a question on the bundled graph and a logged long answer, and write their pages."""
    import shlex

    from graph_store.files import write_whole
    from kg_explain.demo import QUESTIONS, TRACE_NOTE, graph_path, trace_path
    from kg_explain.demo.writer import scripted_writer
    from kg_explain.settings import Settings

    showcase, *others = QUESTIONS
    graph = out / f"demo-graph{graph_path().suffix}"
    json_file, html_file = out / "explanation.json", out / "explanation.html"
    trace, long_json, long_html = (out / name for name in _LONG_ANSWER_FILES)
    check_outputs([graph, json_file, html_file, trace, long_json, long_html])
    write_whole(graph, graph_path().read_text(encoding="utf-8"))
    run_explain(Settings(), showcase.question, str(graph), json_file=json_file, html_file=html_file)
    write_whole(trace, trace_path().read_text(encoding="utf-8"))
    print("\nAnd a long answer by a scripted writer, checked and tested claim by claim:\n")
    run_explain(
        Settings(),
        None,
        None,
        trace=trace,
        generator=scripted_writer,
        notes=[TRACE_NOTE],
        json_file=long_json,
        html_file=long_html,
    )
    print("\nOpen the pages in a browser. Then try:")
    for other in others:
        command = f'kg-explain explain "{other.question}" --graph {shlex.quote(str(graph))}'
        print(f"  # {other.shows}\n  {command}")
