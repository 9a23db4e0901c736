import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from graph_store.facts import Entity, make_fact
from graph_store.memory import MemoryStore
from graph_store.names import fold
from kg_explain.retrieval.linking import named_entities
from kg_explain.retrieval.words import folded_name, search_word, search_words, tokenize

LABELS = [
    *("Who", "film", "Memory", "Her", "2", "radium", "Marie Curie", "Curie", "Antonín Dvořák"),
    *("To Have and Have Not", "The Director", "anne_of_cleves", "北京", "Z.P.G.", "दिल्ली"),
    *("C", "C#", "C++", "O-", "O+", "-40", "Google+", "US"),
]
STORE = MemoryStore(
    [make_fact(label, "is in", "catalogue") for label in [*LABELS, "United Nations"]],
    [Entity("United Nations", "United Nations", aliases=("UN",))],
)


@pytest.mark.parametrize(
    ("text", "labels"),
    [
        ("Who directed the film Memory?", ["Memory"]),
        ("who directed the film memory", ["Memory"]),
        ("WHO DIRECTED THE FILM MEMORY", ["Memory"]),
        ("Who Directed The Film Memory?", ["Memory"]),
        ("Who directed the film Who?", ["Who"]),
        ('who directed "her"', ["Her"]),
        ("who is the director of Her", ["Her"]),
        ("Who gave her 2 apples?", []),
        ("who wrote the film To Have and Have Not", ["To Have and Have Not"]),
        ("where was antonin_DVORAK born", ["Antonín Dvořák"]),
        ("who was Anne of Cleves's father?", ["anne_of_cleves"]),
        ("who directed Z.P.G.", ["Z.P.G."]),
        ("When was the UN founded?", ["United Nations"]),
        ("Marie Curie found radium, and kept no memory of it.", ["Marie Curie", "radium"]),
        ("Which is older, Memory or Her?", ["Memory", "Her"]),
        ("北京在哪个国家", ["北京"]),
        ("दिल्ली कहाँ है", ["दिल्ली"]),
        ("Who designed C?", ["C"]),
        ("Who designed C#?", ["C#"]),
        ("is c++ older than c#", ["C++", "C#"]),
        ("who can give blood to o-?", ["O-"]),
        ("what freezes at -40?", ["-40"]),
        ("Who founded Google?", []),
        ("Is it a US-based firm?", ["US"]),
        ("Who", ["Who"]),
        ("?!", []),
    ],
)
def test_names_are_told_from_common_words(text, labels):
    assert [entity.label for entity in named_entities(STORE, text)] == labels


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.text("aZ9 _-.'éÉßøж\u0301北京が한"))
def test_words_spell_the_name_that_stores_index(text):
    assert folded_name(tokenize(text)) == fold(text)


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.text("aZ9 _-+#.)"))
def test_facts_are_indexed_by_the_words_that_questions_are_split_into(text):
    assert search_words(text) == [search_word(text, token) for token in tokenize(text)]
