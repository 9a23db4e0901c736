"""Messages as OpenAI, Anthropic, Gemini, LangChain and OpenTelemetry spell them, made one.

The one spelling is that of a chat completion request, which is what a model is asked with.
"""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from graph_store.errors import InputError
from kg_explain.traces.values import Record, as_list, as_record, as_string, decoded, first

Chat = list[dict[str, Any]]

_ROLES = {"human": "user", "ai": "assistant", "model": "assistant", "function": "tool"}
_TYPES = ("human", "ai", "system", "tool", "function_call", "function_call_output", "reasoning")
_CALLS = ("tool_use", "tool_call", "function_call")
_RESULTS = ("tool_result", "tool_call_response", "function_call_output")
_TEXTS = (None, "text", "input_text", "output_text")
_THOUGHTS = ("thinking", "redacted_thinking", "reasoning")


def is_turn(value: object) -> bool:
    """Whether this is one message, in any of the spellings."""
    turn = _unwrapped(value) if isinstance(value, Mapping) else {}
    return "role" in turn or (turn.get("type") in _TYPES and "attributes" not in turn)


def chat_of(value: Any) -> Chat:
    """A prompt's messages. Each tool call has an id, which its result repeats."""
    if isinstance(value, str):
        return [{"role": "user", "content": as_string(value)}]
    if not isinstance(value, list | tuple):
        raise InputError("The messages must be a list of objects with a role and content.")
    chat: Chat = []
    for number, item in enumerate(value, 1):
        if not is_turn(item):
            raise InputError(f"Message {number} needs a role and its content.")
        for turn in _turns(_unwrapped(item)):
            # Calls that were made together are logged one by one, but must be sent as one turn.
            if chat and "tool_calls" in chat[-1] and "tool_calls" in turn and not turn["content"]:
                chat[-1]["tool_calls"] += turn["tool_calls"]
            else:
                chat.append(turn)
    return _paired(chat)


def reply_of(value: Any) -> dict[str, Any] | None:
    """The assistant's turn in a response of any provider; None if there is none."""
    found = decoded(value)
    if isinstance(found, Mapping) and not is_turn(found):
        for key in ("choices", "candidates", "generations"):
            if options := as_list(found.get(key)):
                return reply_of(options[0])
        inner = first(found, "message", "messages", "output", "body", "content", "completion")
        inner = found.get("text") if inner is None else inner
        if inner is not None or "error" in found:
            return reply_of(inner)
    items = found if isinstance(found, list) else [found]
    if items and all(map(is_turn, items)):
        return next((t for t in reversed(chat_of(items)) if t["role"] == "assistant"), None)
    text = value if isinstance(found, list | Mapping) else found
    return {"role": "assistant", "content": as_string(text)} if found not in (None, "") else None


def text_of(turn: Record | None) -> str:
    """A turn's text parts, joined by line breaks."""
    content = turn and turn["content"]
    if isinstance(content, list):
        return "\n".join(part["text"] for part in content if "text" in part)
    return content or ""


def tools_of(value: Any) -> list[Record]:
    """Function tools. Any other kind is left out, since a server would run it."""
    tools: list[Record] = []
    for tool in map(as_record, as_list(value)):
        if declared := first(tool, "function_declarations", "functionDeclarations"):
            tools += tools_of(declared)
        elif isinstance(tool.get("function"), Mapping):
            tools.append({"type": "function", **tool})
        elif tool.get("name") and tool.get("type") in (None, "function"):
            schema = as_record(first(tool, "parameters", "input_schema", "inputSchema"))
            function = {key: tool[key] for key in ("name", "description") if tool.get(key)}
            function["parameters"] = schema or {"type": "object", "properties": {}}
            tools.append({"type": "function", "function": function})
    return tools


def tool_call(call: Record) -> dict[str, Any]:
    """One call of a tool."""
    function = as_record(call.get("function")) or call
    arguments = first(function, "arguments", "args", "input")
    return {
        "id": as_string(first(call, "call_id", "id")),
        "type": "function",
        "function": {
            "name": as_string(function.get("name")) or "tool",
            "arguments": as_string(arguments) or "{}",
        },
    }


def _unwrapped(item: Record) -> Record:
    """LangChain's dumps put a message under `kwargs` or `data`."""
    inner = first(item, "kwargs", "data")
    is_dump = isinstance(inner, Mapping) and "content" in inner and "role" not in item
    return {"type": item.get("type"), **inner} if is_dump else item


def _turns(item: Record) -> Iterator[dict[str, Any]]:
    is_part = "role" not in item and item.get("type") in (*_CALLS, *_RESULTS, *_THOUGHTS)
    role = "assistant" if is_part else as_string(first(item, "role", "type"))
    role = _ROLES.get(role.strip().lower(), role.strip().lower())
    content = [item] if is_part else first(item, "content", "parts")
    extra = as_record(item.get("additional_kwargs"))
    calls = [*map(as_record, as_list(item.get("tool_calls") or extra.get("tool_calls")))]
    calls += filter(None, [as_record(item.get("function_call"))])
    if _is_parts(content):
        parts = [{"text": part} if isinstance(part, str) else part for part in content]
        listed = [call for part in parts if (call := _call_in(part)) is not None]
        results = [result for part in parts if (result := _result_in(part))]
        calls = calls or listed
        content = list(_content_parts(parts))
        yield from results
        if not content and not calls and (results or is_part):
            return
        # Only a request's own parts are kept as parts.
        if "parts" in item and len(content) == 1 and "text" in content[0]:
            content = content[0]["text"]
    elif content is not None:
        content = as_string(content)
    turn: dict[str, Any] = {"role": role, "content": content or (None if calls else "")}
    if calls:
        turn |= {"content": "" if content == "" else turn["content"]}
        turn["tool_calls"] = [tool_call(call) for call in calls]
    named = ("tool_call_id", "name") if role == "tool" else ("name",)
    yield turn | {k: as_string(item[k]) for k in named if item.get(k) and not is_part}


def _is_parts(content: Any) -> bool:
    """A tool's rows are a list too, and are no content parts."""
    keys = {"function_call", "functionCall", "function_response", "functionResponse"}
    kinds = (*_TEXTS[1:], *_CALLS, *_RESULTS, *_THOUGHTS, "image_url")
    return isinstance(content, list) and any(
        isinstance(part, Mapping)
        and (part.get("type") in kinds or keys & part.keys() or _is_bare_text(part))
        for part in content
    )


def _is_bare_text(part: Record) -> bool:
    return {key for key, value in part.items() if value is not None} - {"thought"} == {"text"}


def _call_in(part: Any) -> Record | None:
    part = as_record(part)
    inner = first(part, "function_call", "functionCall")
    return part if part.get("type") in _CALLS else None if inner is None else as_record(inner)


def _result_in(part: Any) -> dict[str, Any] | None:
    part = as_record(part)
    result = as_record(first(part, "function_response", "functionResponse"))
    if not result and part.get("type") not in _RESULTS:
        return None
    result = result or part
    content = first(result, "response", "result", "output", "content")
    return {
        "role": "tool",
        "content": list(_content_parts(content)) if _is_parts(content) else as_string(content),
        "tool_call_id": as_string(first(result, "tool_use_id", "call_id", "id")),
    }


def _content_parts(parts: Iterable[Any]) -> Iterator[Record]:
    for part in map(as_record, parts):
        if _call_in(part) is not None or _result_in(part) or part.get("thought"):
            continue
        if part.get("type") in _TEXTS and (text := first(part, "text", "content")) is not None:
            kept = {key: part[key] for key in ("cache_control",) if key in part}
            yield {"type": "text", "text": as_string(text), **kept}
        elif part.get("type") not in (*_TEXTS, *_THOUGHTS) and "text" not in part:
            yield part


def _paired(chat: Chat) -> Chat:
    """Where the log has no ids, results answer the calls in turn."""
    waiting: list[str] = []
    for at, turn in enumerate(chat):
        if "tool_calls" in turn:
            for number, call in enumerate(turn["tool_calls"]):
                call["id"] = call["id"] or f"call_{at}_{number}"
            waiting = [call["id"] for call in turn["tool_calls"]]
        elif turn["role"] == "tool" and waiting:
            turn["tool_call_id"] = turn.get("tool_call_id") or waiting[0]
            waiting = [other for other in waiting if other != turn["tool_call_id"]]
    return chat
