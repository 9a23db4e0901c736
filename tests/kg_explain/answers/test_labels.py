"""A user's labels: counted against the checker, remembered, and shown to a chat checker."""

import json

import pytest

import kg_explain
from kg_explain import KGExplainError
from tests.chat_server import ChatServer
from tests.command import run

pytestmark = pytest.mark.model

FACTS = [["Lumo", "based in", "Ostby"], ["Lumo", "makes", "lamps"]]
TRUE, FALSE = "Lumo is based in Ostby.", "Lumo makes ships."


def labelled(*labels, evidence=FACTS):
    return {
        "question": "What is Lumo?",
        "evidence": evidence,
        "answer": " ".join(words for words, _ in labels),
        "labels": [{"words": words, "label": label} for words, label in labels],
    }


def saved(path, *records):
    path.write_text("".join(json.dumps(record) + "\n" for record in records))
    return path


def test_calibrate_counts_both_errors_and_lists_them(tmp_path):
    agreed = labelled((TRUE, "true"), (FALSE, False))
    disputed = labelled(("Lumo makes lamps.", "FALSE"), ("Lumo is based in Rome.", True))
    file = saved(tmp_path / "labels.jsonl", agreed, disputed)
    done = run("calibrate", file, "--labels", file, "--json", tmp_path / "c.json")
    assert done.returncode == 0 and "it passed: 1 of 2, 50% (9% to 91%)" in done.stdout
    found = json.loads((tmp_path / "c.json").read_text())
    assert [(d["words"], d["outcome"], d["place"]) for d in found["disagreements"]] == [
        ("Lumo makes lamps.", "passed", "line 2"),
        ("Lumo is based in Rome.", "flagged", "line 2"),
    ]
    assert (found["true_flagged"]["count"], found["agreement"]["value"]) == (1, 0.5)


def test_words_that_the_answer_lacks_are_named(tmp_path):
    file = saved(tmp_path / "l.jsonl", labelled((TRUE, True)) | {"answer": FALSE})
    with pytest.raises(KGExplainError, match="line 1: The answer does not hold the words"):
        kg_explain.calibrate(file)


def test_a_correction_holds_for_that_claim_and_that_evidence_only(tmp_path):
    earlier, later = labelled((TRUE, True), (FALSE, False)), labelled((TRUE, False), (FALSE, True))
    options = {"depth": "read", "labels": saved(tmp_path / "l.jsonl", earlier, later)}
    answer = f"Lumo makes lamps. **{FALSE}** {TRUE}"
    e = kg_explain.explain("Tell me of Lumo.", evidence=FACTS[::-1], answer=answer, **options)
    assert [(claim.verdict, claim.by_user) for claim in e.claims] == [
        ("supported", False), ("supported", True), ("unsupported", True)
    ]  # fmt: skip
    assert str(e).count("your label") == 2 and "your label" in e.to_html()
    assert kg_explain.verify(e).holds
    other = kg_explain.explain("What is Lumo?", evidence=FACTS[:1], answer=answer, **options)
    assert not any(claim.by_user for claim in other.claims)


def test_a_chat_checker_gets_the_nearest_examples_and_never_the_scored_one(tmp_path):
    far = [labelled((f"Ship{n} sank.", True), evidence=[f"Ship{n} sank."]) for n in range(4)]
    far = [record | {"question": "What sank?"} for record in far]
    near = labelled(("Lumo makes chairs.", False), evidence=FACTS[1:])
    scored = labelled((TRUE, True), (FALSE, False))
    examples = saved(tmp_path / "e.jsonl", *far, scored, near, labelled(("Lumo is old.", False)))
    with ChatServer(lambda prompt: '{"refuses": false}') as server:
        options = {"checker": "m", "checker_url": server.url, "labels": examples}
        kg_explain.calibrate(saved(tmp_path / "s.jsonl", scored), **options)
    shown = server.requests[0].prompt.partition("## Examples")[2].partition("## Evidence")[0]
    assert shown.count("Question:") == 3 and shown.index("Not supported: Lumo makes chairs") < 200
    assert TRUE not in shown and "Lumo is old" not in shown
