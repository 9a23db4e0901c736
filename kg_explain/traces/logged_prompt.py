"""The prompt that the user's system really sent, edited span by span."""

import re
from collections.abc import Sequence
from difflib import SequenceMatcher
from typing import NamedTuple

from graph_store.facts import Fact
from kg_explain.generators.messages import Message, Messages
from perturb.games.swaps import original_id, swap_text


class Place(NamedTuple):
    """Characters `start` to `end` of one message."""

    message: int
    start: int
    end: int


class LoggedPrompt:
    """With every fact kept in its order, `render` returns the logged messages byte for byte.

    `places[i]` lists where fact `i` stands: its own slot first, then any repeats. Facts come in
    the order of their slots.
    """

    def __init__(
        self, messages: Messages, facts: Sequence[Fact], places: Sequence[Sequence[Place]]
    ) -> None:
        self.messages = messages
        self.places = [list(found) for found in places]
        self._slot_of = {(fact.id, fact.text): slot for slot, fact in enumerate(facts)}
        self._originals = {fact.id: (slot, fact.text) for slot, fact in enumerate(facts)}

    def text_at(self, slot: int) -> str:
        """A fact as the prompt has it, with its bullet or reference number."""
        message, start, end = self.places[slot][0]
        return self.messages[message].content[start:end]

    def render(self, question: str, facts: Sequence[Fact]) -> Messages:
        """The logged messages holding only these facts, in this order."""
        own_slots = [self._slot_of.get((fact.id, fact.text)) for fact in facts]
        filled = self._fill(facts, own_slots)
        edits: list[tuple[Place, str | None]] = []
        for slot, (place, *repeats) in enumerate(self.places):
            edits.append((place, "\n".join(filled[slot]) if slot in filled else None))
            if slot not in own_slots:
                edits.extend((repeat, None) for repeat in repeats)
        contents = [message.content for message in self.messages]
        for place, text in sorted(edits, key=lambda edit: edit[0], reverse=True):
            contents[place.message] = _splice(contents[place.message], place, text)
        return tuple(
            Message(message.role, content)
            for message, content in zip(self.messages, contents, strict=True)
        )

    def _fill(self, facts: Sequence[Fact], own_slots: list[int | None]) -> dict[int, list[str]]:
        """Logged facts share out their own slots; a new fact takes a vacant one, or a new line."""
        occupied = iter(sorted(slot for slot in own_slots if slot is not None))
        filled: dict[int, list[str]] = {}
        at = -1
        for fact, own in zip(facts, own_slots, strict=True):
            text = fact.text if own is None else self.text_at(own)
            if own is not None:
                at = next(occupied)
            elif original := self._originals.get(original_id(fact)):
                # A fact with a changed value stands where its original did, in the same form.
                at, text = original[0], _edited(self.text_at(original[0]), original[1], fact.text)
            elif at + 1 < len(self.places) and at + 1 not in own_slots:
                at += 1
            filled.setdefault(max(at, 0), []).append(text)
        return filled


def _edited(shown: str, before: str, after: str) -> str:
    """A fact as the prompt shows it, with the changes that turned its text into another."""
    if before in shown:
        return shown.replace(before, after)
    old, new = (re.findall(r"\w+|\W", text) for text in (before, after))
    for kind, start, end, first, last in SequenceMatcher(None, old, new, False).get_opcodes():
        if kind == "replace":
            shown = swap_text(shown, "".join(old[start:end]), "".join(new[first:last]))
    return shown


def _splice(content: str, place: Place, text: str | None) -> str:
    before, after = content[: place.start], content[place.end :]
    if text is not None:
        return before + text + after
    if not before or before.endswith("\n"):
        # A fact that had a line to itself takes its line break with it.
        after = after[2:] if after.startswith("\r\n") else after.removeprefix("\n")
    elif before.endswith(("[", ", ")) and after.startswith(", "):
        # An item of a list takes one comma with it.
        after = after[2:]
    elif after.startswith("]"):
        before = before.removesuffix(", ")
    return before + after
