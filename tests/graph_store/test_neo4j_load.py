"""Loading into Neo4j, the stored layout, and what a user is told when the server fails."""

import logging
import socket
import traceback
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import pytest

from graph_store.errors import InputError, ServiceError
from graph_store.facts import Entity, Fact, Source, make_fact, make_passage
from graph_store.memory import MemoryStore
from graph_store.neo4j import connection, hubs, load_into, loading, open_neo4j
from graph_store.store import Step

pytestmark = pytest.mark.service
ADA = Entity("Q7259", "Ada Lovelace", ("Ada Byron",), "Person")
CITED = (Source("ada.md", "line 3", "She was born in London."), Source("ada.md"))
SAVED = [
    Fact("f1", ADA.label, "born in", "London", ADA.id, "P19", "Q84", "", sources=CITED),
    Fact("f2", "Ada", "born", "1815", ADA.id, "born", '"1815"', "Born in 1815.", "literal"),
]
SAVED[0] = replace(SAVED[0], text=make_fact(ADA.label, "born in", "London").text)
CHAIN = MemoryStore([make_fact(f"n{n}", "next", f"n{n + 1}") for n in range(25)], name="chain.tsv")


def dump(database):
    nodes = database.run("MATCH (n) RETURN labels(n), properties(n) ORDER BY n.key, n.first")
    return nodes + database.run(
        "MATCH (a)-[r]->(b) RETURN a.key, type(r), properties(r), b.key ORDER BY r.id, b.first"
    )


def by_id(store):
    return sorted(store.facts(), key=lambda fact: fact.id)


def test_layout_1_is_still_read_and_is_what_is_written(neo4j_db, monkeypatch):
    monkeypatch.setattr(hubs, "HUB_DEGREE", 1)
    neo4j_db.run_script((Path(__file__).parent / "fixtures" / "neo4j_layout_1.cypher").read_text())
    with closing(open_neo4j(neo4j_db.uri)) as store:
        assert by_id(store) == SAVED
        assert store.find(["ada byron"]) == {"ada byron": [ADA]}
        steps = [branch.step for branch in store.branches([ADA.id])[ADA.id]]
        assert list(store.follow(steps, 5).values()) == [[SAVED[1]], [SAVED[0]]]
        assert store.search("byron", 5) == [ADA]
    saved = dump(neo4j_db)
    neo4j_db.run("MATCH (n) DETACH DELETE n")
    assert load_into(MemoryStore(SAVED, [ADA]), neo4j_db.uri) == 2
    assert dump(neo4j_db) == saved


def test_hubs_answer_from_summaries_while_those_hold(neo4j_db, monkeypatch):
    monkeypatch.setattr(hubs, "HUB_DEGREE", 5)
    monkeypatch.setattr(hubs, "FIRST_KEPT", 4)
    facts = [make_fact(f"m{9 - n}", "in", "hub", subject_id=f"id{n}") for n in range(9)]
    facts += [make_fact("hub", "in", "hub"), make_fact("hub", "founded", "1901", kind="literal")]

    def assert_walks_as(expected):
        memory = MemoryStore(expected)
        with closing(open_neo4j(neo4j_db.uri)) as store:
            assert store.branches(["hub", "id1"]) == memory.branches(["hub", "id1"])
            steps = [branch.step for branch in memory.branches(["hub"])["hub"]]
            for limit in (2, 4, 6):
                assert store.follow(steps, limit) == memory.follow(steps, limit)

    for part in (facts[:7], facts[7:]):
        load_into(MemoryStore(part), neo4j_db.uri)
    sizes = neo4j_db.run("MATCH (s:KGStep) RETURN s.size AS size ORDER BY size")
    assert [row["size"] for row in sizes] == [1, 1, 10]
    assert_walks_as(facts)
    neo4j_db.run("MATCH (n {label: 'm1'}) DETACH DELETE n")
    assert_walks_as(facts[:8] + facts[9:])


def test_a_newer_layout_is_neither_read_nor_written(neo4j_db):
    neo4j_db.run("CREATE (:KGLayout {key: 'layout', version: 2})")
    for use in (open_neo4j, lambda uri: load_into(CHAIN, uri)):
        with pytest.raises(InputError, match=r"layout 2.*Upgrade"):
            use(neo4j_db.uri)
    assert len(dump(neo4j_db)) == 1


def test_loads_merge_and_leave_the_users_nodes_alone(neo4j_db):
    neo4j_db.run("CREATE (:Person {name: 'Bo', born: 1990})")
    long_name = "é" * 9000
    passage = replace(make_passage("Ada wrote.", sources=CITED), mentions=(ADA,))
    first = [make_fact("Bo", "knows", long_name, sources=[Source("a.md")]), passage]
    second = [replace(first[0], sources=(Source("b.md"),))]
    for facts in (first, second, first):
        load_into(MemoryStore(facts), neo4j_db.uri)
    with closing(open_neo4j(neo4j_db.uri)) as store:
        loaded = [fact for fact in by_id(store) if fact.predicate != "born"]
        assert loaded == by_id(MemoryStore(first + second))
        assert store.stats().relations == {"born": 1, "knows": 1, "passage": 1}
        assert [entity.kind for entity in store.find(["bo"])["bo"]] == [None, "Person"]
        assert store.find(["e" * 9000, "e" * 8000]) == {"e" * 9000: [Entity(long_name, long_name)]}


def test_a_server_that_dies_mid_run_and_a_load_run_again(own_neo4j, neo4j_db, monkeypatch):
    monkeypatch.setenv("NEO4J_USERNAME", "neo4j")
    monkeypatch.setenv("NEO4J_PASSWORD", own_neo4j.password)
    monkeypatch.setattr(loading, "BATCH", 10)
    monkeypatch.setattr(connection, "RETRY_SECONDS", 0)
    uri = own_neo4j.uri
    load_into(MemoryStore([next(CHAIN.facts())]), uri)
    with closing(open_neo4j(uri)) as store:
        try:
            with pytest.raises(ServiceError, match="Lost the connection to Neo4j at bolt://"):
                load_into(CHAIN, uri, progress=lambda done: own_neo4j.kill())
            with pytest.raises(ServiceError, match="Lost the connection"):
                store.follow([Step("n0", "next", True)], 1)
        finally:
            own_neo4j.start()
    with closing(open_neo4j(uri)) as store:
        assert store.stats().facts == 10
        assert "chain.tsv did not finish" in store.notices[0]
    reported = []
    assert load_into(CHAIN, uri, progress=reported.append) == 25
    assert reported == [10, 20, 25]
    with closing(open_neo4j(uri)) as store:
        assert (by_id(store), store.stats().entities, store.notices) == (by_id(CHAIN), 26, [])


def test_a_wrong_password_is_named_and_never_shown(neo4j_db, monkeypatch, caplog):
    caplog.set_level(logging.DEBUG)
    embedded = neo4j_db.uri.replace("://", "://neo4j:s3cret-word@")
    monkeypatch.setenv("NEO4J_PASSWORD", "s3cret-word")
    for uri in (neo4j_db.uri, embedded):
        with pytest.raises(InputError, match=r"refused the user name or password") as caught:
            open_neo4j(uri)
        assert "s3cret" not in "".join(traceback.format_exception(caught.value)) + caplog.text
    monkeypatch.delenv("NEO4J_PASSWORD")
    with pytest.raises(InputError, match=r"needs a password.*NEO4J_PASSWORD"):
        open_neo4j(neo4j_db.uri)


def test_an_empty_or_missing_database(neo4j_db):
    with pytest.raises(InputError, match=r"is empty.*graph load"):
        open_neo4j(neo4j_db.uri)
    with pytest.raises(InputError, match="no database 'absent'"):
        open_neo4j(neo4j_db.uri, database="absent")


def test_nothing_listening():
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{reserved.getsockname()[1]}"
        with pytest.raises(ServiceError, match=f"Cannot reach Neo4j at neo4j://{address}"):
            open_neo4j(f"neo4j://ann:word@{address}")
        with pytest.raises(InputError, match="not a Neo4j address"):
            open_neo4j(f"bolt+x://{address}")


def test_reads_cannot_write_or_run_for_ever(neo4j_db, monkeypatch):
    with closing(connection.Connection(neo4j_db.uri, None)) as link:
        with pytest.raises(ServiceError, match="read access mode"):
            link.read("CREATE ()")
        monkeypatch.setattr(connection, "READ_SECONDS", 0.1)
        with pytest.raises(ServiceError, match="time limit"):
            link.read("UNWIND range(1, 99999) AS a UNWIND range(1, 99999) AS b RETURN sum(a % b)")
