"""One explanation from start to finish: read, test, then score with what budget is left."""

import time
from collections.abc import Callable
from contextlib import suppress

from graph_store.errors import InputError
from kg_explain.document.claims import main_statement
from kg_explain.document.explanation import Explanation
from kg_explain.document.proof import Search, search_for
from kg_explain.pipeline.assembly import assemble
from kg_explain.pipeline.caveats import why_stopped
from kg_explain.pipeline.claim_scores import focus_for, score_claims
from kg_explain.pipeline.explainer import Explainer
from kg_explain.pipeline.judges import share_of_claims, with_target_claim
from kg_explain.pipeline.levels import units_of
from kg_explain.pipeline.past_answers import is_past_answer
from kg_explain.pipeline.plan import Plan, budget_for, plan_for
from kg_explain.pipeline.prepared import PreparedQuery
from kg_explain.pipeline.results import RunResults
from kg_explain.pipeline.testing import prove_answer, run_claim_tests
from perturb.estimators.influence import measure_influence
from perturb.games.game import Game
from perturb.games.oracle import BudgetExhaustedError, Reply

Progress = Callable[[str, int], None]
"""Told the stage and the calls spent so far. It may raise to cancel the work."""


class Run:
    """An explanation in the making. After `prove`, `document` gives a whole one at any time.

    Args:
        explainer: The settings and the models.
        prepared: The question and its evidence. If no answer was logged, the model is asked now.
        progress: Told of each stage and each request.
    """

    def __init__(
        self, explainer: Explainer, prepared: PreparedQuery, progress: Progress | None = None
    ) -> None:
        # A prompt that the model never saw is only read, whatever depth was asked for.
        self.explainer = explainer.changed(depth="read") if is_past_answer(prepared) else explainer
        self.settings = self.explainer.settings
        self.prepared = prepared
        self._progress = progress or (lambda stage, calls: None)
        self._started = time.perf_counter()
        self._stage = "Answering"
        logged, original = prepared.logged_answer, None
        if logged is not None:
            self._progress("Reading the answer", 0)
            # A long answer never comes back word for word, so there is no need to ask for it.
            original = None if self._search_for(logged) == "whole_answer" else Reply(logged)
        self._progress(self._stage, 0)
        budget = budget_for(self.settings, prepared)
        try:
            self.game = Game(
                prepared.facts, prepared.oracle, budget, same=prepared.same, original=original
            )
        except BudgetExhaustedError:
            raise InputError(
                "The token cap does not cover one answer, which may take "
                f"{prepared.oracle.most_tokens(prepared.facts)} tokens. Raise --token-cap."
            ) from None
        prepared.oracle.request_cap = self.game.budget
        if progress is not None:
            prepared.oracle.on_request = lambda: self._progress(self._stage, self.game.calls)
        self.results = RunResults(
            self.game.answer if logged is None else logged, units_of(prepared)
        )

    def begin(self, stage: str) -> None:
        """Tell the user what is being done."""
        self._stage = stage
        self._progress(stage, self.game.calls)

    def prove(self) -> None:
        """Read the answer's claims, and test what the model needs for them."""
        results = self.results
        self.begin("Reading the answer")
        results.take(self.prepared.reader.read(results.answer))
        results.search = self._search_for(results.answer)
        if results.search == "by_claim":
            self.begin("Testing the claims")
            self.prepared = with_target_claim(self.prepared, main_statement(results.read_claims))
            self.game.same = self.prepared.same
            self.game.likeness = share_of_claims(self.prepared, results.read_claims)
            scored = self.plan.measures_needs
            run_claim_tests(self.prepared, self.game, results, self.settings.seed, scored=scored)
        elif results.search == "whole_answer":
            self.begin("Finding the proof")
            prove_answer(self.prepared, self.game, results)

    @property
    def plan(self) -> Plan:
        """After `prove`: the work that is still to come."""
        return plan_for(self.settings, self.results.search)

    def measure(self) -> None:
        """Measure influence and the retriever's attribution, as far as the depth asks."""
        results = self.results
        if self.settings.depth in ("read", "quick"):
            results.why_unscored = f"Depth {self.settings.depth} measures no influence."
            return
        if results.is_unstable:
            results.why_unscored = "The answer is not stable enough to be measured."
            return
        if results.search == "by_claim":
            results.why_unscored = "An answer of several claims gets influence with --influence."
        if self.plan.measures_influence:
            self._measure_influence()
        if self.prepared.attribute is not None and self.prepared.facts:
            self.begin("Attributing the retriever's scores")
            results.attribution = self.prepared.attribute()

    def _measure_influence(self) -> None:
        results, by_claim = self.results, self.results.search == "by_claim"
        if self._can_afford_scores():
            self.prepared.oracle.prepare_scores(self.prepared.facts, self.game.original)
        focus = None
        with self.game.allow(self.calls_within_caps()), suppress(BudgetExhaustedError):
            if by_claim and self.settings.method == "adaptive":
                self.begin("Finding the facts to score")
                focus = focus_for(self.prepared, self.game, results)
            results.influences = measure_influence(
                self.game,
                list(results.units.values()),
                method=self.settings.method,
                seed=self.settings.seed,
                known=results.proof_facts or (),
                calls=self._calls_for_influence(),
                with_reliance=not by_claim,
                focus=focus,
                progress=self.begin,
            )
        results.why_unscored = why_stopped(self.prepared, self.game)
        if by_claim:
            score_claims(self.game, results, focus)
        results.reliance = results.reliance or {
            level: found.reliance.values.tolist()
            for level, found in results.influences.items()
            if found.reliance is not None
        }

    def answer_of_other_query(self, other: PreparedQuery) -> str:
        """Another query's answer, such as a rephrasing's, paid for from this run's budget."""
        if not self.game.remaining:
            raise BudgetExhaustedError
        answer = self.prepared.oracle.pay_for(other.oracle, other.facts)
        self.game.calls += 1
        return answer

    def document(self) -> Explanation:
        """All that is known so far."""
        seconds = self.prepared.seconds + time.perf_counter() - self._started
        return assemble(self.explainer, self.prepared, self.game, self.results, seconds)

    def _calls_for_influence(self) -> int | None:
        if not (self.plan.spends_budget and self.settings.budget):
            return None
        # Once every subset is covered, the deep analyses reuse whatever influence spends.
        shared = self.settings.depth == "deep" and self.settings.budget < 2**self.game.size
        return self.game.remaining // 2 if shared else self.game.remaining

    def _search_for(self, answer: str) -> Search | None:
        if self.settings.depth == "read":
            return None
        reading, whole = self.prepared.reader.read(answer), self.explainer.compares_whole_answers
        return search_for(len(reading.claims), refuses=reading.refuses, compares_whole=whole)

    def _can_afford_scores(self) -> bool:
        """A server's scores cost a probe, and a request for each context already generated."""
        game, extra = self.game, len(self.game.ledger) + 1
        beyond_all_subsets = game.remaining + len(game.ledger) - 2**game.size
        return game.remaining > 2 * extra and not 0 <= beyond_all_subsets < extra

    def calls_within_caps(self) -> int:
        """The calls that are sure to fit both the budget and the token cap."""
        oracle, calls = self.prepared.oracle, self.game.remaining
        if oracle.requests:
            unscored = sum(known.score is None for known in self.game.ledger.values())
            calls = min(calls, self.game.budget - oracle.requests - unscored * oracle.can_score)
        if oracle.token_cap is None:
            return calls
        affordable = (oracle.token_cap - oracle.tokens) // oracle.most_tokens(self.prepared.facts)
        return min(calls, affordable)
