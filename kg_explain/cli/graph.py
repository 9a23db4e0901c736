"""`kg-explain graph`: look at a graph, check it, convert it, or load it into Neo4j."""

from pathlib import Path
from typing import Annotated

import typer

from graph_store.errors import InputError
from kg_explain.cli.graph_check import check
from kg_explain.cli.graph_options import (
    GraphArgument,
    GraphOptions,
    graph_in_use,
    parse_options,
    printable,
    show_notices,
)

app = typer.Typer(
    help="Look at a graph, check it, convert it, or load it into Neo4j.", no_args_is_help=True
)
app.command()(check)

_RELATIONS_SHOWN = 20


@app.command()
def stats(graph: GraphArgument, graph_option: GraphOptions = None) -> None:
    """Count a graph's facts, entities, relation types and source documents."""
    with graph_in_use(graph, graph_option) as store:
        counts = store.stats()
    totals = {
        "facts": counts.facts,
        "entities": counts.entities,
        "relation types": len(counts.relations),
        "source documents": counts.documents,
    }
    width = len(str(max(counts.facts, counts.entities, counts.documents or 0)))
    for name, total in totals.items():
        if total is not None:
            print(f"{name:<17} {total:>{width}}")
    print("\nFacts by relation type")
    ranked = sorted(counts.relations.items(), key=lambda item: (-item[1], item[0]))
    for relation, count in ranked[:_RELATIONS_SHOWN]:
        print(f"  {count:>{width}}  {printable(relation[:80])}")
    if rest := ranked[_RELATIONS_SHOWN:]:
        print(f"  {sum(count for _, count in rest):>{width}}  in {len(rest)} other types")


@app.command()
def export(
    graph: GraphArgument,
    file: Annotated[
        Path,
        typer.Argument(
            metavar="FILE",
            help=".tsv for labels alone; .csv, .jsonl, .graphml or .ttl for sources too.",
        ),
    ],
    graph_option: GraphOptions = None,
) -> None:
    """Write a whole graph to a file that opens again."""
    from graph_store.writers.graph import GRAPH_SUFFIXES, checked_suffix, write_graph

    checked_suffix(file, GRAPH_SUFFIXES)
    with graph_in_use(graph, graph_option) as store:
        if _same_file(graph, file):
            raise InputError(f"{file} is the graph itself. Export it under another name.")
        notices: list[str] = []
        count = write_graph(store.facts(), file, notices)
    show_notices(notices)
    print(f"Wrote {count} facts to {printable(str(file))}.")


@app.command()
def load(
    graph: GraphArgument,
    into: Annotated[
        str,
        typer.Option(
            metavar="URI",
            help="A bolt:// or neo4j:// address. Set NEO4J_USERNAME and NEO4J_PASSWORD to log in.",
        ),
    ],
    graph_option: GraphOptions = None,
) -> None:
    """Import a graph into Neo4j. If it is interrupted, run it again: nothing is added twice."""
    from rich.console import Console
    from rich.progress import Progress

    from graph_store.neo4j import load_into

    options = graph_option or []
    # The database is the one to load into; the other options are for reading.
    database = parse_options(options).get("database")
    options = [option for option in options if "database" not in parse_options([option])]
    console = Console(stderr=True)
    with (
        graph_in_use(graph, options) as store,
        Progress(console=console, transient=True, disable=not console.is_terminal) as bar,
    ):
        task = bar.add_task("Loading", total=store.stats().facts)
        count = load_into(
            store, into, database=database, progress=lambda done: bar.update(task, completed=done)
        )
    print(f"Loaded {count} facts into Neo4j.")


def _same_file(graph: str, file: Path) -> bool:
    try:
        return Path(graph).expanduser().samefile(file.expanduser())
    except (OSError, RuntimeError):
        return False
