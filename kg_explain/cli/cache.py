"""The commands that look after the cache of model calls."""

import typer

from kg_explain.cli.graph_options import printable

app = typer.Typer(help="Inspect or clear the cache of model calls.", no_args_is_help=True)


@app.command()
def stats() -> None:
    """Show where the cache is, and the calls that it holds for each model."""
    from kg_explain.generators.cache import CallCache

    cache = CallCache()
    counts = cache.counts()
    size = cache.path.stat().st_size if counts else 0
    print(f"{cache.path}: {sum(counts.values()):,} calls, {size / 1e6:.1f} MB")
    for model, count in sorted(counts.items()):
        print(f"{count:>10,}  {printable(model)}")


@app.command()
def clear() -> None:
    """Forget every cached call."""
    from kg_explain.generators.cache import CallCache

    print(f"Cleared {CallCache().clear():,} calls.")
