"""The turns of a chat."""

import json
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

REASONING_ITEMS = "reasoning_items"
"""The key under which a turn keeps the signed reasoning that only the Responses API takes."""


class Message(NamedTuple):
    """One turn of a chat. A model with no chat template reads the contents joined."""

    role: str
    content: str

    def to_request(self) -> dict[str, Any]:
        """The turn as a chat request holds it."""
        return self._asdict()


class DetailedMessage(NamedTuple):
    """A turn with more than a role and a text: tool calls, ids, content parts or tools.

    It is a type of its own because a cache key holds every field of a turn.
    """

    role: str
    content: str
    """Its text parts, joined by line breaks."""
    details: str
    """Its other keys as JSON. A text part holds its length in place of its text."""

    def to_request(self) -> dict[str, Any]:
        """The turn as a chat request holds it."""
        details, texts = json.loads(self.details), iter(texts_of(self))
        details.pop("tools", None)
        details.pop(REASONING_ITEMS, None)
        if isinstance(parts := details.get("content"), list):
            details["content"] = [{**p, "text": next(texts)} if "text" in p else p for p in parts]
        return {"role": self.role, "content": self.content, **details}


Turn = Message | DetailedMessage
Messages = tuple[Turn, ...]


def turn_of(request: Mapping[str, Any]) -> Turn:
    """The turn that a chat request spells so. The first turn may carry the request's `tools`."""
    details = {key: value for key, value in request.items() if key not in ("role", "content")}
    content = request.get("content")
    if isinstance(content, list):
        details["content"] = [{**p, "text": len(p["text"])} if "text" in p else p for p in content]
        content = "\n".join(part["text"] for part in content if "text" in part)
    elif content is None:
        details["content"], content = None, ""
    return turn_with(request["role"], content, details)


def turn_with(role: str, content: str, details: Mapping[str, Any] | None) -> Turn:
    """A turn from its fields, plain if it has no details."""
    if not details:
        return Message(role, content)
    return DetailedMessage(role, content, json.dumps(details))


def details_of(turn: Turn) -> dict[str, Any]:
    """What a turn holds besides its role and its text."""
    return json.loads(turn.details) if isinstance(turn, DetailedMessage) else {}


def texts_of(turn: Turn) -> list[str]:
    """The text of each content part."""
    texts, at = [], 0
    for length in (
        part["text"] for part in details_of(turn).get("content") or () if "text" in part
    ):
        texts.append(turn.content[at : at + length])
        at += length + 1
    return texts or [turn.content]


def with_texts(turn: Turn, texts: Sequence[str]) -> Turn:
    """The turn with other texts in its parts."""
    details = details_of(turn)
    parts = (part for part in details.get("content") or () if "text" in part)
    for part, text in zip(parts, texts, strict=False):
        part["text"] = len(text)
    return turn_with(turn.role, "\n".join(texts), details)


def as_text(turn: Turn) -> str:
    """The turn for a model that takes only text, with its tool calls written out."""
    calls = (call["function"] for call in details_of(turn).get("tool_calls", ()))
    written = (f"{call['name']}({call['arguments']})" for call in calls)
    return "\n".join(filter(None, (turn.content, *written)))


def tool_options(prompt: Messages) -> dict[str, Any]:
    """The request's `tools`. The model sees them, but must answer: no tool is ever run."""
    listed = details_of(prompt[0]).get("tools") if prompt else None
    # A saved prompt may be a stranger's, and a server would run a tool of any other type.
    tools = [t for t in listed or () if isinstance(t, dict) and t.get("type") == "function"]
    return {"tools": tools, "tool_choice": "none"} if tools else {}
