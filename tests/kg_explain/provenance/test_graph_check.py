"""`graph check` on files and on a real Neo4j, its fixes, and what audits say of a graph."""

import csv
import json

import pytest

import kg_explain
from graph_store.errors import InputError
from graph_store.facts import Entity, make_fact
from graph_store.memory import MemoryStore
from graph_store.writers.graph import write_graph
from kg_explain.answers.checkers.local.model import EntailmentModel
from tests.chat_server import ChatServer
from tests.command import run
from tests.kg_explain.provenance.builders import (
    DENIED,
    INVENTED,
    REVERSED,
    SOUND,
    TAKEOVER,
    agent_log,
    lightrag_folder,
    sourced,
)
from viz.graph_check import check_page

BIRTHS = [(f"Person {name}", "born in", "Ostby") for name in "ABCDEFGHIJKL"]
FAULTY = [SOUND, REVERSED, DENIED, INVENTED, sourced("PELLAM FOODS", "makes", "jam")]


def found(graph, **options):
    findings = kg_explain.check_graph(graph, **options)["findings"]
    return [(f["kind"], f["fix"], *(fact["object"] for fact in f["facts"])) for f in findings]


def follows_edges(question, facts):
    asked = [f for f in facts if f.subject in question and f.predicate.split()[0][:4] in question]
    return asked[0].object if asked else "I do not know."


def test_each_fault_is_found_and_the_sound_fact_is_not():
    assert found(FAULTY) == [
        ("against_source", "reverse", "Dorrow Group"),
        ("against_source", "remove", "marsh fever"),
        ("not_in_source", "remove", "Tarnwick Mills"),
        ("duplicate_entity", "merge"),
    ]


def test_a_limit_reads_the_likeliest_first_and_a_second_run_resumes(monkeypatch):
    report = kg_explain.check_graph(FAULTY, limit=1)
    assert report["counts"] == {"not_in_source": 1, "duplicate_entity": 1}
    assert [report["checked"][key] for key in ("read", "unchecked", "share")] == [1, 4, 0.2]
    monkeypatch.setattr(EntailmentModel, "judge", lambda *_: pytest.fail("The model was asked."))
    assert kg_explain.check_graph(FAULTY, limit=1) == report
    with pytest.raises(InputError, match="limit"):
        kg_explain.check_graph(FAULTY, limit=-1)


def test_a_chat_checker_reads_many_passages_at_once_but_each_only_for_its_own_facts():
    def reply(prompt):
        line = {"verdict": "supported", "facts": [1], "quotes": [prompt.split("[1] ")[1][:12]]}
        return "\n".join(json.dumps({"id": f"S{n}", **line}) for n in (1, 2, 3))

    with ChatServer(answer=reply) as server:
        checked = kg_explain.check_graph(FAULTY, checker="scripted", checker_url=server.url)[
            "checked"
        ]
    assert (len(server.requests), checked["read"], checked["undetermined"]) == (2, 4, 2)


@pytest.mark.parametrize(
    ("facts", "expected"),
    [
        ([("Person A", "born in", "Graz")], [("conflict", None, "Graz", "Ostby")]),
        ([("Person A", "born in", "Ostby, Norway")], []),
        ([("Person A", "born in", "Graz"), ("Person B", "born in", "Graz")], []),
        ([sourced("Person A", "born in", "Graz", valid_until="2001")], [("expired", None, "Graz")]),
        (
            [sourced("Nora", "year of birth", year, document=year) for year in ("1841", "1998")],
            [("merged_entity", None, "1841", "1998")],
        ),
    ],
)
def test_rival_values(facts, expected):
    assert found([*BIRTHS, *facts]) == expected


@pytest.mark.parametrize(
    ("other", "relation", "is_duplicate"),
    [
        (Entity("2", "ANN VIK"), "owns", True),
        (Entity("2", "A. Vik"), "owns", True),
        (Entity("2", "The Chief", ("Ann Vik",)), "owns", True),
        (Entity("2", "ANN VIK"), "born in", False),
        (Entity("2", "Ann Vik"), "owns", False),
        (Entity("2", "Ann Vik 2"), "owns", False),
        (Entity("2", "Bob Vik"), "owns", False),
    ],
)
def test_duplicates_and_namesakes(other, relation, is_duplicate):
    facts = [make_fact(*triple) for triple in (*BIRTHS, ("Ann Vik", "born in", "Ostby"))]
    facts.append(make_fact(other.label, relation, "Graz", subject_id=other.id))
    assert found(MemoryStore(facts, [other])) == [("duplicate_entity", "merge")] * is_duplicate


def test_planted_duplicates_are_told_from_namesakes_by_their_facts(data):
    from benchmarks.graph_check.codex import planted

    graph = planted(data, "tune", 0.25)
    findings = kg_explain.check_graph(graph.store)["findings"]
    pairs = {frozenset(entity["id"] for entity in finding["entities"]) for finding in findings}
    assert len(pairs & graph.duplicates.keys()) > 0.9 * max(len(pairs), len(graph.duplicates))


def test_a_deleted_chunk_is_a_finding_and_a_graph_with_no_chunks_is_not(tmp_path):
    assert found(lightrag_folder(tmp_path, with_chunks=False), limit=0) == []
    secret = "The Brisa launch is under the codename Kestrel."
    assert found(lightrag_folder(tmp_path), limit=0) == [("source_missing", "remove", secret)]


def test_cognee_has_no_bookkeeping_and_a_superseded_edge(tmp_path):
    def node(name, label, **more):
        own = {"name": name, "topological_rank": 0, **more}
        return {"type": "node", "id": name, "labels": ["__Node__", label], "properties": own}

    def edge(start, name, end, status="current"):
        own = {"relationship_name": name, "conflict_marks_json": json.dumps([{"status": status}])}
        ends = {"start": {"id": start}, "end": {"id": end}}
        return {"type": "relationship", "label": name, **ends, "properties": own}

    records = [node(name, "Entity") for name in ("acme", "ann", "bob")]
    records += [node("c", "FactConflict", attribute="ceo"), node("1989", "Timestamp", month=1)]
    records += [edge("acme", "has_ceo", "ann", "superseded"), edge("acme", "has_ceo", "bob")]
    records += [edge("c", "conflict_about", "acme"), edge("acme", "founded_in", "1989")]
    path = tmp_path / "cognee.jsonl"
    path.write_text("\n".join(map(json.dumps, records)))
    texts = sorted(fact.text for fact in kg_explain.open_graph(path).facts())
    assert texts == ["acme founded in 1989.", "acme has ceo ann.", "acme has ceo bob."]
    assert found(path) == [("expired", None, "ann")]


def test_the_command_writes_its_files_and_keeps_names_as_text(tmp_path, browse):
    name = "=1+1 <img src=x onerror=alert(1)> [bold]"
    graph = tmp_path / "graph.jsonl"
    write_graph([sourced(n, "makes", "jam") for n in (name, name.upper())], graph, [])
    files = [tmp_path / n for n in ("found.json", "found.html", "fixes.csv")]
    done = run("graph", "check", graph, "--json", files[0], "--html", files[1], "--fixes", files[2])
    assert (
        done.returncode,
        "[bold]" in done.stdout,
        "2 with no passage" in " ".join(done.stdout.split()),
    ) == (0, True, True)
    assert json.loads(files[0].read_text())["counts"] == {"duplicate_entity": 1}
    (row,) = csv.DictReader(files[2].read_text(encoding="utf-8-sig").splitlines())
    assert (row["action"], row["subject"].lower()) == ("merge", f"'{name}")
    assert name in browse(files[1]).locator(".graph-finding").inner_text()
    refused = run("graph", "check", graph, "--fixes", tmp_path / "fixes.txt")
    assert (refused.returncode, "Traceback" in refused.stderr) == (2, False)


def test_the_page_draws_each_finding_beside_its_passage(browse):
    page = browse.html(check_page(kg_explain.check_graph(FAULTY)))
    assert page.locator(".graph-finding canvas").count() == 4
    assert page.locator(".graph-finding").first.locator("q").all_inner_texts() == [TAKEOVER]


def test_a_live_neo4j_is_not_written_and_the_cypher_mends_it(neo4j_db, tmp_path):
    neo4j_db.run(
        """CREATE (a:Entity {uuid: 'a', group_id: 'g', name: 'Pellam Foods'}),
        (b:Entity {uuid: 'b', group_id: 'g', name: 'Dorrow Group'}),
        (c:Entity {uuid: 'c', group_id: 'g', name: $odd}),
        (d:Entity {uuid: 'd', name: toUpper($odd), size: 3}),
        (:Episodic {uuid: 'e1', name: 'deals', content: $text}),
        (a)-[:RELATES_TO {name: 'acquired', episodes: ['e1']}]->(b),
        (a)-[:RELATES_TO {name: 'sued', episodes: ['gone']}]->(b),
        (c)-[:RELATES_TO {name: 'supplies'}]->(a), (b)-[:RELATES_TO {name: 'pays'}]->(d)""",
        text=TAKEOVER,
        odd='Lumo "L"\n}) \\ x',
    )
    listing = "MATCH (a)-[r]->(b) RETURN a.uuid + r.name + b.uuid AS edge ORDER BY edge"
    before = neo4j_db.run(listing)
    report = kg_explain.check_graph(neo4j_db.uri, fixes=tmp_path / "fixes.cypher")
    assert list(report["counts"]) == ["source_missing", "against_source", "duplicate_entity"]
    assert neo4j_db.run(listing) == before
    neo4j_db.run_script((tmp_path / "fixes.cypher").read_text())
    assert [row["edge"] for row in neo4j_db.run(listing)] == ["bacquireda", "bpaysd", "dsuppliesa"]
    assert kg_explain.check_graph(neo4j_db.uri)["findings"] == []


def test_an_audit_names_the_stage_and_impact_tries_the_fixes(tmp_path):
    edda = "Edda Marsh is a coroner. Edda Marsh was born in Tromsø."
    graph = tmp_path / "graph.jsonl"
    lives = sourced("Dr. Marsh", "lives in", "Quay Street", "Dr. Marsh lives in Quay Street.")
    write_graph(
        [DENIED, sourced("Edda Marsh", "profession", "coroner", edda), lives, REVERSED], graph, []
    )
    gold = {
        "Where does Edda Marsh live?": "Quay Street",
        "Where was Edda Marsh born?": "Tromsø",
        "Whom did Edda Marsh marry?": "Tom Pike",
        "What has Pellam Foods acquired?": "nothing",
    }
    questions = [{"question": question, "answers": [answer]} for question, answer in gold.items()]
    out, fixes = tmp_path / "audit", tmp_path / "fixes.csv"
    summary = kg_explain.audit(
        questions, graph=graph, out=out, generator=follows_edges, depth="quick"
    )
    rows = list(
        csv.DictReader((out / "questions.csv").read_text(encoding="utf-8-sig").splitlines())
    )
    assert [row["stage"] for row in rows[:3]] == [
        "duplicate_entity",
        "lost_in_extraction",
        "not_in_documents",
    ]
    assert rows[1]["stage_note"] == "notes.md says “Edda Marsh was born in Tromsø.”"
    warned = {
        kind: figure["count"] for kind, figure in summary["warnings"].items() if figure["count"]
    }
    assert warned == {"against_source": 1, "duplicate_entity": 1}

    report = kg_explain.check_graph(graph, audit=out, limit=1, fixes=fixes)
    assert [(f["fix"], f["answers"]) for f in report["findings"]] == [
        ("reverse", ["4"]),
        ("merge", ["1"]),
    ]
    tried = kg_explain.impact(out, fixes=fixes, generator=follows_edges)
    assert (tried["fixed"], tried["changed"]) == (["1"], ["1", "4"])
    assert kg_explain.impact(out, merge="Edda Marsh|Dr. Marsh", depth="read")["touched"] == 3
    with pytest.raises(InputError, match="has 0 entities named"):
        kg_explain.impact(out, merge="Dr. Mars|Edda Marsh")


def test_an_audit_counts_empty_results_by_tool(tmp_path):
    logs = [
        agent_log("Who owns Lumo?", "I have no information on that.", ("MATCH (a) RETURN a", [])),
        agent_log("Who owns Auk?", "Harbex", ("MATCH (b) RETURN b", [{"owner": "Harbex"}])),
    ]
    summary = kg_explain.audit(traces=logs, out=tmp_path, depth="read")
    empty = summary["empty_results"]["run_cypher"]
    assert (empty["count"], empty["n"], summary["warnings"]["empty_result"]["count"]) == (1, 2, 1)
    with pytest.raises(InputError, match="retrieved again"):
        kg_explain.impact(tmp_path, merge="Lumo|Auk")
