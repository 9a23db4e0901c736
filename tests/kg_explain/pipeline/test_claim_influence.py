"""Each claim's influence, from a model whose token scores are known."""

import re

import pytest

from kg_explain import explain
from perturb.games.oracle import Score
from tests.films import EVIDENCE, QUESTION
from tests.word_model import WordModel

pytestmark = pytest.mark.model
ANSWER = "Ronnie Rocket was directed by David Lynch. David Lynch was born in Missoula."
FILLER = [(f"Box {n}", "holds", f"{n * 7} pens") for n in range(9)]


class ByToken(WordModel):
    """The first sentence gains 4 from the director's fact, and the second 2 and 1 from others."""

    can_score = True

    def __init__(self):
        super().__init__(lambda prompt: ANSWER)
        self.scored = []

    def score(self, prompts, answer):
        self.scored += prompts
        pieces = tuple(re.findall(r"\s*\S+", answer.text))
        return [self._score(prompt[-1].content, pieces) for prompt in prompts]

    def _score(self, text, pieces):
        gains = {
            " Lynch.": 4 * bool(re.search("Rocket.*Lynch", text)),
            " Missoula.": 2 * ("Missoula" in text) + ("painter" in text),
        }
        by_token = tuple(gains.get(piece, 4) - 4.1 for piece in pieces)
        return Score(sum(by_token), pieces, by_token)


@pytest.mark.parametrize(("filler", "within"), [([], 1e-9), (FILLER, 0.4)])
def test_each_claim_has_the_influence_of_its_own_tokens(filler, within):
    model, rest = ByToken(), [0] * len(filler)
    e = explain(QUESTION, evidence=EVIDENCE + filler, generator=model, influence=True)
    director, birth = (claim.influence for claim in e.claims)
    assert director == pytest.approx([4, 0, 0, 0, 0, *rest], abs=within)
    assert birth == pytest.approx([0, 0, 0, 2, 1, *rest], abs=within)
    assert len(model.scored) == len(set(model.scored)) <= e.cost.calls
    assert "most raise the probability" in e.to_html()


def test_a_long_prompt_is_scored_on_a_few_of_its_facts():
    model = ByToken()
    filler = [{"text": f"Box {n} holds {'pens and ' * 30}ink."} for n in range(30)]
    e = explain(QUESTION, evidence=EVIDENCE + filler, generator=model, influence=True)
    director, birth = (claim.influence for claim in e.claims)
    assert director == pytest.approx([4, *[0] * 34], abs=0.4)
    assert birth[:4] == pytest.approx([0, 0, 0, 2], abs=0.4)
    assert sum(birth) == pytest.approx(3, abs=0.05)
    boxes = sum(prompt[-1].content.count("Box") for prompt in model.scored)
    assert boxes < 4 * len(filler)


def test_without_a_method_or_a_budget_nothing_is_scored():
    model = ByToken()
    e = explain(QUESTION, evidence=EVIDENCE, generator=model)
    assert ([claim.influence for claim in e.claims], model.scored) == ([None, None], [])
