from tests.viz.documents import changed, two_hops
from viz import figures, wording


def test_a_path_is_read_in_the_direction_it_is_walked():
    document = two_hops()
    assert [forward for _, forward in figures.path_hops(document, [0, 4])] == [True, True]
    assert [forward for _, forward in figures.path_hops(document, [4, 0])] == [False, False]
    assert figures.path_hops(document, [3, 4]) == []


def test_spans_that_overlap_or_leave_gaps_still_spell_the_answer():
    spans = [
        {"text": "", "start": start, "end": end, "facts": [], "status": "exact"}
        for start, end in [(6, 8), (1, 4), (2, 5)]
    ]
    parts = figures.answer_parts(two_hops(spans=spans))
    assert [text for text, _ in parts] == ["M", "iss", "ou", "la"]
    assert [span is not None for _, span in parts] == [False, True, False, True]


def test_roles_are_not_shown_where_alignment_is_undefined():
    assert figures.table_shape(two_hops(), "edge").roles
    undefined = changed(two_hops(), alignment={"edge": {"reason": "all scores are equal"}})
    assert not figures.table_shape(undefined, "edge").roles


def test_only_a_poor_fit_is_warned_of():
    def warned(status, quality):
        return wording.fit_warning({"status": status, "quality": quality}) is not None

    assert warned("estimated", -3.0)
    assert not (warned("estimated", 0.9) or warned("estimated", None) or warned("exact", 0.1))
