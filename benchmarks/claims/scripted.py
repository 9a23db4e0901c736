"""Verdicts and cost against the scripted writer, and what reading its prompt takes."""

import resource
import time
from collections import Counter
from collections.abc import Iterator
from statistics import median

import kg_explain
from benchmarks.claims.analyst import Analyst
from benchmarks.claims.writer import Writer
from kg_explain.adapters.framework import FrameworkModel
from kg_explain.api import explain_prepared
from kg_explain.pipeline.cost import forecast
from kg_explain.pipeline.explainer import Explainer
from kg_explain.pipeline.preparing import prepare_trace
from kg_explain.settings import Settings
from kg_explain.traces.trace import parse_trace


def verdicts(part: int, count: int, cache: bool) -> Iterator[str]:
    """Explain the writer's essay at the default depth."""
    outcomes: Counter[tuple[str, str]] = Counter()
    calls, prompts, foreseen, sourced = [], [], [], 0
    for seed in range(part, 2 * count, 2):
        writer = Writer(seed)
        trace = writer.trace()
        explainer = Explainer(
            Settings(cache=cache), generator=FrameworkModel(f"writer {time.time_ns()}", writer)
        )
        prepared = prepare_trace(explainer, parse_trace(trace))
        e = explain_prepared(explainer, prepared)
        calls.append(writer.calls)
        prompts.append(writer.characters_read / sum(len(m["content"]) for m in trace["messages"]))
        foreseen.append(_likely_input(trace) / e.cost.input_tokens)
        for sentence, truth in writer.truth.items():
            found = [claim for claim in e.claims if claim.text == sentence]
            outcomes[truth, found[0].verdict if found else "missed"] += 1
            sourced += truth == "unsupported" and any(claim.facts for claim in found)
        outcomes["no claim", "a claim"] += sum(c.text not in writer.truth for c in e.claims)
    right = sum(n for (truth, got), n in outcomes.items() if truth == got)
    yield f"verdicts right: {right} of {outcomes.total()} = {right / outcomes.total():.1%}"
    yield f"wrong, as (truth, given): { {k: n for k, n in outcomes.items() if n and k[0] != k[1]} }"
    yield f"inventions given a source: {sourced}"
    yield f"calls: median {median(calls)}, most {max(calls)}"
    yield f"input, in prompts: median {median(prompts):.1f}, most {max(prompts):.1f}"
    yield f"dry-run over real input tokens: {min(foreseen):.2f} to {max(foreseen):.2f}"


def needs(part: int, count: int, cache: bool) -> Iterator[str]:
    """Explain the analyst's report, and hold the scores against what it truly needs."""
    total: Counter[str] = Counter()
    sizes, prompts, calls = [], [], []
    # The odd seeds below 20 were read while the search was designed.
    for seed in range(20 + part, 20 + 2 * count, 2):
        analyst = Analyst(seed)
        trace = analyst.trace()
        # A name for each run, since the cache would otherwise replay another's answers.
        generator = FrameworkModel(f"analyst {time.time_ns()}", analyst)
        e = kg_explain.explain(trace=trace, generator=generator, cache=cache)
        scores = {fact.text: fact.reliance for fact in e.evidence}
        for copies in analyst.needs:
            found = [scores.pop(text) for text in copies]
            total["credited" if any(found) else "unknown" if None in found else "zero"] += 1
        total["falsely credited"] += sum(map(bool, scores.values()))
        total["with WARG"] += e.alignment.edge.warg is not None
        total.update(f"row test {test.outcome}" for test in e.row_tests)
        kept = e.minimal_context.facts if e.minimal_context else range(len(e.evidence))
        left = analyst.conclusions("\n".join(e.evidence[index].text for index in kept))
        total["enough"] += left == analyst.conclusions(trace["messages"][0]["content"])
        sizes.append(len(kept) / len(analyst.needs))
        calls.append(analyst.calls)
        prompts.append(analyst.characters_read / sum(len(m["content"]) for m in trace["messages"]))
    needed = total["credited"] + total["unknown"] + total["zero"]
    yield f"needed facts credited: {total['credited']} of {needed}; at zero: {total['zero']}"
    yield f"in {count} answers: {dict(total)}"
    yield f"minimal context over the true one: median {median(sizes):.2f}, most {max(sizes):.2f}"
    yield f"calls: median {median(calls)}, most {max(calls)}"
    yield f"input, in prompts: median {median(prompts):.1f}, most {max(prompts):.1f}"


def reading_speed(part: int) -> Iterator[str]:
    """One long answer against a large prompt, once the model is loaded."""
    kg_explain.explain(trace=Writer(part + 2).trace(), depth="read", cache=False)
    trace, started = Writer(part).trace(), time.process_time()
    e = kg_explain.explain(trace=trace, depth="read", cache=False)
    seconds = time.process_time() - started
    memory = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
    yield f"{len(e.claims)} claims, {len(e.evidence)} items: {seconds:.1f} processor seconds"
    yield f"{memory:.2f} GB at most"


def _likely_input(trace: dict[str, object]) -> int:
    # The forecast is for a server, which is never contacted.
    explainer = Explainer(Settings(base_url="http://127.0.0.1:9/v1", model="writer"))
    return forecast(explainer.settings, prepare_trace(explainer, parse_trace(trace))).input_tokens
