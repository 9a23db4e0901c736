"""Every format of log, read into traces as a user would write them."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

from graph_store.errors import InputError
from kg_explain.traces.formats import (
    agent_steps,
    chat_request,
    cypher_chain,
    evaluation,
    message_list,
    past_answers,
    tracing,
)
from kg_explain.traces.formats.run import Numbered, traces_of
from kg_explain.traces.values import Record, as_record, first


class Format(NamedTuple):
    """`read` takes all the records that it recognises, since a run may be spread over many."""

    name: str
    recognises: Callable[[Any], bool]
    read: Callable[[Sequence[Numbered]], Iterable[Numbered]]


_SPANS = Format("a tracing tool's spans", tracing.recognises, tracing.read)
_REQUESTS = Format("a chat request with its reply", chat_request.recognises, chat_request.read)
FORMATS = (
    _SPANS,
    Format("records of Ragas or DeepEval", evaluation.recognises, evaluation.read),
    Format("a LightRAG cache", past_answers.recognises, past_answers.read),
    Format("an agent's steps", agent_steps.recognises, agent_steps.read),
    Format("a chain's result", cypher_chain.recognises, cypher_chain.read),
    Format("a list of messages", message_list.recognises, message_list.read),
    _REQUESTS,
)
_WRAPPERS = ("data", "spans", "traces", "runs", "testCases", "test_cases", "goldens", "samples")
_ONE_PAGE = "it is one page of several. Export every page"


def traces_in(records: Iterable[Numbered]) -> list[Numbered]:
    """The log's runs in order. One that cannot be used is an `InputError` that says why."""
    groups: dict[Format | None, list[Numbered]] = {}
    pages: list[bool] = []
    for line, record in records:
        items = _items_of(record)
        pages += [_has_next_page(record)] if items is not None and isinstance(record, dict) else []
        for item in [record] if items is None else items:
            is_own = isinstance(item, dict) and "evidence" in item
            known = None if is_own else next((f for f in FORMATS if f.recognises(item)), None)
            groups.setdefault(known, []).append((line, item))
            if isinstance(item, InputError) and _REQUESTS in groups:
                groups[_REQUESTS].append((line, item))
    found = [(line, _own(record)) for line, record in groups.pop(None, [])]
    for known, group in groups.items():
        runs = list(known.read(group)) if known else []
        for _, run in runs if known is _SPANS and pages and all(pages) else ():
            run.cut = run.cut or _ONE_PAGE
        found += traces_of(runs)
    if groups and not found:
        lack = "No span is a model call with its messages. Export the spans of the model too."
        return [(next(iter(groups.values()))[0][0], InputError(lack))]
    return sorted(found, key=lambda numbered: numbered[0])


def _items_of(record: Any) -> list[Any] | None:
    """The items for which an API's page of results, or a list of spans, stands."""
    if isinstance(record, dict) and not record.keys() & {"question", "traceID"}:
        lists = [record[key] for key in _WRAPPERS if isinstance(record.get(key), list)]
        record = next(filter(None, lists), [] if lists and "meta" in record else None)
    elif message_list.recognises(record) or record == []:
        return None
    is_list = isinstance(record, list) and all(isinstance(item, dict) for item in record)
    return record if is_list else None


def _has_next_page(page: Record) -> bool:
    marks = {**page, **as_record(page.get("meta")), **as_record(page.get("cursors"))}
    number, total = marks.get("page"), marks.get("totalPages")
    is_early = isinstance(number, int) and isinstance(total, int) and number < total
    return is_early or bool(first(marks, "cursor", "next_cursor", "next_page_token", "next"))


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
