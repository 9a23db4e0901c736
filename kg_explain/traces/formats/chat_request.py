"""A request to a chat model with its reply: in one record, or in two that must be paired."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from graph_store.errors import InputError
from kg_explain.traces.formats.calls import Call, answered, request_of
from kg_explain.traces.formats.run import FailedRunError, Numbered, Run
from kg_explain.traces.streams import is_chunk, is_last_chunk
from kg_explain.traces.turns import chat_of
from kg_explain.traces.values import Record, as_record, as_string, first

_REQUEST = ("request", "body", "kwargs")
_PROMPT = ("messages", "contents", "input", "prompt")
_RESPONSE = ("response", "reply", "completion", "output", "answer")
_READ = (*_REQUEST, *_PROMPT, *_RESPONSE, "choices", "model", "tools", "system", "instructions")
_SENT = ("config", "stream")
_OF_A_REPLY = {"choices", "candidates", "stop_reason", "response", "output", "error"}
_IDS = ("custom_id", "request_id", "requestId", "id")
_UNPAIRED = (
    "It is not known which reply belongs to this request. "
    'Log both in one record, or give both the same "id".'
)


@dataclass
class _Exchange:
    line: int
    record: Record
    request: Record
    replies: list[Record] = field(default_factory=list)
    """The records of its reply: one, or the chunks of a stream."""


def recognises(record: Any) -> bool:
    """Whether the record is a request or a response. With a `question` it is a trace."""
    if not isinstance(record, dict) or {"steps", "calls", "retrieved"} & record.keys():
        return False
    if "question" in record and not {*_REQUEST, "choices"} & record.keys():
        return False
    return _request(record) is not None or bool(_OF_A_REPLY & record.keys()) or is_chunk(record)


def read(records: Sequence[Numbered]) -> Iterator[Numbered]:
    """One run for each request. Among the records, an error stands for a line that was lost."""
    exchanges, strays = _paired(records)
    has_reply_lines = bool(strays) or any(exchange.replies for exchange in exchanges)
    if not exchanges or all(e.replies or _holds_reply(e.record) for e in exchanges):
        lack = 'This is a reply with no request. Log its "messages" too.'
        yield from ((line, InputError(lack)) for line in strays)
    earlier: dict[str, Call] = {}
    for exchange in exchanges:
        record, request = exchange.record, exchange.request
        more = {key: value for key, value in record.items() if key not in _READ}
        more |= {key: value for key, value in request.items() if key not in (*_SENT, *_READ)}
        run = Run(as_string(first(record, "id", "custom_id")) or None, more=more)
        try:
            run.calls.append(_call(exchange, earlier, has_reply_lines))
        except InputError as error:
            yield exchange.line, FailedRunError(error, run)
            continue
        before = first(request, "previous_response_id", "conversation")
        if before and as_string(before) not in earlier:
            run.cut = "the server keeps the earlier turns of this conversation"
        yield exchange.line, run


def _call(exchange: _Exchange, earlier: dict[str, Call], has_reply_lines: bool) -> Call:
    call, record = request_of(exchange.request), exchange.record
    if before := earlier.get(as_string(exchange.request.get("previous_response_id"))):
        own = int(bool(call.parameters.get("instructions")))
        past = [*before.messages[bool(before.parameters.get("instructions")) :], before.reply]
        call = replace(call, messages=chat_of([*call.messages[:own], *past, *call.messages[own:]]))
    if isinstance(record.get("answer"), str):
        return replace(call, reply={"role": "assistant", "content": record["answer"]})
    if not exchange.replies and not _holds_reply(record):
        return replace(call, problem=InputError(_UNPAIRED)) if has_reply_lines else call
    response: Any = exchange.replies if exchange.replies[1:] else (exchange.replies or [record])[0]
    if isinstance(response, dict) and not is_chunk(response) and "choices" not in response:
        is_bare = response is not record and not response.keys() & {"response", "reply"}
        inner = first(response, *_RESPONSE)
        response = response if is_bare or (inner is None and response.get("error")) else inner
    call = answered(call, response)
    if call.reply and (name := as_string(as_record(response).get("id"))):
        earlier[name] = call
    return call


def _paired(records: Sequence[Numbered]) -> tuple[list[_Exchange], list[int]]:
    """Each request with its reply, and the lines of replies that belong to no known request."""
    exchanges = {
        at: _Exchange(line, record, request)
        for at, (line, record) in enumerate(records)
        if isinstance(record, dict) and (request := _request(record)) is not None
    }
    lacking = {at: e for at, e in exchanges.items() if not _holds_reply(e.record)}
    replies = _replies(records, exchanges)
    named: dict[str, list[int]] = {}
    for at, exchange in lacking.items():
        for name in _ids(exchange.record):
            named.setdefault(name, []).append(at)
    for at, reply in list(replies.items()):
        owners = [n for name in _ids(reply[0]) for n in named.get(name, ()) if n in lacking]
        if len(set(owners)) == 1:
            lacking.pop(owners[0]).replies = replies.pop(at)
    # By order, a reply is known only while a single request is waiting for one.
    waiting, unsettled, strays = list[_Exchange](), 0, list[int]()
    for at, (line, record) in enumerate(records):
        if isinstance(record, InputError):
            waiting, unsettled = [], 0
        elif at in lacking:
            waiting.append(lacking[at])
        elif (
            at in replies and len(waiting) == 1 and not unsettled and _may_pair(waiting[0], record)
        ):
            waiting.pop().replies = replies[at]
        elif at in replies:
            # Where replies are missing, some request never got one, and none is still to come.
            unsettled = max(unsettled + len(waiting) - 1, 0) if len(replies) >= len(lacking) else 0
            waiting = []
            strays.append(line)
    return list(exchanges.values()), strays


def _replies(
    records: Sequence[Numbered], requests: dict[int, _Exchange]
) -> dict[int, list[Record]]:
    """The records of each reply, by the place of its first one."""
    replies: dict[int, list[Record]] = {}
    streams: dict[str, list[Record]] = {}
    for at, (_, record) in enumerate(records):
        if at in requests or not isinstance(record, dict):
            streams.pop("", None)
        elif not is_chunk(record):
            replies[at] = [record]
        else:
            name = min(_ids(record), default="")
            opens = bool(record.get("choices")) and any(
                map(is_last_chunk, streams.get(name, ())[-2:])
            )
            if name not in streams or opens:
                replies[at] = streams[name] = []
            streams[name].append(record)
    return replies


def _may_pair(exchange: _Exchange, reply: Record) -> bool:
    """A provider gives its reply an `id` of its own. Any other id must be the request's."""
    shared = (key for key in _IDS[:-1] if key in reply and key in exchange.record)
    return all(reply[key] == exchange.record[key] for key in shared)


def _ids(record: Record) -> set[str]:
    return {as_string(record[key]) for key in _IDS if record.get(key) is not None}


def _holds_reply(record: Record) -> bool:
    return bool(
        {*_RESPONSE[:-1], "choices"} & record.keys() or record.get("answer") or record.get("error")
    )


def _request(record: Record) -> Record | None:
    request = as_record(first(record, *_REQUEST)) or record
    request = as_record(request.get("body")) or request
    is_request = first(request, "messages", "contents", "prompt") is not None
    return request if is_request or ("input" in request and "model" in request) else None
