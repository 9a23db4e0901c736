"""Opening a saved explanation."""

import os
from typing import Any

from pydantic import ValidationError

from graph_store.errors import InputError
from graph_store.readers.json_text import read_json
from kg_explain.document.explanation import Explanation
from kg_explain.document.fields import FORMAT_VERSION
from kg_explain.document.migrations import migrated


def load(path: str | os.PathLike[str]) -> Explanation:
    """Open an explanation that this or any earlier release saved."""
    return parse_explanation(read_json(path), str(path))


def parse_explanation(data: Any, name: str) -> Explanation:
    """Check a document's JSON data. `name` is what errors call it."""
    version = data.get("format_version") if isinstance(data, dict) else None
    if type(version) is not int or version < 1:
        raise InputError(
            f"{name} is not an explanation. Save one with `kg-explain explain --json`."
        )
    if version > FORMAT_VERSION:
        raise InputError(
            f"{name} has format version {version}, newer than the {FORMAT_VERSION} that this "
            "kg-explain reads. Upgrade kg-explain to open it."
        )
    try:
        return migrated(Explanation.model_validate(data))
    except ValidationError as error:
        fault = error.errors()[0]
        place = ".".join(map(str, fault["loc"]))
        cause = fault["msg"].removeprefix("Value error, ")
        raise InputError(
            f"{name} is damaged ({f'{place}: ' if place else ''}{cause}). "
            "Restore it, or explain the question again."
        ) from None
