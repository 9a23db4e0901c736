"""The prompt that the user's system really sent, edited span by span."""

import json
import re
from collections.abc import Sequence
from difflib import SequenceMatcher
from typing import NamedTuple

from graph_store.facts import Fact
from kg_explain.generators.messages import Messages, Turn, texts_of, with_texts
from perturb.games.swaps import original_id, swap_text

_GAP = r"(?:\s|\\+[nrt])*"
"""Space between the items of a list, which is escaped where a string holds the list."""
_COMMA, _CLOSING = re.compile(f"{_GAP},{_GAP}"), re.compile(rf"{_GAP}[\]}}]")
_OPENED, _LAST_COMMA = re.compile(rf"[\[{{,]{_GAP}\Z"), re.compile(rf",{_GAP}\Z")
_LOOK_BACK = 80
_VALUE_MARKS = ("{", "[", '"', "'", "(")

Edit = tuple[int, int, list[str]]
"""A start, an end, and the facts that stand there instead."""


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
        kept = set(own_slots)
        edits: list[list[Edit]] = [[] for _ in self.messages]
        for slot, ((message, start, end), *repeats) in enumerate(self.places):
            edits[message].append((start, end, filled.get(slot, [])))
            for message, start, end in () if slot in kept else repeats:
                edits[message].append((start, end, []))
        return tuple(map(_edited_turn, self.messages, edits))

    def _fill(self, facts: Sequence[Fact], own_slots: list[int | None]) -> dict[int, list[str]]:
        """Logged facts share out their own slots; a new fact takes a vacant one, or a new line."""
        kept = {slot for slot in own_slots if slot is not None}
        occupied = iter(sorted(kept))
        filled: dict[int, list[str]] = {}
        at = -1
        for fact, own in zip(facts, own_slots, strict=True):
            text = fact.text if own is None else self.text_at(own)
            if own is not None:
                at = next(occupied)
            elif original := self._originals.get(original_id(fact)):
                # A fact with a changed value stands where its original did, in the same form.
                at, text = original[0], _edited(self.text_at(original[0]), original[1], fact.text)
            elif at + 1 < len(self.places) and at + 1 not in kept:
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


def _edited_turn(turn: Turn, edits: list[Edit]) -> Turn:
    texts, at = [], 0
    for text in texts_of(turn):
        # A fact that runs over two content parts is put back in the first.
        inside = [
            (max(start - at, 0), min(end - at, len(text)), new if start >= at else [])
            for start, end, new in sorted(edits)
            if start < at + len(text) and end > at
        ]
        edited = _spliced(text, inside)
        is_emptied = turn.role == "tool" and text.lstrip().startswith("{") and not edited.strip()
        texts.append("{}" if is_emptied else edited)
        at += len(text) + 1
    return with_texts(turn, texts) if edits else turn


def _spliced(text: str, edits: list[Edit]) -> str:
    """The text with its edits, in one pass. A list stays a list, in JSON as in Python."""
    done, at = [""], 0
    for start, end, new in edits:
        if start > at:
            done.append(text[at:start])
        before, comma = text[max(start - _LOOK_BACK, 0) : start], _COMMA.match(text, end)
        is_item = bool(_OPENED.search(before) and (comma or _CLOSING.match(text, end)))
        at = max(at, end)
        if new and is_item and text[start:end].lstrip().startswith(_VALUE_MARKS):
            done.append(", ".join(map(_as_item, new)))
        elif new:
            done.append("\n".join(new))
        elif is_item and comma:
            at = comma.end()
        elif is_item:
            done[-1] = _LAST_COMMA.sub("", done[-1])
        elif not before or before.endswith("\n"):
            # A fact that had a line to itself takes its line break with it.
            at += 2 if text.startswith("\r\n", end) else text.startswith("\n", end)
    return "".join([*done, text[at:]])


def _as_item(text: str) -> str:
    return text if text.lstrip().startswith(_VALUE_MARKS) else json.dumps(text, ensure_ascii=False)
