"""What an explanation cost, and what it is likely to cost."""

from collections.abc import Iterable
from typing import NamedTuple

from kg_explain.answers.blocks import blocks
from kg_explain.answers.splitting import pieces_of
from kg_explain.document.proof import search_for
from kg_explain.document.record import Cost
from kg_explain.generators.oracle import CHARACTERS_PER_TOKEN
from kg_explain.generators.remote_oracle import RemoteOracle
from kg_explain.pipeline.checkers import checker_in_words, checker_kind, is_generators_model
from kg_explain.pipeline.needs import NEED_CALLS
from kg_explain.pipeline.plan import budget_for, plan_for
from kg_explain.pipeline.prepared import PreparedQuery
from kg_explain.settings import Settings
from perturb.claims.log import LARGE_PROMPT
from perturb.claims.runs import MOST_CALLS
from perturb.games.budgets import analysis_budget

Price = tuple[float, float]

# Typical runs of benchmarks/claims: the calls, and the share of the prompt that each sends.
_PROOF = (13, 0.55)
_CLAIMS_ON_SMALL_PROMPT = (10, 0.8)
_CLAIMS_ON_LARGE_PROMPT = (15, 0.25)
_NEEDS_ON_SMALL_PROMPT, _NEEDS_ON_LARGE_PROMPT = (14, 0.4), (14, 0.03)
_SCORES = (64, 0.5)
_SHORT_ANSWER_TOKENS, _LONG_ANSWER_TOKENS = 8, 300
_CHECKER_RULES, _CHECKER_LINE, _NEW_SHORT_ANSWERS = 700, 60, 4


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
    checker_input_tokens: int = 0
    checker_output_tokens: int = 0


def forecast(settings: Settings, prepared: PreparedQuery) -> Forecast:
    """Calls no model. With no logged answer, a logged prompt is expected to get a long one."""
    logged, most_calls = prepared.logged_answer, budget_for(settings, prepared)
    length, claims = prepared.oracle.length(prepared.facts), 2 if prepared.logged_prompt else 1
    if logged:
        claims = sum(piece.form != "heading" for piece in pieces_of(logged, blocks(logged)))
    search = search_for(claims, compares_whole=settings.same != "auto")
    plan, stages, is_long = plan_for(settings, search), [_PROOF], claims > 1
    if search == "by_claim":
        stages = [_CLAIMS_ON_LARGE_PROMPT if length > LARGE_PROMPT else _CLAIMS_ON_SMALL_PROMPT]
        if plan.measures_needs:
            stages += [_NEEDS_ON_LARGE_PROMPT if length > LARGE_PROMPT else _NEEDS_ON_SMALL_PROMPT]
        if logged and not plan.asks_more:
            most_calls = min(most_calls, MOST_CALLS + NEED_CALLS * plan.measures_needs)
    if plan.measures_influence:
        wanted = most_calls if plan.spends_budget else _SCORES[0]
        stages.append((min(wanted, 2 ** len(prepared.facts)), _SCORES[1]))
    if plan.analyses:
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
    ahead = Forecast(calls, likely, round(calls * each), most_calls, most_tokens, written, is_long)
    if checker_kind(settings) == "local":
        return ahead
    # It reads the answer once against the evidence, and then each answer that is new.
    requests = 1 + (calls if is_long else min(calls, _NEW_SHORT_ANSWERS))
    evidence = sum(len(fact.text) for fact in prepared.facts) / CHARACTERS_PER_TOKEN
    return ahead._replace(
        checker_input_tokens=round(evidence + requests * (_CHECKER_RULES + 2 * each)),
        checker_output_tokens=round(requests * (_CHECKER_LINE + 3 * each)),
    )


def total(forecasts: Iterable[Forecast]) -> Forecast:
    """The forecast for several questions."""
    return Forecast(*map(sum, zip(*forecasts, strict=True)))


def likely_cost(ahead: Forecast, settings: Settings) -> str:
    """The lines of a dry run that say what to expect."""
    lines = [
        f"Likely    {ahead.calls:,} calls, {ahead.input_tokens:,} input and "
        f"{ahead.output_tokens:,} output tokens",
    ]
    if (price := settings.price) is not None:
        likely = money(price, ahead.input_tokens, ahead.output_tokens)
        most = money(price, ahead.most_tokens - ahead.most_output_tokens, ahead.most_output_tokens)
        lines.append(f"Money     likely {likely:,.4f}, at most {most:,.4f} (--price)")
    lines.append(f"Checker   {checker_in_words(settings)}")
    if any(more := (ahead.checker_input_tokens, ahead.checker_output_tokens)):
        spent = money(price, *more) if is_generators_model(settings) else None
        cost = "" if spent is None else f", for {spent:,.4f}"
        lines.append(f"          likely {more[0]:,} more input and {more[1]:,} output tokens{cost}")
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
    settings: Settings,
    before: Cost | None = None,
) -> Cost:
    """What the query's generator and checker have spent, on top of what was spent `before`."""
    oracle, price, checking = prepared.oracle, settings.price, prepared.reader.checker.usage
    before = before or Cost(calls=0, tokens=0, input_tokens=0, output_tokens=0, seconds=0)
    tokens, read, written = before.tokens + oracle.tokens, None, None
    if before.output_tokens is not None:
        written = before.output_tokens + oracle.output_tokens
        read = tokens - written
    received = oracle.received if isinstance(oracle, RemoteOracle) else []
    paid = [reply for _, reply in received if not reply.cached]
    spent = money(price, *checking) if is_generators_model(settings) else None
    return Cost(
        calls=before.calls + calls,
        tokens=tokens,
        input_tokens=read,
        output_tokens=written,
        cached_input_tokens=_reported([before, *paid], "cached_input_tokens"),
        reasoning_tokens=_reported([before, *paid], "reasoning_tokens"),
        estimated=before.estimated or oracle.estimated,
        checker_tokens=before.checker_tokens + sum(checking),
        checker_money=(before.checker_money or 0) + spent if spent else before.checker_money,
        price=price,
        money=None if read is None or written is None else money(price, read, written),
        seconds=round(before.seconds + seconds, 3),
    )


def _reported(counts: Iterable[object], name: str) -> int | None:
    return sum(getattr(count, name) or 0 for count in counts) or None
