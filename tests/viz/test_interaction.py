"""The graph, the tables and the selection, driven by mouse and keyboard."""

from itertools import combinations

import pytest

from tests.viz.documents import crowded, two_hops
from viz.page import explanation_data, explanation_fragment, explanation_page

pytestmark = pytest.mark.service

NETWORK = "KGExplain.viewOf(document.querySelector('main')).graph.network"
BLUE, ORANGE, RED = "rgb(0,114,178)", "rgb(217,142,0)", "rgb(200,82,0)"


@pytest.fixture
def page(browse):
    return browse.html(explanation_page(two_hops()))


def edges(page):
    """How each fact's edge is drawn."""
    drawn = page.evaluate(f"{NETWORK}.body.data.edges.get()")
    return {edge["fact"]: edge for edge in drawn}


def click_on_graph(page, x, y):
    spot = page.evaluate(f"point => {NETWORK}.canvasToDOM(point)", {"x": x, "y": y})
    page.locator("canvas").click(position=spot)


def fact_order(page):
    rows = page.locator('[data-panel="edge"] tbody tr')
    return rows.evaluate_all("rows => rows.map(row => Number(row.dataset.facts))")


def test_each_switch_shows_its_own_measure_and_legend(page):
    assert {fact for fact, edge in edges(page).items() if edge["glows"]} == {0, 4}
    page.get_by_role("button", name="Retriever relevance").click()
    drawn = edges(page)
    assert sorted(drawn, key=lambda fact: -drawn[fact]["width"]) == [0, 1, 2, 3, 4, 5]
    page.get_by_role("button", name="Generator influence").click()
    drawn = edges(page)
    assert drawn[4]["width"] > drawn[0]["width"] > drawn[2]["width"] > drawn[1]["width"]
    assert (drawn[4]["color"], drawn[2]["color"], drawn[2]["dashes"]) == (BLUE, RED, [6, 4])
    page.get_by_role("button", name="Alignment").click()
    assert edges(page)[4]["color"] == ORANGE
    assert "used, but ranked low" in page.locator("[data-legend]").inner_text()


def test_parallel_edges_and_loops_can_each_be_clicked_for_their_sources(page):
    drawn = edges(page)
    for fact in (0, 1, 5):
        label = page.evaluate(f"{NETWORK}.body.edges[{drawn[fact]['id']}].labelModule.size")
        click_on_graph(page, label["left"] + label["width"] / 2, label["top"] + label["height"] / 2)
        assert f"films.md, line {fact + 1}" in page.locator("[data-inspector]").inner_text()
        assert page.locator('[data-panel="edge"] .picked').get_attribute("data-facts") == str(fact)


def test_a_row_or_any_element_lights_its_facts_on_the_graph(page):
    def lit():
        return {fact for fact, edge in edges(page).items() if edge["font"]["color"] == ink}

    ink = "rgb(26,32,39)"
    page.locator('[data-panel="edge"] [data-facts="2"]').hover()
    assert lit() == {2}
    page.evaluate(
        "document.querySelector('.opening').insertAdjacentHTML("
        "'beforeend', '<p id=more data-facts=1,3>A rule</p>')"
    )
    page.locator("#more").hover()
    assert lit() == {1, 3}


def test_tables_sort_by_number_and_say_how_far_to_trust_them(page):
    heading = page.locator('[data-panel="edge"]').get_by_role("button", name="Influence")
    heading.click()
    assert fact_order(page) == [4, 0, 5, 1, 3, 2]
    heading.click()
    assert fact_order(page) == [2, 3, 1, 5, 0, 4]
    for tab, status in [("Nodes", "exact"), ("Paths", "cut short"), ("Sources", "one source")]:
        page.get_by_role("button", name=tab, exact=True).click()
        assert status in page.locator("[data-panel]:visible").inner_text()


def test_the_keyboard_opens_and_closes_sources(page):
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    panel = page.locator("[data-inspector]")
    assert "It is written: Ronnie Rocket director David Lynch." in panel.inner_text()
    assert panel.evaluate("panel => panel === document.activeElement")
    page.keyboard.press("Escape")
    assert panel.is_hidden()
    assert page.evaluate("document.activeElement.dataset.facts") == "0"


def test_mounting_again_reports_each_click_once(page):
    document = two_hops(answer="Again")
    page.evaluate(
        """([markup, data]) => {
            const root = document.querySelector('main');
            window.heard = [];
            root.innerHTML = markup;
            const options = {onSelect: item => heard.push(item), inspector: false};
            KGExplain.mount(root, data, options);
            KGExplain.mount(root, data, options);
        }""",
        [explanation_fragment(document), explanation_data(document)],
    )
    node = next(n for n in explanation_data(document)["graph"]["nodes"] if n["key"] == "Missoula")
    click_on_graph(page, node["x"], node["y"])
    click_on_graph(page, *edges(page)[2]["lane"][:2])
    page.get_by_role("button", name="Paths").click()
    page.locator('[data-panel="path"] tbody button').click()
    assert [(item["kind"], item["id"], item["facts"]) for item in page.evaluate("heard")] == [
        ("node", "Missoula", [4]),
        ("edge", None, [2]),
        ("path", "p", [0, 4]),
    ]
    assert page.locator("canvas").count() == 1
    assert page.locator("[data-inspector]").is_hidden()


@pytest.mark.parametrize("hops", [1, 3])
def test_a_hundred_facts_have_readable_labels_that_do_not_overlap(browse, hops):
    page = browse.html(explanation_page(crowded(100, hops=hops)))
    labels = page.evaluate(
        f"""() => {{
            const network = {NETWORK};
            network.redraw();
            const items = [network.body.nodes, network.body.edges].flatMap(Object.values);
            return items.map(item => item.labelModule.size);
        }}"""
    )
    assert len(edges(page)) == 100
    assert page.evaluate(f"{NETWORK}.getScale()") >= 0.8
    for a, b in combinations(labels, 2):
        assert any(
            a[start] + a[size] <= b[start] or b[start] + b[size] <= a[start]
            for start, size in (("left", "width"), ("top", "height"))
        )
    for button in ("Show the whole graph", "Fit"):
        page.get_by_role("button", name=button).click()
        assert page.locator(".graph-window").evaluate("e => e.scrollHeight <= e.clientHeight")
