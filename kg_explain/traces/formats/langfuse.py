"""Langfuse: a downloaded trace, a trace from its API, or an export of observations."""

from collections.abc import Iterator, Sequence
from typing import Any

from graph_store.errors import InputError
from kg_explain.traces.formats.run import Numbered, Run, asked_in, call_of, document_of
from kg_explain.traces.values import Record, as_list, as_record, as_string, decoded, first


def recognises(record: Any) -> bool:
    """Whether the record is a trace with its observations, or one observation."""
    if not isinstance(record, dict):
        return False
    return "observations" in record or ("type" in record and bool(_trace_id(record)))


def read(records: Sequence[Numbered]) -> Iterator[Numbered]:
    """One run for each trace."""
    traces: dict[str, tuple[int, Record, list[Record]]] = {}
    for line, record in records:
        is_trace = "observations" in record
        trace = (as_record(record.get("trace")) or record) if is_trace else {}
        name = as_string(trace.get("id")) or _trace_id(record) or f"line {line}"
        observations = as_list(record["observations"]) if is_trace else [record]
        traces.setdefault(name, (line, trace, []))[2].extend(map(as_record, observations))
    for name, (line, trace, listed) in traces.items():
        run = Run(name, asked=asked_in(trace.get("input")), outcome=as_string(trace.get("output")))
        try:
            for seen in sorted(
                listed, key=lambda o: as_string(first(o, "startTime", "start_time"))
            ):
                _add(run, seen)
        except InputError as error:
            yield line, error
        else:
            lack = "The trace has no GENERATION with its input. Export it with its observations."
            yield line, run if any(call.messages for call in run.calls) else InputError(lack)


def _trace_id(observation: Record) -> str:
    return as_string(first(observation, "traceId", "trace_id"))


def _add(run: Run, observation: Record) -> None:
    kind, given, result = (observation.get(key) for key in ("type", "input", "output"))
    kind = as_string(kind).strip().upper()
    if kind == "GENERATION":
        run.calls.append(call_of(given, result, observation.get("model")))
    elif kind == "TOOL":
        run.steps.append({"tool": observation.get("name"), "query": given, "result": result})
    elif kind == "RETRIEVER":
        run.asked += asked_in(given)
        documents = as_list(result) or as_list(as_record(result).get("documents"))
        run.retrieved += (document_of(decoded(document)) for document in documents)
