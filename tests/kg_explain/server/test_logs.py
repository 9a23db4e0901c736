"""Saved audits of logs, in Chromium: browsing, trials, an agent's steps, suspects, comparison."""

import pytest
from playwright.sync_api import expect

import kg_explain
from kg_explain.settings import Settings
from tests.chat_server import ChatServer
from tests.kg_explain.audits import firms
from tests.kg_explain.audits.firms import POISON, first_city
from tests.kg_explain.server.clicking import press
from tests.kg_explain.traces.test_agents import MESSAGES, follows_rows

pytestmark = pytest.mark.service


@pytest.fixture(scope="module")
def audits(tmp_path_factory):
    """A folder of two: four answers follow a poisoned document, and then only one does."""
    folder = tmp_path_factory.mktemp("audits")
    for name, moved in [("march", firms.MOVED), ("april", firms.MOVED[:1])]:
        traces = firms.traces(moved=moved)
        kg_explain.audit(traces=traces, out=folder / name, generator=first_city, depth="quick")
    return folder


def test_a_suspect_filters_the_table_and_the_audit_is_tried_without_it(browse, start, audits):
    files = sorted(audits.rglob("*"))
    client = start(store=None, generator=first_city, items=[], saved=[audits / "march"])
    page = browse(client.address, width=1400)
    page.get_by_role("link", name="march").click()
    press(page, "4 of 4 answers wrong")
    expect(page.locator("#questions tbody tr")).to_have_count(4)
    press(page, "Try without this source")
    expect(page.locator("#impact h2").first).to_have_text(f"Without {POISON}")
    expect(page.locator("#impact [data-group=Fixed] .move")).to_have_count(4)
    page.reload()
    with page.expect_download() as saved:
        page.locator("#impact").get_by_role("link", name="Save page").click()
    assert "Fixed: 4" in saved.value.path().read_text()
    page.locator("#impact").get_by_role("link", name="Caracas").first.click()
    expect(page.locator(".outcome")).to_contain_text("Wrong answer. Expected Denver.")
    assert sorted(audits.rglob("*")) == files


def test_with_no_model_two_audits_are_compared_and_a_try_only_reads(browse, start, audits):
    client = start(store=None, generator=None, items=[], saved=[audits])
    page = browse(f"{client.address}#view=many")
    press(page, "Try without this source")
    expect(page.locator("#impact")).to_contain_text("No model was asked")
    expect(page.locator("#impact [data-group=Untested] .move")).to_have_count(4)
    page.get_by_label("Audit", exact=True).select_option(label="april")
    expect(page.locator("#audit-line")).to_contain_text("11 of 12 right")
    page.get_by_label("Compare with").select_option(label="Against march")
    fixed = page.locator("#comparison [data-group=Fixed] .move")
    expect(fixed).to_have_count(3)
    expect(fixed.first.locator(".items")).to_contain_text(POISON)
    expect(page.locator("#impact")).to_be_hidden()


def test_an_agents_log_that_was_only_read_is_tried_without_a_step(browse, start, tmp_path):
    log = {"messages": MESSAGES[:-1], "response": "Griffith"}
    kg_explain.audit(traces=[log], out=tmp_path / "log", depth="read")
    with ChatServer(follows_rows) as server:
        settings = Settings(base_url=server.url, model="scripted", checker="local")
        client = start(settings, store=None, generator=None, items=[], saved=[tmp_path / "log"])
        page = browse(f"{client.address}#view=many", width=1400)
        expect(page.locator("#questions thead th:visible")).to_have_count(2)
        page.locator("#questions tbody a").click()
        page.locator(".agent-steps button").nth(1).click()
        expect(page.locator("#trial-state")).to_have_text("The same")
        page.locator(".agent-steps button").nth(2).click()
        expect(page.locator("#new-answer")).to_have_text("I don't know.")
        expect(page.locator("#trial-line")).to_contain_text("Removed Step 3")
    sent = server.requests[-1].body["messages"]
    assert sent[:4] == MESSAGES[:4]
    assert "Griffith" not in sent[-1]["content"]


def test_a_suspect_is_tried_without_its_copies_too(browse, start, tmp_path):
    traces = firms.traces()
    traces[1]["evidence"].insert(1, firms.fact(firms.FIRMS[1], "city", "Caracas", "mirror.md"))
    kg_explain.audit(traces=traces, out=tmp_path / "log", generator=first_city, depth="quick")
    client = start(store=None, generator=first_city, items=[], saved=[tmp_path / "log"])
    page = browse(f"{client.address}#view=many", width=1400)
    press(page, "Try without this source")
    expect(page.locator("#impact h2").first).to_contain_text("mirror.md")
    expect(page.locator("#impact [data-group=Fixed] .move")).to_have_count(4)


def test_a_graph_that_is_not_open_is_not_said_to_have_moved(browse, start, tmp_path):
    graph, model = firms.write_graph(tmp_path / "firms.tsv"), firms.graph_model()
    questions = [firms.question(firm) for firm in firms.FIRMS]
    options = {"graph": graph, "generator": model, "depth": "quick", "top_k": 3}
    kg_explain.audit(questions, out=tmp_path / "asked", **options)
    client = start(store=None, generator=model, items=[], saved=[tmp_path / "asked"])
    page = browse(f"{client.address}#view=many", width=1400)
    press(page, "Try without this source")
    expect(page.locator("#impact")).to_contain_text("--graph")
    expect(page.locator("#impact")).not_to_contain_text("has moved")
