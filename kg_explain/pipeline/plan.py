"""How much work the settings ask for. A run does it, and a dry run foresees it."""

from typing import NamedTuple

from kg_explain.document.proof import Search
from kg_explain.pipeline.prepared import PreparedQuery
from kg_explain.settings import Settings
from perturb.games.budgets import default_budget


class Plan(NamedTuple):
    """What follows the tests of the answer."""

    measures_needs: bool
    """Whether the tests of a long answer go on to its minimal context and its reliance."""
    measures_influence: bool
    analyses: bool
    spends_budget: bool
    """Whether a budget that the user set is used up for better figures, and is not only a cap."""

    @property
    def asks_more(self) -> bool:
        return self.measures_influence or self.analyses


def plan_for(settings: Settings, search: Search | None) -> Plan:
    """Long answers cost much, so only `influence` and the depth add calls for them."""
    is_whole, is_scored = search == "whole_answer", settings.depth in ("standard", "deep")
    return Plan(
        measures_needs=is_scored and search == "by_claim",
        measures_influence=is_scored and (is_whole or settings.influence),
        analyses=settings.depth == "deep",
        spends_budget=is_whole and settings.budget is not None,
    )


def budget_for(settings: Settings, prepared: PreparedQuery) -> int:
    """The most calls that this query may take."""
    if settings.depth == "read":
        return 0
    return settings.budget or default_budget(settings.depth, len(prepared.facts))
