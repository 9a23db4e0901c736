"""Every job is shown and can be stopped, and no form or try misleads. In Chromium."""

import json
import re

import pytest
from playwright.sync_api import expect

import kg_explain
from kg_explain.audits.questions import read_items
from kg_explain.settings import Settings
from tests.kg_explain.server.clicking import press
from tests.kg_explain.server.serving import QUESTION, QUESTIONS, wait_until

pytestmark = pytest.mark.service


def live(client):
    return [job["title"].split()[0] for job in client.get("api/jobs").json()]


def test_stopping_a_queued_analysis_keeps_the_scores_and_the_running_one(browse, client, scoring):
    scoring.clear()
    made = client.post("api/explanations", json={"question": QUESTION}).json()["id"]
    page = browse(client.address_of(made), width=1400)
    press(page, "Analyses")
    press(page, "Rules", "#analyses")
    expect(page.locator("#other-jobs li")).to_have_count(1)
    press(page, "Order tests", "#analyses")
    expect(page.locator("#other-jobs li")).to_have_count(2)
    press(page, "Stop Orders", "#other-jobs")
    wait_until(lambda: "Orders" not in live(client))
    scoring.set()
    expect(page.locator("[data-analysis=rules]")).to_be_visible()
    expect(page.locator("td.influence").first).to_be_visible()
    expect(page.locator("[data-analysis=orders]")).to_have_count(0)
    expect(page.locator("#other-jobs")).to_be_hidden()


def test_an_analysis_that_is_begun_before_the_page_has_caught_up_keeps_the_last(page, client):
    held = []
    press(page, "Analyses")
    page.route(re.compile(r"views/explanations/\w+$"), lambda route: held.append(route))
    for name in ("Rules", "Order tests"):
        with page.expect_response(re.compile("/analyses$")):
            press(page, name, "#analyses")
    wait_until(lambda: not live(client))
    page.unroute_all()
    page.reload()
    expect(page.locator("[data-analysis=orders]")).to_be_visible()
    expect(page.locator("[data-analysis=rules]")).to_be_visible()


def test_a_question_says_what_it_waits_for_and_that_can_be_stopped(browse, client, model):
    model.delay = 2
    first = client.post("api/explanations", json={"question": QUESTION}).json()["id"]
    second = client.post("api/explanations", json={"question": QUESTIONS[2]["question"]}).json()[
        "id"
    ]
    page = browse(client.address_of(second))
    expect(page.locator("#job")).to_contain_text(f" s for “{QUESTION}”")
    press(page, "Stop “Where was the director of Ronnie", "#other-jobs")
    model.delay = 0
    expect(page.locator("#old-answer")).to_have_text("Los Angeles")
    assert client.get(f"api/jobs/{first}").json()["state"] == "cancelled"


def test_asking_again_with_scores_keeps_the_analyses(browse, client):
    page = browse(client.address_of(client.explain(depth="quick")[0]), width=1400)
    press(page, "Analyses")
    press(page, "Rules", "#analyses")
    expect(page.locator("[data-analysis=rules]")).to_be_visible()
    press(page, "Ask again, with scores")
    expect(page.locator("td.influence").first).to_be_visible()
    expect(page.locator("[data-analysis=rules]")).to_be_visible()


def test_a_bad_prompt_or_a_blank_subject_keeps_its_form_open(page):
    press(page, "Add a fact")
    for label, text in [("Subject", "  "), ("Relation", "birth"), ("Object", "Paris")]:
        page.get_by_label(label, exact=True).fill(text)
    press(page, "Try it")
    expect(page.locator("#fact-form")).to_be_visible()
    press(page, "Prompt")
    field = page.locator("#prompt-form textarea")
    field.fill("Only {question}")
    press(page, "Try this prompt")
    page.wait_for_function(
        "f => f.validationMessage.includes('has no {facts}')", arg=field.element_handle()
    )
    expect(page.locator("#history li")).to_have_count(1)
    field.fill("{facts}\nName the state. {question}")
    press(page, "Try this prompt")
    expect(page.locator("#new-answer")).to_have_text("Montana")


def test_a_try_on_a_sample_is_not_shown_for_the_whole(browse, client):
    audit = client.run(client.audits()["Questions"], sample=1)
    page = browse(f"{client.address}#view=many&audit={audit}&without=films.md")
    press(page, "Try it now", "#impact")
    expect(page.locator("#impact-result")).to_contain_text("of 1 answer")
    address = page.url
    press(page, "Run all 3")
    expect(page.locator("#audit-line")).to_contain_text("of 3 right")
    page.goto(address)
    expect(page.locator("#impact-result")).to_contain_text("has not been tried")
    press(page, "Try it now", "#impact")
    expect(page.locator("#impact-result")).to_contain_text("of 3 answers")
    expect(page.locator("#advice h3").first).to_be_visible()
    page.get_by_label("Search").fill("leytonstone")
    expect(page.locator("#questions tbody tr")).to_have_count(1)


def test_failures_are_told_by_cause_and_runs_have_names_of_their_own(
    browse, start, model, tmp_path
):
    rows = [f"{n},{QUESTION} ({n}),Missoula" for n in range(3)]
    (tmp_path / "q.csv").write_text("\n".join(["id,question,answers", *rows, "3,,Oslo", "4,,"]))
    client = start(items=read_items(tmp_path / "q.csv", traces=False, notices=[]))
    base = client.audits()["Questions"]
    for template in ("{facts}\n{question}", "Go.\n{facts}\n{question}"):
        client.run(base, template=template, ids=["0"])
    assert list(client.audits())[1:] == [
        "Questions, another prompt",
        "Questions, another prompt (2)",
    ]

    def refuse(prompts):
        raise kg_explain.KGExplainError("The key is wrong.")

    model.generate = refuse
    page = browse(f"{client.address}#view=many&audit={client.run(base, top_k=3)}")
    expect(page.locator("#audit-trouble")).to_contain_text(
        "4 of 4 questions could not be run. 3 of them: The key is wrong. 1 of them: Line 5"
    )


ROWS = '[{"firm": "Lumo", "town": "Ostby"}]'
TRACE = {
    "question": "What is Lumo?",
    "steps": [{"tool": "cypher", "query": "MATCH (f) RETURN f", "result": ROWS}],
    "answer": "Lumo is in Ostby. Lumo makes ships.",
}


def test_a_trace_needs_no_graph_and_its_verdicts_can_be_marked(browse, start, tmp_path):
    labels = tmp_path / "mine.jsonl"
    client = start(Settings(labels=labels), store=None, generator=None, items=[])
    path, document = client.explain(None, trace=TRACE)
    assert [claim["verdict"] for claim in document["claims"]] == ["supported", "unsupported"]
    assert client.post("api/explanations", json={"trace": str(labels)}).status_code == 422
    assert (
        client.post("api/explanations", json={"trace": TRACE, "depth": "quick"}).status_code == 400
    )

    page = browse(client.address_of(path), width=1400)
    page.locator(".claim-list [data-id='1']").click()
    press(page, "Wrong", "[data-claim-card='1']")
    expect(page.locator("[data-claim-card='1'] .labelling")).to_contain_text("Saved in mine.jsonl")
    assert json.loads(labels.read_text())["labels"][0]["label"] is True
    assert kg_explain.calibrate(labels)["true_flagged"]["count"] == 1
    assert client.explain(None, trace=TRACE)[1]["claims"][1]["by_user"]


def test_an_agents_rows_are_readable_in_the_list_of_facts(browse, start):
    client = start(store=None, items=[])
    page = browse(client.address_of(client.explain(None, trace=TRACE, depth="read")[0]), width=1400)
    expect(page.locator("#facts label")).to_have_text("firm: Lumo · town: Ostby")


def test_an_answer_with_no_context_is_only_read_whatever_the_depth(client):
    _, document = client.explain(None, trace={"question": QUESTION, "answer": "Missoula"})
    assert (document["setup"]["depth"], document["cost"]["calls"]) == ("read", 0)
    assert "not what the model saw" in " ".join(document["notes"])
