"""What every log of model calls comes down to, and the trace that it makes."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from graph_store.errors import InputError
from kg_explain.traces.finding.quoted import quoted_replies
from kg_explain.traces.question import question_in
from kg_explain.traces.turns import Chat, chat_of, reply_of, text_of, tools_of
from kg_explain.traces.values import Record, as_list, as_record, as_string, decoded, first

Numbered = tuple[int, Any]
"""A record or a run, after the line on which it starts."""


@dataclass(frozen=True)
class Call:
    """One request to a model, and its reply."""

    messages: Chat
    reply: dict[str, Any] | None = None
    tools: Sequence[Record] = ()
    model: str | None = None

    @property
    def is_answered(self) -> bool:
        return bool(text_of(self.reply).strip()) and "tool_calls" not in (self.reply or {})


@dataclass
class Run:
    """All that was logged for one question, each list in the order of time."""

    id: str | None = None
    calls: list[Call] = field(default_factory=list)
    retrieved: list[Record] = field(default_factory=list)
    """Items of evidence. With a reranker, those that it kept."""
    dropped: list[Record] = field(default_factory=list)
    """What a reranker took out."""
    steps: list[Record] = field(default_factory=list)
    """Runs of tools, each with its `tool`, `query` and `result`."""
    asked: list[str] = field(default_factory=list)
    outcome: str = ""
    """What the run as a whole returned."""
    more: Record = field(default_factory=dict)
    """Further keys for the trace, such as gold answers."""


def call_of(request: Any, response: Any = None, model: Any = None) -> Call:
    """A call from a provider's request and response, or from its bare messages."""
    request = decoded(request)
    body = request if isinstance(request, dict) else {"messages": request}
    given = first(body, "messages", "contents", "input", "prompt")
    tools = body.get("tools") or as_record(body.get("config")).get("tools")
    tools = tools_of(tools or as_record(response).get("tools"))
    if isinstance(given, list):
        # LangChain's callbacks log each tool's definition as a message.
        defined = [m for m in given if "function" in as_record(as_record(m).get("content"))]
        defined = [m for m in defined if m.get("role") == "tool" and "tool_call_id" not in m]
        tools += tools_of([message["content"] for message in defined])
        given = [message for message in given if message not in defined]
    chat = chat_of(given) if given else []
    keys = ("system", "instructions", "system_instruction", "systemInstruction")
    system = first({**as_record(response), **as_record(body.get("config")), **body}, *keys)
    if system and chat and chat[0]["role"] not in ("system", "developer"):
        parts = system.get("parts") if isinstance(system, dict) else system
        chat = [*chat_of([{"role": "system", "parts": parts}]), *chat]
    return Call(chat, reply_of(response), tools, as_string(model or body.get("model")) or None)


def document_of(document: Any) -> Record:
    """A retrieved document as an item of evidence."""
    if not isinstance(document, dict):
        return {"text": as_string(document)}
    metadata = as_record(document.get("metadata"))
    name = first(metadata, "source", "file_name", "file_path", "url", "title") or document.get("id")
    source = {"document": as_string(name), "locator": as_string(document.get("id")) or None}
    if source["locator"] == source["document"]:
        source["locator"] = None
    score = first({**metadata, **document}, "score", "relevance_score")
    return {
        "text": as_string(first(document, "content", "page_content", "text")),
        "score": None if score == "" else score,
        "sources": [source] if name else [],
    }


def asked_in(value: Any) -> list[str]:
    """The texts in a span's input that may be the question."""
    value = decoded(value)
    if isinstance(value, dict):
        keys = ("question", "query", "query_str", "query_bundle", "str_or_query_bundle", "input")
        return [text for key in keys if key in value for text in asked_in(value[key])]
    return [value] if isinstance(value, str) else []


def rerank(run: Run, before: Any, after: Any) -> None:
    """Put a reranker's documents, order and scores in place of those that it was given."""
    given, kept = ([document_of(d) for d in as_list(side)] for side in (before, after))
    texts = {document["text"] for document in kept}
    seen = texts | {document["text"] for document in given or run.retrieved}
    if kept:
        run.dropped += [d for d in given or run.retrieved if d["text"] not in texts]
        run.retrieved = [*(d for d in run.retrieved if d["text"] not in seen), *kept]


def traces_of(runs: Iterable[Numbered]) -> Iterator[Numbered]:
    """Each run as a trace, or as an error that says what it lacks."""
    for line, run in _joined(runs):
        yield line, _trace(run) if isinstance(run, Run) else run


def _joined(runs: Iterable[Numbered]) -> list[Numbered]:
    """Calls that were logged apart, but of which one continues or quotes another, as one run."""
    joined: dict[int, Numbered] = {}
    waiting: dict[str, int] = {}
    same_question: list[int] = []
    last_question = None
    for at, (line, run) in enumerate(runs):
        if isinstance(run, Run) and run.calls:
            chat = run.calls[0].messages
            question = question_in(chat, run.asked)
            same_question = [n for n in same_question if n in joined and question == last_question]
            turns = [n for n, turn in enumerate(chat) if "tool_calls" in turn]
            key = as_string([text_of(turn) for turn in chat[: turns[-1]]]) if turns else ""
            earlier = [waiting.pop(key)] if key in waiting else []
            if not earlier and any(_quotes(chat, joined[n][1]) for n in same_question[-50:]):
                earlier = same_question
            for number in reversed([number for number in earlier if number in joined]):
                line, before = joined.pop(number)
                run = _continued(before, run)
            if "tool_calls" in (run.calls[-1].reply or {}):
                waiting[as_string([text_of(turn) for turn in run.calls[-1].messages])] = at
            same_question, last_question = [*same_question, at], question
        joined[at] = (line, run)
    return list(joined.values())


def _quotes(chat: Chat, earlier: Run) -> bool:
    call = earlier.calls[-1]
    own = "\n".join(map(text_of, call.messages))
    texts = [text_of(turn) for turn in chat if turn["role"] != "assistant"]
    # A reply that only repeats its evidence stands in every prompt that has that evidence.
    return any(
        text[start:end] not in own
        for text in texts
        for start, end in quoted_replies(text, text_of(call.reply))
    )


def _continued(before: Run, run: Run) -> Run:
    lists = ("calls", "retrieved", "dropped", "steps", "asked")
    return replace(run, **{name: getattr(before, name) + getattr(run, name) for name in lists})


def _trace(run: Run) -> Record | InputError:
    calls = _with_history([call for call in run.calls if call.messages])
    if not calls:
        return InputError(
            "No model call of this run holds its messages. "
            "Turn on the capture of message content in your instrumentation."
        )
    answered = [call for call in calls if call.is_answered]
    # A later call may only have judged the answer, or given it a title.
    outcome = as_string(decoded(run.outcome))
    returned = [c for c in answered if text_of(c.reply).strip() in outcome]
    returned += [c for c in answered if as_string([text_of(c.reply).strip()])[2:-2] in outcome]
    last = max(returned, key=lambda c: len(text_of(c.reply)), default=None)
    last = next(c for c in calls[::-1] if c.reply == last.reply) if last else calls[-1]
    earlier = calls[: next(at for at, call in enumerate(calls) if call is last)]
    trace = {
        "id": run.id,
        "question": question_in(last.messages, run.asked),
        "messages": last.messages,
        "tools": list(last.tools),
        "answer": text_of(last.reply) if last.is_answered else None,
        "model": last.model,
        "retrieved": run.retrieved,
        "dropped": run.dropped,
        "steps": run.steps,
        "calls": [
            {"messages": call.messages, "answer": text_of(call.reply), "model": call.model}
            for call in earlier
            if call.is_answered
        ],
    }
    return {**{key: value for key, value in trace.items() if value}, **run.more}


def _with_history(calls: list[Call]) -> list[Call]:
    """Some frameworks log only a turn's new messages, which open with a tool's result."""
    whole: list[Call] = []
    for call in calls:
        new = [turn for turn in call.messages if turn["role"] not in ("system", "developer")]
        if whole and new and new[0]["role"] == "tool" and (before := whole[-1]).reply:
            chat = chat_of([*before.messages, before.reply, *new])
            call = replace(call, messages=chat, tools=call.tools or before.tools)
        whole.append(call)
    return whole
