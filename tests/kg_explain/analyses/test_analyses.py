"""Depth deep and the single analyses, through the public interface."""

import json
import random
import re

import pytest

import kg_explain
from graph_store.facts import Entity, make_fact
from graph_store.memory import MemoryStore
from kg_explain.analyses.table import ANALYSES
from tests.perturb.searches.tables import brute_rules, random_table, shared_table

QUESTION = "Where was the spouse of Ann born?"
EVIDENCE = [
    ("Ann", "spouse", "Bob"),
    ("Bob", "born in", "Oslo"),
    ("Bob", "birthplace", "Oslo"),
    ("Bob", "born in", "Rome"),
    ("Cy", "born in", "Lima"),
    ("Ann", "age", "40"),
]
FILLER = [(f"s{n}", f"p{n}", f"o{n}") for n in range(14)]


def oracle(question, facts):
    """The first birthplace of whoever is named as the spouse."""
    spouses = {fact.object for fact in facts if fact.predicate == "spouse"}
    born = [f.object for f in facts if f.subject in spouses and f.predicate.startswith("b")]
    return born[0] if born else "Paris"


def explain(evidence=EVIDENCE, generator=oracle, **options):
    return kg_explain.explain(QUESTION, evidence=evidence, generator=generator, **options)


def analyse(explanation, kind, generator=oracle, **options):
    return kg_explain.analyse(explanation, kind, generator=generator, **options)


def broken(explanation, generator=oracle):
    return [c for c in kg_explain.verify(explanation, generator=generator).checks if not c.holds]


def facts_of(sets):
    return [found.facts for found in sets]


@pytest.fixture(scope="module")
def deep():
    return analyse(explain(depth="deep"), "repair", target="Rome")


@pytest.fixture(scope="module")
def quick():
    return explain(depth="quick")


def test_deep_finds_the_known_structure(deep):
    assert deep.proofs.formula == "A and (B or C)"
    assert facts_of(deep.proofs.alternatives) == facts_of(deep.rules.retention) == [[0, 1], [0, 2]]
    assert facts_of(deep.proofs.cuts) == facts_of(deep.rules.omission) == [[0], [1, 2]]
    assert deep.counterfactuals.top_down.found.facts == [0]
    readings = {tuple(u.facts[0] for u in p.units): p.reading for p in deep.interactions.pairs}
    assert (readings[0, 1], readings[1, 2], readings[4, 5]) == (
        "complements",
        "substitutes",
        "independent",
    )
    (conflict,) = deep.conflicts.found
    assert [(side.facts, side.won) for side in conflict.sides] == [([1, 2], True), ([3], False)]
    assert conflict.order_decides
    assert {a.answer: a.count for a in deep.distribution.answers} == {
        "Paris": 36,
        "Oslo": 24,
        "Rome": 4,
    }
    assert (deep.orders.nearest.swaps, deep.orders.nearest.exact) == (2, True)
    assert deep.repair.found.removed.facts == [1, 2]
    assert not broken(deep)


def test_below_deep_each_section_is_null_with_a_reason(quick):
    assert all(getattr(quick, name) is None and quick.unknown[name] for name in ANALYSES)


def table_generator(table):
    index = {(f.subject, f.predicate, f.object): i for i, f in enumerate(table.facts)}
    return lambda _, facts: table.answer_to(index[f.subject, f.predicate, f.object] for f in facts)


def check_exact_rules(table, **options):
    count, generator = len(table.facts), table_generator(table)
    evidence = [(f.subject, f.predicate, f.object) for f in table.facts]
    found = kg_explain.explain(
        table.question, evidence=evidence, generator=generator, depth="deep", **options
    )
    everything = set(range(count))
    for listed, passes in (
        (found.rules.retention, lambda kept: table.answer_to(kept) == table.answer),
        (found.rules.omission, lambda gone: table.answer_to(everything - gone) != table.answer),
    ):
        assert all(rule.exact for rule in listed)
        assert {frozenset(rule.facts) for rule in listed} == brute_rules(count, passes)
    return found


@pytest.mark.parametrize("budget", [None, 80])
def test_rules_are_exact_when_the_budget_covers_the_subsets(budget):
    for seed in range(8):
        table = random_table(seed)
        assert not broken(check_exact_rules(table, budget=budget), table_generator(table))


def test_a_generator_that_chokes_on_edits_costs_only_the_edits(data):
    found = check_exact_rules(shared_table(data, 3))
    assert found.edits is None
    assert "KeyError" in found.unknown["edits"]


@pytest.mark.parametrize("budget", [1, 3, 9, 20, 45, 120, 400])
def test_one_budget_caps_every_analysis(budget):
    calls = []

    def counting(question, facts):
        calls.append(facts)
        return oracle(question, facts)

    found = explain(EVIDENCE + FILLER, counting, depth="deep", budget=budget)
    assert len(calls) == found.cost.calls <= budget
    assert all(getattr(found, name) is not None or found.unknown[name] for name in ANALYSES)
    assert not found.rules.exact and found.rules.unexplored
    assert not broken(found)
    assert "Rules" in str(found) and "Rules" in found.to_html()


def test_the_default_budget_reaches_every_analysis_at_twenty_facts():
    found = explain(EVIDENCE + FILLER, depth="deep")
    assert {name for name in ANALYSES if getattr(found, name) is None} == {"system", "repair"}
    assert facts_of(found.rules.retention) == [[0, 1], [0, 2]]
    assert facts_of(found.rules.omission) == [[0], [1, 2]]
    assert all(not rule.exact and 0 < rule.bound < 0.4 for rule in found.rules.retention)
    assert found.orders.curve and found.orders.best and found.orders.distribution


def test_a_noisy_generator_is_voted_on():
    draw = random.Random(1)

    def noisy(question, facts):
        return "Nowhere" if draw.random() < 0.1 else oracle(question, facts)

    found = explain(generator=noisy, depth="deep", budget=1500)
    assert found.proof.noise.changed
    assert found.proofs.alternatives[0].facts in ([0, 1], [0, 2])


@pytest.mark.parametrize("evidence", [[], EVIDENCE[:1], ["Ann's spouse was born in Paris."] * 2])
def test_deep_copes_with_little_evidence(evidence):
    found = explain(evidence, depth="deep")
    assert not broken(found)
    assert str(found) and found.to_html()


@pytest.mark.parametrize("unit", ["node", "path", "relation", "source"])
def test_each_analysis_takes_any_unit(unit):
    parts = ("subject", "predicate", "object")
    evidence = [
        {**dict(zip(parts, triple, strict=True)), "sources": [f"d{n % 4}"]}
        for n, triple in enumerate(EVIDENCE)
    ]
    found = explain(evidence)
    for kind in set(ANALYSES) - {"system", "repair"}:
        found = analyse(found, kind, unit=unit)
        assert getattr(found, kind).unit == unit
    found = analyse(found, "repair", unit=unit, target="Paris")
    assert len(found.repair.found.removed.units) == (3 if unit == "path" else 1)
    assert not broken(found)
    assert str(found) and found.to_html()
    if unit == "node":
        assert [[u.label for u in p.units] for p in found.proofs.alternatives] == [
            ["Ann", "Bob", "Oslo"]
        ]


@pytest.fixture(scope="module")
def by_source():
    sources = ["family.md", "a.md", "b.md", "c.md", "c.md", "family.md"]
    keys = ("subject", "predicate", "object")
    evidence = [
        {**dict(zip(keys, triple, strict=True)), "sources": [source]}
        for triple, source in zip(EVIDENCE, sources, strict=True)
    ]
    return analyse(analyse(explain(evidence), "orders", unit="source"), "conflicts", unit="source")


def test_sources_are_reordered_whole(by_source):
    orders = by_source.orders
    assert facts_of(orders.blocks) == [(0, 5), (1,), (2,), (3, 4)]
    assert (orders.nearest.found.context, orders.nearest.swaps) == ([0, 5, 3, 4, 1, 2], 2)
    assert {a.answer: a.count for a in orders.distribution.answers} == {"Oslo": 16, "Rome": 8}
    assert "Move this source from place 4 to 2" in " ".join(str(by_source).split())
    assert not broken(by_source)


def test_a_conflict_names_the_sources_that_won_and_runs_them_without_the_rival_source(by_source):
    (conflict,) = by_source.conflicts.found
    assert [([u.label for u in s.units], s.context, s.won) for s in conflict.sides] == [
        (["a.md", "b.md"], [0, 1, 2, 5], True),
        (["c.md"], [0, 3, 4, 5], False),
    ]


def test_an_analysis_continues_the_ledger_and_pays_for_nothing_twice(quick):
    once = analyse(quick, "rules", budget=64)
    assert once.rules.exact and "rules" not in once.unknown and quick.rules is None
    assert analyse(once, "rules", budget=0).cost.calls == once.cost.calls > quick.cost.calls


@pytest.mark.parametrize(
    "option",
    [
        {"target": "rome"},
        {"contains": "Rome"},
        {"pattern": re.compile("^r", re.IGNORECASE)},
        {"predicate": lambda answer: answer in ("Rome", "Lima")},
    ],
)
def test_rules_for_the_users_own_test(option):
    found = analyse(explain([EVIDENCE[i] for i in (0, 3, 1)]), "rules", **option)
    assert (facts_of(found.rules.retention), found.rules.omission) == ([[0, 1]], [])
    assert not broken(found)


def test_counterfactuals_and_orders_toward_a_target(quick):
    found = analyse(quick, "counterfactuals", target="Rome", order_by="retriever")
    found = analyse(found, "orders", target="Rome", best=5, measured=True, facts=[3])
    assert found.counterfactuals.top_down.found.facts == [1, 2]
    assert found.counterfactuals.bottom_up.found.facts == [0, 3]
    assert [point.changed for point in found.orders.curve.points] == [True] * 2 + [False] * 4
    assert all((o.effect == "helps") == (o.answer == "Rome") for o in found.orders.best.orders)
    assert (len(found.orders.best.orders), found.orders.best.weights) == (5, "measured")
    assert not broken(found)


def test_a_swap_tells_the_graph_from_memory(quick):
    def remembering(question, facts):
        return "Oslo" if any(fact.subject == "Bob" for fact in facts) else "Paris"

    for generator, follows in ((oracle, "graph"), (remembering, "memory")):
        found = analyse(explain(generator=generator), "edits", generator, swap_for="Kyiv")
        assert [edit.follows for edit in found.edits.outcomes if edit.follows] == [follows]


def test_edits_take_aliases_and_stand_ins_from_the_graph():
    facts = [make_fact(*triple) for triple in [*EVIDENCE, ("Cy", "born in", "Quito")]]
    graph = MemoryStore(facts, [Entity("Bob", "Bob", ("Robert",))])
    found = explain([*EVIDENCE[:2], EVIDENCE[4], ("BOB", "likes", "Tea")])
    found = analyse(found, "edits", graph=graph, merge=True, add=[("Bob", "met", "Cy")])
    done = {edit.description: edit.answer for edit in found.edits.outcomes}
    assert done["Call Bob by the name Robert"] == done["Add “Bob met Cy.”"] == "Oslo"
    assert done["Swap Oslo for Quito"] == "Quito"
    assert done["Merge BOB into Bob"] == "Oslo"
    assert not broken(found)


def test_repair_adds_from_the_graph_only_when_it_is_given():
    found = explain([EVIDENCE[0], EVIDENCE[3]])
    assert analyse(found, "repair", target="Oslo").repair.found is None
    repaired = analyse(found, "repair", target="Oslo", graph=EVIDENCE)
    fix = repaired.repair.found
    assert (fix.removed.facts, repaired.ledger.added[fix.added[0] - 2].object) == ([1], "Oslo")
    assert not broken(repaired)


@pytest.mark.model
@pytest.mark.parametrize("unit", ["edge", "node"])
def test_the_whole_system_retrieves_what_takes_a_facts_place(unit):
    graph = kg_explain.open_graph([EVIDENCE[i] for i in (0, 1, 3)])
    found = kg_explain.explain(QUESTION, graph=graph, generator=oracle, top_k=2, depth="quick")
    (born,) = (i for i, fact in enumerate(found.evidence) if fact.predicate == "born in")
    edited = analyse(found, "system", graph=graph, facts=[born], unit=unit)
    if unit == "edge":
        assert {found.answer, edited.system.retrieved.answer} == {"Oslo", "Rome"}
        assert len(edited.system.entered) == 1
    else:
        assert edited.system.retrieved.context == []
    assert edited.system.prompt_only.answer == "Paris"
    assert graph.stats().facts == 3
    assert not broken(edited)
    assert "The whole system" in str(edited)


@pytest.mark.parametrize(
    ("path", "value"),
    [
        ("rules.retention.0.facts", [0]),
        ("rules.omission", []),
        ("proofs.formula", "A and B and C"),
        ("proofs.cuts.1.answer", "Lima"),
        ("counterfactuals.top_down.found.facts", [4]),
        ("counterfactuals.bottom_up.found", None),
        ("interactions.pairs.0.value", 3.0),
        ("conflicts.found.0.sides.1.won", True),
        ("distribution.answers.1.count", 25),
        ("orders.nearest.found.context", [0, 2, 1, 3, 5, 4]),
        ("orders.curve.points.0.value", 0.3),
        ("orders.best.orders.0.answer", "Lima"),
        ("edits.outcomes.0.answer", "Quito"),
        ("centrality.spearman.degree", -0.5),
        ("repair.found.removed.facts", [1]),
    ],
)
def test_verify_catches_a_false_claim(deep, tmp_path, path, value):
    document = part = deep.to_dict()
    *parents, last = (int(key) if key.isdigit() else key for key in path.split("."))
    for key in parents:
        part = part[key]
    part[last] = value
    (tmp_path / "e.json").write_text(json.dumps(document))
    assert broken(tmp_path / "e.json")


def test_a_document_that_points_past_its_facts_is_refused(deep, tmp_path):
    document = deep.to_dict()
    document["edits"]["outcomes"][0]["context"] = [999]
    (tmp_path / "e.json").write_text(json.dumps(document))
    with pytest.raises(kg_explain.KGExplainError, match="999"):
        kg_explain.load(tmp_path / "e.json")


@pytest.mark.parametrize(
    ("kind", "options", "message"),
    [
        ("rule", {}, "Choose from proofs"),
        ("repair", {}, "needs the right answer"),
        ("repair", {"target": " "}, "not be blank"),
        ("orders", {"merge": True}, "takes no merge"),
        ("proofs", {"unit": "source"}, "no sources"),
        ("proofs", {"unit": "word"}, "unit cannot be"),
        ("rules", {"pattern": "("}, "regular expression"),
        ("rules", {"pattern": "a", "contains": "b"}, "only one"),
        ("edits", {"facts": [6]}, "no fact 6"),
        ("edits", {"add": [("a", "b")]}, "triples"),
        ("counterfactuals", {"order_by": "attention"}, "local model"),
        ("distribution", {"budget": 1}, "too small"),
        ("system", {}, "built-in retriever"),
        ("centrality", {}, "depth standard"),
    ],
)
def test_bad_requests_name_the_fix(quick, kind, options, message):
    with pytest.raises(kg_explain.KGExplainError, match=message):
        analyse(quick, kind, **options)


def test_views_show_edited_text_as_text():
    name = "<img src=x onerror=alert(1)>[red]\x1b[2J"
    found = analyse(explain(depth="quick"), "edits", swap_for=name)
    assert "<img src=x" not in found.to_html() and "&lt;img src=x" in found.to_html()
    assert "[red]" in str(found) and "\x1b" not in str(found)
