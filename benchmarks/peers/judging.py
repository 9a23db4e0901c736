"""Quality by one rule for every method: the same scorer, on subsets that none has seen."""

from collections.abc import Sequence

import numpy as np
from scipy.stats import spearmanr

from benchmarks.peers.results import Row

FRESH_SUBSETS = 32
TOP = (1, 3, 5)


def fresh_subsets(size: int, seed: int) -> list[list[int]]:
    """Each fact kept with probability a half: the distribution that ContextCite is fitted on."""
    masks = np.random.default_rng([7919, seed]).random((FRESH_SUBSETS, size)) < 0.5
    return [np.flatnonzero(mask).tolist() for mask in masks]


def random_scores(size: int, seed: int) -> list[float]:
    """A ranking that knows nothing."""
    return list(np.random.default_rng([104729, seed]).random(size).tolist())


def ranking(scores: Sequence[float]) -> list[int]:
    """Facts from the most supportive down."""
    return sorted(range(len(scores)), key=lambda index: -scores[index])


def without_top(scores: Sequence[float]) -> list[list[int]]:
    """The context less its top 1, 3 and 5 facts."""
    return [sorted(ranking(scores)[k:]) for k in TOP]


def lds(
    scores: Sequence[float], subsets: Sequence[Sequence[int]], values: Sequence[float]
) -> float | None:
    """Spearman correlation of the kept facts' summed scores with the true values."""
    predicted = [sum(scores[index] for index in subset) for subset in subsets]
    if len(set(predicted)) == 1 or len(set(values)) == 1:
        return None
    return float(spearmanr(predicted, values).statistic)


def recovery(scores: Sequence[float], truth: Row) -> dict[str, float]:
    """How far the known facts lead the ranking. A key is absent where it does not apply."""
    first, last = truth["gold"]
    planted, found = truth["planted"], {}
    # A rival fact pulls away from the answer, so it counts by the size of its score.
    by_size = ranking([abs(score) for score in scores])
    leading = ranking(scores)
    if truth["kind"] == "conflict":
        found["conflict"] = len({last, planted} & set(by_size[:3])) / 2
    elif truth["kind"] == "duplicate":
        found["duplicate"] = len({last, planted} & set(leading[:3])) / 2
    if truth["kind"] != "conflict":
        others = [index for index in leading if index != planted]
        found["gold"] = len({first, last} & set(others[:2])) / 2
    return found
