import csv
import json
import re
import shutil
from pathlib import Path

import pytest

import kg_explain
from kg_explain import KGExplainError
from kg_explain.audits.folder import AuditFolder
from kg_explain.audits.gates import missed_gates, parse_gates
from kg_explain.audits.intervals import mean, paired_rate, rate
from kg_explain.audits.overlap import rouge_l
from kg_explain.audits.summary import summarise
from tests.command import run
from tests.kg_explain.audits.world import FILMS, GRAPH, answer, question, retrieve, traces
from tests.word_model import WordModel

QUESTIONS = [
    question("Alpha", rephrasings=["Say where the director of Alpha was born"]),
    question("Beta"),
    question("Gamma", answers=["Rome"], gold_facts=[]),
    *map(question, FILMS[3:]),
    {"id": "blank", "question": " "},
]


def audit(out, questions=QUESTIONS, generator=answer, **options):
    return kg_explain.audit(
        questions, out=out, graph=GRAPH, retriever=retrieve, generator=generator, **options
    )


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    out = tmp_path_factory.mktemp("audit")
    audit(out)
    return AuditFolder(out)


def summary_of(folder):
    return json.loads((folder.path / "summary.json").read_text())


def test_each_wrong_answer_gets_its_stage(folder):
    assert {r.id: r.stage or r.flag or r.correct for r in folder.results()} == {
        "Alpha": True,
        "Beta": True,
        "Gamma": "not_in_graph",
        "Delta": "not_retrieved",
        "Omega": "answered_from_memory",
        "Sigma": "memory",
        "Kappa": "followed_wrong_fact",
        "Theta": "retrieved_but_ignored",
        "blank": None,
    }


def test_facts_cut_by_the_window_are_a_stage(tmp_path):
    model = WordModel(lambda prompt: "Burbank", window=17)
    summary = audit(tmp_path, [question("Alpha")], model, template="{facts} {question}")
    assert summary["stages"]["cut_from_prompt"]["count"] == 1


def test_the_measures(folder):
    measures = {result.id: result.measures for result in folder.results()}
    assert (measures["Alpha"].prompt_fragility, measures["Alpha"].answer_change) == (0.25, 1)
    assert [measures[k].retrieval_failure for k in ("Beta", "Delta", "Gamma")] == [0, 0.5, 1]
    assert [measures[k].standard_anomaly for k in ("Beta", "Delta", "Gamma")] == [0, 0, 1]
    assert [measures[k].generation_anomaly for k in ("Beta", "Sigma", "Theta")] == [0, 1, 1]
    assert (measures["Beta"].exact_match, measures["Beta"].prompt_fragility) == (1, None)
    assert rouge_l("red green blue black", "green red black") == pytest.approx(4 / 7)


def test_the_summary(folder):
    summary = summary_of(folder)
    assert [summary[name] for name in ("questions", "completed", "failed")] == [9, 8, 1]
    assert summary["accuracy"]["value"] == 3 / 8
    assert summary["wasted_retrieval"]["chance"] == 0.25
    graph = summary["graph"]
    point = graph["single_points_of_failure"]["fact"][0]
    assert (point["label"], point["critical"]) == ("Lynch --born in--> Missoula", 3)
    assert "Burton --born in--> Burbank" in [
        f["label"] for f in graph["behind_wrong_answers"]["fact"]
    ]
    assert graph["most_relied_on"]["source"][0]["label"] == "born in.md"
    assert graph["bridges"]["relation"][0]["label"] == "born in"
    findings = {finding["title"]: finding["examples"] for finding in summary["findings"]}
    assert findings["Several answers depend on one fact"] == ["Alpha", "Beta", "Gamma"]
    assert next(iter(findings.values())) == ["Gamma"], "wrong answers come first"


def test_without_gold_the_measures_that_need_it_are_null(tmp_path):
    summary = audit(tmp_path, [question("Alpha")["question"]])
    assert summary["accuracy"]["value"] is summary["measures"]["retrieval_failure"]["value"] is None
    assert list(missed_gates(summary, parse_gates(["grounded=100%"]))) == []
    assert "could not be measured" in next(missed_gates(summary, parse_gates(["accuracy=0"])))


def test_the_smallest_top_k_that_keeps_the_proofs(tmp_path):
    padded = [{**t, "evidence": [*t["evidence"], {"text": "x", "score": 0}]} for t in traces(3)]
    findings = kg_explain.audit(traces=padded, out=tmp_path, generator=answer)["findings"]
    assert any("top 4 facts were enough for all 3" in finding["evidence"] for finding in findings)


def test_gold_never_reaches_the_generator_and_the_budget_holds(tmp_path):
    seen = []

    def spy(asked, facts):
        seen.append(f"{asked} {facts}")
        return answer(asked, facts)

    secret = question("Alpha", answers=["SECRET"], gold_facts=[["a", "b", "SECRET"]])
    audit(tmp_path, [{**secret, "rephrasings": ["Say Alpha"] * 20}], spy, budget=20)
    assert len(seen) == 20
    assert "SECRET" not in "".join(seen)


def test_intervals_match_published_values():
    assert rate([True] * 81 + [False] * 182) == pytest.approx(
        {"value": 0.308, "low": 0.2553, "high": 0.3662, "n": 263, "count": 81}, abs=1e-4
    )
    # Student's t for 2 degrees of freedom is 4.303.
    assert mean([0.1, 0.2, 0.3, None])["high"] == pytest.approx(0.2 + 0.4303 / 3**0.5, abs=1e-4)
    assert paired_rate(5, 0, 20)["p_value"] == pytest.approx(2 / 2**5)


def test_the_table_is_safe_in_a_spreadsheet(tmp_path):
    audit(tmp_path, [{"id": "../=x", "question": "=cmd() Alpha ?"}])
    with (tmp_path / "questions.csv").open(encoding="utf-8-sig") as table:
        (row,) = csv.DictReader(table)
    assert row["question"] == "'=cmd() Alpha ?"
    assert kg_explain.load(tmp_path / "explanations" / f"{row['key']}.json").answer == "Missoula"


@pytest.mark.parametrize("other", [{"seed": 1}, {"depth": "quick"}, {"questions": ["Alpha ?"]}])
def test_another_run_refuses_to_mix(folder, other):
    before = summary_of(folder)
    with pytest.raises(KGExplainError, match="holds an audit"):
        audit(folder.path, **other)
    assert summary_of(folder) == before


def test_compare_names_what_was_fixed_and_broken(folder, tmp_path):
    def changed(asked, facts):
        return {"Kappa": "Missoula", "Theta": "Missoula", "Beta": "Rome"}.get(
            asked.split()[-2], answer(asked, facts)
        )

    audit(tmp_path / "b", QUESTIONS[::-1], changed)
    compared = kg_explain.compare(folder.path, tmp_path / "b")
    assert [[q["id"] for q in compared[kind]] for kind in ("fixed", "broken")] == [
        ["Kappa", "Theta"], ["Beta"]
    ]  # fmt: skip
    assert compared["metrics"]["accuracy"]["change"]["value"] == 1 / 8
    shown = run("compare", folder.path, tmp_path / "b", "--csv", tmp_path / "pairs.csv").stdout
    assert "Fixed: 2" in shown
    assert re.search(r"A  Burbank .*\n *B  Missoula ", shown)
    assert len((tmp_path / "pairs.csv").read_text().splitlines()) == 9


def test_a_saved_audit_of_version_1_opens_and_resumes(tmp_path):
    saved = Path(__file__).parents[2] / "fixtures" / "audit-v1"
    shutil.copytree(saved, tmp_path / "old")
    folder = AuditFolder(tmp_path / "old")
    assert [row.answer for row in summarise(folder).rows] == ["Missoula"]

    def never(asked, facts):
        raise AssertionError

    never.__name__ = "answer"
    assert (
        kg_explain.audit(traces=traces(1), out=folder.path, generator=never, depth="quick")[
            "completed"
        ]
        == 1
    )
    assert folder.explanation(folder.manifest().keys[0]).sufficient == [1, 3]


def test_the_report_filters_and_opens_explanations(browse, tmp_path):
    markup = "<img src=x onerror=alert(1)> </script> Alpha ?"
    audit(tmp_path, [*QUESTIONS, {"id": "<b>", "question": markup}])
    page = browse(tmp_path / "report.html")
    rows = page.locator("#questions tbody tr")
    assert rows.count() == 10
    assert markup in rows.last.inner_text()
    page.get_by_role("button", name="Followed a wrong fact").click()
    assert [text.split("?")[0] for text in rows.all_inner_texts()] == [
        "Where was the director of Kappa born"
    ]
    page.locator("#things").get_by_role("button", name="Lynch --born in--> Missoula").click()
    assert rows.count() == 4
    rows.first.get_by_role("link").click()
    assert "Alpha" in page.locator("h1").inner_text()
