"""Cutting an answer into claims. No model is needed."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kg_explain.answers.blocks import blocks
from kg_explain.answers.checkers.local.roles import statements_of
from kg_explain.answers.evidence import IndexedEvidence, items_of
from kg_explain.answers.splitting import pieces_of, structural_asides
from kg_explain.answers.text import is_english, sentence_bounds, words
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


def claims_of(answer):
    return pieces_of(answer, blocks(answer))


def statements(answer, evidence=(("Lumo", "site", "Ostby"),), question="Tell me about Lumo."):
    facts = parse_trace({"question": question, "evidence": list(evidence)}).facts
    return statements_of(None, question, claims_of(answer), IndexedEvidence(facts))


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_an_essay_gives_its_clauses_items_and_rows_at_their_offsets(newline):
    answer = ESSAY.replace("\n", newline)
    found = {
        answer[piece.start : piece.end]: statement
        for piece, statement in zip(claims_of(answer), statements(answer), strict=True)
    }
    assert {
        "Lumo makes **valves** [1].": "Lumo makes valves.",
        "It was founded in 1902, and": "Lumo was founded in 1902.",
        "it employs 90 people.": "Lumo employs 90 people.",
        "gas valves": "Its products are: … gas valves",
        "| Ostby | 1902 | 60 |": "Site: Ostby; Opened: 1902; Staff: 60",
    }.items() <= found.items()
    assert [a.kind for a in structural_asides(blocks(answer))] == ["reasoning", "heading", "code"]


@pytest.mark.parametrize("answer", ["1984.", "-40", "# 1", "Lumo is old, and it is large."])
def test_a_short_answer_is_one_claim(answer):
    assert [(claim.start, claim.end) for claim in claims_of(answer)] == [(0, len(answer))]


@settings(max_examples=150, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from([*ESSAY.split(" "), "\n", "\n> ", "|", "\r", "\0", ", who is "])))
def test_the_pieces_of_any_text_are_in_order_and_no_word_escapes(pieces):
    answer = " ".join(pieces)
    edges = [edge for claim in claims_of(answer) for edge in (claim.start, claim.end)]
    assert edges == sorted(edges)
    assert all(0 <= edge <= len(answer) for edge in edges)
    held = [*claims_of(answer), *structural_asides(blocks(answer))]
    lost = [w.key for w in words(answer) if not any(p.start <= w.start < p.end for p in held)]
    assert [key for key in lost if key.isalpha()] == []


@pytest.mark.parametrize(
    "sentences",
    [
        ["Dr. J. Smith paid $3.50.", "Really?", "Yes!"],
        ["It is Missoula. [4]", "He paints [5]."],
        ["**It is old.**", "Acme Inc. was sold as No. 5."],
    ],
)
def test_sentences(sentences):
    text = " ".join(sentences)
    assert [text[start:end] for start, end in sentence_bounds(text)] == sentences


@pytest.mark.parametrize(
    ("item", "texts"),
    [
        (
            {
                "text": '{"reference_id": "1", "content": '
                '"He was dead, to\\nbegin with. So \\"it\\" is."}'
            },
            ["reference id: 1", "He was dead, to begin with.", 'So "it" is.'],
        ),
        (
            {"subject": "LUMO", "text": "0|LUMO|Lumo makes gas valves. It is old."},
            ["LUMO", "Lumo makes gas valves.", "Lumo makes gas valves. … It is old."],
        ),
        ({"text": "{'c.id': 'Harbex'}"}, ["id: Harbex"]),
        (("Ada_Lovelace", "birthPlace", "London"), ["Ada Lovelace – birth place: London"]),
    ],
)
def test_evidence_is_quoted_exactly_and_read_plainly(item, texts):
    (fact,) = parse_trace({"question": "?", "evidence": [item]}).facts
    assert [item.text for item in items_of(fact)] == texts
    assert all(
        IndexedEvidence([fact]).excerpt(i, "states").quote in fact.text for i in items_of(fact)
    )


@pytest.mark.parametrize(
    ("text", "english"),
    [
        ("Who founded Lumo? Ilse Tarn", True),
        ("Wer hat die Firma gegründet? Sie wurde von einer Frau aus dem Norden gegründet.", False),
        ("谁创办了公司？", False),
    ],
)
def test_language(text, english):
    assert is_english(text) == english


@pytest.mark.parametrize("name", ["United States of Belgium", "Motociklu vasara"])
def test_a_pronoun_stands_for_an_entitys_whole_name(name):
    answer = f"{name} is old. It has a flag."
    evidence = [(name, "has", "flag"), ("United States", "has", "flag")]
    assert statements(answer, evidence, "What is there?")[1] == f"{name} has a flag."
