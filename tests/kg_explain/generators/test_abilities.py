"""A user's own model class need declare nothing, and keeps whatever abilities it names."""

import threading

import pytest

import kg_explain
from tests.word_model import WordModel, reads_chain

QUESTION = "Where was the director of Ronnie Rocket born?"
EVIDENCE = [
    ("Ronnie Rocket", "director", "David Lynch"),
    ("David Lynch", "place of birth", "Missoula"),
    ("Dune", "genre", "science fiction"),
]


class Remote(WordModel):
    concurrency = 2

    def generate(self, prompts):
        assert len(prompts) == 1
        self.threads.add(threading.get_ident())
        return super().generate(prompts)

    def attention(self, prompt, spans):
        return [float("Missoula" in span) for span in spans]


def by_attention(model):
    found = kg_explain.explain(QUESTION, evidence=EVIDENCE, generator=model)
    assert (found.answer, found.sufficient) == ("Missoula", [0, 1])
    return kg_explain.analyse(found, "counterfactuals", generator=model, order_by="attention")


def test_a_model_that_names_no_ability_is_explained_without_them():
    with pytest.raises(kg_explain.KGExplainError, match="Only a local model shows its attention"):
        by_attention(WordModel(reads_chain))


def test_the_abilities_that_a_model_names_are_used():
    model = Remote(reads_chain)
    model.threads = set()
    assert by_attention(model).counterfactuals.top_down.found.facts == [1]
    assert model.threads - {threading.get_ident()}
