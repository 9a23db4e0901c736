"""An audit's summary in the terminal."""

import shlex
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from rich.console import Console, ConsoleOptions, Group, RenderableType, RenderResult
from rich.segment import Segment
from rich.table import Table
from rich.text import Text

from viz.audit_context import context_card
from viz.audit_wording import METRICS, STAGES, Figure, with_interval
from viz.terminal_cards import card_lines
from viz.terminal_text import indented, plain
from viz.warnings import NAMES
from viz.wording import LEVELS, quoted, shorten

_FINDINGS, _SLICES = 3, 8


def summary_view(summary: Mapping[str, Any], addresses: Mapping[str, str] = {}) -> RenderableType:
    """The headline figures, then the first findings. `addresses` fill in their commands."""
    table = Table.grid(padding=(0, 2))
    table.add_column(style="bold", no_wrap=True)
    for name, text in _summary_lines(summary):
        if text:
            table.add_row(name, plain(text))
    parts: list[RenderableType] = [table]
    shown = max(_FINDINGS, len(summary["suspects"]))
    for number, finding in enumerate(summary["findings"][:shown], 1):
        command = finding["command"] or ""
        parts.append(plain(f"\n{number}. {finding['title']}", "bold"))
        parts += [indented(finding["evidence"]), indented(finding["advice"].removesuffix(command))]
        if command:
            command = shlex.join(addresses.get(word, word) for word in shlex.split(command))
            parts.append(_Unbroken(plain(f"    {command}")))
    if summary.get("context"):
        parts += [Text(), *card_lines(context_card(summary["context"]))]
    return Group(*parts)


@dataclass(frozen=True)
class _Unbroken:
    """A line that is left whole, so that it can be pasted."""

    text: Text

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        yield Segment(self.text.plain + "\n")


def _summary_lines(summary: Mapping[str, Any]) -> Iterator[tuple[str, str]]:
    counts = "{questions:,}: {completed:,} completed, {failed:,} failed"
    yield "Questions", counts.format_map(summary)
    known = summary["accuracy"]["n"]
    yield "Accuracy", with_interval(summary["accuracy"]) if known else "unknown: no gold answers"
    yield "Verdicts", _counts(summary["verdicts"], {})
    claims = summary["claims"]
    shares = (f"{f['value']:.0%} {name}" for name, f in claims.items() if f["count"])
    if total := summary["supported_claims"]["n"]:
        yield "Claims", f"{total:,}: " + ", ".join(shares).replace("memory", "from memory")
    recurring = (c for c in summary.get("flagged_claims", ()) if c["questions"][1:])
    if claim := next(recurring, None):
        yield (
            "Most flagged",
            f"{len(claim['questions']):,} answers: {quoted(claim['statement'], 160)}",
        )
    for value, part in list(summary.get("slices", {}).items())[:_SLICES]:
        if part["unsupported_claims"]["n"]:
            share = with_interval(part["unsupported_claims"])
            yield "By value", f"{shorten(value, 40)}: unsupported claims {share}"
    yield "Wrong answers", _counts(summary["stages"], STAGES)
    yield "Warnings", _counts(summary["warnings"], NAMES)
    tools = summary["empty_results"].items()
    yield (
        "Empty results",
        ", ".join(f"{t} {f['count']:,} of {f['n']:,}" for t, f in tools if f["count"]),
    )
    wargs = ((level, summary["warg"][level]) for level in ("edge", "node", "path"))
    yield "WARG", ", ".join(f"{LEVELS[k].lower()} {with_interval(w)}" for k, w in wargs if w["n"])
    for name in ("wasted_retrieval", "noise_distraction"):
        if (figure := summary[name])["n"]:
            yield METRICS[name], f"{with_interval(figure)}; by chance {figure['chance']:.0%}"


def _counts(figures: Mapping[str, Figure], names: Mapping[str, str]) -> str:
    ordered = sorted(figures.items(), key=lambda item: -item[1]["count"])
    return ", ".join(f"{f['count']:,} {names.get(k, k).lower()}" for k, f in ordered if f["count"])
