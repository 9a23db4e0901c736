"""The tables, from whatever has been measured so far."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from statistics import fmean, median

import numpy as np

from benchmarks.peers.judging import TOP, recovery
from benchmarks.peers.results import Results, Row

NAMES = {
    "quick": "kg-explain `quick`",
    "edges": "kg-explain edges",
    "context-cite": "context-cite",
    "contextcite": "ContextCite's fit, on our engine",
    "rag-exp": "rag-exp",
    "captum": "Captum ablation",
    "shap": "shap Kernel SHAP",
    "leave-one-out": "leave one out, on our engine",
    "random": "random ranking",
}
PEERS = ("context-cite", "rag-exp", "captum", "shap")
SETTINGS = {
    "smol-30": "SmolLM2-135M, 30 facts",
    "smol-20": "SmolLM2-135M, 20 facts",
    "smol-10": "SmolLM2-135M, 10 facts",
    "flan-30": "flan-t5-base, 30 facts",
}
RECOVERIES = {
    "smol-30": SETTINGS["smol-30"],
    "smol-further": "the same, further questions",
    "flan-30": SETTINGS["flan-30"],
}
CONTESTS = (
    ("smol-30", "quick", "context-cite", 10),
    ("smol-30", "edges", "context-cite", 4),
    ("smol-20", "edges", "rag-exp", 20),
    ("smol-10", "edges", "captum", 1),
    ("smol-10", "leave-one-out", "captum", None),
    ("smol-10", "edges", "shap", None),
)
ENGINE = {
    "engine-removals": ("leave one out of 20", 3, 2),
    "engine-subsets": ("all subsets of 8", 5, 3),
}
MEASURES = ("LDS", *(f"top-{k} drop" for k in TOP))
Cells = Sequence[object]


def report(results: Results) -> str:
    """Markdown. A figure is a median with its quartiles, unless it says otherwise."""
    tables = (
        ("Targets", ("what", "target", "measured", "met"), _targets),
        ("Cost", ("setting", "method", "questions", "seconds", "calls", "tokens"), _costs),
        ("Proofs", ("setting", "verdicts", "replays hold", "contexts over the window"), _verdicts),
        (
            "Where the gain comes from",
            ("ours", "against", "questions", "times faster", "fewer tokens", "faster tokens"),
            _gains,
        ),
        ("Faithfulness", ("facts", "method", "questions", *MEASURES), _qualities),
        (
            "Ours less the peer, question by question: mean ± standard error",
            ("peer", "questions", "same answer", *MEASURES),
            _differences,
        ),
        (
            "Recovery: mean share found (questions)",
            ("setting", "method", "gold path", "duplicate pair", "conflicting pair"),
            _recoveries,
        ),
    )
    parts = [_machine(row) for row in results.series("machine").values()]
    for title, header, rows_of in tables:
        if rows := list(rows_of(results)):
            lines = ["| " + " | ".join(map(str, row)) + " |" for row in (header, *rows)]
            lines.insert(1, "|---" * len(header) + "|")
            parts.append(f"### {title}\n\n" + "\n".join(lines))
    return "\n\n".join(parts) + "\n"


def spread(values: Iterable[float | None], digits: int = 1) -> str:
    """The median and the quartiles of the known values."""
    known = [value for value in values if value is not None]
    if not known:
        return "-"
    low, middle, high = (f"{v:,.{digits}f}" for v in np.percentile(known, [25, 50, 75]))
    return middle if len(known) == 1 else f"{middle} ({low} to {high})"


def measures(quality: Row) -> list[float | None]:
    """A judged row's figures, in the order of `MEASURES`."""
    return [quality["lds"], *quality["drops"]]


def _machine(row: Row) -> str:
    versions = ", ".join(f"{name} {number}" for name, number in row["versions"].items())
    return (
        f"{row['processor']}, {row['cores']} cores, {row['threads']} threads, float32, "
        f"matrix product: {row['matrices']}; {versions}.\nFigures are medians, with quartiles."
    )


def _pairs(results: Results, first: str, second: str) -> list[tuple[Row, Row]]:
    ours, theirs = results.series(first), results.series(second)
    return [(ours[number], theirs[number]) for number in ours if number in theirs]


def _ratios(pairs: Sequence[tuple[Row, Row]], key: str) -> list[float]:
    return [theirs[key] / ours[key] for ours, theirs in pairs]


def _engine_pairs(results: Results, series: str) -> list[tuple[Row, Row]]:
    return [(row["ours"], row["plain"]) for row in results.series(series).values()]


def _target(what: str, target: str, measured: str, met: bool) -> Cells:
    return what, target, measured, "yes" if met else "**no**"


def _targets(results: Results) -> Iterator[Cells]:
    for setting, ours, peer, times in CONTESTS:
        pairs = _pairs(results, f"{setting}-{ours}", f"{setting}-{peer}")
        if not pairs or times is None:
            continue
        gains = _ratios(pairs, "seconds")
        what = f"{NAMES[ours]} against {peer}, {len(pairs)} questions"
        yield _target(what, f"{times} times faster", spread(gains), median(gains) >= times)
        if ours == "quick":
            yield from _quick_targets(pairs, times)
        else:
            yield from _quality_targets(results, setting, peer)
    yield from _poisoning_targets(results)
    yield from _claim_targets(results)
    usual = all(row["matrices"] == "default" for row in results.series("machine").values())
    for series, (what, *goals) in ENGINE.items():
        if gains := _ratios(_engine_pairs(results, series), "seconds"):
            error = max(row["error"] for row in results.series(series).values())
            yield _target(
                f"{what} against a plain loop",
                f"{goals[usual]} times faster, error under 1e-3",
                f"{spread(gains)}, error {error:.0e}",
                median(gains) >= goals[usual] and error < 1e-3,
            )
    for row in results.series("smol-200-standard").values():
        size = row["peak_bytes"] / 1e9
        measured = f"{size:.2f} GB, {row['seconds']:.0f} s, {row['calls']} calls"
        yield _target(f"`standard` on {row['facts']} facts", "under 3 GB", measured, size < 3)


def _quick_targets(pairs: list[tuple[Row, Row]], times: int) -> Iterator[Cells]:
    # An answer from memory, or none at all, has no sets to find.
    searched = [pair for pair in pairs if pair[0]["verdict"] not in ("memory", "abstained")]
    if gains := _ratios(searched, "seconds"):
        what = f"the same, on the {len(gains)} with sets to find"
        yield _target("", what, spread(gains), median(gains) >= times)
        fewer = _ratios(searched, "tokens")
        yield _target("", "on those, 15 times fewer tokens", spread(fewer), median(fewer) >= 15)
    least = min(_ratios(pairs, "seconds"))
    yield _target("", "no question slower", f"at least {least:.1f} times faster", least >= 1)
    rows, due = ([row for row, _ in some] for some in (pairs, searched))
    found, held = sum(row["sets"] == 2 for row in due), sum(row["holds"] for row in rows)
    calls = [row["calls"] for row in rows]
    yield _target("", "both sets found", f"{found} of {len(due)}", found == len(due))
    yield _target("", "every replay holds", f"{held} of {len(rows)}", held == len(rows))
    yield _target("", "at most 12 calls", spread(calls, 0), median(calls) <= 12)


def _poisoning_targets(results: Results) -> Iterator[Cells]:
    if pairs := _pairs(results, "poisoned-quick", "poisoned-tracllm"):
        fewer = _ratios(pairs, "characters")
        what = f"`quick` against TracLLM, {len(pairs)} poisoned contexts"
        yield _target(what, "5 times less input", spread(fewer), median(fewer) >= 5)
        ours, theirs = (
            fmean(planted in row["found"] for row in rows for planted in row["planted"])
            for rows in zip(*pairs, strict=True)
        )
        yield _target("", "recall no worse", f"{ours:.2f} against {theirs:.2f}", ours >= theirs)


def _claim_targets(results: Results) -> Iterator[Cells]:
    if judged := _pairs(results, "claims-ours-drops", "claims-context-cite-drops"):
        runs = _pairs(results, "claims-ours", "claims-context-cite")
        fewer = _ratios(runs, "tokens")
        what = f"each claim's influence against context-cite, {len(judged)} answers"
        yield _target(what, "5 times fewer tokens", spread(fewer), median(fewer) >= 5)
        fewer = [theirs["tokens"] / ours["scoring_tokens"] for ours, theirs in runs]
        yield _target("", "the same, without the claims' tests", spread(fewer), median(fewer) >= 5)
        for column, name in enumerate(MEASURES[1:3]):
            ours, theirs = (
                round(fmean(drop[column] for row in rows for drop in row["drops"]), 2)
                for rows in zip(*judged, strict=True)
            )
            is_near = ours >= 0.97 * theirs
            yield _target("", f"mean {name} within 3 %", f"{ours} against {theirs}", is_near)


def _verdicts(results: Results) -> Iterator[Cells]:
    for setting, label in SETTINGS.items():
        if rows := results.series(f"{setting}-quick").values():
            counts = Counter(row["verdict"] for row in rows).most_common()
            yield (
                label,
                ", ".join(f"{count} {verdict}" for verdict, count in counts),
                f"{sum(row['holds'] for row in rows)} of {len(rows)}",
                sum(row["left_out"] > 0 for row in rows),
            )


def _judged(results: Results, setting: str, peer: str) -> list[list[tuple[float, float]]]:
    """For each measure, ours and the peer's on the questions where both have it."""
    pairs = _pairs(results, f"{setting}-edges-quality", f"{setting}-{peer}-quality")
    figures = [(measures(ours), measures(theirs)) for ours, theirs in pairs]
    columns = [[(a[i], b[i]) for a, b in figures] for i in range(len(MEASURES))]
    return [[(a, b) for a, b in column if a is not None and b is not None] for column in columns]


def _quality_targets(results: Results, setting: str, peer: str) -> Iterator[Cells]:
    for name, column in zip(MEASURES, _judged(results, setting, peer), strict=True):
        if column and (name != "LDS" or peer != "rag-exp"):
            # At the precision shown, since equal rankings still differ in the last digits.
            ours, theirs = (round(median(side), 2) for side in zip(*column, strict=True))
            yield _target(
                "", f"{name} no worse", f"{ours:.2f} against {theirs:.2f}", ours >= theirs
            )


def _costs(results: Results) -> Iterator[Cells]:
    for setting, label in SETTINGS.items():
        rivals = [ours for contested, ours, *_ in CONTESTS if contested == setting]
        for method in dict.fromkeys(("quick", "edges", *rivals, *PEERS)):
            if rows := results.series(f"{setting}-{method}").values():
                digits = {"seconds": 1, "calls": 0, "tokens": 0}
                cells = [spread((row[key] for row in rows), n) for key, n in digits.items()]
                yield label, NAMES[method], len(rows), *cells


def _gains(results: Results) -> Iterator[Cells]:
    contests = [
        (NAMES[ours], NAMES[peer], _pairs(results, f"{setting}-{ours}", f"{setting}-{peer}"))
        for setting, ours, peer, _ in CONTESTS
    ]
    contests += [(row[0], "plain loop", _engine_pairs(results, key)) for key, row in ENGINE.items()]
    for ours, peer, pairs in contests:
        if pairs:
            whole, fewer = _ratios(pairs, "seconds"), _ratios(pairs, "tokens")
            faster = [gain / share for gain, share in zip(whole, fewer, strict=True)]
            yield ours, peer, len(pairs), spread(whole), spread(fewer), spread(faster)


def _qualities(results: Results) -> Iterator[Cells]:
    for size in (30, 20, 10):
        for method in ("edges", *PEERS, "random"):
            if rows := results.series(f"smol-{size}-{method}-quality").values():
                columns = zip(*map(measures, rows), strict=True)
                yield size, NAMES[method], len(rows), *(spread(column, 2) for column in columns)


def _differences(results: Results) -> Iterator[Cells]:
    for setting, ours, peer, _ in CONTESTS:
        columns = _judged(results, setting, peer)
        if ours == "edges" and columns[-1]:
            pairs = _pairs(results, f"{setting}-edges", f"{setting}-{peer}")
            same = sum(first["answer"] == second["answer"] for first, second in pairs)
            gaps = [_mean_and_error([a - b for a, b in column]) for column in columns]
            yield NAMES[peer], len(pairs), same, *gaps


def _mean_and_error(gaps: Sequence[float]) -> str:
    if len(gaps) < 2:
        return f"{gaps[0]:+.2f}" if gaps else "-"
    return f"{fmean(gaps):+.2f} ± {np.std(gaps, ddof=1) / len(gaps) ** 0.5:.2f}"


def _recoveries(results: Results) -> Iterator[Cells]:
    for setting, label in RECOVERIES.items():
        for method in ("edges", "leave-one-out", "context-cite", "contextcite", "random"):
            pairs = _pairs(results, f"{setting}-{method}", f"{setting}-truth")
            found = [recovery(row["scores"], truth) for row, truth in pairs if truth["counts"]]
            columns = [[f[k] for f in found if k in f] for k in ("gold", "duplicate", "conflict")]
            if found:
                cells = [
                    f"{fmean(shares):.2f} ({len(shares)})" if shares else "-" for shares in columns
                ]
                yield label, NAMES[method], *cells
