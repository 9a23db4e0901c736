"""Whether another answer still makes a claim. The near misses were written by SmolLM2."""

import pytest

from kg_explain.answers.recurrence import Recurrence
from tests.kg_explain.answers.cases import case_of

pytestmark = pytest.mark.model

QIN = [
    ("Qin dynasty", "continent", "Asia"),
    ("Qin dynasty", "instance of", "historical Chinese state"),
    ("Qin dynasty", "founded by", "Ying Zheng"),
]
STATE = (
    "The Qin dynasty is considered an instance of Chinese history and a historical Chinese state "
    "within the continent of Asia."
)


@pytest.mark.parametrize(
    ("claim", "answer", "made"),
    [
        (STATE, "The Qin dynasty was a historical Chinese state on the continent of Asia.", True),
        (
            STATE,
            "The Qin dynasty was an instance of a Chinese dynasty that served as the first "
            "imperial dynasty in China, with its capital located at Xianyang. It is known for its "
            "significant contributions to Chinese history and culture, including the construction "
            "of the Great Wall and the standardization of language and currency across the empire.",
            False,
        ),
        (
            STATE,
            "The Qin dynasty was an absolute monarchy with a single ruler holding power over the "
            "entire country. The capital city of the Qin dynasty was Xianyang in Asia. This "
            "ancient civilization played a significant role in shaping Asian history and culture.",
            False,
        ),
        ("Ying Zheng founded the Qin dynasty.", "The Qin dynasty was founded by Zheng.", True),
    ],
)
def test_an_answer_that_lacks_a_node_of_the_claim_does_not_make_it(claim, answer, made):
    reader = case_of("Write about the Qin dynasty.", QIN).reader
    assert bool(Recurrence(reader).made(claim, answer).made) == made
