"""The flags that every explaining command shares."""

import inspect
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Annotated, Any

import typer

from kg_explain.defaults import DEFAULT_CHECKER, DEFAULT_ENCODER, DEFAULT_MODEL, DEFAULT_TOP_K

_FLAGS: dict[str, tuple[type, str, str]] = {
    "depth": (str, "read|quick|standard|deep", "How much to compute. Default: standard."),
    "budget": (int, "CALLS", "The most evaluations to spend on one question."),
    "token_cap": (int, "N", "The most tokens to spend on one question."),
    "seed": (int, "N", "Seeds every random choice. Default: 0."),
    "method": (
        str,
        "NAME",
        "adaptive (default), kernel-shap, pmcshap, contextcite, leave-one-out.",
    ),
    "same": (str, "KIND", "When answers match: auto (default), text, entities, embedding, judge."),
    "span": (str, "TEXT", "Find the facts behind these words of the answer."),
    "checker": (str, "NAME", f"The model that reads claims. Default: {DEFAULT_CHECKER}."),
    "checker_url": (str, "URL", "An OpenAI-compatible server whose chat model is the checker."),
    "price": (str, "IN,OUT", "Money for a million input and output tokens, to show a sum."),
    "top_k": (int, "N", f"Facts to retrieve. Default: {DEFAULT_TOP_K}."),
    "encoder": (str, "NAME", f"The retriever's model. Default: {DEFAULT_ENCODER}."),
    "query_prefix": (str, "TEXT", "What the encoder wants before a question."),
    "passage_prefix": (str, "TEXT", "What the encoder wants before a fact."),
    "passages": (bool, "", "Put the facts' source passages in the prompt too."),
    "model": (str, "NAME", f"A Hugging Face name or folder. Default: {DEFAULT_MODEL}."),
    "template": (Path, "FILE", "A prompt with {facts} and {question} in it."),
    "max_new_tokens": (int, "N", "The longest answer."),
    "dtype": (str, "float32|bfloat16", "bfloat16 is faster, and moves scores. Default: float32."),
    "device": (str, "cpu|cuda|mps", "Where local models run. Default: the best there is."),
    "base_url": (str, "URL", "An OpenAI-compatible server for --model. Key: OPENAI_API_KEY."),
    "concurrency": (int, "N", "Requests to the server at one time. Default: 4."),
    "timeout": (float, "SECONDS", "How long to wait for each reply. Default: 60."),
    "no_cache": (bool, "", "Neither read nor write the cache of model calls."),
}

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
    kind, metavar, help_text = _FLAGS[name]
    option = typer.Option(f"--{name.replace('_', '-')}", metavar=metavar or None, help=help_text)
    return inspect.Parameter(
        name,
        inspect.Parameter.KEYWORD_ONLY,
        default=False if kind is bool else None,
        annotation=Annotated[bool if kind is bool else kind | None, option],
    )


def _settings(flags: dict[str, Any]) -> Any:
    from graph_store.readers.text import read_text
    from kg_explain.settings import Settings

    if flags.get("template") is not None:
        flags["template"] = read_text(flags["template"]).replace("\r\n", "\n").removesuffix("\n")
    return Settings.of(cache=not flags.pop("no_cache", False), **flags)
