"""What a set of runs shows of one claim."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from math import comb
from typing import Literal, NamedTuple, Protocol

from graph_store.facts import Fact
from perturb.games.game import Context
from perturb.vocabulary import Condition

SIGNIFICANCE = 0.02
"""Four runs with a claim's facts against four without reach it, if they divide cleanly."""
ENOUGH_REMOVALS = 2


@dataclass(frozen=True)
class Target:
    """A claim to test. The evidence states it while one fact of each part is in the prompt."""

    parts: tuple[tuple[int, ...], ...]
    links: tuple[int, ...] = ()
    """Facts that lead from the question to it."""
    value: str | None = None
    """A name or number of the claim that can be changed in its facts."""
    main: bool = False
    passive: bool = False
    """Whether its facts do not state it, and are only suspected of setting it off."""

    @property
    def facts(self) -> frozenset[int]:
        return frozenset(index for part in self.parts for index in part)

    def stated_by(self, present: Collection[int]) -> bool:
        """Whether these facts are enough to state it."""
        return all(any(index in present for index in part) for part in self.parts)


class Sighting(NamedTuple):
    """Whether an answer makes a claim (None if that cannot be told), and in which words."""

    made: bool | None
    said: str | None = None


class ClaimJudge(Protocol):
    """All that testing needs to know of language. Claims are numbered from 0."""

    @property
    def count(self) -> int:
        """How many claims the answer makes."""

    @property
    def targets(self) -> Mapping[int, Target]:
        """The claims behind which reading found facts. `still_stated` may find more."""

    def leads(self, claim: int) -> Mapping[int, float]:
        """For every fact, the chance before any run that the claim needs it. None is 0 or 1."""

    def made(self, claim: int, answer: str, value: str | None = None) -> Sighting:
        """Whether the answer makes the claim; with `value`, the claim with that value instead."""

    def names(self, claim: int, value: str) -> bool:
        """Whether the claim holds this value."""

    def still_stated(self, claim: int, context: Collection[int]) -> bool:
        """Whether a prompt with these facts states the claim after all."""

    def comes_back(self, answer: str) -> bool:
        """Whether the answer makes any claim of the original one."""

    def refuses(self, answer: str) -> bool:
        """Whether the answer is no answer."""

    def fits(self, facts: Sequence[Fact]) -> bool:
        """Whether the generator can read all these facts at once."""


@dataclass(frozen=True)
class Run:
    """One generation. `present` names each swapped fact by the index of its original."""

    context: Context
    present: frozenset[int]
    whole: bool
    answer: str
    swaps: Mapping[int, Mapping[int, str]] = field(default_factory=dict)
    """For each claim whose value was changed, the new value in each of its facts."""
    cut: bool = False
    """Whether the length limit stopped the answer."""
    probe: bool = False
    """Whether it looked for what the claims need. Such a run can only refute a verdict."""


class Observation(NamedTuple):
    """A run as evidence on one claim. `followed` is the swapped fact whose value was written."""

    run: Run
    condition: Condition
    made: bool
    said: str | None = None
    followed: int | None = None


def condition_of(target: Target, present: Collection[int]) -> Condition | None:
    """What a prompt does to a claim. None if it takes only some of its facts, or a link."""
    if not all(index in present for index in target.links):
        return None
    if target.stated_by(present):
        return "kept"
    return "removed" if target.facts.isdisjoint(present) else None


def sighting(judge: ClaimJudge, claim: int, run: Run) -> Sighting:
    """Whether the run made the claim. An answer that was cut short cannot show that it did not."""
    seen = judge.made(claim, run.answer)
    return Sighting(None) if run.cut and not seen.made else seen


def observe(judge: ClaimJudge, claim: int, run: Run) -> Observation | None:
    """What the run shows of the claim, if anything."""
    target = judge.targets[claim]
    if claim in run.swaps:
        return _observe_swap(judge, claim, run)
    values = (judge.targets[other].value for other in run.swaps)
    if any(value and judge.names(claim, value) for value in values):
        return None
    condition = condition_of(target, run.present)
    if condition is None and not target.facts.isdisjoint(run.present):
        return None
    made, said = sighting(judge, claim, run)
    is_refuted = made and condition != "kept"
    if made is None or ((condition is None or run.probe) and not is_refuted):
        return None
    if is_refuted:
        is_excused = not target.passive and judge.still_stated(claim, run.present)
        return None if is_excused else Observation(run, "removed", True, said)
    # A model that refuses drops every claim, which tells only of the one that was asked for.
    is_silent = not made and not judge.comes_back(run.answer) and judge.refuses(run.answer)
    if condition is None or (is_silent and not (target.main and run.present)):
        return None
    return Observation(run, condition, made, said)


def _observe_swap(judge: ClaimJudge, claim: int, run: Run) -> Observation | None:
    if not judge.made(claim, run.answer).made:
        for fact, value in run.swaps[claim].items():
            made, said = judge.made(claim, run.answer, value)
            if made:
                return Observation(run, "swapped", True, said, fact)
    return None if run.cut else Observation(run, "swapped", False)


@dataclass(frozen=True)
class Tally:
    """Every observation of one claim, and the verdict that they allow."""

    observations: Sequence[Observation]
    deterministic: bool = False
    follows_rows: bool = False
    """Whether a computed claim gave the new result when one of its rows was removed."""

    def count(self, condition: Condition, *, whole: bool | None = None) -> tuple[int, int]:
        """In how many runs under the condition the claim was made, and of how many."""
        seen = [
            o.made
            for o in self.observations
            if o.condition == condition and whole in (None, o.run.whole)
        ]
        return sum(seen), len(seen)

    @property
    def verdict(self) -> Literal["grounded", "memory", "supported"]:
        (made, runs), (despite, removals) = self.count("kept"), self.count("removed")
        if despite >= (1 if self.deterministic else ENOUGH_REMOVALS):
            return "supported" if self.needs_other_evidence else "memory"
        # A deterministic generator's answers are no sample: what was seen is what it does.
        is_clean = self.deterministic and made == runs > 0 and removals > 0
        is_clear = is_clean or fisher_p(made, runs, despite, removals) <= SIGNIFICANCE
        follows = self.follows_rows or self.count("swapped")[0]
        return "grounded" if not despite and (is_clear or follows) else "supported"

    @property
    def needs_other_evidence(self) -> bool:
        """Whether it outlived its facts only in the whole prompt, which may then imply it."""
        despite, removals = self.count("removed", whole=False)
        went = not despite and removals and self.count("kept", whole=False)[0]
        return bool(went and self.count("removed", whole=True)[0])

    @property
    def is_settled(self) -> bool:
        """Whether further runs are unlikely to change the verdict."""
        if self.verdict == "grounded":
            return self.count("removed")[1] >= ENOUGH_REMOVALS
        return self.verdict == "memory" or self.needs_other_evidence


def fisher_p(made: int, runs: int, despite: int, removals: int) -> float:
    """Fisher's exact test, one-sided: the chance of so few sightings among the removals.

    >>> round(fisher_p(4, 4, 0, 4), 3)
    0.014
    """
    sightings = made + despite
    ways = sum(comb(removals, k) * comb(runs, sightings - k) for k in range(despite + 1))
    return ways / comb(runs + removals, sightings)
