import pytest

import kg_explain
from tests.command import run
from tests.films import EVIDENCE, QUESTION, walk


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["everything", "e.json"], "Choose from"),
        (["repair", "e.json"], "target"),
        (["edits", "e.json", "--add", "a|b"], "subject|relation|object"),
        (["rules", "e.json", "--html", "e.json"], "already an input"),
        (["rules", "e.json"], "Python function"),
    ],
)
def test_bad_input_gets_one_line_and_status_2(tmp_path, arguments, message):
    kg_explain.explain(QUESTION, evidence=EVIDENCE, generator=walk).save(tmp_path / "e.json")
    result = run("analyse", *arguments, cwd=tmp_path)
    assert (result.returncode, len(result.stderr.splitlines())) == (2, 1), result.stderr
    assert message in result.stderr


@pytest.mark.model
def test_attention_leads_a_real_model_to_its_fact_at_the_first_try(tmp_path):
    evidence = [("Ann", "likes", "tea"), ("Cy", "is aged", "40"), ("Bob", "was born in", "Oslo")]
    found = kg_explain.explain(
        "Where was Bob born?", evidence=evidence, model="google/flan-t5-small", depth="quick"
    )
    found.save(tmp_path / "e.json")
    command = ("analyse", "counterfactuals", "e.json", "--order-by", "attention", "--budget", "0")
    result = run(*command, "--json", "e.json", cwd=tmp_path)
    assert "Remove this fact" in result.stdout, result.stderr
    analysed = kg_explain.load(tmp_path / "e.json")
    # With no further budget, any other order of trying would have stopped at a new set.
    assert analysed.counterfactuals.top_down.found.facts == [2]
    assert kg_explain.verify(analysed)
