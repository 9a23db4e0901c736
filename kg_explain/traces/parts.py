"""The parts of one message: texts, documents, tool calls and their results."""

from collections.abc import Iterable, Iterator, Mapping
from html import escape
from typing import Any, TypeGuard

from kg_explain.traces.values import Record, as_list, as_record, as_string, first

NOT_LOGGED = "[The log does not hold this result.]"
"""Stands for the result of a tool that the provider ran and did not hand back."""

_TEXTS = (None, "text", "input_text", "output_text", "refusal")
_DOCUMENTS = ("document", "search_result")
_MEDIA = ("image", "image_url", "input_image", "input_file", "file", "input_audio")
_CALL_KEYS = ("function_call", "functionCall", "toolUse")
_RESULT_KEYS = ("function_response", "functionResponse", "toolResult")
_BESIDE_TEXT = {"thought", "thoughtSignature", "thought_signature"}


def is_parts(content: Any) -> TypeGuard[list[Any]]:
    """Whether this is a list of content parts. A tool's rows are a list too."""
    return isinstance(content, list) and any(
        isinstance(part, Mapping)
        and (
            part.get("type") in (*_TEXTS[1:], *_MEDIA)
            or _document_text(part) is not None
            or is_thought(part)
            or call_in(part) is not None
            or result_in(part)
            or {key for key in part if part[key] is not None} - _BESIDE_TEXT in ({"text"}, {"json"})
        )
        for part in content
    )


def is_call(part: Record) -> bool:
    """Whether its type says that the part calls a tool."""
    return as_string(part.get("type")).endswith(("tool_use", "tool_call", "function_call"))


def is_thought(part: Record) -> bool:
    """Whether the part holds the model's reasoning."""
    is_typed = part.get("type") in ("thinking", "redacted_thinking", "reasoning")
    return is_typed or part.get("thought") is True or "reasoningContent" in part


def call_in(part: Any) -> Record | None:
    """The call of a tool that a part holds, beside any signature."""
    part = as_record(part)
    inner = first(part, *_CALL_KEYS)
    return part if is_call(part) else None if inner is None else {**part, **as_record(inner)}


def result_in(part: Any) -> dict[str, Any] | None:
    """The result of a tool that a part holds, as a turn."""
    part = as_record(part)
    result, kind = as_record(first(part, *_RESULT_KEYS)), as_string(part.get("type"))
    if not result and not kind.endswith(("tool_result", "tool_call_response", "_call_output")):
        return None
    result = result or part
    content = first(result, "response", "result", "output", "content")
    if any("encrypted_content" in as_record(found) for found in as_list(content)):
        content = NOT_LOGGED
    return {
        "role": "tool",
        "content": list(content_parts(content)) if is_parts(content) else as_string(content),
        "tool_call_id": as_string(first(result, "tool_use_id", "toolUseId", "call_id", "id")),
    }


def content_parts(parts: Iterable[Any]) -> Iterator[Record]:
    """The texts and the media, as a chat request spells them. A document becomes a text."""
    for part in map(as_record, parts):
        if call_in(part) is not None or result_in(part) or is_thought(part):
            continue
        text = first(part, "text", "content", "json", "refusal")
        if (document := _document_text(part)) is not None:
            name = first(part, "title", "source")
            title = f' title="{escape(name)}"' if isinstance(name, str) else ""
            tagged = f"<documents><document{title}>\n{document}\n</document></documents>"
            yield {"type": "text", "text": tagged}
        elif part.get("type") in _TEXTS and text is not None:
            kept = {key: part[key] for key in ("cache_control",) if key in part}
            yield {"type": "text", "text": as_string(text), **kept}
        elif "text" not in part and "cachePoint" not in part and any(part.values()):
            yield part


def _document_text(part: Record) -> str | None:
    """None for what is no document, or is a file whose text the log does not hold."""
    if part.get("type") not in _DOCUMENTS:
        return None
    source = as_record(part.get("source"))
    held = (
        source.get("data") if source.get("type") == "text" else first({**part, **source}, "content")
    )
    if is_parts(held):
        return "\n\n".join(p["text"] for p in content_parts(held) if "text" in p)
    return held if isinstance(held, str) and "source" in part else None
