"""Telling a model's reasoning from its answer."""

import re

OPENING, CLOSING = "<think>", "</think>"
# A chat template may write the opening tag itself, so that the reply holds only the closing one.
_REASONING = re.compile(rf"\A.*?{CLOSING}|\A\s*{OPENING}.*", re.S)


def final_words(reply: str) -> str:
    """A reply without the reasoning that some models put before it, fit to be saved."""
    return _REASONING.sub("", reply, count=1).strip().encode(errors="replace").decode()
