from dataclasses import replace

import pytest

from graph_store.facts import make_fact, make_passage
from graph_store.opening import open_graph
from kg_explain.retrieval.attribution import attribute_facts
from kg_explain.retrieval.cues import spell
from kg_explain.retrieval.encoder import Encoder
from kg_explain.retrieval.retriever import GraphRetriever
from kg_explain.retrieval.words import tokenize

pytestmark = pytest.mark.model
QUESTION = "Where was the director of Eraserhead born?"
FACT = make_fact("David_Lynch", "placeOfBirth", "Missoula")


def blanked(encoder, text):
    """The baseline, written as text so that it goes through the ordinary embedding call."""
    return " ".join("[UNK]" for _ in encoder.model.tokenizer.tokenize(text))


def cosine(encoder, query, passage):
    return float(encoder.embed_queries([query])[0] @ encoder.embed_passages([passage])[0])


def total(fact):
    return fact.subject + fact.predicate + fact.object


@pytest.mark.parametrize("prefixes", [("", ""), ("query: ", "passage: ")])
def test_shares_add_up_to_the_change_from_the_baseline(encoder, monkeypatch, prefixes):
    monkeypatch.setattr(encoder, "query_prefix", prefixes[0])
    monkeypatch.setattr(encoder, "passage_prefix", prefixes[1])
    found = attribute_facts(encoder, QUESTION, [FACT])
    score = cosine(encoder, QUESTION, FACT.text)
    gaps = [
        sum(w.value for w in found.question)
        - (score - cosine(encoder, blanked(encoder, QUESTION), FACT.text)),
        total(found.facts[0]) - (score - cosine(encoder, QUESTION, blanked(encoder, FACT.text))),
    ]
    assert found.method == "integrated_gradients"
    assert found.completeness_error == pytest.approx(max(map(abs, gaps)), abs=1e-4)
    assert found.completeness_error <= 0.005


def test_shares_land_on_the_words_and_parts_that_match(encoder):
    facts = [
        make_fact("Eraserhead", "genre", "horror"),
        make_fact("a shop", "sells", "Eraserhead"),
        make_passage("Few people saw Eraserhead at first."),
    ]
    found = attribute_facts(encoder, "Who likes Eraserhead?", facts)
    assert [word.text for word in found.question] == ["Who", "likes", "Eraserhead?"]
    assert max(found.question, key=lambda word: word.value).text == "Eraserhead?"
    first, second, passage = found.facts
    assert first.subject > 2 * max(first.predicate, first.object)
    assert second.object > max(second.subject, second.predicate)
    assert (passage.subject, passage.predicate) == (0, 0)
    for fact in found.facts:
        assert max(fact.words, key=lambda word: word.value).text.startswith("Eraserhead")
        assert sum(word.value for word in fact.words) == pytest.approx(total(fact), abs=1e-4)


def test_the_score_that_was_ranked_by_is_the_one_attributed(encoder, demo_graph):
    retriever = GraphRetriever(demo_graph, encoder)
    whole = retriever.retrieve(QUESTION)
    cut = replace(whole, facts=whole.facts[:3], paths=())
    found = retriever.attribute(QUESTION, cut)

    def asked(term):
        return QUESTION if term.words is None else spell(tokenize(QUESTION), term.words)

    def score(terms, query=str, passage=str):
        return sum(t.weight * cosine(encoder, query(asked(t)), passage(t.text)) for t in terms)

    def blank(text):
        return blanked(encoder, text)

    slack = found.completeness_error + 1e-4
    for fact, shares in zip(cut.facts, found.facts, strict=True):
        own = [term for term in cut.terms[fact.id] if term.fact_id == fact.id]
        assert total(shares) == pytest.approx(score(own) - score(own, passage=blank), abs=slack)
    changes = [score(cut.terms[f.id]) - score(cut.terms[f.id], query=blank) for f in cut.facts]
    assert sum(word.value for word in found.question) == pytest.approx(sum(changes) / 3, abs=slack)
    assert slack < 0.03
    strongest = sorted(found.question, key=lambda word: -word.value)[:2]
    assert {word.text for word in strongest} == {"director", "born?"}


def test_a_model_without_gradients_gets_occlusion(encoder, tmp_path):
    from sentence_transformers import SentenceTransformer
    from sentence_transformers.sentence_transformer.modules import StaticEmbedding
    from tokenizers import Tokenizer

    tokenizer = Tokenizer.from_str(encoder.model.tokenizer.backend_tokenizer.to_str())
    table = encoder.model.transformers_model.get_input_embeddings().weight[:, :32].contiguous()
    module = StaticEmbedding(tokenizer, embedding_weights=table)
    SentenceTransformer(modules=[module]).save(str(tmp_path), create_model_card=False)
    static = Encoder(str(tmp_path))
    found = attribute_facts(static, "red fox", [make_passage("red barn")])
    assert (found.method, found.steps, found.completeness_error) == ("occlusion", None, None)
    expected = cosine(static, "red fox", "red barn") - cosine(static, "red fox", "barn")
    assert found.facts[0].words[0].value == pytest.approx(expected, abs=1e-5)


def test_no_facts_and_odd_text(encoder):
    assert attribute_facts(encoder, QUESTION, []).facts == []
    found = attribute_facts(encoder, "[SEP] 😀 ?", [make_passage(" "), make_passage("北京 \ud83d")])
    assert [len(fact.words) for fact in found.facts] == [0, 2]


def test_a_passage_added_after_retrieval_has_no_share(encoder, demo_graph):
    retriever = GraphRetriever(demo_graph, encoder, top_k=1)
    found = retriever.retrieve("Who wrote Emma?")
    longer = replace(found, facts=(*found.facts, make_passage("Austen wrote Emma.")))
    scored, added = retriever.attribute("Who wrote Emma?", longer).facts
    assert total(scored) > 0.1
    assert [word.value for word in added.words] == [0, 0, 0]


def test_relevance_is_its_terms_less_fixed_costs(encoder):
    store = open_graph([("Emma", "author", "Jane Austen"), ("Emma", "genre", "comedy")])
    found = GraphRetriever(store, encoder, top_k=1).retrieve("Who wrote Emma?")
    (fact,) = found.facts

    def contrast(words):
        author, genre = (cosine(encoder, words, label) for label in ("author", "genre"))
        return author - (author + genre + 2 * 0.25) / 4

    text = cosine(encoder, "Who wrote Emma?", fact.text)
    expected = contrast("wrote") + 0.15 * contrast("Who wrote") + 0.4 * text - 0.07
    assert fact.relevance == pytest.approx(expected, abs=2e-4)
    asked = {None: "Who wrote Emma?", (0, 1): "Who wrote", (1,): "wrote"}
    terms = sum(t.weight * cosine(encoder, asked[t.words], t.text) for t in found.terms[fact.id])
    assert terms - 0.07 - 1.15 * 0.5 / 4 == pytest.approx(expected, abs=2e-4)
