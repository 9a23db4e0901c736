"""LangSmith's runs, alone or with those that they started."""

from collections.abc import Iterator

from kg_explain.traces.formats.operations import Operation, kind_of
from kg_explain.traces.values import Record, as_list, as_record, as_string, first


def operations_in(record: Record, trace: str = "") -> Iterator[Operation]:
    """Nothing unless the record is a run."""
    if "run_type" not in record:
        return
    extra, outputs = as_record(record.get("extra")), record.get("outputs")
    trace = trace or as_string(first(record, "trace_id", "id"))
    yield Operation(
        trace,
        as_string(record.get("id")),
        as_string(record.get("parent_run_id")),
        as_string(record.get("name")),
        record.get("start_time"),
        kind_of(record["run_type"]),
        record.get("inputs"),
        as_record(outputs)["output"] if as_record(outputs).keys() == {"output"} else outputs,
        settings=extra.get("invocation_params"),
        metadata=as_record(extra.get("metadata")),
        error=as_string(record.get("error")) or None,
    )
    for child in map(as_record, as_list(record.get("child_runs"))):
        yield from operations_in({"parent_run_id": record.get("id"), **child}, trace)
