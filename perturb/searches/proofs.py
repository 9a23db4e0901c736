"""Every minimal set of units that gives the answer, and the cuts that break them all."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field

from perturb.games.oracle import BudgetExhaustedError
from perturb.searches.formula import hitting_sets
from perturb.searches.smallest import shrunk
from perturb.searches.space import Choice, Space, of_size, size_then_members

_MOST_CUTS = 1_000


@dataclass
class Proofs:
    """What the search has established."""

    proofs: list[Choice] = field(default_factory=list)
    """Each gives the answer, and no longer does without any one of its units."""
    cuts: list[Choice] = field(default_factory=list)
    """Minimal removals that meet every proof listed, each seen to change the answer."""
    cleared: int = -1
    """Every proof of at most this many units is listed."""
    all_cuts: bool = False
    """Whether every cut was run. For a monotone model there is then no other proof."""
    exact: bool = False
    """Whether these are all the proofs and cuts, however the model behaves."""


def every_proof(space: Space, guesses: Iterable[Choice], weights: Sequence[float]) -> Proofs:
    """Search a space of kept units.

    A cut that leaves the answer standing holds a new proof. When none does, a model that is not
    monotone may still hide some, so the sets that hold no proof are then tried, size by size.
    """
    search = _Search(space, weights)
    found = search.found
    with suppress(BudgetExhaustedError):
        if space.passes(()):
            return Proofs([frozenset()], [], space.size, all_cuts=True, exact=True)
        found.cleared = 0
        for guess in guesses:
            if search.is_new(guess) and space.passes(guess):
                search.admit(guess)
        search.try_cuts()
        while found.cleared < space.size and search.try_size(found.cleared + 1):
            found.cleared += 1
        search.try_cuts()
        found.exact = found.all_cuts and found.cleared == space.size
    cuts, _ = hitting_sets(found.proofs, _MOST_CUTS)
    found.cuts = [cut for cut in cuts if space.outcomes.get(space.everything - cut) is False]
    found.proofs.sort(key=size_then_members)
    return found


class _Search:
    def __init__(self, space: Space, weights: Sequence[float]) -> None:
        self.space, self.weights = space, weights
        self.found = Proofs()

    def is_new(self, choice: Choice) -> bool:
        return not any(proof <= choice for proof in self.found.proofs)

    def admit(self, passing: Choice) -> None:
        self.found.all_cuts = False
        proof, minimal = shrunk(self.space, passing, self.weights)
        if not minimal:
            raise BudgetExhaustedError
        self.found.proofs = [*(p for p in self.found.proofs if not proof <= p), proof]

    def try_cuts(self) -> None:
        while not self.found.all_cuts:
            cuts, whole = hitting_sets(self.found.proofs, _MOST_CUTS)
            rests = (self.space.everything - cut for cut in cuts)
            standing = next((rest for rest in rests if self.space.passes(rest)), None)
            if standing is None:
                self.found.all_cuts = whole
                return
            self.admit(standing)

    def try_size(self, size: int) -> bool:
        """Try every set of that size that holds no proof, unless they are too many to finish."""
        alone = {unit for proof in self.found.proofs if len(proof) == 1 for unit in proof}
        sets = self.space.affordable(
            of_size(self.space.everything - alone, size), wanted=self.is_new
        )
        if sets is None:
            return False
        for choice, passed in zip(sets, self.space.test(sets), strict=True):
            if passed:
                self.admit(choice)
        return True
