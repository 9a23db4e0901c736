"""Folders that each release stored open, compare, replay and resume."""

import json
import shutil
from pathlib import Path

import pytest

import kg_explain
from kg_explain.audits.folder import AuditFolder

FIXTURES = Path(__file__).parents[2] / "fixtures"
QUESTIONS = [{"id": "q", "question": "Which languages do the Sami speak?", "answers": ["Finnish"]}]


def speaks(asked, facts):
    return next((fact.object for fact in facts if "languages" in fact.predicate), "unknown")


@pytest.mark.parametrize("version", [1, 2, 3])
def test_an_audit_over_a_graph_whose_phrasing_has_changed(tmp_path, word_encoder, version):
    old = shutil.copytree(FIXTURES / f"audit-graph-v{version}", tmp_path / "old")
    graph = FIXTURES / "peoples.tsv"
    options = {"graph": graph, "generator": speaks, "depth": "quick"}
    kg_explain.audit(QUESTIONS, out=tmp_path / "new", **options)
    compared = kg_explain.compare(old, tmp_path / "new")
    assert (compared["settings"], compared["changed"]) == ({}, [])
    assert (compared["questions"][0]["facts_gone"], len(compared["notes"])) == ([], version < 3)
    impact = kg_explain.impact(old, without_source="atlas.pdf", graph=graph, generator=speaks)
    assert impact["broken"] == ["q"]

    stored = {file: file.read_bytes() for file in old.glob("[er]*/*.json")}
    summary = kg_explain.audit(QUESTIONS, out=old, **options)
    assert {file: file.read_bytes() for file in stored} == stored
    assert summary["graph"]["most_relied_on"]["source"][0]["label"] == "atlas.pdf"
    assert json.loads((old / "audit.json").read_text())["format_version"] == 3
    (result,) = AuditFolder(old).results()
    assert [result.facts[part[0]].object for part in result.rests_on] == ["Finnish"]
    assert (old / "pages" / f"{result.key}.html").is_file() == (version < 3), "redrawn once"
