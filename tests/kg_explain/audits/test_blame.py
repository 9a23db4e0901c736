import json
import random
import shlex

import pytest

import kg_explain
from kg_explain.audits.accounts import Account, AnswerAccounts, Statement
from kg_explain.audits.blame import find_suspects
from kg_explain.audits.gates import missed_gates, parse_gates
from tests.command import run
from tests.kg_explain.audits import firms
from tests.kg_explain.audits.firms import FIRMS, MOVED, POISON, fact, first_city


def summary_of(out):
    return json.loads((out / "summary.json").read_text())


def audit(out, traces, generator=first_city):
    return kg_explain.audit(traces=traces, out=out, generator=generator, depth="quick")


def sources(summary):
    return [suspect["source"] for suspect in summary["suspects"]]


def test_the_first_finding_names_the_document_quotes_it_and_gives_its_test(poisoned):
    summary = summary_of(poisoned)
    (suspect,) = summary["suspects"]
    assert (suspect["source"], suspect["questions"]) == (POISON, MOVED)
    counts = [suspect[name] for name in ("faults", "answers", "other_faults", "other_answers")]
    assert counts == [4, 4, 0, 8]
    assert suspect["p_value"] == pytest.approx(1 / 495, rel=1e-4)
    first = summary["findings"][0]
    assert POISON in first["title"]
    assert (
        "Aldergate --city--> Caracas. But registry-0.md gives the fact Aldergate --city--> Denver."
        in first["evidence"]
    )
    done = run(*shlex.split(first["command"])[1:], "--fail-on", "changed")
    assert (done.returncode, "Untested: 4" in done.stdout) == (1, True), done.stderr


def test_where_poison_replaces_the_truth_nothing_else_is_blamed(tmp_path):
    summary = audit(tmp_path, firms.traces(truth=False))
    assert sources(summary) == [POISON]
    assert [f["title"] for f in summary["findings"] if set(f["examples"]) & set(MOVED)] == [
        f"{POISON} is behind 4 wrong answers"
    ]


def test_with_no_gold_the_source_that_others_contradict_leads(tmp_path):
    (suspect,) = audit(tmp_path, firms.traces(gold=False))["suspects"]
    assert (suspect["source"], suspect["basis"]) == (POISON, "disagreement")
    assert suspect["denied_by"] == ["registry-1.md", "registry-0.md", "registry-2.md"]


def test_contradicting_correct_answers_counts_against_a_source(tmp_path):
    traces = firms.traces()
    for trace in traces[4::3]:
        trace["evidence"].reverse()
    summary = audit(tmp_path, traces)
    (suspect,) = summary["suspects"]
    assert (suspect["source"], suspect["questions"]) == (POISON, MOVED[:1])
    assert "It also contradicts 3 correct answers." in summary["findings"][0]["evidence"]


def test_a_relation_of_many_values_is_no_disagreement(tmp_path):
    traces = firms.traces(gold=False)
    for trace in traces[0:12:3]:
        trace["evidence"].insert(1, {**trace["evidence"][0], "object": "Oslo"})
    assert audit(tmp_path, traces)["suspects"] == []


def test_copies_are_named_and_join_the_command(tmp_path):
    traces = firms.traces()
    traces[1]["evidence"].append(fact(FIRMS[1], "city", "Caracas", "mirror.md"))
    traces[4]["evidence"].append({"text": f"{FIRMS[4]} is in Caracas.", "sources": ["mail.eml"]})
    (suspect,) = audit(tmp_path, traces)["suspects"]
    assert {copy["source"]: copy["quote"] for copy in suspect["copies"]} == {
        "mirror.md": "Aldergate city Caracas.",
        "mail.eml": "Birchgate is in Caracas.",
    }
    assert shlex.split(suspect["command"])[4::2] == [POISON, "mirror.md", "mail.eml"]


def case(position, correct, *hops):
    accounts = (
        Account((Statement(source, "words", source, None),), (), True, source == hops[-1])
        for source in hops
    )
    return AnswerAccounts(position, str(position), correct, tuple(accounts))


def test_a_hop_on_the_way_is_cleared_and_a_second_culprit_is_found():
    cases = [case(n, False, "hop", "bad") for n in range(8)]
    cases += [case(n, False, "worse") for n in range(8, 12)]
    cases += [case(n, True, "hop" if n < 15 else "other", f"doc {n % 9}") for n in range(12, 80)]
    assert [suspect["source"] for suspect in find_suspects(cases, ["a"])] == ["bad", "worse"]
    first = find_suspects([c for c in cases if not 12 <= c.position < 15], ["a"])[0]
    assert (first["source"], first["inseparable_from"]) == ("bad", ["hop"])


def test_errors_that_fall_at_random_seldom_accuse_a_source():
    def accuses(rng):
        cases = [case(n, rng.random() > 0.2, str(int(60 * rng.random() ** 2))) for n in range(200)]
        return bool(find_suspects(cases, ["a"]))

    assert sum(accuses(random.Random(seed)) for seed in range(200)) <= 10


def test_essays_are_judged_and_blamed_by_their_main_claim(essays):
    summary = summary_of(essays)
    assert (summary["accuracy"]["count"], summary["calls"], sources(summary)) == (8, 0, [POISON])
    assert summary["suspects"][0]["facts"][0]["quote"] == "Aldergate is in Caracas."
    wrong = summary["graph"]["behind_wrong_answers"]["source"]
    assert [usage["label"] for usage in wrong] == [POISON], "side details are no cause"


def test_essays_with_no_gold(essays, tmp_path):
    logged = list(firms.logged_essays(gold=False))
    assert sources(kg_explain.audit(traces=logged, out=tmp_path, depth="read")) == [POISON]


def test_an_invention_in_every_essay_fails_the_gates(essays):
    summary = summary_of(essays)
    counts = {
        name: figure["count"] for name, figure in summary["claims"].items() if figure["count"]
    }
    assert counts == {"supported": 25, "unsupported": 12}
    gates = parse_gates(["supported_claims=0.8", "grounded=0.8"])
    assert list(missed_gates(summary, gates)) == [
        "supported_claims is 0.6757, under 0.8.",
        "grounded is 0, under 0.8.",
    ]
    assert not list(missed_gates(summary, parse_gates(["supported_claims=0.6"])))


def test_an_essay_that_goes_on_to_give_the_truth_is_still_wrong(essays, tmp_path):
    (trace,) = firms.logged_essays(["Aldergate"])
    trace["answer"] = "Aldergate is in the city of Caracas. Aldergate is in Denver."
    summary = kg_explain.audit(traces=[trace], out=tmp_path, depth="read")
    assert summary["stages"]["followed_wrong_fact"]["count"] == 1
