"""Rules, interactions, conflicts and the answer distribution, as sections of the document."""

import math
from collections.abc import Callable, Collection
from functools import partial

from kg_explain.analyses.study import NotApplicableError, Study, choice_of
from kg_explain.document import deep
from kg_explain.runtime.user_code import call_user_code
from perturb.searches.conflicts import find_conflicts
from perturb.searches.distribution import Distribution, over_subsets
from perturb.searches.interactions import pair_interactions
from perturb.searches.leads import holders, holding
from perturb.searches.predicates import CHANGED, SAME, Predicate
from perturb.searches.rules import MinedRules, mine_rules
from perturb.searches.space import Choice, Space, all_subsets

_MOST_STARTS = 3
_MOST_PAIRS = 100


def rules(study: Study) -> deep.Rules:
    """The minimal retention and omission rules."""
    game, units, predicate = study.game, study.units, _predicate(study)
    keeping = Space.keeping(game, units, predicate)
    removing = Space.removing(game, units, CHANGED if predicate == SAME else predicate)
    proofs, cuts = _starts(study, predicate)
    mine = partial(mine_rules, weights=study.weights, seed=study.explanation.setup.seed)
    # The two walks cover one lattice between them, so when it is affordable there is no sharing.
    whole = keeping.affordable(all_subsets(keeping.everything)) is not None
    with game.allow(game.remaining if whole else game.remaining // 2):
        retention = mine(keeping, proofs)
    omission = mine(removing, cuts)
    if not retention.complete and game.remaining:
        retention = _better(retention, mine(keeping, proofs))
    unfinished = [
        name
        for name, mined in (("retention", retention), ("omission", omission))
        if not mined.complete
    ]
    unexplored = (
        f"The budget does not cover the 2^{len(units)} subsets of the {study.noun}, so there may "
        f"be other {' and '.join(unfinished)} rules."
    )
    return deep.Rules(
        exact=not unfinished,
        unexplored=unexplored if unfinished else None,
        unit=units.level,
        predicate=deep.RulePredicate(kind=predicate.kind, text=predicate.text),
        retention=_rules(retention, study.kept),
        omission=_rules(omission, study.removed),
    )


def interactions(study: Study) -> deep.Interactions:
    """Which units work together, and which stand in for each other."""
    units = study.units
    if len(units) < 2:
        raise NotApplicableError(f"It takes two {study.noun} to interact.")
    focus = holders(units, study.suspects)
    found = pair_interactions(study.game, units, focus, study.explanation.setup.seed)
    unexplored = (
        f"Only pairs among {len(found.focus)} of the {len(units)} {study.noun} were measured, "
        f"against random subsets of the rest ({len(found.backgrounds)} drawn)."
    )
    return deep.Interactions(
        exact=found.exact,
        unexplored=None if found.exact else unexplored,
        unit=units.level,
        value=study.value,
        pairs=[
            deep.Interaction(
                units=study.named(pair.units),
                value=pair.value,
                error=pair.error,
                reading=pair.reading,
            )
            for pair in found.pairs[:_MOST_PAIRS]
        ],
        focus=found.focus,
        backgrounds=[sorted(background) for background in found.backgrounds],
    )


def conflicts(study: Study) -> deep.Conflicts:
    """Rival facts near the answer, and which won."""
    game = study.game
    focus = study.request.facts or {*study.key_facts, *study.leads.support(game.answer)}
    found, untried = find_conflicts(game, study.units, focus, study.leads.weights)
    return deep.Conflicts(
        exact=not untried,
        unexplored=f"Rival objects left untried: {untried}." if untried else None,
        unit=study.units.level,
        found=[
            deep.Conflict(
                sides=[
                    deep.Side(
                        facts=list(s.facts),
                        units=study.named(s.units),
                        context=list(s.context),
                        answer=s.answer,
                        won=s.won,
                    )
                    for s in conflict.sides
                ],
                traded=deep.Trial(context=list(conflict.traded), answer=conflict.traded_answer),
                order_decides=not game.same(game.answer, conflict.traded_answer),
            )
            for conflict in found
        ],
    )


def distribution(study: Study) -> deep.Distribution:
    """The answers over subsets of the units."""
    found = over_subsets(study.game, study.units, study.explanation.setup.seed)
    return recorded_distribution(study, found, of_orders=False)


def recorded_distribution(
    study: Study, found: Distribution, *, of_orders: bool
) -> deep.Distribution:
    """A distribution over subsets or over orders, as the document holds it."""
    answers = []
    for group in found.groups:
        share = len(group.cases) / found.cases
        # Agresti and Coull's share, so that a run of equal answers does not claim an error of 0.
        padded = (len(group.cases) + 2) / (found.cases + 4)
        positions = group.common_positions if of_orders else []
        answers.append(
            deep.AnswerShare(
                context=list(group.contexts[0]),
                answer=group.answer,
                count=len(group.cases),
                share=share,
                error=0 if found.exact else math.sqrt(padded * (1 - padded) / (found.cases + 4)),
                common_units=[] if of_orders else study.named(group.common_units),
                common_positions=[
                    deep.Position(position=at, facts=study.blocks.facts[block])
                    for at, block in positions
                ],
            )
        )
    count = len(study.blocks if of_orders else study.units)
    whole = f"{count}! orders" if of_orders else f"2^{count} subsets"
    return deep.Distribution(
        exact=found.exact,
        unexplored=None if found.exact else f"{found.cases} of the {whole} were drawn at random.",
        unit=study.units.level,
        cases=found.cases,
        answers=answers,
    )


def _predicate(study: Study) -> Predicate:
    request = study.request
    if request.predicate is not None:
        name = getattr(request.predicate, "__name__", type(request.predicate).__name__)
        test = partial(call_user_code, "The predicate", request.predicate)
        return Predicate("callable", name, function=test)
    if request.pattern is not None:
        return Predicate.matching(request.pattern)
    if request.contains is not None:
        return Predicate("contains", request.contains)
    return SAME if request.target is None else Predicate("is", request.target)


def _starts(study: Study, predicate: Predicate) -> tuple[list[Choice], list[Choice]]:
    """Where sampled rules start from: the known proofs, and the known cuts."""
    found, units = study.explanation, study.units
    if predicate != SAME:
        return [], []
    if found.proofs is not None and found.proofs.unit == units.level:
        proofs = [choice_of(units, proof.units) for proof in found.proofs.alternatives]
        cuts = [choice_of(units, cut.units) for cut in found.proofs.cuts]
        return proofs[:_MOST_STARTS], cuts[:_MOST_STARTS]
    return [holding(units, found.sufficient or ())], [holding(units, found.necessary or ())]


def _better(first: MinedRules, second: MinedRules) -> MinedRules:
    """A second try, with what omission left over, replaces the first only by being exact."""
    return second if second.complete or not first.rules else first


def _rules(mined: MinedRules, record: Callable[[Collection[int]], deep.UnitSet]) -> list[deep.Rule]:
    return [
        deep.Rule(
            **dict(record(rule.units)),
            exact=rule.exact,
            samples=rule.samples or None,
            bound=rule.bound,
        )
        for rule in mined.rules
    ]
