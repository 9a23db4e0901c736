"""The answers over subsets of the units, as in RAGE (Rorseth et al., 2024)."""

import math
from collections.abc import Iterator

from kg_explain.analyses.checking import SAMPLE, SavedGame
from kg_explain.analyses.context import AnalysisContext, choice_of
from kg_explain.analyses.options import Options
from kg_explain.document import analyses as stored
from kg_explain.pipeline.replay import Check
from perturb.searches.blocks import Blocks
from perturb.searches.distribution import MOST_SAMPLES, Distribution, over_orders, over_subsets


def run(analysis: AnalysisContext[Options]) -> stored.Distribution:
    """The answers over subsets of the units."""
    found = over_subsets(analysis.game, analysis.units, analysis.explanation.setup.seed)
    return recorded_distribution(analysis, found, of_orders=False)


def recorded_distribution(
    analysis: AnalysisContext[Options], found: Distribution, *, of_orders: bool
) -> stored.Distribution:
    """A distribution over subsets or over orders, as the document holds it."""
    answers = []
    for group in found.groups:
        share = len(group.cases) / found.cases
        # Agresti and Coull's share, so that a run of equal answers does not claim an error of 0.
        padded = (len(group.cases) + 2) / (found.cases + 4)
        positions = group.common_positions if of_orders else []
        answers.append(
            stored.AnswerShare(
                context=list(group.contexts[0]),
                answer=group.answer,
                count=len(group.cases),
                share=share,
                error=0 if found.exact else math.sqrt(padded * (1 - padded) / (found.cases + 4)),
                common_units=[] if of_orders else analysis.named(group.common_units),
                common_positions=[
                    stored.Position(position=at, facts=analysis.blocks.facts[block])
                    for at, block in positions
                ],
            )
        )
    count = len(analysis.blocks if of_orders else analysis.units)
    whole = f"{count}! orders" if of_orders else f"2^{count} subsets"
    return stored.Distribution(
        exact=found.exact,
        unexplored=None if found.exact else f"{found.cases} of the {whole} were drawn at random.",
        unit=analysis.units.level,
        cases=found.cases,
        answers=answers,
    )


def check(saved: SavedGame, section: stored.Distribution, of: str = "subsets") -> Iterator[Check]:
    game, seed = saved.game, saved.explanation.setup.seed
    units, samples = saved.units[section.unit], None if section.exact else section.cases
    blocks = Blocks(units)

    def counted() -> bool:
        if samples is not None and not 0 < samples <= MOST_SAMPLES:
            return False
        again = (
            over_orders(game, blocks, seed, samples)
            if of == "orders"
            else over_subsets(game, units, seed, samples)
        )
        stated = [
            (
                a.answer,
                a.count,
                [(p.position, p.facts) for p in a.common_positions],
                sorted(choice_of(units, a.common_units)),
            )
            for a in section.answers
        ]
        return stated == [
            (g.answer, len(g.cases), [(at, blocks.facts[b]) for at, b in g.common_positions], [])
            if of == "orders"
            else (g.answer, len(g.cases), [], g.common_units)
            for g in again.groups
        ]

    yield saved.in_ledger(f"The answers over {of} match the saved model calls", counted)
    yield saved.trials(f"The commonest answers over {of} come back", section.answers[:SAMPLE])
