"""A logged run of the user's own system: its question, evidence, prompt and answer."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from graph_store.errors import InputError
from graph_store.facts import Fact
from kg_explain.document.logged import Logged
from kg_explain.generators.messages import Messages, turn_of
from kg_explain.retrieval.result import Order
from kg_explain.traces.circumstances import logged_in, notes_on_log
from kg_explain.traces.files import runs_in
from kg_explain.traces.finding.prompt import query_of
from kg_explain.traces.formats import traces_in
from kg_explain.traces.formats.calls import Call, answered
from kg_explain.traces.formats.past_answers import lacks_context
from kg_explain.traces.formats.run import FailedRunError
from kg_explain.traces.items import ITEM_KEYS, checked_text, facts_of, order_of, references_of
from kg_explain.traces.logged_prompt import Place
from kg_explain.traces.parameters import PARAMETER_KEYS, parameters_of
from kg_explain.traces.question import check_question, question_in
from kg_explain.traces.replies import whole_reply
from kg_explain.traces.steps import LoggedStep
from kg_explain.traces.turns import Chat, chat_of, text_of, tool_call, tools_of
from kg_explain.traces.unlisted import EarlierCall, document_items, gather
from kg_explain.traces.values import Record, as_list, as_record, as_string, first, scrubbed

__all__ = ["Trace", "check_question", "parse_trace", "read_log", "read_trace"]

_KEYS = frozenset(
    {"question", "evidence", "messages", "prompt", "answer", "response", "order", "tools", "model"}
    | {"retrieved", "dropped", "steps", "calls", "id", "answers", "rephrasings", "gold_facts"}
    | {
        "labels",
        "logged",
        "cut",
        "trace_id",
        "span_id",
        "time",
        "timestamp",
        "metadata",
        *PARAMETER_KEYS,
    }
)
_KEYS_SHOWN = 8


@dataclass(frozen=True)
class Trace:
    """Checked evidence in the retriever's order, with whatever else was logged."""

    question: str
    facts: tuple[Fact, ...]
    order: Order
    references: Mapping[str, str]
    """How the answer would cite a fact, by the fact's id."""
    answer: str | None = None
    messages: Messages | None = None
    places: Sequence[Sequence[Place]] | None = None
    """Where the messages hold each fact, if that is already known."""
    dropped: tuple[Fact, ...] = ()
    """Retrieved, and taken out by a reranker."""
    steps: tuple[LoggedStep, ...] = ()
    notes: tuple[str, ...] = ()
    logged: Logged = field(default_factory=Logged)
    has_context: bool = True
    """False where only the question and the answer were logged."""


def read_trace(path: str | os.PathLike[str], question: str | None = None) -> Trace:
    """The one run in a log of any format, or the one for `question` in a log of several."""
    notices: list[str] = []
    runs = runs_in(path, notices)
    place, record = _chosen(runs, question, str(path))
    try:
        trace = parse_trace(record)
    except InputError as error:
        raise InputError(f"{path}, {place}: {error}") from None
    return replace(trace, notes=(*trace.notes, *notices))


def read_log(log: object, question: str | None = None) -> Trace:
    """`read_trace` for a log at hand: one record, or a list of them."""
    records = enumerate(log if isinstance(log, list | tuple) else [log], 1)
    return parse_trace(_chosen(traces_in(records), question, "The log")[1])


def parse_trace(record: object) -> Trace:
    """Check a trace as the user wrote it. A key that is not read gets a note."""
    if isinstance(record, InputError):
        raise record
    if not isinstance(record, Mapping):
        raise InputError("A trace must be an object with a question and evidence.")
    given, record = record, scrubbed(dict(record))
    chat, answer = _conversation(record)
    question = record.get("question")
    if question is None and chat and (question := question_in(chat)) is None:
        raise InputError('The question was not found in the prompt. Give it too, as "question".')
    messages = _messages(chat, record.get("tools"))
    trace = Trace(check_question(question), (), "rank", {}, answer, messages)
    items = record.get("evidence")
    if items is not None:
        if isinstance(items, str | bytes | Mapping) or not isinstance(items, Iterable):
            raise InputError("The evidence must be a list of facts or passages.")
        items = list(items)
    if messages and not items:
        trace = _from_prompt(trace, messages, record, may_be_empty=items is not None)
    elif answer is not None and lacks_context(record):
        trace = replace(trace, has_context=False)
    elif items is None and "retrieved" not in record:
        raise InputError('There is no evidence, and no prompt to find it in. Log "evidence".')
    else:
        items = document_items(_documents(record, "retrieved")) if items is None else items
        facts = facts_of(items)
        order, references = order_of(record.get("order"), facts), references_of(items, facts)
        steps = tuple(_steps_of_listed(record, facts))
        trace = replace(trace, facts=facts, order=order, references=references, steps=steps)
    logged = logged_in(record, chat)
    notes = (*notes_on_log(record, logged), *trace.notes, *_ignored(record, items or ()))
    if any(given.get(key) != record.get(key) for key in ("messages", "prompt")):
        notes += ("Keys and passwords in the prompt were replaced with ***.",)
    return replace(trace, notes=notes, logged=logged)


def _steps_of_listed(record: Record, facts: Sequence[Fact]) -> Iterator[LoggedStep]:
    """Listed facts belong to the step whose query they name."""
    for step in map(as_record, as_list(record.get("steps"))):
        query = query_of(step.get("query"))
        if rows := tuple(fact.id for fact in facts if query and fact.query == query):
            yield LoggedStep("tool", as_string(step.get("tool")) or "tool", query, rows)


def _chosen(runs: Sequence[tuple[Any, Any]], question: str | None, name: str) -> tuple[Any, Any]:
    if question is not None:
        named = [(n, r) for n, r in runs if question in _names_of(r)]
        if len({_names_of(run)[0] for _, run in named}) > 1:
            raise InputError(
                f"{name} has several runs with the id {question!r}. Give the question."
            )
        if not named and len(runs) == 1:
            line, record = runs[0]
            # Where the log does not name its question, the user's word is better than ours.
            if isinstance(record, InputError):
                return line, record
            if not record.get("question") or question in "".join(map(text_of, _chat(record))):
                return line, {**record, "question": question}
        if not named:
            raise InputError(f"{name} has no trace of {question!r}. Give its exact question or id.")
        return named[0]
    if len(runs) > 1:
        asked = [
            repr(q[:80]) for _, r in runs if isinstance(q := as_record(r).get("question"), str)
        ]
        if not asked and isinstance(runs[0][1], InputError):
            return runs[0]
        raise InputError(
            f"{name} holds {len(runs)} traces. Give the question to explain"
            f"{f', such as {asked[0]}' if asked else ''}, "
            "or run `kg-explain audit --traces` on them all."
        )
    if not runs:
        raise InputError(f"{name} holds 0 traces. Log one.")
    return runs[0]


def _names_of(run: Any) -> tuple[str, str]:
    """A run's question and its id."""
    known = vars(run) if isinstance(run, FailedRunError) else as_record(run)
    return as_string(known.get("question")), as_string(known.get("id"))


def _chat(record: Record) -> Chat:
    given = first(record, "messages", "prompt")
    return chat_of(given) if given else []


def _conversation(record: Record) -> tuple[Chat, str | None]:
    """The prompt and the answer. Steps with no prompt make the conversation that they imply."""
    chat, answer = _chat(record), record.get("answer")
    if answer is None and (response := record.get("response")) not in (None, ""):
        # Beside listed evidence, a text is what the system said, whatever it looks like.
        is_own = isinstance(response, str) and not record.keys().isdisjoint(
            ("evidence", "retrieved")
        )
        made = answered(Call(chat, parameters=parameters_of(record)), response, may_be_json=is_own)
        if made.problem:
            raise made.problem
        chat, answer = made.messages, text_of(made.reply)
    # A last turn of the assistant is its answer, unless it only opens one, as "Answer:" does.
    while len(chat) > 1 and chat[-1]["role"] == "assistant":
        if "tool_calls" not in chat[-1] and text_of(chat[-1]).rstrip().endswith(":"):
            break
        reply = chat.pop()
        if answer is None and "tool_calls" not in reply:
            answer = text_of(whole_reply(reply))
    if not chat and "steps" in record and not record.get("evidence"):
        chat = [{"role": "user", "content": check_question(record.get("question"))}]
        for number, step in enumerate(map(as_record, as_list(record["steps"])), 1):
            name = f"call_{number}"
            call = tool_call({"id": name, "name": step.get("tool"), "args": _arguments(step)})
            chat.append({"role": "assistant", "content": None, "tool_calls": [call]})
            result = as_string(step.get("result"))
            chat.append({"role": "tool", "content": result, "tool_call_id": name})
    return chat, None if answer is None else checked_text(answer, "The answer")


def _arguments(step: Record) -> Record:
    query = step.get("query")
    return as_record(query) or ({"query": query} if query else {})


def _messages(chat: Chat, tools: object = None) -> Messages | None:
    turns = [dict(turn) for turn in chat]
    if not any("tool_calls" in turn for turn in turns):
        for turn in turns:
            # One part of text is a plain message, under the cache key of one.
            if isinstance(parts := turn["content"], list) and [*map(set, parts)] == [
                {"type", "text"}
            ]:
                turn["content"] = parts[0]["text"]
    if turns and (functions := tools_of(tools)):
        turns[0]["tools"] = functions
    return tuple(map(turn_of, turns)) or None


def _documents(record: Record, key: str) -> list[Record]:
    listed = (d if isinstance(d, Mapping) else {"text": d} for d in as_list(record.get(key)))
    return [{**document, "text": as_string(document.get("text"))} for document in listed]


def _from_prompt(trace: Trace, messages: Messages, record: Record, *, may_be_empty: bool) -> Trace:
    calls = [
        EarlierCall(_messages(_chat(c)) or (), as_string(c.get("answer")), _model(c) or "model")
        for c in map(as_record, as_list(record.get("calls")))
    ]
    steps = [as_record(step) for step in as_list(record.get("steps"))]
    documents = _documents(record, "retrieved")
    found = gather(messages, trace.question, documents, calls, steps, only_marked=may_be_empty)
    if found is None:
        if may_be_empty:
            return trace
        raise InputError(
            "No evidence was found in the prompt: it holds no tool result, table, triple or "
            'passage. List it as "evidence", which may be empty.'
        )
    dropped = facts_of(document_items(_documents(record, "dropped")))
    kept = {fact.id for fact in found.facts}
    return replace(
        trace,
        facts=found.facts,
        places=found.places,
        order=order_of(record.get("order") or found.order, found.facts),
        references=found.references,
        dropped=tuple(fact for fact in dropped if fact.id not in kept),
        steps=found.steps,
        notes=found.notes,
    )


def _model(record: Record) -> str:
    return as_string(record.get("model"))


def _ignored(record: Record, items: Sequence[Any]) -> Iterator[str]:
    of_items = (key for item in items if isinstance(item, Mapping) for key in item)
    unread = {
        "the log": [key for key in record if key not in _KEYS and record[key] is not None],
        "the evidence": [key for key in dict.fromkeys(of_items) if key not in ITEM_KEYS],
    }
    for where, keys in unread.items():
        if keys and (where == "the log" or "evidence" in record):
            more = f" and {len(keys) - _KEYS_SHOWN} more" * (len(keys) > _KEYS_SHOWN)
            names = ", ".join(map(str, keys[:_KEYS_SHOWN]))
            yield f"Keys of {where} that were ignored: {names}{more}."
