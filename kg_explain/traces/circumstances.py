"""What a trace says of its run: its ids, its time, its settings, and what the log lacks."""

import math
from collections.abc import Iterator
from typing import Any

from graph_store.secrets import is_secret_field
from kg_explain.document.logged import Logged
from kg_explain.traces.formats.operations import moment
from kg_explain.traces.gaps import gap_in
from kg_explain.traces.parameters import parameters_of
from kg_explain.traces.turns import Chat
from kg_explain.traces.values import Record, as_record, as_string, first, scrubbed

_MOST_FIELDS, _LONGEST_VALUE = 50, 200


def logged_in(record: Record, chat: Chat) -> Logged:
    """The reader of a format puts what it found under `logged`. A user writes it beside that."""
    known = {**record, **as_record(record.get("logged"))}
    started = moment(first(known, "time", "timestamp", "created_at"))
    own = as_record(as_record(record.get("logged")).get("request"))
    return Logged(
        trace_id=as_string(first(known, "trace_id", "id")) or None,
        span_id=as_string(known.get("span_id")) or None,
        shares_trace=known.get("shares_trace") is True,
        time=started.isoformat() if started else None,
        metadata=dict([*_plain_fields(as_record(known.get("metadata")))][:_MOST_FIELDS]),
        cut=as_string(record.get("cut")) or gap_in(chat),
        request=dict(own) or parameters_of(record),
    )


def notes_on_log(record: Record, logged: Logged) -> Iterator[str]:
    """What the reader of an explanation must know of its log."""
    if logged.cut:
        yield (
            f"The log is cut: {logged.cut}. The model may have seen more, so no claim is called "
            "unsupported."
        )
    if as_record(record.get("logged")).get("at_limit"):
        yield "The logged answer stopped at its length limit, so its last claim may be incomplete."


def _plain_fields(metadata: Record, prefix: str = "") -> Iterator[tuple[str, Any]]:
    """Those by which runs can be grouped. An object's fields are named `outer.inner`."""
    for key, value in metadata.items():
        name = f"{prefix}{as_string(key)}"
        if is_secret_field(name):
            continue
        if isinstance(value, dict) and not prefix:
            yield from _plain_fields(value, f"{name}.")
        elif isinstance(value, str) and len(value) <= _LONGEST_VALUE:
            yield name, scrubbed(as_string(value))
        elif isinstance(value, int) or (isinstance(value, float) and math.isfinite(value)):
            yield name, float(value) if isinstance(value, float) else value
