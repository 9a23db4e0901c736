import pytest

from kg_explain import KGExplainError, explain
from kg_explain.answers.sentences import sentence_bounds
from kg_explain.answers.support import saved_support
from kg_explain.document.record import Ledger, LedgerEntry
from tests.films import EVIDENCE, QUESTION


def essay(question, facts):
    objects = {fact.object for fact in facts}
    sentences = ["Cinema is a young art."]
    if "David Lynch" in objects:
        sentences.append("It was directed by David Lynch.")
    if {"David Lynch", "Missoula"} <= objects:
        sentences.append("He was born in Missoula.")
    return " ".join(sentences)


@pytest.mark.parametrize(
    "sentences",
    [
        ["Dr. J. Smith paid $3.50.", "Really?", "Yes!"],
        ["It is Missoula. [4]", "He paints [5]."],
        ["1. First point", "2. Second point."],
    ],
)
def test_sentences(sentences):
    text = ("\n" if sentences[0][0] == "1" else " ").join(sentences)
    assert [text[start:end] for start, end in sentence_bounds(text)] == sentences


def test_each_sentence_gets_its_own_facts():
    e = explain(QUESTION, evidence=EVIDENCE, generator=essay, depth="quick")
    assert [(span.text, span.facts) for span in e.spans] == [
        ("Cinema is a young art.", []),
        ("It was directed by David Lynch.", [0]),
        ("He was born in Missoula.", [0, 3]),
    ]


def test_the_sentences_of_a_fragile_answer_get_a_short_search():
    def guess(question, facts):
        number = sum(1 << int(fact.subject[1:]) for fact in facts)
        return f"It was lot {number}. The price was {3 * number}."

    evidence = [(f"s{n}", "is", f"o{n}") for n in range(30)]
    e = explain("What was sold?", evidence=evidence, generator=guess, depth="quick")
    assert (e.verdict, [span.status for span in e.spans]) == ("undetermined", ["cut_short"] * 2)
    assert len(e.ledger.entries) < 55


def test_a_span_can_be_chosen_before_or_after():
    before = explain(QUESTION, evidence=EVIDENCE, generator=essay, span="david lynch")
    assert [(span.text, span.facts) for span in before.spans] == [("David Lynch", [0])]
    assert sorted(before.support("Missoula").facts) == [0, 3]
    assert before.support("young art").facts == []
    with pytest.raises(KGExplainError, match="does not contain 'Boise'"):
        before.support("Boise")


def test_saved_token_scores_are_split_by_span():
    e = explain(QUESTION, evidence=EVIDENCE, generator=lambda q, f: "red blue", depth="quick")
    subsets = [[i for i in range(5) if mask >> i & 1] for mask in range(32)]
    entries = [
        LedgerEntry(facts=kept, token_log_probs=[-3.0 * (1 not in kept), -2.0 * (4 not in kept), 0])
        for kept in subsets
    ]
    e = e.model_copy(update={"ledger": Ledger(answer_tokens=["red", " blue", ""], entries=entries)})
    assert [saved_support(e, words).facts for words in ("red", "blue", "red blue")] == [
        [1], [4], [1, 4]
    ]  # fmt: skip
