"""Rewriting facts, merging entities, centrality and repair."""

import pytest

from graph_store.facts import Entity, Source, make_fact, make_passage
from graph_store.memory import MemoryStore
from perturb.games.units import edge_units
from perturb.searches import edits
from perturb.searches.centrality import centralities
from perturb.searches.graph_lookup import facts_near, routes_to, same_kind
from perturb.searches.heuristic import SearchHeuristic
from perturb.searches.merging import find_duplicates, merge
from perturb.searches.repair import find_repair
from tests.perturb.searches.tables import random_table, subsets
from tests.scripted import scripted_game

BOB = Entity("Bob", "Bob")
FACTS = [
    make_fact("Ann", "spouse", "Bob", sources=[Source("people.md")], relevance=0.9),
    make_fact("Bob", "born in", "Oslo", text="Oslo is where Bob was born."),
    make_passage("Bobby met BOB."),
    make_fact("Bob", "age", "40", subject_id="another Bob", kind="literal"),
]


def texts(edit, facts=FACTS):
    game = scripted_game(facts, lambda _: "")
    return [game.facts[index].text for index in edit.context(game)]


def test_a_name_changes_by_id_in_triples_and_by_whole_word_in_text():
    assert texts(edits.rename(FACTS, BOB, r"R\1ob")) == [
        r"Ann spouse R\1ob.",
        r"Oslo is where R\1ob was born.",
        r"Bobby met R\1ob.",
        "Bob age 40.",
    ]


def test_an_edited_fact_claims_no_source_and_a_masked_node_keeps_its_edges():
    masked = edits.mask_node(FACTS, BOB).replaced[0]
    assert (masked.sources, masked.relevance, masked.object_id) == ((), None, "Bob")
    assert "Bob" not in masked.text
    assert edits.swap(FACTS, BOB, Entity("q7", "Cy")).replaced[0].object_id == "q7"


def test_relations_are_masked_reversed_and_added():
    assert texts(edits.mask_relation(FACTS, [1, 2], ""))[1] == "Bob [hidden relation] Oslo."
    assert texts(edits.reverse(FACTS, [0], ""))[0] == "Bob spouse Ann."
    assert not edits.reverse(FACTS, [2, 3], "").replaced
    assert texts(edits.add(make_fact("a", "b", "c")))[4:] == ["a b c."]


def test_a_fact_in_its_own_words_keeps_them():
    own = [make_fact("York", "near", "New York", text="(York | near | New York)")]
    assert texts(edits.reverse(own, [0], ""), own) == ["(New York | near | York)"]
    assert texts(edits.mask_relation(own, [0], ""), own) == [
        "(York | [hidden relation] | New York)"
    ]
    assert texts(edits.rename(own, Entity("York", "York"), "Ely"), own) == [
        "(Ely | near | New York)"
    ]


def test_merging_keeps_the_busiest_of_a_kind_and_drops_repeats():
    triples = [("Dr Watson", "knows", "Holmes"), ("Dr Watson", "lives in", "London")]
    triples += [("Watson", "knows", "Holmes"), ("Watsons", "sells", "Tea")]
    facts = [make_fact(*triple) for triple in triples]
    kinds = {"Watson": "person", "Dr Watson": "person", "Watsons": "shop", "Holmes": "person"}
    entities = [Entity(name, name, kind=kind) for name, kind in kinds.items()]
    (duplicates,) = find_duplicates(facts, entities)
    assert texts(merge(facts, duplicates), facts) == [facts[i].text for i in (0, 1, 3)]


def test_centrality_of_a_star():
    found = centralities([make_fact("hub", "to", leaf) for leaf in "abc"])
    assert (found["degree"]["hub"], found["betweenness"]["hub"]) == (3, 1)
    assert found["pagerank"]["hub"] == pytest.approx((1 + 3 * 0.85) / (4 * 1.85), abs=1e-4)


GRAPH = [
    make_fact("Ann", "spouse", "Bob"),
    make_fact("Ann", "born in", "Rome"),
    make_fact("Bob", "born in", "Oslo"),
    *(make_fact(f"A{number}", "born in", "Oslo") for number in range(99)),
]


def test_the_store_supplies_routes_and_entities_of_a_kind():
    store = MemoryStore(GRAPH)
    assert routes_to(store, ["Ann"], "OSLO") == [(GRAPH[0], GRAPH[2])]
    assert routes_to(store, ["Ann"], "Atlantis") == []
    assert next(same_kind(GRAPH[1], "Rome", facts_near(store, ["Ann"]))).label == "Oslo"


def test_repair_adds_the_missing_hop_and_removes_the_distractor():
    def answer(context):
        return "Rome" if 1 in context else "Oslo" if GRAPH[2] in context else "unknown"

    game = scripted_game(GRAPH[:2], answer)
    heuristic = SearchHeuristic(GRAPH[:2], "Where was the spouse of Ann born?", ["Ann"], [1, 1])
    routes = routes_to(MemoryStore(GRAPH), ["Ann"], "Oslo")
    repair = find_repair(game, edge_units(GRAPH[:2]), heuristic, "Oslo", routes)
    assert (repair.removed, repair.added, repair.search.exact) == ([1], [GRAPH[2]], True)


def test_repair_is_as_small_as_brute_force_finds():
    for seed in range(40):
        table = random_table(seed)
        evidence, stored = table.facts[:4], table.facts[4:]

        def answer(context, table=table):
            return table.answer_to(
                i if isinstance(i, int) else table.facts.index(i) for i in context
            )

        heuristic = SearchHeuristic(evidence, table.question, table.topic, [0] * 4)
        game = scripted_game(evidence, answer)
        repair = find_repair(game, edge_units(evidence), heuristic, "n1", [tuple(stored)])
        fixes = [s for s in subsets(6) if table.answer_to(s ^ {0, 1, 2, 3}) == "n1"]
        assert repair.search.exact
        assert repair.search.best in fixes if fixes else repair.search.best is None
        assert len(repair.removed) + len(repair.added) == min(map(len, fixes), default=0)
