import logging
import os
import sys
import time
from pathlib import Path

import pytest

from graph_store.errors import InputError
from kg_explain.cli import output


def test_a_log_gets_the_latest_stage_now_and_then_and_a_short_run_nothing(monkeypatch, capsys):
    with output.progress_line() as progress:
        progress("Answering", 0)
    assert capsys.readouterr().err == ""
    monkeypatch.setattr(output, "_SECONDS_BETWEEN_LOG_LINES", 0.05)
    with output.progress_line() as progress:
        progress("Finding the proof", 3)
        time.sleep(0.4)
    lines = [line.partition(" s] ")[2] for line in capsys.readouterr().err.splitlines()]
    assert lines[-2:] == ["Finding the proof (3 calls so far)"] * 2


def test_a_terminal_shows_a_retry_as_plain_text(monkeypatch, capsys):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    with output.progress_line():
        logging.getLogger("kg_explain.retries").warning("[bold]Busy\x1b[2J. Retry 1 of 3")
    shown = capsys.readouterr().err
    assert "[bold]Busy" in shown
    assert "\x1b[2J" not in shown


def test_a_file_in_a_read_only_folder_cannot_be_replaced_but_a_device_can(tmp_path, monkeypatch):
    (tmp_path / "old.json").touch()
    monkeypatch.setattr(os, "access", lambda path, mode: False)
    output.check_outputs([Path(os.devnull)])
    with pytest.raises(InputError, match="not a writable folder"):
        output.check_outputs([tmp_path / "old.json"])
