"""What could be read in two ways is refused or noted, and never guessed in silence."""

import json
import pickle

import pandas as pd
import pytest

from graph_store.errors import InputError
from graph_store.opening import open_graph
from graph_store.readers.json_text import json_records
from tests.graph_store.graphs import opened, triples

FILMS = "Dead Calm,director,Phillip Noyce\nJaws,director,Steven Spielberg\nJaws,year,1975\n"
FIRMS = "青河公司,创始人,李岚\n青河公司,总部,杭州\n"
HEADED = {
    "Film,Attribute,Value": FILMS,
    "WER,WAS,WEN": FILMS,
    "кто,связь,кого": "Юрий,жил в,Москве\nЮрий,знал,Анну\n",
    "sujeto,relación,objeto": "ana,conoce,luis\nana,vive en,lima\n",
    "头实体,关系,尾实体": FIRMS,
    "名称,属性,值": FIRMS,
    "who,verb,whom": "".join(f"s{n},knows,o{n}\n" for n in range(30)),
}


@pytest.mark.parametrize("header", HEADED)
def test_a_header_in_any_language_is_no_fact(tmp_path, header):
    text = f"{header}\n{HEADED[header]}"
    rows = [line.split(",") for line in text.splitlines()]
    for name, content in (("kb.csv", text), ("kb.json", json.dumps(rows))):
        with pytest.raises(InputError, match=f"1 looks unlike the rows.*columns={header}"):
            opened(tmp_path / name, content)
        assert triples(open_graph(tmp_path / name, columns=header)) == sorted(map(tuple, rows[1:]))
        assert open_graph(tmp_path / name, columns="1,2,3").stats().facts == len(rows)


@pytest.mark.parametrize(
    "text",
    [
        FILMS,
        FIRMS,
        "Ada,born in,London\n" + FILMS,
        "99,genre,Crime comedy\n1917,director,Ida Holm\n",
        "Toy Story 2,sequel of,Toy Story\n" + FILMS,
    ],
)
def test_a_first_fact_is_not_taken_for_a_header(tmp_path, text):
    store = opened(tmp_path / "kb.csv", text)
    assert (store.stats().facts, store.notices) == (text.count("\n"), ())


def test_a_first_row_that_may_be_either_is_noted(tmp_path):
    for text in ("a,likes,b\nc,knows,d\nd,knows,e", "Film,Attribute,Value\nJaws,year,1975"):
        assert "but was read as a fact" in opened(tmp_path / "kb.csv", text).notices[0]
    far = "who,verb,whom\n" + "".join(f"s{n},knows,o{n}\n" for n in range(600)) + "s1,knows,who"
    assert opened(tmp_path / "kb.csv", far).stats().facts == 602


def test_unknown_names_of_a_frames_columns_are_noted():
    store = open_graph(pd.DataFrame([("a", "b", "c")], columns=["wer", "wen", "was"]))
    assert "wer, wen, was of DataFrame were read as subject" in store.notices[0]


def test_a_header_over_json_lists_gives_their_order(tmp_path):
    rows = [["head", "tail", "relation"], ["Ann", "Acme", "founded"]]
    store = opened(tmp_path / "kb.json", json.dumps(rows))
    assert (triples(store), store.notices) == ([("Ann", "founded", "Acme")], ())


def test_two_columns_that_could_each_be_the_predicate(tmp_path):
    record = {"source": "Ann", "label": "Person", "target": "Acme", "type": "FOUNDED"}
    table = f"{','.join(record)}\n{','.join(record.values())}"
    for name, content in (("kb.csv", table), ("kb.jsonl", json.dumps(record))):
        with pytest.raises(InputError, match="columns=source,type,target"):
            opened(tmp_path / name, content)
        store = open_graph(tmp_path / name, columns="source,type,target")
        assert triples(store) == [("Ann", "FOUNDED", "Acme")]
    both = opened(tmp_path / "kb.csv", "subject,predicate,object,relation\na,treats,b,RO:2606")
    assert "columns=subject,relation,object" in both.notices[0]
    gephi = opened(tmp_path / "kb.csv", "Source,Target,Type,Label\na,b,Directed,knows")
    assert (triples(gephi), gephi.notices) == ([("a", "knows", "b")], ())
    links = opened(tmp_path / "kb.json", json.dumps({"nodes": [], "links": [record]}))
    assert "could each be its predicate" in links.notices[0]


def test_repeated_and_missing_ids(tmp_path):
    (tmp_path / "people.csv").write_text("id:ID,name\np1,Ana\nf1,Lumo\np1,Cy\n")
    (tmp_path / "jobs.csv").write_text(":START_ID,:END_ID,:TYPE\np1,f1,FOUNDED\np9,f1,AUDITED\n")
    nodes = [{"id": i, "name": n} for i, n in (("p1", "Ana"), ("f1", "Lumo"), ("p1", "Cy"))]
    ends = (("p1", "FOUNDED"), ("p9", "AUDITED"))
    links = [{"source": start, "target": "f1", "type": label} for start, label in ends]
    listed = opened(tmp_path / "kb.json", json.dumps({"nodes": nodes, "links": links}))
    for store, places in (
        (open_graph(tmp_path), ("people.csv, line 4", "jobs.csv, line 3")),
        (listed, ("kb.json, node 3", "kb.json, edge 2")),
    ):
        assert triples(store) == [("Ana", "FOUNDED", "Lumo"), ("p9", "AUDITED", "Lumo")]
        assert store.notices == (
            f"Repeated ids, of which only the first node was kept: p1 ({places[0]}).",
            f"Ids that no node has, and that are shown as names: p9 ({places[1]}).",
        )


def test_json_numbers_keep_their_form_and_lists_give_a_fact_each(tmp_path):
    text = '[["Py", "version", 3.10], {"s": "Py", "p": "sizes", "o": [1e3, 2.0, 7]},]'
    store = opened(tmp_path / "kb.json", text)
    assert [value for *_, value in triples(store)] == ["1e3", "2.0", "7", "3.10"]
    ((_, number),) = json_records("3.10", "f")
    assert (number, str(pickle.loads(pickle.dumps(number))), json.dumps(number)) == (
        3.1,
        "3.10",
        "3.1",
    )
