"""An agent's steps in the terminal."""

from rich.table import Table

from viz import steps
from viz.terminal_text import Lines, indented, plain
from viz.wording import Document, shorten

_MOST_STEPS = 8


def step_lines(document: Document) -> Lines:
    """One line for each step. Of many, those on which claims rest are shown."""
    every = list(enumerate(document["steps"], 1))
    if not every:
        return
    shown = sorted(sorted(every, key=lambda pair: not pair[1]["claims"])[:_MOST_STEPS])
    grid = Table.grid(padding=(0, 2))
    for number, step in shown:
        use = "; ".join(filter(None, (steps.use(document, step), steps.alignment(step))))
        grid.add_row(
            plain(str(number), "dim"),
            plain(shorten(step["name"], 24)),
            plain(steps.size(step), "dim"),
            plain(use, "yellow" if steps.needs_attention(document, step) else ""),
        )
    yield plain("Steps", "bold")
    yield indented(grid)
    if rest := [pair for pair in every if pair not in shown]:
        wasted = ", ".join(str(number) for number, step in rest if step["wasted"])
        yield indented(f"and {len(rest)} more{f'; wasted: {wasted}' * bool(wasted)}", "dim")
