"""One request to a model with its reply, and what a retriever was asked and gave."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

from graph_store.errors import InputError
from kg_explain.traces.parameters import parameters_of
from kg_explain.traces.replies import reply_of
from kg_explain.traces.turns import Chat, chat_of, text_of, tools_of
from kg_explain.traces.values import Record, as_record, as_string, decoded, first, is_cut_json

_SYSTEM = ("system", "instructions", "system_instruction", "systemInstruction")


@dataclass(frozen=True)
class Call:
    """One request to a model, and its reply."""

    messages: Chat
    reply: dict[str, Any] | None = None
    tools: Sequence[Record] = ()
    model: str | None = None
    parameters: Record = field(default_factory=dict)
    problem: InputError | None = None
    """Why the log gives no reply, though one was expected."""
    is_at_limit: bool = False
    span_id: str | None = None
    time: str | None = None

    @property
    def answer(self) -> str:
        """The reply's text, unless it calls a tool."""
        return "" if "tool_calls" in (self.reply or {}) else text_of(self.reply).strip()


def request_of(request: Any, model: Any = None, settings: Any = None) -> Call:
    """A call with no reply yet, from a provider's request or from its bare messages."""
    request = decoded(request)
    body = request if isinstance(request, dict) else {"messages": request}
    body = {**as_record(settings), **as_record(body.get("config")), **body}
    given = first(body, "messages", "contents", "input", "prompt", "prompts")
    if is_cut_json(given) and given.lstrip().startswith(("[", '{"messages', '{"model')):
        raise InputError(
            "The log is cut: the request stops in the middle of its JSON. "
            "Raise your tracer's limit on the length of values."
        )
    tools = tools_of(body.get("tools") or as_record(body.get("toolConfig")).get("tools"))
    if isinstance(given, list) and len(given) == 1 and isinstance(given[0], str):
        given = given[0]
    if isinstance(given, list):
        # LangChain's callbacks log each tool's definition as a message.
        defined = [m for m in given if "function" in as_record(as_record(m).get("content"))]
        defined = [
            m for m in defined if as_record(m).get("role") == "tool" and "tool_call_id" not in m
        ]
        tools += tools_of([as_record(message)["content"] for message in defined])
        given = [message for message in given if message not in defined]
    chat = with_system(chat_of(given), first(body, *_SYSTEM)) if given else []
    parameters = parameters_of(body)
    if "input" in body and "model" in body and "messages" not in body:
        parameters |= {"api": "responses", "instructions": bool(body.get("instructions"))}
    name = as_string(model or first(body, "model", "modelId")) or None
    return Call(chat, None, tools, name, parameters)


def answered(call: Call, response: Any, *, may_be_json: bool = False) -> Call:
    """The call with its reply, or with the reason why the response holds none."""
    asked = "".join(text_of(turn) for turn in call.messages if turn["role"] != "tool")
    may_be_json |= "response_format" in call.parameters or "json" in asked.lower()
    try:
        reply = reply_of(response, may_be_json=may_be_json)
    except InputError as error:
        # JSON of no known form is no answer, but a later prompt may show that it was the reply.
        with suppress(InputError):
            call = replace(call, reply=reply_of(response, may_be_json=True).turn)
        return replace(call, problem=error)
    # A response of the Responses API repeats its request's settings.
    echo = as_record(response) if as_record(response).get("object") == "response" else {}
    has_system = bool(call.messages) and call.messages[0]["role"] == "system"
    chat = call.messages if has_system else with_system(call.messages, echo.get("instructions"))
    return replace(
        call,
        messages=chat_of([*chat, *reply.before]) if reply.before and chat else chat,
        reply=reply.turn,
        tools=call.tools or tools_of(echo.get("tools")),
        parameters={**call.parameters, "api": "responses"} if echo else call.parameters,
        is_at_limit=reply.is_at_limit,
    )


def with_system(chat: Chat, system: Any) -> Chat:
    """The messages after instructions that were sent beside them, unless they repeat those."""
    parts = system.get("parts") if isinstance(system, dict) else system
    opening = chat_of([{"role": "system", "parts": parts}]) if system and chat else []
    return chat if opening and text_of(opening[0]) == text_of(chat[0]) else [*opening, *chat]


def document_of(document: Any) -> Record:
    """A retrieved document as an item of evidence."""
    if not isinstance(document, dict):
        return {"text": as_string(document)}
    document = {**document, **as_record(document.get("kwargs"))}
    metadata = as_record(document.get("metadata"))
    names = ("source", "file_name", "file_path", "url", "doc_uri", "title")
    name = first(metadata, *names) or document.get("id")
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
        keys = (
            "question",
            "q",
            "query",
            "query_str",
            "query_bundle",
            "str_or_query_bundle",
            "input",
        )
        return [text for key in keys if key in value for text in asked_in(value[key])]
    return [value] if isinstance(value, str) else []
