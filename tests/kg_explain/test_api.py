import asyncio

import pytest

import kg_explain
from kg_explain import KGExplainError, explain
from tests.films import CHAIN, EVIDENCE, QUESTION, Recording, Scoring, walk
from tests.word_model import WordModel, reads_chain


def scored(scores):
    keys = ("subject", "predicate", "object")
    return [
        {**dict(zip(keys, triple, strict=True)), "score": score, "sources": [f"{triple[0]}.md"]}
        for triple, score in zip(EVIDENCE, scores, strict=True)
    ]


def test_a_chain_is_proved_and_shares_the_credit():
    e = explain(QUESTION, evidence=EVIDENCE, generator=Scoring())
    assert (e.answer, e.verdict, e.sufficient) == ("Missoula", "grounded", CHAIN)
    assert e.necessary in ([0], [3])
    assert e.proof.answer_without_necessary == "Los Angeles"
    assert [fact.influence for fact in e.evidence] == pytest.approx([3, 0, 0, 3, 0], abs=1e-9)
    assert [u.leave_one_out for u in e.levels.edge.units] == pytest.approx([6, 0, 0, 6, 0])
    nodes = {unit.label: unit.influence for unit in e.levels.node.units if unit.influence > 1e-6}
    assert nodes == pytest.approx({"Ronnie Rocket": 2, "David Lynch": 2, "Missoula": 2})
    assert max(e.levels.path.units, key=lambda unit: unit.influence).facts == CHAIN


def test_alignment_finds_the_bridge_and_rolls_up_by_source():
    e = explain(QUESTION, evidence=scored([0.9, 0.8, 0.6, 0.3, 0.1]), generator=Scoring())
    assert e.alignment.edge.warg == pytest.approx(0.1 / (0.85 - 1 / 3))
    assert e.alignment.bridges == [3]
    assert [u.role for u in e.levels.node.units if u.label == "Ronnie Rocket"] == [None]
    sources = {unit.label: unit.influence for unit in e.levels.source.units}
    assert sources == pytest.approx(
        {"Ronnie Rocket.md": 3, "David Lynch.md": 3, "Tim Burton.md": 0}, abs=1e-9
    )


def test_an_order_alone_aligns_by_rank_and_no_order_not_at_all():
    ranked = explain(QUESTION, evidence=EVIDENCE, generator=walk)
    assert ranked.alignment.basis == "rank"
    assert ranked.alignment.edge.warg == pytest.approx(1 / 3)
    trace = {"question": QUESTION, "evidence": EVIDENCE, "order": "none"}
    unordered = explain(trace=trace, generator=walk).alignment.edge
    assert unordered.warg is None
    assert "neither scores nor an order" in unordered.reason


def test_quick_leaves_influence_null_with_a_reason():
    document = explain(QUESTION, evidence=EVIDENCE, generator=walk, depth="quick").to_dict()
    assert document["sufficient"] == CHAIN
    assert {fact["influence"] for fact in document["evidence"]} == {None}
    assert document["alignment"]["path"]["warg"] is None
    assert "quick" in document["unknown"]["levels.edge"]


@pytest.mark.parametrize("depth", ["quick", "standard", "deep"])
@pytest.mark.parametrize("budget", [1, 2, 3, 5, 9, 17, 30])
def test_the_budget_caps_every_method_together(budget, depth):
    for generator in (Recording(), Scoring()):
        e = explain(QUESTION, evidence=EVIDENCE, generator=generator, budget=budget, depth=depth)
        assert len(set(generator.asked)) == e.cost.calls <= budget
        assert e.verdict == "undetermined" or e.sufficient == CHAIN
        assert kg_explain.verify(e, generator=generator).holds
        assert "Missoula" in str(e)


@pytest.mark.parametrize(
    ("answer", "evidence", "verdict"),
    [
        ("Missoula", EVIDENCE, "memory"),
        ("I don't know.", EVIDENCE, "abstained"),
        ("x", [], "memory"),
    ],
)
def test_answers_that_need_no_facts(answer, evidence, verdict):
    e = explain(QUESTION, evidence=evidence, generator=lambda question, facts: answer)
    assert (e.verdict, e.necessary) == (verdict, None)
    assert e.alignment.edge.warg is None
    assert answer.split()[0] in e.to_html()


def test_facts_are_packed_by_rank_and_the_rest_reported():
    unlimited = WordModel(reads_chain)
    explain(QUESTION, evidence=[EVIDENCE[i] for i in CHAIN], generator=unlimited, depth="quick")
    model = WordModel(reads_chain, window=unlimited.count_tokens(unlimited.prompts[0]))
    e = explain(QUESTION, evidence=scored([0.9, 0.1, 0.2, 0.8, 0.3]), generator=model)
    assert [fact.object for fact in e.evidence] == ["David Lynch", "Missoula"]
    assert [fact.rank for fact in e.left_out] == [5, 4, 3]
    assert "Left out 3 of 5" in e.notes[0]


@pytest.mark.parametrize("cap", [80, 300, 700])
def test_the_token_cap_is_never_passed(cap):
    model = WordModel(reads_chain)
    e = explain(QUESTION, evidence=EVIDENCE, generator=model, token_cap=cap, depth="deep")
    assert sum(model.count_tokens(p) + 1 for p in model.prompts) == e.cost.tokens <= cap


def test_a_failed_call_is_an_error_and_not_a_changed_answer():
    def fragile(question, facts):
        if len(facts) < 5:
            raise TimeoutError("too slow")
        return "Missoula"

    with pytest.raises(KGExplainError, match="failed with TimeoutError: too slow"):
        explain(QUESTION, evidence=EVIDENCE, generator=fragile)


def test_async_functions_work_inside_a_running_loop():
    async def retrieve(question):
        return EVIDENCE

    async def generate(question, facts):
        await asyncio.sleep(0)
        return walk(question, facts)

    async def notebook_cell():
        return explain(QUESTION, retriever=retrieve, generator=generate, depth="quick")

    assert asyncio.run(notebook_cell()).sufficient == CHAIN


def test_passages_are_linked_to_the_graph_that_is_given():
    passages = ["David Lynch wrote Ronnie Rocket.", "Burbank is dry.", "He is from Missoula."]

    def read(question, facts):
        return "Missoula" if passages[2] in [fact.text for fact in facts] else "Boston"

    e = explain(QUESTION, evidence=passages, graph=EVIDENCE, generator=read)
    assert (e.verdict, e.sufficient, e.proof.connection_tested) == ("undetermined", [2], False)
    assert {node.label for node in e.evidence[0].mentions} == {"David Lynch", "Ronnie Rocket"}


def test_the_users_own_sameness_is_used_and_recorded():
    def same(first, second):
        return len(first) > 3 and len(second) > 3

    e = explain(QUESTION, evidence=EVIDENCE, generator=walk, same=same)
    assert (e.verdict, e.setup.sameness) == ("memory", "custom")
    assert kg_explain.verify(e, generator=walk, same=same).holds


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"depth": "full"}, "depth cannot be full"),
        ({"budget": 0}, "budget cannot be 0"),
        ({"buget": 3}, "Did you mean budget"),
        ({"template": "{question}"}, "has no {facts}"),
        ({"question": " "}, "question is missing"),
        ({"evidence": [("a", "b")]}, "item 1 must be three names"),
        ({"evidence": "a b c"}, "must be a list"),
        ({"evidence": None}, "no graph to retrieve from"),
        ({"generator": "gpt"}, "must be a function"),
        ({"generator": lambda question, facts: None}, "returned NoneType"),
    ],
)
def test_bad_arguments_name_the_cause(arguments, message):
    given = {"question": QUESTION, "evidence": EVIDENCE, "generator": walk, **arguments}
    with pytest.raises(KGExplainError, match=message):
        explain(**given)


def test_a_namesake_of_the_answer_does_not_make_it_a_shortcut():
    evidence = [*EVIDENCE, ("Twin Peaks", "tag", "missoula")]
    assert explain(QUESTION, evidence=evidence, generator=walk, depth="quick").verdict == "grounded"
