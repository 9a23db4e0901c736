"""The search for a proof's three sets: sufficient, linking and necessary."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field

from perturb.games.game import Context, Game
from perturb.games.oracle import BudgetExhaustedError
from perturb.games.paths import reached
from perturb.proofs.candidates import CandidateRanker
from perturb.proofs.minimal import Found, shrink, smallest

_CALLS_FOR_A_SMALLER_SET = 40
_LARGEST_SET_TO_BETTER = 6
_ALL_SINGLES_UP_TO = 12
_LINKS_TRIED_SINGLY = 4
_CALLS_HELD_BACK = 5
_RAMBLE_WORDS = 12
_PATIENCE, _PATIENCE_PER_DOUBLING = 4, 4
"""The calls after which a search asks whether it is getting anywhere: 24 for 30 facts."""
_FEWEST_TO_GIVE_UP_ON, _PARTS = 12, 7


@dataclass
class ProofSets:
    """What one search found. A set is None when the budget ended before it, or there is none."""

    sufficient: Found[int] | None = None
    linking: tuple[int, ...] | None = None
    necessary: Found[int] | None = None
    link_tests: list[Context] = field(default_factory=list)
    fragile: bool = False
    """Whether the search stopped because nearly every edit gave yet another answer."""

    def resting_on(self, game: Game) -> list[Context]:
        """The contexts whose answers the sets stand or fall with, the weightiest first."""
        kept = sorted(self.sufficient.items) if self.sufficient else []
        removed = self.necessary.items if self.necessary else ()
        contexts = [tuple(kept), game.without(removed), (), *self.link_tests]
        contexts += [tuple(i for i in kept if i != spared) for spared in kept]
        contexts += [game.without(set(removed) - {back}) for back in removed]
        return [c for c in dict.fromkeys(contexts) if c in game.ledger and game.ledger[c].answers]


class ProofSearch:
    """Tries the graph's own candidates first, then bisects. `holds` must generate to decide."""

    def __init__(
        self, game: Game, ranker: CandidateRanker, holds: Callable[[Context], bool]
    ) -> None:
        self.game = game
        self.ranker = ranker
        self.holds = holds
        self.sets = ProofSets()

    def run(self) -> ProofSets:
        """Find as much as the budget allows."""
        with suppress(BudgetExhaustedError):
            self._prefetch([(), *(tuple(sorted(guess)) for guess in self.ranker.guesses()[:1])])
            if self.holds(()):
                return ProofSets(Found((), "minimum"), linking=())
            found = self._sufficient()
            if found.minimality == "cut_short":
                self.sets.sufficient = found if len(found.items) < self.game.size else None
                return self.sets
            self._complete(found)
            smaller = self._smaller(found)
            if len(smaller.items) < len(found.items):
                self._complete(smaller)
            self.sets.sufficient = smaller
        return self.sets

    def _complete(self, sufficient: Found[int]) -> None:
        """Find the linking facts and the necessary set that go with a sufficient set."""
        self.sets = ProofSets(sufficient, necessary=self.sets.necessary)
        links = self.ranker.links_to(sufficient.items)
        removals = [sufficient.items[0], *(links[0] if links else ())]
        self._prefetch([self.game.without([index]) for index in removals])
        self.sets.linking = self._linking(sufficient.items, links)
        if self.sets.necessary is None or self.sets.necessary.minimality == "cut_short":
            self.sets.necessary = self._necessary(sufficient.items)

    def _sufficient(self) -> Found[int]:
        game = self.game
        patience = _PATIENCE + _PATIENCE_PER_DOUBLING * game.size.bit_length()
        with game.allow(game.remaining - min(game.remaining // 8, _CALLS_HELD_BACK)):
            found = self._shrink_while_promising(max(patience, game.budget // 16))
        if found.minimality != "cut_short":
            return found
        # Half a proof is better than none.
        with game.allow(2 * _CALLS_HELD_BACK):
            necessary = self._necessary(found.items[:2])
        self.sets.necessary = necessary if len(necessary.items) < game.size else None
        return found if self.sets.fragile else self._shrink()

    def _shrink_while_promising(self, patience: int) -> Found[int]:
        """Take stock after every so many calls. Each search resumes from the ledger at no cost."""
        game = self.game
        # At first, only a search that has dropped next to nothing is in doubt.
        doubted = max(
            _FEWEST_TO_GIVE_UP_ON, 0 if runs_to_length_limit(game) else 3 * game.size // 4 + 1
        )
        while True:
            is_last = game.remaining <= patience or game.margin > 1
            before = game.calls
            with game.allow(game.remaining if is_last else patience):
                found = self._shrink()
            # A cap on tokens can refuse what the budget of calls allows.
            if is_last or found.minimality != "cut_short" or game.calls == before:
                return found
            if len(found.items) >= doubted and self._is_hopeless(found):
                self.sets.fragile = True
                return found
            doubted = _FEWEST_TO_GIVE_UP_ON

    def _shrink(self) -> Found[int]:
        return shrink(self.ranker.ranked, self._enough, self._guesses())

    def _is_hopeless(self, found: Found[int]) -> bool:
        """Whether going on would take hundreds of calls, to end with most of the facts."""
        game, left = self.game, len(found.items)
        if runs_to_length_limit(game):
            return True
        if game.margin > 1 or game.remaining <= _PARTS or not self._drifts():
            return False
        # A proof of fewer facts than there are parts would let one of the parts go.
        kept = sorted(found.items, reverse=True)
        parts = (kept[n * left // _PARTS : (n + 1) * left // _PARTS] for n in range(_PARTS))
        return not any(self._enough([i for i in kept if i not in part]) for part in parts)

    def _guesses(self) -> Iterable[Sequence[int]]:
        guesses, paths = self.ranker.guesses(), self.ranker.paths
        yield from guesses
        untried = [path for path in paths if path not in guesses]
        if len(untried) > 1 and self._enough(_joined(paths)):
            # Bisecting whole paths finds all the hops of a chain for the price of one.
            yield _joined(shrink(paths, lambda kept: self._enough(_joined(kept))).items)
        else:
            yield from untried[:1]

    def _smaller(self, found: Found[int]) -> Found[int]:
        """Spend a little on looking for a smaller sufficient set, now that the proof is safe."""
        game = self.game
        if not 1 < len(found.items) <= _LARGEST_SET_TO_BETTER or game.margin > 1:
            return found
        with game.allow(min(_CALLS_FOR_A_SMALLER_SET, game.remaining // 2)):
            if not self._drifts():
                found = smallest(found, self.ranker.ranked, self._enough)
            if len(found.items) == 1 or game.size > _ALL_SINGLES_UP_TO:
                return found
            # A fact may be enough alone and yet be drowned out in every larger context. Where the
            # set is one whole path to the answer, only the facts that name it are worth a call.
            is_path = set(found.items) in map(set, self.ranker.answer_paths)
            singles = (
                self.ranker.naming if is_path or not self.ranker.naming else self.ranker.ranked
            )
            with suppress(BudgetExhaustedError):
                self._prefetch([(index,) for index in singles])
                for index in singles:
                    if self._enough([index]):
                        return Found((index,), "minimum")
                if len(found.items) == 2 and len(singles) == game.size:
                    return Found(found.items, "minimum")
        return found

    def _drifts(self) -> bool:
        """Whether the answer shifts with almost any edit, so that a second search would wander."""
        seen = [known.answers[0] for known in self.game.ledger.values() if known.answers]
        others = [answer for answer in seen if not self.game.same(self.game.answer, answer)]
        return len(set(others)) > max(2, len(others) // 3)

    def _linking(
        self, sufficient: Sequence[int], links: Sequence[tuple[int, ...]]
    ) -> tuple[int, ...]:
        candidates = _joined(links)
        first = _joined(links[:1]) if len(candidates) > _LINKS_TRIED_SINGLY else candidates
        found = [index for index in first if self._link_matters([index])]
        proof = [self.game.facts[index] for index in (*sufficient, *found)]
        nodes = {node for fact in proof for node in fact.nodes}
        if not nodes <= reached(proof, self.ranker.topic):
            found += self._links_among(candidates[len(first) :])
        return tuple(sorted(found))

    def _links_among(self, group: Sequence[int]) -> list[int]:
        """Remove a group at once, and split it only if that changes the answer."""
        if not group or not self._link_matters(group):
            return []
        if len(group) == 1:
            return list(group)
        half = len(group) // 2
        return self._links_among(group[:half]) + self._links_among(group[half:])

    def _link_matters(self, removed: Sequence[int]) -> bool:
        self.sets.link_tests.append(self.game.without(removed))
        return self._changes(removed)

    def _necessary(self, sufficient: Sequence[int]) -> Found[int]:
        proof = [*sufficient, *(self.sets.linking or ())]
        # When the proof's facts can all go, something stands in for them: most likely a duplicate.
        stand_ins = _joined([proof, self.ranker.naming])
        guesses = [*([index] for index in proof), stand_ins[: len(proof) + 1], stand_ins]
        return shrink(_joined([stand_ins, self.ranker.ranked]), self._changes, guesses)

    def _enough(self, kept: Sequence[int]) -> bool:
        return self.holds(tuple(sorted(kept)))

    def _changes(self, removed: Sequence[int]) -> bool:
        return not self.holds(self.game.without(removed))

    def _prefetch(self, contexts: Sequence[Context]) -> None:
        """Generate in one batch what is about to be asked for singly."""
        if self.game.cost(contexts) <= self.game.remaining:
            self.game.answers(contexts)


def runs_to_length_limit(game: Game) -> bool:
    """Whether the answer runs on to the limit. Few sets give it again, and each try is slow."""
    return not game.original.ended and len(game.answer.split()) > _RAMBLE_WORDS


def _joined(groups: Iterable[Iterable[int]]) -> list[int]:
    return list(dict.fromkeys(index for group in groups for index in group))
