import io

import pytest
from rich.cells import cell_len
from rich.console import Console

from graph_store.facts import make_passage
from tests.viz.documents import FILM, MARKUP, quick, sourced, two_hops, with_text_everywhere
from viz.terminal import explanation_view
from viz.terminal_text import plain
from viz.wording import number, why_unknown


def shown(document, width=80, **options):
    console = Console(file=io.StringIO(), width=width, **options)
    console.print(explanation_view(document))
    return console.file.getvalue()


def words(document):
    return " ".join(shown(document).split())


def test_verdict_then_proof_then_scores():
    text = words(two_hops())
    expected = [
        "Q Where was the director of Ronnie Rocket born? A Missoula grounded",
        "Enough on its own (1 of 6 facts)",
        "David Lynch --place of birth--> Missoula 5 films.md",
        "Ronnie Rocket --director--> David Lynch 1 films.md",
        "Remove “David Lynch --place of birth--> Missoula” and the answer becomes “Los Angeles”.",
        "Missoula +4.00 ±0.05 5",
        "Los Angeles -0.50",
        "Alignment (WARG) edges 0.31 nodes 0.55 paths –",
        "every path was used",
        "Bridges",
        "9 of 64 calls, 1,234 tokens, 2.5 s",
    ]
    places = [text.index(line) for line in expected]
    assert places == sorted(places)


def test_a_proof_is_listed_from_the_question_onwards():
    text = words(two_hops(sufficient=[4, 0], linking=[]))
    assert text.index("--director-->") < text.index("--place of birth-->")


def test_memory_is_said_before_any_score():
    text = words(two_hops(verdict="memory", sufficient=[], linking=[], necessary=None))
    assert text.index("from memory, so the scores") < text.index("+4.00")
    assert "Enough on" not in text


def test_quick_depth_says_why_it_has_no_scores():
    text = words(quick(sourced(FILM)))
    assert "depth quick computes no scores" in text
    assert "WARG" not in text


def test_spans_citations_and_what_was_not_reproduced_or_left_out():
    text = words(with_text_everywhere("X"))
    assert "“X” from X David Lynch --X place of birth--> X Missoula “X” no fact supports" in text
    assert "X is in the prompt, but the answer does not rest on it" in text
    assert "The logged answer “X” was not reproduced" in text
    assert "left out of the prompt (1 fact)" in text


@pytest.mark.parametrize("width", [40, 80])
def test_long_text_fits_and_piped_lines_are_clean(width):
    for document in (with_text_everywhere("長い名前" * 30), quick([make_passage("word " * 900)])):
        for line in shown(document, width).splitlines():
            assert cell_len(line) <= width
            assert line == line.rstrip()
            assert "\x1b" not in line


def test_markup_and_escape_codes_stay_text():
    text = shown(with_text_everywhere(MARKUP + ":smile:\x1b[2J\x9b\u202e"), 400)
    assert MARKUP + r":smile:\x1b[2J\x9b\u202e" in text
    assert text.count("[bold]") == text.count('<a href="#">')
    assert not set(text) & set("\x1b\x9b\u202e😄")


def test_plain_keeps_lines_and_other_scripts():
    assert plain("Zürich\r\n東京\tمصر\r").plain == "Zürich\n東京 مصر\\r"


def test_numbers_are_never_negative_zero_and_unknown_is_never_zero():
    assert [number(value, signed=True) for value in (-0.001, 0.256, None)] == ["0.00", "+0.26", "–"]


def test_a_null_takes_the_reason_of_its_parent():
    document = {"unknown": {"levels": "too quick", "levels.path": "no paths"}}
    assert why_unknown(document, "levels.node") == "too quick."
    assert why_unknown(document, "levels.path") == "no paths."
