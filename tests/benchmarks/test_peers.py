"""The benchmark's own arithmetic, on figures whose results are known."""

import pytest

from benchmarks.peers.judging import fresh_subsets, lds, recovery, without_top
from benchmarks.peers.plot import plot
from benchmarks.peers.questions import build_question
from benchmarks.peers.report import report
from benchmarks.peers.results import Results


def test_lds_of_an_additive_game():
    weights, subsets = [1.0, 2.0, 4.0, 8.0, 16.0], fresh_subsets(5, 0)
    values = [sum(weights[i] for i in subset) for subset in subsets]
    assert lds(weights, subsets, values) == pytest.approx(1)
    assert lds([-weight for weight in weights], subsets, values) == pytest.approx(-1)
    assert lds([0.0] * 5, subsets, values) is None


def test_top_facts_and_recovery():
    scores = [0.1, 5.0, -4.0, 3.0, 0.2, 0.0]
    assert without_top(scores) == [[0, 2, 3, 4, 5], [0, 2, 5], [2]]
    assert recovery(scores, {"kind": "plain", "gold": [4, 1], "planted": None}) == {"gold": 0.5}
    twin = {"kind": "duplicate", "gold": [4, 1], "planted": 3}
    assert recovery(scores, twin) == {"gold": 1, "duplicate": 1}
    assert recovery(scores, {"kind": "conflict", "gold": [4, 1], "planted": 2}) == {"conflict": 1}


@pytest.mark.parametrize("size", [8, 30, 200])
def test_a_context_holds_its_path_and_its_planted_rival(data, size):
    question = build_question(data, 2, size)
    assert question == build_question(data, 2, size)
    assert len({fact.text for fact in question.facts}) == size
    first, last, rival = (question.facts[i] for i in (*question.gold, question.planted))
    assert first.subject in question.text
    assert first.object == last.subject == rival.subject
    assert (rival.predicate, rival.object != last.object) == (last.predicate, True)


def test_a_partial_run_resumes_and_reports_misses(tmp_path):
    results = Results(tmp_path)
    sides = {"edges": (10, 1000, 0.5), "context-cite": (30, 2000, 0.7)}
    for method, (seconds, tokens, fit) in sides.items():
        row = {"seconds": seconds, "tokens": tokens, "calls": 9, "answer": "a", "scores": [1]}
        quality = {"lds": fit, "drops": [1, 2, 3]}
        results.once(f"smol-30-{method}", 0, row.copy)
        results.once(f"smol-30-{method}-quality", 0, quality.copy)
    assert results.once("smol-30-edges", 0, pytest.fail)["seconds"] == 10
    text = report(results)
    assert "| 4 times faster | 3.0 | **no** |" in text
    assert "| LDS no worse | 0.50 against 0.70 | **no** |" in text
    assert "| top-3 drop no worse | 2.00 against 2.00 | yes |" in text
    assert "| context-cite | 1 | 3.0 | 2.0 | 1.5 |" in text
    plot(results, tmp_path / "plot.png")
    assert (tmp_path / "plot.png").read_bytes().startswith(b"\x89PNG")
