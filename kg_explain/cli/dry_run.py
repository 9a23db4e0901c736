"""What a dry run shows of a logged prompt: what was taken for evidence, and what stays."""

from collections import Counter
from collections.abc import Iterator

from kg_explain.generators.messages import as_text
from kg_explain.pipeline.prepared import PreparedQuery
from viz.terminal_text import plain
from viz.wording import counted, prose, shorten

_KINDS = {"relation": "edge", "literal": "value"}
_EACH, _FEW, _LINES, _WIDTH = 3, 12, 24, 90


def prompt_lines(prepared: PreparedQuery) -> Iterator[str]:
    """Nothing unless the prompt was logged."""
    if prepared.logged_prompt is not None:
        lines = (*_taken(prepared), "", *_staying(prepared), "")
        yield from (plain(line).plain for line in (f"Question  {prepared.question}", "", *lines))
    yield from (plain(f"Note      {note}").plain for note in prepared.retrieval.notes)


def _taken(prepared: PreparedQuery) -> Iterator[str]:
    kinds = [_KINDS.get(fact.kind, fact.kind) for fact in prepared.facts]
    steps = {row: f"step {n} " for n, step in enumerate(prepared.steps, 1) for row in step.rows}
    tally = ", ".join(counted(count, kind) for kind, count in Counter(kinds).items())
    yield f"Taken for evidence: {tally or 'nothing'}"
    seen: Counter[str] = Counter()
    for fact, kind in zip(prepared.facts, kinds, strict=True):
        label = steps.get(fact.id, "") + kind
        seen[label] += 1
        if seen[label] <= _EACH or len(kinds) <= _FEW:
            edge = f"{fact.subject} --{fact.predicate}--> " * (fact.kind != "passage")
            yield f"  {label:<15} {shorten(edge + prose(fact.object), _WIDTH - 16)}"
    if len(kinds) > _FEW and (more := sum(max(count - _EACH, 0) for count in seen.values())):
        yield f"  and {more} more"


def _staying(prepared: PreparedQuery) -> Iterator[str]:
    yield "The prompt with all the evidence removed:"
    for turn in prepared.logged_prompt.render("", []) if prepared.logged_prompt else ():
        lines = [line for line in as_text(turn).splitlines() if line.strip()] or [""]
        if len(lines) > _LINES:
            # Evidence that was missed would most often be among the longest lines.
            longest = sorted(lines[_EACH : -_LINES // 2], key=len)[-_EACH:]
            hidden = len(lines) - _EACH - _LINES // 2
            middle = [f"[{hidden} more lines, the longest being:]", *(f"> {n}" for n in longest)]
            lines = [*lines[:_EACH], *middle, *lines[-_LINES // 2 :]]
        for at, line in enumerate(lines):
            yield f"  {'' if at else turn.role:<10} {shorten(line, _WIDTH - 11)}"
