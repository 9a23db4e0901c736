"""What context an audit says can be cut, and its trial of that."""

import pytest

import kg_explain
from kg_explain.api import explainer_of
from kg_explain.audits.context_rule import measure_context, stored_context
from kg_explain.audits.folder import AuditFolder
from tests.films import Recording
from viz.audit_context import context_card

pytestmark = pytest.mark.model
PASSAGE = "The valley has many old mills, and a fair in every spring. " * 4


def seat(question, facts):
    return next((f.object for f in facts if f.predicate == "based in"), "unknown")


def report(question, facts):
    return " ".join(f"Lumo is {f.predicate} {f.object}." for f in facts if f.subject == "Lumo")


def audited(folder, places, write=seat, first=(), **options):
    """Each question has eight edges and two passages, and needs the edge at its place."""
    traces = []
    for number, place in enumerate(places):
        edges = [(f"Mill {n}", "colour", "red") for n in range(7)]
        edges.insert(place - 1, ("Lumo", "based in", "Ostby"))
        evidence = [
            *first,
            *edges,
            *({"text": f"{n}. {PASSAGE}", "sources": ["tour.txt"]} for n in "12"),
        ]
        traces.append({"id": str(number), "question": "Where is Lumo based?", "evidence": evidence})
    writer = Recording(write)
    kg_explain.audit(traces=traces, out=folder, generator=writer, **options)

    def measure():
        with explainer_of(None, writer, None, None, {}) as explainer:
            measure_context(explainer, AuditFolder(folder))
        return len(writer.asked)

    assert measure() == measure()
    return stored_context(AuditFolder(folder))


def test_the_rule_is_chosen_on_some_questions_and_holds_on_the_others(tmp_path):
    context = audited(tmp_path, [1, 2, 3, 1, 2, 3])
    rule, trial = context["rule"], context["rule"]["trial"]
    assert (rule["limits"], rule["chosen_on"]) == ({"edge": 3, "passage": 0}, 3)
    assert (trial["claims"], trial["claims_kept"], trial["claims_kept_by_control"]) == (3, 3, 3)
    assert 0.85 < trial["tokens_saved"] / trial["tokens"] < 0.95
    passages, edges = context["by"]["kind"]
    assert passages == {"name": "passage", "sent": 6 * 2 * 60, "needed": 0}
    assert edges["needed"] == context["needed"] == context["by"]["rank"][0]["needed"] > 0
    assert context["by"]["source"][0] == {**passages, "name": "tour.txt"}
    assert context_card(context).title == "Send the first 3 edges and no passages"


def test_a_rule_that_loses_claims_on_the_other_questions_is_not_advised(tmp_path):
    context = audited(tmp_path, [1, 8, 1, 8, 1, 1])
    trial = context["rule"]["trial"]
    assert (trial["claims_kept"], trial["claims_kept_by_control"]) == (1, 3)
    assert context_card(context).title.endswith("did not pass its trial")


def test_a_long_answer_is_tried_claim_by_claim(tmp_path):
    context = audited(tmp_path, [1, 8, 1, 1, 2, 1], report, [("Lumo", "owned by", "Varga Group")])
    rule, trial = context["rule"], context["rule"]["trial"]
    assert rule["limits"] == {"edge": 3, "passage": 0}
    assert (trial["claims"], trial["claims_kept"], trial["claims_kept_by_control"]) == (6, 5, 6)


def test_the_trial_never_passes_a_questions_budget(tmp_path):
    context = audited(tmp_path, [1, 2, 3, 1, 2, 3], budget=12)
    assert (context["questions"], context["rule"]) == (6, None)
    assert "Raise --budget" in context["reason"]


def test_too_few_questions_give_figures_and_no_rule(tmp_path):
    context = audited(tmp_path, [1, 2])
    assert (context["questions"], context["rule"]) == (2, None)
    assert "needs 6 questions" in context["reason"]
