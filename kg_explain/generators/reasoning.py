"""Telling a model's reasoning from its answer."""

import re

OPENING, CLOSING = "<think>", "</think>"
# A chat template may write the opening tag itself, so that the reply holds only the closing one.
# A tag in quotation marks or backticks is only mentioned.
_REASONING = re.compile(
    r"\A\s*<(think|thinking|reasoning)>(?:.*?</\1>|.*)|\A.*?</think>(?![`\"'”])", re.S
)


def reasoning_end(reply: str) -> int:
    """Where the reasoning that some models put first ends; 0 if there is none."""
    found = _REASONING.match(reply)
    return found.end() if found else 0


def final_words(reply: str) -> str:
    """A reply without the reasoning that some models put before it, fit to be saved."""
    return reply[reasoning_end(reply) :].strip().encode(errors="replace").decode()
