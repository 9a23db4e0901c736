"""The command that runs one analysis on a saved explanation."""

from typing import Annotated, Any

import typer

from graph_store.errors import InputError
from kg_explain.cli.graph_options import GraphOptions, graph_if_given
from kg_explain.cli.options import GraphFlag, HtmlFlag, JsonFlag
from kg_explain.cli.output import check_outputs, present, progress_line
from kg_explain.cli.saved import CheckerFlag, SavedFile, ServerFlag


def _flag(metavar: str, help_text: str, *names: str) -> Any:
    return typer.Option(*names, metavar=metavar, help=help_text, show_default=False)


def analyse(
    kind: Annotated[str, typer.Argument(metavar="KIND", show_default=False)],
    file: SavedFile,
    unit: Annotated[str | None, _flag("NAME", "edge, node, path, relation or source.")] = None,
    target: Annotated[str | None, _flag("ANSWER", "The answer to aim for.")] = None,
    claim: Annotated[
        str | None, _flag("INDEX|WORDS", "The claim to analyse. Default: the main one.")
    ] = None,
    budget: Annotated[int | None, _flag("CALLS", "The most further evaluations.")] = None,
    facts: Annotated[
        list[int] | None, _flag("INDEX", "A fact to work on, from 0; repeatable.", "--fact")
    ] = None,
    order_by: Annotated[
        str | None, _flag("retriever|attention", "counterfactuals: try every set, in this order.")
    ] = None,
    contains: Annotated[str | None, _flag("WORDS", "rules: the answer holds these words.")] = None,
    pattern: Annotated[str | None, _flag("REGEX", "rules: the answer matches this.")] = None,
    best: Annotated[int | None, _flag("N", "orders: how many best orders. Default: 3.")] = None,
    measured: Annotated[
        bool, typer.Option("--measured", help="orders: weigh positions by the measured curve.")
    ] = False,
    swap_for: Annotated[str | None, _flag("NAME", "edits: the entity to swap in.")] = None,
    add: Annotated[
        list[str] | None, _flag("S|P|O", "edits, system: a fact to add; repeatable.")
    ] = None,
    merge: Annotated[
        bool, typer.Option("--merge", help="edits: merge entities with like names.")
    ] = False,
    graph: GraphFlag = None,
    graph_options: GraphOptions = None,
    base_url: ServerFlag = None,
    checker_url: CheckerFlag = None,
    json_file: JsonFlag = None,
    html_file: HtmlFlag = None,
) -> None:
    """Run one analysis on a saved explanation.

    KIND is counterfactuals, proofs, interactions, conflicts, distribution, rules, orders, edits,
    centrality, system or repair. To keep the result, name the same file or another with --json.
    """
    from kg_explain.analyses.request import Request
    from kg_explain.analyses.running import analyse_with
    from kg_explain.document.loading import load
    from kg_explain.pipeline.restore import explainer_for

    options: dict[str, Any] = {
        "unit": unit,
        "target": target,
        "claim": int(claim) if claim and claim.isdecimal() and len(claim) < 4 else claim,
        "budget": budget,
        "facts": facts or None,
        "order_by": order_by,
        "contains": contains,
        "pattern": pattern,
        "best": best,
        "measured": measured or None,
        "swap_for": swap_for,
        "add": [_triple(text) for text in add] if add else None,
        "merge": merge or None,
    }
    check_outputs([json_file, html_file], [graph])
    check_outputs([html_file], [file])
    explanation = load(file)
    # Before the graph and the model are loaded, so that a slip is reported at once.
    Request.of(kind, len(explanation.evidence), **options)
    with progress_line() as progress, graph_if_given(graph, graph_options, progress) as store:
        progress("Loading the model", 0)
        explainer = explainer_for(
            explanation, store=store, base_url=base_url, checker_url=checker_url
        )
        analysed = analyse_with(explainer, explanation, kind, progress, **options)
    present(analysed, json_file, html_file, only=kind)


def _triple(text: str) -> tuple[str, ...]:
    parts = tuple(part.strip() for part in text.split("|"))
    if len(parts) != 3 or not all(parts):
        raise InputError(f"Cannot add {text!r}. Write it as 'subject|relation|object'.")
    return parts
