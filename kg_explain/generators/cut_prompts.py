"""Whether a server reads only part of a prompt, from the tokens that it says it read."""

from collections.abc import Collection, Sequence
from itertools import permutations
from typing import NamedTuple

from graph_store.facts import Fact

# Nearly every word takes a token of its own, and most take more.
_FEWEST_TOKENS_PER_WORD = 0.6
_SURELY_A_TOKEN = 12
"""A prompt that loses facts of this many bytes loses a token."""
_SMALLEST_WINDOW = 200
_MUCH_SHORTER = 0.8
_AS_DENSE = 0.85
_TELLING_SHARE = 0.25
_COMPARED = 16


class Counted(NamedTuple):
    """A prompt that was sent, and the server's count of it."""

    facts: frozenset[Fact]
    tokens: int
    words: int
    size: int
    """In bytes."""
    provider: str | None
    """Providers behind one address have templates of their own, so their counts differ."""


def is_undercounted(tokens: int, words: int) -> bool:
    """Whether a server's count is too low for a whole prompt of so many words."""
    return tokens < _FEWEST_TOKENS_PER_WORD * words


def sign_of_cut(prompts: Collection[Counted]) -> str | None:
    """What shows a cut. Fewer tokens to a word than elsewhere do not: some text is denser."""
    longest = sorted(prompts, key=lambda prompt: -prompt.size)[:_COMPARED]
    for prompt in longest:
        if is_undercounted(prompt.tokens, prompt.words):
            return f"it counted only {prompt.tokens} tokens in {prompt.words} words"
    most = max((prompt.tokens for prompt in prompts), default=0)
    for whole, part in permutations(longest, 2):
        is_level = part.tokens == whole.tokens == most >= _SMALLEST_WINDOW
        if (is_level and part.size < _MUCH_SHORTER * whole.size) or (
            _is_part(part, whole) and part.tokens >= whole.tokens
        ):
            return f"it counted {whole.tokens} tokens in one prompt, and no fewer in a shorter one"
    return None


def probe(prompts: Collection[Counted], facts: Sequence[Fact]) -> list[Fact] | None:
    """The longest prompt sent, less one short fact: its count stays the same only if it is cut.

    None if the counts so far already tell, so that no call is spent on it.
    """
    given = set(facts)
    sent = [prompt for prompt in prompts if prompt.facts <= given]
    if not sent or sign_of_cut(prompts):
        return None
    whole = max(sent, key=lambda prompt: prompt.size)
    if _is_accounted_for(whole, [prompt for prompt in sent if _is_part(prompt, whole)]):
        return None
    kept = [fact for fact in facts if fact in whole.facts]
    spare = [fact for fact in kept if len(fact.text.encode()) >= _SURELY_A_TOKEN]
    if not spare:
        return None
    kept.remove(min(spare, key=lambda fact: len(fact.text)))
    return None if any(prompt.facts == set(kept) for prompt in sent) else kept


def _is_accounted_for(whole: Counted, parts: Sequence[Counted]) -> bool:
    """Whether what `whole` adds to its longest part took as many tokens as the densest text did."""
    if not parts:
        return False
    longest = max(parts, key=lambda part: part.size)
    # In a short prompt, the template's tokens outweigh the text's.
    density = max(p.tokens / p.size for p in parts if p.size >= _TELLING_SHARE * longest.size)
    return whole.tokens - longest.tokens >= _AS_DENSE * density * (whole.size - longest.size)


def _is_part(part: Counted, whole: Counted) -> bool:
    is_shorter = part.size + _SURELY_A_TOKEN <= whole.size
    return is_shorter and part.facts < whole.facts and part.provider == whole.provider
