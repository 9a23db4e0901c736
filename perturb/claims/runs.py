"""Shared runs that remove and swap facts. Every generation is evidence on every claim."""

import random
from collections.abc import Callable, Collection, Iterable, Sequence
from contextlib import suppress

from perturb.claims.tally import ClaimJudge, Run, Tally, condition_of, observe
from perturb.games.game import Context, Game
from perturb.games.oracle import BudgetExhaustedError
from perturb.games.swaps import made_up, swap_value

MOST_CALLS = 24
MOST_PROMPTS = 6
"""What the runs may cost together, in lengths of the whole prompt, once it is a large one."""
LARGE_PROMPT = 6000
"""In characters. Below it every run is made on the whole prompt."""
_SMALL_SHARE = 0.2
_WHOLE_RUNS = 2
_MOST_SWAPS = 4
_GIVE_UP_AFTER = 6
_DESIGNS_TRIED = 60
_BYSTANDERS = 2


class ClaimRuns:
    """Designs and makes the runs. `size` gives the length of the prompt for a list of facts."""

    def __init__(
        self, game: Game, judge: ClaimJudge, size: Callable[[Context], int], seed: int = 0
    ) -> None:
        self.game = game
        self.judge = judge
        self.runs: list[Run] = []
        self._size = size
        self._chance = random.Random(seed)
        self._whole = size(game.full)
        self._spent = self._whole * len(game.ledger)
        self._cap = MOST_PROMPTS * self._whole if self._whole > LARGE_PROMPT else float("inf")
        self._can_swap = True

    def run(self) -> bool:
        """Test until every claim is settled or a limit is met. False if the budget ended it."""
        with suppress(BudgetExhaustedError):
            base = self._control(self.small_prompt())
            if any(self.judge.comes_back(run.answer) for run in self.runs):
                self._test(base)
            return bool(self.game.remaining) or not self._unsettled()
        return False

    def tally(self, claim: int) -> Tally:
        """What the runs so far show of a claim."""
        seen = (observe(self.judge, claim, run) for run in self.runs)
        return Tally([o for o in seen if o is not None], self.game.oracle.deterministic)

    def small_prompt(self) -> Context:
        """The facts behind the claims and their links, with copies while there is room."""
        full = self.game.full
        if self._whole <= LARGE_PROMPT:
            return full
        targets = self.judge.targets.values()
        active = [target for target in targets if not target.passive]
        kept = {i for t in active for i in (*t.links, *(part[0] for part in t.parts))}
        others = {index for target in targets for index in target.facts} - kept
        # With a few unrelated facts, no removal leaves the prompt empty.
        bystanders = [i for i in full if i not in kept | others][:_BYSTANDERS]
        for index in sorted({*others, *bystanders}, key=lambda i: len(self.game.facts[i].text)):
            if self._size(tuple(sorted({*kept, index}))) <= _SMALL_SHARE * self._whole:
                kept.add(index)
        small = tuple(sorted(kept))
        return small if 2 * self._size(small) <= self._whole else full

    def _control(self, base: Context) -> Context:
        """Ask with the claims' facts. If no claim comes back so, try the whole prompt."""
        for context in (base, base, *[self.game.full] * 2 * (base != self.game.full)):
            if self._is_new(context):
                self._generate([context], whole=context == self.game.full)
            if self.runs and self.judge.comes_back(self.runs[-1].answer):
                return context
        return base

    def _test(self, base: Context) -> None:
        is_small = base != self.game.full
        # Confirming on the whole prompt must stay affordable, unless the budget is next to none.
        held = _WHOLE_RUNS * (is_small and self.game.remaining > 3 * _WHOLE_RUNS)
        with suppress(BudgetExhaustedError), self.game.allow(self.game.remaining - held):
            while self._removals(base, self._unsettled(), held) | self._swaps(base, held):
                pass
        while is_small and self._removals(self.game.full, self._unconfirmed(), 0):
            pass

    def _active(self) -> list[int]:
        return [claim for claim, target in self.judge.targets.items() if not target.passive]

    def _unsettled(self) -> list[int]:
        def is_open(tally: Tally) -> bool:
            made, runs = tally.count("kept")
            return not tally.is_settled and (made > 0 or runs < _GIVE_UP_AFTER)

        def may_be_set_off(tally: Tally) -> bool:
            made, runs = tally.count("kept")
            return made == runs > 0 and not tally.count("removed")[0] and not tally.is_settled

        tests = {False: is_open, True: may_be_set_off}
        return [c for c, t in self.judge.targets.items() if tests[t.passive](self.tally(c))]

    def _unconfirmed(self) -> list[int]:
        tallies = {claim: self.tally(claim) for claim in self._active()}
        return [
            claim
            for claim, tally in tallies.items()
            if tally.verdict != "supported" and not tally.count("removed", whole=True)[1]
        ]

    def _removals(self, base: Context, claims: Sequence[int], held: int) -> bool:
        """Two runs, each without the facts behind about half of the claims."""
        whole = base == self.game.full
        confirming = whole and any(not run.whole for run in self.runs)
        wanted: dict[tuple[int, str | None], float] = {}
        for claim in claims:
            tally = self.tally(claim)
            counts = (tally.count(condition)[1] for condition in ("kept", "removed"))
            kept, removed = (1 / (1 + count) for count in counts)
            wanted[claim, "removed"] = 1.0 if confirming else removed
            wanted[claim, "kept"] = 0.1 if confirming else kept * (tally.verdict != "grounded")
        planned: list[Context] = []
        for _ in range(min(2, self.game.remaining)):
            designs = (self._without_half(base, claims) for _ in range(_DESIGNS_TRIED))
            usable = [
                context
                for context in dict.fromkeys(designs)
                if self._is_new(context) and self._affords([*planned, context], held)
            ]
            gains = {
                c: [(k, condition_of(self.judge.targets[k], c)) for k in claims] for c in usable
            }
            worth = {c: sum(wanted.get(key, 0) for key in keys) for c, keys in gains.items()}
            best = max(worth, key=worth.__getitem__, default=None)
            if best is None or worth[best] < (1 if confirming else 0.05):
                break
            if best not in planned or not self.game.oracle.deterministic:
                planned.append(best)
            wanted |= {key: wanted[key] / 4 for key in gains[best] if key in wanted}
        self._generate(planned, whole=whole)
        return bool(planned)

    def _without_half(self, base: Context, claims: Sequence[int]) -> Context:
        """Some claims' facts always stay, as the control, where there is more than one claim."""
        most = min(len(claims), max(1, (len(self._active()) + 1) // 2))
        chosen = self._chance.sample(
            claims, self._chance.choice([most, self._chance.randint(0, most)])
        )
        gone = {index for claim in chosen for index in self.judge.targets[claim].facts}
        return tuple(index for index in base if index not in gone)

    def _swaps(self, base: Context, held: int) -> bool:
        """One run in which as many claims as do not disturb each other have a changed value."""
        facts = {index: self.game.facts[index] for index in base}
        swaps: dict[int, dict[int, str]] = {}
        for claim in self._swappable():
            old = self.judge.targets[claim].value or ""
            if any(self._disturbs(claim, other) or self._disturbs(other, claim) for other in swaps):
                continue
            for index in sorted(self.judge.targets[claim].facts & facts.keys()):
                # Each copy gets a value of its own, which tells which copy was read.
                new = made_up(old, self._chance)
                if (changed := swap_value(facts[index], old, new)).text != facts[index].text:
                    facts[index], swaps.setdefault(claim, {})[index] = changed, new
        fits = bool(swaps) and self.judge.fits(list(facts.values()))
        if not fits or not self._affords([base], held):
            return False
        context = tuple(
            i if f is self.game.facts[i] else self.game.add(f) for i, f in facts.items()
        )
        answer = self.game.attempt(context)
        self._spent += self._size(base)
        self._can_swap = answer is not None
        if answer is not None:
            whole = base == self.game.full
            self.runs.append(Run(context, frozenset(base), whole, answer, swaps))
        return answer is not None

    def _swappable(self) -> list[int]:
        tallies = {claim: self.tally(claim) for claim in self._active() if self._can_swap}
        tries = {
            claim: tally.count("swapped")[1]
            for claim, tally in tallies.items()
            if self.judge.targets[claim].value and tally.verdict == "supported"
        }
        most = 1 if self.game.oracle.deterministic else _MOST_SWAPS
        return sorted((claim for claim in tries if tries[claim] < most), key=tries.__getitem__)

    def _disturbs(self, claim: int, other: int) -> bool:
        ours, theirs = self.judge.targets[claim], self.judge.targets[other]
        return self.judge.names(other, ours.value or "") or not ours.facts.isdisjoint(theirs.links)

    def _is_new(self, context: Context) -> bool:
        """A deterministic generator has nothing to add on a prompt that it has answered."""
        repeats = any(run.context == context for run in self.runs)
        return not (repeats and self.game.oracle.deterministic)

    def _affords(self, contexts: Iterable[Context], held: int) -> bool:
        return self._spent + sum(map(self._size, contexts)) + held * self._whole <= self._cap

    def _generate(self, contexts: Collection[Context], *, whole: bool) -> None:
        # In this order neighbours share the longest beginnings, which a server's cache can reuse.
        ordered = sorted(contexts)
        for context, answer in zip(ordered, self.game.sample(ordered), strict=True):
            self.runs.append(Run(context, frozenset(context), whole, answer))
        self._spent += sum(map(self._size, ordered))
