"""The audit's views on answers that were only read."""

import io

import pytest
from rich.console import Console

import kg_explain
from viz.audit import audit_page
from viz.audit_terminal import summary_view

ROW = {"question": "Why?", "answer": "So.", "main_claim": "So.", "gold_answers": "", "key": "k"}
ROW |= dict.fromkeys(("correct", "stage", "flag", "error", "warg_edge", "flagged_claim"))
VERDICTS = ["supported", "supported", "supported", "unsupported"]


@pytest.fixture
def summary(tmp_path):
    trace = {"question": "Where?", "evidence": [{"subject": "A", "predicate": "in", "object": "B"}]}
    made = kg_explain.audit(
        traces=[trace], out=tmp_path / "audit", generator=lambda *_: "B", depth="quick"
    )
    for name, figure in made["verdicts"].items():
        figure |= {"count": VERDICTS.count(name), "value": VERDICTS.count(name) / 4, "n": 4}
    return made


def test_the_terminal_counts_them(summary):
    console = Console(file=io.StringIO(), width=100)
    console.print(summary_view(summary))
    assert "3 supported, 1 unsupported" in console.file.getvalue()


@pytest.mark.service
def test_the_report_leads_with_them_and_filters_by_them(browse, summary):
    rows = [[*ROW.values(), str(n), verdict, ""] for n, verdict in enumerate(VERDICTS)]
    report = {
        "columns": [*ROW, "id", "verdict", "warnings"],
        "rows": rows,
        "things": [],
        "drawn": [],
    }
    page = browse.html(
        audit_page(report | {"summary": summary, "is_whole": True, "inputs": [], "date": ""})
    )
    stats = [text.split("\n")[:2] for text in page.locator(".stats > div").all_inner_texts()]
    assert stats[1:3] == [["Supported", "75%"], ["Unsupported", "25%"]]
    assert page.locator("#questions .tag.tone-blue").count() == 3
    page.get_by_role("button", name="Unsupported").click()
    assert page.locator("#questions .tag").all_inner_texts() == ["unsupported"]
