import json
import os
import shlex
import shutil

import pytest

import kg_explain
from kg_explain import KGExplainError
from kg_explain.audits.gates import missed_impact_gate
from tests.chat_server import ChatServer, error
from tests.command import run
from tests.kg_explain.audits import firms
from tests.kg_explain.audits.firms import FIRMS, MOVED, POISON, first_city


def lists(impact):
    names = ("changed", "untested", "fixed", "broken")
    assert sorted(impact["changed"] + impact["unchanged"] + impact["untested"]) == sorted(FIRMS)
    return {name: impact[name] for name in names if impact[name]}


class Counting:
    """Does not say that it is deterministic, and may stop at one call."""

    def __init__(self, stop_at=None):
        self.asked, self.stop_at = [], stop_at

    def __call__(self, asked, facts):
        if len(self.asked) == self.stop_at:
            raise KeyboardInterrupt
        self.asked.append(asked.split()[-2])
        return first_city(asked, facts)


def test_only_touched_answers_are_asked_and_at_most_three_times(poisoned):
    model = Counting()
    impact = kg_explain.impact(poisoned, without_source=POISON, generator=model)
    assert lists(impact) == {"changed": MOVED, "fixed": MOVED}
    assert model.asked == [FIRMS[0], *(firm for firm in MOVED for _ in range(3))]
    moved = impact["questions"][1]
    assert (moved["before"]["answer"], moved["after"]["answer"]) == ("Caracas", "Denver")
    assert moved["after"]["rests_on"][0]["sources"] == ["registry-0.md"]
    assert "not known what would have been retrieved instead" in impact["notes"][0]
    assert missed_impact_gate(impact, "broken") is None
    assert missed_impact_gate(impact, "changed") == "of the answers, 4 changed."


@pytest.mark.parametrize("fact", ["alderby | city | Quito", ("Alderby", "city", "Quito")])
def test_a_missing_fact_breaks_its_answer(poisoned, fact):
    impact = kg_explain.impact(poisoned, without_fact=fact, generator=first_city)
    assert lists(impact) == {"changed": ["Alderby"], "broken": ["Alderby"]}
    assert (impact["calls"], missed_impact_gate(impact, "broken")) == (
        2,
        "of the answers, 1 broken.",
    )


def test_with_no_model_those_that_lose_their_support_are_untested(poisoned):
    impact = kg_explain.impact(poisoned, without_source=[POISON])
    assert (lists(impact), impact["touched"], impact["calls"]) == ({"untested": MOVED}, 5, 0)
    assert missed_impact_gate(impact, "broken") is None, "they were wrong already"
    assert missed_impact_gate(kg_explain.impact(poisoned, without_source="registry-0.md"), "broken")


def test_a_model_that_answers_otherwise_anyway_changes_nothing(poisoned):
    impact = kg_explain.impact(poisoned, without_source=POISON, generator=lambda *_: "Oslo")
    assert lists(impact) == {"untested": [FIRMS[0], *MOVED]}


def test_a_fact_outlives_one_of_its_sources(tmp_path):
    traces = firms.traces()
    traces[1]["evidence"][0]["sources"].append("mirror.md")
    kg_explain.audit(traces=traces, out=tmp_path, generator=first_city, depth="quick")
    impact = kg_explain.impact(tmp_path, without_source=POISON, generator=first_city)
    assert impact["changed"] == MOVED[1:]
    assert impact["notes"][-1].endswith("another source gives them too: 1.")


def test_a_stopped_replay_resumes_and_repeats_no_call(poisoned):
    first, second = Counting(stop_at=5), Counting()
    with pytest.raises(KeyboardInterrupt):
        kg_explain.impact(poisoned, without_source=POISON, generator=first)
    impact = kg_explain.impact(poisoned, without_source=POISON, generator=second)
    assert (len(first.asked), len(second.asked), impact["fixed"]) == (5, 8, MOVED)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({}, "Name a change"),
        ({"without_source": "reorg notes.md"}, "Did you mean 'wiki/reorg notes.md'"),
        ({"without_fact": "Alderby|city"}, "three parts"),
        ({"without_fact": "Alderby|city|Oslo"}, "There is no fact"),
        ({"graph": [("a", "b", "c")]}, "Your own system retrieved"),
    ],
)
def test_a_change_that_means_nothing_is_refused(poisoned, change, message):
    with pytest.raises(KGExplainError, match=message):
        kg_explain.impact(poisoned, **change)


def test_an_audit_over_a_graph_retrieves_again(tmp_path, word_encoder):
    graph, out = firms.write_graph(tmp_path / "kb.tsv"), tmp_path / "audit"
    options = {"generator": firms.graph_model()}
    questions = list(map(firms.question, FIRMS))
    kg_explain.audit(questions, graph=graph, out=out, depth="quick", top_k=1, **options)
    impact = kg_explain.impact(out, without_source=POISON, **options)
    assert impact["fixed"] and impact["fixed"] == impact["changed"] and not impact["notes"]
    for question in impact["questions"]:
        assert [f["object"] for f in question["added"]] == question["gold_answers"]

    assert kg_explain.impact(out, graph=graph, **options)["touched"] == 0
    new = firms.write_graph(tmp_path / "new.tsv", moved=[FIRMS[2]], truth=False)
    assert kg_explain.impact(out, graph=new, **options)["broken"] == [FIRMS[2]]
    assert FIRMS[2] in kg_explain.impact(out, graph=new)["untested"]

    new.replace(graph)
    blind = kg_explain.impact(out, without_source=POISON, **options)
    assert (blind["fixed"], "has moved or changed" in blind["notes"][0]) == ([], True)


def test_a_retriever_of_ones_own_can_be_the_change(poisoned):
    def mended(asked):
        return firms.evidence(asked.split()[-2], moved=MOVED[:1])

    impact = kg_explain.impact(poisoned, retriever=mended, generator=first_city)
    assert (impact["fixed"], impact["touched"]) == (MOVED[1:], 3)


def test_essays_that_were_only_read_are_replayed_in_their_own_prompts(essays, tmp_path):
    out = shutil.copytree(essays, tmp_path / "audit")
    with ChatServer(firms.essay) as server:
        impact = kg_explain.impact(out, without_source=POISON, base_url=server.url)
        prompts = [request.prompt for request in server.requests if request.prompt]
        assert kg_explain.impact(out, without_source=POISON, base_url=server.url)["calls"] == 0
    assert lists(impact) == {"changed": MOVED, "fixed": MOVED}
    assert len(prompts) == 13
    assert prompts[0] == (
        "HOUSE STYLE\n- Alderby is in Quito.\n- Alderby sells valves.\nWhich city is Alderby in?"
    )
    assert impact["lost_side_claims"] == ["Alderby"]
    assert impact["questions"][0]["lost_claims"] == [
        {"claim": "Alderby has a mascot, Otto.", "still_made": False}
    ]


def test_the_command_fails_on_a_dead_server_then_passes_its_gate(poisoned, tmp_path):
    out, saved = shutil.copytree(poisoned, tmp_path / "audit"), tmp_path / "impact.json"
    with ChatServer(firms.prefers_caracas, script=lambda _: error(400)) as server:
        flags = ("--without-source", POISON, "--base-url", server.url, "--model", "scripted")
        with pytest.raises(KGExplainError, match="same command to resume"):
            kg_explain.impact(out, without_source=POISON, base_url=server.url, model="scripted")
        server.script = None
        done = run("impact", out, *flags, "--fail-on", "broken", "--json", saved)
    assert done.returncode == 0, done.stderr
    assert "4 changed (4 fixed, 0 broken), 1 unchanged" in done.stdout
    assert json.loads(saved.read_text())["changed"] == MOVED


def test_the_command_that_a_narrow_terminal_suggests_tests_a_hosted_model(tmp_path):
    log = tmp_path / "log.jsonl"
    log.write_text("\n".join(map(json.dumps, firms.logged_essays())))
    with ChatServer(firms.essay) as server:
        hosted = ["--base-url", server.url, "--model", "m", "--checker", "local"]
        flags = ["--traces", log, "--out", tmp_path / "audit", "--depth", "read", *hosted]
        done = run("audit", *flags, env=os.environ | {"COLUMNS": "50"})
        command = next(line for line in done.stdout.splitlines() if "kg-explain impact" in line)
        assert "(4 fixed, 0 broken)" in " ".join(run(*shlex.split(command)[1:]).stdout.split())
