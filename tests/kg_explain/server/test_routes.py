"""The public routes, over HTTP."""

import json
import threading

import pytest

import kg_explain
from kg_explain.server import jobs
from kg_explain.settings import Settings
from tests.command import run
from tests.kg_explain.server.serving import QUESTION, UNANSWERABLE, wait_until
from tests.word_model import WordModel

BIRTH = ("David Lynch", "place of birth", "Missoula")


def index_of(document, triple):
    parts = ("subject", "predicate", "object")
    return [tuple(fact[part] for part in parts) for fact in document["evidence"]].index(triple)


def test_the_routes_are_the_documented_ones(client, request):
    paths = client.get("openapi.json").json()["paths"]
    routes = {f"{method.upper()} {path}" for path, methods in paths.items() for method in methods}
    manual = (request.config.rootpath / "docs" / "workbench.md").read_text()
    assert routes == {line.split("`")[1] for line in manual.splitlines() if " /api/" in line[:20]}


def test_the_proof_comes_first_and_outlives_a_cancelled_job(client, scoring):
    scoring.clear()
    started = client.post("api/explanations", json={"question": QUESTION, "depth": "deep"})
    job, path = f"api/jobs/{started.json()['id']}", f"api/explanations/{started.json()['id']}"
    wait_until(lambda: client.get(job).json()["revision"])
    early = client.get(path).json()
    assert (early["answer"], early["verdict"]) == ("Missoula", "grounded")
    assert early["levels"]["edge"] is None
    client.delete(job)
    scoring.set()
    assert client.finish(started)[1]["state"] == "cancelled"
    late = client.get(path).json()
    assert (late["sufficient"], late["rules"]) == (early["sufficient"], None)


def test_trials_remove_reorder_add_and_reword(client):
    path, document = client.explain()
    every, birth = list(range(len(document["evidence"]))), index_of(document, BIRTH)
    rival = {"subject": "David Lynch", "predicate": "place of birth", "object": "Paris"}

    def trial(facts, **more):
        result = client.post(f"{path}/trials", json={"facts": facts, **more}).json()
        return result["answer"], result["changed"]

    assert trial([i for i in every if i != birth]) == ("Los Angeles", True)
    assert trial([*every, rival]) == ("Missoula", False)
    assert trial([rival, *every]) == ("Paris", True)
    assert trial([{"text": "The birth of David Lynch was in Oslo"}, *every]) == ("Oslo", True)
    assert trial(every, template="Name the state.\n{facts}\n{question}") == ("Montana", True)
    assert client.get(path).json() == document


@pytest.mark.parametrize("long_job", ["explanations", "audit"])
def test_a_trial_goes_between_the_batches_of_a_long_job(client, model, long_job):
    path, _ = client.explain(depth="quick")
    audit = client.get("api/status").json()["audits"][0]["id"]
    model.delay, model.batches = 0.05, []
    if long_job == "audit":
        started = client.post(f"api/audits/{audit}/runs", json={"depth": "deep"})
    else:
        started = client.post("api/explanations", json={"question": QUESTION, "depth": "deep"})
    wait_until(lambda: 3 in model.batches)
    during = []
    answer = model.answer

    def slowly_in_a_trial(prompt):
        if "Oslo" in prompt:
            before = len(model.batches)
            threading.Event().wait(0.3)
            during.append(len(model.batches) - before)
        return answer(prompt)

    model.answer = slowly_in_a_trial
    client.post(f"{path}/trials", json={"facts": [{"text": "Oslo"}]}).raise_for_status()
    job = f"api/jobs/{started.json()['job']['id']}"
    assert client.delete(job).json()["state"] in ("running", "waiting")
    assert during[0] <= 1, "the long job did not pause"
    assert max(model.batches) == 3
    assert client.finish(started)[1]["state"] == "cancelled"


def test_an_analysis_makes_a_new_explanation(client):
    path, document = client.explain(depth="quick")
    made, job = client.finish(client.post(f"{path}/analyses", json={"kind": "rules"}))
    rules = client.get(f"api/explanations/{made}").json()["rules"]
    assert job["state"] == "done"
    assert [sorted(rule["facts"]) for rule in rules["retention"]] == [document["sufficient"]]
    assert client.get(path).json()["rules"] is None
    assert "right answer" in client.post(f"{path}/analyses", json={"kind": "repair"}).text


def test_a_sample_is_resumed_into_a_whole_audit_that_compare_reads(start, tmp_path):
    client = start(out=tmp_path / "runs")
    base = client.get("api/status").json()["audits"][0]["id"]

    def correct(audit):
        return [row["correct"] for row in client.get(f"api/audits/{audit}").json()["rows"]]

    body = {"top_k": 1, "sample": 1}
    after, job = client.finish(client.post(f"api/audits/{base}/runs", json=body))
    assert (job["done"], job["total"], correct(after).count(None)) == (2, 2, 2)
    same, job = client.finish(client.post(f"api/audits/{after}/runs", json={}))
    assert (same, job["total"]) == (after, 4)
    assert (correct(base), correct(after)) == ([True, True, False], [False] * 3)
    compared = kg_explain.compare(tmp_path / "runs" / base, tmp_path / "runs" / after)
    assert (compared["settings"], len(compared["broken"])) == ({"top_k": [20, 1]}, 2)

    saved = start(saved=[tmp_path / "runs" / after], items=[])
    files = {path: path.stat().st_mtime_ns for path in (tmp_path / "runs").rglob("*")}
    again, _ = saved.finish(saved.post("api/audits/audit-1/runs", json={"top_k": 20}))
    rows = saved.get(f"api/audits/{again}").json()["rows"]
    assert [row["correct"] for row in rows] == [True, True, False]
    assert files == {path: path.stat().st_mtime_ns for path in (tmp_path / "runs").rglob("*")}


def test_kept_runs_are_not_shown_for_a_graph_that_has_changed(start, tmp_path):
    def answered():
        client = start(out=tmp_path / "runs")
        audit = f"api/audits/{client.get('api/status').json()['audits'][0]['id']}"
        count = sum(row["answer"] is not None for row in client.get(audit).json()["rows"])
        client.finish(client.post(f"{audit}/runs", json={"sample": 1}))
        return count

    assert [answered(), answered()] == [0, 1]
    graph = tmp_path / "films.tsv"
    graph.write_text(graph.read_text().replace("Missoula", "Boise"))
    assert answered() == 0


def test_a_saved_explanation_never_chooses_the_model(client, start, tmp_path):
    file = tmp_path / "saved.json"
    file.write_text(json.dumps(client.explain(depth="quick")[1]))
    other = WordModel(str)
    other.identity["name"] = "another"
    for generator, cause in [(None, "No model is loaded"), (other, "explained with words")]:
        oracle = start(store=None, generator=generator, items=[], saved=[file])
        assert "Missoula" in oracle.get("api/explanations/saved-1/page").text
        refusal = oracle.post("api/explanations/saved-1/trials", json={"facts": []})
        assert (refusal.status_code, cause in refusal.text) == (400, True)


def test_failures_are_one_line(start, model, monkeypatch):
    client = start(Settings(budget=40))
    _, job = client.finish(client.post("api/explanations", json={"question": UNANSWERABLE}))
    assert (job["state"], "Shorten it" in job["error"]) == ("failed", True)
    path, _ = client.explain()
    model.window = 30
    for route, body, status, cause in [
        ("api/explanations", {"question": " "}, 422, "should not be blank"),
        ("api/explanations", {"question": QUESTION, "budget": 10**6}, 422, "5000"),
        ("api/explanations", {"question": QUESTION, "budget": 41}, 400, "allows 40"),
        ("api/explanations", {"question": QUESTION, "template": "{facts}"}, 400, "{question}"),
        (f"{path}/trials", {"facts": [{"subject": "a"}]}, 422, "a predicate and an object"),
        (f"{path}/trials", {"facts": [99]}, 400, "no fact 99"),
        (f"{path}/trials", {"facts": [{"text": "word " * 40}]}, 400, "too long"),
        ("api/explanations/gone/trials", {"facts": []}, 404, "Ask it again"),
    ]:
        reply = client.post(route, json=body)
        assert (reply.status_code, cause in reply.text) == (status, True), cause
    monkeypatch.setattr(jobs, "MOST_WAITING", 0)
    assert client.post("api/explanations", json={"question": QUESTION}).status_code == 429
    model.window = None
    assert client.post(f"{path}/trials", json={"facts": []}).status_code == 200


def test_the_page_is_served_while_models_load_and_says_why_they_failed(start, monkeypatch):
    may_fail = threading.Event()

    def load(*_, **__):
        may_fail.wait(60)
        raise kg_explain.KGExplainError("There is no such model.")

    monkeypatch.setattr("kg_explain.pipeline.explainer.Explainer.load", load)
    client = start()
    assert [client.get(path).status_code for path in ("", "openapi.json")] == [200, 200]
    started = client.post("api/explanations", json={"question": QUESTION})
    assert started.json()["job"]["state"] == "waiting"
    may_fail.set()
    assert client.finish(started)[1]["error"] == "There is no such model."


def test_the_command_refuses_bad_input_at_once(client, tmp_path):
    for arguments, cause in [
        (["--port", client.base_url.port], "Choose another --port"),
        (["--port", 0, tmp_path], "is not an audit"),
    ]:
        result = run("serve", *arguments, timeout=60)
        assert (result.returncode, result.stderr.count("\n")) == (2, 1), result.stderr
        assert cause in result.stderr
