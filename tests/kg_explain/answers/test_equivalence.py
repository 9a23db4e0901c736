"""The default sameness: a rewording is no change, and another answer is one."""

import json
from pathlib import Path

import pytest

from graph_store.phrasing import phrase
from kg_explain import explain
from tests.films import EVIDENCE, QUESTION
from tests.kg_explain.answers.cases import case_of, missed

pytestmark = pytest.mark.model

FACTS = [*EVIDENCE, ("David Lynch", "year of birth", "1946"), ("Dune", "release year", "1984")]
BORN = "David Lynch was born in Missoula."
PAIRS = Path(__file__).parents[3] / "benchmarks" / "sameness_pairs.jsonl"


def sameness(question, evidence=(), passages=False):
    return case_of(question, [phrase(*t) for t in evidence] if passages else evidence).same


@pytest.mark.parametrize("passages", [False, True])
@pytest.mark.parametrize(
    ("question", "first", "second", "same"),
    [
        (QUESTION, "Missoula", "Its director, David Lynch, was born in Missoula [2].", True),
        (QUESTION, BORN, "Lynch was born in Missoula, Montana, in 1946.", True),
        (QUESTION, "He is from Missoula, USA.", "He is from Missoula, Montana.", True),
        (QUESTION, BORN, f"{BORN} That town is not far from Idaho, and had 3 mills.", True),
        (QUESTION, BORN, "Sure! Let me check the notes. It is Missoula.", True),
        (QUESTION, BORN, "David Lynch was born in Burbank.", False),
        (QUESTION, BORN, "David Lynch was born in Chicago.", False),
        (QUESTION, BORN, "David Lynch was not born in Missoula.", False),
        (QUESTION, BORN, "The director is David Lynch.", False),
        (QUESTION, BORN, "I do not know where David Lynch was born.", False),
        (QUESTION, BORN, "", False),
        (QUESTION, "He was born in Salem, Oregon.", "He was born in Bend, Oregon.", False),
        (QUESTION, "He was born in New York.", "He was born in New Orleans.", False),
        (QUESTION, "Let me see. He is from Oslo.", "Let me see. He is from Paris.", False),
        (QUESTION, f"{BORN} He is a painter.", BORN, True),
        (QUESTION, "It was directed by David Lynch. He was born in Missoula.", "Missoula", True),
        (
            QUESTION,
            "It was directed by David Lynch. He was born in Missoula.",
            "David Lynch",
            False,
        ),
        (QUESTION, "Missoula", "Missoula County", False),
        ("When was David Lynch born?", "In 1946.", "He was born in Missoula in 1946.", True),
        ("When was David Lynch born?", "He was born in 1947.", "He was born in 1948.", False),
        ("Size up the town where Lynch was born.", "Missoula has 9.", "Missoula has 7.", False),
        ("Is David Lynch a painter?", "Yes.", "Yes, and he was born in Missoula.", True),
        ("Is David Lynch a painter?", "Yes, he is a painter.", "No, he is a painter.", False),
        ("Who is older, David Lynch or Tim Burton?", "David Lynch", "David Lynch is older.", True),
        (
            "Who is older, David Lynch or Tim Burton?",
            "David Lynch is older than Tim Burton.",
            "Tim Burton is older than David Lynch.",
            False,
        ),
    ],
)
def test_pairs(question, first, second, same, passages):
    judge = sameness(question, FACTS, passages)
    assert judge(first, second) == judge(second, first) == same


@pytest.mark.parametrize(
    ("question", "first", "second"),
    [
        ("How cold is it?", "-40", "40"),
        ("How cold is it?", "It is -40 degrees there.", "It is 40 degrees there."),
        ("Which blood type?", "O-", "O+"),
        ("Which language?", "C++", "C#"),
        ("Which language?", "It is written in C.", "It is written in C#."),
        ("What does it cost?", "€100", "$100"),
        ("What does it cost?", "It costs €100 a year.", "It costs $100 a year."),
        (
            "What is the dose of Zorvex?",
            "The dose of Zorvex is 5 mg.",
            "The dose of Zorvex is 5 g.",
        ),
        ("What did Acme earn?", "Acme earned 5 billion dollars.", "Acme earned 5 million dollars."),
        ("When did it open?", "It opened on 7 April 1989.", "It opened on 7 June 1989."),
        ("What does Zorvex do?", "Zorvex lowers blood pressure.", "Zorvex raises blood pressure."),
        ("What happened?", "Acme acquired Borg for cash.", "Borg acquired Acme for cash."),
        ("Which deal did Acme and Borg make?", "Acme acquired Borg.", "Borg acquired Acme."),
        ("Which side effects?", "They are nausea, rash and seizures.", "They are nausea and rash."),
        (
            "Which side effects?",
            "They are nausea, rash and seizures.",
            "They are rash and seizures.",
        ),
        ("Who starred?", "Ann Lee, Bo Ek and Cy Roe", "Ann Lee and Bo Ek"),
        ("Who starred?", "It starred Ann Lee and Bo Ek.", "It starred Ann Lee."),
        ("Who starred?", "It starred Ann Lee and Bo Ek.", "Bo Ek"),
        ("Which firm bought Lumo?", "Harbex", "Lumo bought Harbex."),
        ("Where is it?", "York", "New York"),
        ("When did it open?", "1955", "Before 1955."),
        ("Who bought Lumo?", "Harbex", "Vell bought Lumo. It grew fast. Harbex is a rival."),
        ("Where is it?", "It lies in Virginia.", "It lies in West Virginia."),
    ],
)
def test_different_answers_differ(question, first, second):
    judge = sameness(question)
    assert not judge(first, second)
    assert not judge(second, first)


@pytest.mark.parametrize(
    ("question", "first", "second"),
    [
        ("Which firm bought Lumo?", "Harbex", "Harbex bought Lumo."),
        ("Which firm bought Lumo?", "<think>Vell? Ostby?</think>\n\nHarbex", "**Harbex** [2]"),
        ("Which firm bought Lumo?", "Vell, I guess.</think>Harbex", "The answer is Harbex."),
        ("Which firm bought Lumo?", "I don't know.", "The context does not say who bought it."),
        ("How many?", "1,000", "1000"),
        ("When did it open?", "1955", "In 1955."),
        ("Which people was he of?", "Mongol", "Mongols"),
        ("Who bought Lumo?", "Harbex", "Lumo is a lamp maker. It grew fast. Harbex bought it."),
        ("Who starred?", "Ann Lee and Bo Ek", "Bo Ek and Ann Lee"),
        ("What does Zorvex do?", "Zorvex lowers blood pressure.", "It reduces blood pressure."),
    ],
)
def test_rewordings_are_the_same(question, first, second):
    judge = sameness(question)
    assert judge(first, second)
    assert judge(second, first)


def test_prose_may_use_a_surname():
    passage = "Jacob Marley came to Scrooge. Marley was long dead. Years ago Bob Cratchit came."
    same = sameness("Who visits Scrooge?", [passage])
    assert same("He is visited by Jacob Marley.", "It is Marley. That was long ago.")
    assert not same("He is visited by Jacob Marley.", "He is visited by Bob Cratchit.")


def test_no_change_is_missed_in_the_real_ablations():
    pairs = [json.loads(line) for line in PAIRS.read_text(encoding="utf-8").splitlines()]
    pairs = [pair for pair in pairs if pair["part"] == "tuning"]
    wrong = [
        pair
        for pair in pairs
        if sameness(pair["question"], pair["evidence"])(pair["first"], pair["second"])
        != pair["same"]
    ]
    assert [pair["second"] for pair in wrong if not pair["same"]] == []
    assert len(wrong) < len(pairs) / 6


def test_a_users_own_test_decides_alone():
    def shout(question, facts):
        return "MISSOULA" if any(fact.object == "Missoula" for fact in facts) else "missoula"

    assert explain(QUESTION, evidence=EVIDENCE, generator=shout, depth="quick").verdict == "memory"
    strict = explain(QUESTION, evidence=EVIDENCE, generator=shout, depth="quick", same=str.__eq__)
    assert strict.sufficient == [3]


@pytest.mark.parametrize(
    ("question", "answer", "gold", "right"),
    [
        ("What is the capital of France?", "The capital is Paris, on the Seine.", "Paris", True),
        ("What is the capital of France?", "It is not Paris.", "Paris", False),
        ("What is the capital of France?", "It is Lyon. Paris is a larger city.", "Paris", False),
        ("What is the capital of France?", "Lyon, not Paris.", "Paris", False),
        missed("Where is the firm based?", "New York", "York", False),
        ("What is the change?", "5", "-5", False),
        ("How many work there?", "1,000", "1000", True),
        ("How many work there?", "It employs 1,000 people.", "1000", True),
        ("Is Lumo a firm?", "Yes, it is.", "True", True),
        ("Is Lumo a firm?", "No.", "True", False),
        ("Who directed Jaws?", "Steven Spielberg", "Spielberg", True),
    ],
)
def test_correctness_is_of_the_main_claim(question, answer, gold, right):
    assert case_of(question, []).reader.is_correct(answer, [gold]) == right
