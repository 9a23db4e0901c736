"""All that was logged for one question, and the trace that it makes."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from typing import Any

from graph_store.errors import InputError
from kg_explain.traces.finding.quoted import quoted_replies
from kg_explain.traces.formats.calls import Call
from kg_explain.traces.question import question_in
from kg_explain.traces.turns import Chat, chat_of, text_of
from kg_explain.traces.values import Record, as_string, cells_of, decoded

Numbered = tuple[int, Any]
"""A record or a run, after the number of the record with which it starts."""

_SCORE = re.compile(r"(?i)\W*(?:score|rating|grade)\W+\d")
_OUTPUT_TOOLS = ("final_result", "final_answer")
_LOOK_BACK = 50


@dataclass
class Run:
    """All that was logged for one question, each list in the order of time."""

    id: str | None = None
    calls: list[Call] = field(default_factory=list)
    retrieved: list[Record] = field(default_factory=list)
    """Items of evidence. With a reranker, those that it kept."""
    dropped: list[Record] = field(default_factory=list)
    """What a reranker took out."""
    steps: list[Record] = field(default_factory=list)
    """Runs of tools, each with its `tool`, `query` and `result`."""
    asked: list[str] = field(default_factory=list)
    outcome: str = ""
    """What the run as a whole returned."""
    cut: str | None = None
    """What is known to be missing, as words that can follow "The log is cut:"."""
    trace_id: str | None = None
    shares_trace: bool = False
    time: str | None = None
    metadata: Record = field(default_factory=dict)
    more: Record = field(default_factory=dict)
    """Further keys for the trace, such as gold answers."""


class FailedRunError(InputError):
    """A run that cannot be explained, with what is known of it."""

    def __init__(self, cause: object, run: Run) -> None:
        super().__init__(str(cause))
        chat = run.calls[-1].messages if run.calls else []
        self.id = run.id
        self.question = question_in(chat, run.asked) or next(iter(run.asked), "")[:300]
        self.logged = _logged(run, run.calls[-1] if run.calls else Call([]))


def traces_of(runs: Iterable[Numbered]) -> Iterator[Numbered]:
    """Each run as a trace, or as an error that says what it lacks."""
    for line, run in _joined(runs):
        try:
            yield line, _trace(run) if isinstance(run, Run) else run
        except InputError as error:
            yield (
                line,
                FailedRunError(f"The log is cut: {run.cut}. {error}" if run.cut else error, run),
            )


def _joined(runs: Iterable[Numbered]) -> list[Numbered]:
    """Calls that were logged apart, but of which one continues or quotes another, as one run."""
    joined: dict[int, Numbered] = {}
    waiting: dict[str, int] = {}
    same_question: list[int] = []
    last_question = None
    for at, (line, run) in enumerate(runs):
        if isinstance(run, Run) and run.calls:
            chat = run.calls[0].messages
            question = question_in(chat, run.asked)
            recent = same_question[-_LOOK_BACK:] if question == last_question else []
            same_question = [number for number in recent if number in joined]
            turns = [n for n, turn in enumerate(chat) if "tool_calls" in turn]
            key = as_string([text_of(turn) for turn in chat[: turns[-1]]]) if turns else ""
            earlier = [waiting.pop(key)] if key in waiting else []
            if not earlier and any(quotes(chat, joined[n][1].calls[-1]) for n in same_question):
                earlier = same_question
            for number in reversed([number for number in earlier if number in joined]):
                line, before = joined.pop(number)
                run = _continued(before, run)
            if "tool_calls" in (run.calls[-1].reply or {}):
                waiting[as_string([text_of(turn) for turn in run.calls[-1].messages])] = at
            same_question, last_question = [*same_question, at], question
        joined[at] = (line, run)
    return list(joined.values())


def quotes(chat: Chat, call: Call) -> bool:
    """Whether a prompt holds the reply of an earlier call."""
    own = "\n".join(map(text_of, call.messages))
    texts = [text_of(turn) for turn in chat if turn["role"] != "assistant"]
    # A reply that only repeats its evidence stands in every prompt that has that evidence.
    return any(
        text[start:end] not in own
        for text in texts
        for start, end in quoted_replies(text, text_of(call.reply))
    )


def _continued(before: Run, run: Run) -> Run:
    lists = ("calls", "retrieved", "dropped", "steps", "asked")
    both = {name: getattr(before, name) + getattr(run, name) for name in lists}
    return replace(run, cut=run.cut or before.cut, **both)


def _trace(run: Run) -> Record:
    calls = _with_history([call for call in run.calls if call.messages])
    if not calls:
        problem = next((call.problem for call in run.calls if call.problem), None)
        raise problem or InputError(
            "No model call of this run holds its messages. "
            "Turn on the capture of message content in your instrumentation."
            if run.calls
            else "This run has no model call. It failed before one, or that span is missing."
        )
    calls[-1] = _with_structured_answer(calls[-1], run.outcome)
    last = _answering_call(calls, run)
    if last.problem:
        raise last.problem
    if last.reply and not last.answer:
        raise InputError(
            "The last reply calls a tool, so the log holds no answer. Log the whole run."
        )
    earlier = calls[: next(at for at, call in enumerate(calls) if call is last)]
    trace = {
        "id": run.id,
        "question": question_in(last.messages, run.asked),
        "messages": last.messages,
        "tools": list(last.tools),
        "answer": text_of(last.reply),
        "model": last.model,
        "retrieved": run.retrieved,
        "dropped": run.dropped,
        "steps": run.steps,
        "calls": [
            {"messages": call.messages, "answer": text_of(call.reply), "model": call.model}
            for call in earlier
            if call.answer
        ],
        "cut": run.cut,
        "logged": _logged(run, last),
    }
    return {**{key: value for key, value in trace.items() if value}, **run.more}


def _logged(run: Run, call: Call) -> Record:
    known: dict[str, Any] = {"trace_id": run.trace_id, "span_id": call.span_id}
    known |= {"shares_trace": run.shares_trace, "time": call.time or run.time}
    more = {"metadata": run.metadata, "request": call.parameters, "at_limit": call.is_at_limit}
    return {key: value for key, value in (known | more).items() if value}


def _with_structured_answer(call: Call, outcome: str) -> Call:
    """Some agents give their answer as the arguments of a last call, which nothing runs."""
    for function in (each["function"] for each in (call.reply or {}).get("tool_calls", ())):
        is_returned = bool(outcome) and decoded(function["arguments"]) == decoded(outcome)
        if is_returned or function["name"].startswith(_OUTPUT_TOOLS):
            return replace(call, reply={"role": "assistant", "content": function["arguments"]})
    return call


def _answering_call(calls: list[Call], run: Run) -> Call:
    """The call that wrote what the run returned. A later one may only judge it, or title it."""
    returned = decoded(run.outcome)
    texts = [returned] if isinstance(returned, str) else [text for _, text in cells_of(returned)]
    held = _words(" ".join([run.outcome, *texts]))
    whole = [call for call in calls if not call.problem]
    # The application may have changed the reply a little, as by numbering its citations.
    shared = [(len(words & held), len(words), c) for c in whole if (words := _words(c.answer))]
    fitting = [(count, call) for count, own, call in reversed(shared) if count > 0.75 * own]
    if fitting:
        return max(fitting, key=lambda pair: pair[0])[1]
    is_prose = isinstance(returned, str) and len(held) > 3 and not returned.startswith("<")
    is_near = bool(shared) and shared[-1][0] > 0.5 * min(shared[-1][1], len(held))
    if is_prose and not calls[-1].problem and (run.cut or (len(calls) > 1 and not is_near)):
        raise InputError("No logged call wrote what this run returned. Export all of its spans.")
    unscored = [call for call in calls if not _SCORE.match(call.answer)]
    return (unscored if any(call.answer for call in unscored) else calls)[-1]


def _words(text: str) -> set[str]:
    return set(re.findall(r"\w+", text))


def _with_history(calls: list[Call]) -> list[Call]:
    """Some frameworks log only a turn's new messages, which open with a tool's result."""
    whole: list[Call] = []
    for call in calls:
        new = [turn for turn in call.messages if turn["role"] not in ("system", "developer")]
        if whole and new and new[0]["role"] == "tool" and (before := whole[-1]).reply:
            chat = chat_of([*before.messages, before.reply, *new])
            call = replace(call, messages=chat, tools=call.tools or before.tools)
        whole.append(call)
    return whole
