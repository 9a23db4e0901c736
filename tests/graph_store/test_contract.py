"""What every store promises, checked on the same graph in each."""

from contextlib import closing
from pathlib import Path

import pytest

import kg_explain
from graph_store.facts import Entity, Source, make_fact
from graph_store.memory import MemoryStore
from graph_store.neo4j import load_into, open_neo4j
from graph_store.overlay import Overlay
from graph_store.rdf import open_rdf, open_sparql
from graph_store.store import Branch, Step, Store
from tests.sparql_server import oxigraph

EX = "http://example.org/"
TYPE = "http://www.w3.org/1999/02/22-rdf-syntax-ns#type"
COMMENT = "http://www.w3.org/2000/01/rdf-schema#comment"
DVORAK = "Anton%C3%ADn_Dvo%C5%99%C3%A1k"
ODD = '`) OR * "x" \\u0022 <b>'
MOTTO = 'say "hi"\n\\u0022 }'
FILMS, PEOPLE = Source("films.md"), Source("people.md")
BIOGRAPHY = Source("lynch.txt", "line 4", "Lynch was born in Missoula, Montana.")
# Labels run against ids, so that ordering by the wrong one shows.
EXTRAS = {f"extra{n:03}": f"Extra {999 - n}" for n in range(130)}
LABELS = EXTRAS | {
    "missoula": "Missoula",
    "rocket": "Ronnie Rocket",
    "eraser": "Eraserhead",
    "dune1": "Dune",
    "dune2": "Dune",
    "denis": "Denis Villeneuve",
    "gentilly": "Bécancour, Québec",
    "odd": ODD,
    "Person": "Person",
    DVORAK: "Antonín Dvořák",
}
ENTITIES = {key: Entity(EX + key, label) for key, label in LABELS.items()} | {
    "lynch": Entity(EX + "lynch", "David Lynch", ("Judas Booth", "Дэвид Линч"), "Person")
}
RELATIONS = {
    "place of birth": EX + "birth",
    "release year": EX + "releaseYear",
    "type": TYPE,
    "comment": COMMENT,
}


def fact(subject, relation, far, *sources, value_id=None, kind="relation"):
    return make_fact(
        ENTITIES[subject].label,
        relation,
        far if value_id else ENTITIES[far].label,
        subject_id=EX + subject,
        predicate_id=RELATIONS.get(relation, EX + relation),
        object_id=value_id or EX + far,
        kind=kind,
        sources=sources,
    )


YEAR = '"1977"^^<http://www.w3.org/2001/XMLSchema#integer>'
ABOUT = "An American film maker."
FACTS = [
    fact("rocket", "director", "lynch", FILMS),
    fact("lynch", "place of birth", "missoula", BIOGRAPHY),
    fact("eraser", "director", "lynch", FILMS, PEOPLE),
    fact("dune1", "director", "lynch", FILMS),
    fact("eraser", "release year", "1977", FILMS, value_id=YEAR, kind="literal"),
    fact("odd", "cites", "odd", FILMS),
    fact("odd", "motto", MOTTO, FILMS, value_id=f'"{MOTTO}"@en-gb', kind="literal"),
    fact("dune2", "director", "denis", FILMS),
    fact("dune2", "music", DVORAK, FILMS),
    fact("lynch", "type", "Person", PEOPLE),
    fact("lynch", "comment", ABOUT, PEOPLE, value_id=f'"{ABOUT}"', kind="description"),
    fact("denis", "place of birth", "gentilly", PEOPLE),
    *(fact(key, "cast", "dune2", FILMS) for key in EXTRAS),
]
TRIG = (Path(__file__).parent / "fixtures" / "films.trig").read_text("utf-8") + "".join(
    f':{key} rdfs:label "{label}", "A {key}"@de . :films {{ :{key} :cast :dune2 }}\n'
    for key, label in EXTRAS.items()
)
ENTITIES |= {key: Entity(EX + key, label, (f"A {key}",)) for key, label in EXTRAS.items()}
MEMORY = MemoryStore(FACTS, ENTITIES.values())
service = pytest.mark.service


@pytest.fixture(
    scope="module",
    params=[
        "memory",
        "rdf",
        "overlay",
        pytest.param("sparql", marks=service),
        pytest.param("neo4j", marks=service),
    ],
)
def store(request, tmp_path_factory):
    if request.param == "memory":
        yield MEMORY
    elif request.param == "rdf":
        path = tmp_path_factory.mktemp("contract") / "films.trig"
        path.write_text(TRIG, "utf-8")
        yield open_rdf(path)
    elif request.param == "overlay":
        false = [fact("lynch", "place of birth", "gentilly"), fact("dune2", "remakes", "dune1")]
        base = MemoryStore([*false, *FACTS[2:]], ENTITIES.values())
        yield Overlay(base, {wrong.id for wrong in false}, FACTS[:2])
    elif request.param == "sparql":
        with oxigraph(TRIG) as url:
            yield open_sparql(url)
    else:
        database = request.getfixturevalue("neo4j_server")
        database.wipe()
        load_into(MEMORY, database.uri_with_credentials)
        with closing(open_neo4j(database.uri_with_credentials)) as opened:
            yield opened


def test_is_a_store(store):
    assert isinstance(store, Store)


def test_holds_every_fact_with_its_id_and_sources(store):
    assert sorted(store.facts(), key=lambda f: f.id) == sorted(FACTS, key=lambda f: f.id)


def test_finds_entities_by_folded_label_or_alias(store):
    expected = {
        "david lynch": ["lynch"],
        "judas booth": ["lynch"],
        "дэвид линч": ["lynch"],
        "becancour quebec": ["gentilly"],
        "antonin dvorak": [DVORAK],
        "dune": ["dune1", "dune2"],
        "or x u0022 b": ["odd"],
    }
    misses = ["david", "lynch david", "1977", "place of birth", "films md", ""]
    assert store.find([*expected, *misses]) == {
        name: [ENTITIES[key] for key in keys] for name, keys in expected.items()
    }


def test_finds_a_name_among_thousands_asked_for(store):
    typos = [
        f"{'missoula'[:at]}{c}{'missoula'[at + 1 :]}"
        for at in range(8)
        for c in "abcdefghijklmnopqrstuvwxyz"
    ]
    words = [f"word{n}" for n in range(40)]
    words[30:30] = ["antonin", "dvorak"]
    grams = [" ".join(words[at : at + size]) for at in range(42) for size in range(1, 17)]
    assert set(store.find(typos + grams)) == {"missoula", "antonin dvorak"}


def test_search_puts_rare_words_first(store):
    assert store.search("an extra for Villeneuve", 3)[0] == ENTITIES["denis"]
    assert len(store.search("extra", 3)) == 3
    assert store.search("DVORAK", 3) == [ENTITIES[DVORAK]]
    assert store.search("booth~ AND (", 3) == [ENTITIES["lynch"]]
    assert store.search("zebra", 3) == store.search("?*", 3) == []


def test_entities_leaves_out_unknown_ids_and_values(store):
    asked = [EX + "lynch", EX + "nobody", "> } no IRI", YEAR, EX + "birth"]
    assert store.entities(asked) == {EX + "lynch": ENTITIES["lynch"]}


def test_branches_are_counted_and_ordered_by_label(store):
    lynch, odd = EX + "lynch", EX + "odd"
    assert store.branches([lynch, odd, lynch, "unknown"]) == {
        lynch: [
            Branch(Step(lynch, COMMENT, True), "comment", 1),
            Branch(Step(lynch, EX + "director", False), "director", 3),
            Branch(Step(lynch, EX + "birth", True), "place of birth", 1),
            Branch(Step(lynch, TYPE, True), "type", 1),
        ],
        odd: [
            Branch(Step(odd, EX + "cites", True), "cites", 1),
            Branch(Step(odd, EX + "cites", False), "cites", 1),
            Branch(Step(odd, EX + "motto", True), "motto", 1),
        ],
        "unknown": [],
    }


def test_follow_gives_the_first_facts_by_the_far_label(store):
    expected = {
        Step(EX + "lynch", EX + "director", False): [FACTS[3], FACTS[2]],
        Step(EX + "lynch", EX + "birth", True): [FACTS[1]],
        Step(EX + "dune2", EX + "cast", False): [FACTS[-1], FACTS[-2]],
        Step(EX + "eraser", EX + "releaseYear", True): [FACTS[4]],
        Step(EX + "odd", EX + "cites", False): [FACTS[5]],
        Step(EX + "odd", EX + "motto", True): [FACTS[6]],
        Step(EX + "lynch", EX + "director", True): [],
        Step("unknown", "> `unknown", True): [],
    }
    assert store.follow(list(expected), 2) == expected


def test_every_branch_leads_to_as_many_facts_as_it_says(store):
    branches = store.branches([entity.id for entity in ENTITIES.values()])
    sizes = {branch.step: branch.size for own in branches.values() for branch in own}
    assert {step: len(facts) for step, facts in store.follow(list(sizes), 999).items()} == sizes
    assert sum(sizes.values()) == 2 * len(FACTS) - 3


def test_empty_batches(store):
    assert store.find([]) == store.entities([]) == store.branches([]) == store.follow([], 5) == {}


def test_stats(store):
    stats = store.stats()
    assert (stats.facts, stats.entities) == (142, 141)
    assert stats.documents in (3, None)
    assert list(stats.relations.items())[:4] == [
        ("cast", 130),
        ("cites", 1),
        ("comment", 1),
        ("director", 4),
    ]


def birthplace_of_director(question, facts):
    directors = {f.object for f in facts if f.predicate == "director" and f.subject in question}
    places = (f.object for f in facts if f.predicate == "place of birth" and f.subject in directors)
    return next(places, "unknown")


@pytest.mark.model
def test_the_same_graph_gives_the_same_explanation(store):
    def explained(graph):
        question = "Where was the director of Ronnie Rocket born?"
        document = kg_explain.explain(question, graph=graph, generator=birthplace_of_director)
        return {
            key: value for key, value in document.to_dict().items() if key not in ("setup", "cost")
        }

    document = explained(store)
    assert (document["answer"], document["verdict"]) == ("Missoula", "grounded")
    assert document == explained(MEMORY)
