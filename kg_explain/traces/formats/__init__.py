"""Every format of log, read into traces as a user would write them."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from graph_store.errors import InputError
from kg_explain.traces.formats import (
    agent_steps,
    chat_request,
    deepeval,
    genai,
    langfuse,
    message_list,
    openinference,
    past_answers,
    ragas,
)
from kg_explain.traces.formats.run import Numbered, traces_of
from kg_explain.traces.values import as_list, as_record


class Format(NamedTuple):
    """`read` takes all the records that it recognises, since a run may be spread over many."""

    name: str
    recognises: Callable[[Any], bool]
    read: Callable[[Sequence[Numbered]], Iterable[Numbered]]


FORMATS = (
    Format("OpenInference spans", openinference.recognises, openinference.read),
    Format("OpenTelemetry GenAI spans", genai.recognises, genai.read),
    Format("a Langfuse trace", langfuse.recognises, langfuse.read),
    Format("Ragas records", ragas.recognises, ragas.read),
    Format("DeepEval records", deepeval.recognises, deepeval.read),
    Format("a LightRAG cache", past_answers.recognises, past_answers.read),
    Format("an agent's steps", agent_steps.recognises, agent_steps.read),
    Format("a list of messages", message_list.recognises, message_list.read),
    Format("a chat request with its reply", chat_request.recognises, chat_request.read),
)
_WRAPPERS = ("data", "spans", "traces", "testCases", "test_cases", "goldens", "samples")


def traces_in(records: Iterable[Numbered]) -> list[Numbered]:
    """The log's runs in order. One that cannot be used is an `InputError` that says why."""
    groups: dict[Format | None, list[Numbered]] = {}
    for line, record in _unwrapped(records):
        is_own = isinstance(record, dict) and "evidence" in record
        known = None if is_own else next((f for f in FORMATS if f.recognises(record)), None)
        groups.setdefault(known, []).append((line, record))
    found = [(line, _own(record)) for line, record in groups.pop(None, [])]
    for known, group in groups.items():
        found += traces_of(known.read(group)) if known else ()
    if groups and not found:
        lack = "No span is a model call with its messages. Export the spans of the model too."
        return [(next(iter(groups.values()))[0][0], InputError(lack))]
    return sorted(found, key=lambda numbered: numbered[0])


def _unwrapped(records: Iterable[Numbered]) -> Iterator[Numbered]:
    """An API's page of results, or a list of spans, stands for its items."""
    for line, record in records:
        body = as_record(record) if isinstance(record, dict) else {}
        lists = (as_list(body.get(key)) for key in _WRAPPERS if "question" not in body)
        items = next(filter(None, lists), None)
        if isinstance(record, list) and not message_list.recognises(record):
            items = record
        is_wrapper = items and all(isinstance(item, dict) for item in items)
        yield from ((line, item) for item in items or ()) if is_wrapper else [(line, record)]


def _own(record: Any) -> Any:
    keys = {"evidence", "messages", "prompt", "steps"}
    if isinstance(record, InputError) or (isinstance(record, dict) and keys & record.keys()):
        return record
    if past_answers.lacks_context(record):
        return record
    held = ", ".join(map(str, list(record)[:8])) if isinstance(record, dict) else ""
    return InputError(
        f'This record has neither "evidence" nor "messages"{f" (only {held})" * bool(held)}. '
        f"Log one of them, or give {', '.join(f.name for f in FORMATS[:-1])} "
        f"or {FORMATS[-1].name}."
    )
