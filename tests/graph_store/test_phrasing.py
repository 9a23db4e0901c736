import pytest

from graph_store.phrasing import phrase


@pytest.mark.parametrize(
    ("predicate", "words"),
    [
        ("place_of_birth", "place of birth"),
        ("birthPlace", "birth place"),
        ("BORN_IN", "born in"),
        ("IMDb rating", "IMDb rating"),
        ("people.ethnicity.languages_spoken", "languages spoken"),
        ("ns:film.film.directed_by", "directed by"),
        ("/people/person/place_of_birth", "place of birth"),
        ("/film/actor/film./film/performance/film", "film"),
        ("address.postCode", "address post code"),
        ("and/or", "and/or"),
        ("actor/writer/director", "actor/writer/director"),
        ("U.S. state", "U.S. state"),
        ("v1.2.3", "v1.2.3"),
        ("P19", "P19"),
        ("出生地", "出生地"),
    ],
)
def test_a_relation_reads_as_words_and_names_keep_their_case(predicate, words):
    assert phrase("Ian_McEwan", predicate, "Aldershot") == f"Ian McEwan {words} Aldershot."
