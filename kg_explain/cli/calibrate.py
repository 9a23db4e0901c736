"""The command that sets the checker beside a user's labels."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from kg_explain.cli.audit import time_left
from kg_explain.cli.options import JsonFlag, with_settings
from kg_explain.cli.output import check_outputs, progress_line, show

if TYPE_CHECKING:
    from kg_explain.settings import Settings

_OF_THE_CHECKER = ("checker", "checker_url", "checker_max_tokens", "labels", "model", "base_url")


@with_settings(*_OF_THE_CHECKER, "extra_body", "timeout", "device", "cache")
def calibrate(
    settings: "Settings",
    file: Annotated[Path, typer.Argument(metavar="LABELS", show_default=False)],
    json_file: JsonFlag = None,
) -> None:
    """Say how often the checker agrees with your labels, and where it does not."""
    from graph_store.files import write_whole
    from kg_explain.audits import calibration
    from viz.calibration import calibration_view

    check_outputs([json_file], [file, settings.labels])
    with progress_line() as live:
        options = settings.model_dump(exclude_unset=True)
        found = calibration.calibrate(file, progress=time_left(live), **options)
    show(calibration_view(found))
    if json_file:
        write_whole(json_file, json.dumps(found, ensure_ascii=False, indent=1) + "\n")
