"""Each flow in Chromium. The graph and the questions hold markup, which must stay text."""

import json
import re

import pytest
from playwright.sync_api import expect

import kg_explain
from tests.kg_explain.server.clicking import BIRTH, becomes, press
from tests.kg_explain.server.serving import MARKUP, QUESTION, UNANSWERABLE

pytestmark = pytest.mark.service

NODE_AT = """(label) => {
  const { network } = KGExplain.viewOf(document.getElementById("explanation")).graph;
  const node = Object.values(network.body.nodes).find((node) => node.options.name === label);
  return network.canvasToDOM(node);
}"""


def test_the_proof_shows_first_then_scores_and_both_can_be_saved(browse, client, scoring):
    scoring.clear()
    page = browse(client.address)
    page.get_by_label("Question", exact=True).fill(f"{QUESTION} {MARKUP}")
    page.keyboard.press("Enter")
    expect(page.locator(".answer")).to_have_text("Missoula")
    expect(page.locator("#explanation h1")).to_contain_text(MARKUP)
    expect(page.locator("td.influence")).to_have_count(0)
    page.reload()
    expect(page.locator("#job")).to_contain_text("Attributing")
    page.get_by_role("checkbox", name=BIRTH).uncheck()
    becomes(page, "Los Angeles")
    press(page, "Nodes")
    scoring.set()
    expect(page.locator("[data-panel=node] td.influence").first).to_be_visible()
    expect(page.locator("#job")).to_be_hidden()
    becomes(page, "Los Angeles")
    assert page.locator("img").count() == 0

    with page.expect_download() as saved:
        page.get_by_role("link", name="Save JSON").click()
    assert kg_explain.load(saved.value.path()).levels.edge is not None
    with page.expect_download() as saved:
        page.get_by_role("link", name="Save page").click()
    offline = browse.html(saved.value.path().read_text())
    expect(offline.locator(".answer")).to_have_text("Missoula")


def test_cancel_and_a_question_that_fails(browse, client, model):
    model.delay = 0.5
    page = browse(client.address)
    press(page, QUESTION)
    press(page, "Cancel", "#job")
    expect(page.locator("#explanation")).to_contain_text("Cancelled before")
    page.get_by_label("Question", exact=True).fill(UNANSWERABLE)
    page.keyboard.press("Enter")
    expect(page.locator("#explanation .callout")).to_contain_text("Shorten it")
    expect(page.get_by_label("Question", exact=True)).to_have_value(UNANSWERABLE)


def test_clicks_remove_an_edge_a_node_and_a_path(page):
    edge = page.locator("[data-panel=edge] tr", has_text=BIRTH)
    edge.click()
    becomes(page, "Los Angeles")
    expect(edge).to_have_class(re.compile("removed"))
    edge.click()
    becomes(page, "Missoula", "The same")

    page.locator(".graph-canvas").click(position=page.evaluate(NODE_AT, "David Lynch"))
    becomes(page, "Los Angeles")
    expect(page.locator("#facts .off")).to_have_count(3)
    press(page, "Undo")
    becomes(page, "Missoula", "The same")

    press(page, "Paths")
    page.locator("[data-panel=path] tr", has_text="Missoula").click()
    becomes(page, "Los Angeles")
    expect(page.locator("#facts .off")).to_have_count(2)

    press(page, "Reset")
    press(page, "inspects")
    page.locator(".steps [data-facts]", has_text=BIRTH).click()
    expect(page.locator(".inspector")).to_contain_text("goes with Missoula", use_inner_text=True)
    expect(page.locator("#facts .off")).to_have_count(0)


def test_add_drag_edit_and_reword_survive_a_reload_and_spare_another_tab(page):
    press(page, "Add a fact")
    for label, text in [("Subject", "David Lynch"), ("Relation", "birth"), ("Object", "Paris")]:
        page.get_by_label(label, exact=True).fill(text)
    press(page, "Try it")
    becomes(page, "Missoula", "The same")
    page.locator(".grip").last.drag_to(
        page.locator(".grip").first, target_position={"x": 5, "y": 1}
    )
    becomes(page, "Paris")
    press(page, re.compile("Edit .*Paris"))
    page.get_by_label("Object", exact=True).fill("<b>Oslo</b>")
    press(page, "Try it")
    becomes(page, "<b>Oslo</b>")
    press(page, "Reset")
    press(page, "Prompt", "#bench .tabs")
    page.locator("#prompt-form textarea").fill("Name the state.\n{facts}\n{question}")
    page.reload()
    press(page, "Prompt", "#bench .tabs")
    press(page, "Try this prompt")
    becomes(page, "Montana")

    other = page.context.new_page()
    other.goto(page.url)
    other.get_by_role("checkbox", name=BIRTH).uncheck()
    becomes(other, "Los Angeles")
    page.reload()
    becomes(page, "Montana")
    press(page, "History")
    answers = ["Montana", "<b>Oslo</b>", "Paris", "Missoula", "Missoula"]
    expect(page.locator("#history b")).to_have_text(answers)
    press(page, "Moved", "#history")
    becomes(page, "Paris")


def test_the_keyboard_is_enough(page):
    def tab_to(locator):
        for _ in range(150):
            if locator.evaluate("(element) => element === document.activeElement"):
                return
            page.keyboard.press("Tab")
        pytest.fail("Tab never reaches it")

    tab_to(page.locator(".steps [data-facts]", has_text=BIRTH))
    page.keyboard.press("Enter")
    becomes(page, "Los Angeles")
    page.keyboard.press("Control+z")
    expect(page.locator("#trial-state")).to_have_text("Trial")
    first = page.locator("#facts .triple").first.inner_text()
    tab_to(page.locator(".grip").first)
    page.keyboard.press("ArrowDown")
    page.keyboard.press("ArrowDown")
    expect(page.locator("#facts .triple").nth(2)).to_have_text(first)
    becomes(page, "Missoula", "The same")
    page.keyboard.press("Tab")
    page.keyboard.press("Space")
    expect(page.locator("#facts .off .triple")).to_have_text(first)
    tab_to(page.locator("#add-fact"))
    page.keyboard.press("Enter")
    page.keyboard.type("Ronnie Rocket")
    page.keyboard.press("Escape")
    expect(page.locator("#add-fact")).to_be_focused()


def test_selected_words_show_their_passages_and_analyses_add_cards(page):
    page.locator(".answer").dblclick(position={"x": 30, "y": 20})
    expect(page.locator(".inspector")).to_contain_text("Behind “Missoula”")
    assert "goes with Missoula" in page.locator(".inspector").inner_text()
    assert "painter" not in page.locator(".inspector").inner_text()

    page.get_by_role("checkbox", name=BIRTH).uncheck()
    press(page, "Analyses")
    for name, kind in [("Counterfactuals",) * 2, ("Rules",) * 2, ("Order tests", "orders")]:
        press(page, name, "#analyses")
        expect(page.locator(f"[data-analysis={kind.lower()}]")).to_be_visible()
    page.get_by_label("The right answer").fill("Los Angeles")
    press(page, "Repair")
    expect(page.locator("[data-analysis=repair]")).to_contain_text("Los Angeles")
    expect(page.locator("[data-analysis]")).to_have_count(4)
    becomes(page, "Los Angeles")


def test_retrievals_are_joined_and_a_fact_is_pulled_into_the_prompt(browse, client):
    path, _ = client.explain(top_k=1, depth="quick")
    page = browse(f"{client.address}#view=retrieval&e={path.rpartition('/')[2]}")
    expect(page.get_by_label("With the gold answer", exact=True)).to_have_value("Missoula")
    expect(page.locator(".joins").first.locator("path")).to_have_count(1)
    page.get_by_label("Edited", exact=True).fill("What is the place of birth of David Lynch?")
    page.keyboard.press("Enter")
    expect(page.locator(".ranking").nth(1).locator("li.new")).to_have_text(BIRTH)
    expect(page.locator(".joins").first.locator("path")).to_have_count(0)
    page.reload()
    press(page, re.compile(f"Put in the prompt: {BIRTH.pattern}"))
    expect(page.locator("#old-answer")).to_have_text("Los Angeles")
    expect(page.locator("#new-answer")).to_have_text("Missoula")


def test_many_questions_are_run_ranked_opened_and_compared(browse, client):
    page = browse(f"{client.address}#view=many")
    rows = page.locator("#questions tbody tr")
    expect(page.locator("#map .dot-pending")).to_have_count(3)
    press(page, "Run all 3")
    expect(page.locator("#audit-line")).to_contain_text("2 of 3 right")
    expect(rows.first).to_contain_text(re.compile("Vertigo.*Not in the documents"))
    # Both in one step, since the chart is drawn anew when the run ends.
    wrong, right = page.evaluate(
        """["wrong", "right"].map(
            kind => document.querySelector(`#corners .dot-${kind}`).getBoundingClientRect().x)"""
    )
    assert wrong < right - 30

    for slider in page.get_by_role("slider").all()[1:]:
        slider.fill("0")
    expect(rows.locator("td:last-child")).to_have_text(["1.00", "0.00", "0.00"])
    page.locator("#filters select").select_option("right")
    expect(rows).to_have_count(2)
    page.get_by_role("searchbox").fill("burbank")
    page.reload()
    expect(rows).to_have_text([re.compile(re.escape(MARKUP))])
    page.locator("#map a:not(.faded)").click()
    expect(page.locator(".answer")).to_have_text("Burbank")
    page.get_by_role("checkbox", name=re.compile("Burbank")).uncheck()
    expect(page.locator("#new-answer")).to_have_text("Los Angeles")

    page.get_by_role("link", name="Back to the audit").click()
    press(page, "Try other settings")
    page.get_by_label("Facts to retrieve").fill("1")
    page.get_by_label("Questions in the sample").fill("1")
    press(page, "Try on a sample")
    expect(page.locator(".comparison h2").first).to_have_text("Before and after, on 1 question")
    expect(page.locator(".comparison .move h3")).to_contain_text(["Beetlejuice"])  # The filter's.
    press(page, "Run all 3")
    expect(page.locator(".comparison h2").first).to_have_text("Before and after, on 3 questions")
    expect(page.locator(".comparison tr", has_text="Accuracy")).to_contain_text(
        re.compile(r"67%\s+0%")
    )
    assert page.locator("img").count() == 0
    page.locator("[data-group=Broken]").get_by_role("link", name="Missoula").click()
    expect(page.locator(".answer")).to_have_text("Missoula")


def test_saved_results_open_with_no_model(browse, start, tmp_path):
    maker = start(out=tmp_path / "runs")
    audit = maker.get("api/status").json()["audits"][0]["id"]
    maker.finish(maker.post(f"api/audits/{audit}/runs", json={}))
    (tmp_path / "saved.json").write_text(json.dumps(maker.explain()[1]))
    saved = [tmp_path / "saved.json", tmp_path / "runs" / audit]
    page = browse(start(store=None, generator=None, items=[], saved=saved).address)
    page.get_by_role("link", name=QUESTION).click()
    page.locator(".steps [data-facts]", has_text=BIRTH).click()
    expect(page.locator(".inspector")).to_be_visible()
    expect(page.locator("#bench")).to_be_hidden()
    page.get_by_role("link", name="Many questions").click()
    expect(page.locator("#map-note")).to_contain_text("needs the graph")
    page.get_by_role("link", name="Beetlejuice").last.click()
    expect(page.locator(".answer")).to_have_text("Burbank")


def test_a_phone_needs_no_sideways_scrolling_and_a_token_opens_it(browse, start):
    token = "a-token-of-enough-letters"
    page = browse(f"{start(token=token).address}?token={token}", width=375, dark=True)
    assert token not in page.url
    press(page, QUESTION)
    page.locator(".steps [data-facts]", has_text=BIRTH).click()
    becomes(page, "Los Angeles")
    expect(page.locator("#new-answer")).to_be_in_viewport()
    for name, shown in [
        ("Question", ".answer"),
        ("Retrieval", ".ranking"),
        ("Many questions", ".plot"),
    ]:
        page.get_by_role("link", name=name, exact=True).click()
        expect(page.locator(shown).first).to_be_visible()
        assert page.evaluate("document.documentElement.scrollWidth") <= 375, name


def test_the_openapi_page_needs_no_network(browse, client):
    page = browse(f"{client.address}docs")
    expect(page.get_by_text("/api/retrievals")).to_be_visible()
