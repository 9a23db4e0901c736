import pytest

from graph_store.phrasing import phrase


@pytest.mark.parametrize(
    ("predicate", "words"),
    [
        ("place_of_birth", "place of birth"),
        ("birthPlace", "birth place"),
        ("BORN_IN", "born in"),
        ("IMDb rating", "IMDb rating"),
        ("P19", "P19"),
        ("出生地", "出生地"),
    ],
)
def test_a_relation_reads_as_words_and_names_keep_their_case(predicate, words):
    assert phrase("Ian_McEwan", predicate, "Aldershot") == f"Ian McEwan {words} Aldershot."
