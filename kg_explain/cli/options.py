"""The flags that every explaining command shares."""

import inspect
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Annotated, Any, cast

import typer

from graph_store.text import read_text
from kg_explain.settings import Settings

_FLAGS = {name: field for name, field in Settings.model_fields.items() if field.description}

GraphFlag = Annotated[
    str | None,
    typer.Option("--graph", metavar="PATH_OR_URI", help="A graph file or folder, or its server."),
]
JsonFlag = Annotated[Path | None, typer.Option("--json", metavar="FILE", help="Save the document.")]
HtmlFlag = Annotated[Path | None, typer.Option("--html", metavar="FILE", help="Write the page.")]
ExportFlag = Annotated[
    list[Path] | None,
    typer.Option(
        "--export", metavar="FILE", help="Write the subgraph as .ttl, .graphml, .csv or .cypher."
    ),
]


def with_settings(*only: str) -> Callable[[Callable[..., None]], Callable[..., None]]:
    """Replace a command's `settings` parameter with the shared flags, or with some of them."""
    names = only or tuple(_FLAGS)

    def decorate(command: Callable[..., None]) -> Callable[..., None]:
        @wraps(command)
        def run(**arguments: Any) -> None:
            flags = {name: arguments.pop(name) for name in names}
            command(settings=_settings(flags), **arguments)

        own = [p for p in inspect.signature(command).parameters.values() if p.name != "settings"]
        parameters = [*own, *map(_parameter, names)]
        run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
        return run

    return decorate


def _parameter(name: str) -> inspect.Parameter:
    """A flag arrives as text, which `Settings` converts. A switch reverses its default."""
    field = _FLAGS[name]
    is_switch, metavar = field.annotation is bool, cast(Any, field.json_schema_extra)["metavar"]
    default = "" if is_switch or field.default in (None, "") else f" Default: {field.default}."
    flag = f"--{'no-' * (field.default is True)}{name.replace('_', '-')}"
    option = typer.Option(flag, metavar=metavar or None, help=f"{field.description}{default}")
    return inspect.Parameter(
        name,
        inspect.Parameter.KEYWORD_ONLY,
        default=False if is_switch else None,
        annotation=Annotated[bool if is_switch else str | None, option],
    )


def _settings(flags: dict[str, Any]) -> Settings:
    given = {name: value for name, value in flags.items() if value not in (None, False)}
    given |= {name: not _FLAGS[name].default for name, value in given.items() if value is True}
    if "template" in given:
        text = read_text(Path(given["template"]))
        given["template"] = text.replace("\r\n", "\n").removesuffix("\n")
    return Settings.of(**given)
