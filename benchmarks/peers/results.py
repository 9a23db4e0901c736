"""One file for each finished measurement, so that a run can stop and resume."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

from graph_store.files import write_whole

Row = dict[str, Any]


class Results:
    """Rows by series, such as "smol-30-quick", and by question number."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        folder.mkdir(parents=True, exist_ok=True)

    def once(self, series: str, number: int, measure: Callable[[], Row]) -> Row:
        """The stored row, measured first if there is none."""
        path = self.folder / f"{series}.{number}.json"
        if not path.exists():
            write_whole(path, json.dumps(measure()))
        row: Row = json.loads(path.read_text())
        return row

    def series(self, name: str) -> dict[int, Row]:
        """Every row of a series so far."""
        paths = self.folder.glob(f"{name}.*.json")
        rows = {int(path.suffixes[-2][1:]): json.loads(path.read_text()) for path in paths}
        return dict(sorted(rows.items()))
