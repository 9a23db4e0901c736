"""Requests to the chat model: cached, counted, and cut down where the evidence does not fit."""

from collections.abc import Sequence
from typing import NamedTuple

from graph_store.facts import Fact
from kg_explain.answers.checkers.chat.lines import Line, lines_of
from kg_explain.answers.checkers.chat.prompt import Task, prompt_of, shown_text
from kg_explain.answers.evidence import IndexedEvidence
from kg_explain.answers.text import roots
from kg_explain.generators.cache import CallCache, call_key
from kg_explain.generators.cut_prompts import is_undercounted
from kg_explain.generators.hosted import HostedModel
from kg_explain.generators.hosted.failures import TooLongError
from kg_explain.generators.messages import Messages

_SMALLEST_ROOM = 1000


class Asked(NamedTuple):
    """The model's lines, and whether it saw all the evidence."""

    lines: list[Line]
    saw_all: bool


class _Reply(NamedTuple):
    text: str
    ended: bool
    read_all: bool


class Asker:
    """Asks one model about one question."""

    def __init__(self, model: HostedModel, cache: CallCache | None) -> None:
        self.model, self.cache = model, cache
        self.input_tokens = self.output_tokens = 0
        self.was_asked = self.met_limit = False
        self.room: int | None = None
        """The characters of evidence that may fit, once a prompt has proved too long."""

    def ask(
        self,
        task: Task,
        evidence: Sequence[Fact],
        schema: str,
        *,
        room: int | None = None,
        first: Sequence[int] = (),
    ) -> Asked:
        """With too little `room` for all, the `first` facts and those nearest to the task."""
        while True:
            least = min((r for r in (room, self.room) if r is not None), default=None)
            shown = _shortlist(task, evidence, least, first)
            reply = self._reply(prompt_of(task, evidence, shown, schema))
            if reply.read_all:
                self.met_limit |= not reply.ended
                return Asked(list(lines_of(reply.text)), len(shown) == len(evidence))
            self.room = sum(len(shown_text(evidence[index])) for index in shown) // 3
            if self.room < _SMALLEST_ROOM:
                return Asked([], saw_all=False)

    def _reply(self, prompt: Messages) -> _Reply:
        self.was_asked = True
        key = call_key(self.model.identity, ["check", *(turn.content for turn in prompt)])
        stored = self.cache.get([key], lambda fields: _Reply(*fields)) if self.cache else {}
        if key in stored:
            return _Reply(*stored[key])
        try:
            sent = self.model.answer(prompt)
        except TooLongError:
            return _Reply("", ended=True, read_all=False)
        self.input_tokens += sent.tokens - sent.output_tokens
        self.output_tokens += sent.output_tokens
        words = sum(len(turn.content.split()) for turn in prompt)
        is_cut = sent.prompt_tokens is not None and is_undercounted(sent.prompt_tokens, words)
        reply = _Reply(sent.text, sent.ended, not is_cut)
        # The user may enlarge the server's window, so a cut is not remembered.
        if self.cache and sent.text and not is_cut:
            self.cache.put(key, self.model.name, reply)
        return reply


def _shortlist(
    task: Task, evidence: Sequence[Fact], room: int | None, first: Sequence[int]
) -> list[int]:
    sizes = [len(shown_text(fact)) for fact in evidence]
    if room is None or sum(sizes) <= room:
        return list(range(len(evidence)))
    asked = [part for part, _ in task.failures] or [task.answer or ""]
    asked += [task.question, *(statement.text for statement in task.statements.values())]
    nearest = (item.fact for item in IndexedEvidence(evidence).ranked(roots(" ".join(asked))))
    shown = []
    for index in dict.fromkeys([*first, *nearest]):
        if 0 <= index < len(sizes) and sizes[index] <= room:
            shown.append(index)
            room -= sizes[index]
    return sorted(shown)
