"""Replaying the claims of the analyses of subsets.

Whatever a claim names is generated afresh. That every other set was tried is checked against the
saved ledger, and a sample of those sets is generated afresh too.
"""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from typing import TypeVar

from kg_explain.analyses.study import choice_of
from kg_explain.document import deep
from kg_explain.document.deep_changes import Repair
from kg_explain.pipeline.ledger import resume_game
from kg_explain.pipeline.levels import units_of
from kg_explain.pipeline.replay import Check, Replay, all_of
from perturb.games.game import Context
from perturb.games.oracle import BudgetExhaustedError
from perturb.searches.counterfactuals import unlike_bare
from perturb.searches.formula import hitting_sets, lettered_formula
from perturb.searches.predicates import CHANGED, SAME, Predicate, answers_to
from perturb.searches.rules import walk_lattice
from perturb.searches.space import Choice, Space, all_subsets, of_size

SAMPLE = 3
"""How many of a long list of like claims are generated again."""
_CLAIMS_OF_A_KIND = 8
MISMATCH = Check("its facts", False, "they are not those of its units")

Item = TypeVar("Item")


class Saved:
    """A replay, with the saved ledger as a game that can spend nothing."""

    def __init__(self, replay: Replay) -> None:
        self.replay = replay
        self.explanation = replay.explanation
        self.game = resume_game(replay.explanation, replay.prepared, 0)
        self.units = units_of(replay.prepared)

    def space(self, level: deep.UnitKind, predicate: Predicate, *, keeping: bool) -> Space:
        """The saved outcomes of keeping, or of removing, units."""
        return (Space.keeping if keeping else Space.removing)(
            self.game, self.units[level], predicate
        )

    def differs(self, answer: str) -> bool:
        """Whether an answer is not the explained one."""
        return CHANGED.accepts(self.game, answer)

    def trials(self, claim: str, trials: Iterable[deep.Trial]) -> Check:
        """Check that each context gives its saved answer."""
        again = (self.replay.gives(f'for "{t.answer}"', tuple(t.context), t.answer) for t in trials)
        return all_of(claim, again)

    def outcome(self, space: Space, choice: Choice, passes: bool) -> Check:
        """Generate for a choice, and check which way its answer falls."""
        context = space.context_of(choice)

        def as_claimed(answer: str) -> bool:
            return space.predicate.accepts(self.game, answer) == passes

        return self.replay.check(f"with the facts {list(context)}", context, as_claimed)

    def in_ledger(self, claim: str, test: Callable[[], bool]) -> Check:
        """Check something that the saved evaluations alone must show."""
        try:
            holds = test()
        except BudgetExhaustedError:
            return Check(claim, False, "the evaluations for it are not saved")
        return Check(claim, holds, "" if holds else "the saved evaluations say otherwise")

    def all_fall(self, claim: str, space: Space, choices: Iterable[Choice], passes: bool) -> Check:
        """Check that all these choices were seen to fall one way, and that a sample still do."""
        listed = space.affordable(choices)
        if listed is None:
            return Check(claim, False, "the evaluations for it are not saved")
        saved = self.in_ledger("in the ledger", lambda: set(space.test(listed)) <= {passes})
        again = (self.outcome(space, choice, passes) for choice in spread(listed))
        return all_of(claim, (check for part in ([saved], again) for check in part))

    def chosen(self, space: Space, level: deep.UnitKind, named: deep.UnitSet) -> Choice | None:
        """The units of a set, unless its `facts` are not what they keep or remove."""
        choice = choice_of(self.units[level], named.units)
        context: Context = space.context_of(choice)
        is_kept = space.context_of == self.units[level].keeping
        facts = context if is_kept else self.game.without(context)
        return choice if list(facts) == named.facts and len(choice) == len(named.units) else None


def spread(items: Sequence[Item], count: int = SAMPLE) -> Sequence[Item]:
    """A few items, evenly spaced from the first."""
    return items[:: max(math.ceil(len(items) / count), 1)]


def up_to(space: Space, size: int) -> Iterator[Choice]:
    """Every choice of at most that many moves."""
    sizes = range(min(size, space.size) + 1)
    return (choice for each in sizes for choice in of_size(space.everything, each))


def least(
    saved: Saved, space: Space, choice: Choice | None, claim: deep.Counterfactual | Repair
) -> Iterator[Check]:
    """The parts of the claim that a choice, or none, is the smallest that passes."""
    if choice is not None:
        yield saved.outcome(space, choice, True)
        if claim.minimality != "cut_short":
            for move in spread(sorted(choice), _CLAIMS_OF_A_KIND):
                yield saved.outcome(space, choice - {move}, False)
    needed = space.size if choice is None else len(choice) - 1
    is_proved = claim.exact or claim.minimality == "minimum"
    size = max(claim.cleared, needed) if is_proved else claim.cleared
    yield saved.all_fall("no smaller set does", space, up_to(space, size), False)


def counterfactuals(saved: Saved, section: deep.Counterfactuals) -> Iterator[Check]:
    game, aim = saved.game, "another answer" if section.target is None else f'"{section.target}"'
    down = up = Predicate("is", section.target or "")
    if section.target is None:
        down, up = CHANGED, unlike_bare(game, saved.units[section.unit])
    for name, claim, space in (
        ("removal", section.top_down, saved.space(section.unit, down, keeping=False)),
        ("kept set", section.bottom_up, saved.space(section.unit, up, keeping=True)),
    ):
        if claim.found is not None or claim.cleared >= 0:
            checks = _counterfactual(saved, space, section.unit, claim)
            yield all_of(f"The smallest {name} for {aim} is as stated", checks)


def _counterfactual(
    saved: Saved, space: Space, level: deep.UnitKind, claim: deep.Counterfactual
) -> Iterator[Check]:
    choice = None
    if claim.found is not None:
        if (choice := saved.chosen(space, level, claim.found)) is None:
            yield MISMATCH
            return
        yield saved.replay.gives("its answer", space.context_of(choice), claim.found.answer)
    yield from least(saved, space, choice, claim)


def proofs(saved: Saved, section: deep.Proofs) -> Iterator[Check]:
    kept = saved.space(section.unit, SAME, keeping=True)
    removed = saved.space(section.unit, SAME, keeping=False)
    named = [saved.chosen(kept, section.unit, proof) for proof in section.alternatives]
    cuts = [saved.chosen(removed, section.unit, cut) for cut in section.cuts]
    if None in named or None in cuts:
        yield all_of("The proofs and cuts are as stated", [MISMATCH])
        return
    listed = [proof for proof in named if proof is not None]

    def each_proof() -> Iterator[Check]:
        for proof in spread(listed, _CLAIMS_OF_A_KIND):
            yield saved.outcome(kept, proof, True)
            yield from (saved.outcome(kept, proof - {unit}, False) for unit in sorted(proof))

    def each_cut() -> Iterator[Check]:
        yield Check("it meets every proof", all(c and c & p for c in cuts for p in listed), "no")
        for cut in spread(section.cuts, _CLAIMS_OF_A_KIND):
            context = saved.replay.without(cut.facts)
            yield saved.replay.changes(f"without the facts {cut.facts}", context)
            yield saved.replay.gives(f"without the facts {cut.facts}", context, cut.answer)
        if section.exact:
            every = set(hitting_sets(listed, 10 * len(cuts) + 1_000)[0])
            yield Check("they are all listed", every == set(cuts), "no")

    if listed:
        yield all_of("Each proof gives the answer, with nothing to spare", each_proof())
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


def rules(saved: Saved, section: deep.Rules) -> Iterator[Check]:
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
                for rule, choice in spread(
                    list(zip(listed, choices, strict=True)), _CLAIMS_OF_A_KIND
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


def _rule(saved: Saved, space: Space, choice: Choice, rule: deep.Rule) -> Iterator[Check]:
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


def _answers_repeat(saved: Saved, space: Space, choice: Choice, _: deep.Rule) -> Iterator[Check]:
    """The user's own predicate is not saved, but the answers that it was given are."""
    contexts = [space.context_of(prepared) for prepared in space.answered(choice)]
    for context in spread(contexts):
        (answer,) = answers_to(saved.game, [context])
        yield saved.replay.gives(f"with the facts {list(context)}", context, answer)
