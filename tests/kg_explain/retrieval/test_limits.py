"""Long chains are followed as far as they are asked for, and every cut leaves a note."""

from itertools import islice

import pytest

from benchmarks.chains import GRAPH, chains, values_of
from benchmarks.retrieval import graph_at
from graph_store.errors import InputError
from graph_store.facts import make_fact
from graph_store.memory import MemoryStore, Triple
from kg_explain.retrieval.retriever import GraphRetriever

pytestmark = pytest.mark.model
CHAIN = MemoryStore(
    [
        Triple("Blue Hour", "performer", "The Larks"),
        Triple("The Larks", "manager", "Ida Holm"),
        Triple("Ida Holm", "country of citizenship", "Norway"),
        Triple("Norway", "official language", "Norwegian"),
        Triple("Norwegian", "writing system", "Latin"),
    ]
)
ENDS = ["The Larks", "Ida Holm", "Norway", "Norwegian", "Latin"]
FOUR = "the language of the country of the manager of the performer of Blue Hour"


@pytest.mark.parametrize(
    ("asked", "options", "length", "cuts"),
    [
        ("the country of the manager of the performer of Blue Hour", {"hops": 3}, 3, set()),
        (FOUR, {}, 4, set()),
        (FOUR, {"hops": 9}, 4, set()),
        (FOUR, {"hops": 3}, 3, {"hops"}),
        (FOUR, {"hops": 1}, 1, {"hops"}),
        (f"the writing system of {FOUR}", {}, 4, {"hops"}),
        (f"the writing system of {FOUR}", {"hops": 5}, 5, set()),
    ],
)
def test_hops_are_followed_as_asked_or_said_to_be_cut(encoder, asked, options, length, cuts):
    found = GraphRetriever(CHAIN, encoder, **options).retrieve(f"What is {asked}?")
    assert [fact.object for fact in found.facts] == ENDS[:length]
    assert found.paths[0].facts == tuple(range(length))
    assert found.cuts == cuts
    assert [f"cut at {length} hop" in note for note in found.notes] == [True] * len(cuts)


def test_no_hops_is_bad_input(encoder):
    with pytest.raises(InputError, match="Cannot follow 0 hops"):
        GraphRetriever(CHAIN, encoder, hops=0)


def test_namesakes_are_chosen_by_the_question_and_counted(encoder):
    parties = [
        make_fact("Green Party", "country", f"Land {n}", subject_id=f"Q{n}") for n in range(7)
    ]
    led = make_fact("Green Party", "chairperson", "Ida Holm", subject_id="Q9")
    found = GraphRetriever(MemoryStore([*parties, led]), encoder).retrieve(
        "Who chairs the Green Party?"
    )
    assert found.facts[0].object == "Ida Holm"
    assert found.cuts == {"namesakes"}
    assert found.notes == (
        '8 entities are called "Green Party", and only 5 of them were followed.',
    )


@pytest.mark.parametrize(("size", "cuts"), [(20, set()), (1500, {"hubs"})])
def test_a_list_that_is_cut_says_how_long_it_is(encoder, size, cuts):
    store = MemoryStore(Triple(f"Person {n}", "member of", "Grand Union") for n in range(size))
    found = GraphRetriever(store, encoder).retrieve("Who is a member of Grand Union?")
    assert (len(found.facts), found.cuts) == (20, cuts)
    told = 'only 20 of the 1,500 "member of" facts of "Grand Union"'
    assert [told in note for note in found.notes] == [True] * len(cuts)


def test_relations_that_were_not_compared_are_counted(encoder):
    store = MemoryStore(Triple("Gulliver", f"voyage {n}", f"Isle {n}") for n in range(100))
    found = GraphRetriever(store, encoder).retrieve("Where did the voyages of Gulliver go?")
    assert found.cuts == {"relations"}
    assert found.notes[0].endswith("so 4 were skipped.")


def test_four_hops_through_a_dense_public_graph(encoder, data):
    store = graph_at(data / GRAPH)
    retriever = GraphRetriever(store, encoder)
    for chain in islice(chains(values_of(store), 4, tuning=True), 3):
        for question in chain.wordings().values():
            assert chain.is_among(retriever.retrieve(question).facts), question
