"""A chat request as the Responses API takes it, and its response as a chat completion."""

from collections.abc import Iterator, Mapping
from typing import Any

from kg_explain.generators.messages import REASONING_ITEMS, Messages, details_of


def responses_request(
    chat: Mapping[str, Any], prompt: Messages, has_instructions: bool
) -> dict[str, Any]:
    """`chat` is the body of a chat request for `prompt`. The server is told to keep nothing."""
    body = {"store": False, **chat}
    turns = list(zip(body.pop("messages"), prompt, strict=True))
    if has_instructions and turns:
        body["instructions"] = turns.pop(0)[1].content
    body["input"] = [
        item
        for message, turn in turns
        for item in (*details_of(turn).get(REASONING_ITEMS, ()), *_items(message, turn.content))
    ]
    body["max_output_tokens"] = body.pop("max_tokens", None) or body.pop("max_completion_tokens")
    if tools := body.get("tools"):
        body["tools"] = [{"type": "function", **tool["function"]} for tool in tools]
    if wanted := body.pop("response_format", None):
        body["text"] = {"format": {"type": wanted.get("type"), **wanted.get("json_schema", {})}}
    if effort := body.pop("reasoning_effort", None):
        body["reasoning"] = {"effort": effort, **body.get("reasoning", {})}
    return body


def as_completion(response: Mapping[str, Any]) -> dict[str, Any]:
    """The response in the form of a chat completion. One of no known form stays as it is."""
    try:
        items = response["output"]
        parts = [part for item in items if item["type"] == "message" for part in item["content"]]
        usage, why = response.get("usage") or {}, response.get("incomplete_details") or {}
        message = {
            "content": "".join(part.get("text") or "" for part in parts),
            "refusal": "".join(part.get("refusal") or "" for part in parts),
            "tool_calls": [item for item in items if item["type"] == "function_call"],
        }
        ending = "length" if why.get("reason") == "max_output_tokens" else why.get("reason")
        counts = {
            "prompt_tokens": usage.get("input_tokens"),
            "completion_tokens": usage.get("output_tokens"),
            "prompt_tokens_details": usage.get("input_tokens_details"),
            "completion_tokens_details": usage.get("output_tokens_details"),
        }
    except (LookupError, TypeError, AttributeError):
        return dict(response)
    return {"choices": [{"message": message, "finish_reason": ending}], "usage": counts}


def _items(message: Mapping[str, Any], text: str) -> Iterator[dict[str, Any]]:
    if message["role"] == "tool":
        yield {
            "type": "function_call_output",
            "call_id": message.get("tool_call_id"),
            "output": text,
        }
    elif isinstance(parts := message["content"], list) and message["role"] != "assistant":
        typed = [{"type": "input_text", "text": p["text"]} if "text" in p else p for p in parts]
        yield {"role": message["role"], "content": typed}
    elif text or "tool_calls" not in message:
        yield {"role": message["role"], "content": text}
    for call in message.get("tool_calls", ()):
        yield {"type": "function_call", "call_id": call["id"], **call["function"]}
