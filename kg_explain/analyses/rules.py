"""Retention and omission rules (Rorseth et al., arXiv 2510.22689)."""

import re
from collections.abc import Callable, Collection, Iterator
from functools import partial
from typing import Annotated, Any, Self

from pydantic import model_validator

from graph_store.errors import InputError
from graph_store.names import fold
from kg_explain.analyses.checking import (
    CLAIMS_OF_A_KIND,
    MISMATCH,
    SAMPLE,
    SavedGame,
    even_sample,
)
from kg_explain.analyses.context import (
    AnalysisContext,
    choice_of,
)
from kg_explain.analyses.options import Options, Target, Text, flag
from kg_explain.document import analyses as stored
from kg_explain.document.analysis_parts import (
    UnitSet,
)
from kg_explain.pipeline.replay import Check, all_of
from kg_explain.runtime.user_code import call_user_code
from perturb.searches.heuristic import holding
from perturb.searches.predicates import CHANGED, SAME, Predicate, answers_to
from perturb.searches.rules import MinedRules, failure_bound, mine_rules, walk_lattice
from perturb.searches.space import Choice, Space, all_subsets

_MOST_STARTS = 3


class RuleOptions(Options):
    target: Target = None
    contains: Annotated[Text | None, flag("WORDS", "The answer holds these words.")] = None
    pattern: Annotated[re.Pattern[str] | None, flag("REGEX", "The answer matches this.")] = None
    predicate: Callable[[str], Any] | None = None

    @model_validator(mode="after")
    def _has_one_test(self) -> Self:
        tests = (self.target, self.contains, self.pattern, self.predicate)
        if sum(test is not None for test in tests) > 1:
            raise InputError("Give only one of target, contains, pattern and predicate.")
        if self.contains is not None and not fold(self.contains):
            raise InputError(
                f"contains looks for words, and {self.contains!r} has none. Use pattern."
            )
        return self


def run(analysis: AnalysisContext[RuleOptions]) -> stored.Rules:
    """The minimal retention and omission rules."""
    game, units, predicate = analysis.game, analysis.units, _predicate(analysis)
    keeping = Space.keeping(game, units, predicate)
    removing = Space.removing(game, units, CHANGED if predicate == SAME else predicate)
    proofs, cuts = _starts(analysis, predicate)
    mine = partial(mine_rules, weights=analysis.weights, seed=analysis.explanation.setup.seed)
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
        f"The budget does not cover the 2^{len(units)} subsets of the {analysis.noun}, so there "
        f"may be other {' and '.join(unfinished)} rules."
    )
    return stored.Rules(
        exact=not unfinished,
        unexplored=unexplored if unfinished else None,
        unit=units.level,
        predicate=stored.RulePredicate(kind=predicate.kind, text=predicate.text),
        retention=_rules(retention, analysis.kept),
        omission=_rules(omission, analysis.removed),
    )


def _predicate(analysis: AnalysisContext[RuleOptions]) -> Predicate:
    options = analysis.options
    if options.predicate is not None:
        name = getattr(options.predicate, "__name__", type(options.predicate).__name__)
        test = partial(call_user_code, "The predicate", options.predicate)
        return Predicate("callable", name, function=test)
    if options.pattern is not None:
        return Predicate.matching(options.pattern)
    if options.contains is not None:
        return Predicate("contains", options.contains)
    return SAME if options.target is None else Predicate("is", options.target)


def _starts(
    analysis: AnalysisContext[RuleOptions], predicate: Predicate
) -> tuple[list[Choice], list[Choice]]:
    """Where sampled rules start from: the known proofs, and the known cuts."""
    found, units = analysis.explanation, analysis.units
    if predicate != SAME:
        return [], []
    if found.proofs is not None and found.proofs.unit == units.level:
        proofs = [choice_of(units, proof.units) for proof in found.proofs.alternatives]
        cuts = [choice_of(units, cut.units) for cut in found.proofs.cuts]
        return proofs[:_MOST_STARTS], cuts[:_MOST_STARTS]
    return [holding(units, found.sufficient or ())], [holding(units, found.necessary or ())]


def _better(first: MinedRules, second: MinedRules) -> MinedRules:
    """A second try, with what omission left over, replaces the first only by being exact."""
    return second if second.complete or not first.samples else first


def _rules(mined: MinedRules, record: Callable[[Collection[int]], UnitSet]) -> list[stored.Rule]:
    return [
        stored.Rule(
            **dict(record(units)),
            exact=not samples,
            samples=samples or None,
            bound=failure_bound(samples) if samples else None,
        )
        for units, samples in mined.samples.items()
    ]


def check(saved: SavedGame, section: stored.Rules) -> Iterator[Check]:
    stated = section.predicate
    predicate = Predicate(stated.kind, stated.text)
    for name, listed in (("retention", section.retention), ("omission", section.omission)):
        keeping = name == "retention"
        test = CHANGED if predicate == SAME and not keeping else predicate
        space = saved.space(section.unit, test, keeping=keeping)
        choices = [saved.chosen(space, section.unit, rule) for rule in listed]
        check = _answers_repeat if stated.kind == "callable" else _rule
        if listed:
            parts = (
                part
                for rule, choice in even_sample(
                    list(zip(listed, choices, strict=True)), CLAIMS_OF_A_KIND
                )
                for part in ([MISMATCH] if choice is None else check(saved, space, choice, rule))
            )
            how = "rests on answers that come back" if stated.kind == "callable" else "holds"
            yield all_of(f"Each {name} rule {how}", parts)
        if section.exact and stated.kind != "callable":
            claim = f"These are all the minimal {name} rules"
            yield saved.in_ledger(claim, partial(_are_all, space, choices))


def _are_all(space: Space, choices: list[Choice | None]) -> bool:
    return set(walk_lattice(space)) == set(choices)


def _rule(saved: SavedGame, space: Space, choice: Choice, rule: stored.Rule) -> Iterator[Check]:
    if rule.exact:
        cases = (choice | extra for extra in all_subsets(space.everything - choice))
        yield saved.all_fall("in every case", space, cases, True)
    else:
        # Later analyses may have met a case within the bound, so only the earliest ones count.
        earliest = [choice, *space.answered(choice)[:SAMPLE]]
        yield from (saved.outcome(space, prepared, True) for prepared in earliest)
    for unit in sorted(choice):
        failing = (
            prepared for prepared in space.answered(choice - {unit}) if not space.passes(prepared)
        )
        if (witness := next(failing, None)) is None:
            yield Check("no unit can be dropped", False, "no saved case shows it")
        else:
            yield saved.outcome(space, witness, False)


def _answers_repeat(
    saved: SavedGame, space: Space, choice: Choice, _: stored.Rule
) -> Iterator[Check]:
    """The user's own predicate is not saved, but the answers that it was given are."""
    contexts = [space.context_of(prepared) for prepared in space.answered(choice)]
    for context in even_sample(contexts):
        (answer,) = answers_to(saved.game, [context])
        yield saved.replay.check_gives(f"with the facts {list(context)}", context, answer)
