"""What is measured, most important first. Within a stage the two sides take turns by question."""

import multiprocessing
import os
import platform
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import cached_property, partial
from importlib.metadata import version
from itertools import combinations
from pathlib import Path
from typing import Any

from benchmarks.peers import judging, long_answers
from benchmarks.peers.environment import SAME_AS_OURS, Peers
from benchmarks.peers.ours import MAX_NEW_TOKENS, Ours, explain_in_own_process
from benchmarks.peers.poisoning import build_poisoned, explain_poisoned
from benchmarks.peers.questions import Question, build_question
from benchmarks.peers.results import Results, Row
from graph_store.names import fold
from kg_explain.generators.template import Template
from perturb.games.oracle import Reply

CAUSAL = "HuggingFaceTB/SmolLM2-135M-Instruct"
ENCODER_DECODER = "google/flan-t5-base"
_FIRST_FURTHER, _FURTHER_IN_A_STEP = 40, 3


class Bench:
    """Both sides, each loaded when a result that is not yet stored needs it."""

    def __init__(self, data: Path, results: Results, log: Path) -> None:
        self.data = data
        self.question = partial(build_question, data)
        self.results = results
        self._log = log

    @cached_property
    def smol(self) -> Ours:
        ours = Ours(CAUSAL)
        self.results.once("machine", 0, lambda: _machine(ours))
        return ours

    @cached_property
    def smol_at_length(self) -> Ours:
        return Ours(CAUSAL, long_answers.ANSWER_TOKENS)

    @cached_property
    def flan(self) -> Ours:
        return Ours(ENCODER_DECODER)

    @cached_property
    def peers(self) -> Peers:
        return Peers(self._log, model=CAUSAL, threads=_threads(), max_new_tokens=MAX_NEW_TOKENS)

    def close(self) -> None:
        """Stop the peers' process, if it was started."""
        if peers := vars(self).pop("peers", None):
            peers.close()

    def peer(self, method: str, question: Question, **job: Any) -> Row:
        """A peer's run on the prompt that we use."""
        text = Template().text.replace("{question}", question.text)
        before, after = text.split("{facts}")
        facts = [fact.text for fact in question.facts]
        return self.peers.run(method, before=before, after=after, facts=facts, **job)

    def contest(self, number: int, size: int, methods: list[str]) -> None:
        """Time each method on one question, then judge them."""
        question = self.question(number, size)
        rows = {
            method: self.results.once(
                f"smol-{size}-{method}", number, partial(self._run, method, question, number)
            )
            for method in methods
        }
        truth = self.truth(number, size)
        for method in (method for method in methods if method != "quick"):
            judge = partial(self._judge, question, truth, rows[method]["scores"])
            self.results.once(f"smol-{size}-{method}-quality", number, judge)

    def truth(self, number: int, size: int) -> Row:
        """The answer, what is known of it, and its exact value on the fresh subsets."""
        measure = partial(self._truth, self.question(number, size), number)
        return self.results.once(f"smol-{size}-truth", number, measure)

    def _run(self, method: str, question: Question, number: int) -> Row:
        if method == "quick":
            return self.smol.explain(question, method)
        if method == "edges":
            return self.smol.edges(question)
        if method == "leave-one-out":
            return self.smol.edges(question, method=method)
        if method == "random":
            return {"scores": judging.random_scores(len(question.facts), number)}
        return self.peer(method, question)

    def _truth(self, question: Question, number: int) -> Row:
        everything = list(range(len(question.facts)))
        answer = self.smol.answer(question, everything)
        subsets = judging.fresh_subsets(len(everything), number)
        full, *scores = self.smol.score(question, [everything, *subsets], answer)
        return {
            **_known(question, answer.text, self.smol.answer(question, []).text),
            "ended": answer.ended,
            "full": full.log_prob,
            "subsets": subsets,
            "values": [score.log_prob for score in scores],
        }

    def _judge(self, question: Question, truth: Row, scores: list[float]) -> Row:
        answer = Reply(truth["answer"], ended=truth["ended"])
        left = self.smol.score(question, judging.without_top(scores), answer)
        return {
            "lds": judging.lds(scores, truth["subsets"], truth["values"]),
            "drops": [truth["full"] - score.log_prob for score in left],
        }

    def against_plain_loop(self, name: str, number: int, size: int, subsets: Any) -> None:
        """Score the same subsets with the engine and with one forward pass each."""
        question = self.question(number, size)

        def measure() -> Row:
            answer = self.smol.answer(question, range(size))
            self.smol.model.forget()
            started = time.perf_counter()
            scores = self.smol.score(question, subsets, answer)
            ours = {"seconds": time.perf_counter() - started}
            ours["tokens"] = sum(score.tokens for score in scores)
            job = {"subsets": subsets, "answer": answer.text, "ended": answer.ended}
            plain = self.peer("plain-loop", question, **job)
            pairs = zip(scores, plain.pop("values"), strict=True)
            return {
                "ours": ours,
                "plain": plain,
                "error": max(abs(s.log_prob - v) for s, v in pairs),
            }

        self.results.once(name, number, measure)


def _leave_one_out(bench: Bench, number: int) -> None:
    bench.against_plain_loop("engine-removals", number, 20, list(combinations(range(20), 19)))


def _all_subsets(bench: Bench, number: int) -> None:
    subsets = [subset for size in range(9) for subset in combinations(range(8), size)]
    bench.against_plain_loop("engine-subsets", number, 8, subsets)


def _large(bench: Bench, number: int) -> None:
    def measure() -> Row:
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
            return pool.submit(explain_in_own_process, CAUSAL, bench.question(number, 200)).result()

    bench.results.once("smol-200-standard", number, measure)


def _poisoning(bench: Bench, number: int) -> None:
    case = build_poisoned(bench.data, number)
    job = {"question": case.question, "passages": case.passages, "rules": case.rules}
    planted = {"planted": case.planted}
    bench.results.once("poisoned-quick", number, lambda: explain_poisoned(case) | planted)
    bench.results.once(
        "poisoned-tracllm", number, lambda: bench.peers.run("tracllm", **job) | planted
    )


def _claims(bench: Bench, number: int) -> None:
    ours, once = bench.smol_at_length, bench.results.once
    question = long_answers.build_long(bench.data, number, ours)
    written = once("claims-answer", number, lambda: long_answers.three_sentences(ours, question))
    case = (ours, question, written["answer"])
    own = once("claims-ours", number, lambda: long_answers.explain_long(*case))
    before, after = long_answers.TEMPLATE.text.replace("{question}", question.text).split("{facts}")
    job = {"before": before, "after": after, "facts": [fact.text for fact in question.facts]}
    job |= {"answer": written["answer"], "spans": own["spans"]}
    peer = once("claims-context-cite", number, lambda: bench.peers.run("context-cite", **job))
    for side, row in (("ours", own), ("context-cite", peer)):
        once(f"claims-{side}-drops", number, partial(long_answers.drops, *case, own["spans"], row))


def _flan(bench: Bench, number: int) -> None:
    question = bench.question(number, 30)
    bench.results.once("flan-30-quick", number, lambda: bench.flan.explain(question, "quick"))
    bench.results.once("flan-30-edges", number, lambda: bench.flan.edges(question))


def _recovery(bench: Bench, number: int) -> None:
    """The rankings that recovery still lacks, where the answer is right and not from memory."""
    if bench.truth(number, 30)["counts"]:
        bench.contest(number, 30, ["edges", "leave-one-out", "random"])


def _more_recovery(bench: Bench, number: int) -> None:
    """This model is seldom right, so each step screens several questions that nothing else uses."""
    first = _FIRST_FURTHER + _FURTHER_IN_A_STEP * number
    for further in range(first, first + _FURTHER_IN_A_STEP):
        _rankings(bench, "smol-further", lambda: bench.smol, further)


def _flan_recovery(bench: Bench, number: int) -> None:
    _rankings(bench, "flan-30", lambda: bench.flan, number)


def _rankings(bench: Bench, setting: str, ours: Callable[[], Ours], number: int) -> None:
    """Every ranking that recovery compares, on our engine, if the question counts."""
    question, once = bench.question(number, 30), bench.results.once

    def truth() -> Row:
        return _known(question, *(ours().answer(question, f).text for f in (range(30), [])))

    def fit(method: str) -> Row:
        return ours().edges(question, method=method)

    if once(f"{setting}-truth", number, truth)["counts"]:
        once(f"{setting}-edges", number, lambda: ours().edges(question))
        once(f"{setting}-random", number, lambda: {"scores": judging.random_scores(30, number)})
        for method in ("leave-one-out", "contextcite"):
            once(f"{setting}-{method}", number, partial(fit, method))


def _known(question: Question, answer: str, unaided: str) -> Row:
    def is_right(text: str) -> bool:
        return any(f" {fold(name)} " in f" {fold(text)} " for name in question.answers)

    return {
        "answer": answer,
        "kind": question.kind,
        "gold": question.gold,
        "planted": question.planted,
        "counts": is_right(answer) and not is_right(unaided),
    }


def _threads() -> int:
    import torch

    return torch.get_num_threads()


def _machine(ours: Ours) -> Row:
    info = Path("/proc/cpuinfo")
    lines = info.read_text().splitlines() if info.exists() else []
    names = (line.split(":")[1].strip() for line in lines if line.startswith("model name"))
    return {
        "processor": next(names, platform.processor()),
        "cores": os.cpu_count(),
        "threads": _threads(),
        "matrices": ours.model.matrices,
        "versions": {name: version(name) for name in SAME_AS_OURS},
    }


def _contest(size: int, *methods: str) -> Callable[[Bench, int], None]:
    return lambda bench, number: bench.contest(number, size, list(methods))


STAGES: dict[str, tuple[Callable[[Bench, int], None], int | None]] = {
    "context-cite": (_contest(30, "quick", "edges", "context-cite", "random"), None),
    "captum": (_contest(10, "edges", "captum"), None),
    "tracllm": (_poisoning, None),
    "claims": (_claims, 5),
    "engine-removals": (_leave_one_out, 3),
    "engine-subsets": (_all_subsets, 1),
    "large": (_large, 1),
    "rag-exp": (_contest(20, "edges", "rag-exp"), 5),
    "flan": (_flan, None),
    "captum-shap": (_contest(10, "edges", "leave-one-out", "captum", "shap"), None),
    "recovery": (_recovery, None),
    "flan-recovery": (_flan_recovery, None),
    "more-recovery": (_more_recovery, None),
}
"""Each stage's work for one question, and the most questions that it takes."""
BRIEF = {"context-cite": 4, "captum": 6, "tracllm": 10}
"""The stages and questions of a run that names neither."""
