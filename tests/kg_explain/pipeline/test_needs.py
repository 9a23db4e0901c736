"""Answers that need facts which they do not repeat."""

import json
import re
from pathlib import Path

import pytest

from kg_explain import explain, load, verify
from kg_explain.document.scores import Attribution, FactAttribution, Word
from tests.films import Recording
from tests.viz.test_interaction import edges

pytestmark = pytest.mark.model

FINANCE = Path(__file__).parents[2] / "fixtures" / "finance.json"
FIRM = "Halden Marine Ltd"


def compliance(question, facts):
    """Follows owners to a listed person, applies the policy, and adds up the payments."""
    listed = {f.subject: f.object for f in facts if f.predicate == "listed_on"}
    owners = {
        f.object: (f.subject, int(share[1]))
        for f in facts
        if (share := re.match(r"owns_(\d+)", f.predicate)) and int(share[1]) > 50
    }
    said, (parent, first) = [], owners.get(FIRM, (None, 0))
    person, second = owners.get(parent, (None, 0))
    if person not in listed:
        said.append(f"No sanctioned owner of {FIRM} was found.")
    else:
        if any(f.text.startswith("Policy 4.2") for f in facts):
            said.append(f"{FIRM} should be treated as blocked under Policy 4.2.")
        said.append(f"{parent} owns {first}% of {FIRM}. {person} holds {second}% of {parent}.")
        said.append(f"{person} is on the {listed[person]}.")
    rows = [json.loads(f.text) for f in facts if f.text.startswith("{")]
    if paid := [row for row in rows if row["from"] == FIRM and row["to"] in listed]:
        total, payee = sum(row["amount_usd"] for row in paid) / 1e6, paid[0]["to"]
        said.append(f"{FIRM} sent {len(paid)} payments totalling ${total} million to {payee}.")
        said.append(f"{payee} is on the {listed[payee]}.")
    return " ".join(said)


def filmography(question, facts, recalled=None):
    films = [f.object for f in facts if (f.subject, f.predicate) == ("Tom Hanks", "ACTED_IN")]
    years = sorted((f.object, f.subject) for f in facts if f.predicate == "released")
    years = [(year, film) for year, film in years if film in films]
    if not years:
        return "I cannot answer that from the context."
    (first, earliest), (last, latest) = years[0], years[-1]
    makers = [f.subject for f in facts if (f.predicate, f.object) == ("DIRECTED", earliest)]
    return (
        f"Tom Hanks has acted in {recalled or len(films)} films in the graph. "
        f"The earliest is {earliest} ({first}). "
        + "".join(f"{earliest} was directed by {maker}. " for maker in makers)
        + f"The most recent is {latest} ({last})."
    )


def logged(path):
    return {k: v for k, v in json.loads(path.read_text()).items() if k != "messages"}


@pytest.fixture(scope="module")
def finance():
    return explain(trace=logged(FINANCE), generator=compliance, cache=False)


def test_the_chain_the_policy_and_the_payments_are_credited_and_nothing_else(finance):
    needed = [9, 11, 13, 17, 20, 24, 29]
    assert finance.minimal_context.facts == needed
    assert [at for at, fact in enumerate(finance.evidence) if fact.reliance != 0] == needed
    assert sum(fact.reliance for fact in finance.evidence) == pytest.approx(1)
    assert finance.claims[0].triggered_by == [9, 17, 20, 24]
    kept = [finance.evidence[at] for at in needed]
    assert compliance("", kept) == finance.answer
    share = sum(len(f.text) + 1 for f in kept) / sum(len(f.text) + 1 for f in finance.evidence)
    assert finance.minimal_context.share == pytest.approx(share, abs=1e-4)
    levels = (finance.levels.edge, finance.levels.node, finance.levels.path, finance.levels.source)
    assert {scores.status for scores in levels} == {"estimated"}
    used = [unit for scores in levels for unit in scores.units if unit.reliance and unit.role]
    assert {unit.role for unit in used} == {"aligned", "under-ranked"}


def test_leading_nodes_and_paths_and_a_row_are_really_removed(finance, tmp_path):
    finance.save(tmp_path / "e.json")
    e = load(tmp_path / "e.json")
    node = next(removal for removal in e.removals if removal.label == "Corvus Holdings BV")
    assert (node.lost, node.whole_prompt) == ([0, 1, 2], True)
    assert node.answer.startswith("No sanctioned owner")
    path = next(removal for removal in e.removals if removal.level == "path")
    assert (path.facts, path.lost) == ([9, 20, 24], [0, 1, 2])
    (row,) = e.row_tests
    assert (row.claim, row.outcome) == (3, "followed")
    assert "Minimal context: 7 of 31 facts" in str(e)
    assert "The answer became “No sanctioned owner" in e.to_html()


def test_verify_runs_the_minimal_context_again_and_fails_false_ones(finance):
    assert verify(finance, generator=compliance)
    minimal, (node, *_), (row,) = finance.minimal_context, finance.removals, finance.row_tests
    changes = {
        "minimal_context": minimal.model_copy(update={"facts": [0, *minimal.facts[1:]]}),
        "removals": [node.model_copy(update={"lost": [0, 1, 2, 3, 4]})],
        "row_tests": [row.model_copy(update={"outcome": "kept"})],
    }
    checks = verify(finance.model_copy(update=changes), generator=compliance).checks
    assert {check.claim for check in checks if not check.holds} == {
        "The minimal context has its saved size",
        "The minimal context brings the tested claims back",
        "The claims came back without each fact that scores zero",
        "The saved runs show what each removal did",
    }


@pytest.mark.service
def test_the_graph_opens_on_what_is_needed_and_a_click_shows_the_retrievers_words(finance, browse):
    facts = [
        FactAttribution(subject=1, predicate=0, object=0, words=[Word(text=f.subject, value=1)])
        for f in finance.evidence
    ]
    words = Attribution(method="occlusion", question=[], facts=facts)
    page = browse.html(finance.model_copy(update={"attribution": words}).to_html())
    assert set(edges(page)) == {*finance.minimal_context.facts, *range(6)}
    legend = page.locator("[data-legend]")
    assert "needed, but ranked low (7)" in legend.inner_text()
    page.locator("[data-modes]").get_by_role("button", name="Paths").click()
    assert "needed paths" in page.locator("[data-caption]").inner_text()
    page.locator('.needs li [data-facts="20"]').click()
    assert page.locator(".inspected:visible .shade4").inner_text() == "Viktor Resnik"


@pytest.mark.parametrize("budget", [2, 8, 16])
def test_what_a_small_budget_leaves_untested_is_unknown_and_so_is_warg(budget):
    e = explain(trace=logged(FINANCE), generator=Recording(compliance), budget=budget)
    assert all(e.evidence[at].reliance != 0 for at in (9, 11, 13, 17, 20, 24, 29))
    assert e.cost.calls <= budget
    if budget == 2:
        assert (e.alignment.edge.warg, e.levels.edge.status) == (None, "cut_short")
        assert e.alignment.edge.reason == e.unknown["evidence.reliance"]
        assert {unit.role for unit in e.levels.edge.units} == {None}
        assert "not known" in e.to_html()


def test_a_claim_that_is_seldom_made_still_credits_what_it_needs():
    asked = []

    def forgetful(question, facts):
        asked.append(facts)
        is_late = len(asked) > 2
        return compliance(question, [f for f in facts if is_late or "Policy" not in f.text])

    e = explain(trace=logged(FINANCE), generator=forgetful, cache=False)
    assert e.evidence[17].text.startswith("Policy 4.2")
    assert e.evidence[17].reliance > 0
    assert 17 in e.claims[0].triggered_by


def test_a_sum_that_follows_its_rows_is_grounded_and_one_that_is_recalled_is_not():
    rows = [{"text": json.dumps({"payee": "Orsa", "amount": n})} for n in (120, 340, 75)]

    def explained(total_of):
        def write(question, facts):
            amounts = [json.loads(f.text)["amount"] for f in facts if f.text.startswith("{")]
            if not amounts:
                return "I cannot answer that from the context."
            based = "".join(f"Orsa is based in {f.object}. " for f in facts if f.subject == "Orsa")
            return f"{based}The total amount paid to Orsa is {total_of(amounts)}."

        evidence = [("Orsa", "based in", "Bergen"), *rows]
        e = explain("Where is Orsa based?", evidence=evidence, generator=write, cache=False)
        assert verify(e, generator=write)
        return e.row_tests[0].outcome, e.claims[1].verdict

    assert explained(sum) == ("followed", "grounded")
    assert explained(lambda amounts: 535) == ("kept", "supported")


@pytest.mark.parametrize(("recalled", "outcome"), [(None, "followed"), (12, "kept")])
def test_a_count_is_told_from_a_recalled_figure(data, recalled, outcome):
    path = data.parent / "cases" / "reliance" / "hanks.json"
    if not path.is_file():
        pytest.skip("the case holds public data, and is absent")
    e = explain(trace=logged(path), generator=Recording(lambda *a: filmography(*a, recalled)))
    assert (e.row_tests[0].claim, e.row_tests[0].outcome) == (0, outcome)
    films = [at for at, fact in enumerate(e.evidence) if fact.predicate == "ACTED_IN"]
    needed = sorted([*([3, 7] if recalled else films), 14, 25, 33])
    assert e.minimal_context.facts == needed
    assert [at for at, fact in enumerate(e.evidence) if fact.reliance] == needed
    assert {e.levels.edge.units[at].role for at in needed} <= {"aligned", "under-ranked"}
