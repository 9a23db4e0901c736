import gzip
import json
import zipfile

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from graph_store.errors import InputError
from graph_store.facts import make_fact
from graph_store.limits import MAX_FIELD_CHARS, MAX_NESTING
from graph_store.opening import open_graph
from tests.graph_store.graphs import opened, triples

BAD_FILES = {
    "empty.tsv": (b"", "holds no facts"),
    "header.csv": (b"subject,predicate,object\n", "holds no facts"),
    "twice.csv": (b"subject,predicate,object,object\na,b,c,d", "two columns called"),
    "picture.csv": (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0\0\1\0", "not a text file"),
    "cut.tsv.gz": (gzip.compress(b"a\tb\tc\n" * 999)[:-12], "damaged gzip"),
    "cut.json": (b'[\n["a", "b", "c"],\n["d"', "line 3"),
    "other.json": (b'{"name": "x"}', "no one list of triples"),
    "deep.json": (b"[" * (MAX_NESTING + 5) + b"]" * (MAX_NESTING + 5), "nested"),
    "deeper.json": (b"[" * 10**6, "nested"),
    "cut.graphml": (b"<graphml>\n<graph>\n</graphml>", "line 3"),
    "deep.graphml": (b"<graphml>" + b"<a>" * MAX_NESTING, "nested"),
    "laughs.graphml": (b'<!DOCTYPE g [<!ENTITY a "ha">]><graphml>&a;</graphml>', "entities"),
    "page.xml": (b"<html/>", "not GraphML"),
    "text.xlsx": (b"a,b,c", "not a workbook"),
    "text.parquet": (b"a,b,c", "as parquet"),
    "old.xls": (b"\xd0\xcf", "Save it as .xlsx"),
    "long.json": (b'[["a", "b", "%s"]]' % (b"c" * (MAX_FIELD_CHARS + 1)), "a field is longer"),
    "long.tsv": (b"a\tb\t" + b"c" * (MAX_FIELD_CHARS + 1), "line 1: a field is longer"),
}


@pytest.mark.parametrize("name", BAD_FILES)
def test_a_bad_file_gets_one_line_that_names_it(tmp_path, name):
    content, cause = BAD_FILES[name]
    with pytest.raises(InputError, match=cause) as refusal:
        opened(tmp_path / name, content)
    assert name in str(refusal.value)
    assert "\n" not in str(refusal.value)


def test_files_that_unpack_too_far_are_refused(tmp_path):
    filler = bytes(65 * 2**20)
    with pytest.raises(InputError, match="unpacks to more than 64 MB"):
        opened(tmp_path / "kb.tsv.gz", gzip.compress(filler))
    with pytest.raises(InputError, match="unpacks to more than 64 MB"):
        opened(tmp_path / "huge.tsv.gz", gzip.compress(filler) * 60)
    with zipfile.ZipFile(tmp_path / "kb.xlsx", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/sharedStrings.xml", filler)
    with pytest.raises(InputError, match="unpacks to more than 64 MB"):
        open_graph(tmp_path / "kb.xlsx")


@pytest.mark.parametrize(
    ("source", "options", "cause"),
    [
        ("nowhere.tsv", {}, "no file or folder"),
        ("", {}, "no file or folder"),
        ("x" * 300 + ".tsv", {}, "name too long"),
        ("~nobody-at-all/kb.tsv", {}, "home directory"),
        ("ftp://example.org/kb.tsv", {}, "cannot be opened from ftp://"),
        (5, {}, "not a graph"),
        ([], {}, "holds no facts"),
        (["abc"], {}, "item 1"),
        ([("a", "b", "c")], {"language": "de"}, "language does not apply"),
        ([("a", "b", "c")], {"columns": "1,2"}, "three different columns"),
    ],
)
def test_what_is_no_graph(source, options, cause):
    with pytest.raises(InputError, match=cause):
        open_graph(source, **options)


def test_a_folder_of_no_known_layout(tmp_path):
    with pytest.raises(InputError, match="is a folder"):
        open_graph(tmp_path)


def test_triples_facts_and_stores():
    store = open_graph(iter([("a", "p", 1), make_fact("b", "p", "c")]))
    assert triples(store) == [("a", "p", "1"), ("b", "p", "c")]
    assert open_graph(store) is store


WORDS = """nodes rels relations docs triples graph_dict id type labels properties start end label
subject predicate object sources text name description source_id"""
KEYS = st.sampled_from(WORDS.split())
SHAPES = st.recursive(
    st.sampled_from([None, 1, 0.5, "", "a", "node", "relationship"]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=5),
    max_leaves=15,
)


@settings(derandomize=True, deadline=None, max_examples=150)
@given(value=SHAPES)
def test_json_of_any_shape_gives_whole_facts_or_a_refusal(tmp_path_factory, value):
    try:
        store = opened(tmp_path_factory.getbasetemp() / "shape.json", json.dumps(value))
    except InputError:
        return
    assert all(all(triple) for triple in triples(store))
