from html.parser import HTMLParser

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from viz.answer_markup import answer_markup


class Parsed(HTMLParser):
    """The tags of some HTML, its text, and the text of each claim."""

    def __init__(self, answer, bounds=()):
        super().__init__()
        self.tags, self.open, self.text, self.claims, self.claim = [], [], "", {}, None
        claims = [{"start": start, "end": end} for start, end in bounds]
        html = answer_markup(answer, claims, lambda i, text, *_: f"<mark id={i}>{text}</mark>")
        self.feed(f"{html}")
        self.close()
        assert self.open == []

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))
        self.open += [] if tag in ("br", "hr") else [tag]
        self.claim = int(attributes[0][1]) if tag == "mark" else None

    def handle_endtag(self, tag):
        assert self.open.pop() == tag
        self.claim = None

    def handle_data(self, data):
        self.text += data
        if self.claim is not None:
            self.claims[self.claim] = self.claims.get(self.claim, "") + data


@pytest.mark.parametrize(
    ("answer", "claim", "marked"),
    [
        ("A **b. C** d.", "C** d.", "C d."),
        ("Same. Same. **Same.**", "**Same.**", "Same."),
        ("- one\n  two\n- one two", "one two", "one two"),
        ("> a\r\n> b c\r\n\r\nb", "b c", "b c"),
        ("|a|b|\n|-|-|\n|x \\| y|x|\n|x|z|", "x|z", "xz"),
        ("|a|b|\n|-|-|\n|x \\| y|z|", "x \\| y", "x | y"),
        ("😀 R&amp;D \\*is\\* `a_b`. Next", "R&amp;D \\*is\\* `a_b`.", "R&D *is* a_b."),
        ("[a](https://e.org/b) b", " b", " b"),
        ("```py\npy = 1\n```", "py = 1", "py = 1"),
        ("<think>It is 5.</think>It is 5. So.", "It is 5. So.", "It is 5. So."),
        ("Write `<think>a</think>` first.", "Write `<think>a", "Write <think>a"),
    ],
)
def test_a_claim_is_marked_where_it_stands(answer, claim, marked):
    start = answer.rindex(claim)
    assert Parsed(answer, [(start, start + len(claim))]).claims == {0: marked}


def test_a_claim_inside_another_keeps_its_words():
    assert Parsed("abcdef", [(0, 6), (2, 4)]).claims == {0: "abef", 1: "cd"}


@pytest.mark.parametrize("answer", ["<think>Hm</think>\nYes", "Hm</think>Yes", "<think>Hm"])
def test_reasoning_is_folded(answer):
    parsed = Parsed(answer)
    assert [tag for tag, _ in parsed.tags[:3]] == ["details", "summary", "p"]
    assert parsed.text.startswith("The model’s reasoningHm") and "think" not in parsed.text


def test_nothing_loads_or_runs():
    parsed = Parsed(
        "<script>x</script> ![alt](https://e.org/i.png) [a](javascript:x) [b](/here) "
        '[c](data:image/png;base64,AA) [d](https://e.org/"onclick="x "t")\n\n'
        "[1]: report.pdf\n\n|a|\n|-:|\n|b|\n\n3. x"
    )
    attributes = {name: value for _, found in parsed.tags for name, value in found.items()}
    assert attributes.keys() == {"class", "href", "title", "target", "rel", "start"}
    links = [found["href"] for tag, found in parsed.tags if tag == "a"]
    assert links == ["https://e.org/%22onclick=%22x"]
    assert not {"img", "script"} & {tag for tag, _ in parsed.tags}
    for kept in ("<script>x</script>", "[image] alt", "[1]: report.pdf"):
        assert kept in parsed.text


PIECES = [
    *"ab1*_`|-#>[]()!\\<& \n\r\t\0",
    "**",
    "\n\n",
    "```",
    "|-|\n",
    "&lt;",
    "<think>",
    "1. ",
    "[1]",
]


@settings(max_examples=200, deadline=None, derandomize=True)
@given(st.lists(st.sampled_from(PIECES), max_size=30).map("".join), st.data())
def test_marking_never_changes_the_text_or_breaks_the_nesting(answer, data):
    answer = f"x{answer}"
    places = st.integers(0, len(answer))
    bounds = data.draw(st.lists(st.tuples(places, places).map(sorted), max_size=3))
    assert Parsed(answer, bounds).text == Parsed(answer).text
