import json
import os
import subprocess
import sys

import pytest

from kg_explain import explain
from tests.command import run
from tests.films import EVIDENCE, QUESTION, walk


@pytest.fixture
def graph(tmp_path):
    path = tmp_path / "films.tsv"
    path.write_text("".join("\t".join(triple) + "\n" for triple in EVIDENCE))
    return path


def test_help_imports_nothing_heavy():
    script = "import json, sys, kg_explain.cli.app; print(json.dumps(list(sys.modules)))"
    loaded = json.loads(subprocess.check_output([sys.executable, "-c", script]))
    heavy = {"numpy", "networkx", "rdflib", "neo4j", "torch", "pyvis", "fastapi"}
    assert heavy.isdisjoint(loaded)
    assert "explain" in run("--help").stdout


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["explain", "q", "--graph", "absent.tsv"], "absent.tsv"),
        (["explain", "q", "--graph", "empty.tsv"], "empty.tsv"),
        (["explain", "q"], "--graph"),
        (["explain", "q", "--graph", "films.tsv", "--budget", "0"], "budget cannot be 0"),
        (["explain", "q", "--graph", "films.tsv", "--json", "films.tsv"], "already an input"),
        (["explain", "q", "--graph", "films.tsv", "--html", "."], "is a folder"),
        (["explain", "--trace", "films.tsv"], "is no log"),
        (["verify", "absent.json"], "absent.json"),
    ],
)
def test_bad_input_gets_one_line_and_status_2(graph, arguments, message):
    (graph.parent / "empty.tsv").touch()
    result = run(*arguments, cwd=graph.parent)
    assert (result.returncode, len(result.stderr.splitlines())) == (2, 1), result.stderr
    assert message in result.stderr


def test_an_unknown_model_gets_one_line_and_status_2(graph):
    result = run("explain", QUESTION, "--model", "./no-such-model", "--graph", graph)
    assert (result.returncode, len(result.stderr.splitlines())) == (2, 1), result.stderr
    assert "no-such-model" in result.stderr


def test_a_saved_explanation_is_shown_with_no_model(tmp_path):
    explain(QUESTION, evidence=EVIDENCE, generator=walk).save(tmp_path / "e.json")
    result = run("show", "e.json", "--html", "e.html", "--export", "e.csv", cwd=tmp_path)
    assert "David Lynch --place of birth--> Missoula" in result.stdout
    assert "Missoula" in (tmp_path / "e.html").read_text(encoding="utf-8")
    assert "Missoula" in (tmp_path / "e.csv").read_text(encoding="utf-8")


def test_the_cache_can_be_inspected_and_cleared():
    explain(QUESTION, evidence=EVIDENCE, generator=walk, cache_id="mine")
    assert "32  mine" in run("cache", "stats").stdout
    assert run("cache", "clear").stdout == "Cleared 32 calls.\n"


def test_a_users_own_module_that_shadows_ours_is_named(tmp_path):
    (tmp_path / "viz.py").touch()
    result = run("--help", env={**os.environ, "PYTHONPATH": str(tmp_path)})
    assert result.returncode == 2
    assert f"{tmp_path / 'viz.py'} shadows" in result.stderr


@pytest.mark.model
def test_a_real_model_is_explained_and_verified(graph):
    model = ["--model", "google/flan-t5-small"]
    asked = ["explain", "Who is the director of Ronnie Rocket?", "--graph", graph, *model]
    result = run(*asked, "--json", "e.json", "--html", "e.html", cwd=graph.parent)
    assert (result.returncode, result.stderr) == (0, "")
    document = json.loads((graph.parent / "e.json").read_text())
    assert (document["answer"], document["verdict"]) == ("David Lynch", "grounded")
    assert document["attribution"]["method"] == "integrated_gradients"
    assert run("verify", graph.parent / "e.json").returncode == 0
    (graph.parent / "e.json").write_text(json.dumps({**document, "sufficient": []}))
    tampered = run("verify", graph.parent / "e.json")
    assert (tampered.returncode, tampered.stdout.count("FAILS") > 0) == (1, True)
