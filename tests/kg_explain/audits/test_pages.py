"""The pages of an audit, an impact and a comparison, in a browser."""

import csv
import shutil

import pytest
from playwright.sync_api import expect
from rich.console import Console

import kg_explain
from tests.kg_explain.audits import firms
from tests.kg_explain.audits.firms import MOVED, POISON, fact, first_city
from viz.comparison import comparison_page
from viz.impact import impact_page
from viz.terminal_moves import comparison_view

pytestmark = pytest.mark.service
MARKUP = "<img src=x onerror=alert(1)> @@main@@ </script>"


@pytest.fixture(scope="module")
def large(tmp_path_factory):
    """Thirty answers rest on one fact. A last, in another language, cannot be checked."""
    shared = {**fact("Alderby", "city", "Quito", "kb.tsv"), "text": "Alderby resides in Quito."}
    passage = {
        "text": "Nothing to note. " * 20 + "The zeppelin left. Что-то случилось.",
        "sources": ["minutes.docx"],
    }
    traces = [
        {"id": f"={n}", "question": f"Which city is Alderby in? {MARKUP}", "answer": "Quito"}
        | {"evidence": [shared], "answers": ["Quito" if n % 10 else "Lyon"]}
        for n in range(30)
    ]
    traces.append(
        {
            "question": "Что случилось?",
            "answer": "Случилось что-то, чего никто не ждал.",
            "evidence": [passage],
        }
    )
    out = tmp_path_factory.mktemp("large")
    kg_explain.audit(traces=traces, out=out, depth="read")
    return out


def count(page):
    return page.locator("#questions [data-count]").inner_text()


def test_a_wrong_answers_page_says_so_and_leads_back(browse, poisoned):
    page = browse(poisoned / "report.html")
    page.locator("#suspects").get_by_role("button", name="4 of 4 answers wrong").click()
    page.locator("#questions tbody a").first.click()
    page.wait_for_url("**/pages/*")
    expect(page.locator(".outcome")).to_contain_text("Wrong answer. Expected Denver.")
    expect(page.locator(".outcome")).to_contain_text("Followed a wrong fact.")
    tone = "e => ['--tone', '--grey'].map(name => getComputedStyle(e).getPropertyValue(name))"
    assert len(set(page.locator(".verdict").evaluate(tone))) == 1
    page.get_by_role("link", name="Back to the audit").click()
    expect(page.locator("#questions [data-count]")).to_have_text("1 to 4 of 4")


def test_a_page_can_be_mailed_and_a_copied_one_says_how(browse, large, tmp_path):
    source = next((large / "pages").glob("0-*.html"))
    page = browse(source)
    with page.expect_download() as saving:
        page.get_by_role("button", name="Save as one file").click()
    saving.value.save_as(tmp_path / "mailed.html")
    assert not page.locator(".stranded").is_visible()
    mailed = browse(tmp_path / "mailed.html")
    assert MARKUP in mailed.locator(".opening h1").inner_text()
    assert mailed.title().startswith("Which city is Alderby in? <img")
    assert "Expected Lyon" in mailed.locator(".outcome").inner_text()
    assert mailed.locator("canvas").bounding_box()["height"] > 50
    assert browse.problems == []

    copied = browse(tmp_path / shutil.copy(source, tmp_path / "copied.html")).inner_text("main")
    assert f"kg-explain show explanations/{source.stem}.json --html page.html" in copied
    assert all("ERR_FILE_NOT_FOUND" in problem for problem in browse.problems)
    browse.problems.clear()


def test_back_keeps_the_filter_and_its_rows(browse, large):
    page = browse(large / "report.html")
    page.locator("[data-outcome]").select_option("wrong")
    page.locator("#questions tbody a").first.click()
    page.locator(".opening").wait_for()
    page.go_back()
    assert (page.locator("[data-outcome]").input_value(), count(page)) == ("wrong", "1 to 3 of 3")


def test_the_answers_on_a_fact_are_found_linked_exported_and_printed(browse, large, tmp_path):
    page = browse(large / "report.html")
    page.locator("#things input").fill("zeppelin")
    assert "The zeppelin left." in page.locator("#things tbody").inner_text()
    page.locator("#things input").fill("resides")
    page.locator("#things tbody button").click()
    page = browse(page.url)
    assert count(page) == "1 to 25 of 30"
    with page.expect_download() as saving:
        page.get_by_role("button", name="Export this list").click()
    with saving.value.path().open(encoding="utf-8-sig") as table:
        assert [row["id"] for row in csv.DictReader(table)] == [f"'={n}" for n in range(30)]
    page.evaluate(
        "addEventListener('beforeprint', () => "
        "window.printed = document.querySelectorAll('#questions tbody tr').length)"
    )
    page.pdf()
    assert (page.evaluate("window.printed"), count(page)) == (30, "1 to 25 of 30")


def test_answers_that_could_not_be_checked_are_not_called_independent(browse, large):
    page = browse(f"{(large / 'report.html').as_uri()}#on=source:minutes.docx")
    assert page.locator("[data-scope] span").inner_text() == (
        "No answer is known to depend on “minutes.docx”. "
        "1 answer had it in the prompt and could not be checked."
    )


def test_the_impact_draws_the_changed_subgraph(browse, poisoned):
    impact = kg_explain.impact(poisoned, without_source=POISON, generator=first_city)
    impact["questions"][1]["after"]["main_claim"] += MARKUP
    page = browse.html(impact_page(impact))
    moves = page.locator('[data-group="Fixed"] .move')
    assert moves.count() == 4
    assert moves.first.locator(".sides p[dir]").all_inner_texts()[:2] == [
        "Caracas",
        f"Denver{MARKUP}",
    ]
    edges = page.locator("[data-mount]").evaluate("e => JSON.parse(e.textContent).graph.edges")
    assert sorted(edge["marks"][0][0] for edge in edges) == ["blue"] * 4 + ["red"] * 4
    assert page.locator("canvas").bounding_box()["height"] > 100


def test_compare_says_why_each_essay_moved(browse, essays, tmp_path):
    mended = list(firms.logged_essays())
    for trace in mended[:2]:
        trace["evidence"] = [e for e in trace["evidence"] if e["sources"] != [POISON]]
        del trace["messages"]
        listed = "".join(f"- {passage['text']}\n" for passage in trace["evidence"])
        trace["answer"] = firms.essay(listed + trace["question"])
    kg_explain.audit(traces=mended, out=tmp_path / "b", depth="read")
    compared = kg_explain.compare(essays, tmp_path / "b")
    assert ([q["id"] for q in compared["fixed"]], compared["changed"]) == (MOVED[:1], [])
    assert [c["claim"] for c in compared["questions"][0]["claims_gone"]] == [
        "Alderby has a mascot, Otto."
    ]
    console = Console(width=120)
    with console.capture() as printed:
        console.print(comparison_view(compared))
    shown = browse.html(comparison_page(compared)).locator('[data-group="Fixed"]').inner_text()
    for text in (printed.get(), shown):
        assert all(
            words in text for words in ("in Denver.", "wrong: followed a wrong fact", POISON)
        )
