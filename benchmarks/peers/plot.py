"""Quality against cost: one point for each method, with its quartiles."""

from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import NullFormatter, ScalarFormatter

from benchmarks.peers.report import MEASURES, NAMES, measures
from benchmarks.peers.results import Results

# Safe for the colour-blind, and each has a shape of its own.
STYLES = {
    "edges": ("#0072B2", "o"),
    "context-cite": ("#D55E00", "s"),
    "rag-exp": ("#E69F00", "v"),
    "captum": ("#009E73", "^"),
    "shap": ("#CC79A7", "D"),
}
SIZES = (30, 20, 10)
"""Each has a column, since only methods that saw the same contexts can be compared."""
ROWS = {"LDS": "LDS (rank correlation)", "top-3 drop": "Top-3 drop (log-probability)"}


def plot(results: Results, path: Path) -> None:
    """Draw whatever has been judged so far."""
    counts = {size: len(results.series(f"smol-{size}-edges-quality")) for size in SIZES}
    sizes = [size for size in SIZES if counts[size]]
    if not sizes:
        return
    figure = Figure(figsize=(9, 5.6), dpi=130, layout="constrained")
    grid = figure.subplots(len(ROWS), len(sizes), sharex=True, sharey="row", squeeze=False)
    points: dict[str, Any] = {}
    for row, (measure, label) in zip(grid, ROWS.items(), strict=True):
        row[0].set_ylabel(label)
        for axes, size in zip(row, sizes, strict=True):
            points |= _panel(axes, results, size, MEASURES.index(measure))
    for top, bottom, size in zip(grid[0], grid[-1], sizes, strict=True):
        top.set_title(f"{size} facts (n = {counts[size]})", fontsize=11)
        bottom.set_xlabel("Seconds for one question")
    figure.legend(points.values(), points, loc="outside lower center", ncols=5, frameon=False)
    figure.suptitle("Medians and quartiles on SmolLM2-135M-Instruct: up and left is better")
    figure.savefig(path)


def _panel(axes: Any, results: Results, size: int, measure: int) -> dict[str, Any]:
    """Draw one size and one measure, and give each method's point by its name."""
    axes.set_xscale("log")
    axes.set_xticks([3, 10, 30, 100])
    axes.xaxis.set(major_formatter=ScalarFormatter(), minor_formatter=NullFormatter())
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(color="#e6e6e6", linewidth=0.6)
    drawn = {}
    for method, (colour, marker) in STYLES.items():
        timed = results.series(f"smol-{size}-{method}")
        judged = results.series(f"smol-{size}-{method}-quality")
        points = [(timed[n]["seconds"], measures(row)[measure]) for n, row in judged.items()]
        known = [point for point in points if point[1] is not None]
        if not known:
            continue
        low, middle, high = np.percentile(np.array(known), [25, 50, 75], axis=0)
        reach = np.array([middle - low, high - middle])
        drawn[NAMES[method]] = axes.errorbar(
            *middle,
            xerr=reach[:, :1],
            yerr=reach[:, 1:],
            fmt=marker,
            color=colour,
            markersize=8,
            elinewidth=1,
        )
    return drawn
