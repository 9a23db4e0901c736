"""Which units count as used, by the threshold of RAG-E (Randl et al., 2026)."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

TAU = 1.5
ROUNDING = 1e-12


def used_units(influence: ArrayLike, tau: float = TAU) -> NDArray[np.bool_]:
    """Which units hold more than `tau` times an even share of the positive influence."""
    effects = np.asarray(influence, float)
    total = effects[effects > 0].sum()
    if total <= ROUNDING * np.abs(effects).sum():
        return np.zeros(len(effects), bool)
    return np.asarray(effects / total > tau / len(effects) + ROUNDING)
