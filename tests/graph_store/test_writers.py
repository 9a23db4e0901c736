import csv
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from graph_store.errors import InputError
from graph_store.facts import Source, make_fact
from graph_store.opening import open_graph
from graph_store.writers.graph import GRAPH_SUFFIXES, write_graph
from graph_store.writers.spreadsheet import write_csv
from tests.graph_store.graphs import triples

SOURCES = [Source("a.md", "p. 3", 'It says "so",\non two lines.'), Source("b <&>.md")]
FACTS = [
    make_fact("=SUM(A1)", "is", "'-x", sources=SOURCES),
    make_fact("Paris", "in", "Texas", subject_id="p2", predicate_id="P17", sources=SOURCES[:1]),
    make_fact("Paris", "in", "France", text="Paris lies in France.", sources=SOURCES[1:]),
    make_fact("Paris", "area", "105", object_id='"105"', kind="literal", sources=SOURCES[:1]),
    make_fact("Paris", "description", "A city.", kind="description", sources=SOURCES[:1]),
    make_fact(
        "Mira", "at", "Lumo", sources=SOURCES[:1], valid_from="2020", valid_until="2025-01-01"
    ),
]
LABELS = st.text("ab \"',;|\t\n=\\é", min_size=1, max_size=6).map(str.strip).filter(bool)


@pytest.mark.parametrize("suffix", [".csv", ".jsonl", ".graphml"])
def test_an_export_reads_back_to_the_same_facts(tmp_path, suffix):
    assert write_graph(FACTS, path := tmp_path / f"kb{suffix}") == len(FACTS)
    assert set(open_graph(path).facts()) == set(FACTS)


def test_turtle_reads_back_to_the_same_labels_kinds_and_sources(tmp_path):
    def said(facts):
        return {
            (f.subject, f.predicate, f.object, f.kind, f.valid_until, frozenset(f.sources))
            for f in facts
        }

    write_graph(FACTS, tmp_path / "kb.ttl")
    assert said(open_graph(tmp_path / "kb.ttl").facts()) == said(FACTS)


@settings(derandomize=True, deadline=None, max_examples=100)
@given(rows=st.lists(st.tuples(LABELS, LABELS, LABELS), min_size=1, max_size=4, unique=True))
def test_any_labels_survive_tsv_and_csv(tmp_path_factory, rows):
    folder = tmp_path_factory.getbasetemp()
    for name in ("labels.tsv", "labels.csv"):
        write_graph([make_fact(*row) for row in rows], folder / name)
        assert triples(open_graph(folder / name)) == sorted(rows)
    with (folder / "labels.tsv").open(encoding="utf-8", newline="") as stream:
        read = list(map(tuple, csv.reader(stream, delimiter="\t")))
    assert read == [("subject", "predicate", "object"), *rows]


def test_tsv_says_what_it_merges_and_loses(tmp_path):
    write_graph(FACTS, tmp_path / "kb.tsv", notices := [])
    assert 'the same name: 2 called "Paris"' in notices[0]
    assert "end of validity of 1 of" in notices[1]
    write_graph(FACTS, tmp_path / "kb.csv", notices := [])
    assert notices == []


ODD = st.sampled_from(
    ["subject", "predicate", "object", "sep=;", "---", "[:A]", "(:A)", "x:ID", "3.10"]
)
TEXTS = ODD | st.text("a \0\x01\x1a\x1b\r\n\t\"'<[{\\\ufeff\x85\u2028é李", max_size=4)


@pytest.mark.parametrize("suffix", GRAPH_SUFFIXES)
@settings(derandomize=True, deadline=None, max_examples=60)
@given(rows=st.lists(st.tuples(TEXTS, TEXTS, TEXTS), min_size=1, max_size=3))
def test_whatever_is_exported_opens_again(tmp_path_factory, suffix, rows):
    facts = [make_fact(*row, subject_id=f"n{n}") for n, row in enumerate([*rows, "abc"])]
    count = write_graph(facts, path := tmp_path_factory.getbasetemp() / f"odd{suffix}")
    found = open_graph(path).stats().facts
    assert found == count or (suffix == ".tsv" and 0 < found < count)


def test_no_cell_runs_as_a_formula(tmp_path):
    write_csv(tmp_path / "t.csv", ["=h"], [["=1", "+a", "-a", "@a", " =1", "-5", -0.5, None, "é"]])
    assert (tmp_path / "t.csv").read_bytes().decode() == (
        '\ufeff"\'=h"\r\n"\'=1","\'+a","\'-a","\'@a","\' =1","-5",-0.5,"","é"\r\n'
    )


def test_characters_that_xml_forbids_are_replaced(tmp_path):
    write_graph([replace(FACTS[0], subject="bell\a")], tmp_path / "kb.graphml")
    assert triples(open_graph(tmp_path / "kb.graphml"))[0][0] == "bell\ufffd"


@pytest.mark.parametrize("name", ["kb.tsv", "kb.csv"])
def test_a_failed_export_leaves_the_earlier_file(tmp_path, name):
    def failing():
        yield FACTS[0]
        raise InputError("gone")

    (tmp_path / name).write_text("earlier")
    with pytest.raises(InputError, match="gone"):
        write_graph(failing(), tmp_path / name)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["earlier"]
