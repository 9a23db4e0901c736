"""Our counterfactual search beside RAGE's exhaustive order, and how often repair succeeds.

python -m benchmarks.counterfactuals DATA search --questions 30
python -m benchmarks.counterfactuals DATA repair --questions 30

Model calls are cached on disk, so an interrupted run resumes; calls are counted all the same.
"""

import argparse
import json
from collections.abc import Iterator
from itertools import islice, zip_longest
from pathlib import Path
from statistics import median
from typing import Any

from graph_store.facts import make_fact
from graph_store.opening import open_graph
from graph_store.overlay import Overlay
from kg_explain.case import Case
from kg_explain.explainer import Explainer
from kg_explain.settings import Settings
from perturb.game import Game
from perturb.units import edge_units
from perturb.whatif.counterfactuals import top_down
from perturb.whatif.leads import Leads
from perturb.whatif.repair import find_repair
from perturb.whatif.supply import routes_to

FACTS = 30
SEARCH_CAP = 40
REPAIR_CAP = 20
Row = dict[str, Any]


def questions(data: Path, hops: int, explainer: Explainer) -> Iterator[tuple[Row, Case]]:
    """PathQuestion in file order, where the retriever finds all 30 facts."""
    for line in (data / "pathquestion" / f"questions-{hops}hop.jsonl").read_text().splitlines():
        row = json.loads(line)
        case = explainer.case(row["question"].replace("_", " "))
        if len(case.facts) == FACTS:
            yield row, case


def explainer_for(data: Path, hops: int, model: str | None) -> Explainer:
    store = open_graph(data / "pathquestion" / f"kb-{hops}hop.tsv")
    return Explainer(Settings.of(top_k=FACTS, model=model), store=store)


def play(case: Case, calls: int) -> tuple[Game, Leads]:
    """A fresh game, with the original answer already paid for."""
    weights = [fact.relevance or 0.0 for fact in case.facts]
    game = Game(case.facts, case.reader, calls + 1, same=case.same)
    return game, Leads(case.facts, case.question, case.topic, weights)


def is_right(row: Row, case: Case) -> bool:
    answer = play(case, 0)[0].answer
    return any(case.same(gold, answer) for gold in row["answers"])


def with_duplicates(explainer: Explainer, row: Row, case: Case) -> Case:
    """Retrieve again from a graph that also holds a restatement of each gold fact."""
    assert explainer.store is not None
    planted = [make_fact(s, f"recorded {p}", o) for s, p, o in row["gold_facts"]]
    retrieval = explainer.retrieve(case.question, Overlay(explainer.store, added=planted))
    return explainer.case_from(case.question, retrieval)


def search_rows(data: Path, model: str | None) -> Iterator[Row]:
    """Rightly answered questions get duplicates; wrong ones are taken as they are."""
    explainer = explainer_for(data, 2, model)
    for row, case in questions(data, 2, explainer):
        planted = is_right(row, case)
        if planted:
            case = with_duplicates(explainer, row, case)
        if play(case, 1)[0].holds([()])[0]:
            continue  # Answered from memory, so there may be no removal to find.
        result: Row = {"id": row["id"], "planted": planted}
        for search in ("guided", "exhaustive"):
            game, leads = play(case, SEARCH_CAP)
            found = top_down(game, edge_units(case.facts), leads, search=search)
            size = None if found.best is None else len(found.best)
            result[search] = {"size": size, "calls": game.calls - 1, "cleared": found.cleared}
            if size == 1:
                break  # Nothing is smaller, so RAGE's order has nothing more to show.
        yield result


def summarise_search(rows: list[Row]) -> Row:
    """Where RAGE's order hit the cap, we match it only with a set that it showed to be least."""
    compared = [r for r in rows if "exhaustive" in r]
    unmatched = [r for r in compared if r["guided"]["size"] != r["exhaustive"]["cleared"] + 1]
    larger = [r for r in compared if r["exhaustive"]["cleared"] >= 1]
    ours, theirs = ([r[search]["calls"] for r in larger] for search in ("guided", "exhaustive"))
    ratios = [slow / fast for fast, slow in zip(ours, theirs, strict=True)]
    return {
        "questions": len(rows),
        "with duplicates": sum(r["planted"] for r in rows),
        "shown to be a minimum": len(rows) - len(unmatched),
        "larger than RAGE's": sum(r["exhaustive"]["size"] is not None for r in unmatched),
        "minimum of two or more": len(larger),
        "of those, RAGE hit the cap": sum(r["exhaustive"]["size"] is None for r in larger),
        "of those, calls: ours, RAGE's": [sum(ours), sum(theirs)],
        "of those, median ratio": round(median(ratios), 1) if ratios else None,
    }


def repair_rows(data: Path, model: str | None) -> Iterator[Row]:
    """Wrong answers to two-hop and three-hop questions in turn."""
    streams = [_repairs(data, hops, explainer_for(data, hops, model)) for hops in (2, 3)]
    return (row for pair in zip_longest(*streams) for row in pair if row)


def _repairs(data: Path, hops: int, explainer: Explainer) -> Iterator[Row]:
    assert explainer.store is not None
    for row, case in questions(data, hops, explainer):
        if is_right(row, case):
            continue
        game, leads = play(case, REPAIR_CAP)
        target = row["answers"][0]
        routes = routes_to(explainer.store, case.topic, target)
        repair = find_repair(
            game, edge_units(case.facts), leads, target, routes, prove=False, fits=case.reader.fits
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
    parser.add_argument("part", choices=["search", "repair"])
    parser.add_argument("--questions", type=int, default=30)
    parser.add_argument("--model")
    options = parser.parse_args()
    measure, summarise = {
        "search": (search_rows, summarise_search),
        "repair": (repair_rows, summarise_repair),
    }[options.part]
    rows = []
    for row in islice(measure(options.data, options.model), options.questions):
        print(json.dumps(row), flush=True)
        rows.append(row)
    print(json.dumps(summarise(rows), indent=2))


if __name__ == "__main__":
    main()
