"""What the runs show that one claim needs, by noisy group testing (Aldridge et al., 2019).

The claim is taken to be made at some rate while all the facts that it needs are in the prompt, and
never otherwise. So one sighting clears every fact that was absent, and a miss casts suspicion.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Hashable, Mapping, Sequence
from dataclasses import dataclass
from math import prod

SURE = 0.95
"""At this chance a fact is tested no further."""
_NEEDED, _SUSPECTED = 0.9, 0.7
_USUAL_RATE = 0.9
_PASSES = 3

Facts = frozenset[int]


@dataclass(frozen=True)
class Need:
    """What is known of one claim that has come back."""

    chances: Mapping[int, float]
    """For each fact without which it was never made, the chance that it is needed."""
    rate: float
    """How often it is made when nothing that it needs is missing."""
    needed: Facts
    """The facts that it very likely needs, each of which was absent when it once went."""
    is_clear: bool
    """False while a likely fact has only gone together with others."""


def need_of(
    made: Sequence[Facts],
    missed: Sequence[Facts],
    proposed: Collection[int],
    leads: Mapping[int, float],
    kinds: Sequence[Hashable],
    *,
    deterministic: bool,
) -> Need:
    """Weigh the prompts with which a claim was `made` against those with which it was `missed`.

    Args:
        proposed: The facts that reading found behind it.
        leads: For every other fact, the chance before any run that the claim needs it.
        kinds: One for each fact. A claim that needs one fact of a kind may be counting them all.
    """
    left = frozenset.intersection(*made)
    lacking = sorted((left - prompt for prompt in missed), key=len)
    # Of a count's rows, those that were tried speak for the others.
    borne_out = sum(frozenset([fact]) in lacking for fact in proposed)
    refuted = sum(fact not in left for fact in proposed)
    trust = (borne_out + 1.6) / (borne_out + refuted + 2)
    prior = {fact: trust if fact in proposed else leads[fact] for fact in sorted(left)}
    is_steady = deterministic and all(lacking)
    rate, chances = 1.0 if is_steady else _USUAL_RATE, prior
    sizes = Counter(kinds)
    for _ in range(_PASSES):
        suspicion: dict[Hashable, float] = defaultdict(float)
        for fact in left.difference(proposed):
            suspicion[kinds[fact]] += chances[fact]
        chances = {
            fact: max(chance, (suspicion[kinds[fact]] - chances[fact]) / sizes[kinds[fact]])
            for fact, chance in prior.items()
        }
        # The smallest first, so that a miss is put down to a fact that is already under suspicion.
        for gone in lacking:
            harmless = prod(1 - chances[fact] for fact in gone)
            of_miss = 1 - rate * harmless
            chances |= {fact: min(chances[fact] / of_miss, 1.0) for fact in gone}
        unexplained = sum(prod(1 - chances[fact] for fact in gone) for gone in lacking)
        if not is_steady:
            rate = min((len(made) + 2 * _USUAL_RATE) / (len(made) + unexplained + 2), _USUAL_RATE)
    # A fact that does not state the claim must once be the only suspect, whatever the odds say.
    shown = {f for gone in lacking for f in gone if len(gone) == 1 or f in proposed}
    likely = frozenset(fact for fact in left if chances[fact] >= _NEEDED)
    for fact in likely - shown:
        if not any(gone & likely == {fact} for gone in lacking):
            # Clearing other facts cannot single it out, so it must be tried again.
            chances[fact] = _SUSPECTED
    return Need(chances, rate, likely & shown, is_clear=likely <= shown)
