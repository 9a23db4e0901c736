"""The command that runs one analysis on a saved explanation."""

import inspect
from collections.abc import Iterator
from functools import cached_property
from typing import Annotated, Any, cast

import typer
from typer.core import TyperCommand
from typer.main import get_command

from graph_store.errors import InputError
from kg_explain.cli.graph_options import GraphOptions, graph_if_given
from kg_explain.cli.options import GraphFlag, HtmlFlag, JsonFlag
from kg_explain.cli.output import check_outputs, present, progress_line
from kg_explain.cli.saved import BodyFlag, CheckerFlag, LengthFlag, SavedFile, ServerFlag


class AnalyseCommand(TyperCommand):
    """Reads the table of analyses on first use, so that no other command waits for its imports."""

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **{**options, "short_help": options["help"]})
        del self.params, self.help, self.callback

    @cached_property
    def help(self) -> str:  # type: ignore[override]
        from kg_explain.analyses.table import ANALYSES

        return (
            f"{self.short_help}\n\nKIND is one of {', '.join(ANALYSES)}. "
            "To keep the result, name the same file or another with --json."
        )

    @cached_property
    def params(self) -> list[Any]:  # type: ignore[override]
        return list(self._with_flags.params)

    @cached_property
    def callback(self) -> Any:  # type: ignore[override]
        return self._with_flags.callback

    @cached_property
    def _with_flags(self) -> Any:
        def run(**arguments: Any) -> None:
            analyse(**arguments)

        later = [p.replace(kind=inspect.Parameter.KEYWORD_ONLY) for p in _DECLARED[2:]]
        parameters = [*_DECLARED[:2], *_flags(), *later]
        run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        app = typer.Typer(add_completion=False)
        app.command()(run)
        return get_command(app)


def _flags() -> Iterator[inspect.Parameter]:
    """A flag arrives as text, which the analysis's options convert."""
    from kg_explain.analyses.table import ANALYSES

    fields = {kind: entry.options.model_fields for kind, entry in ANALYSES.items()}
    for name, field in {k: v for own in fields.values() for k, v in own.items()}.items():
        if shape := cast(dict[str, str] | None, field.json_schema_extra):
            kinds = [kind for kind in fields if name in fields[kind]]
            only = "" if kinds == [*fields] else f" For {', '.join(kinds)}."
            option = typer.Option(
                None,
                shape["flag"] or f"--{name.replace('_', '-')}",
                metavar=shape["metavar"] or None,
                help=f"{field.description}{only}",
            )
            text = list[str] if "list[" in str(field.annotation) else str
            yield inspect.Parameter(
                name,
                inspect.Parameter.KEYWORD_ONLY,
                default=option,
                annotation=text if shape["metavar"] else bool,
            )


def analyse(
    kind: Annotated[str, typer.Argument(metavar="KIND", show_default=False)],
    file: SavedFile,
    graph: GraphFlag = None,
    graph_options: GraphOptions = None,
    base_url: ServerFlag = None,
    checker_url: CheckerFlag = None,
    extra_body: BodyFlag = None,
    max_new_tokens: LengthFlag = None,
    json_file: JsonFlag = None,
    html_file: HtmlFlag = None,
    **flags: Any,
) -> None:
    """Run one analysis on a saved explanation."""
    from kg_explain.analyses.running import analyse_with
    from kg_explain.analyses.table import options_for
    from kg_explain.document.loading import load
    from kg_explain.pipeline.restore import explainer_for

    options = {name: value for name, value in flags.items() if value not in (None, False, (), [])}
    if (claim := options.get("claim", "")).isdecimal() and len(claim) < 4:
        options["claim"] = int(claim)
    if "add" in options:
        options["add"] = [_triple(text) for text in options["add"]]
    check_outputs([json_file, html_file], [graph])
    check_outputs([html_file], [file])
    explanation = load(file)
    # Before the graph and the model are loaded, so that a slip is reported at once.
    options_for(kind, len(explanation.evidence), **options)
    with progress_line() as progress, graph_if_given(graph, graph_options, progress) as store:
        progress("Loading the model", 0)
        explainer = explainer_for(
            explanation,
            store=store,
            base_url=base_url,
            checker_url=checker_url,
            extra_body=extra_body,
            max_new_tokens=max_new_tokens,
        )
        analysed = analyse_with(explainer, explanation, kind, progress, **options)
    present(analysed, json_file, html_file, only=kind)


# typer would take `**flags` for one more argument.
_DECLARED = list(inspect.signature(analyse).parameters.values())[:-1]
analyse.__signature__ = inspect.Signature(_DECLARED)  # type: ignore[attr-defined]


def _triple(text: str) -> tuple[str, ...]:
    parts = tuple(part.strip() for part in text.split("|"))
    if len(parts) != 3 or not all(parts):
        raise InputError(f"Cannot add {text!r}. Write it as 'subject|relation|object'.")
    return parts
