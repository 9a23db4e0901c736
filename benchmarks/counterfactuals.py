"""Our counterfactual search beside RAGE's exhaustive order, and how often repair succeeds.

python -m benchmarks.counterfactuals DATA search --questions 20
python -m benchmarks.counterfactuals DATA repair --questions 20

Model calls are cached on disk, so an interrupted run resumes; calls are counted all the same.
"""

import argparse
import json
from collections.abc import Iterator
from dataclasses import replace
from itertools import count, islice, zip_longest
from math import comb
from pathlib import Path
from statistics import median
from typing import Any

from benchmarks.peers.questions import build_question
from graph_store.facts import make_fact
from graph_store.opening import open_graph
from graph_store.overlay import Overlay
from kg_explain.pipeline.explainer import Explainer
from kg_explain.pipeline.prepared import PreparedQuery
from kg_explain.pipeline.preparing import prepare_evidence, prepare_question, prepare_trace
from kg_explain.settings import Settings
from kg_explain.traces.trace import parse_trace
from perturb.games.game import Game
from perturb.games.units import edge_units
from perturb.searches.counterfactuals import Search, top_down
from perturb.searches.graph_lookup import routes_to
from perturb.searches.heuristic import SearchHeuristic
from perturb.searches.repair import find_repair

FACTS = 30
SEARCH_CAP = FACTS + comb(FACTS, 2)
"""Every single fact and every pair."""
REPAIR_CAP = 40
Row = dict[str, Any]


def with_graph(explainer: Explainer, data: Path, hops: int) -> Explainer:
    other = explainer.changed()
    other.store = open_graph(data / "pathquestion" / f"kb-{hops}hop.tsv")
    return other


def retrieved(data: Path, hops: int, explainer: Explainer) -> Iterator[tuple[Row, PreparedQuery]]:
    """PathQuestion in file order, where the retriever finds all 30 facts."""
    for line in (data / "pathquestion" / f"questions-{hops}hop.jsonl").read_text().splitlines():
        row = json.loads(line)
        prepared = prepare_question(explainer, row["question"].replace("_", " "))
        if len(prepared.facts) == FACTS:
            yield row, prepared


def play(prepared: PreparedQuery, calls: int) -> tuple[Game, SearchHeuristic]:
    """A fresh game, with the original answer already paid for."""
    weights = [fact.relevance or 0.0 for fact in prepared.facts]
    game = Game(prepared.facts, prepared.oracle, calls + 1, same=prepared.same)
    return game, SearchHeuristic(prepared.facts, prepared.question, prepared.topic, weights)


def is_right(row: Row, prepared: PreparedQuery) -> bool:
    answer = play(prepared, 0)[0].answer
    return any(prepared.same(gold, answer) for gold in row["answers"])


def built_cases(data: Path, explainer: Explainer) -> Iterator[tuple[str, PreparedQuery]]:
    """The peers' questions, scored by the encoder. Two in three have both hops restated."""
    encoder = explainer.encoder()
    for number in count():
        question = build_question(data, number, FACTS, "restated" if number % 3 else "plain")
        passages = encoder.embed_passages([fact.text for fact in question.facts])
        scores = (passages @ encoder.embed_queries([question.text])[0]).tolist()
        facts = [replace(f, relevance=s) for f, s in zip(question.facts, scores, strict=True)]
        trace = parse_trace({"question": question.text, "evidence": facts})
        yield f"{number} {question.kind}", prepare_trace(explainer, trace)


def retrieved_cases(data: Path, explainer: Explainer) -> Iterator[tuple[str, PreparedQuery]]:
    """Where the answer is right, retrieve again from a graph that restates each gold fact."""
    explainer = with_graph(explainer, data, 2)
    assert explainer.store is not None
    for row, prepared in retrieved(data, 2, explainer):
        if is_right(row, prepared):
            planted = [make_fact(s, f"recorded {p}", o) for s, p, o in row["gold_facts"]]
            again = explainer.graph_retriever(Overlay(explainer.store, added=planted)).retrieve(
                prepared.question
            )
            yield f"{row['id']} restated", prepare_evidence(explainer, prepared.question, again)
        else:
            yield f"{row['id']} plain", prepared


def search_rows(cases: Iterator[tuple[str, PreparedQuery]]) -> Iterator[Row]:
    """Each search starts from an empty ledger. An answer from memory may have no removal."""

    def run(prepared: PreparedQuery, search: Search) -> Row:
        game, heuristic = play(prepared, SEARCH_CAP)
        found = top_down(game, edge_units(prepared.facts), heuristic, search=search)
        return {"size": None if found.best is None else len(found.best), "calls": game.calls - 1}

    for name, prepared in cases:
        if not play(prepared, 1)[0].holds([()])[0]:
            yield {"id": name, "ours": run(prepared, "guided"), "rage": run(prepared, "exhaustive")}


def summarise_search(rows: list[Row]) -> Row:
    """Where RAGE's order finds nothing within the cap, the minimum is three or more."""
    found = [row for row in rows if row["rage"]["size"] is not None]
    capped = [row for row in rows if row["rage"]["size"] is None]
    groups = {
        "a minimum of one": [row for row in found if row["rage"]["size"] == 1],
        "a minimum of two": [row for row in found if row["rage"]["size"] == 2],
        "more: RAGE's order found nothing": capped,
        "two or more": [row for row in rows if row["rage"]["size"] != 1],
    }
    return {
        "questions": len(rows),
        "as small as RAGE's order found": [sum(map(_as_small, found)), len(found)],
        "our sizes where it found nothing": [row["ours"]["size"] for row in capped],
        **{name: _calls(group) for name, group in groups.items() if group},
    }


def _as_small(row: Row) -> bool:
    return bool(row["ours"]["size"] == row["rage"]["size"])


def _calls(rows: list[Row]) -> Row:
    ours, theirs = ([row[side]["calls"] for row in rows] for side in ("ours", "rage"))
    return {
        "questions": len(rows),
        "median calls: ours, RAGE's": [median(ours), median(theirs)],
        "all calls": [sum(ours), sum(theirs)],
        "median ratio": round(median(b / a for a, b in zip(ours, theirs, strict=True)), 1),
    }


def repair_rows(data: Path, explainer: Explainer) -> Iterator[Row]:
    """Wrong answers to two-hop and three-hop questions in turn."""
    streams = [_repairs(data, hops, with_graph(explainer, data, hops)) for hops in (2, 3)]
    return (row for pair in zip_longest(*streams) for row in pair if row)


def _repairs(data: Path, hops: int, explainer: Explainer) -> Iterator[Row]:
    assert explainer.store is not None
    for row, prepared in retrieved(data, hops, explainer):
        if is_right(row, prepared):
            continue
        game, heuristic = play(prepared, REPAIR_CAP)
        target = row["answers"][0]
        routes = routes_to(explainer.store, prepared.topic, target)
        repair = find_repair(
            game,
            edge_units(prepared.facts),
            heuristic,
            target,
            routes,
            prove=False,
            fits=prepared.oracle.fits,
        )
        yield {
            "id": row["id"],
            "fixed": repair.search.best is not None,
            "removed": len(repair.removed),
            "added": len(repair.added),
            "calls": game.calls - 1,
        }


def summarise_repair(rows: list[Row]) -> Row:
    fixed = [row for row in rows if row["fixed"]]
    sizes = [row["removed"] + row["added"] for row in fixed]
    return {
        "wrong answers": len(rows),
        "fixed": len(fixed),
        "with at most three changes": sum(size <= 3 for size in sizes),
        "with an addition": sum(row["added"] > 0 for row in fixed),
        "median changes": median(sizes) if sizes else None,
        "median calls": median(row["calls"] for row in rows),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds pathquestion/")
    parser.add_argument("part", choices=["search", "search-retrieved", "repair"])
    parser.add_argument("--questions", type=int, default=20)
    parser.add_argument("--model")
    parser.add_argument("--dtype")
    options = parser.parse_args()
    explainer = Explainer(Settings.of(top_k=FACTS, model=options.model, dtype=options.dtype))
    if options.part == "repair":
        measured, summarise = repair_rows(options.data, explainer), summarise_repair
    else:
        cases = built_cases if options.part == "search" else retrieved_cases
        measured, summarise = search_rows(cases(options.data, explainer)), summarise_search
    rows = []
    for row in islice(measured, options.questions):
        print(json.dumps(row), flush=True)
        rows.append(row)
    print(json.dumps(summarise(rows), indent=2))


if __name__ == "__main__":
    main()
