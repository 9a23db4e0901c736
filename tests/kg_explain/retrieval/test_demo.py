"""Each demo question shows what it claims to, with the default models."""

import pytest

from graph_store.names import mentions
from kg_explain.api import explain_prepared
from kg_explain.demo import QUESTIONS
from kg_explain.pipeline.explainer import Explainer
from kg_explain.pipeline.preparing import prepare_question
from kg_explain.settings import Settings


@pytest.fixture(scope="module")
def showing(demo_graph):
    explainer = Explainer(Settings(depth="quick", cache=False), store=demo_graph)
    return lambda shows: explain_prepared(
        explainer, prepare_question(explainer, dict(QUESTIONS)[shows])
    )


def triples(explanation, indices):
    facts = [explanation.evidence[index] for index in indices]
    return {(fact.subject, fact.predicate, fact.object) for fact in facts}


def test_every_fact_has_a_passage_that_names_its_subject(demo_graph):
    facts = list(demo_graph.facts())
    assert 180 < len(facts) < 220
    assert not demo_graph.notices
    for fact in facts:
        (source,) = fact.sources
        assert source.document.endswith(".md")
        assert mentions(source.passage, fact.subject)


@pytest.mark.model
def test_a_two_hop_chain(showing):
    found = showing("a two-hop chain")
    assert (found.answer, found.verdict) == ("Missoula", "grounded")
    assert triples(found, found.sufficient + found.linking) == {
        ("Eraserhead", "director", "David Lynch"),
        ("David Lynch", "place of birth", "Missoula"),
    }


@pytest.mark.model
def test_a_duplicated_fact(showing):
    found = showing("a duplicated fact")
    assert (found.answer, found.verdict) == ("Bernard Herrmann", "grounded")
    assert len(found.sufficient) == 1
    assert triples(found, found.necessary) >= {
        ("Vertigo", "composer", "Bernard Herrmann"),
        ("Vertigo", "music by", "Bernard Herrmann"),
    }


@pytest.mark.model
def test_a_conflict(showing):
    found = showing("a conflict")
    claims = {
        fact.object: fact.sources[0].document
        for fact in found.evidence
        if (fact.subject, fact.predicate) == ("The Third Man", "director")
    }
    assert claims == {"Carol Reed": "films.md", "Orson Welles": "common-misconceptions.md"}
    assert found.verdict == "grounded"
    assert {found.answer, found.proof.answer_without_necessary} == claims.keys()


@pytest.mark.model
def test_an_answer_from_memory(showing):
    found = showing("an answer from memory")
    assert (found.answer.lower(), found.verdict, found.sufficient) == ("japanese", "memory", [])
