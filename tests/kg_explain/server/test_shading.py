import pytest
from playwright.sync_api import expect

from kg_explain.audits.questions import read_items
from tests.kg_explain.server.serving import QUESTION


@pytest.mark.service
def test_a_right_answer_in_prose_is_not_shaded_as_bad(browse, start):
    asked = [{"question": QUESTION, "answers": [gold]} for gold in ("Missoula", "Burbank")]
    client = start(
        generator=lambda *_: "The director David Lynch was born in Missoula.",
        items=read_items(asked, traces=False, notices=[]),
    )
    page = browse(f"{client.address}#view=many")
    page.get_by_role("button", name="Run all 2").click()
    expect(page.locator("#audit-line")).to_contain_text("1 of 2 right", timeout=120_000)
    measures = page.locator("[data-measure]").evaluate_all("all => all.map(e => e.dataset.measure)")
    cells = page.locator(f"#questions tbody td:nth-of-type({measures.index('token_f1') + 2})")
    expect(cells).to_have_text(["0.00", "0.25"])
    expect(cells).to_have_class(["num heat-4", "num heat-0"])
