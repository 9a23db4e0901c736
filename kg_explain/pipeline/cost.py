"""What an explanation cost, and what it is likely to cost."""

from collections.abc import Iterable
from typing import NamedTuple

from kg_explain.document.record import Cost
from kg_explain.generators.oracle import CHARACTERS_PER_TOKEN
from kg_explain.generators.remote_oracle import RemoteOracle
from kg_explain.pipeline.prepared import PreparedQuery
from kg_explain.settings import Settings
from perturb.claims.runs import LARGE_PROMPT, MOST_CALLS
from perturb.games.budgets import analysis_budget, default_budget

Price = tuple[float, float]

# Typical runs of benchmarks/claims: the calls, and the share of the prompt that each sends.
_PROOF = (13, 0.55)
_CLAIMS_ON_SMALL_PROMPT = (10, 0.8)
_CLAIMS_ON_LARGE_PROMPT = (15, 0.25)
_SCORES = (64, 0.5)
_SHORT_ANSWER_TOKENS, _LONG_ANSWER_TOKENS = 8, 300


class Forecast(NamedTuple):
    """The likely calls and tokens, and the most that there can be."""

    calls: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    most_calls: int = 0
    most_tokens: int = 0
    most_output_tokens: int = 0
    long_answers: int = 0
    """How many answers of several claims were logged, or are expected."""


def budget_for(settings: Settings, prepared: PreparedQuery) -> int:
    """The most calls that this query may take."""
    if settings.depth == "read":
        return 0
    return settings.budget or default_budget(settings.depth, len(prepared.facts))


def wants_influence(settings: Settings) -> bool:
    """Whether a long answer is to get Shapley values from calls of their own."""
    return bool(settings.budget) or "method" in settings.model_fields_set


def forecast(settings: Settings, prepared: PreparedQuery) -> Forecast:
    """Calls no model. With no logged answer, a logged prompt is expected to get a long one."""
    logged, most_calls = prepared.logged_answer, budget_for(settings, prepared)
    length = prepared.oracle.length(prepared.facts)
    is_long = (
        len(prepared.query.claims(logged)) > 1 if logged else prepared.logged_prompt is not None
    )
    stages = [_PROOF]
    if is_long:
        stages = [_CLAIMS_ON_LARGE_PROMPT if length > LARGE_PROMPT else _CLAIMS_ON_SMALL_PROMPT]
    if settings.depth != "quick" and (not is_long or wants_influence(settings)):
        stages.append((min(settings.budget or _SCORES[0], 2 ** len(prepared.facts)), _SCORES[1]))
    elif is_long and logged and settings.depth != "deep" and settings.same == "auto":
        most_calls = min(most_calls, MOST_CALLS)
    if settings.depth == "deep":
        stages.append((analysis_budget(len(prepared.facts)), _SCORES[1]))
    calls, prompts, fixed = 0, 0.0, prepared.oracle.length([])
    for wanted, share in stages:
        made = min(wanted, most_calls - calls)
        calls, prompts = calls + made, prompts + made * (fixed + share * (length - fixed))
    expected = _LONG_ANSWER_TOKENS if is_long else _SHORT_ANSWER_TOKENS
    each = len(logged) / CHARACTERS_PER_TOKEN if logged else expected
    # One call may be both generated and scored.
    most_tokens = 2 * most_calls * prepared.oracle.most_tokens(prepared.facts)
    most_tokens = min(most_tokens, settings.token_cap or most_tokens)
    likely = min(round(prompts / CHARACTERS_PER_TOKEN), most_tokens)
    written = min(most_calls * prepared.oracle.longest_answer, most_tokens)
    return Forecast(calls, likely, round(calls * each), most_calls, most_tokens, written, is_long)


def total(forecasts: Iterable[Forecast]) -> Forecast:
    """The forecast for several questions."""
    return Forecast(*map(sum, zip(*forecasts, strict=True)))


def likely_cost(ahead: Forecast, price: Price | None) -> str:
    """The lines of a dry run that say what to expect."""
    lines = [
        f"Likely    {ahead.calls:,} calls, {ahead.input_tokens:,} input and "
        f"{ahead.output_tokens:,} output tokens"
    ]
    if price is not None:
        likely = money(price, ahead.input_tokens, ahead.output_tokens)
        most = money(price, ahead.most_tokens - ahead.most_output_tokens, ahead.most_output_tokens)
        lines.append(f"Money     likely {likely:,.4f}, at most {most:,.4f} (--price)")
    return "\n".join(lines)


def money(price: Price | None, input_tokens: int, output_tokens: int) -> float | None:
    """The sum for these tokens, at a price for a million of each."""
    if price is None:
        return None
    return round((price[0] * input_tokens + price[1] * output_tokens) / 1e6, 8)


def cost_of(
    prepared: PreparedQuery,
    calls: int,
    seconds: float,
    price: Price | None,
    before: Cost | None = None,
) -> Cost:
    """What the query's generator and checker have spent, on top of what was spent `before`."""
    oracle = prepared.oracle
    before = before or Cost(calls=0, tokens=0, input_tokens=0, output_tokens=0, seconds=0)
    tokens, read, written = before.tokens + oracle.tokens, None, None
    if before.output_tokens is not None:
        written = before.output_tokens + oracle.output_tokens
        read = tokens - written
    received = oracle.received if isinstance(oracle, RemoteOracle) else []
    paid = [reply for _, reply in received if not reply.cached]
    return Cost(
        calls=before.calls + calls,
        tokens=tokens,
        input_tokens=read,
        output_tokens=written,
        cached_input_tokens=_reported([before, *paid], "cached_input_tokens"),
        reasoning_tokens=_reported([before, *paid], "reasoning_tokens"),
        estimated=before.estimated or oracle.estimated,
        checker_tokens=before.checker_tokens + prepared.query.checker.tokens,
        price=price,
        money=None if read is None or written is None else money(price, read, written),
        seconds=round(before.seconds + seconds, 3),
    )


def _reported(counts: Iterable[object], name: str) -> int | None:
    return sum(getattr(count, name) or 0 for count in counts) or None
