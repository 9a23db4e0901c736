"""A request to a chat model with its reply: in one record, or on consecutive lines."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from graph_store.errors import InputError
from kg_explain.traces.formats.run import Call, Numbered, Run, call_of
from kg_explain.traces.turns import reply_of
from kg_explain.traces.values import Record, as_record, as_string, first

_REQUEST = ("request", "body", "kwargs")
_PROMPT = ("messages", "contents", "input", "prompt")
_RESPONSE = ("response", "reply", "completion", "output", "answer")
_READ = (*_REQUEST, *_PROMPT, *_RESPONSE, "choices", "model", "tools", "system", "instructions")
_SENT = ("model", "tools", "system", "instructions", "config", "stream", *_PROMPT)


def recognises(record: Any) -> bool:
    """Whether the record is a request or a response. With a `question` it is a trace."""
    if not isinstance(record, dict) or {"steps", "calls", "retrieved"} & record.keys():
        return False
    if "question" in record and not {*_REQUEST, "choices"} & record.keys():
        return False
    return _request(record) is not None or "choices" in record


def read(records: Sequence[Numbered]) -> Iterator[Numbered]:
    """One run for each request."""
    runs: list[Numbered] = []
    for line, record in records:
        request, before = _request(record), runs[-1][1] if runs else None
        try:
            if request is not None:
                more = {key: value for key, value in record.items() if key not in _READ}
                more |= {k: v for k, v in request.items() if k not in (*_SENT, *_READ)}
                name = as_string(first(record, "id", "custom_id")) or None
                runs.append((line, Run(name, [_call(request, record)], more=more)))
            elif isinstance(before, Run) and before.calls[0].reply is None:
                before.calls[0] = replace(before.calls[0], reply=reply_of(record))
            else:
                raise InputError('This is a reply with no request. Log its "messages" too.')
        except InputError as error:
            runs.append((line, error))
    return iter(runs)


def _request(record: Record) -> Record | None:
    request = as_record(first(record, *_REQUEST)) or record
    request = as_record(request.get("body")) or request
    is_request = first(request, "messages", "contents", "prompt") is not None
    return request if is_request or ("input" in request and "model" in request) else None


def _call(request: Record, record: Record) -> Call:
    response = {"choices": record["choices"]} if "choices" in record else first(record, *_RESPONSE)
    return call_of(request, response)
