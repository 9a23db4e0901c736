import inspect

import pytest

from graph_store.errors import InputError
from graph_store.opening import open_graph
from kg_explain.cli.graph_options import SWITCH_KEYS, TEXT_KEYS, parse_options
from tests.command import run

TABLE = "who;verb;whom\nAda;knows;Bo\nBo;knows;Cy\nbroken\nCy;[bold]\x1b[2J;Ada\n"
COLUMNS = ("--graph-option", "columns=who,verb,whom")


@pytest.fixture
def table(tmp_path):
    (path := tmp_path / "kb.csv").write_text(TABLE)
    return path


def test_stats_counts_and_shows_skipped_rows(table):
    done = run("graph", "stats", table, *COLUMNS)
    assert done.stdout.splitlines() == [
        "facts             3",
        "entities          3",
        "relation types    2",
        "source documents  1",
        "",
        "Facts by relation type",
        "  2  knows",
        "  1  [bold]\\x1b[2J",
    ]
    assert done.stderr.startswith("Note: Skipped 1 row")
    assert done.stderr.endswith("line 4.\n")


def test_export_writes_a_header_then_three_labels_a_row(table, tmp_path):
    assert run("graph", "export", table, tmp_path / "out.tsv", *COLUMNS).returncode == 0
    lines = (tmp_path / "out.tsv").read_text().splitlines()
    assert lines[:3] == ["subject\tpredicate\tobject", "Ada\tknows\tBo", "Bo\tknows\tCy"]


def test_export_never_replaces_the_graph_itself(table):
    done = run("graph", "export", table, table, *COLUMNS)
    assert (done.returncode, table.read_text()) == (2, TABLE)


@pytest.mark.service
def test_load_can_be_repeated(table, neo4j_db):
    for _ in range(2):
        options = (*COLUMNS, "--graph-option", "database=neo4j")
        done = run("graph", "load", table, "--into", neo4j_db.uri, *options)
        assert done.stdout == "Loaded 3 facts into Neo4j.\n", done.stderr
    assert run("graph", "stats", neo4j_db.uri).stdout.startswith("facts             3\n")


def test_the_options_are_the_keywords_of_open_graph():
    assert {"source", *TEXT_KEYS, *SWITCH_KEYS} == set(inspect.signature(open_graph).parameters)
    given = ["Name-Property=a=b", "passages=No"]
    assert parse_options(given) == {"name_property": "a=b", "passages": False}


@pytest.mark.parametrize("option", ["colour=red", "passages=maybe", "sheet"])
def test_bad_options_are_named(option):
    with pytest.raises(InputError, match=option.partition("=")[0]):
        parse_options([option])
