"""The editable prompt that holds the facts and the question."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from graph_store.errors import InputError
from graph_store.facts import Fact
from kg_explain.generators.messages import Message, Messages

DEFAULT_TEMPLATE = (
    "Answer the question using the facts.\n\nFacts:\n{facts}\n\nQuestion: {question}\nAnswer:"
)
_SLOT = re.compile(r"\{(facts|question)\}")


@dataclass(frozen=True)
class Template:
    """Text with the slots `{facts}` and `{question}`. Other braces are left as they are."""

    text: str = DEFAULT_TEMPLATE

    def __post_init__(self) -> None:
        for slot in ("{facts}", "{question}"):
            if slot not in self.text:
                raise InputError(f"The prompt template has no {slot}. Add it where it belongs.")

    def render(self, question: str, facts: Sequence[Fact]) -> Messages:
        """The prompt for these facts, one on each line."""
        filling = {"facts": "\n".join(fact.text for fact in facts), "question": question}
        return (Message("user", _SLOT.sub(lambda slot: filling[slot[1]], self.text)),)
