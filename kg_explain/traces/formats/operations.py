"""Spans of any convention as operations, and the runs that the operations of a trace make."""

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from typing import Any, Literal

from graph_store.errors import InputError
from kg_explain.traces.formats.calls import Call, answered, asked_in, document_of, request_of
from kg_explain.traces.formats.run import Numbered, Run, quotes
from kg_explain.traces.question import question_in
from kg_explain.traces.replies import failed_call
from kg_explain.traces.turns import text_of
from kg_explain.traces.values import Record, as_list, as_record, as_string, decoded

Kind = Literal["model", "retriever", "reranker", "tool", "judge", "other"]

_KINDS: dict[str, Kind] = {
    "llm": "model",
    "chat_model": "model",
    "generation": "model",
    "retriever": "retriever",
    "reranker": "reranker",
    "tool": "tool",
    "evaluator": "judge",
    "guardrail": "judge",
}
_LOOK_AHEAD = 20


@dataclass(frozen=True)
class Operation:
    """One span. A model is `given` a request, a retriever a query, and a reranker documents."""

    trace: str
    id: str = ""
    parent: str = ""
    name: str = ""
    start: Any = None
    kind: Kind = "other"
    given: Any = None
    result: Any = None
    model: Any = None
    settings: Any = None
    metadata: Record = field(default_factory=dict)
    error: str | None = None
    cut: str | None = None


def kind_of(name: Any) -> Kind:
    """The kind that a tracer's name for a type of span stands for."""
    return _KINDS.get(as_string(decoded(name)).strip().lower(), "other")


def moment(value: Any) -> datetime | None:
    """A time in ISO 8601, or since 1970 in any unit from seconds to nanoseconds."""
    with suppress(ValueError, OverflowError, OSError):
        if not re.fullmatch(r"\d{1,30}(\.\d+)?", str(value)):
            found = datetime.fromisoformat(str(value))
            return found.astimezone(UTC) if found.tzinfo else found.replace(tzinfo=UTC)
        seconds = float(value)
        while seconds > 1e11:
            seconds /= 1000
        return datetime.fromtimestamp(seconds, UTC)
    return None


def runs_of(operations: Iterable[tuple[int, Operation]]) -> Iterator[Numbered]:
    """The runs of every trace that asked a model, a retriever or a tool, in the order of time."""
    traces: dict[str, tuple[int, dict[object, Operation]]] = {}
    for at, (line, each) in enumerate(operations):
        # Overlapping exports hold a span twice.
        key = (each.id, each.name, str(each.start)) if each.id else at
        traces.setdefault(each.trace or f"line {line}", (line, {}))[1][key] = each
    ordered = [(line, sorted(spans.values(), key=_start)) for line, spans in traces.values()]
    for line, spans in sorted(ordered, key=lambda trace: _start(trace[1][0])):
        if any(span.kind not in ("other", "judge") for span in spans):
            yield from ((line, run) for run in _runs_of_trace(spans))


def _time(span: Operation) -> str | None:
    return found.isoformat() if (found := moment(span.start)) else None


def _start(span: Operation) -> tuple[float, str]:
    found = moment(span.start)
    return found.timestamp() if found else 0, as_string(span.start)


def _runs_of_trace(spans: list[Operation]) -> list[Run]:
    judging, in_tools = _below(spans, "judge"), _below(spans, "tool")
    spans = [span for span in spans if span.parent not in judging]
    calls = {at: _call(span) for at, span in enumerate(spans) if span.kind == "model"}
    roots = [span for span in spans if not span.parent and span.kind in ("other", "tool")]
    asked = [text for root in roots for text in asked_in(root.given)]
    outer = {at: call for at, call in calls.items() if spans[at].parent not in in_tools}
    ends = list(_ends_of_questions(spans, outer, asked))
    outcome = next((as_string(root.result) for root in roots if root.result is not None), "")
    name, runs = spans[0].trace or None, list[Run]()
    shared = {key: value for root in roots for key, value in root.metadata.items()}
    for start, end in zip([0, *ends], [*ends, len(spans)], strict=True):
        own = f"{name}-{len(runs) + 1}" if runs and name else name
        run = Run(own, asked=[*asked], outcome="" if ends else outcome, trace_id=name)
        run.shares_trace, run.time = bool(ends), _time(spans[start])
        for at in range(start, end):
            _add(run, spans[at], calls.get(at))
        runs.append(replace(run, metadata={**run.metadata, **shared}))
    return runs


def _below(spans: Sequence[Operation], kind: Kind) -> set[str]:
    """The ids of the spans of a kind, and of all that they started."""
    found: set[str] = set()
    for span in spans:
        if span.id and (span.kind == kind or span.parent in found):
            found.add(span.id)
    return found


def _ends_of_questions(
    spans: Sequence[Operation], calls: dict[int, Call], asked: Sequence[str]
) -> Iterator[int]:
    """Where one question's spans end and the next one's begin, if the trace is a whole session."""
    places = list(calls)
    questions = [question_in(calls[at].messages) for at in places]
    prompts = "\n".join(text_of(turn) for at in places[-1:] for turn in calls[at].messages)
    if any(len(text.split()) > 1 and text in prompts for text in asked):
        return
    fetches = [at for at, span in enumerate(spans) if span.kind in ("retriever", "tool")]
    has_outcome, start = any(not s.parent and s.kind == "other" and s.result for s in spans), 0
    for number, at in enumerate(places[:-1]):
        later = [calls[place].messages for place in places[number + 1 :][:_LOOK_AHEAD]]
        is_new = None not in (pair := questions[number : number + 2]) and pair[0] != pair[1]
        # Without evidence on both sides, one of the calls only prepares or titles the other.
        is_own = any(start <= n < at for n in fetches) and fetches[-1] > at
        is_own |= not fetches and not has_outcome
        if calls[at].answer and is_new and is_own and not any(quotes(c, calls[at]) for c in later):
            start = at + 1
            yield start


def _call(span: Operation) -> Call:
    try:
        call = request_of(span.given, span.model, span.settings)
        call = answered(call, span.result) if call.messages or span.error else call
    except InputError as error:
        call = Call([], problem=error)
    return replace(
        call,
        problem=failed_call(span.error) if span.error and call.problem else call.problem,
        span_id=span.id or None,
        time=_time(span),
    )


def _add(run: Run, span: Operation, call: Call | None) -> None:
    run.cut = run.cut or span.cut
    if call is not None:
        run.calls.append(call)
        run.metadata = {**run.metadata, **span.metadata}
    elif span.kind == "tool":
        run.steps.append({"tool": span.name, "query": span.given, "result": span.result})
    elif span.kind == "retriever":
        run.asked += asked_in(span.given)
        run.retrieved += _documents(span.result)
    elif span.kind == "reranker" and (kept := _documents(span.result)):
        given, texts = _documents(span.given) or run.retrieved, {d["text"] for d in kept}
        seen = texts | {document["text"] for document in given}
        run.dropped += [document for document in given if document["text"] not in texts]
        run.retrieved = [*(d for d in run.retrieved if d["text"] not in seen), *kept]


def _documents(value: Any) -> list[Record]:
    holder = as_record(value)
    listed = as_list(value) or as_list(holder.get("documents") or holder.get("output"))
    return [document_of(decoded(document)) for document in listed]
