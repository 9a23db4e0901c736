import json
import random
import time
from collections import Counter

import pytest

from benchmarks.retrieval import SETS, TUNED_ON, graph_at, is_found
from graph_store.errors import InputError
from graph_store.facts import make_fact
from graph_store.memory import MemoryStore, Triple
from graph_store.opening import open_graph
from kg_explain.retrieval.retriever import GraphRetriever

pytestmark = pytest.mark.model
TWO_HOPS = "Where was the director of Eraserhead born?"


@pytest.fixture
def retrieve(demo_graph, encoder):
    return lambda question, store=demo_graph, top_k=20: GraphRetriever(
        store, encoder, top_k
    ).retrieve(question)


def best_path(retrieval):
    return [retrieval.facts[index].object for index in retrieval.paths[0].facts]


class Counting:
    """A store that counts its calls and the facts that it hands over."""

    def __init__(self, store):
        self.store, self.counts = store, Counter()

    def __getattr__(self, name):
        self.counts[name] += 1
        return getattr(self.store, name)

    def follow(self, steps, limit):
        found = self.store.follow(steps, limit)
        self.counts.update(follow=1, fetched=sum(map(len, found.values())))
        return found


@pytest.mark.parametrize(
    ("question", "objects"),
    [
        ("Who wrote Emma?", ["Jane Austen"]),
        (TWO_HOPS, ["David Lynch", "Missoula"]),
        ("Which river runs through the capital of Poland?", ["Warsaw", "Vistula"]),
        ("Where was Marie Curie's husband born?", ["Pierre Curie", "Paris"]),
        (
            "In which country is the place of birth of the author of The Trial?",
            ["Franz Kafka", "Prague", "Czechia"],
        ),
    ],
)
def test_the_best_path_has_the_hops_that_were_asked_for(retrieve, question, objects):
    assert best_path(retrieve(question)) == objects


@pytest.mark.parametrize("top_k", [1, 2, 7, 20])
def test_facts_come_best_first_in_whole_chains(retrieve, top_k):
    found = retrieve(TWO_HOPS, top_k=top_k)
    assert min(top_k, 15) <= len(found.facts) <= top_k, "the neighbourhood is small"
    assert len({fact.id for fact in found.facts}) == len(found.facts)
    relevance = [fact.relevance for fact in found.facts]
    assert relevance == sorted(relevance, reverse=True)
    reached = {"Eraserhead"}
    for index, fact in enumerate(found.facts):
        assert fact.relevance == max(path.score for path in found.paths if index in path.facts)
        assert fact.sources[0].passage
        assert reached & fact.nodes.keys(), "cutting the tail here would strand a fact"
        reached |= fact.nodes.keys()


def test_neither_ids_nor_the_order_of_rows_matter(retrieve, demo_graph):
    facts = list(demo_graph.facts())
    random.Random(0).shuffle(facts)

    def code(label):
        return label[::-1].encode().hex()

    recoded = MemoryStore(
        make_fact(
            f.subject,
            f.predicate,
            f.object,
            subject_id=code(f.subject),
            predicate_id=code(f.predicate),
            object_id=code(f.object),
        )
        for f in facts
    )
    for question in (TWO_HOPS, "Which countries use the euro?", "Who is older, Jaws or Alien?"):
        ours, theirs = retrieve(question), retrieve(question, recoded)
        assert [f.text for f in ours.facts] == [f.text for f in theirs.facts]
        assert ours.paths == theirs.paths


def test_a_comparison_gets_facts_for_both_sides(retrieve):
    found = retrieve("Whose director was born first, Psycho or Alien?", top_k=10)
    assert [entity.label for entity in found.entities] == ["Psycho", "Alien"]
    assert {"1899", "1937"} <= {fact.object for fact in found.facts}


def test_what_two_names_share_is_found_among_many(retrieve):
    clubs = [
        Triple(who, "member of", f"{who} club {n}") for who in ("Ann", "Bo") for n in range(80)
    ]
    store = MemoryStore(
        [*clubs, *(Triple(who, "member of", "Zither Band") for who in ("Ann", "Bo"))]
    )
    found = retrieve("What are both Ann and Bo members of?", store, top_k=6)
    assert {f.subject for f in found.facts if f.object == "Zither Band"} == {"Ann", "Bo"}


def test_a_hub_costs_few_calls_and_few_facts(retrieve):
    crowd = (Triple(f"person {n}", "nationality", "Hubland") for n in range(30_000))
    chain = [Triple("Gulliver", "nationality", "Hubland"), Triple("Hubland", "capital", "Hub City")]
    store = Counting(MemoryStore([*crowd, *chain]))
    found = retrieve("What is the capital of Gulliver's country?", store)
    assert best_path(found) == ["Hubland", "Hub City"]
    assert store.counts.pop("fetched") < 100
    assert store.counts.total() <= 7


def test_values_and_descriptions_are_not_walked_through(retrieve):
    store = MemoryStore(
        [
            make_fact("Gulliver", "year of birth", "1950", kind="literal"),
            make_fact("Gulliver", "description", "Crusoe", kind="description"),
            make_fact("1950", "decade", "fifties"),
            make_fact("Crusoe", "year of birth", "1950", kind="literal"),
        ]
    )
    assert {f.subject for f in retrieve("When was Gulliver born?", store).facts} == {"Gulliver"}


def test_edges_with_only_prose_are_ranked_by_it(retrieve):
    said = {f"Guest {n}": f"Scrooge greeted Guest {n} at the fair." for n in range(90)}
    said["Fezziwig"] = "Fezziwig taught Scrooge to play the violin."
    store = MemoryStore(make_fact("Scrooge", "related to", o, text=t) for o, t in said.items())
    assert best_path(retrieve("Who was Scrooge's violin teacher?", store)) == ["Fezziwig"]


@pytest.mark.parametrize(
    ("question", "label"),
    [
        ("Who directed Blade Runer?", "Blade Runner"),
        ("who directed erasrehead", "Eraserhead"),
        ("Where was Einstein born?", "Albert Einstein"),
        ("what was the place of birth of spielberg", "Steven Spielberg"),
    ],
)
def test_a_misspelled_or_partial_name_is_guessed_and_reported(retrieve, question, label):
    found = retrieve(question)
    assert [entity.label for entity in found.entities] == [label]
    assert f'read as "{label}"' in found.notes[0]


@pytest.mark.parametrize(
    "question",
    ["", "asdf qwer zxcv", "Who directed Zzyzx Qwerty?", "How do I bake bread?"],
)
def test_a_question_about_something_else_gets_no_facts_and_a_note(retrieve, question):
    found = retrieve(question)
    assert (found.facts, found.entities, found.weak) == ((), (), True)
    assert found.notes[-1].endswith("so the graph may not hold the answer.")


def test_a_common_word_needs_the_rest_of_the_question(retrieve):
    store = open_graph([("Twister", "has tags", "weather"), ("Twister", "directed by", "de Bont")])
    tagged = retrieve("which films are tagged with the weather", store)
    assert (tagged.facts[0].object, tagged.notes) == ("weather", ())
    assert retrieve("what is the weather today", store).notes


def test_a_name_that_the_graph_lacks_is_reported(retrieve):
    assert retrieve("Did Zzyzx direct Jaws?").notes == ('No entity is named "Zzyzx".',)


@pytest.mark.parametrize(
    ("question", "label"),
    [
        ("where was holm born", "Ida Holm"),
        ("who directed holm", "Castle Holm"),
        ("What does Holm flow into?", "Holm Beck"),
    ],
)
def test_the_rest_of_the_question_chooses_among_partial_names(retrieve, question, label):
    store = open_graph(
        [
            ("Ida Holm", "place of birth", "Bergen"),
            ("Castle Holm", "director", "Ola Berg"),
            ("Holm Beck", "flows into", "Ouse"),
        ]
    )
    assert [entity.label for entity in retrieve(question, store).entities] == [label]


@pytest.mark.parametrize(
    ("question", "answer"),
    [
        ("Who designed C?", "Ritchie"),
        ("who designed c", "Ritchie"),
        ("Who designed C#?", "Hejlsberg"),
        ("who designed c++", "Stroustrup"),
        ("who designed 99 ?", "Sassi"),
    ],
)
def test_signs_and_numbers_are_names(retrieve, question, answer):
    designers = {"C": "Ritchie", "C#": "Hejlsberg", "C++": "Stroustrup", "99": "Sassi"}
    store = open_graph([(name, "designed by", who) for name, who in designers.items()])
    found = retrieve(question, store)
    assert ([fact.object for fact in found.facts], found.notes) == ([answer], ())


@pytest.mark.parametrize(("asked", "held"), [("C#", "C"), ("C", "C++")])
def test_a_name_is_not_guessed_to_be_one_with_another_sign(retrieve, asked, held):
    found = retrieve(f"Who designed {asked}?", open_graph([(held, "designed by", "Ann")]))
    assert found.facts == ()
    assert f'mentions "{asked}"' in found.notes[0]


@pytest.mark.parametrize("question", ["Jaws " * 200_000, "x" * 1_000_000], ids=["words", "word"])
def test_a_huge_question_is_refused_at_once(retrieve, question):
    started = time.process_time()
    with pytest.raises(InputError, match=r"1,000,000 characters\. Shorten it to 200 words"):
        retrieve(question)
    assert time.process_time() - started < 0.1


@pytest.mark.parametrize("name", SETS)
def test_recall_on_public_questions(retrieve, data, name):
    graph, file = SETS[name]
    lines = (data / file).read_text(encoding="utf-8").splitlines()[TUNED_ON - 12 : TUNED_ON]
    store = graph_at(data / graph)
    assert sum(is_found(q, retrieve(q["question"], store)) for q in map(json.loads, lines)) >= 11


def test_comparisons_and_loose_names_of_2wiki(retrieve, data):
    lines = (data / "2wiki/questions.jsonl").read_text(encoding="utf-8").splitlines()
    questions = [json.loads(line) for line in lines]
    store = open_graph([tuple(fact) for q in questions for fact in q["gold_facts"]])
    # One gold path is broken: its two facts spell the director differently.
    assert sum(is_found(q, retrieve(q["question"], store)) for q in questions) == len(lines) - 1


def test_the_start_of_a_path_that_does_not_fit_is_attributed(demo_graph, encoder):
    retriever = GraphRetriever(demo_graph, encoder, top_k=1)
    found = retriever.retrieve(TWO_HOPS)
    assert [fact.object for fact in found.facts] == ["David Lynch"]
    assert len(retriever.attribute(TWO_HOPS, found).facts) == 1


def test_a_hub_pads_the_prompt_only_when_the_question_asks_for_its_members(retrieve):
    store = MemoryStore(make_fact(f"Film {n}", "genre", "Drama") for n in range(100, 200))
    assert len(retrieve("What is the genre of Film 150?", store).facts) == 2
    assert len(retrieve("Which other films have the same genre as Film 150?", store).facts) > 10
