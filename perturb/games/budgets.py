"""How many calls each depth may spend when the user sets no budget."""

from typing import Literal

_QUICK = 192
"""Room to vote on a proof of three or four facts that the graph gives no hint of."""
_DEEP = 200
_MOST_FACTS_FOR_EXACT_RULES = 10


def default_budget(depth: Literal["quick", "standard", "deep"], fact_count: int) -> int:
    """A cap, not a plan: methods stop when they are done, and most of it is left unspent."""
    standard = 256 + 2 * min(fact_count, 128)
    deep = standard + analysis_budget(fact_count)
    return {"quick": _QUICK, "standard": standard, "deep": deep}[depth]


def analysis_budget(fact_count: int) -> int:
    """What the deep analyses may spend together, or one alone. On few facts, rules are exact."""
    return _DEEP + (1 << fact_count if fact_count <= _MOST_FACTS_FOR_EXACT_RULES else 0)
