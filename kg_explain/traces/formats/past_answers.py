"""Questions and answers with no context: plain records, and LightRAG's cache of replies."""

from collections.abc import Iterator, Sequence
from typing import Any

from graph_store.errors import InputError
from kg_explain.traces.formats.run import Numbered

_CONTEXT = {"evidence", "messages", "prompt", "steps", "retrieved"}


def lacks_context(record: Any) -> bool:
    """Whether a trace has a question and its answer, and nothing of what the model saw."""
    return (
        isinstance(record, dict)
        and record.keys() >= {"question", "answer"}
        and not _CONTEXT & record.keys()
    )


def recognises(record: Any) -> bool:
    """Whether the record is `kv_store_llm_response_cache.json`."""
    return any(_entries(record))


def read(records: Sequence[Numbered]) -> Iterator[Numbered]:
    """One trace for each answer. The cache also holds extractions and keywords."""
    for line, record in records:
        answers: list[Any] = [
            {"id": key, "question": entry["original_prompt"], "answer": entry["return"]}
            for key, mode, entry in _entries(record)
            # Early versions have no cache_type, and keep extractions under the mode "default".
            if entry.get("cache_type", "extract" if mode == "default" else "query") == "query"
        ]
        none = InputError("This LightRAG cache holds no answers. Ask it with enable_llm_cache on.")
        yield from ((line, answer) for answer in answers or [none])


def _entries(record: Any, mode: str = "") -> Iterator[tuple[str, str, dict[str, Any]]]:
    """Keys are `mode:type:hash` now. Before, each mode held its entries by hash."""
    for key, entry in record.items() if isinstance(record, dict) else ():
        if isinstance(entry, dict) and entry.keys() >= {"return", "original_prompt"}:
            yield f"{mode}:{key}".lstrip(":"), mode, entry
        elif not mode:
            yield from _entries(entry, key or "-")
