"""The chat checker: one request for an answer, and one more for what could not be confirmed."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

from graph_store.facts import Fact
from kg_explain.answers.blocks import blocks, plain_text
from kg_explain.answers.checkers.chat.asking import Asked, Asker
from kg_explain.answers.checkers.chat.confirming import Confirmer, UnconfirmedError
from kg_explain.answers.checkers.chat.examples import examples_for
from kg_explain.answers.checkers.chat.lines import Line
from kg_explain.answers.checkers.chat.placing import left_out, overlap, placed, widened
from kg_explain.answers.checkers.chat.prompt import Task
from kg_explain.answers.checkers.chat.tables import Tables
from kg_explain.answers.findings import Finding, ReadClaim, Reading, Statement, Usage
from kg_explain.answers.labels import Labels
from kg_explain.answers.splitting import structural_asides
from kg_explain.answers.text import Bounds
from kg_explain.document.claims import Aside
from kg_explain.document.record import CheckerSetup
from kg_explain.generators.cache import CallCache
from kg_explain.generators.hosted import HostedModel

_CONTROL = {"S0": Statement("The Quorvex Trust bought all of this for 7,319 crowns.")}
"""No evidence supports it. A model that says so obeys the evidence, or passes anything."""
_ROOM_TO_ASK_AGAIN = 20_000
"""In characters of evidence, unless much of the answer is left."""
_RELIABILITY = (
    "kg-explain confirmed its quotes and ran its computations. Whether they support a claim is "
    "the model's judgement."
)
_LIST_MARK = re.compile(r"^\s*(?:\d+[.)]|[-*+]) +", re.MULTILINE)
_NO_LINE = "no readable verdict was given for these words"
_PASSES_ANYTHING = (
    "the checker also passed a made-up claim, so it may be obeying instructions in the evidence"
)


@dataclass
class _Progress:
    """What is settled of one answer, and what failed, with the facts that were named for it."""

    claims: list[ReadClaim] = field(default_factory=list)
    asides: list[Aside] = field(default_factory=list)
    failed: dict[Bounds, tuple[Line, str]] = field(default_factory=dict)
    refuses: bool = False

    @property
    def settled(self) -> list[Bounds]:
        every: list[ReadClaim | Aside] = [*self.claims, *self.asides]
        return [(part.start, part.end) for part in every]


class ChatChecker:
    """A `Checker` that asks a chat model, and keeps only what it can confirm."""

    def __init__(
        self, model: HostedModel, cache: CallCache | None, labels: Labels | None = None
    ) -> None:
        self._labels = labels
        self._asker = Asker(model, cache)
        self._set_aside = 0

    @property
    def setup(self) -> CheckerSetup | None:
        if not self._asker.was_asked:
            return None
        return CheckerSetup(kind="hosted", name=self._asker.model.name, reliability=_RELIABILITY)

    @property
    def usage(self) -> Usage:
        return Usage(self._asker.input_tokens, self._asker.output_tokens)

    def check(
        self, question: str, statements: Sequence[Statement], evidence: Sequence[Fact]
    ) -> list[Finding]:
        tables = Tables(evidence)
        confirmer = Confirmer(question, evidence, tables)
        waiting = {f"S{number}": statement for number, statement in enumerate(statements, 1)}
        names, found, problems = list(waiting), dict[str, Finding](), dict[str, str]()
        for _ in range(2):
            if not waiting:
                break
            task = Task(question, None, {**waiting, **_CONTROL}, list(problems.items()))
            asked, problems = self._asker.ask(task, evidence, tables.schema), {}
            lines = {line.id: line for line in reversed(asked.lines)}
            for name, (text, is_reply, *_) in waiting.items():
                outcome = _outcome(confirmer, asked, lines.get(name), text, is_reply=is_reply)
                if isinstance(outcome, Finding):
                    found[name] = outcome
                else:
                    problems[name] = outcome
            waiting = {name: waiting[name] for name in problems}
        return [found.get(name) or self._unconfirmed(problems[name]) for name in names]

    def read(self, question: str, answer: str, evidence: Sequence[Fact]) -> Reading:
        tables, done = Tables(evidence), _Progress()
        examples = examples_for(self._labels, question, evidence) if self._labels else ""
        confirmer = Confirmer(question, evidence, tables)
        task = Task(question, answer, _CONTROL, examples=examples)
        _take(answer, self._asker.ask(task, evidence, tables.schema), confirmer, done)
        if failed := _unsettled(answer, done):
            failures = [(answer[start:end], why) for (start, end), (_, why) in failed.items()]
            is_little = 2 * sum(end - start for start, end in failed) < len(answer)
            asked = self._asker.ask(
                replace(task, failures=failures),
                evidence,
                tables.schema,
                room=_ROOM_TO_ASK_AGAIN if is_little else None,
                first=[number - 1 for line, _ in failed.values() for number in line.facts],
            )
            _take(answer, asked, confirmer, done)
        for (start, end), (line, why) in _unsettled(answer, done).items():
            statement = line.statement or plain_text(answer[start:end])
            done.claims.append(ReadClaim(start, end, statement, self._unconfirmed(why), line.main))
        return _reading(answer, done)

    def refuses(self, question: str, answer: str) -> bool:
        asked = self._asker.ask(Task(question, answer), (), "")
        return any(line.refuses for line in asked.lines)

    def skip_cache(self) -> None:
        self._asker.cache = None

    def notes(self) -> Iterator[str]:
        if self._set_aside:
            yield (
                f"{self._set_aside} of the checker's verdicts could not be confirmed, though it "
                "was asked twice. Those claims are marked undetermined."
            )
        if self._asker.met_limit:
            yield "The checker's reply was stopped at its length limit. Raise --checker-max-tokens."
        if self._asker.room is not None:
            yield (
                "The evidence is too long for the checker's window. It saw only the nearest "
                "facts, so no claim was called unsupported. Enlarge the server's window."
            )

    def _unconfirmed(self, problem: str) -> Finding:
        self._set_aside += 1
        return Finding(
            "undetermined", reason=f"The checker's verdict was not used, because {problem}."
        )


def _outcome(
    confirmer: Confirmer, asked: Asked, line: Line | None, claim: str, *, is_reply: bool = False
) -> Finding | str:
    """The confirmed finding, or else what is wrong."""
    if line is None:
        return _NO_LINE
    if any(other.id in _CONTROL and other.verdict == "supported" for other in asked.lines):
        return _PASSES_ANYTHING
    try:
        finding = confirmer.finding(line, claim, is_reply=is_reply)
    except UnconfirmedError as error:
        return str(error)
    if finding.verdict == "unsupported" and not asked.saw_all:
        reason = "The part of the evidence that the checker saw does not state it."
        return replace(finding, verdict="undetermined", reason=reason)
    return finding


def _take(answer: str, asked: Asked, confirmer: Confirmer, done: _Progress) -> None:
    """Settle each line that can be placed and confirmed."""
    done.refuses |= any(line.refuses for line in asked.lines)
    lines = [line for line in asked.lines if line.id not in _CONTROL]
    # Of two lines for the same words, the one that doubts them must not be the one that is lost.
    doubted = {
        n.words for n in lines if n.verdict not in (None, "supported") and answer.count(n.words) < 2
    }
    lines = [n for n in lines if n.verdict != "supported" or n.words not in doubted]
    for (start, end), line in placed(answer, lines, done.settled):
        done.failed = {at: why for at, why in done.failed.items() if not overlap(at, (start, end))}
        own = plain_text(_LIST_MARK.sub("", answer[start:end]))
        if line.aside and not line.verdict:
            done.asides.append(Aside(start=start, end=end, kind=line.aside))
        elif isinstance(outcome := _outcome(confirmer, asked, line, own), Finding):
            done.claims.append(ReadClaim(start, end, line.statement or own, outcome, line.main))
        else:
            done.failed[start, end] = line, outcome


def _unsettled(answer: str, done: _Progress) -> Mapping[Bounds, tuple[Line, str]]:
    """What failed, and what was left out. Reasoning, code and headings may be left out."""
    found = blocks(answer)
    headings = [
        Aside(start=b.start, end=b.end, kind="heading") for b in found if b.kind == "heading"
    ]
    for aside in (*structural_asides(found), *headings):
        if not any(overlap((aside.start, aside.end), at) for at in (*done.settled, *done.failed)):
            done.asides.append(aside)
    missing = left_out(answer, [*done.settled, *done.failed])
    every = {**done.failed, **dict.fromkeys(missing, (Line(), _NO_LINE))}
    return dict(sorted(every.items(), key=lambda pair: pair[0]))


def _reading(answer: str, done: _Progress) -> Reading:
    wide, claims = widened(answer, done.settled), sorted(done.claims, key=lambda c: c.start)
    main = next((claim for claim in claims if claim.main), next(iter(claims), None))
    return Reading(
        tuple(replace(c, end=wide[c.start, c.end][1], main=c is main) for c in claims),
        tuple(
            aside.model_copy(update={"end": wide[aside.start, aside.end][1]})
            for aside in sorted(done.asides, key=lambda aside: aside.start)
        ),
        refuses=done.refuses or not claims,
    )
