"""Reading a chat completion: its answer, and what the server says of how it was made."""

from collections.abc import Mapping
from typing import Any

from kg_explain.generators.reasoning import CLOSING, final_words
from kg_explain.generators.remote_oracle import RemoteReply


def read_reply(reply: Mapping[str, Any], most_read: int, most_written: int) -> RemoteReply | None:
    """None if it is no chat completion. Where the server counts no tokens, the bounds stand in."""
    try:
        choice = reply["choices"][0]
        message, finish = choice["message"], choice.get("finish_reason")
        content = _text_of(message.get("content"))
    except (LookupError, TypeError, AttributeError):
        return None
    refusal = message.get("refusal") or ("filtered" if finish == "content_filter" else None)
    if message.get("tool_calls") and not final_words(content):
        refusal = "the model called a tool, and none is run"
    read = usage(reply, "prompt_tokens")
    written = usage(reply, "completion_tokens") or min(_size(content), most_written)
    if read:
        # Gemini bills its reasoning, but counts it only in the total.
        written = max(written, (usage(reply, "total_tokens") or 0) - read)
    return RemoteReply(
        final_words(content),
        tokens=(read or most_read) + written,
        output_tokens=written,
        estimated=read is None,
        ended=finish != "length",
        prompt_tokens=read,
        refusal=refusal,
        lists_log_probs="prompt_logprobs" in reply,
        reasoned=CLOSING in content,
        reasoning_tokens=usage(reply, "completion_tokens_details", "reasoning_tokens"),
        cached_input_tokens=usage(reply, "prompt_tokens_details", "cached_tokens"),
        fingerprint=_name(reply.get("system_fingerprint")),
        provider=_name(reply.get("provider")),
        from_llama_cpp="timings" in reply,
    )


def usage(reply: Mapping[str, Any], *path: str) -> int | None:
    """One of the server's counts, unless it is missing or 0."""
    found = reply.get("usage")
    for key in path:
        found = found.get(key) if isinstance(found, Mapping) else None
    return found if isinstance(found, int) and found > 0 else None


def _text_of(content: Any) -> str:
    if isinstance(content, list):
        return "".join(part["text"] for part in content if part.get("type") == "text")
    if not isinstance(content, str | None):
        raise TypeError
    return content or ""


def _size(text: str) -> int:
    return len(text.encode(errors="replace"))


def _name(value: object) -> str | None:
    return value if isinstance(value, str) and value.isprintable() and value else None
