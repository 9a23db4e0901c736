"""Reports that can be trusted and mailed. In Chromium."""

import json
import shutil
from datetime import date

import pytest
from playwright.sync_api import expect

import kg_explain
from tests.command import run
from tests.kg_explain.audits.test_days import MONDAY, TUESDAY

pytestmark = [pytest.mark.service, pytest.mark.model]

LONG = {
    "id": "long",
    "question": "What is Lumo?",
    "evidence": [["Lumo", "based in", "Ostby"], ["Lumo", "makes", "lamps"]],
    "answer": "Lumo is based in Ostby. " + "Lumo makes lamps. " * 9 + "Lumo makes ships.",
}
WRONG = {**MONDAY[0], "id": "wrong", "answers": ["Kvila"]}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    out = tmp_path_factory.mktemp("mailing")
    (out / "week.jsonl").write_text("\n".join(map(json.dumps, [*MONDAY, *TUESDAY, LONG, WRONG])))
    kg_explain.audit(traces=out / "week.jsonl", depth="read", by="prompt", out=out / "audit")
    return out / "audit"


def test_one_file_names_its_input_and_opens_its_questions(browse, folder, tmp_path):
    assert run("show", folder, "--html", tmp_path / "mail.html").returncode == 0
    page = browse(tmp_path / "mail.html")
    expect(page.locator("#report > .eyebrow")).to_have_text(f"Audit of week.jsonl · {date.today()}")
    page.get_by_role("link", name="What is Lumo?").click()
    expect(page.locator("#question .claim-list")).to_contain_text("Lumo makes ships.")
    page.get_by_role("link", name="Back to the audit").click()
    expect(page.locator("#questions tbody tr")).to_have_count(7)


def test_a_report_that_left_its_folder_has_no_dead_link(browse, folder, tmp_path):
    expect(browse(folder / "report.html").locator("#questions tbody a")).to_have_count(7)
    page = browse(tmp_path / shutil.copy(folder / "report.html", tmp_path / "report.html"))
    expect(page.locator("[data-stranded]")).to_be_visible()
    expect(page.locator("#report a:visible")).to_have_count(0)
    assert all("ERR_FILE_NOT_FOUND" in problem for problem in browse.problems)
    browse.problems.clear()


def test_a_question_shows_its_answer_without_scripts(browse, folder, tmp_path):
    source = next((folder / "pages").glob("wrong-*.html"))
    page = browse(source)
    with page.expect_download() as saving:
        page.get_by_role("button", name="Save as one file").click()
    saving.value.save_as(tmp_path / "one.html")
    with browse.browser.new_context(java_script_enabled=False) as context:
        plain = context.new_page()
        for path in (source, tmp_path / "one.html"):
            plain.goto(path.as_uri())
            assert "Where is Lumo based?\n\nLumo is based in Ostby." in plain.inner_text("main")


def test_the_table_quotes_truly_and_hides_what_was_not_measured(browse, folder):
    page = browse(folder / "report.html", width=390)
    answer = page.locator("#questions tbody tr", has_text="What is Lumo?").locator("td").first
    opening, flagged = answer.inner_text().split("\n")
    assert opening.startswith("Lumo is based in Ostby. Lumo makes") and opening.endswith("…")
    assert flagged == "Not supported: Lumo makes ships."
    assert "n/a" not in page.inner_text("main") and "WARG" not in page.inner_text("main")
    page.get_by_label("Search questions").fill("kvila")
    expect(page.locator("#questions tbody .tone-red")).to_have_text(["wrong"])
    expect(page.locator("#questions tbody :is(.tone-green, .tone-blue)")).to_have_count(0)
    for lost in ("on=fact:none", "suspect=9", "show=nothing"):
        page = browse(f"{(folder / 'report.html').as_uri()}#{lost}")
        expect(page.locator("[data-scope]")).to_contain_text("does not hold")
        expect(page.locator("#questions tbody tr")).to_have_count(0)


def test_days_slices_and_recurring_claims_are_shown(browse, folder):
    page = browse(folder / "report.html")
    titles = page.locator("#days .tone-red g title").all_text_contents()
    assert titles == ["2026-03-02: 1 of 3", "2026-03-03: 2 of 3"]
    expect(page.locator("#slices tbody th")).to_have_text(["(none)", "v2", "v3"])
    page.locator("#flagged").get_by_role("button", name="2 answers").click()
    expect(page.locator("#questions tbody tr")).to_have_count(2)


def test_on_a_phone_the_claims_card_leaves_the_graph_in_view(browse, folder):
    page = browse(next((folder / "pages").glob("long-*.html")), width=390)
    page.locator(".answer [data-id='0']").first.click()
    page.get_by_role("button", name="Show on graph").click()
    expect(page.locator("[data-claim-panel]")).to_be_hidden()
    page.get_by_role("button", name="Back to the claim").click()
    expect(page.locator("[data-claim-card='0']")).to_be_visible()
