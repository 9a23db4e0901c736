"""How time and memory grow with the evidence, up to ten times the usual size. No generator runs.

python -m benchmarks.growth [KIND ...]

Time is the processor's, after a rehearsal that pays for the imports. Memory is the process's peak.
"""

import argparse
import json
import random
import resource
import sys
import time
from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory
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
    "dashes": (2000, 5000, 20_000),
    "dots": (2000, 5000, 20_000),
    "looping": (500, 1250, 5000),
    "essay": (500, 1250, 5000),
    "hub": (800, 2000, 8000),
}
"""In facts; for passages, the kilobytes of each of ten. Then in characters, words and chunks."""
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


def odd_log(kind: str, size: int) -> dict[str, str]:
    """A prompt and an answer with a long run of one mark, or a very long answer."""
    firms = [(f"Firm{n}", f"Town{n}") for n in range(1000 if kind == "essay" else 20)]
    run = {"dashes": "-" * size, "dots": "." * size}.get(kind, "")
    facts = "\n".join(f"{firm} -> based in -> {town}" for firm, town in firms)
    told = (
        firms[: size // 5]
        if kind == "essay"
        else firms[:1] * (size // 5 if kind == "looping" else 1)
    )
    answer = " ".join(f"{firm} is based in {town}." for firm, town in told)
    prompt = f"Facts:\n{facts}\n{run} Page 2\n\nQuestion: Where are the firms?"
    return {"prompt": prompt, "answer": f"{answer}\n{run}"}


def explain_hub(size: int, rng: random.Random) -> kg_explain.Explanation:
    """A graph in which every chunk names one entity, and gives it an edge."""

    def node(key: str, label: str, **properties: str) -> dict[str, Any]:
        return {"id": key, "labels": [label], "properties": {"id": key, **properties}}

    nodes, edges = [node("Lumo", "Firm", description="Lumo is a maker of lamps.")], []
    for n in range(size):
        text = f"Lumo supplies Shop{n} with {' '.join(rng.choices(_WORDS, k=12))}."
        nodes += [node(f"Shop{n}", "Firm"), node(f"c{n}", "Document", text=text)]
        edges += [(f"c{n}", "MENTIONS", "Lumo"), (f"c{n}", "MENTIONS", f"Shop{n}")]
        edges += [("Lumo", "SUPPLIES", f"Shop{n}"), (f"Shop{n}", "BUYS_FROM", "Lumo")]
    links = [{"source": start, "type": kind, "target": end} for start, kind, end in edges]
    with TemporaryDirectory() as folder:
        path = Path(folder, "hub.json")
        path.write_text(json.dumps({"nodes": nodes, "edges": links}))
        facts = [f for f in kg_explain.open_graph(path).facts() if f.subject == "Lumo"][:20]
    trace = {"question": "What is Lumo?", "evidence": facts, "answer": "Lumo is a maker of lamps."}
    return kg_explain.explain(trace=trace, depth="read", cache=False)


def explain(kind: str, size: int) -> kg_explain.Explanation:
    rng = random.Random(0)
    if kind == "logged":
        return explain_logged(chain(size, rng))
    if kind in ("dashes", "dots", "looping", "essay"):
        return kg_explain.explain(trace=odd_log(kind, size), depth="read", cache=False)
    if kind == "hub":
        return explain_hub(size, rng)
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
    found = explain(kind, size)
    found.to_html()
    seconds = time.process_time() - started
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    megabytes = peak >> (20 if sys.platform == "darwin" else 10)
    return f"{kind:9}{size:7,}{seconds:7.1f} s{megabytes:6} MB  {found.verdict}"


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
