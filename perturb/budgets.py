"""How many calls each depth may spend when the user sets no budget."""

from typing import Literal

_QUICK = 128


def default_budget(depth: Literal["quick", "standard", "deep"], fact_count: int) -> int:
    """A cap, not a plan: methods stop when they are done, and most of it is left unspent."""
    standard = 2 * _QUICK + 2 * min(fact_count, 128)
    return {"quick": _QUICK, "standard": standard, "deep": standard + 512}[depth]
