"""The generations that all claims share, and what they may cost together."""

from collections.abc import Callable, Collection, Mapping

from perturb.claims.tally import Run
from perturb.games.game import Context, Game

MOST_PROMPTS = 8
"""What the runs may cost together, in lengths of the whole prompt, once it is a large one."""
LARGE_PROMPT = 6000
"""In characters. Below it, claims are tested on the whole prompt, and only calls are limited."""


class RunLog:
    """Makes and keeps the runs. `size` gives the length of the prompt for a list of facts."""

    def __init__(self, game: Game, size: Callable[[Context], int]) -> None:
        self.game, self.size = game, size
        self.runs: list[Run] = []
        self.whole = size(game.full)
        self.is_large = self.whole > LARGE_PROMPT
        self._spent = self.whole * len(game.ledger)

    @property
    def prompts_left(self) -> float:
        return MOST_PROMPTS - self._spent / self.whole if self.is_large else float("inf")

    def affords(self, contexts: Collection[Context], held: float = 0) -> bool:
        """Whether these runs leave `held` whole prompts for later."""
        cost = sum(map(self.size, contexts)) / (self.whole or 1)
        return len(contexts) <= self.game.remaining and cost + held <= self.prompts_left

    def on(self, context: Context) -> list[Run]:
        """The runs with exactly these facts."""
        return [run for run in self.runs if run.context == context]

    def is_new(self, context: Context) -> bool:
        """A deterministic generator has nothing to add on a prompt that it has answered."""
        return not (self.game.oracle.deterministic and self.on(context))

    def generate(
        self, contexts: Collection[Context], *, whole: bool = False, probe: bool = False
    ) -> list[Run]:
        """One more run for each list of facts."""
        # In this order neighbours share the longest beginnings, which a server's cache can reuse.
        ordered, game = sorted(contexts), self.game
        paid = [c for c in ordered if c not in game.ledger or not game.oracle.deterministic]
        new = [
            Run(c, frozenset(c), whole or c == game.full, answer, {}, answer in game.cut, probe)
            for c, answer in zip(ordered, game.sample(ordered), strict=True)
        ]
        self.runs += new
        self._spent += sum(map(self.size, paid))
        return new

    def swap(self, base: Context, changed: Context, swaps: Mapping[int, Mapping[int, str]]) -> bool:
        """One run on `base` with changed values. False if the generator fails on them."""
        answer = self.game.attempt(changed)
        self._spent += self.size(base)
        if answer is not None:
            whole, cut = base == self.game.full, answer in self.game.cut
            self.runs.append(Run(changed, frozenset(base), whole, answer, swaps, cut))
        return answer is not None
