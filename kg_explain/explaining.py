"""One explanation from start to finish: proof first, then scores with what budget is left."""

import time
from collections.abc import Callable
from contextlib import suppress

from graph_store.errors import InputError
from kg_explain.answers.support import search_support, spans_to_explain
from kg_explain.assembly import Findings, assemble
from kg_explain.case import Case
from kg_explain.deep.running import deepen, with_analyses
from kg_explain.deep.study import Study
from kg_explain.document.explanation import Explanation
from kg_explain.explainer import Explainer
from kg_explain.levels import units_of
from perturb.budgets import analysis_budget, default_budget
from perturb.game import Game
from perturb.influence import measure_influence
from perturb.oracle import BudgetExhaustedError
from perturb.proof import Proof, find_proof

Progress = Callable[[str, int], None]
"""Told the stage and the calls spent so far. It may raise to cancel the work."""

_RETRIES_FOR_LOGGED_ANSWER = 2
_CALLS_FOR_A_DOUBTFUL_SPAN = 8
_NOT_REPRODUCED = (
    "The logged answer did not come back from the same evidence, so nothing can be proved of it. "
    "Check the model and the prompt, or leave the answer out of the trace to explain the new one."
)


def explain_case(explainer: Explainer, case: Case, progress: Progress | None = None) -> Explanation:
    """The finished explanation."""
    run = Run(explainer, case, progress)
    run.prove()
    run.measure()
    run.deepen()
    return run.document()


def budget_for(explainer: Explainer, case: Case) -> int:
    """The most calls that this case may take."""
    settings = explainer.settings
    return settings.budget or default_budget(settings.depth, len(case.facts))


def most_spent(explainer: Explainer, case: Case) -> tuple[int, int]:
    """The most calls and tokens that this case may take."""
    calls = budget_for(explainer, case)
    # One call may be both generated and scored.
    tokens = 2 * calls * case.reader.most_tokens(case.facts)
    return calls, min(tokens, explainer.settings.token_cap or tokens)


class Run:
    """An explanation in the making. After `prove`, `document` gives a whole one at any time."""

    def __init__(self, explainer: Explainer, case: Case, progress: Progress | None = None) -> None:
        self.explainer = explainer
        self.settings = explainer.settings
        self.case = case
        self._progress = progress or (lambda stage, calls: None)
        self._started = time.perf_counter()
        self._stage = "Answering"
        self._progress(self._stage, 0)
        try:
            self.game = Game(case.facts, case.reader, budget_for(explainer, case), same=case.same)
        except BudgetExhaustedError:
            raise InputError(
                "The token cap does not cover one answer, which may take "
                f"{case.reader.most_tokens(case.facts)} tokens. Raise it."
            ) from None
        case.reader.request_cap = self.game.budget
        if progress is not None:
            case.reader.on_request = lambda: self._progress(self._stage, self.game.calls)
        self.findings = Findings(Proof("unstable", _NOT_REPRODUCED), units_of(case))
        self._analysed: Explanation | None = None

    def begin(self, stage: str) -> None:
        """Tell the user what is being done."""
        self._stage = stage
        self._progress(stage, self.game.calls)

    def prove(self) -> None:
        """Find the verdict and the proof, and the support for each part of a long answer."""
        self.begin("Finding the proof")
        if self._logged_answer_appears():
            proof = find_proof(self.game, self.case.question, self.case.topic)
            # A vote on a noisy generator may have settled on another answer.
            if self._is_logged(self.game.answer):
                self.findings.proof, self.findings.reproduced = proof, True
        if self.findings.proof.verdict not in ("unstable", "abstained"):
            self._support_spans()

    def measure(self) -> None:
        """Measure influence and the retriever's attribution, as far as the depth asks."""
        if self.settings.depth == "quick":
            return
        findings = self.findings
        if findings.proof.verdict == "unstable":
            findings.why_unscored = "The answer is not stable enough to be measured."
            return
        findings.why_unscored = "The budget ran out first."
        if self._can_afford_scores():
            self.case.reader.prepare_scores(self.case.facts, self.game.original)
        with self.game.allow(self._calls_within_caps()), suppress(BudgetExhaustedError):
            findings.influences = measure_influence(
                self.game,
                list(findings.units.values()),
                method=self.settings.method,
                seed=self.settings.seed,
                known=findings.proof_facts or (),
                calls=self._calls_for_influence(),
                progress=self.begin,
            )
        if self.case.attribute is not None and self.case.facts:
            self.begin("Attributing the retriever's scores")
            findings.attribution = self.case.attribute()

    def deepen(self) -> None:
        """At depth deep, run every analysis with the budget that is left."""
        if self.settings.depth != "deep":
            return
        calls = self._calls_within_caps()
        if not self.settings.budget:
            calls = min(calls, analysis_budget(self.game.size))
        study = Study(self.explainer, self.case, self.game, self.document())
        with self.game.allow(calls):
            self._analysed = deepen(study, self.begin)

    def answer_aside(self, other: Case) -> str:
        """Another case's answer, such as a rephrasing's, paid for from this run's budget."""
        if not self.game.remaining:
            raise BudgetExhaustedError
        other.reader.tokens = self.case.reader.tokens
        (reply,) = other.reader.generate([other.facts])
        self.case.reader.tokens = other.reader.tokens
        self.game.calls += 1
        return reply.text

    def document(self) -> Explanation:
        """All that is known so far."""
        seconds = self.case.seconds + time.perf_counter() - self._started
        document = assemble(self.explainer, self.case, self.game, self.findings, seconds)
        return with_analyses(document, self._analysed)

    def _calls_for_influence(self) -> int | None:
        if not self.settings.budget:
            return None
        # Once every subset is covered, the deep analyses reuse whatever influence spends.
        shared = self.settings.depth == "deep" and self.settings.budget < 2**self.game.size
        return self.game.remaining // 2 if shared else self.game.remaining

    def _is_logged(self, answer: str) -> bool:
        logged = self.case.logged_answer
        return logged is None or self.case.same(logged, answer)

    def _logged_answer_appears(self) -> bool:
        if self._is_logged(self.game.answer):
            return True
        retries = 0 if self.case.reader.deterministic else _RETRIES_FOR_LOGGED_ANSWER
        with suppress(BudgetExhaustedError):
            return any(self._is_logged(self.game.repeat(self.game.full)) for _ in range(retries))
        return False

    def _support_spans(self) -> None:
        try:
            bounds = spans_to_explain(self.game.answer, self.settings.span)
        except InputError as error:
            # The answer could not be known beforehand, so this must not cost the explanation.
            self.findings.notes.append(str(error))
            return
        share = 1 if self.settings.depth == "quick" else 2
        game = self.game
        # Where the whole answer has no small proof, its sentences seldom have one.
        is_doubtful = self.findings.proof.verdict == "undetermined" and self.settings.span is None
        each = max(_CALLS_FOR_A_DOUBTFUL_SPAN, game.budget // 32) if is_doubtful else game.budget
        with game.allow(game.remaining // share):
            for start, end in bounds:
                with game.allow(each):
                    self.findings.spans.append(search_support(game, self.case.gists, start, end))

    def _can_afford_scores(self) -> bool:
        """A server's scores cost a probe, and a request for each context already generated."""
        game, extra = self.game, len(self.game.ledger) + 1
        beyond_all_subsets = game.remaining + len(game.ledger) - 2**game.size
        return game.remaining > 2 * extra and not 0 <= beyond_all_subsets < extra

    def _calls_within_caps(self) -> int:
        reader, calls = self.case.reader, self.game.remaining
        if reader.requests:
            unscored = sum(known.score is None for known in self.game.ledger.values())
            calls = min(calls, self.game.budget - reader.requests - unscored * reader.can_score)
        if reader.token_cap is None:
            return calls
        affordable = (reader.token_cap - reader.tokens) // reader.most_tokens(self.case.facts)
        return min(calls, affordable)
