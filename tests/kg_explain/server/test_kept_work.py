"""Nothing that was done is lost or misreported: in Chromium, and over a restart."""

import json
import re

import pytest
from playwright.sync_api import expect

from kg_explain.audits.questions import read_items
from kg_explain.settings import Settings
from tests.kg_explain.server.clicking import BIRTH, becomes, drag_over, press
from tests.kg_explain.server.serving import QUESTION, QUESTIONS

pytestmark = pytest.mark.service


def test_cards_and_history_outlast_the_list_and_asking_again(browse, client):
    page = browse(client.address, width=1400)
    page.get_by_label("Depth").select_option("quick")
    page.get_by_label("Question", exact=True).fill(QUESTION)
    # Both land before the first is answered, which a real double click may or may not do.
    page.locator("#ask button").evaluate("button => { button.click(); button.click() }")
    page.get_by_role("checkbox", name=BIRTH).uncheck()
    press(page, "Analyses")
    press(page, "Rules", "#analyses")
    expect(page.locator("[data-analysis=rules]")).to_be_visible()

    page.get_by_role("link", name="All explanations").click()
    expect(page.locator("#at-hand li")).to_have_count(1)
    page.locator("#at-hand a").click()
    expect(page.locator("[data-analysis=rules]")).to_be_visible()
    with page.expect_download() as saved:
        page.get_by_role("link", name="Save JSON").click()
    assert json.loads(saved.value.path().read_text())["rules"]["retention"]

    press(page, "Ask again, with scores")
    expect(page.locator("td.influence").first).to_be_visible()
    expect(page.locator("#history b")).to_have_text(["Los Angeles", "Missoula"])
    becomes(page, "Los Angeles")


def test_a_drag_removes_nothing_and_an_edit_after_undo_is_applied(page):
    drag_over(page.locator(".steps .excerpt", has_text="Missoula"), "written", "Missoula")
    assert page.evaluate("getSelection().toString()").endswith("goes with Missoula")
    expect(page.locator("#history li")).to_have_count(1)

    page.get_by_role("checkbox", name=BIRTH).uncheck()
    press(page, "Add a fact")
    for label, text in [("Subject", "David Lynch"), ("Relation", "birth"), ("Object", "Paris")]:
        page.get_by_label(label, exact=True).fill(text)
    press(page, "Try it")
    becomes(page, "Paris")
    press(page, re.compile("Edit .*Paris"))
    press(page, "Undo")
    page.get_by_label("Object", exact=True).fill("Oslo")
    press(page, "Try it")
    becomes(page, "Oslo")


def test_every_run_is_there_after_a_restart(browse, start, tmp_path):
    out = tmp_path / "runs"
    first = start(out=out)
    base = first.audits()["Questions"]
    runs = [first.run(base, top_k=top_k, sample=1) for top_k in (1, 2)]

    again = start(Settings(timeout=300), out=out)
    assert again.audits() == first.audits()
    page = browse(f"{again.address}#view=many&audit={runs[0]}")
    expect(page.locator("#audit-line")).to_contain_text("2 not run yet · top 1")
    press(page, "Run all 3")
    expect(page.locator(".comparison h2").first).to_have_text("Before and after, on 3 questions")
    page.goto(f"{again.address}#view=many&audit=run-0123456789")
    expect(page.locator("#unknown-audit a")).to_have_count(3)
    expect(page.locator("#audit")).to_be_hidden()

    reading = start(store=None, generator=None, items=[], saved=[out])
    assert reading.audits() == first.audits()
    page = browse(f"{reading.address}#view=many&audit={runs[1]}")
    expect(page.locator("#audit-trouble")).to_contain_text("2 of 3 questions had not been run")


@pytest.mark.parametrize("keeps_items", [True, False])
def test_a_saved_audit_run_again_shows_no_change_and_a_stopped_one_says_so(
    browse, start, tmp_path, keeps_items
):
    gold = [["Ronnie Rocket", "director", "David Lynch"], ["David Lynch", "home", "Boise"]]
    more = {"gold_facts": gold, "rephrasings": ["Who is the director of Vertigo?"]}
    items = read_items([QUESTIONS[0] | more, QUESTIONS[2]], traces=False, notices=[])
    maker = start(items=items, out=tmp_path / "runs")
    folder = tmp_path / "runs" / maker.run(maker.audits()["Questions"])
    for lost in ["run.json", f"results/{items[1].key}.json", *["items.json"] * (not keeps_items)]:
        (folder / lost).unlink()

    page = browse(f"{start(items=[], saved=[folder]).address}#view=many")
    expect(page.locator("#audit-trouble")).to_contain_text("not whole: 1 of 2 questions")
    press(page, "Run all 2")
    expect(page.locator(".comparison h2").first).to_have_text("Before and after, on 1 question")
    changes = page.locator(".comparison tbody td:last-child").all_inner_texts()
    assert {re.search(r"[\d.]+", change)[0] for change in changes} == {"0", "0.00"}
    shown = page.locator(".comparison").inner_text()
    assert ("Prompt fragility" in shown, "did not keep" in shown) == (keeps_items, not keeps_items)
