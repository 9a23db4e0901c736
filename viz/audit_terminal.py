"""An audit's summary, and a comparison of two, in the terminal."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from rich.console import Group, RenderableType
from rich.table import Table
from rich.text import Text

from viz.audit_wording import METRICS, STAGES, Figure, value, with_interval
from viz.terminal_text import indented, plain
from viz.wording import LEVELS, shorten

_FINDINGS, _QUESTIONS = 3, 15


def summary_view(summary: Mapping[str, Any]) -> RenderableType:
    """The headline figures, then the first findings."""
    table = Table.grid(padding=(0, 2))
    table.add_column(style="bold", no_wrap=True)
    for name, text in _summary_lines(summary):
        if text:
            table.add_row(name, plain(text))
    parts: list[RenderableType] = [table]
    for number, finding in enumerate(summary["findings"][:_FINDINGS], 1):
        parts.append(Text(f"\n{number}. {finding['title']}", style="bold"))
        parts += [indented(finding["evidence"]), indented(finding["advice"])]
    return Group(*parts)


def comparison_view(comparison: Mapping[str, Any]) -> RenderableType:
    """What differs in the settings, each metric's change, and the questions that moved."""
    unpaired = comparison["only_before"], comparison["only_after"]
    left = "; {} of A and {} of B have no partner".format(*unpaired) if any(unpaired) else ""
    parts: list[RenderableType] = [Text(f"{comparison['paired']:,} questions in both{left}.")]
    for name, (old, new) in comparison["settings"].items():
        parts.append(plain(f"{name}: {shorten(str(old), 50)} -> {shorten(str(new), 50)}"))
    table = Table("", "A", "B", "change (95 % interval)", box=None, pad_edge=False)
    for name, figures in comparison["metrics"].items():
        change = figures["change"]
        clear = change["low"] is not None and (change["low"] > 0 or change["high"] < 0)
        cells = (
            value(figures["before"]),
            value(figures["after"]),
            with_interval(change, signed=True),
        )
        table.add_row(METRICS[name], *cells, style="bold" if clear else None)
    parts += ["", table]
    for name in ("fixed", "broken"):
        parts += _moved(name.capitalize(), comparison[name])
    return Group(*parts)


def _summary_lines(summary: Mapping[str, Any]) -> Iterator[tuple[str, str]]:
    counts = "{questions:,}: {completed:,} completed, {failed:,} failed"
    yield "Questions", counts.format_map(summary)
    known = summary["accuracy"]["n"]
    yield "Accuracy", with_interval(summary["accuracy"]) if known else "unknown: no gold answers"
    yield "Verdicts", _counts(summary["verdicts"], {})
    yield "Wrong answers", _counts(summary["stages"], STAGES)
    wargs = ((level, summary["warg"][level]) for level in ("edge", "node", "path"))
    yield "WARG", ", ".join(f"{LEVELS[k].lower()} {with_interval(w)}" for k, w in wargs if w["n"])
    for name in ("wasted_retrieval", "noise_distraction"):
        if (figure := summary[name])["n"]:
            yield METRICS[name], f"{with_interval(figure)}; by chance {figure['chance']:.0%}"


def _counts(figures: Mapping[str, Figure], names: Mapping[str, str]) -> str:
    ordered = sorted(figures.items(), key=lambda item: -item[1]["count"])
    return ", ".join(f"{f['count']:,} {names.get(k, k).lower()}" for k, f in ordered if f["count"])


def _moved(heading: str, questions: Sequence[Mapping[str, Any]]) -> Iterator[RenderableType]:
    yield Text(f"\n{heading}: {len(questions)}", style="bold")
    for pair in questions[:_QUESTIONS]:
        old, new = (shorten(pair[side]["answer"], 55) for side in ("before", "after"))
        yield plain(f"  {shorten(pair['id'], 20)}  {shorten(pair['question'], 90)}")
        yield plain(f"      {old} -> {new}")
    if len(questions) > _QUESTIONS:
        yield Text(f"  and {len(questions) - _QUESTIONS} more: write them all with --csv")
