"""The one flag through which every command that takes a graph says how to read it."""

import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager
from typing import TYPE_CHECKING, Annotated, Any

import typer

from graph_store.errors import InputError

if TYPE_CHECKING:
    from graph_store.store import Store

TEXT_KEYS = (
    *("columns", "separator", "encoding", "sheet", "labels"),
    *("language", "name_property", "database"),
)
SWITCH_KEYS = ("passages", "reports", "claims", "allow_network")
_SWITCH = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}
_KEYS = ", ".join(TEXT_KEYS + SWITCH_KEYS)

GraphArgument = Annotated[
    str, typer.Argument(metavar="GRAPH", help="A file, a folder, or a Neo4j or SPARQL address.")
]
GraphOptions = Annotated[
    list[str] | None,
    typer.Option(
        "--graph-option",
        metavar="KEY=VALUE",
        help=f"How to read the graph; repeatable. Keys: {_KEYS}.",
        show_default=False,
    ),
]


def parse_options(options: list[str] | None) -> dict[str, Any]:
    """Keywords for `open_graph`."""
    keywords: dict[str, Any] = {}
    for option in options or ():
        key, _, value = option.partition("=")
        key = key.strip().lower().replace("-", "_")
        if key in SWITCH_KEYS:
            if value.lower() not in _SWITCH:
                raise InputError(f"Write --graph-option {key}=true or {key}=false.")
            keywords[key] = _SWITCH[value.lower()]
        elif key not in TEXT_KEYS:
            raise InputError(f"There is no graph option {key!r}. Choose from {_KEYS}.")
        elif not value:
            raise InputError(f"The graph option {key} has no value. Write {key}=VALUE.")
        else:
            keywords[key] = value
    return keywords


def open_with_options(graph: str, options: list[str] | None) -> "Store":
    """Open a graph, and show what was noticed while reading it."""
    from graph_store.opening import open_graph

    store = open_graph(graph, **parse_options(options))
    show_notices(store.notices)
    return store


@contextmanager
def graph_in_use(graph: str, options: list[str] | None) -> "Iterator[Store]":
    """Open a graph for a block. What a server gives cause to note meanwhile is shown at its end."""
    with closing(open_with_options(graph, options)) as store:
        shown = len(store.notices)
        try:
            yield store
        finally:
            show_notices(store.notices[shown:])


def show_notices(notices: Iterable[str]) -> None:
    """Print notices apart from a command's result."""
    for notice in notices:
        print(f"Note: {printable(notice)}", file=sys.stderr)


@contextmanager
def graph_if_given(
    graph: str | None, options: list[str] | None, progress: Callable[[str, int], None]
) -> "Iterator[Store | None]":
    """The graph that a command was given, if any, closed when the block ends."""
    if graph is None:
        yield None
        return
    progress("Opening the graph", 0)
    with graph_in_use(graph, options) as store:
        yield store


def printable(text: str) -> str:
    """Text from a graph, with control characters spelled out so that a terminal shows them."""
    return "".join(char if char.isprintable() else repr(char)[1:-1] for char in text)
