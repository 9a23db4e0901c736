"""The question of a run, as the user gave it or as its prompt holds it."""

import re
from collections.abc import Iterable

from graph_store.errors import InputError
from kg_explain.traces.turns import Chat, text_of
from kg_explain.traces.values import as_string

_LABELLED = re.compile(
    r"(?:^|(?<=[.!?] ))[#*\- ]{0,8}(?:(?:the |user(?:'s)? |original ){0,2}(?:question|query)|q)"
    r"(?: is(?: as follows)?)?(?:\**:\**|-{3,}|(?=\r?\n))\s*(\S[^\r\n]*)"
    r"|<(?:question|query)>\s*([^<]+?)\s*</",
    re.I | re.M,
)
_LONGEST = 600


def check_question(question: object) -> str:
    """The question, if it is text with something in it."""
    if not isinstance(question, str) or not question.strip():
        raise InputError("The question is missing or empty. Give it as text.")
    return as_string(question)


def question_in(chat: Chat, logged: Iterable[str] = ()) -> str | None:
    """The question of the last user's turn. `logged` are texts that the log says were asked."""
    asked = next((text for t in reversed(chat) if t["role"] == "user" and (text := text_of(t))), "")
    asked = asked.strip()
    labelled = [_unquoted(found[1] or found[2]) for found in _LABELLED.finditer(asked)]
    if not labelled and "\n" not in asked and len(asked) <= _LONGEST:
        # Statements before a question are its evidence.
        last = re.search(r"(?<=[a-z0-9]{3}[.!] )[A-Z][^.!?]*\?$", asked)
        return (last[0] if last and len(chat) == 1 else asked) or None
    known = [text.strip() for text in logged if text.strip() and text.strip() in asked]
    known = [text for text in known if len(text) <= _LONGEST and text != asked]
    if labelled:
        return next((text for text in known if text in labelled), labelled[-1].strip())
    lines = [line.strip() for line in asked.splitlines() if line.rstrip().endswith(("?", "？"))]
    if known or lines:
        return max(known, key=len) if known else lines[-1]
    # The evidence is elsewhere, so the whole turn is what was asked.
    return asked if len(chat) > 1 and len(asked) <= _LONGEST else None


def _unquoted(text: str) -> str:
    is_quoted = text.count("`") == 2 and text.startswith("`") and text.rstrip().endswith("`")
    return text.rstrip()[1:-1] if is_quoted else text
