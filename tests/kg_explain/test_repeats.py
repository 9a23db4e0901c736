"""What a second explanation reuses, in another process and in the same one."""

import json
import os
import sqlite3
import subprocess
import sys
import weakref
from contextlib import closing

import pytest

from kg_explain import api, explain
from kg_explain.generators import cache
from kg_explain.generators.cache import CallCache, cache_path
from kg_explain.generators.local import on_demand
from kg_explain.generators.messages import Message
from kg_explain.retrieval import encoder
from kg_explain.runtime.kept import LastUsed
from perturb.games.oracle import Reply
from tests.films import EVIDENCE, QUESTION

MODEL = "google/flan-t5-small"
COMMAND = """
import sys
from kg_explain.cli import main
try:
    main()
finally:
    print({"torch", "transformers", "sklearn", "captum"} & set(sys.modules) or "", file=sys.stderr)
"""


@pytest.fixture
def graph(tmp_path):
    path = tmp_path / "films.tsv"
    path.write_text("".join("\t".join(triple) + "\n" for triple in EVIDENCE))
    return path


def findings(document):
    return {key: value for key, value in document.items() if key != "cost"}


@pytest.mark.model
def test_a_repeat_loads_no_model_again_and_from_the_cache_not_even_torch(graph, monkeypatch):
    first = explain(QUESTION, graph=graph, model=MODEL)
    assert first.attribution.method == "integrated_gradients"
    saved = graph.with_name("again.json")
    options = ["--graph", graph, "--model", MODEL, "--json", saved]
    done = subprocess.run(
        [sys.executable, "-c", COMMAND, "explain", QUESTION, *options], capture_output=True
    )
    assert (done.returncode, done.stderr.strip()) == (0, b"")
    assert findings(json.loads(saved.read_text())) == findings(first.to_dict())

    for module, name in ((on_demand, "load_found"), (encoder, "_load"), (api, "open_graph")):
        monkeypatch.setattr(module, name, lambda *_, name=name: pytest.fail(f"{name} ran again"))
    afresh = explain(QUESTION, graph=graph, model=MODEL, cache=False)
    assert (afresh.answer, afresh.cost.tokens) == (first.answer, first.cost.tokens)

    with closing(sqlite3.connect(cache_path())) as database, database:
        database.execute("UPDATE derived SET value = ?", [b"\xff" * 1536])
    mended = explain(QUESTION, graph=graph, model=MODEL)
    relevance = [fact.relevance for fact in first.evidence]
    assert [fact.relevance for fact in mended.evidence] == pytest.approx(relevance)


def test_a_model_saved_over_its_folder_is_loaded_again(tmp_path):
    from tests.tiny_models import save_tiny_model

    def score():
        model = on_demand.OnDemandModel(str(tmp_path), CallCache())
        return model.score([(Message("user", "Peru?"),)], Reply("Lima"))[0].log_prob

    save_tiny_model(tmp_path, "llama")
    before = score()
    save_tiny_model(tmp_path, "llama", seed=1)
    assert abs(score() - before) > 0.1


def opened(path):
    with api.opened(path) as store:
        return store


def labels(path):
    return {(fact.subject, fact.object) for fact in opened(path).facts()}


def test_a_graph_stays_open_until_its_file_changes(graph):
    first, stamp = opened(graph), graph.stat()
    graph.with_name("explanation.json").write_text("{}")
    assert opened(graph) is first
    # As a copy that keeps times would leave it.
    draft = graph.with_name("draft")
    draft.write_text(graph.read_text().replace("Missoula", "Missouri"))
    os.utime(draft, ns=(stamp.st_atime_ns, stamp.st_mtime_ns))
    draft.replace(graph)
    assert ("David Lynch", "Missouri") in labels(graph)


def test_a_table_of_labels_that_comes_or_changes_is_noticed(tmp_path):
    (graph := tmp_path / "kb.tsv").write_text("Q1\tP5\tQ2\n")
    assert labels(graph) == {("Q1", "Q2")}
    for name in ("Lima", "Cusco"):
        (tmp_path / "labels.tsv").write_text(f"id\tlabel\nQ1\tPeru\nQ2\t{name}\n")
        assert labels(graph) == {("Peru", name)}


def test_one_name_in_two_folders_is_two_graphs(tmp_path, monkeypatch):
    for name in ("Lima", "Quito"):
        (tmp_path / name).mkdir()
        monkeypatch.chdir(tmp_path / name)
        (tmp_path / name / "kb.tsv").write_text(f"The land\tcapital\t{name}\n")
        assert labels("kb.tsv") == {("The land", name)}


def test_the_last_model_is_freed_before_the_next_is_loaded():
    class Model:
        def __init__(self):
            self.itself = self

    last = LastUsed(collect=True)
    first = weakref.ref(last.get("first", Model))
    assert last.get("first", pytest.fail) is first()
    assert last.get("second", first) is None


def test_only_the_newest_derived_rows_are_kept_and_all_are_cleared(monkeypatch):
    monkeypatch.setattr(cache, "DERIVED_ROWS", 2)
    disk = CallCache()
    disk.put_derived({"a": b"1", "b": b"2"})
    assert disk.recall("c", int, lambda: 3) == disk.recall("c", int, pytest.fail) == 3
    assert disk.get_derived(["a", "b", "c"]) == {"b": b"2", "c": b"3"}
    assert disk.clear() == 0
    assert disk.get_derived(["b", "c"]) == {}
