import json
from pathlib import Path

import jsonschema
import pytest

import kg_explain
from kg_explain import KGExplainError, explain
from kg_explain.document.fields import FORMAT_VERSION
from tests.films import EVIDENCE, QUESTION, Scoring, essay, walk

ROOT = Path(__file__).parents[3]
SCHEMA = json.loads((ROOT / "docs" / "explanation.schema.json").read_text())


@pytest.fixture(scope="module")
def explanation():
    return explain(QUESTION, evidence=EVIDENCE, generator=Scoring())


def edited(explanation, tmp_path, **changes):
    path = tmp_path / "edited.json"
    path.write_text(json.dumps({**explanation.to_dict(), **changes}))
    return path


def test_a_document_follows_the_published_schema(explanation):
    jsonschema.validate(explanation.to_dict(), SCHEMA)


def test_saving_loses_nothing(explanation, tmp_path):
    explanation.save(tmp_path / "new" / "e.json")
    assert kg_explain.load(tmp_path / "new" / "e.json") == explanation


def kept_in(old, new):
    if isinstance(old, dict):
        return all(key in new and kept_in(value, new[key]) for key, value in old.items())
    if isinstance(old, list):
        return len(old) == len(new) and all(map(kept_in, old, new))
    return old == new


@pytest.mark.parametrize("version", range(1, FORMAT_VERSION + 1))
def test_every_released_format_opens_whole(version):
    path = ROOT / "tests" / "fixtures" / f"explanation-v{version}.json"
    saved, opened = json.loads(path.read_text(encoding="utf-8")), kg_explain.load(path)
    assert saved.pop("format_version") == version
    assert kept_in(saved, opened.to_dict())
    assert kg_explain.verify(opened, generator=Scoring() if version == 1 else essay).holds


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"format_version": FORMAT_VERSION + 1}, "Upgrade kg-explain"),
        ({"format_version": None}, "not an explanation"),
        ({"verdict": "fine"}, "damaged .verdict"),
        ({"sufficient": [0, 99]}, "refers to fact 99"),
    ],
)
def test_documents_that_cannot_be_trusted_are_refused(explanation, tmp_path, changes, message):
    with pytest.raises(KGExplainError, match=message):
        kg_explain.load(edited(explanation, tmp_path, **changes))


@pytest.mark.parametrize(
    ("changes", "claim"),
    [
        ({"answer": "Boise"}, "All the facts give"),
        ({"sufficient": [3]}, "sufficient facts alone"),
        ({"sufficient": [0, 1, 3]}, "can be dropped"),
        ({"necessary": [1]}, "Removing the necessary"),
        ({"necessary": [1, 3]}, "back restores"),
        ({"linking": [4]}, "linking fact"),
        ({"verdict": "shortcut"}, "The verdict"),
    ],
)
def test_verify_names_the_claim_that_is_false(explanation, tmp_path, changes, claim):
    result = kg_explain.verify(edited(explanation, tmp_path, **changes), generator=Scoring())
    assert not result
    assert any(claim in check.claim for check in result.checks if not check.holds)


def test_verify_notices_other_scores_and_other_arithmetic(explanation, tmp_path):
    class Drifted(Scoring):
        def score(self, *arguments):
            return super().score(*arguments) - 0.5

    def broken(*arguments, **options):
        return [c.claim for c in kg_explain.verify(*arguments, **options).checks if not c.holds]

    assert broken(explanation, generator=Scoring()) == []
    (claim,) = broken(explanation, generator=Drifted())
    assert "saved scores come back" in claim
    alignment = {**explanation.to_dict()["alignment"], "edge": {"warg": 0.99}}
    path = edited(explanation, tmp_path, alignment=alignment)
    assert broken(path, generator=Scoring()) == ["WARG follows from the saved scores"]


def test_verify_needs_the_function_again(explanation):
    with pytest.raises(KGExplainError, match="Pass that function"):
        kg_explain.verify(explanation)


def test_the_table_marks_the_proof(explanation):
    frame = explanation.to_frame()
    assert frame[frame.sufficient].object.tolist() == ["David Lynch", "Missoula"]
    assert frame.influence.sum() == pytest.approx(6)
    quick = explain(QUESTION, evidence=EVIDENCE, generator=walk, depth="quick")
    assert quick.to_frame().influence.isna().all()
    with pytest.raises(KGExplainError, match=r"no node influence\. Depth quick"):
        quick.to_frame("node")


def test_shap_draws_its_own_plots(explanation):
    import matplotlib
    import shap

    matplotlib.use("Agg")
    values = explanation.to_shap()
    assert values.base_values == pytest.approx(-6.1)
    shap.plots.bar(values, show=False)
    labels = [
        label.get_text()
        for label in shap.plots.waterfall(values, show=False).figure.axes[0].get_yticklabels()
    ]
    assert any("Missoula" in label for label in labels)
