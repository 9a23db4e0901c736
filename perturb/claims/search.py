"""Finding the facts that the claims need: each run is designed to tell the most."""

from collections.abc import Collection, Iterable
from contextlib import suppress
from functools import cache
from math import log2, prod

from perturb.claims.log import RunLog
from perturb.claims.needs import SURE, Facts, Need, need_of
from perturb.claims.tally import ClaimJudge, Run, sighting
from perturb.games.game import Context
from perturb.games.oracle import BudgetExhaustedError

_WORTH_A_TEST = 0.04
_SMALL_ADDITION = 0.02
_MOST_REPEATS, _PATIENCE, _CONFIRMATIONS = 6, 4, 6


class NeedSearch:
    """Reads every run of the log, whoever asked for it, and adds runs of its own."""

    def __init__(self, log: RunLog, judge: ClaimJudge) -> None:
        self.log, self.judge = log, judge
        self.leads = cache(judge.leads)
        facts = log.game.facts[: log.game.size]
        self._sizes = [len(fact.text) + 1 for fact in facts]
        self._kinds = [f.slot or tuple(column for column, _ in f.cells) or f.id for f in facts]
        self._trusted_from: dict[int, int] = {}

    def needs(self) -> dict[int, Need]:
        """What is known of each claim that has come back."""
        found = {claim: self._need(claim) for claim in range(self.judge.count)}
        return {claim: need for claim, need in found.items() if need is not None}

    def made_in(self, runs: Iterable[Run]) -> set[int]:
        """The claims that any of these runs made."""
        claims = range(self.judge.count)
        return {c for run in runs for c in claims if sighting(self.judge, c, run).made}

    def prompts_with(self, claim: int) -> list[Facts]:
        """The facts of each unchanged prompt with which the claim was made."""
        plain = (run for run in self.log.runs if not run.swaps)
        return [run.present for run in plain if sighting(self.judge, claim, run).made]

    def grow(self, base: Context, claims: Collection[int], held: float) -> Context:
        """`base`, with what these claims need besides. They came back only from a larger prompt."""
        while True:
            needs = {c: need for c, need in self.needs().items() if c in claims}
            pool = _pool(needs.values()).union(base)
            added = sum(self._sizes[fact] for fact in pool.difference(base))
            if added <= _SMALL_ADDITION * self.log.whole or not self._probe(needs, base, held):
                return tuple(sorted(pool))

    def narrow(self) -> None:
        """Test until each fact is cleared or needed, then ask with the needed facts alone."""
        game = self.log.game
        with suppress(BudgetExhaustedError):
            while self.needs():
                with game.allow(game.remaining - min(_PATIENCE, game.remaining // 3 + 1)):
                    while self._probe(self.needs(), (), None):
                        pass
                if not self._confirm():
                    return

    def minimal(self) -> Context | None:
        """The shortest prompt with which every claim that has come back was seen to do so."""
        tested = self.needs().keys()
        plain = dict.fromkeys(run.context for run in self.log.runs if not run.swaps)
        enough = (c for c in plain if tested and self.made_in(self.log.on(c)) >= tested)
        return min(enough, key=self.log.size, default=None)

    def _need(self, claim: int) -> Need | None:
        seen = [
            (run.present, bool(sighting(self.judge, claim, run).made), run.cut)
            for run in self.log.runs
            if not run.swaps
        ]
        made = self.prompts_with(claim)
        if not made:
            return None
        # An empty prompt is no control, since models refuse it.
        missed = [facts for facts, is_made, cut in seen if facts and not is_made and not cut]
        target, deterministic = self.judge.targets.get(claim), self.log.game.oracle.deterministic
        trusted = made[self._trusted_from.get(claim, 0) :]
        since = seen[max(at for at, (_, is_made, _) in enumerate(seen) if is_made) + 1 :]
        left = frozenset.intersection(*trusted)
        failures = sum(left <= facts and not cut for facts, _, cut in since if facts)
        if failures >= (1 if deterministic else _PATIENCE):
            # Facts that stand in for each other were cleared one by one, and cannot all go.
            self._trusted_from[claim], trusted = len(made) - 1, made[-1:]
        proposed = {part[0] for part in target.parts} if target and not target.passive else set()
        leads = self.leads(claim)
        return need_of(trusted, missed, proposed, leads, self._kinds, deterministic=deterministic)

    def _probe(self, needs: dict[int, Need], kept: Context, held: float | None) -> bool:
        """One run, if a fact is still open and the run is affordable."""
        settled = {f for need in needs.values() for f, p in need.chances.items() if p >= SURE}

        def is_open(need: Need, fact: int, chance: float) -> bool:
            matters = fact not in settled or chance > _WORTH_A_TEST or not need.is_clear
            return matters and chance < SURE and fact not in kept

        every, log = list(needs.values()), self.log
        waiting = [n for n in every if any(is_open(n, *pair) for pair in n.chances.items())]
        if not waiting:
            return False
        if held is None:
            held = 2 * log.size(tuple(sorted(settled))) / log.whole

        def worth(context: Context) -> float:
            gone = (need.chances.keys() - context for need in waiting)
            odds = [prod(_spared(n, f) for f in fs) for n, fs in zip(waiting, gone, strict=True)]
            return sum(map(_information, waiting, odds)) / (1 + len(log.on(context)))

        # One run for all claims mostly tells the most, but it may give up the same claim each time.
        designs = [self._design(group, kept) for group in (every, *([need] for need in waiting))]
        usable = [c for c in designs if not self._is_stale(c) and log.affords([c], held)]
        if not usable:
            return False
        context = max(usable, key=worth)
        with suppress(BudgetExhaustedError):
            return bool(self.log.generate([context], probe=True))
        return False

    def _is_stale(self, context: Context) -> bool:
        earlier = self.log.on(context)
        is_spent = len(earlier) >= _MOST_REPEATS or any(run.cut for run in earlier[1:])
        return is_spent or not self.log.is_new(context)

    def _design(self, needs: list[Need], kept: Context) -> Context:
        """Remove long, unlikely facts, until each claim has about an even chance to survive."""
        pool, survival = _pool(needs), [1.0] * len(needs)
        context = {*pool, *kept}

        def suspicion(fact: int) -> float:
            return sum(need.chances.get(fact, 0) for need in needs) / self._sizes[fact]

        def bits(chances: list[float]) -> float:
            return sum(map(_information, needs, chances))

        for fact in sorted(sorted(pool.difference(kept)), key=suspicion):
            after = [s * _spared(need, fact) for s, need in zip(survival, needs, strict=True)]
            if bits(after) > bits(survival):
                survival = after
                context.remove(fact)
        others = (fact for fact in self.log.game.full if fact not in pool)
        return tuple(sorted(context) or sorted(others, key=self._sizes.__getitem__)[:1])

    def _confirm(self) -> bool:
        """Ask with the facts that are left. True if that showed them not to be enough."""
        needs = self.needs()
        context = tuple(sorted(_pool(needs.values())))
        while not self.made_in(runs := self.log.on(context)) >= needs.keys():
            is_spent = len(runs) >= (_CONFIRMATIONS if context else 1)
            if is_spent or not self.log.is_new(context) or not self.log.affords([context]):
                return False
            self.log.generate([context], probe=True)
            if _pool(self.needs().values()) != set(context):
                return True
        return False


def _pool(needs: Iterable[Need]) -> Facts:
    return frozenset(fact for need in needs for fact in need.chances)


def _spared(need: Need, fact: int) -> float:
    """The chance that a claim can do without a fact. A settled fact is not worth another test."""
    chance = need.chances.get(fact, 0)
    return 0.0 if chance >= SURE else 1 - chance


def _information(need: Need, survival: float) -> float:
    """In bits: what a run tells of a claim that has this chance to keep all that it needs."""
    return _entropy(need.rate * survival) - survival * _entropy(need.rate)


def _entropy(chance: float) -> float:
    return -sum(p * log2(p) for p in (chance, 1 - chance) if p > 0)
