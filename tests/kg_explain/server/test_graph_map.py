import numpy as np

from graph_store.opening import open_graph
from kg_explain.server import graph_map
from tests.kg_explain.server.serving import WordEncoder


def test_a_question_lies_among_its_own_facts_even_in_a_sampled_graph(tmp_path, monkeypatch):
    topics = [("river", "flows into", "sea"), ("novel", "written by", "author")]
    rows = [f"{s} {n}\t{p}\t{o} {n}\n" for s, p, o in topics for n in range(100, 160)]
    file = tmp_path / "graph.tsv"
    file.write_text("".join(["subject\tpredicate\tobject\n", *rows]))
    monkeypatch.setattr(graph_map, "_SAMPLED", 30)
    questions = ["Which sea is it that river 107 flows into?", "Who is novel 151 written by?"]

    drawn = graph_map.graph_map(open_graph(file), WordEncoder(), questions, lambda: None)

    assert 30 <= len(drawn["facts"]) <= 32
    places = np.array([fact[:2] for fact in drawn["facts"]])
    assert (places.min(), places.max()) == (0, 1)
    for at, name in zip(drawn["questions"], ["river 107", "novel 151"], strict=True):
        away = np.linalg.norm(places - at, axis=1)
        own = [fact[2].startswith(name) for fact in drawn["facts"]]
        other_topic = [fact[2][:5] != name[:5] for fact in drawn["facts"]]
        assert away[own].max() < 0.02 < 0.3 < away[other_topic].min()
    assert {region[2] for region in drawn["regions"]} >= {"flows into", "written by"}
