"""Days add up: each run once, with its time and its metadata."""

import csv
import json

import pytest

import kg_explain
from kg_explain import KGExplainError

pytestmark = pytest.mark.model


def logged(firm, place, day, **more):
    return {
        "question": f"Where is {firm} based?",
        "evidence": [[firm, "based in", "Ostby"]],
        "answer": f"{firm} is based in {place}.",
        "time": f"2026-03-0{day}T09:00:00+01:00",
        "metadata": {"prompt": f"v{day}"},
        **more,
    }


MONDAY = [logged("Lumo", "Ostby", 2), logged("=Vell", "Paris", 2)]
TUESDAY = [logged("=Vell", "Paris", 3), logged("Orn", "Rome", 3), logged("Lumo", "Ostby", 3)]


def audit(log, out, **options):
    return kg_explain.audit(traces=log, depth="read", out=out, **options)


def test_each_run_is_added_once_wherever_it_stands_in_its_log(tmp_path):
    audit(MONDAY, tmp_path)
    for log in (TUESDAY, [*TUESDAY[::-1], *MONDAY], MONDAY[1:]):
        summary = audit(log, tmp_path, append=True, by="prompt")
        assert (summary["questions"], summary["completed"]) == (5, 5)
    days = {
        day: (f["runs"], f["unsupported_claims"]["count"]) for day, f in summary["days"].items()
    }
    assert days == {"2026-03-02": (2, 1), "2026-03-03": (3, 2)}
    assert summary["slices"]["v3"] == summary["days"]["2026-03-03"]
    assert summary["days"]["2026-03-03"]["unsupported_claims"]["high"] == pytest.approx(
        0.94, abs=0.01
    )
    groups = [(group["statement"], len(group["questions"])) for group in summary["flagged_claims"]]
    assert groups == [("=Vell is based in Paris.", 2), ("Orn is based in Rome.", 1)]
    with (tmp_path / "flagged_claims.csv").open(encoding="utf-8-sig") as file:
        rows = list(csv.DictReader(file))
    assert [(row["statement"][:6], row["times"]) for row in rows] == [
        ("'=Vell", "2"), ("'=Vell", "2"), ("Orn is", "1")
    ]  # fmt: skip
    assert len({row["id"] for row in rows}) == 3
    with pytest.raises(KGExplainError, match="--append"):
        audit(MONDAY, tmp_path)


def test_a_run_that_failed_gives_way_to_its_whole_self(tmp_path):
    broken = {"id": "b", "messages": "Where is Orn based?", "response": {"error": "Busy"}}
    assert audit([MONDAY[0], broken], tmp_path, append=True)["failed"] == 1
    assert audit([MONDAY[0], broken], tmp_path, append=True)["questions"] == 2
    summary = audit([logged("Orn", "Ostby", 2, id="b")], tmp_path, append=True)
    assert (summary["questions"], summary["failed"]) == (2, 0)
    # An id that is used again for another run does not hide that run.
    assert audit([logged("Orn", "Rome", 3, id="b")], tmp_path, append=True)["questions"] == 3


def test_a_field_that_no_run_has_is_named_and_costs_nothing(tmp_path):
    with pytest.warns(UserWarning, match="No run has the field 'promt'.*prompt"):
        assert audit(MONDAY, tmp_path, by="promt")["completed"] == 2
    assert list(audit(MONDAY, tmp_path, by="prompt")["slices"]) == ["v2"]
    stored = json.loads(next((tmp_path / "explanations").iterdir()).read_text())
    assert stored["logged"]["time"] == "2026-03-02T08:00:00+00:00"


def test_reading_alone_never_advises_to_drop_a_relation(tmp_path):
    evidence = [["Lumo", "based in", "Ostby"], ["Vell", "makes", "lamps"]]
    log = [logged("Lumo", "Ostby", day, evidence=evidence) for day in range(1, 6)]
    assert audit(log, tmp_path)["findings"] == []
