"""Our side, through the product. Nothing is carried from one timed run to the next."""

import resource
import sys
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import kg_explain
from benchmarks.peers.questions import Question
from benchmarks.peers.results import Row
from graph_store.facts import make_fact
from kg_explain.generators.local import load_found
from kg_explain.generators.template import Template
from kg_explain.runtime.checkpoint import find_checkpoint
from perturb.games.oracle import Reply, Score

MAX_NEW_TOKENS = 32


class Ours:
    """One loaded model, rehearsed once as the peers are."""

    def __init__(self, name: str, max_new_tokens: int = MAX_NEW_TOKENS) -> None:
        self.model = load_found(find_checkpoint(name), "float32", "cpu", max_new_tokens)
        facts = [make_fact(f"Box {n}", "holds", f"{n * 7} pens") for n in range(7)]
        self.edges(Question("What does Box 3 hold?", facts, "plain", [], None, []))

    def explain(self, question: Question, depth: str, **options: Any) -> Row:
        """A whole explanation, and whether its two sets hold when generated afresh."""
        self.model.forget()
        started, used = time.perf_counter(), time.process_time()
        e = kg_explain.explain(
            question.text,
            evidence=question.facts,
            generator=self.model,
            depth=depth,
            cache=False,
            **options,
        )
        seconds, used = time.perf_counter() - started, time.process_time() - used
        self.model.forget()
        scores = {fact.text: fact.influence for fact in e.evidence}
        return {
            "seconds": seconds,
            "processor": used,
            "tokens": e.cost.tokens,
            "calls": e.cost.calls,
            "answer": e.answer,
            "verdict": e.verdict,
            "left_out": len(e.left_out),
            "scores": [scores.get(fact.text) or 0.0 for fact in question.facts],
            "sets": sum(found is not None for found in (e.sufficient, e.necessary)),
            "holds": kg_explain.verify(e, generator=self.model).holds if depth == "quick" else None,
        }

    def edges(self, question: Question, **options: Any) -> Row:
        """The influence of each fact, from a whole explanation at the default depth."""
        return self.explain(question, "standard", influence=True, **options)

    def answer(self, question: Question, subset: Sequence[int]) -> Reply:
        """The greedy answer from these facts."""
        facts = [question.facts[i] for i in subset]
        return self.model.generate([Template().render(question.text, facts)])[0]

    def score(
        self, question: Question, subsets: Sequence[Sequence[int]], answer: Reply
    ) -> list[Score]:
        """The answer's exact log-probability from each subset."""
        contexts = [[question.facts[i] for i in subset] for subset in subsets]
        return self.model.score([Template().render(question.text, c) for c in contexts], answer)


def explain_in_own_process(name: str, question: Question) -> Row:
    """A `standard` explanation with the peak memory of its process, loading included."""
    model = load_found(find_checkpoint(name), "float32", "cpu", MAX_NEW_TOKENS)
    started = time.perf_counter()
    e = kg_explain.explain(question.text, evidence=question.facts, generator=model, cache=False)
    return {
        "seconds": time.perf_counter() - started,
        "tokens": e.cost.tokens,
        "calls": e.cost.calls,
        "facts": len(e.evidence),
        "peak_bytes": _peak_bytes(),
    }


def _peak_bytes() -> int:
    if sys.platform != "linux":
        return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    # On Linux that figure would include the peak of the parent process.
    return int(Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0]) * 1024
