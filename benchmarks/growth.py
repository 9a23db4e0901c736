"""How time and memory grow with the evidence, up to ten times the usual size. Needs no model.

python -m benchmarks.growth [deep] [standard] [scoring] [logged] [passages]

Time is the processor's, after a rehearsal that pays for the imports. Memory is the process's peak.
"""

import argparse
import random
import resource
import sys
import time
from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from typing import Any

import kg_explain
from benchmarks.games import Planted, chain
from kg_explain.adapters.framework import FrameworkModel

SIZES = {
    "deep": (100, 250, 1000),
    "standard": (1000, 2500, 10_000),
    "scoring": (1000, 2500, 10_000),
    "logged": (1000, 2500, 10_000),
    "passages": (20, 50, 200),
}
"""In facts; for passages, the kilobytes of each of ten."""
_WORDS = ("mill", "river", "stone", "trade", "wool", "iron", "salt", "grain", "barge", "toll")


class Scoring(Planted):
    """Also scores. Every fact costs the answer a little, so that none can be screened out."""

    def score(self, question: str, facts: Sequence[Any], answer: str) -> float:
        return (-0.1 if self(question, facts) == answer else -8) - len(facts) / len(self.evidence)


def explain_logged(planted: Planted) -> kg_explain.Explanation:
    """Each run edits a logged prompt, in which every triple has first to be found."""
    needed = {" | ".join(triple) for triple in planted.proofs[0]}
    model = FrameworkModel(
        "planted",
        lambda prompt: "Goal" if needed <= set(prompt[-1].content.split("\n")) else "unknown",
    )
    prompt = "\n".join([*map(" | ".join, planted.evidence), planted.question])
    trace = {"question": planted.question, "evidence": planted.evidence, "messages": prompt}
    return kg_explain.explain(trace=trace, generator=model, cache=False)


def explain(kind: str, size: int) -> kg_explain.Explanation:
    rng = random.Random(0)
    if kind == "logged":
        return explain_logged(chain(size, rng))
    if kind != "passages":
        planted = (Scoring if kind == "scoring" else Planted)(**vars(chain(size, rng)))
        depth = "deep" if kind == "deep" else "standard"
        return kg_explain.explain(
            planted.question, evidence=planted.evidence, generator=planted, depth=depth
        )

    def sentence() -> str:
        return f"The {' '.join(rng.choices(_WORDS, k=12))} {rng.randrange(9999)}."

    def generator(question: str, facts: Sequence[Any]) -> str:
        return "David Lynch" if any("Lynch" in fact.text for fact in facts) else "unknown"

    texts = [" ".join(sentence() for _ in range(size * 13)) for _ in range(10)]
    texts[4] += " Ronnie Rocket was directed by David Lynch."
    evidence = [{"text": text} for text in texts]
    return kg_explain.explain("Who directed Ronnie Rocket?", evidence=evidence, generator=generator)


def measure(kind: str, size: int) -> str:
    explain(kind, 1 if kind == "passages" else 21)
    started = time.process_time()
    verdict = explain(kind, size).verdict
    seconds = time.process_time() - started
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    megabytes = peak >> (20 if sys.platform == "darwin" else 10)
    return f"{kind:9}{size:7,}{seconds:7.1f} s{megabytes:6} MB  {verdict}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kinds", nargs="*", help=f"any of {', '.join(SIZES)}; by default all")
    kinds = parser.parse_args().kinds or list(SIZES)
    if unknown := set(kinds) - SIZES.keys():
        parser.error(f"there is no kind {unknown.pop()!r}")
    with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as pool:
        for kind in kinds:
            for size in SIZES[kind]:
                print(pool.submit(measure, kind, size).result(), flush=True)


if __name__ == "__main__":
    main()
