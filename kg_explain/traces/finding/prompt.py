"""The evidence of a whole prompt: what tools returned, what earlier calls wrote, and the rest."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from kg_explain.generators.messages import Messages, Turn, details_of, texts_of
from kg_explain.traces.finding.examples import without_examples
from kg_explain.traces.finding.pieces import blanked, pieces_of
from kg_explain.traces.finding.quoted import quoted_replies
from kg_explain.traces.finding.regions import (
    has_empty_context,
    marked_evidence,
    unmarked_evidence,
    without_question,
)
from kg_explain.traces.finding.rows import Item, Piece, taking_turns
from kg_explain.traces.logged_prompt import Place
from kg_explain.traces.parts import NOT_LOGGED
from kg_explain.traces.values import Record, as_record, as_string

LEAST_WORDS = 4


class Found(NamedTuple):
    """An item of evidence, and where it stands."""

    place: Place
    item: Item


@dataclass
class ToolResult:
    """One run of a tool, and the rows that it put in the prompt."""

    tool: str
    query: str
    rows: list[Found] = field(default_factory=list)


@dataclass
class Findings:
    """A prompt's evidence by its origin."""

    results: list[ToolResult] = field(default_factory=list)
    written: dict[int, list[Found]] = field(default_factory=dict)
    """By the index of the earlier call that wrote it."""
    others: list[Found] = field(default_factory=list)
    """In the order of the prompt; where it has several tables, their rows take turns."""
    is_marked: bool = True
    """Whether the prompt marks where its evidence is, so that it did not have to be guessed."""


def find_evidence(
    messages: Messages, question: str, replies: Sequence[str] = (), steps: Sequence[Record] = ()
) -> Findings:
    """`replies` are those of earlier calls, and `steps` runs of tools that a text may quote."""
    findings = Findings(list(_tool_results(messages)))
    has_results = bool(findings.results)
    texts = []
    for number, turn in enumerate(messages):
        if turn.role != "tool" and not is_example(turn):
            text, question_at = without_question(turn.content, question)
            text = without_examples(text)
            text = text if has_results else _take_results(findings, number, text, steps)
            if turn.role != "assistant":
                texts.append((number, _take_written(findings, number, text, replies), question_at))
    pieces = [
        (number, piece)
        for number, text, at in texts
        for piece in marked_evidence(text, at, is_agent=bool(findings.results))
    ]
    if not (pieces or findings.results or any(has_empty_context(text) for _, text, _ in texts)):
        findings.is_marked = False
        pieces = [
            (number, piece)
            for number, text, _ in texts
            for piece in unmarked_evidence(text, is_system=messages[number].role != "user")
        ]
    tables: dict[str, list[Found]] = {}
    for number, piece in pieces:
        # What is left around an earlier reply, such as "Importance Score: 80", only labels it.
        is_label = ": " in piece.item["text"] and len(piece.item["text"].split()) < LEAST_WORDS
        if not (findings.written and is_label):
            tables.setdefault(piece.table, []).append(_placed(number, 0, piece))
    findings.others = taking_turns(tables.values())
    return findings


def is_example(turn: Turn) -> bool:
    """Whether the whole turn is named as part of a worked example."""
    return as_string(details_of(turn).get("name")).startswith("example")


def query_of(arguments: Any) -> str:
    """A call's arguments for reading: its one text as it is, or else all of them as JSON."""
    values = list(as_record(arguments).values())
    return as_string(values[0] if len(values) == 1 and isinstance(values[0], str) else arguments)


def _tool_results(messages: Messages) -> Iterator[ToolResult]:
    calls: dict[str, Record] = {}
    for number, turn in enumerate(messages):
        details = details_of(turn)
        calls |= {call["id"]: call["function"] for call in details.get("tool_calls", ())}
        if turn.role == "tool":
            call = calls.get(details.get("tool_call_id", ""), details)
            result, at = ToolResult(call.get("name", "tool"), query_of(call.get("arguments"))), 0
            for text in texts_of(turn) if turn.content != NOT_LOGGED else ():
                result.rows += [_placed(number, at, piece) for piece in pieces_of(text)]
                at += len(text) + 1
            yield result


def _take_results(findings: Findings, number: int, text: str, steps: Sequence[Record]) -> str:
    """An agent that writes its own history into one text quotes each result there."""
    for step in steps:
        result = as_string(step.get("result")).strip()
        if result and (found := re.search(rf"(?m)(?:^|(?<=: )){re.escape(result)}\s*?$", text)):
            rows = [_placed(number, found.start(), piece) for piece in pieces_of(result)]
            tool, query = as_string(step.get("tool")) or "tool", query_of(step.get("query"))
            findings.results.append(ToolResult(tool, query, rows))
            text = blanked(text, [found.span()])
    return text


def _take_written(findings: Findings, number: int, text: str, replies: Sequence[str]) -> str:
    # A reply that was passed on unchanged belongs to the last call that gave it.
    for call, reply in reversed(list(enumerate(replies))):
        bounds = list(quoted_replies(text, reply))
        for start, end in bounds:
            found = Found(Place(number, start, end), {"text": text[start:end]})
            findings.written.setdefault(call, []).append(found)
        text = blanked(text, bounds)
    return text


def _placed(message: int, offset: int, piece: Piece) -> Found:
    return Found(Place(message, offset + piece.start, offset + piece.end), piece.item)
