"""Depth read, with the real entailment model."""

import json

import pytest

from kg_explain import KGExplainError, explain, verify
from kg_explain.settings import MULTILINGUAL_CHECKER
from tests.films import EVIDENCE, QUESTION
from tests.kg_explain.answers.cases import read

pytestmark = pytest.mark.model

ASKED = "Tell me about Veltrano Mills."
HISTORY = (
    "The valley is wet for most of the year. Veltrano Mills opened in 1874 beside the river. "
    "It weaves linen for hotels. The road there is steep."
)
MILLS = [
    {"subject": "Veltrano Mills", "predicate": "owned by", "object": "Caldra", "reference": "1"},
    {"subject": "Caldra", "predicate": "seat", "object": "Drevenmoor", "reference": "2"},
    {"text": HISTORY, "sources": ["history.pdf"], "reference": "3"},
    {
        "subject": "Veltrano Mills",
        "predicate": "manager",
        "object": "Ilse Tarn",
        "reference": "4",
        "sources": [
            {"document": "staff.md", "passage": "We hire in spring. Ilse Tarn runs Veltrano Mills."}
        ],
    },
    {"text": "Veltrano Mills employs 90 people.", "sources": ["a.md"], "reference": "5"},
    {"text": "Veltrano Mills employs 140 people.", "sources": ["b.md"], "reference": "6"},
]
ESSAY = """Sure! Here is an overview.

## Veltrano Mills

Veltrano Mills was founded in 1902. It makes linen for hotels [3]. It once supplied sails to the
Danish navy [3]. It is owned by a firm whose seat is Drevenmoor.
Ilse Tarn manages Veltrano Mills [1][9].
It employs 90 people. The sources do not say how much it earns.

Let me know if you need more."""


def test_each_claim_gets_its_verdict_quotes_path_and_citations():
    e = read(ASKED, MILLS, ESSAY)
    founded, linen, sails, owner, manager, staff = e.claims
    assert [(claim.verdict, claim.facts) for claim in e.claims] == [
        ("contradicted", [2]),
        ("supported", [2]),
        ("unsupported", []),
        ("supported", [0, 1]),
        ("supported", [3]),
        ("supported", [4]),
    ]
    assert (e.verdict, e.cost.calls, e.setup.generator, founded.main) == (
        "unsupported",
        0,
        None,
        True,
    )
    assert founded.quotes == ["Veltrano Mills opened in 1874 beside the river."]
    assert linen.quotes == ["It weaves linen for hotels."]
    assert owner.path == [0, 1]
    assert manager.excerpts[0].source.passage == "Ilse Tarn runs Veltrano Mills."
    assert [(x.fact, x.stance) for x in staff.excerpts] == [(4, "states"), (5, "contradicts")]
    assert [
        (c.marker, c.facts, c.supports) for x in (linen, sails, manager) for c in x.citations
    ] == [
        ("3", [2], True),
        ("3", [2], False),
        ("1", [0], False),
        ("9", [], False),
    ]
    assert verify(e)


@pytest.mark.parametrize(
    ("answer", "verdict", "facts"),
    [
        ("Missoula", "supported", [0, 3]),
        ("He was born in Missoula.", "supported", [0, 3]),
        ("Burbank", "unsupported", None),
        ("Atlantis", "unsupported", None),
    ],
)
def test_a_short_answer_is_read_with_its_question(answer, verdict, facts):
    e = read(QUESTION, EVIDENCE, answer)
    assert e.verdict == verdict
    assert facts is None or sorted(e.claims[0].facts) == facts


@pytest.mark.parametrize(
    "answer",
    [
        "",
        " ...",
        "Unknown.",
        "I don’t know",
        "I'm sorry, but I can't help with that.",
        "Sorry. I do not have enough information.",
        "The provided documents do not contain this information.",
        "The facts provided do not say where David Lynch was born.",
        "The birthplace of David Lynch is unknown.",
        "Based on the facts, the director's birthplace is not specified in the given facts.",
        "It is not possible to determine where he was born.",
        "The context is silent on this.",
        "Unfortunately the graph has no record of that.",
        "Not stated",
        "I could not find his birthplace. Ronnie Rocket is a comedy.",
    ],
)
def test_a_refusal_abstains_and_shows_the_likely_answer(answer):
    e = read(QUESTION.replace("born", "born, or what was his place of birth"), EVIDENCE, answer)
    assert (e.verdict, e.proof.overlooked) == ("abstained", [0, 3])


@pytest.mark.parametrize(
    ("question", "answer"),
    [
        ("Does Zorvex cause cancer?", "No, there is no evidence that it causes cancer."),
        (QUESTION, "He was born in Missoula, and the year is unknown."),
        (QUESTION, "Missoula, though the year is unknown."),
        (QUESTION, "The year is unknown. He was born in Missoula."),
        (QUESTION, "His birthplace is unknown, but it may be Missoula."),
        (QUESTION, "Missoula is not known for films."),
        ("What is the sequel of Ronnie Rocket?", "I Don't Know Jack"),
        ("What is the budget of Ronnie Rocket?", "Its budget is unknown."),
    ],
)
def test_an_answer_that_speaks_of_something_unknown_is_no_refusal(question, answer):
    more = [
        ("Ronnie Rocket", "sequel", "I Don't Know Jack"),
        ("Ronnie Rocket", "budget", "unknown"),
    ]
    assert read(question, [*EVIDENCE, *more], answer).verdict != "abstained"


def test_a_refusal_beside_a_querys_rows_shows_them():
    asked, refusal = "Which firm bought Lumo?", "I don't know the answer."
    assert read(asked, ["{'c.id': 'Harbex'}"], refusal).proof.overlooked == [0]
    assert read(asked, [("Lumo", "based in", "Ostby")], refusal).proof.overlooked == []


def test_another_language_is_read_by_the_multilingual_model_and_never_flagged():
    evidence = ["Die Mühle wurde im Jahr 1874 von einer Frau aus dem Norden eröffnet."]
    answer = "Eine Frau aus dem Norden eröffnete die Mühle. Die Mühle brannte im Jahr 1950 ab."
    e = read("Was weißt du über die Mühle?", evidence, answer)
    assert [claim.verdict for claim in e.claims] == ["supported", "undetermined"]
    assert (e.verdict, e.setup.checker.name) == ("undetermined", MULTILINGUAL_CHECKER)
    assert "not in English" in e.notes[0]


def test_without_the_default_checker_doubt_is_undetermined(monkeypatch, tmp_path):
    monkeypatch.setattr(
        "kg_explain.answers.checkers.local.checker.DEFAULT_CHECKER", str(tmp_path / "absent")
    )
    e = read(ASKED, MILLS, "Veltrano Mills employs 90 people. It makes linen for hotels.")
    assert [claim.verdict for claim in e.claims] == ["supported", "undetermined"]
    assert "No checker could be loaded" in e.notes[0]


def test_bad_input_names_the_fix():
    with pytest.raises(KGExplainError, match="needs a logged answer"):
        explain(ASKED, evidence=MILLS, depth="read")
    with pytest.raises(KGExplainError, match="Name an entailment model"):
        read(ASKED, MILLS, ESSAY, checker="sentence-transformers/all-MiniLM-L6-v2")


def test_a_real_lightrag_prompt_sources_all_but_the_invention(data):
    trace = json.loads((data.parent / "cases/traces/lightrag-30k.json").read_text("utf-8"))
    e = explain(trace=trace, depth="read")
    *stated, invented = e.claims
    assert {claim.verdict for claim in stated} <= {"supported", "undetermined"}
    assert sum(claim.verdict == "supported" for claim in stated) >= len(stated) - 2
    assert (invented.verdict, invented.facts) == ("unsupported", [])
    assert "Harry Burnett" in invented.text
    assert max(len(quote) for claim in stated for quote in claim.quotes) < 400


@pytest.mark.model
def test_an_edge_keeps_its_own_word_and_borrows_none_from_another_firm():
    def edge(predicate, value, text):
        return {"subject": "Norvik Mills", "predicate": predicate, "object": value, "text": text}

    evidence = [
        edge(
            "buys from",
            "Ondara Works",
            '{"description": "Norvik Mills buys wool from Ondara Works."}',
        ),
        edge("operates", "411", "Norvik Mills operates 411."),
        "Halden Trading operates 215 looms. Halden Trading buys wool from Brenn Farms.",
    ]
    answer = "Norvik Mills buys wool from Ondara Works. Norvik Mills has 411 looms in operation."
    trace = {"question": "Describe Norvik Mills.", "evidence": evidence, "answer": answer}
    wool, looms = explain(trace=trace, depth="read").claims
    assert (wool.verdict, wool.facts) == ("supported", [0])
    assert 2 not in looms.facts


def test_an_edge_whose_ends_were_sorted_is_read_as_its_description_has_it():
    record = (
        '{"entity1": "Acme Tools", "entity2": "Borg", "description": "Borg acquired Acme Tools."}'
    )
    edge = {"subject": "Acme Tools", "predicate": "acquired", "object": "Borg", "text": record}
    answer = "Borg acquired Acme Tools. Acme Tools acquired Borg."
    trace = {"question": "Describe Borg.", "evidence": [edge], "answer": answer}
    stated, reversed_ = explain(trace=trace, depth="read").claims
    assert (stated.verdict, stated.facts) == ("supported", [0])
    assert reversed_.verdict != "supported"


def test_a_sentence_that_names_both_ends_does_not_hide_their_edge():
    evidence = [
        ("Eraserhead", "director", "David Lynch"),
        "David Lynch spent five years shooting Eraserhead, his first feature. It opened in 1977.",
    ]
    answer = "David Lynch directed Eraserhead. Eraserhead opened in 1977."
    trace = {"question": "Describe Eraserhead.", "evidence": evidence, "answer": answer}
    directed, _ = explain(trace=trace, depth="read").claims
    assert (directed.verdict, directed.facts) == ("supported", [0])


def test_a_subsidiarys_fact_is_not_its_parents():
    evidence = [
        ("Halden Marine Ltd", "parent_of", "Halden Marine Services Ltd"),
        ("Halden Marine Ltd", "incorporated_in", "Cyprus"),
        ("Halden Marine Services Ltd", "incorporated_in", "Malta"),
    ]
    asked, said = "Tell me about Halden Marine Ltd.", "Halden Marine Ltd is incorporated in {}."
    assert read(asked, evidence, said.format("Cyprus")).verdict == "supported"
    assert read(asked, evidence, said.format("Malta")).verdict != "supported"
