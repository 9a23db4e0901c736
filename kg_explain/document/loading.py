"""Opening a saved explanation."""

import os
from typing import Any

from pydantic import ValidationError

from graph_store.errors import InputError
from graph_store.readers.json_text import read_json
from kg_explain.document.explanation import Explanation
from kg_explain.document.fields import FORMAT_VERSION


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
        explanation = Explanation.model_validate(data)
        for upgrade in (_from_format_1, _from_format_2)[version - 1 :]:
            explanation = upgrade(explanation)
        return explanation
    except ValidationError as error:
        fault = error.errors()[0]
        place = ".".join(map(str, fault["loc"]))
        cause = fault["msg"].removeprefix("Value error, ")
        raise InputError(
            f"{name} is damaged ({f'{place}: ' if place else ''}{cause}). "
            "Restore it, or explain the question again."
        ) from None


def _from_format_1(old: Explanation) -> Explanation:
    """Format 2 only adds fields, so each gets its default and the reason why it is unknown."""
    added = ("claims", "evidence.reliance", "cost.input_tokens", "cost.output_tokens")
    reasons = dict.fromkeys(added, "It was saved in format 1. Explain the question again.")
    # Format 1 did not record the option, but its evidence shows what it did.
    behind = {s.passage for fact in old.evidence if fact.kind != "passage" for s in fact.sources}
    passages = any(fact.kind == "passage" and fact.text in behind for fact in old.evidence)
    setup = old.setup.model_copy(update={"passages": passages})
    return old.model_copy(update={"unknown": reasons | old.unknown, "setup": setup})


def _from_format_2(old: Explanation) -> Explanation:
    """Format 3 only adds fields too. The earlier checker's verdicts stand."""
    reason = "An earlier checker read the answer. Explain the question again."
    unknown = dict.fromkeys(("asides", "claims.basis"), reason) | old.unknown
    return old.model_copy(update={"format_version": FORMAT_VERSION, "unknown": unknown})
