"""The verdict of a short answer says only what was seen."""

from dataclasses import replace

import pytest

from graph_store.facts import make_fact
from kg_explain import explain, verify
from kg_explain.adapters.framework import FrameworkModel, Written
from tests.films import EVIDENCE, QUESTION, walk

BORN = "Where was Phillip Noyce born?"
NOYCE, NEILL = "Phillip Noyce was born in Griffith.", "Sam Neill was born in Omagh."


def set_off_by(cue, answer):
    return lambda q, facts: answer if any(cue in fact.text for fact in facts) else "I don't know"


def reading_prompts(cue, answer):
    def send(messages):
        return answer if any(cue in message.content for message in messages) else "unknown"

    return FrameworkModel("scripted", send)


def logged(prompt, evidence=(NOYCE, NEILL), *replies):
    messages = [{"role": "user", "content": f"{prompt}\n\n{BORN}"}, *replies]
    trace = {"question": BORN, "evidence": list(evidence), "messages": messages}
    return explain(trace=trace, generator=reading_prompts("Griffith", "Griffith"), depth="quick")


@pytest.mark.model
@pytest.mark.parametrize(
    ("question", "evidence", "answer", "verdict"),
    [
        (
            "Who directed Dead Calm?",
            [("Paris", "capital of", "France"), ("Dead Calm", "genre", "thriller")],
            "It was directed by the great George Miller.",
            "shortcut",
        ),
        ("When did Dead Calm open?", [("Dead Calm", "opened in", "1989")], "1987", "shortcut"),
        ("When did Dead Calm open?", [("Dead Calm", "opened in", "1989")], "1989", "grounded"),
        (
            "Who founded Norvik Pumps?",
            ["Norvik Valves was founded by Ilse Tarn.", "Norvik Pumps makes pumps."],
            "Norvik Pumps was founded by Ilse Tarn.",
            "shortcut",
        ),
        (
            "Who founded Norvik Pumps?",
            ["Norvik Valves was founded by Ilse Tarn.", "Norvik Pumps makes pumps."],
            "Ilse Tarn",
            "shortcut",
        ),
        (
            "Who designed C#?",
            [("C", "designed by", "Dara Rooke"), ("C#", "released in", "2000")],
            "Dara Rooke",
            "undetermined",
        ),
        (
            "Who directed Dead Calm?",
            [("Dead Calm", "writer", "Terry Hayes"), ("Dead Calm", "director", "Phillip Noyce")],
            "Terry Hayes directed it.",
            "undetermined",
        ),
        (BORN, [NOYCE, NEILL], "He was born in Griffith, not Sydney.", "undetermined"),
        (BORN, [NOYCE, NEILL], "Griffith", "grounded"),
        (BORN, [NOYCE, NEILL], "He was born in Omagh.", "shortcut"),
        (
            "Who was Scrooge's partner?",
            [("Scrooge", "partner", "Old Marley"), ("Fred", "uncle", "Scrooge")],
            "Jacob Marley",
            "shortcut",
        ),
        ("Is Dead Calm a thriller?", [("Dead Calm", "genre", "thriller")], "Yes", "grounded"),
        ("Is Dead Calm a comedy?", [("Dead Calm", "genre", "thriller")], "Yes", "shortcut"),
        ("How many sequels has Jaws?", [("Jaws", "sequel", "Jaws II")], "one", "grounded"),
        ("How many sequels has Jaws?", [("Jaws", "sequel", "Jaws II")], "7", "shortcut"),
    ],
)
def test_grounded_means_that_the_facts_state_the_answer(question, evidence, answer, verdict):
    cue = evidence[0] if isinstance(evidence[0], str) else " ".join(evidence[0])
    generator = set_off_by(cue, answer)
    e = explain(question, evidence=evidence, generator=generator, depth="quick")
    assert (e.verdict, e.sufficient) == (verdict, [0])
    assert (e.claims[0].verdict == "grounded") == (verdict == "grounded")
    assert "budget" not in e.proof.reason
    assert verify(e, generator=generator)


def follows_or_takes_the_only_one(question, facts):
    births = {fact.subject: fact.object for fact in facts if fact.predicate == "place of birth"}
    directors = [fact.object for fact in facts if fact.subject == "Ronnie Rocket"]
    led_to = [births[director] for director in directors if director in births]
    return next(iter(led_to or births.values()), "unknown")


def taking(position):
    def generator(question, facts):
        births = [fact.object for fact in facts if fact.predicate == "place of birth"]
        return births[position] if births else "unknown"

    return generator


@pytest.mark.parametrize("twice", [False, True])
@pytest.mark.parametrize(
    ("generator", "verdict", "outcome"),
    [
        (follows_or_takes_the_only_one, "grounded", "followed"),
        (taking(0), "shortcut", "ignored"),
        (taking(-1), "shortcut", "ignored"),
    ],
)
def test_a_hop_is_tested_before_it_is_called_skipped(generator, verdict, outcome, twice):
    evidence = [
        EVIDENCE[0],
        EVIDENCE[3],
        *[("Ronnie Rocket", "directed by", "David Lynch")] * twice,
    ]
    e = explain(QUESTION, evidence=evidence, generator=generator, depth="quick")
    (test,) = e.proof.hop_tests
    assert (e.verdict, e.sufficient, test.old, test.outcome) == (
        verdict,
        [1],
        "David Lynch",
        outcome,
    )
    assert verify(e, generator=generator)


def test_a_function_that_fails_on_a_changed_fact_only_loses_that_test():
    def strict(question, facts):
        assert all((f.subject, f.predicate, f.object) in EVIDENCE for f in facts)
        return taking(0)(question, facts)

    e = explain(QUESTION, evidence=[EVIDENCE[0], EVIDENCE[3]], generator=strict, depth="quick")
    assert (e.verdict, e.sufficient) == ("undetermined", [1])
    assert "failed on a changed fact" in e.proof.reason


@pytest.mark.parametrize(
    ("prompt", "first"),
    [
        (f"{NOYCE}\n{NEILL}\nSummary: {NOYCE}", NOYCE),
        (f"{NOYCE}\n{NEILL}", "Phillip Noyce was\nborn in  Griffith."),
        (f"Phillip Noyce was born\n  in Griffith.\n{NEILL}", NOYCE),
        (
            repr(['Noyce\'s "birthplace" is Griffith.\nYes.', NEILL]),
            'Noyce\'s "birthplace" is Griffith.\nYes.',
        ),
        (
            f"<p>Noyce &amp; kin were born in Griffith.</p>{NEILL}",
            "Noyce & kin were born in Griffith.",
        ),
    ],
)
def test_evidence_is_found_in_the_forms_that_prompts_give_it(prompt, first):
    e = logged(prompt, [first, NEILL])
    assert (e.verdict, e.sufficient, e.left_out) == ("grounded", [0], [])


@pytest.mark.model
def test_a_logged_final_reply_is_the_answer_and_no_part_of_the_prompt():
    reply = {"role": "assistant", "content": "Noyce comes from Griffith."}
    e = logged(f"{NOYCE}\n{NEILL}", (NOYCE, NEILL), reply)
    assert (e.verdict, e.proof.logged_answer) == ("grounded", reply["content"])


def test_memory_is_not_said_while_the_prompt_still_states_the_answer():
    e = logged(f"{NOYCE}\n{NEILL}\nIn short, Griffith is the birthplace of Noyce.")
    assert e.verdict == "undetermined"
    assert e.proof.still_stated == "In short, Griffith is the birthplace of Noyce."


def test_an_instruction_that_names_both_ends_is_never_cut():
    instruction = "Do not confuse Sam Neill with Omagh."
    e = logged(f"{instruction}\n{NOYCE}", [NOYCE, ("Sam Neill", "born in", "Omagh")])
    assert [fact.subject for fact in e.left_out] == ["Sam Neill"]


def test_a_logged_answer_of_lightrag_that_does_not_return_points_to_its_cache():
    messages = [{"role": "user", "content": f"Knowledge Graph Data:\n{NOYCE}\n\n{BORN}"}]
    trace = {"question": BORN, "evidence": [NOYCE], "messages": messages, "answer": "Sydney"}
    e = explain(trace=trace, generator=reading_prompts("Griffith", "Griffith"), depth="quick")
    assert e.verdict == "unstable"
    assert "LightRAG's answer cache" in e.proof.reason


def test_a_search_that_gives_up_does_not_blame_the_budget():
    evidence = [(f"s{n}", "is", f"o{n}") for n in range(30)]

    def guess(question, facts):
        return str(sum(1 << int(fact.subject[1:]) for fact in facts))

    e = explain("What was sold?", evidence=evidence, generator=guess, depth="quick")
    assert e.verdict == "undetermined"
    assert e.cost.calls < e.setup.budget / 2
    assert "budget" not in str(e).lower()


@pytest.mark.parametrize(
    "edit",
    [
        {"verdict": "undetermined"},
        {"verdict": "supported"},
        {"verdict": "shortcut"},
        {"proof": {"answer_without_facts": "Paris"}},
        {"claims": {"verdict": "memory"}},
        {"claims": {"facts": [1, 2]}},
        {"claims": {"quotes": ["He said so.", "And so."]}},
        {"claims": {"text": "Burbank"}},
    ],
)
def test_verify_fails_an_edited_document(edit):
    e = explain(QUESTION, evidence=EVIDENCE, generator=walk, depth="quick")
    ((name, change),) = edit.items()
    if name == "proof":
        change = replace(e.proof, **change)
    elif name == "claims":
        change = [e.claims[0].model_copy(update=change)]
    assert verify(e, generator=walk)
    assert not verify(e.model_copy(update={name: change}), generator=walk)


@pytest.mark.parametrize(("ended", "verdict"), [(True, "undetermined"), (False, "undetermined")])
def test_an_answer_cut_off_in_a_name_is_not_accused(ended, verdict):
    def send(messages):
        has_fact = "Griffith" in messages[-1].content
        return Written("Griff", ended=ended) if has_fact else "unknown"

    facts = [("Phillip Noyce", "place of birth", "Griffith")]
    e = explain(BORN, evidence=facts, generator=FrameworkModel("scripted", send), depth="quick")
    assert (e.verdict, e.sufficient) == (verdict, [0])
    assert ("length limit" in e.proof.reason) is not ended


@pytest.mark.parametrize(("employer", "flagged"), [("Lumo", True), ("Harbex", False)])
def test_an_answer_that_rests_on_an_expired_fact_is_flagged(employer, flagged):
    facts = [
        replace(make_fact("Mira", "works at", "Lumo"), valid_until="2021-03-01T00:00:00Z"),
        replace(make_fact("Mira", "works at", "Harbex"), valid_until="2999-01-01T00:00:00Z"),
    ]
    e = explain("Where does Mira work?", evidence=facts, generator=set_off_by(employer, employer))
    assert [w.text for w in e.claims[0].warnings] == ["This fact expired on 2021-03-01."] * flagged
    assert e.evidence[0].valid_until.startswith("2021-03-01")
