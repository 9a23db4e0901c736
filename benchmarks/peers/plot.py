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
    (30, "edges"): ("#0072B2", "o"),
    (30, "context-cite"): ("#D55E00", "s"),
    (20, "edges"): ("#56B4E9", "P"),
    (20, "rag-exp"): ("#E69F00", "v"),
    (10, "edges"): ("#332288", "X"),
    (10, "captum"): ("#009E73", "^"),
    (10, "shap"): ("#CC79A7", "D"),
}
PANELS = {"LDS": "LDS (rank correlation)", "top-3 drop": "Top-3 drop (log-probability)"}


def plot(results: Results, path: Path) -> None:
    """Draw whatever has been judged so far."""
    figure = Figure(figsize=(9, 4), dpi=130, layout="constrained")
    for axes, (measure, label) in zip(figure.subplots(1, 2), PANELS.items(), strict=True):
        _panel(axes, results, MEASURES.index(measure))
        axes.set(xscale="log", xlabel="Seconds for one question", ylabel=label)
        axes.set_xticks([1, 3, 10, 30, 100, 300])
        axes.xaxis.set(major_formatter=ScalarFormatter(), minor_formatter=NullFormatter())
        axes.spines[["top", "right"]].set_visible(False)
        axes.grid(color="#e6e6e6", linewidth=0.6)
    handles, labels = figure.axes[0].get_legend_handles_labels()
    if handles:
        figure.legend(
            handles, labels, loc="outside lower center", ncols=3, frameon=False, fontsize=8.5
        )
        figure.suptitle("Medians and quartiles on SmolLM2-135M-Instruct: up and left is better")
        figure.savefig(path)


def _panel(axes: Any, results: Results, measure: int) -> None:
    for (size, method), (colour, marker) in STYLES.items():
        timed = results.series(f"smol-{size}-{method}")
        judged = results.series(f"smol-{size}-{method}-quality")
        points = [(timed[n]["seconds"], measures(row)[measure]) for n, row in judged.items()]
        known = [point for point in points if point[1] is not None]
        if not known:
            continue
        low, middle, high = np.percentile(np.array(known), [25, 50, 75], axis=0)
        reach = np.array([middle - low, high - middle])
        axes.errorbar(
            *middle,
            xerr=reach[:, :1],
            yerr=reach[:, 1:],
            fmt=marker,
            color=colour,
            markersize=8,
            elinewidth=1,
            label=f"{NAMES[method]}, {size} facts (n = {len(known)})",
        )
