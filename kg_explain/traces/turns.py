"""Messages as OpenAI, Anthropic, Gemini, LangChain and OpenTelemetry spell them, made one.

The one spelling is that of a chat completion request, which is what a model is asked with.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby
from typing import Any

from graph_store.errors import InputError
from kg_explain.generators.messages import REASONING_ITEMS
from kg_explain.traces.parts import (
    NOT_LOGGED,
    call_in,
    content_parts,
    is_call,
    is_parts,
    is_thought,
    result_in,
)
from kg_explain.traces.values import Record, as_list, as_record, as_string, first

Chat = list[dict[str, Any]]

_ROLES = {"human": "user", "ai": "assistant", "model": "assistant", "function": "tool"}
_TYPES = ("human", "ai", "system", "tool", "function_call_output", "reasoning", "mcp_list_tools")
_DUMPED_ROLE = re.compile(r"(Human|AI|System|Tool)Message")
_KEPT_WITH_CALLS = ("reasoning_content", "reasoning_details")
"""Some models refuse a tool call that comes back without the reasoning that led to it."""


def is_turn(value: object) -> bool:
    """Whether this is one message, in any of the spellings."""
    turn = _unwrapped(value) if isinstance(value, Mapping) else {}
    is_item = turn.get("type") in _TYPES or as_string(turn.get("type")).endswith("_call")
    return "role" in turn or "parts" in turn or (is_item and "attributes" not in turn)


def chat_of(value: Any) -> Chat:
    """A prompt's messages. Each tool call has an id, which its result repeats."""
    if isinstance(value, str):
        return [{"role": "user", "content": as_string(value)}]
    if not isinstance(value, list | tuple):
        raise InputError("The messages must be a list of objects with a role and content.")
    chat: Chat = []
    reasoning: list[Record] = []
    # LangChain logs a batch of one conversation.
    for number, item in enumerate(value[0] if _is_batch(value) else value, 1):
        if not is_turn(item):
            raise InputError(f"Message {number} needs a role and its content.")
        if item.get("type") == "reasoning" and item.get("encrypted_content"):
            reasoning.append(item)
        for turn in (turn for one in _one_by_one(_unwrapped(item)) for turn in _turns(one)):
            if reasoning and "tool_calls" in turn:
                turn[REASONING_ITEMS], reasoning = reasoning, []
            # Calls that were made together are logged one by one, but must be sent as one turn.
            if chat and "tool_calls" in chat[-1] and "tool_calls" in turn and not turn["content"]:
                chat[-1]["tool_calls"] += turn["tool_calls"]
            else:
                chat.append(turn)
    return _paired(chat)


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
        elif spec := as_record(tool.get("toolSpec")):
            tools += tools_of(
                [{**spec, "parameters": as_record(spec.get("inputSchema")).get("json")}]
            )
        elif isinstance(tool.get("function"), Mapping):
            tools.append({"type": "function", "function": tool["function"]})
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
    signature = first(call, "thoughtSignature", "thought_signature")
    extra = {"google": {"thought_signature": signature}} if signature else call.get("extra_content")
    return {
        "id": as_string(first(call, "call_id", "id", "toolUseId")),
        "type": "function",
        "function": {
            "name": as_string(function.get("name")) or "tool",
            "arguments": as_string(arguments) or "{}",
        },
        **({"extra_content": extra} if extra else {}),
    }


def _is_batch(value: Sequence[Any]) -> bool:
    return len(value) == 1 and isinstance(value[0], list) and any(map(is_turn, value[0]))


def _unwrapped(item: Record) -> Record:
    """LangChain's dumps put a message under `kwargs` or `data`."""
    inner = first(item, "kwargs", "data")
    if not isinstance(inner, Mapping) or "content" not in inner or "role" in item:
        return item
    named = _DUMPED_ROLE.search(as_string(item.get("id")) + as_string(inner.get("type")))
    return {"type": item.get("type"), **inner, **({"type": named[1].lower()} if named else {})}


def _one_by_one(item: Record) -> Iterator[Record]:
    """A tool that the provider ran is logged with its result. They become two messages."""
    kind, content = as_string(item.get("type")), item.get("content")
    if "role" not in item and kind.endswith("_call") and not is_call(item):
        query = first(item, "arguments", "queries", "action", "code", "input")
        call = {"id": first(item, "call_id", "id"), "name": item.get("name") or kind}
        yield {"role": "assistant", "tool_calls": [{**call, "args": query}]}
        result = first(item, "output", "results", "outputs", "error")
        result = NOT_LOGGED if result is None else as_string(result)
        yield {"role": "tool", "tool_call_id": call["id"], "content": result}
    elif item.get("role") == "assistant" and is_parts(content) and any(map(result_in, content)):
        for _, parts in groupby(content, lambda part: result_in(part) is None):
            yield {**item, "content": list(parts)}
    elif kind != "mcp_list_tools":
        yield item


def _turns(item: Record) -> Iterator[dict[str, Any]]:
    is_part = "role" not in item and (is_call(item) or result_in(item) or is_thought(item))
    role = "assistant" if is_part else as_string(first(item, "role", "type")) or "user"
    role = _ROLES.get(role.strip().lower(), role.strip().lower())
    # OpenInference logs the results of Anthropic's and Bedrock's tools as the user's words.
    role = "tool" if role == "user" and item.get("tool_call_id") else role
    content = [item] if is_part else first(item, "content", "parts", "refusal")
    extra = as_record(item.get("additional_kwargs"))
    calls = [*map(as_record, as_list(item.get("tool_calls") or extra.get("tool_calls")))]
    calls += filter(None, [as_record(item.get("function_call"))])
    if is_parts(content):
        parts = [{"text": part} if isinstance(part, str) else part for part in content]
        results = [result for part in parts if (result := result_in(part))]
        calls = calls or [call for part in parts if (call := call_in(part)) is not None]
        content = list(content_parts(parts))
        yield from results
        if not content and not calls and (results or is_part):
            return
        # Only a request's own parts are kept as parts.
        if "parts" in item and len(content) == 1 and "text" in content[0]:
            content = content[0]["text"]
    elif content is not None:
        content = "" if content == [] and role == "assistant" else as_string(content)
    turn: dict[str, Any] = {"role": role, "content": content or (None if calls else "")}
    if calls:
        turn |= {"content": "" if content == "" else turn["content"]}
        turn["tool_calls"] = [tool_call(call) for call in calls]
        turn |= {k: item[k] for k in (*_KEPT_WITH_CALLS, REASONING_ITEMS) if item.get(k)}
    named = ("tool_call_id", "name") if role == "tool" else ("name",)
    yield turn | {k: as_string(item[k]) for k in named if item.get(k) and not is_part}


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
