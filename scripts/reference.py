"""Write the generated docs: the document's JSON Schema, and every command's help."""

import json
from pathlib import Path

from typer.main import get_command

from graph_store.files import write_whole
from kg_explain.cli.app import app
from kg_explain.document.explanation import Explanation

DOCS = Path(__file__).parents[1] / "docs"
INTRODUCTION = """# Commands

Exit status: 0 done; 1 failed, or a gate or `verify` did not hold; 2 bad usage or input.
This page is written by `scripts/reference.py`.
"""


def schema():
    return json.dumps(Explanation.model_json_schema(), indent=1) + "\n"


def commands():
    return "\n".join([INTRODUCTION, *_sections(get_command(app), "kg-explain", set())])


def _sections(command, name, described):
    if hasattr(command, "commands"):
        for child_name, child in command.commands.items():
            yield from _sections(child, f"{name} {child_name}", described)
        return
    arguments = [p.metavar or p.name.upper() for p in command.params if not _is_option(p)]
    yield f"## {' '.join([name, *arguments])}\n\n{' '.join(command.help.split())}\n"
    options = {(p.opts[0], p.help): p for p in command.params if _is_option(p)}
    rows = [_row(option) for key, option in options.items() if key not in described]
    if rows:
        yield "\n".join(["| option | meaning |", "|---|---|", *rows, ""])
    if repeated := [f"`{flag}`" for flag, text in options if (flag, text) in described]:
        yield f"As above: {', '.join(repeated)}.\n"
    described.update(options)


def _is_option(parameter):
    return parameter.opts[0].startswith("-")


def _row(option):
    usage = " ".join(filter(None, [option.opts[0], option.metavar]))
    return "| `{}` | {} |".format(
        *(text.replace("|", r"\|") for text in (usage, option.help or ""))
    )


GENERATED = {"explanation.schema.json": schema, "commands.md": commands}

if __name__ == "__main__":
    for file, text in GENERATED.items():
        write_whole(DOCS / file, text())
