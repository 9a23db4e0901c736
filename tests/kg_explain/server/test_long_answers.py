"""Essays in Markdown, and a LightRAG graph, in Chromium."""

import re

import pytest
from playwright.sync_api import expect

from graph_store.opening import open_graph
from kg_explain.settings import Settings
from tests.kg_explain.server.clicking import drag_over, press
from tests.word_model import WordModel

pytestmark = pytest.mark.service


def essay(prompt):
    """Opens alike whatever it is given."""
    lines = ["## About the film", ""]
    if born := re.search(r"David Lynch place of birth (\w+)", prompt):
        lines.append(f"- David Lynch was born in **{born[1]}**.")
    if "director David Lynch" in prompt:
        lines.append("- *Ronnie Rocket* was directed by **David Lynch**.")
    if "painter" in prompt:
        lines.append("- David Lynch is a **painter** by occupation.")
    else:
        lines.append("- The studio won 37 prizes.")
    return "\n".join(lines)


def test_trials_say_which_claims_went_came_or_changed(browse, start):
    client = start(Settings(depth="quick"), generator=WordModel(essay))
    page = browse(client.address_of(client.explain()[0]), width=1400)
    changes = page.locator("#claim-changes > ul > li")
    drag_over(page.locator(".answer"), "is a", "occupation")
    sources = page.locator("[data-inspector]")
    expect(sources).to_contain_text("Behind “is a painter by occupation”")
    assert "goes with painter" in sources.inner_text()

    page.locator(".answer .claim", has_text="painter").click()
    expect(page.locator("[data-claim-card]:visible")).to_contain_text("Tests")
    press(page, "Try without its facts", "[data-claim-card]:visible")
    expect(page.locator("#new-answer")).to_have_text("1 claim dropped, 1 added")
    expect(changes).to_have_text([re.compile("^dropped.*painter"), re.compile("^added.*37 prizes")])
    expect(page.locator(".answer .went", has_text="painter")).to_be_visible()

    press(page, "Reset")
    press(page, re.compile("Edit .*Missoula"))
    page.get_by_label("Object", exact=True).fill("Oslo")
    press(page, "Try it")
    expect(changes).to_have_text([re.compile("^changed.*Missoula.*Oslo")])
    expect(page.locator("#history b")).to_have_text(
        ["1 claim changed", "1 claim dropped, 1 added", "David Lynch was born in Missoula."]
    )

    press(page, "Analyses")
    press(page, "Counterfactuals", "#analyses")
    expect(page.locator("[data-analysis=counterfactuals] .said").first).to_be_visible()
    assert not re.search(r"\*|##", page.locator("#desk").inner_text())
    page.get_by_role("link", name="All explanations").click()
    expect(page.locator("#at-hand b")).to_have_text("David Lynch was born in Missoula.")


def test_a_right_answer_in_prose_is_not_shaded_or_shown_as_markdown(browse, start):
    model = WordModel(lambda prompt: "As far as I can tell, the director was born in **Missoula**.")
    client = start(generator=model)
    audit = client.run(client.audits()["Questions"], ids=["1"])
    page = browse(f"{client.address}#view=many&audit={audit}")
    row = page.locator("#questions tbody tr", has_text="Ronnie Rocket")
    expect(row).to_contain_text("was born in Missoula.")
    token_f1 = row.locator("td.num").nth(4)
    assert float(token_f1.inner_text()) < 0.3
    expect(token_f1).to_have_class("num heat-0")
    row.get_by_role("link").click()
    expect(page.locator(".answer strong")).to_have_text("Missoula")


def test_a_lightrag_graph_is_quoted_edited_and_ranked(browse, start, data):
    model = WordModel(lambda prompt: "Jacob Marley" if "Marley" in prompt else "Fezziwig")
    client = start(
        Settings(depth="quick"), store=open_graph(data / "lightrag" / "carol"), generator=model
    )
    path, document = client.explain("Who was Scrooge's business partner?")
    page = browse(client.address_of(path), width=1400)
    step = page.locator(".steps [data-facts]").first
    expect(step.locator(".excerpt").last).to_contain_text("Scrooge and he were partners")
    expect(step.locator(".origin")).to_contain_text("A Christmas Carol")
    press(page, "inspects")
    step.click()
    expect(page.locator(".inspected:visible mark")).to_contain_text("were partners")
    expect(page.locator(".inspected:visible mark")).to_be_in_viewport()

    index = next(i for i, fact in enumerate(document["evidence"]) if fact["kind"] == "relation")
    page.locator("#facts .edit").nth(index).click()
    form = page.get_by_label("What the model reads")
    expect(form).to_have_value(document["evidence"][index]["text"])
    press(page, "Try it")
    expect(page.locator("#trial-state")).to_have_text("The same")
    assert model.prompts[-1] == model.prompts[0]

    page.get_by_role("link", name="Retrieval").click()
    expect(page.locator(".ranking li").nth(25)).to_be_visible()
    spills = "rows => rows.filter(row => row.scrollHeight > row.clientHeight + 1).length"
    assert page.locator(".ranking li").evaluate_all(spills) == 0
