import re
import unicodedata
from urllib.parse import quote

import pytest

from graph_store.names import fold
from graph_store.spellings import holding, made_of

NAMES = [
    *("Antonín DVOŘÁK, Jr.", "Straße", "Ærø", "Łódź", "İstanbul", "Nguyễn Văn Đức", "Ёлка"),
    *("Αθήνα", "서울", "ガンダム", "北京", "हिन्दी", "O’Brien", "¡Three Amigos!", "R2-D2", "Alien³"),
    unicodedata.normalize("NFD", "Café Müller"),
]


def matches(patterns, text):
    return any(re.search(pattern, text, re.IGNORECASE) for pattern in patterns)


@pytest.mark.parametrize("name", NAMES)
def test_a_name_matches_the_patterns_of_its_folded_form_and_of_no_other(name):
    patterns = made_of([fold(name)])
    assert [other for other in NAMES if matches(patterns, other)] == [name]
    assert matches([holding(fold(name).split()[0])], f"The {name} story")


@pytest.mark.parametrize("name", ["Antonín_Dvořák_(Jr.)", "Αθήνα", "北京", "O’Brien", "Straße"])
def test_the_end_of_an_iri_matches_escaped_or_not(name):
    patterns = made_of([fold(name)], in_iri=True)
    assert matches(patterns, f"http://e/{name}")
    assert matches(patterns, f"http://e/{quote(name)}")
    assert not matches(patterns, f"http://e/{name}/other")
