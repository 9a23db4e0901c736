from dataclasses import replace

from hypothesis import given, settings
from hypothesis import strategies as st

from graph_store.facts import Entity, Source, make_fact, make_passage
from graph_store.memory import MemoryStore, Triple
from graph_store.overlay import Overlay
from graph_store.store import Branch, GraphStats, Step

NODES = list("abcd")
FACTS = st.builds(make_fact, st.sampled_from(NODES), st.sampled_from("pq"), st.sampled_from(NODES))
STEPS = [Step(n, p, outgoing) for n in NODES for p in "pq" for outgoing in (True, False)]


def test_a_triple_is_the_same_fact_as_its_labels_and_repeats_merge_sources():
    store = MemoryStore(Triple("a", "p", "b", "kb.tsv", line) for line in (1, 7, 1))
    sources = [Source("kb.tsv", "line 1"), Source("kb.tsv", "line 7")]
    assert list(store.facts()) == [make_fact("a", "p", "b", sources=sources)]
    assert store.stats() == GraphStats(1, 2, {"p": 1}, 1)


def test_facts_merge_by_id_so_that_other_wordings_stay_apart():
    store = MemoryStore(
        [
            make_fact("a", "p", "b", sources=[Source("x")]),
            make_fact("a", "p", "b", sources=[Source("y")]),
            make_fact("a", "p", "b", text="In other words."),
        ]
    )
    assert [fact.sources for fact in store.facts()] == [(Source("x"), Source("y")), ()]


def test_values_and_descriptions_are_reached_but_are_no_entities():
    year = make_fact("Ada", "born", "1815", kind="literal")
    about = make_fact("Ada", "description", "A mathematician.", kind="description")
    store = MemoryStore([year, about, year])
    steps = [branch.step for branch in store.branches(["Ada"])["Ada"]]
    assert list(store.follow(steps, 5).values()) == [[year], [about]]
    assert store.find(["1815", "a mathematician"]) == {}
    assert (store.stats().facts, store.stats().entities) == (2, 1)


def test_a_passage_is_one_fact_reached_from_each_entity_it_names():
    passage = make_passage("Ada met Bo.", sources=[Source("diary")])
    passage = replace(passage, mentions=(Entity("Ada", "Ada"), Entity("Bo", "Bo")))
    store = MemoryStore([passage])
    steps = [Step(name, "passage", True) for name in ("Ada", "Bo")]
    assert list(store.follow(steps, 1).values()) == [[passage], [passage]]
    assert list(store.facts()) == [passage]


def test_names_fold_and_namesakes_stay_apart():
    paris = [Entity("1", "Paris", ("Lutèce",)), Entity("2", "PARIS")]
    store = MemoryStore([], paris)
    assert store.find(["paris", "lutece", ""]) == {"paris": paris[::-1], "lutece": paris[:1]}


def test_search_ranks_rare_words_first_then_short_names():
    names = ["king john", "king of spain", "king lear", "the tragedy of lear", "queen"]
    store = MemoryStore([], [Entity(name, name) for name in names])
    found = [entity.id for entity in store.search("Lear, the King", 4)]
    assert found == ["the tragedy of lear", "king lear", "king john", "king of spain"]
    assert store.search("kin", 4) == []


def test_a_loop_is_a_step_each_way():
    assert MemoryStore([Triple("a", "p", "a")]).branches(["a"])["a"] == [
        Branch(Step("a", "p", True), "p", 1),
        Branch(Step("a", "p", False), "p", 1),
    ]


@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.lists(FACTS, max_size=20), st.lists(FACTS), st.lists(FACTS), st.integers(1, 3))
def test_an_overlay_equals_the_edited_graph_and_leaves_its_base_alone(facts, gone, added, limit):
    base = MemoryStore(facts)
    overlay = Overlay(base, [fact.id for fact in gone], added)
    edited = MemoryStore([fact for fact in facts if fact not in gone] + added)
    assert overlay.follow(STEPS, limit) == edited.follow(STEPS, limit)
    assert overlay.branches(NODES) == edited.branches(NODES)
    assert overlay.stats().relations == edited.stats().relations
    assert overlay.find(NODES) == MemoryStore(facts + added).find(NODES)
    assert set(overlay.facts()) == set(edited.facts())
    assert set(base.facts()) == set(facts)


def test_an_overlay_finds_new_entities_by_their_words():
    overlay = Overlay(
        MemoryStore([Triple("Red River", "in", "Texas")]), added=[make_fact("Red Sea", "is", "wet")]
    )
    assert [entity.label for entity in overlay.search("red sea", 2)] == ["Red Sea", "Red River"]
