"""The proof is on the terminal while the scores are still being measured."""

import json
import sys

import pytest

from kg_explain import load
from kg_explain.cli import output
from kg_explain.cli.explain import run_explain
from kg_explain.pipeline.run import Run
from kg_explain.settings import Settings
from tests.films import EVIDENCE, QUESTION, Scoring, essay, walk
from viz.terminal import explanation_view


@pytest.fixture
def command(tmp_path):
    def run(answer, **options):
        trace, saved = tmp_path / "trace.json", tmp_path / "saved.json"
        trace.write_text(json.dumps({"question": QUESTION, "evidence": EVIDENCE}))
        run_explain(
            Settings(**options), None, None, trace=trace, json_file=saved, generator=Scoring(answer)
        )
        return load(saved)

    return run


@pytest.mark.parametrize("is_live", [False, True])
def test_the_proof_comes_first_and_the_whole_reads_as_one(command, monkeypatch, capsys, is_live):
    early, measure = [], Run.measure
    monkeypatch.setattr(sys.stderr, "isatty", lambda: is_live)
    monkeypatch.setattr(
        Run, "measure", lambda run: (early.append(capsys.readouterr().out), measure(run))
    )
    explanation = command(walk)
    rest = capsys.readouterr().out
    assert "A  Missoula" in early[0]
    assert "the answer becomes “Los Angeles”" in early[0]
    assert "Most reliance" in rest
    output.show(explanation_view(explanation.to_dict()))
    assert (early[0] + rest).rpartition("Wrote")[0] == capsys.readouterr().out


def test_a_long_answer_shows_each_claim_once(command, capsys):
    command(essay, budget=64)
    shown = capsys.readouterr().out
    assert (shown.count("\nunsupported   Cinema"), shown.count("\nCost ")) == (1, 1)
    assert "\n\n\n" not in shown


def test_files_are_written_though_the_reader_of_the_pipe_has_gone(command, monkeypatch):
    failures = [SystemExit(1)]

    def show(view):
        if failures:
            raise failures.pop()

    monkeypatch.setattr(output, "show", show)
    assert command(walk).evidence[0].influence == pytest.approx(3)
