"""Alternative proofs as a formula that a person can read, and the cuts that break them all."""

from collections import Counter
from collections.abc import Callable, Sequence
from string import ascii_uppercase

from perturb.searches.space import Choice, size_then_members


def letter(position: int) -> str:
    """A, B, ... Z, AA, AB, ..."""
    before, last = divmod(position, len(ascii_uppercase))
    return (letter(before - 1) if before else "") + ascii_uppercase[last]


def formula(proofs: Sequence[Choice], name: Callable[[int], str]) -> str:
    """Write non-empty sets, none inside another, with shared members factored out.

    >>> formula([frozenset({0, 1}), frozenset({0, 2}), frozenset({3})], letter)
    '(A and (B or C)) or D'
    """
    terms = _terms(proofs, name)
    if len(terms) == 1:
        return " and ".join(terms[0])
    return " or ".join(t[0] if len(t) == 1 else f"({' and '.join(t)})" for t in terms)


def lettered_formula(proofs: Sequence[Choice], lettered: Sequence[int]) -> str | None:
    """The formula in which A is the first of `lettered`, and so on. None if it has no letter."""
    renamed = sorted((frozenset(map(lettered.index, proof)) for proof in proofs), key=sorted)
    return formula(renamed, letter) if lettered else None


def _terms(proofs: Sequence[Choice], name: Callable[[int], str]) -> list[list[str]]:
    """The alternatives, each as the parts that are needed together."""
    terms = []
    left = list(proofs)
    while left:
        counts = Counter(member for proof in left for member in sorted(proof))
        commonest = counts.most_common(1)[0][0]
        group = [proof for proof in left if commonest in proof]
        left = [proof for proof in left if commonest not in proof]
        shared = frozenset.intersection(*group)
        parts = [name(member) for member in sorted(shared)]
        if len(group) > 1:
            parts.append(f"({formula([proof - shared for proof in group], name)})")
        terms.append(parts)
    return terms


def hitting_sets(proofs: Sequence[Choice], limit: int) -> tuple[list[Choice], bool]:
    """The minimal sets that meet every proof, smallest first, and whether all fit in `limit`."""
    sets: list[Choice] = [frozenset()]
    whole = True
    for proof in sorted(proofs, key=size_then_members):
        kept = [found for found in sets if found & proof]
        grown = {found | {member} for found in sets if not found & proof for member in proof}
        fresh = [found for found in grown if not any(smaller <= found for smaller in kept)]
        sets = sorted(kept + fresh, key=size_then_members)
        whole &= len(sets) <= limit
        del sets[limit:]
    if not whole:
        # A dropped set may have been the smaller one that would have ruled out one of these.
        sets = [s for s in sets if all(any(s & p == {m} for p in proofs) for m in s)]
    return sets, whole
