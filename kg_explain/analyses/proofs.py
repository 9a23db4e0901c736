"""Every minimal set of units that gives the answer, and the cuts that break them all."""

from collections.abc import Iterator

from kg_explain.analyses.checking import CLAIMS_OF_A_KIND, MISMATCH, SavedGame, even_sample, up_to
from kg_explain.analyses.context import AnalysisContext, choice_of
from kg_explain.analyses.options import Options
from kg_explain.document import analyses as stored
from kg_explain.document.analysis_parts import Outcome
from kg_explain.pipeline.replay import Check, all_of
from perturb.searches.formula import hitting_sets, letter, lettered_formula
from perturb.searches.heuristic import holders, holding
from perturb.searches.predicates import SAME
from perturb.searches.proofs import every_proof
from perturb.searches.space import Space

_MOST_LISTED = 200


def run(analysis: AnalysisContext[Options]) -> stored.Proofs:
    """Every way to the answer, as a formula, and the cuts that break them all."""
    game, units = analysis.game, analysis.units
    ranker = analysis.heuristic.about(game.answer)
    guesses = [holding(units, f) for f in (analysis.explanation.sufficient, *ranker.guesses()) if f]
    found = every_proof(Space.keeping(game, units, SAME), guesses, analysis.weights)
    listed, cuts = found.proofs[:_MOST_LISTED], found.cuts[:_MOST_LISTED]
    used = {unit for proof in listed for unit in proof}
    # Letters follow the walk from the question, so that a chain reads "A and B".
    in_order = dict.fromkeys(
        [*holders(units, analysis.heuristic.support(game.answer)), *sorted(used)]
    )
    lettered = [unit for unit in in_order if unit in used]
    unexplored = None
    if (listed, cuts) != (found.proofs, found.cuts):
        unexplored = f"Only the {_MOST_LISTED} smallest proofs and cuts are listed."
    elif not found.all_cuts:
        unexplored = "The budget ended during the search, so there may be more proofs and cuts."
    elif not found.exact:
        unexplored = (
            f"Not every set of {found.cleared + 1} or more {analysis.noun} was tried. A proof can "
            "have been missed only if adding facts to it changes the answer."
        )
    return stored.Proofs(
        exact=unexplored is None,
        unexplored=unexplored,
        unit=units.level,
        alternatives=[analysis.kept(proof) for proof in listed],
        cuts=[
            Outcome(
                **dict(analysis.removed(cut)), answer=analysis.trial(units.removing(cut)).answer
            )
            for cut in cuts
        ],
        formula=lettered_formula(listed, lettered),
        legend={letter(at): analysis.named([unit])[0] for at, unit in enumerate(lettered)},
        cleared=found.cleared if listed == found.proofs else len(listed[-1]) - 1,
    )


def check(saved: SavedGame, section: stored.Proofs) -> Iterator[Check]:
    kept = saved.space(section.unit, SAME, keeping=True)
    removed = saved.space(section.unit, SAME, keeping=False)
    named = [saved.chosen(kept, section.unit, proof) for proof in section.alternatives]
    cuts = [saved.chosen(removed, section.unit, cut) for cut in section.cuts]
    if None in named or None in cuts:
        yield all_of("The saved proofs and cuts are right", [MISMATCH])
        return
    listed = [proof for proof in named if proof is not None]

    def each_proof() -> Iterator[Check]:
        for proof in even_sample(listed, CLAIMS_OF_A_KIND):
            yield saved.outcome(kept, proof, True)
            yield from (saved.outcome(kept, proof - {unit}, False) for unit in sorted(proof))

    def each_cut() -> Iterator[Check]:
        yield Check("it meets every proof", all(c and c & p for c in cuts for p in listed), "no")
        for cut in even_sample(section.cuts, CLAIMS_OF_A_KIND):
            context = saved.replay.without(cut.facts)
            yield saved.replay.check_changes(f"without the facts {cut.facts}", context)
            yield saved.replay.check_gives(f"without the facts {cut.facts}", context, cut.answer)
        if section.exact:
            every = set(hitting_sets(listed, 10 * len(cuts) + 1_000)[0])
            yield Check("they are all listed", every == set(cuts), "no")

    if listed:
        yield all_of("Each proof gives the answer, and needs all its parts", each_proof())
        units = saved.units[section.unit]
        lettered = [u for named in section.legend.values() for u in choice_of(units, [named])]
        covered = set(lettered) == frozenset().union(*listed)
        written = lettered_formula(listed, lettered) if covered else "other units"
        yield Check("The formula states the proofs", written == section.formula, f"got {written}")
    if cuts:
        yield all_of("Each cut breaks every proof", each_cut())
    size = kept.size if section.exact else section.cleared
    others = (c for c in up_to(kept, size) if not any(proof <= c for proof in listed))
    if size > 0 and listed != [frozenset()]:
        yield saved.all_fall(f"There is no other proof up to size {size}", kept, others, False)
