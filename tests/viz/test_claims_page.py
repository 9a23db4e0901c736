"""The page of a long answer in Chromium, on its own and in the workbench."""

import json

import pytest
from playwright.sync_api import expect

import kg_explain
from kg_explain.server.workbench import Workbench
from kg_explain.settings import Settings
from tests.kg_explain.server.serving import serving
from tests.viz.documents import FILM, MARKUP
from tests.viz.long_answers import (
    ANSWER,
    essay,
    mill,
    mill_facts,
    read,
    short,
    with_text_in_every_claim,
)
from tests.viz.test_interaction import edges
from tests.viz.test_page import words
from viz.page import explanation_fragment, explanation_page

pytestmark = pytest.mark.service


def pick(page, claim):
    page.locator(f'.answer [data-id="{claim}"]').first.click()
    return page.locator("[data-claim-card]:visible")


def lit(page):
    return {fact for fact, edge in edges(page).items() if edge["font"]["color"] == "rgb(26,32,39)"}


def test_it_opens_on_the_counts_the_worst_claims_and_the_marked_answer(browse):
    page = browse.html(explanation_page(mill()))
    assert browse.requests == [page.url]
    assert page.locator(".tally li b").all_inner_texts() == ["1", "1", "1", "1", "2", "2"]
    ids = "items => items.map(item => Number(item.dataset.id))"
    assert page.locator(".urgent button").evaluate_all(ids) == [1, 2, 7, 5]
    assert page.locator('.answer [data-id="1"]').all_text_contents() == [
        "It was founded",
        " in 1902",
    ]
    assert page.locator('.answer td [data-id="6"]').all_text_contents() == ["North shed", "1911"]
    signs = page.locator(".answer .sign").evaluate_all("all => all.map(e => e.dataset.sign)")
    assert signs == ["✓✓", "×", "!", "✓✓", "✓", "M", "✓", "?"]
    assert page.locator(".answer .cited").all_inner_texts() == ["[1]", "[7]", "[2]"]
    assert "The user wants" not in words(page.locator(".answer"))
    assert "No proof" not in words(page.locator("main"))
    top = page.locator('[data-panel="edge"] tbody tr').first
    assert words(top) == "4 Caldra seat Drevenmoor 1 4 25.0% aligned register.csv"
    assert words(page.locator(".ranks-chart ol").last.locator("li").first).startswith("25.0%")

    assert set(edges(page)) == set(range(8))
    page.get_by_role("button", name="Reliance").first.click()
    page.get_by_role("button", name="All facts (200)").click()
    drawn = edges(page)
    assert len(drawn) == 200 and drawn[3]["width"] > drawn[0]["width"] > drawn[9]["width"]


def test_a_claim_shows_its_quotes_and_tests_and_lights_its_facts(browse):
    page = browse.html(explanation_page(mill(facts=mill_facts(20))))
    card = pick(page, 3)
    card.get_by_text("What the model said in 2 runs").click()
    for expected in (
        "Veltrano Mills owned by Caldra seat Drevenmoor",
        "Closest in the source: Caldra bought the mill. register.csv, row 4",
        "With “Drevenmoor” changed to “Sund”, the model wrote “Its owner is in Sund.”",
        "Made in 5 of 6 runs with these facts, 0 of 4 without.",
        "Caldra sits in Drevenmoor.",
        "[2] states the claim.",
    ):
        assert expected in words(card)
    assert lit(page) == {2, 3}
    card.locator('.quotation[data-facts="3"]').click()
    assert "From register.csv, row 9" in words(page.locator("[data-inspector]"))
    page.keyboard.press("Escape")
    assert card.is_visible() and page.locator("[data-inspector]").is_hidden()

    card = pick(page, 2)
    assert words(card.locator(".nearest")) == "Village 3 holds market number 9."
    assert card.locator('.quotation, [data-facts="9"]').count() == 0
    assert "Caused by, but not stated in Veltrano Mills product canvas" in words(card)
    assert page.locator("tr.picked").count() == 0
    assert words(pick(page, 4)).count("employees") == 2 and "Disputed by" in words(card)
    assert "Also in 1 other place" in words(pick(page, 6))
    assert lit(page) == {0, 1, 2}

    page.locator('.answer [data-id="1"]').first.focus()
    page.keyboard.press("Enter")
    assert "Contradicted by The mill opened in 1874, beside the weir. history.pdf" in words(card)
    page.keyboard.press("Escape")
    page.keyboard.press("Tab")
    assert card.count() == 0 and page.evaluate("document.activeElement.dataset.id") == "2"


def test_the_card_of_an_essays_last_claim_is_in_sight(browse):
    page = browse.html(explanation_page(essay(30, facts=mill_facts(10))))
    page.locator('.answer [data-id="29"]').evaluate("e => e.scrollIntoView()")
    page.locator('.answer [data-id="29"]').dispatch_event("click")
    expect(page.locator(".claim-panel")).to_be_in_viewport(ratio=1)
    page.locator(".claim-panel").get_by_role("button", name="Show on graph").click()
    expect(page.locator("canvas")).to_be_in_viewport()


def test_hostile_claims_stay_text_and_fit_a_phone(browse):
    text = f"{MARKUP} {'long' * 40}"
    page = browse.html(explanation_page(with_text_in_every_claim(text)), width=375, dark=True)
    card = pick(page, 0)
    assert card.locator("[data-statement]").inner_text() == f"One {text}"
    assert MARKUP.replace("&amp;", "&") in words(page.locator(".answer"))
    assert page.locator("img, a, main script:not([data-mount])").count() == 0
    assert page.evaluate("document.documentElement.scrollWidth") == 375
    assert page.locator(".claim-panel").evaluate("e => e.scrollWidth <= e.clientWidth")


def test_reading_leaves_out_what_it_did_not_measure():
    one = read(short(sufficient=None, necessary=None, verdict="supported"))
    for document in (read(mill()), one):
        html = explanation_fragment(document)
        for absent in ("No proof", "not measured", "WARG", "Generator", "None", 'data-tab="node"'):
            assert absent not in html
    assert "<dt>Checker</dt><dd>an/entailment-model" in explanation_fragment(read(mill()))
    assert "The mill opened in 1874, beside the weir." in html.partition("lone-claim")[2][:2000]


def test_the_workbench_inspects_a_claim_and_removes_a_fact(browse, tmp_path):
    given = []

    def writer(question, facts):
        # The same words again, since comparing others would load a checker.
        given.append([fact.object for fact in facts])
        return "Missoula" if question == "Who?" else ANSWER

    made = kg_explain.explain("Who?", evidence=FILM, generator=writer, depth="quick", budget=4)
    document = mill(facts=mill_facts(20), setup={"generator": made.to_dict()["setup"]["generator"]})
    saved = [tmp_path / "tested.json", tmp_path / "read.json"]
    saved[0].write_text(json.dumps(document))
    saved[1].write_text(json.dumps(read(document) | {"question": "Only read"}))
    with serving(Workbench(Settings(), generator=writer, saved=saved)) as client:
        page = browse(client.address, width=1400)
        page.get_by_role("link", name="Tell me about Veltrano Mills.").click()
        card = pick(page, 3)
        expect(card).to_contain_text("Made in 5 of 6 runs")
        expect(page.locator("#facts .off")).to_have_count(0)
        expect(page.locator("#facts .tag", has_text="source")).to_have_count(6)
        card.locator('.quotation[data-facts="3"]').click()
        expect(page.locator("#trial-state")).to_have_text("The same", timeout=30_000)
        assert len(given[-1]) == 19 and "Drevenmoor" not in given[-1]
        page.get_by_role("link", name="All explanations").click()
        page.get_by_role("link", name="Only read").click()
        expect(page.locator("#explanation h1")).to_have_text("Only read")
        expect(pick(page, 3)).to_contain_text("Supported")
        expect(page.locator("#trial-line")).to_contain_text("may not be the model that wrote this")
        page.close()
