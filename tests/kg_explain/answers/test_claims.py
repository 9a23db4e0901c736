"""Cutting an answer into claims. No model is needed."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kg_explain.answers.claims import split_claims
from kg_explain.answers.excerpts import excerpts_of
from kg_explain.answers.sentences import sentence_bounds
from kg_explain.answers.words import reads_as_english
from kg_explain.traces.trace import parse_trace

ESSAY = """<think>The user wants Lumo. Lumo is in Vell.</think>
# Lumo

**Overview**

Lumo makes **valves** [1]. It was founded in 1902, and it employs 90 people. Want more?

Its products are:
- gas valves
- **Range**: The largest pump moves 40 litres a second.

| Site | Opened | Staff |
|---|---|---|
| Ostby | 1902 | 60 |

```
print("Lumo is a bank.")
```

### References
- [1] Lumo is a register.
"""


def claims_of(answer, question="Tell me about Lumo."):
    return split_claims(answer, question, lambda name: name in ("Lumo", "Ostby"))


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_an_essay_gives_its_clauses_items_and_rows_at_their_offsets(newline):
    answer = ESSAY.replace("\n", newline)
    assert [(answer[c.start : c.end], c.statements[0]) for c in claims_of(answer)] == [
        ("Lumo makes **valves** [1].", "Lumo makes valves."),
        ("It was founded in 1902", "Lumo was founded in 1902."),
        ("it employs 90 people.", "Lumo employs 90 people."),
        ("gas valves", "Lumo's products are gas valves."),
        (
            "**Range**: The largest pump moves 40 litres a second.",
            "The largest pump moves 40 litres a second.",
        ),
        ("| Ostby | 1902 | 60 |", "Ostby: opened 1902, staff 60."),
    ]


@pytest.mark.parametrize("answer", ["1984.", "-40", "# 1", "Lumo is old, and it is large."])
def test_a_short_answer_is_one_claim(answer):
    assert [(claim.start, claim.end) for claim in claims_of(answer)] == [(0, len(answer))]


@settings(max_examples=150, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from([*ESSAY.split(" "), "\n", "\n> ", "|", "\r", "\0", ", who is "])))
def test_claims_of_any_text_are_in_order_and_apart(pieces):
    answer = " ".join(pieces)
    edges = [edge for claim in claims_of(answer) for edge in (claim.start, claim.end)]
    assert edges == sorted(edges)
    assert all(0 <= edge <= len(answer) for edge in edges)


@pytest.mark.parametrize(
    "sentences",
    [
        ["Dr. J. Smith paid $3.50.", "Really?", "Yes!"],
        ["It is Missoula. [4]", "He paints [5]."],
        ["1. First point", "2. Second point."],
        ["**It is old.**", "Acme Inc. was sold as No. 5."],
    ],
)
def test_sentences(sentences):
    text = ("\n" if sentences[0][0] == "1" else " ").join(sentences)
    assert [text[start:end] for start, end in sentence_bounds(text)] == sentences


@pytest.mark.parametrize(
    ("item", "texts"),
    [
        (
            {
                "text": '{"reference_id": "1", "content": '
                '"He was dead, to\\nbegin with. So \\"it\\" is."}'
            },
            ["He was dead, to begin with."],
        ),
        (
            {"subject": "LUMO", "text": "0|LUMO|Lumo makes gas valves. It is old."},
            ["Lumo makes gas valves.", "It is old."],
        ),
        ({"text": "{'c.id': 'Harbex'}"}, ["c.id: Harbex"]),
        (("Ada_Lovelace", "birthPlace", "London"), ["Ada Lovelace birth place London."]),
    ],
)
def test_evidence_is_quoted_exactly_and_read_plainly(item, texts):
    (fact,) = parse_trace({"question": "?", "evidence": [item]}).facts
    excerpts = excerpts_of(0, fact)
    assert [excerpt.text for excerpt in excerpts] == texts
    assert all(excerpt.quote in fact.text for excerpt in excerpts)


@pytest.mark.parametrize(
    ("text", "english"),
    [
        ("Who founded Lumo? Ilse Tarn", True),
        ("Wer hat die Firma gegründet? Sie wurde von einer Frau aus dem Norden gegründet.", False),
        ("谁创办了公司？", False),
    ],
)
def test_language(text, english):
    assert reads_as_english(text) == english


@pytest.mark.parametrize("name", ["United States of Belgium", "Motociklu vasara"])
def test_a_pronoun_stands_for_an_entitys_whole_name(name):
    answer = f"{name} is old. It has a flag."
    claims = split_claims(answer, "What is there?", lambda word: True, [name, "United States"])
    assert claims[1].statements[0] == f"{name} has a flag."
