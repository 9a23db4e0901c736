"""Choosing the subsets that teach the most about the Shapley values for what they cost."""

import numpy as np

from perturb.estimators.exact import all_subsets
from perturb.estimators.players import Floats, Masks, Players, random_masks
from perturb.estimators.process import Process
from perturb.paths import graph_order

_ALL_CANDIDATES_UP_TO = 10
_CANDIDATES = 900
_GROUPS = 32
_QUESTION_IN_FACTS = 2.5
"""The question and answer that end every prompt, as a multiple of one fact's length."""
_SHARED_PRICE = 0.15
"""What a fact costs inside a shared prefix: nothing on a causal model, all on the others."""


class Prices:
    """What subsets cost to run, in facts of average length, when a batch shares its prefixes."""

    def __init__(self, players: Players) -> None:
        self._players = players
        lengths = np.array([len(f.text) + 1.0 for f in players.game.facts[: players.game.size]])
        self._lengths = lengths / lengths.mean()
        self.full = len(lengths) + _QUESTION_IN_FACTS

    def start_batch(self, candidates: Masks) -> None:
        """Price these subsets, with nothing in the batch yet."""
        self._kept = self._players.kept_facts(candidates)
        self._before = np.pad((self._kept * self._lengths).cumsum(axis=1), ((0, 0), (1, 0)))
        self._shared = np.zeros(len(candidates))

    def current(self) -> Floats:
        """What each candidate would add to the batch."""
        own = self._before[:, -1] - (1 - _SHARED_PRICE) * self._shared
        return np.asarray(own + _QUESTION_IN_FACTS)

    def take(self, candidate: int) -> None:
        """Put one candidate in the batch, which makes its prefixes cheap."""
        differs = self._kept != self._kept[candidate]
        fork = np.where(differs.any(axis=1), differs.argmax(axis=1), differs.shape[1])
        self._shared = np.maximum(self._shared, self._before[candidate, fork])


def choose_batch(
    players: Players,
    process: Process,
    rng: np.random.Generator,
    most: int,
    allowance: float | None = None,
) -> Masks:
    """Greedily pick up to `most` new subsets that shrink the Shapley values' total variance.

    With an `allowance`, in full prompts, gains are weighed against length and the batch ends when
    it is spent. Without one, every call costs the same.
    """
    candidates = _candidates(players, process, rng, max(_CANDIDATES, 3 * most))
    rows = candidates.astype(float)
    variance, shared, factor = process.uncertainty(rows)
    prices = Prices(players)
    prices.start_batch(candidates)
    left = np.inf if allowance is None else allowance * prices.full
    chosen: list[int] = []
    updates = np.zeros((min(most, len(rows)), len(rows)))
    while len(chosen) < len(updates) and left > 0:
        price = np.ones(len(rows)) if allowance is None else prices.current()
        gain = np.einsum("ij,ij->i", shared, shared) / variance / price
        gain[chosen] = -1
        best = int(gain.argmax())
        covariance = process.kernel(rows[[best]], rows)[0] - factor[:, best] @ factor
        covariance -= updates[: len(chosen), best] @ updates[: len(chosen)]
        spread = np.sqrt(variance[best])
        update = updates[len(chosen)] = covariance / spread
        shared -= np.outer(update, shared[best] / spread)
        variance = (variance - update**2).clip(process.kernel.nugget)
        chosen.append(best)
        left -= price[best]
        if allowance is not None:
            prices.take(best)
    return candidates[chosen]


def _candidates(players: Players, process: Process, rng: np.random.Generator, many: int) -> Masks:
    if players.count <= _ALL_CANDIDATES_UP_TO:
        masks = all_subsets(players.count)
    else:
        group_of = _groups(players, process)
        masks = _families(int(group_of.max()) + 1, rng, many)[:, group_of]
    seen = {row.tobytes() for row in process.rows.astype(bool)}
    fresh = {key: at for at, row in enumerate(masks) if (key := row.tobytes()) not in seen}
    return masks[list(fresh.values())]


def _families(count: int, rng: np.random.Generator, many: int) -> Masks:
    """Subsets of every size, small ones most, in families that begin alike and so share prefixes."""
    stems = many // 6
    sizes = (1 + (count - 1) * rng.random(stems) ** 2).astype(np.int64)
    parents = np.repeat(random_masks(sizes, count, rng), 6, axis=0)
    density = parents.mean(axis=1, keepdims=True) * rng.random((len(parents), 1)) * 1.5
    fork = rng.integers(0, count, (len(parents), 1))
    children = np.where(np.arange(count) < fork, parents, rng.random(parents.shape) < density)
    alone = np.eye(count, dtype=bool)
    return np.concatenate([alone, ~alone, parents[::6], children])


def _groups(players: Players, process: Process) -> np.typing.NDArray[np.int64]:
    """A group for each unit. Large contexts move in neighbourhoods of about equal weight.

    So a neighbourhood that turns out to matter is split in the next round, down to single units.
    """
    if players.count <= 2 * _GROUPS:
        return np.arange(players.count)
    place = np.argsort(graph_order(players.game.facts[: players.game.size]))
    order = np.argsort([place[list(unit.facts)].min() for unit in players.units.members])
    values, errors = process.shapley()
    weight = (np.abs(values) + errors + 1e-12)[order]
    heavy = weight > weight.sum() / _GROUPS
    light = np.where(heavy, 0, weight)
    runs = (light.cumsum() * _GROUPS / light.sum()).astype(np.int64)
    label = np.empty(players.count, dtype=np.int64)
    label[order] = np.where(heavy, _GROUPS + heavy.cumsum(), runs)
    # Number the groups by their first unit, so that families fork in prompt order.
    _, first, group_of = np.unique(label, return_index=True, return_inverse=True)
    return np.asarray(first.argsort().argsort()[group_of], dtype=np.int64)
