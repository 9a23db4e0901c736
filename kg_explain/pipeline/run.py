"""One explanation from start to finish: read, test, then score with what budget is left."""

import time
from collections.abc import Callable
from contextlib import suppress

from graph_store.errors import InputError
from kg_explain.document.explanation import Explanation
from kg_explain.pipeline.assembly import OUT_OF_BUDGET, Findings, assemble
from kg_explain.pipeline.cost import budget_for, wants_influence
from kg_explain.pipeline.explainer import Explainer
from kg_explain.pipeline.judges import share_of_claims, targeting
from kg_explain.pipeline.levels import units_of
from kg_explain.pipeline.prepared import PreparedQuery
from kg_explain.pipeline.testing import prove_answer, run_claim_tests
from perturb.claims.reliance import reliance
from perturb.estimators.claim_influence import claim_influence
from perturb.estimators.influence import measure_influence
from perturb.estimators.players import Players
from perturb.games.game import Game
from perturb.games.oracle import BudgetExhaustedError, Reply

Progress = Callable[[str, int], None]
"""Told the stage and the calls spent so far. It may raise to cancel the work."""


class Run:
    """An explanation in the making. After `prove`, `document` gives a whole one at any time."""

    def __init__(
        self, explainer: Explainer, prepared: PreparedQuery, progress: Progress | None = None
    ) -> None:
        self.explainer = explainer
        self.settings = explainer.settings
        self.prepared = prepared
        self._progress = progress or (lambda stage, calls: None)
        self._started = time.perf_counter()
        self._stage = "Answering"
        logged, original = prepared.logged_answer, None
        if logged is not None:
            self._progress("Reading the answer", 0)
            # A long answer never comes back word for word, so there is no need to ask for it.
            if self._is_tested_by_claims(logged) or self.settings.depth == "read":
                original = Reply(logged)
        self._progress(self._stage, 0)
        budget = budget_for(self.settings, prepared)
        try:
            self.game = Game(
                prepared.facts, prepared.oracle, budget, same=prepared.same, original=original
            )
        except BudgetExhaustedError:
            raise InputError(
                "The token cap does not cover one answer, which may take "
                f"{prepared.oracle.most_tokens(prepared.facts)} tokens. Raise it."
            ) from None
        prepared.oracle.request_cap = self.game.budget
        if progress is not None:
            prepared.oracle.on_request = lambda: self._progress(self._stage, self.game.calls)
        self.findings = Findings(self.game.answer if logged is None else logged, units_of(prepared))

    def begin(self, stage: str) -> None:
        """Tell the user what is being done."""
        self._stage = stage
        self._progress(stage, self.game.calls)

    def prove(self) -> None:
        """Read the answer's claims, and test what the model needs for them."""
        findings = self.findings
        self.begin("Reading the answer")
        findings.reading = self.prepared.reader.read(findings.answer)
        if self.settings.depth == "read":
            return
        if self._is_tested_by_claims(findings.answer):
            self.begin("Testing the claims")
            main = next(claim for claim in findings.reading.claims if claim.main)
            self.prepared = targeting(self.prepared, main.statement)
            self.game.same = self.prepared.same
            self.game.likeness = share_of_claims(self.prepared, findings.reading.claims)
            run_claim_tests(self.prepared, self.game, findings, self.settings.seed)
        else:
            self.begin("Finding the proof")
            prove_answer(self.prepared, self.game, findings)

    def has_calls_to_make(self) -> bool:
        """After `prove`: whether scores or analyses will ask the generator more."""
        settings = self.settings
        is_scored = self.findings.grounded is None or wants_influence(settings)
        return settings.depth == "deep" or (settings.depth == "standard" and is_scored)

    def measure(self) -> None:
        """Measure influence and the retriever's attribution, as far as the depth asks."""
        findings = self.findings
        if self.settings.depth in ("read", "quick"):
            findings.why_unscored = f"Depth {self.settings.depth} measures no influence."
            return
        if findings.proof is not None and findings.proof.verdict == "unstable":
            findings.why_unscored = "The answer is not stable enough to be measured."
            return
        if findings.grounded is not None:
            findings.reliance = {
                level: reliance(units, findings.grounded, len(findings.reading.claims))
                for level, units in findings.units.items()
                if len(units)
            }
            findings.why_unscored = "A long answer gets influence only with --method or --budget."
        if findings.grounded is None or wants_influence(self.settings):
            self._measure_influence()
        if self.prepared.attribute is not None and self.prepared.facts:
            self.begin("Attributing the retriever's scores")
            findings.attribution = self.prepared.attribute()

    def _measure_influence(self) -> None:
        findings = self.findings
        findings.why_unscored = OUT_OF_BUDGET
        if self._can_afford_scores():
            self.prepared.oracle.prepare_scores(self.prepared.facts, self.game.original)
        with self.game.allow(self.calls_within_caps()), suppress(BudgetExhaustedError):
            findings.influences = measure_influence(
                self.game,
                list(findings.units.values()),
                method=self.settings.method,
                seed=self.settings.seed,
                known=findings.proof_facts or (),
                calls=self._calls_for_influence(),
                with_reliance=findings.grounded is None,
                progress=self.begin,
            )
        if findings.influences and findings.grounded is not None and self.game.oracle.can_score:
            claims = [
                ((c.start, c.end), {e.fact for part in c.finding.parts for e in part})
                for c in findings.reading.claims
            ]
            edges = Players(self.game, findings.units["edge"])
            findings.claim_influence = claim_influence(edges, claims)
        findings.reliance = findings.reliance or {
            level: (found.reliance.values.tolist(), found.reliance.status == "exact")
            for level, found in findings.influences.items()
            if found.reliance is not None
        }

    def answer_aside(self, other: PreparedQuery) -> str:
        """Another query's answer, such as a rephrasing's, paid for from this run's budget."""
        if not self.game.remaining:
            raise BudgetExhaustedError
        answer = self.prepared.oracle.pay_for(other.oracle, other.facts)
        self.game.calls += 1
        return answer

    def document(self) -> Explanation:
        """All that is known so far."""
        seconds = self.prepared.seconds + time.perf_counter() - self._started
        return assemble(self.explainer, self.prepared, self.game, self.findings, seconds)

    def _calls_for_influence(self) -> int | None:
        if not self.settings.budget:
            return None
        # Once every subset is covered, the deep analyses reuse whatever influence spends.
        shared = self.settings.depth == "deep" and self.settings.budget < 2**self.game.size
        return self.game.remaining // 2 if shared else self.game.remaining

    def _is_tested_by_claims(self, answer: str) -> bool:
        """A test of sameness that the user chose is one of whole answers, and decides alone."""
        reading = self.prepared.reader.read(answer)
        is_chosen = self.explainer.own_same is not None or self.settings.same != "auto"
        return len(reading.claims) > 1 and not reading.refuses and not is_chosen

    def _can_afford_scores(self) -> bool:
        """A server's scores cost a probe, and a request for each context already generated."""
        game, extra = self.game, len(self.game.ledger) + 1
        beyond_all_subsets = game.remaining + len(game.ledger) - 2**game.size
        return game.remaining > 2 * extra and not 0 <= beyond_all_subsets < extra

    def calls_within_caps(self) -> int:
        oracle, calls = self.prepared.oracle, self.game.remaining
        if oracle.requests:
            unscored = sum(known.score is None for known in self.game.ledger.values())
            calls = min(calls, self.game.budget - oracle.requests - unscored * oracle.can_score)
        if oracle.token_cap is None:
            return calls
        affordable = (oracle.token_cap - oracle.tokens) // oracle.most_tokens(self.prepared.facts)
        return min(calls, affordable)
