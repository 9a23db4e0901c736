"""Shared runs that remove and swap facts. Every generation is evidence on every claim."""

import random
from collections.abc import Mapping, Sequence
from contextlib import suppress

from perturb.claims.log import RunLog
from perturb.claims.search import NeedSearch
from perturb.claims.tally import ClaimJudge, Tally, condition_of, observe
from perturb.games.game import Context
from perturb.games.oracle import BudgetExhaustedError
from perturb.games.swaps import made_up, swap_value

VERDICT_CALLS, _GROWTH_CALLS = 24, 36
_CONTROLS, _WHOLE_RUNS = 4, 2
MOST_CALLS = VERDICT_CALLS + _GROWTH_CALLS + _CONTROLS + _WHOLE_RUNS
_RARE_CLAIM_RUNS = 3
_SMALL_SHARE = 0.08
_HELD_FOR_VERDICTS, _HELD_FOR_NEEDS = 1.0, 1.0
"""In whole prompts."""
_MOST_SWAPS = 4
_GIVE_UP_AFTER = 6
_DESIGNS_TRIED = 60
_BYSTANDERS = 2


class ClaimRuns:
    """Designs the runs that give each claim its verdict."""

    def __init__(self, log: RunLog, judge: ClaimJudge, seed: int = 0) -> None:
        self.log, self.game, self.judge = log, log.game, judge
        self.search = NeedSearch(log, judge)
        self.base = self.game.full
        """The prompt on which the claims are tested."""
        self._short_of: dict[int, frozenset[int]] = {}
        """For a claim that reading's facts did not bring back, those facts."""
        self._chance = random.Random(seed)
        self._can_swap = True

    def run(self) -> bool:
        """Test until every claim is settled or a limit is met. False if the budget ended it."""
        game = self.game
        with suppress(BudgetExhaustedError):
            self.base = self._with_copies(self._control())
            if self.search.needs():
                with game.allow(VERDICT_CALLS - min(game.calls, _CONTROLS)):
                    self._test(self.base)
            return bool(game.remaining) or not self._unsettled()
        return False

    def ask_for_lost_claims(self) -> None:
        """Give rare claims more tries, on a short prompt. Only they can show what they need."""
        if not self.log.is_large:
            with suppress(BudgetExhaustedError):
                self._ask(self.game.full, _RARE_CLAIM_RUNS)

    def tally(self, claim: int) -> Tally:
        """What the runs so far show of a claim."""
        # With no more than those facts it could not be made, so such runs are no control.
        short = self._short_of.get(claim)
        seen = (observe(self.judge, claim, run) for run in self.log.runs if run.present != short)
        return Tally([o for o in seen if o is not None], self.game.oracle.deterministic)

    def _proposal(self) -> Context:
        """One copy of each fact behind the claims, and their links."""
        full, facts = self.game.full, self.game.facts
        targets = self.judge.targets.values()
        active = [target for target in targets if not target.passive]
        kept = {i for t in active for i in (*t.links, *(part[0] for part in t.parts))}
        # With a few unrelated facts, no removal leaves the prompt empty.
        unrelated = [i for i in full if i not in kept and all(i not in t.facts for t in targets)]
        kept.update(sorted(unrelated, key=lambda i: len(facts[i].text))[:_BYSTANDERS])
        small = tuple(sorted(kept))
        return small if self.log.is_large and 2 * self.log.size(small) <= self.log.whole else full

    def _with_copies(self, base: Context) -> Context:
        """A changed value then shows which copy was read."""
        copies = {index for target in self.judge.targets.values() for index in target.facts}
        return self._widened(base, dict.fromkeys(copies, 1.0))

    def _widened(self, base: Context, worth: Mapping[int, float]) -> Context:
        """`base`, and while there is room, the facts that are worth most for their length."""
        kept, room = set(base), _SMALL_SHARE * self.log.whole
        sizes = {index: len(self.game.facts[index].text) + 1 for index in worth.keys() - kept}
        for index in sorted(sorted(sizes), key=lambda index: -worth[index] / sizes[index]):
            if sizes[index] <= room:
                room -= sizes[index]
                kept.add(index)
        return tuple(sorted(kept))

    def _control(self) -> Context:
        """Ask with the proposed facts, and add to them until the whole prompt gives no more."""
        base, game = self._proposal(), self.game
        self._ask(base, _CONTROLS if base != game.full else _WHOLE_RUNS)
        lost = set(range(self.judge.count)) - self.search.needs().keys()
        if base == game.full or not lost:
            return base
        leads = [self.judge.leads(claim) for claim in lost]
        likely = {index: max(chances[index] for chances in leads) for index in game.full}
        self._ask(self._widened(base, likely), _CONTROLS - 1)
        self._ask(game.full, _WHOLE_RUNS)
        lost &= self.search.needs().keys()
        with game.allow(min(_GROWTH_CALLS, game.remaining // 2)):
            grown = self.search.grow(base, lost, _HELD_FOR_VERDICTS + _HELD_FOR_NEEDS)
        self._short_of = dict.fromkeys(lost if grown != base else (), frozenset(base))
        return grown

    def _ask(self, context: Context, most: int) -> None:
        """Repeat a prompt while a claim has not come back."""
        for asked in range(most):
            # Under a tight budget, a second try at a claim is worth less than testing the others.
            is_tight = self.search.needs() and self.game.remaining < 2 * _CONTROLS
            is_done = len(self.search.needs()) == self.judge.count or (asked and is_tight)
            if is_done or not self.log.is_new(context):
                return
            self.log.generate([context])

    def _test(self, base: Context) -> None:
        is_small = base != self.game.full
        # Confirming on the whole prompt must stay affordable, unless the budget is next to none.
        calls = _WHOLE_RUNS * (is_small and self.game.remaining > 3 * _WHOLE_RUNS)
        spare = self.log.prompts_left - _HELD_FOR_VERDICTS - _HELD_FOR_NEEDS
        held = int(max(min(calls, spare), 0)) + _HELD_FOR_NEEDS
        with suppress(BudgetExhaustedError), self.game.allow(self.game.remaining - calls):
            while self._removals(base, self._unsettled(), held) | self._swaps(base, held):
                pass
        if is_small:
            self._removals(self.game.full, self._unconfirmed(), _HELD_FOR_NEEDS)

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

    def _removals(self, base: Context, claims: Sequence[int], held: float) -> bool:
        """Two runs, each without the facts behind about half of the claims."""
        whole = base == self.game.full
        confirming = whole and base != self.base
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
                if self.log.is_new(context) and self.log.affords([*planned, context], held)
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
        self.log.generate(planned, whole=whole)
        return bool(planned)

    def _without_half(self, base: Context, claims: Sequence[int]) -> Context:
        """Some claims' facts always stay, as the control, where there is more than one claim."""
        most = min(len(claims), max(1, (len(self._active()) + 1) // 2))
        chosen = self._chance.sample(
            claims, self._chance.choice([most, self._chance.randint(0, most)])
        )
        gone = {index for claim in chosen for index in self.judge.targets[claim].facts}
        return tuple(index for index in base if index not in gone)

    def _swaps(self, base: Context, held: float) -> bool:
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
        if not fits or not self.log.affords([base], held):
            return False
        context = tuple(
            i if f is self.game.facts[i] else self.game.add(f) for i, f in facts.items()
        )
        self._can_swap = self.log.swap(base, context, swaps)
        return self._can_swap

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
