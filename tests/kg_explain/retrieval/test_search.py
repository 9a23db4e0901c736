"""Questions whose names are not enough, and the index that serves them."""

import json
import stat
from contextlib import closing

import pytest

import kg_explain
from benchmarks.natural_questions import QUESTIONS, has_evidence
from benchmarks.retrieval import graph_at
from graph_store.facts import make_fact, make_passage
from graph_store.memory import MemoryStore, Triple
from graph_store.neo4j import load_into, open_neo4j
from graph_store.overlay import Overlay
from kg_explain.retrieval import text_index
from kg_explain.retrieval.retriever import GraphRetriever
from kg_explain.retrieval.text_index import MOST_EMBEDDED, index_folder

pytestmark = pytest.mark.model
SAID = {
    "OLA BERG": "Ola Berg is a quiet officer who mentors the recruits.",
    "OFFICER": "Officer is the rank of every member of the unit.",
    "ATTACK AT THE GATE": "A drone attacks the unit and is disabled by Ola Berg.",
    "ALIEN TECHNOLOGY": "The alien technology came from a crash site.",
}
PROSE = [
    make_fact(s, "description", text, text=text, kind="description") for s, text in SAID.items()
]
DRONE = "Who disabled the drone?"
INDEXING = "Indexing the graph's words"
VECTOR_INDEX = (
    "VECTOR INDEX own FOR (n:Thing) ON n.embedding OPTIONS {indexConfig: {`vector.dimensions`: %d}}"
)


@pytest.fixture
def retrieve(encoder):
    """Retrieve as a new process would, and collect the stages that are reported."""

    def run(question, store=None, top_k=20):
        text_index._open.clear()
        run.stages = []
        store = store or MemoryStore(PROSE)
        return GraphRetriever(store, encoder, top_k, progress=run.stages.append).retrieve(question)

    return run


@pytest.mark.parametrize(
    ("question", "subject"),
    [
        (DRONE, "ATTACK AT THE GATE"),
        ("where are the extraterrestrial gadgets from", "ALIEN TECHNOLOGY"),
    ],
)
def test_facts_are_found_by_their_words_or_their_meaning(retrieve, question, subject):
    found = retrieve(question, top_k=1)
    assert ([fact.subject for fact in found.facts], found.weak) == ([subject], False)


def test_a_title_is_borne_out_by_a_description(retrieve):
    found = retrieve("Who is Officer Berg?")
    assert [entity.label for entity in found.entities] == ["OLA BERG"]
    assert found.facts[0].text == SAID["OLA BERG"]


def test_a_question_about_the_whole_gets_the_main_entities(retrieve):
    cast = [make_fact("OLA BERG", "knows", f"Recruit {n}") for n in range(30)]
    found = retrieve("What are the main themes?", MemoryStore([*PROSE, *cast]), top_k=2)
    assert SAID["OLA BERG"] in [fact.text for fact in found.facts]
    assert found.weak


def test_what_is_not_said_of_a_known_entity_is_doubted(retrieve):
    found = retrieve("What is Ola Berg's shoe size?")
    assert found.weak
    assert found.notes[-1].endswith("so the graph may not hold the answer.")


def test_the_walk_goes_on_from_what_the_search_found(retrieve, demo_graph):
    plot = "A giant shark terrorises a beach town."
    about = make_fact("Jaws", "description", plot, text=plot, kind="description")
    store = MemoryStore([*demo_graph.facts(), about])
    found = retrieve("Where was the director of the one about a giant shark born?", store)
    paths = [[found.facts[at].object for at in path.facts] for path in found.paths]
    assert [plot, "Steven Spielberg", "Cincinnati"] in paths
    relevance = [fact.relevance for fact in found.facts]
    assert relevance == sorted(relevance, reverse=True)


def test_the_walk_goes_on_to_an_entity_that_a_description_names(retrieve):
    question = "What is the rank of whoever disabled the drone?"
    found = retrieve(question, top_k=3)
    paths = [[found.facts[at].subject for at in path.facts] for path in found.paths]
    assert ["ATTACK AT THE GATE", "OLA BERG"] in paths


def test_a_passage_that_names_nothing_is_found(retrieve):
    passage = make_passage("The canteen closes at nine.")
    found = retrieve("When does the canteen close?", MemoryStore([*PROSE, passage]))
    assert found.facts[0].text == passage.text


def test_found_facts_are_attributed_to_the_words_that_found_them(encoder):
    retriever = GraphRetriever(MemoryStore(PROSE), encoder, top_k=1)
    shares = retriever.attribute(DRONE, retriever.retrieve(DRONE))
    assert max(shares.facts[0].words, key=lambda word: word.value).text == "drone"


def test_names_that_are_enough_build_no_index(retrieve, demo_graph):
    assert retrieve("Who directed Jaws?", demo_graph).facts
    assert (retrieve.stages, index_folder().exists()) == ([], False)


def test_the_index_is_built_once_and_again_when_damaged_or_stale(retrieve):
    first = retrieve(DRONE)
    assert retrieve.stages[1:] == [INDEXING, "Embedding the graph's facts (0 of 4)"]
    assert stat.S_IMODE(index_folder().stat().st_mode) == 0o700
    assert (retrieve(DRONE), INDEXING in retrieve.stages) == (first, False)
    (file,) = index_folder().iterdir()
    file.write_bytes(file.read_bytes()[:5000])
    assert (retrieve(DRONE), INDEXING in retrieve.stages) == (first, True)
    news = make_fact("Ida Holm", "shot down", "the second drone")
    assert retrieve("who shot it down", MemoryStore([*PROSE, news])).facts[0].id == news.id
    assert list(index_folder().iterdir()) == [file]


def test_an_index_that_cannot_be_saved_still_serves(retrieve):
    index_folder().write_text("in the way")
    found = retrieve(DRONE)
    assert found.facts[0].subject == "ATTACK AT THE GATE"
    assert "Set KG_EXPLAIN_CACHE" in found.notes[0]


def test_an_edited_graph_is_searched_with_the_index_of_the_whole(retrieve):
    store = MemoryStore(PROSE)
    truth = retrieve(DRONE, store).facts[0]
    rival = make_passage("The drone was disabled by a falling tree.")
    found = retrieve(DRONE, Overlay(store, [truth.id], [rival]))
    assert found.facts[0].id == rival.id
    assert truth.id not in [fact.id for fact in found.facts]
    assert INDEXING not in retrieve.stages


def test_a_large_graph_is_searched_by_words_and_says_so(retrieve):
    crowd = (Triple(f"P{n}", "knows", f"P{n + 1}") for n in range(MOST_EMBEDDED))
    found = retrieve(DRONE, MemoryStore([*crowd, *PROSE]))
    assert (found.facts[0].subject, found.cuts) == ("ATTACK AT THE GATE", {"search"})
    assert retrieve.stages[1:] == [INDEXING]


def test_a_question_with_no_answer_is_still_explained(demo_graph):
    found = kg_explain.explain(
        "Who directed Zzyzx?", graph=demo_graph, generator=lambda question, facts: "I don't know."
    )
    assert (found.verdict, found.evidence) == ("abstained", [])
    assert found.notes[0] == (
        'No fact was found that mentions "Zzyzx", so the graph may not hold the answer.'
    )


def test_natural_questions_on_a_public_sample(encoder, data):
    lines = map(json.loads, QUESTIONS.read_text(encoding="utf-8").splitlines())
    asked = [q for q in lines if q["graph"] == "graphrag/dulce" and not q["set_aside"]][:4]
    retriever = GraphRetriever(graph_at(data / "graphrag/dulce"), encoder)
    assert all(has_evidence(q, retriever.retrieve(q["question"])) for q in asked)


@pytest.mark.service
class TestNeo4j:
    @pytest.fixture
    def database(self, neo4j_db, encoder):
        vectors = encoder.embed_passages(list(SAID.values())).tolist()
        rows = [[*pair, vector] for pair, vector in zip(SAID.items(), vectors, strict=True)]
        neo4j_db.run(
            "UNWIND $rows AS row "
            "CREATE (:Thing {name: row[0], description: row[1], embedding: row[2]})",
            rows=rows,
        )
        neo4j_db.run(
            "MATCH (a {name: 'OLA BERG'}), (b {name: 'ATTACK AT THE GATE'}) "
            "CREATE (a)-[:STOPPED {description: 'Ola Berg disabled the drone with a jammer.'}]->(b)"
        )
        return neo4j_db

    @pytest.mark.parametrize(
        ("index", "serves"),
        [
            ("FULLTEXT INDEX own FOR (n:Thing) ON EACH [n.name, n.description]", True),
            ("FULLTEXT INDEX own FOR ()-[r:STOPPED]-() ON EACH [r.description]", True),
            (VECTOR_INDEX % 384, True),
            (VECTOR_INDEX % 1536, False),
            ("FULLTEXT INDEX own FOR (n:Thing) ON EACH [n.name]", False),
        ],
    )
    def test_its_own_indexes_spare_us_building_one(self, retrieve, database, index, serves):
        database.run_script(f"CREATE {index};\nCALL db.awaitIndexes()")
        with closing(open_neo4j(database.uri, None, None)) as store:
            found = retrieve('Who "disabled* (the) drone~ AND?', store)
        assert "disabled" in found.facts[0].text
        assert index_folder().exists() != serves

    def test_a_chunk_stands_for_its_entities(self, database):
        database.run_script(
            "MATCH (n {name: 'OFFICER'}) SET n:__Entity__ "
            "CREATE (n)-[:FROM_CHUNK]->(:Chunk {text: 'Epaulettes show it.', index: 0});\n"
            "CREATE FULLTEXT INDEX own FOR (n:Chunk) ON EACH [n.text];\nCALL db.awaitIndexes()"
        )
        with closing(open_neo4j(database.uri, None, None)) as store:
            assert [e.label for e in store.search_text("epaulettes", [1.0], 5)] == ["OFFICER"]

    def test_a_loaded_graph_gives_what_its_file_gives(self, retrieve, neo4j_db):
        load_into(MemoryStore(PROSE), neo4j_db.uri)
        with closing(open_neo4j(neo4j_db.uri, None, None)) as store:
            assert retrieve(DRONE, store) == retrieve(DRONE)
