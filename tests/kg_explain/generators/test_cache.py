import sqlite3
import subprocess
import sys
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import pytest

from graph_store.facts import make_passage
from kg_explain import KGExplainError, explain, verify
from kg_explain.generators.cache import CallCache, cache_path
from kg_explain.generators.function_oracle import FunctionOracle
from tests.films import CHAIN, EVIDENCE, QUESTION, Recording, Scoring, walk
from tests.word_model import WordModel, reads_chain

SAVED_CACHE = Path(__file__).parents[2] / "fixtures" / "cache-v1.sql"


def run(generator, **options):
    return explain(QUESTION, evidence=EVIDENCE, generator=generator, **options)


def test_a_callable_is_cached_only_under_its_id():
    run(Scoring())
    assert CallCache().counts() == {}
    first, again, other, off = run(Scoring(), cache_id="a"), Scoring(), Scoring(), Scoring()
    assert run(again, cache_id="a").levels == first.levels
    run(other, cache_id="b")
    run(off, cache_id="a", cache=False)
    assert again.asked == []
    assert other.asked == off.asked != []


@pytest.mark.parametrize("damage", ['{"text": "cut', "null", '{"text": 5}', "[]", b"\xff"])
def test_damaged_rows_are_computed_again(damage):
    first = run(Scoring(), cache_id="a")
    with closing(sqlite3.connect(cache_path())) as database, database:
        database.execute("UPDATE calls SET result = ?", [damage])
    assert run(Scoring(), cache_id="a").levels == first.levels
    run(mended := Scoring(), cache_id="a")
    assert mended.asked == []


def test_the_prompt_is_part_of_the_key():
    run(WordModel(reads_chain), cache_id="a")
    same, reworded = WordModel(reads_chain), WordModel(reads_chain)
    assert run(same, cache_id="a").cost.tokens == 0
    assert run(reworded, cache_id="a", template="{facts}\n{question}").cost.tokens > 0


def test_an_interrupted_run_repeats_no_call():
    def stops(question, facts):
        if len(first.asked) > 9:
            raise OSError("unplugged")
        return walk(question, facts)

    first, second = Recording(stops), Recording()
    with pytest.raises(KGExplainError):
        run(first, cache_id="a")
    assert run(second, cache_id="a").sufficient == CHAIN
    assert set(first.asked[:9]).isdisjoint(second.asked)


def test_verify_passes_the_cache_by():
    e = run(Recording(), cache_id="a")
    assert not verify(e, generator=Recording(lambda question, facts: "Boise")).holds


def test_processes_share_one_cache():
    script = (
        "import sys; from kg_explain.generators.cache import CallCache; cache = CallCache();"
        "[cache.put(f'{sys.argv[1]}-{i}', 'm', i) for i in range(200)]"
    )
    command = [sys.executable, "-W", "error", "-c", script]
    workers = [subprocess.Popen([*command, str(number)]) for number in range(4)]
    assert [worker.wait() for worker in workers] == [0] * 4
    assert CallCache().counts() == {"m": 800}
    assert CallCache().clear() == 800
    assert CallCache().counts() == {}


def test_a_damaged_cache_costs_a_warning_and_can_be_cleared():
    cache_path().write_text("not a database, " * 100)
    with pytest.warns(UserWarning, match="kg-explain cache clear"):
        assert run(Recording(), cache_id="a").sufficient == CHAIN
    CallCache().clear()
    run(Recording(), cache_id="a")
    assert CallCache().counts() == {"a": 32}


def test_a_saved_cache_of_version_1_still_answers():
    with closing(sqlite3.connect(cache_path())) as database:
        database.executescript(SAVED_CACHE.read_text())
    generator = Scoring()
    e = explain(QUESTION, evidence=[EVIDENCE[i] for i in CHAIN], generator=generator, cache_id="v1")
    assert (e.answer, generator.asked) == ("Missoula", [])


def test_a_rows_cells_and_query_are_no_part_of_its_key():
    """Earlier releases cached an agent's rows without them."""
    row, asked = make_passage('{"name": "Lumo"}'), []

    def answer(question, facts):
        asked.append(question)
        return "Lumo"

    oracle = FunctionOracle(answer, "Who?", CallCache(), "rows")
    oracle.generate([[row]])
    oracle.generate([[replace(row, cells=(("name", "Lumo"),), query="MATCH (n) RETURN n.name")]])
    assert asked == ["Who?"]
