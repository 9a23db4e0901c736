"""The noise floor: whether an unchanged prompt changes its answer, and what to do if it does."""

from collections.abc import Sequence
from contextlib import suppress

from perturb.games.game import Context, Game
from perturb.games.oracle import BudgetExhaustedError

SEARCH_MARGIN = 2
"""The lead that settles an ordinary question. At one flip in ten it errs about once in 80."""
CLAIM_MARGIN = 4
"""The lead that a reported claim needs. At one flip in ten it errs about once in 6,500."""
PICKED_MARGIN = SEARCH_MARGIN + CLAIM_MARGIN
"""The lead for a context that a search picked from many, perhaps for its lucky votes."""

_FEWEST_REPEATS = 6
_MOST_REPEATS = 20
_LONG_SEARCH = 12
_LONG_RUN = 7
_SMALLEST_BUDGET_TO_VOTE = 33
_DISSENT_WEIGHT = 3
"""Agreeing answers that one dissent cancels, so one flip in four is the edge of stability."""
_STEADY_LEAD, _POOLED_LEAD, _MOST_DISSENT = 5, 12, 6


class NoiseFoundError(Exception):
    """A repeat disagreed, so nothing found from single answers can be trusted."""


class NoiseWatch:
    """Spends a few repeats on a generator that is not known to be deterministic."""

    def __init__(self, game: Game) -> None:
        self.game = game
        self._last_held = game.full
        self._failures = 0
        self._left = _repeats_allowed(game)

    def holds(self, context: Context) -> bool:
        """Whether generating gives the original answer.

        A search that one false "yes" has led astray meets nothing but "no" from then on, so a long
        run of those is the moment to ask the last "yes" again.
        """
        game, calls = self.game, self.game.calls
        held = game.same(game.answer, game.answers([context])[0])
        if held:
            self._last_held, self._failures = context, 0
        elif game.calls > calls:
            self._failures += 1
            if self._failures == _LONG_RUN and game.margin == 1:
                self._repeat([self._last_held])
        return held

    def check_answer(self) -> None:
        """Ask the unchanged prompt again, unless the proof needs every call."""
        if self.game.remaining > _FEWEST_REPEATS:
            self._repeat([self.game.full])

    def check_claims(self, contexts: Sequence[Context]) -> None:
        """Ask again what the claims rest on. The answer and the first context weigh the most."""
        weightiest = [self.game.full, *contexts[:1]]
        wanted = list(dict.fromkeys([*weightiest, *contexts]))
        if len(self.game.ledger) > _LONG_SEARCH:
            # The longer the search, the likelier that it met a false "yes" and stopped there.
            wanted[2:2] = [*contexts[:1]] * 2
        again = weightiest[::-1] * _FEWEST_REPEATS
        self._repeat(wanted + again[: max(1, _FEWEST_REPEATS - len(wanted))])

    def _repeat(self, contexts: Sequence[Context]) -> None:
        contexts = contexts[: min(self._left, self.game.remaining)]
        self._left -= len(contexts)
        # A cap on tokens can refuse what the budget of calls allows.
        with suppress(BudgetExhaustedError):
            self.game.repeat_all(contexts)
        if any(len(self.game.tally(context)) > 1 for context in contexts):
            raise NoiseFoundError


def settle_answer(game: Game) -> bool:
    """Repeat the unchanged prompt until one answer clearly prevails, and make it the game's.

    This is a sequential test of "rare flips" against "no usual answer". False means the latter.
    """
    while True:
        agreeing, *others = map(len, game.tally(game.full))
        dissent = sum(others)
        if dissent >= _MOST_DISSENT:
            return False
        if agreeing - _DISSENT_WEIGHT * dissent >= _STEADY_LEAD:
            game.vote([game.full], 1)
            return True
        game.repeat(game.full)


def make_sure(game: Game, contexts: Sequence[Context]) -> None:
    """Ask surprising contexts again, and start voting if that shows noise that the proof missed."""
    if game.margin == 1 and not game.oracle.deterministic:
        game.repeat_all([c for c in contexts if game.lead(c) == 1])
        if any(len(game.tally(context)) > 1 for context in contexts):
            game.margin = SEARCH_MARGIN
    if game.margin > 1:
        game.vote(contexts, CLAIM_MARGIN)


def noise_counts(game: Game) -> tuple[int, int]:
    """How many repeats were made, and how many answers differed from their context's usual one."""
    repeats = changed = 0
    for context, evaluation in game.ledger.items():
        if len(evaluation.answers) > 1:
            repeats += len(evaluation.answers) - 1
            changed += len(evaluation.answers) - len(game.tally(context)[0])
    return repeats, changed


def too_varied(game: Game, contexts: Sequence[Context]) -> bool:
    """Whether the votes on these contexts are too close to rest a claim on.

    A fair coin passes each single vote now and then, so the test is taken again on them all.
    """
    while all(game.lead(context) >= CLAIM_MARGIN for context in contexts):
        votes = sum(len(game.ledger[context].answers) for context in contexts)
        dissent = votes - sum(len(game.tally(context)[0]) for context in contexts)
        steadiness = votes - dissent - _DISSENT_WEIGHT * dissent
        if not 0 < steadiness < _POOLED_LEAD:
            return steadiness <= 0
        game.repeat(max(contexts, key=game.lead))
    return True


def _repeats_allowed(game: Game) -> int:
    if game.oracle.deterministic:
        return 0
    wanted = _MOST_REPEATS
    if game.oracle.can_score:
        # One that can score is nearly always a local model that decodes greedily.
        wanted = min(max(game.budget // 32, 2), 4)
    beyond_all_subsets = game.budget - (1 << game.size)
    if beyond_all_subsets >= 0 and (
        game.oracle.can_score or game.budget < _SMALLEST_BUDGET_TO_VOTE
    ):
        # A budget that just covers every subset was chosen for exact values.
        return min(wanted, beyond_all_subsets)
    return wanted
