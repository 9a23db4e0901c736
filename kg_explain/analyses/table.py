"""Every analysis. Depth deep, the command line, the server and `verify` take them from here."""

from collections.abc import Iterator
from functools import cache
from typing import Any, NamedTuple, Protocol

from graph_store.errors import InputError
from kg_explain.analyses import (
    centrality,
    conflicts,
    counterfactuals,
    distribution,
    edits,
    interactions,
    orders,
    proofs,
    repair,
    rules,
    system,
)
from kg_explain.analyses.checking import SavedGame
from kg_explain.analyses.context import AnalysisContext
from kg_explain.analyses.options import FactOptions, Options
from kg_explain.document.part import Part
from kg_explain.pipeline.replay import Check, Replay


class AnalysisModule(Protocol):
    """`run` gives the analysis's section of the document, and `check` replays what that claims."""

    def run(self, analysis: AnalysisContext[Any]) -> Part: ...

    def check(self, saved: SavedGame, section: Any) -> Iterator[Check]: ...


class Entry(NamedTuple):
    """An analysis, with its weight in sharing depth deep's budget and its line of progress."""

    module: AnalysisModule
    options: type[Options]
    weight: int
    doing: str
    adds_facts: bool = False
    """Whether it shows the generator new facts, on which that may fail."""
    only_on_request: str | None = None
    """Why depth deep cannot run it."""


ANALYSES = {
    "proofs": Entry(proofs, Options, 4, "Finding every proof"),
    "counterfactuals": Entry(
        counterfactuals, counterfactuals.CounterfactualOptions, 3, "Finding the smallest changes"
    ),
    "conflicts": Entry(conflicts, FactOptions, 1, "Looking for conflicts"),
    "interactions": Entry(interactions, FactOptions, 3, "Measuring interactions"),
    "distribution": Entry(distribution, Options, 2, "Counting answers over subsets"),
    # After every other analysis of subsets, so that their counterexamples shape sampled rules.
    "rules": Entry(rules, rules.RuleOptions, 7, "Mining rules"),
    "orders": Entry(orders, orders.OrderOptions, 5, "Trying other orders"),
    "system": Entry(
        system, system.SystemOptions, 1, "Retrieving again without the proof", adds_facts=True
    ),
    "edits": Entry(edits, edits.EditOptions, 2, "Rewriting facts", adds_facts=True),
    "centrality": Entry(centrality, Options, 0, "Relating scores to centrality"),
    "repair": Entry(
        repair, repair.RepairOptions, 0, "Looking for a repair", only_on_request=repair.NEEDS_TARGET
    ),
}
"""By the name of its section, in the order in which depth deep runs them."""


def options_for(kind: str, fact_count: int, **options: Any) -> Options:
    """The checked options of the analysis with this name."""
    if kind not in ANALYSES:
        raise InputError(f"There is no analysis {kind!r}. Choose from {', '.join(ANALYSES)}.")
    return ANALYSES[kind].options.of(kind, fact_count, **options)


def analysis_checks(replay: Replay) -> Iterator[Check]:
    """The checks of every analysis that the document holds."""
    saved = cache(lambda claim: SavedGame(replay.of_claim(claim)))
    for name, entry in ANALYSES.items():
        if (section := getattr(replay.explanation, name)) is not None:
            claim = replay.explanation.analysed_claims.get(name)
            yield from entry.module.check(saved(claim), section)
