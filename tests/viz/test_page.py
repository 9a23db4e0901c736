"""What the page says. What it does is in test_interaction.py."""

from typing import get_args

import pytest

from graph_store.facts import Source, make_fact, make_passage
from kg_explain.document.proof import Verdict
from tests.viz.documents import FILM, MARKUP, quick, sourced, two_hops, with_text_everywhere
from viz.page import explanation_fragment, explanation_page, notebook_frame
from viz.shell import ASSETS, asset

pytestmark = pytest.mark.service


def words(locator):
    return " ".join(locator.inner_text().split())


def test_it_opens_with_the_proof_and_makes_no_request(browse):
    page = browse.html(explanation_page(two_hops()))
    assert browse.requests == [page.url]
    assert words(page.locator("h1")) == "Where was the director of Ronnie Rocket born?"
    proof = page.locator(".proof")
    assert "David Lynch place of birth Missoula" in words(proof)
    assert proof.locator(".origin > span").all_inner_texts()[2:] == [
        "films.md, line 5",
        "retriever rank 5",
    ]
    assert "the answer becomes Los Angeles" in words(proof)
    box = proof.bounding_box()
    assert box["y"] + box["height"] < 800
    assert words(page.locator(".stats")) == (
        "Facts (edges) 0.31 Nodes 0.55 Paths – Every path was used."
    )


def test_the_rank_chart_and_saliency_hold_the_figures(browse):
    page = browse.html(explanation_page(two_hops()))
    order = "items => items.map(item => Number(item.dataset.facts))"
    retriever, generator = page.locator(".ranks-chart ol").all()
    assert retriever.locator("li").evaluate_all(order) == [0, 1, 2, 3, 4, 5]
    assert generator.locator("li").evaluate_all(order) == [4, 0, 5, 1, 3, 2]
    line = page.locator('.ranks path[data-facts="4"]').evaluate(
        """line => [0, line.getTotalLength()].map(
            at => line.getPointAtLength(at).matrixTransform(line.getScreenCTM()).y)"""
    )
    rows = [side.locator('[data-facts="4"]').bounding_box() for side in (retriever, generator)]
    assert line == pytest.approx([row["y"] + row["height"] / 2 for row in rows], abs=1)
    shades = page.locator(".question-words .word").evaluate_all("ws => ws.map(w => w.className)")
    assert shades == ["word shade-1", "word shade4"]


def test_markup_stays_text_everywhere(browse):
    page = browse.html(explanation_page(with_text_everywhere(MARKUP)))
    page.locator(".steps [data-facts]").first.click()
    assert page.locator("h1").inner_text() == MARKUP
    assert page.locator(".answer").inner_text() == f"{MARKUP} {MARKUP}"
    assert f"From {MARKUP}, line 1" in words(page.locator("[data-inspector]"))
    assert page.locator("img, a").count() == 0
    assert page.locator(".answer .unsupported").count() == 1
    text = words(page.locator("main"))
    for finding in ("No fact supports this", "was not reproduced", "does not rest on it"):
        assert finding in text
    assert "The model never saw this fact" in text


def test_it_shows_in_a_notebook_and_cannot_reach_it(browse):
    frame = notebook_frame(explanation_page(with_text_everywhere(MARKUP)))
    inside = browse.html(f"<!doctype html><meta charset=utf-8>{frame}").frames[1]
    assert inside.locator("h1").inner_text() == MARKUP
    assert inside.locator("canvas").bounding_box()["height"] > 100
    assert inside.evaluate("window.origin") == "null"


def test_pages_can_share_their_assets(browse, tmp_path):
    (tmp_path / "assets").mkdir()
    for name in ASSETS:
        (tmp_path / "assets" / name).write_text(asset(name), encoding="utf-8")
    document = with_text_everywhere(MARKUP + " 東京")
    linked = explanation_page(document, assets_at="assets")
    assert len(linked) < len(explanation_page(document)) / 4
    page = browse.html(linked)
    assert page.locator("canvas").bounding_box()["height"] > 100
    assert page.locator("h1").inner_text() == document["question"]
    assert page.locator("h1").evaluate("e => getComputedStyle(e).fontWeight") == "400"


def test_long_text_fits_a_phone_in_the_dark(browse):
    long = "Averyveryverylongword" * 20
    facts = [
        make_passage(f"{long} " + "A long passage. " * 200, sources=[Source(long)]),
        make_fact("Scrooge", "description", "A miser. " * 100, kind="description"),
    ]
    for document in (quick(facts), with_text_everywhere(long)):
        page = browse.html(explanation_page(document), width=375, dark=True)
        assert page.evaluate("document.documentElement.scrollWidth") == 375
    assert page.evaluate("getComputedStyle(document.body).backgroundColor") == "rgb(18, 22, 27)"


def test_print_keeps_the_graph_the_tables_and_the_shading(browse):
    page = browse.html(explanation_page(two_hops()), width=718)  # A4, less its margins.
    page.emulate_media(media="print")
    edges = "parts => parts.map(part => part.getBoundingClientRect().right)"
    assert max(page.locator("canvas, table:visible, .ranks-chart").evaluate_all(edges)) <= 718
    assert page.locator(".ranks-chart").evaluate("e => e.scrollHeight <= e.clientHeight")
    assert page.evaluate("getComputedStyle(document.body).printColorAdjust") == "exact"


def test_a_phone_opens_on_the_answer_and_shows_whole_facts_in_the_chart(browse):
    page = browse.html(explanation_page(two_hops()), width=375)
    across = page.evaluate("""() => {
      const { network } = KGExplain.viewOf(document.querySelector("main")).graph;
      const node = Object.values(network.body.nodes).find((n) => n.options.name === "Missoula");
      return document.querySelector("canvas").getBoundingClientRect().left
        + network.canvasToDOM(node).x;
    }""")
    assert 40 < across < 335
    cut = "facts => facts.filter(fact => fact.scrollWidth > fact.clientWidth).length"
    assert page.locator(".ranks .triple").evaluate_all(cut) == 0


def test_a_quick_page_gives_reasons_in_place_of_scores(browse):
    page = browse.html(explanation_page(quick(sourced(FILM))))
    page.get_by_role("button", name="Generator influence").click()
    assert words(page.locator("[data-caption]")) == "Not measured. depth quick computes no scores."
    assert page.get_by_role("columnheader", name="Influence").count() == 0


@pytest.mark.parametrize("verdict", get_args(Verdict))
def test_every_verdict_with_no_proof_and_no_evidence(verdict):
    unknown = {"sufficient": "the calls ran out"}
    document = quick(
        [],
        verdict=verdict,
        answer="",
        sufficient=None,
        linking=None,
        necessary=None,
        unknown=unknown,
    )
    html = explanation_page(document, assets_at=".")
    assert html.index(f">{verdict}<") < html.index("ran out.")
    assert "None" not in explanation_fragment(document)


def test_memory_is_said_before_any_score():
    document = two_hops(verdict="memory", sufficient=[], linking=[], necessary=None)
    html = explanation_page(document, assets_at=".")
    assert html.index("not where the answer came from") < html.index("+4.00")


def test_the_same_document_gives_the_same_writable_page():
    document = two_hops() | {"question": "half a character \ud83d"}
    assert explanation_page(document).encode() == explanation_page(document).encode()
