"""Warnings on claims, with the real local checker unless a chat model is scripted."""

import json
import re
from dataclasses import replace
from pathlib import Path

import pytest

import kg_explain
from graph_store.errors import InputError
from graph_store.facts import Source, make_fact
from graph_store.memory import MemoryStore
from graph_store.readers.graphrag import MEMBERSHIP
from tests.chat_server import ChatServer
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

SUPPLIERS = [{"supplier": name} for name in ("Alder Castings", "Brisk Polymers", "Cobb Wire")]
COUNTED = "Corvane has three suppliers: Alder Castings, Brisk Polymers and Cobb Wire."
QUERY = "MATCH (s)-[:SUPPLIES]->({name:'Corvane'}) RETURN s.name AS supplier"


def read(answer, *evidence, question="What is known?", **options):
    trace = {"question": question, "answer": answer, "evidence": list(evidence)}
    return kg_explain.explain(trace=trace, depth="read", **options)


def kinds(e):
    return [warning.kind for claim in e.claims for warning in claim.warnings]


@pytest.mark.parametrize(
    ("fact", "kind"),
    [(INVENTED, "not_in_source"), (REVERSED, "against_source"), (DENIED, "against_source")],
)
def test_a_claim_keeps_its_verdict_and_shows_where_the_way_to_its_source_breaks(fact, kind):
    e = read(fact.text, SOUND, fact)
    (warning,) = e.claims[0].warnings
    assert (e.verdict, warning.kind, warning.facts) == ("supported", kind, [1])
    assert [quote.passage for quote in warning.quotes] == [fact.sources[0].passage]
    assert re.findall("“(.*?)”", str(e)) == [fact.sources[0].passage]
    assert f"{fact.subject} --{fact.predicate}--> {fact.object}" in str(e)


def test_a_sound_fact_is_shown_as_a_triple_with_its_sentence_and_no_warning():
    e = read("Pellam Foods is based in Ghent.", SOUND, REVERSED)
    (excerpt,) = e.claims[0].excerpts
    assert (kinds(e), excerpt.in_source, excerpt.source) == ([], "stated", SOUND.sources[0])
    assert "notes.md: Pellam Foods --based in--> Ghent" in str(e)


def test_a_passage_that_was_not_kept_may_state_the_fact():
    partial = replace(INVENTED, sources=(*INVENTED.sources, Source("other.md", "chunk 9")))
    e = read(INVENTED.text, partial)
    assert (kinds(e), e.claims[0].excerpts[0].in_source) == ([], "undetermined")


def test_a_logged_fact_is_read_against_the_passage_that_the_graph_has():
    bare = (REVERSED.subject, REVERSED.predicate, REVERSED.object)
    assert kinds(read(REVERSED.text, bare)) == []
    assert kinds(read(REVERSED.text, bare, graph=[REVERSED])) == ["against_source"]


@pytest.mark.parametrize(
    ("until", "expected"), [("2021", ["expired"]), ("superseded", ["expired"]), ("2999", [])]
)
def test_expiry(until, expected):
    assert (
        kinds(read("Mira works at Lumo.", sourced("Mira", "works at", "Lumo", valid_until=until)))
        == expected
    )


def test_a_later_sentence_that_denies_a_fact_is_a_conflict():
    moved = "Idris Pell has left Project Heron and is now assigned to Project Otter."
    old = sourced("Idris Pell", "assigned to", "Project Heron")
    new = sourced("Idris Pell", "moved", "Project Otter", document="june.txt", text=moved)
    (warning,) = read("Idris Pell is assigned to Project Heron.", old, new).claims[0].warnings
    assert (warning.kind, warning.facts) == ("conflict", [0, 1])


@pytest.mark.parametrize(("each", "expected"), [(1, ["conflict"]), (2, [])])
def test_two_values_conflict_only_where_the_graph_gives_others_one(each, expected):
    both = [sourced("Lumo", "based in", town, document=town) for town in ("Ostby", "Graz")]
    others = [(f"Firm {n}", "based in", f"Town {k}") for n in range(6) for k in range(each)]
    assert kinds(read("Lumo is based in Ostby.", *both, graph=[*both, *others])) == expected
    assert kinds(read("Lumo is based in Ostby.", *both)) == []


def test_two_years_of_birth_are_a_merged_entity():
    e = read(
        "Nora Keel was born in Tromsø.",
        sourced("Nora Keel", "born in", "Tromsø", document="skiers.md"),
        sourced("Nora Keel", "year of birth", "1841", document="buildings.md"),
        sourced("Nora Keel", "year of birth", "1998", document="skiers.md"),
    )
    assert [(w.kind, w.facts) for w in e.claims[0].warnings] == [("merged_entity", [1, 2])]


def test_an_empty_result_is_the_cause_of_a_refusal_and_no_wasted_step():
    log = agent_log("Who supplies Corvane?", "I'm sorry, I have no information.", (QUERY, []))
    e = kg_explain.explain(trace=log, depth="read")
    assert ([(w.kind, w.query) for w in e.warnings], e.steps[0].wasted) == (
        [("empty_result", QUERY)],
        False,
    )
    assert QUERY in " ".join(str(e).split())
    assert "wasted" not in str(e)


@pytest.mark.parametrize(
    ("question", "limit", "expected"),
    [("How many", 3, ["row_limit"]), ("How many", 10, []), ("Which three", 3, [])],
)
def test_a_count_of_rows_that_fill_the_limit(question, limit, expected):
    results = ("MATCH (n:Supplier2) RETURN n", []), (f"{QUERY} LIMIT {limit}", SUPPLIERS)
    log = agent_log(f"{question} suppliers does Corvane have?", COUNTED, *results)
    assert kinds(kg_explain.explain(trace=log, depth="read")) == expected


def lines(*objects):
    return "\n".join(map(json.dumps, objects))


@pytest.mark.parametrize(
    ("verdict", "expected"), [("contradicted", ["query_mismatch"]), ("supported", [])]
)
def test_only_a_chat_checker_says_that_a_query_asks_something_else(verdict, expected):
    answer = "Cobb Wire buys from Corvane."
    log = agent_log("Who buys from Corvane?", answer, (QUERY, SUPPLIERS[2:]))

    def reply(prompt):
        if "## Answer" in prompt:
            return lines({"words": answer, "verdict": "supported", "facts": [1]})
        return lines({"id": "S1", "verdict": verdict, "facts": [1], "quotes": ["SUPPLIES"]})

    with ChatServer(answer=reply) as server:
        assert (
            kinds(kg_explain.explain(trace=log, depth="read", checker_url=server.url)) == expected
        )


@pytest.mark.parametrize(
    ("last_stated", "stages"), [(0, ["summary"]), (1, ["extraction"]), (2, [])]
)
def test_a_report_is_followed_down_to_its_chunks(last_stated, stages):
    said = "Lumo makes lamps"
    report = make_fact(
        "Firms", "description", f"{said}. (1)", text=f"{said}. (1)", kind="description"
    )
    chunk = f"{said} (3)."
    under = sourced(
        "Lumo", "description", f"{said} (2).", chunk, text=f"{said} (2).", kind="description"
    )
    store = MemoryStore([report, under, make_fact("Lumo", MEMBERSHIP, "Firms")])

    def reply(prompt):
        level = int(re.search(r"\[1\] .*\((\d)\)", prompt)[1]) - 1
        verdict = "supported" if level <= last_stated else "unsupported"
        line = {"verdict": verdict, "basis": "inferred", "facts": [1], "quotes": [said]}
        return lines({"id": "S1", **line} if level else {"words": f"{said}.", **line})

    with ChatServer(answer=reply) as server:
        e = read(f"{said}.", report, graph=store, checker_url=server.url)
    assert [warning.stage for warning in e.claims[0].warnings] == stages


def test_an_answer_with_no_context_is_only_read_against_the_graph(tmp_path):
    question, answer = (
        "What is the codename of the Brisa launch?",
        "The launch is under the codename Kestrel.",
    )
    entry = {"return": answer, "original_prompt": question, "cache_type": "query"}
    extraction = {**entry, "cache_type": "extract"}
    graph = lightrag_folder(tmp_path)
    for trace in (
        {"question": question, "answer": answer},
        {"mix:query:1": entry, "default:extract:2": extraction},
        {"hybrid": {"1": entry}, "default": {"2": {"return": "x", "original_prompt": "y"}}},
    ):
        e = kg_explain.explain(trace=trace, graph=graph)
        assert (kinds(e), e.setup.depth, e.cost.calls) == (["source_missing"], "read", 0)
        assert "not what the model saw" in str(e).split("supported (!)")[0]
    with pytest.raises(InputError, match="--graph"):
        kg_explain.explain(trace=trace)


@pytest.mark.parametrize("version", [1, 2])
def test_an_old_explanation_does_not_say_that_it_has_no_warnings(version):
    e = kg_explain.load(Path(__file__).parents[2] / "fixtures" / f"explanation-v{version}.json")
    assert {e.warnings, *(claim.warnings for claim in e.claims)} == {None}
    assert "Explain the question again" in e.unknown["claims.warnings"]


def test_a_warned_claim_of_a_long_answer_needs_attention_and_has_no_tick(browse):
    e = read(f"Pellam Foods is based in Ghent. {REVERSED.text}", SOUND, REVERSED)
    page = browse.html(e.to_html())
    assert page.locator(".answer .sign").evaluate_all("s => s.map(x => x.dataset.sign)") == [
        "✓",
        "!",
    ]
    page.locator(".urgent button").click()
    assert page.locator(".claim-card:visible .flaw q").all_inner_texts() == [TAKEOVER]
