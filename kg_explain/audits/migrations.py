"""All that is known of the audit folders of earlier formats. Their judgements stand."""

import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any

from graph_store.errors import KGExplainError
from graph_store.store import Store
from kg_explain.audits.manifest import GraphFile, Manifest
from kg_explain.audits.result import Result
from kg_explain.audits.support import support_of
from kg_explain.document.explanation import Explanation

Load = Callable[[str], Explanation]
"""Opens the explanation of the question with this key."""

_SERVER_COUNTS = re.compile(r"(\d+) facts, (\d+) entities on a server")


def migrated_manifest(stored: Manifest, load: Load) -> Manifest:
    """Format 1 names its graph only in each explanation, as seen from where it was run.

    Formats 1 and 2 name a server's only model only there, too.
    """
    is_unnamed = stored.settings.get("hosted") and stored.settings.get("model") is None
    for key in stored.keys if is_unnamed and stored.settings.get("depth") != "read" else ():
        with suppress(KGExplainError):
            made_by = load(key).setup.generator
            settings = {**stored.settings, "model": made_by and made_by.name}
            stored = stored.model_copy(update={"settings": settings})
            break
    for key in stored.keys if stored.format_version == 1 else ():
        with suppress(KGExplainError):
            name = load(key).setup.graph
            return stored.model_copy(update={"graph_file": GraphFile(path=name) if name else None})
    return stored


def migrated_result(stored: dict[str, Any], load: Load) -> Result:
    """Format 1 has no version, and no claims. What it lacks is taken from its explanation."""
    result = Result.model_validate({"format_version": 1, **stored})
    if result.format_version > 1:
        return result
    added: dict[str, Any] = {"by_earlier_retriever": True}
    with suppress(KGExplainError):
        critical = [index for index, use in enumerate(result.facts) if use.critical]
        added |= support_of(load(result.key), critical, None)
    return result.model_copy(update=added)


def hops_of(settings: Mapping[str, Any]) -> int:
    """The longest path that was retrieved. Format 1 records no limit, and walked three hops."""
    return int(settings.get("hops", 3))


def is_same_server(held: object, now: object, store: Store | None) -> bool:
    """Whether two fingerprints of a server differ only because the first counted fact by fact.

    Format 1 did, so a text that is read in pieces counted once for each piece.
    """
    before, after = (_SERVER_COUNTS.fullmatch(str(counts)) for counts in (held, now))
    if store is None or not before or not after or held == now or before[2] != after[2]:
        return False
    return sum(1 for _ in store.facts()) == int(before[1])
