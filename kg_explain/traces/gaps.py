"""Signs in a logged prompt that the model saw more than the log holds."""

import re

from kg_explain.traces.parts import NOT_LOGGED
from kg_explain.traces.turns import Chat, text_of

REDACTED = "__REDACTED__"
_TRUNCATED = re.compile(r"[\[<(][^\[<(\n]{0,30}\btruncated\b[^\n]{0,60}[\]>)]\W*\Z", re.I)


def gap_in(chat: Chat) -> str | None:
    """What is missing from the prompt, as words that can follow "The log is cut:"."""
    called = {call["id"] for turn in chat for call in turn.get("tool_calls", ())}
    for turn in chat:
        text, parts = text_of(turn), turn["content"]
        if text == NOT_LOGGED:
            return "it lacks the result of a tool that the provider ran"
        if REDACTED in text:
            return "the tracer hid a part of the prompt"
        # A tool's result is more often shortened before the model sees it.
        if turn["role"] != "tool" and _TRUNCATED.search(text[-200:]):
            return "a message is marked as truncated"
        if isinstance(parts, list) and not all("text" in part for part in parts):
            return "the prompt holds a file or a picture, whose words are not in the log"
        if turn is chat[0] and turn["role"] == "tool" and not called:
            return "it lacks the start of the conversation"
    return None
