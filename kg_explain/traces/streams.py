"""A reply that was logged piece by piece, joined again."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from graph_store.errors import InputError
from kg_explain.traces.parts import is_thought
from kg_explain.traces.values import Record, as_list, as_record, as_string, decoded, first

_EVENT = re.compile(r"^data: ?([^\r\n]*)", re.M)
_DONE = {"done": True}
_TO_THE_TEXT = ("contentBlockDelta", "delta", "message", "content", "parts", "text", "response")
_ENDINGS = ("finish_reason", "finishReason", "stop_reason", "done_reason", "messageStop", "done")
_EVENT_TYPES = ("response.", "message_", "content_block_", "ping")


def chunks_of(value: Any) -> list[Record] | None:
    """The chunks of a stream, from a list or from server-sent events. None if it is no stream."""
    if isinstance(value, str) and re.match(r"\s*(?::.*\s+)?(?:event: ?\S+\s+)?data: ?[{\[]", value):
        events = (event.strip() for event in _EVENT.findall(value))
        return [_DONE if event == "[DONE]" else as_record(event) for event in events]
    value = decoded(value)
    items = [as_record(item) for item in (value if isinstance(value, list) else [value])]
    is_series = len(items) > 1 and all(item.keys() & {"candidates", "done"} for item in items)
    return items if is_series or any(map(is_chunk, items)) else None


def is_chunk(record: Record) -> bool:
    """Whether the record is one piece of a streamed reply."""
    is_event = as_string(record.get("type")).startswith(_EVENT_TYPES)
    return is_event or "contentBlockDelta" in record or "delta" in _choice(record)


def is_last_chunk(chunk: Record) -> bool:
    """Whether the stream ends properly with this chunk."""
    ends = ("message_stop", "response.completed", "response.incomplete")
    return bool(_ending(chunk)) or chunk.get("type") in ends


def joined(chunks: Sequence[Record]) -> Record:
    """The whole response that the chunks make."""
    for chunk in chunks:
        if chunk.get("error"):
            return chunk
    if not any(map(is_last_chunk, chunks)):
        raise InputError("The log is cut: the streamed reply stops before its end. Log all of it.")
    if whole := next(
        (r for c in chunks[::-1] if "output" in (r := as_record(c.get("response")))), None
    ):
        return whole
    calls: dict[str, dict[str, Any]] = {}
    for chunk in chunks:
        for index, piece in _call_pieces(chunk):
            call = calls.setdefault(index, {**piece, "arguments": ""})
            call["arguments"] += as_string(first(piece, "arguments", "partial_json", "args"))
    content = "".join(_text(_choice(chunk)) for chunk in chunks)
    message = {"role": "assistant", "content": content, "tool_calls": list(calls.values())}
    return {"message": message, "finish_reason": next(filter(None, map(_ending, chunks)), None)}


def _choice(chunk: Record) -> Record:
    options = map(as_record, as_list(first(chunk, "choices", "candidates")))
    return next((option for option in options if not option.get("index")), chunk)


def _ending(chunk: Record) -> Any:
    choice = _choice(chunk)
    return first({**choice, **as_record(choice.get("delta"))}, *_ENDINGS)


def _text(value: Any) -> str:
    if isinstance(value, list):
        return "".join(map(_text, value))
    if isinstance(value, Mapping):
        return "" if is_thought(value) else _text(first(value, *_TO_THE_TEXT))
    return value if isinstance(value, str) else ""


def _call_pieces(chunk: Record) -> Iterator[tuple[str, Record]]:
    delta, block = as_record(_choice(chunk).get("delta")), as_record(chunk.get("content_block"))
    for call in map(as_record, as_list(delta.get("tool_calls"))):
        rest = {key: value for key, value in call.items() if key != "function"}
        yield as_string(call.get("index")), {**rest, **as_record(call.get("function"))}
    if block.get("type") == "tool_use" or "partial_json" in delta:
        yield as_string(chunk.get("index")), block or delta
