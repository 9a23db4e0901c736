"""The default sameness: a rewording is no change, and another answer is one."""

import json
from pathlib import Path

import pytest

from graph_store.phrasing import phrase
from kg_explain.answers.gist import GistReader
from kg_explain.traces import parse_trace
from perturb.paths import named_nodes
from tests.films import EVIDENCE, QUESTION

FACTS = [*EVIDENCE, ("David Lynch", "year of birth", "1946"), ("Dune", "release year", "1984")]
BORN = "David Lynch was born in Missoula."
PAIRS = Path(__file__).parents[2] / "benchmarks" / "sameness_pairs.jsonl"


def reader(question, evidence, passages):
    evidence = [phrase(*triple) for triple in evidence] if passages else evidence
    facts = parse_trace({"question": question, "evidence": evidence}).facts
    return GistReader(question, facts, list(named_nodes(facts, question)))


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
        (QUESTION, f"{BORN} He is a painter.", BORN, False),
        (QUESTION, "It was directed by David Lynch. He was born in Missoula.", "Missoula", False),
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
        ("Who is older, David Lynch or Tim Burton?", "David Lynch", "David Lynch, by 9.", True),
        (
            "Who is older, David Lynch or Tim Burton?",
            "David Lynch is older than Tim Burton.",
            "Tim Burton is older than David Lynch.",
            False,
        ),
        (
            "Tell me about David Lynch.",
            "He was born in Missoula. His year of birth is 1946.",
            "His year of birth is 1946. He was born in Missoula.",
            True,
        ),
    ],
)
def test_pairs(question, first, second, same, passages):
    gists = reader(question, FACTS, passages)
    assert gists.same_gist(first, second) == gists.same_gist(second, first) == same


def test_prose_may_use_a_surname_and_hold_many_words():
    passage = "Jacob Marley came to Scrooge. Marley was long dead. Years ago Bob Cratchit came."
    same = reader("Who visits Scrooge?", [passage], False).same_gist
    assert same("He is visited by Jacob Marley.", "It is Marley. That was long ago.")
    assert not same("He is visited by Jacob Marley.", "He is visited by Bob Cratchit.")


@pytest.mark.parametrize("passages", [False, True])
def test_no_change_is_missed_in_the_real_ablations(passages):
    pairs = [json.loads(line) for line in PAIRS.read_text(encoding="utf-8").splitlines()]
    wrong = [
        pair
        for pair in pairs
        if reader(pair["question"], pair["evidence"], passages).same_gist(
            pair["first"], pair["second"]
        )
        != pair["same"]
    ]
    assert [pair["second"] for pair in wrong if not pair["same"]] == []
    assert len(wrong) < len(pairs) / 8


def test_a_name_in_the_singular_is_the_same_unless_it_is_a_name_of_its_own():
    facts = [
        ("Genghis Khan", "ethnicity", "Mongols"),
        ("Bo", "is", "William"),
        ("Cy", "is", "Williams"),
    ]
    gists = reader("What is Genghis Khan's race?", facts, False)
    assert gists.same_gist("His race is likely Mongol.", "The race of Genghis Khan is Mongols.")
    assert not gists.same_gist("His race is William.", "His race is Williams.")
