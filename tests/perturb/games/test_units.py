from dataclasses import replace

import networkx as nx
import pytest

from graph_store.facts import Entity, Source, make_fact, make_passage
from perturb.estimators.exact import all_subsets
from perturb.estimators.players import Players
from perturb.games.paths import graph_order, named_nodes, path_units, reached
from perturb.games.units import edge_units, node_units, relation_units, source_units
from tests.scripted import scripted_game

FACTS = [
    make_fact("Film", "director", "Lynch", sources=[Source("a")]),
    make_fact("Lynch", "born in", "Missoula", sources=[Source("a"), Source("b")]),
    make_fact("Chrysta", "sang for", "Lynch"),
    make_fact("Oslo", "capital of", "Norway"),
]


def test_a_fact_needs_both_its_nodes():
    nodes = node_units(FACTS)
    lynch = [unit.label for unit in nodes.members].index("Lynch")
    assert nodes.removing([lynch]) == (3,)


def test_a_fact_needs_only_one_source_and_one_without_any_stays():
    assert source_units(FACTS).removing([0]) == (1, 2, 3)


def test_a_shared_hop_survives_with_any_of_its_paths():
    paths = path_units(FACTS, ["Film"])
    assert [unit.facts for unit in paths.members] == [(0,), (0, 1), (0, 2)]
    assert paths.keeping([2]) == (0, 2, 3)


def test_a_path_label_shows_the_direction_of_each_hop():
    label = path_units(FACTS, ["Film"]).members[2].label
    assert label == "Film --director--> Lynch <--sang for-- Chrysta"


@pytest.mark.parametrize("seed", range(5))
def test_paths_are_those_that_networkx_finds(seed):
    edges = list(nx.gnm_random_graph(8, 12, seed=seed, directed=True).edges)
    edges += [edges[0], (0, 0), (0, 1)]
    facts = [make_fact(str(a), f"p{i}", str(b)) for i, (a, b) in enumerate(edges)]
    graph = nx.MultiGraph([(a, b, i, {}) for i, (a, b) in enumerate(edges)])
    walks = nx.all_simple_edge_paths(graph, 0, set(graph) - {0}, cutoff=4)
    found = [unit.facts for unit in path_units(facts, ["0"], limit=10**6).members]
    assert sorted(found) == sorted(tuple(key for *_, key in walk) for walk in walks)


def test_the_cap_keeps_the_relevant_paths_that_cover_most_facts():
    facts = [replace(f, relevance=r) for f, r in zip(FACTS, (0.5, 0.9, 0.1, 1), strict=True)]
    assert [unit.facts for unit in path_units(facts, ["Film"], limit=2).members] == [(0, 1), (0, 2)]


def test_a_dense_subgraph_does_not_explode():
    facts = [make_fact(str(a), "p", str(b)) for a in range(25) for b in range(25)]
    assert 24 <= len(path_units(facts, ["0"])) <= len(facts)


def test_the_longest_name_wins_where_names_overlap():
    facts = [make_fact("New_York", "in", "York"), make_fact("東京", "in", "日本")]
    assert named_nodes(facts, "Who runs NEW YORK?") == {"New_York": "New_York"}
    assert named_nodes(facts, "York, not New York").keys() == {"New_York", "York"}
    assert named_nodes(facts, "Yorkshire") == {}
    assert named_nodes(facts, "東京はどこですか") == {"東京": "東京"}


def test_a_passage_joins_the_entities_that_it_mentions():
    mentions = (Entity("Missoula", "Missoula"), Entity("Oslo", "Oslo"))
    passage = replace(make_passage("Missoula is far from Oslo."), mentions=mentions)
    assert "Norway" not in reached(FACTS, ["Film"])
    assert "Norway" in reached([*FACTS, passage], ["Film"])


def test_graph_order_keeps_neighbours_together():
    facts = [make_fact(hub, "p", f"{hub}{i}") for i in range(3) for hub in "ab"]
    assert graph_order(facts) == [0, 2, 4, 1, 3, 5]


@pytest.mark.parametrize(
    "make",
    [edge_units, node_units, relation_units, source_units, lambda f: path_units(f, ["Film"])],
)
def test_masks_keep_the_same_facts_as_units_do(make):
    units = make(FACTS)
    masks = all_subsets(len(units))
    contexts = Players(scripted_game(FACTS, str), units).contexts(masks)
    assert contexts == [units.keeping(mask.nonzero()[0]) for mask in masks]
