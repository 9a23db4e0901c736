"""Choosing the subsets that teach the most about the Shapley values for what they cost."""

import numpy as np

from perturb.estimators.exact import all_subsets
from perturb.estimators.gaussian_process.posterior import Posterior
from perturb.estimators.players import Floats, Masks, Players, random_masks
from perturb.games.paths import graph_order

_ALL_CANDIDATES_UP_TO, _CANDIDATES = 10, 900
"""Up to so many units every subset is a candidate. Past that, about as many are drawn."""
_GROUPS = 32
"""Past twice this many units, they move in about this many groups."""
_OVERPICK, _MOST_EXTRA = 6, 64
"""A batch is picked so many times too large, by at most so many subsets, and then pruned."""
_QUESTION_LENGTH = 110
"""The characters of a typical question and of the template around it."""
_PRICE_EXPONENT = 0.5
"""Gain is divided by price to this power. It is below 1, since short prompts say less about
long ones than a smooth kernel believes."""
_SHARED_PRICE = 0.05
"""A shared prefix is computed once, but still attended to."""


class Prices:
    """What subsets cost to run, in characters.

    An oracle with a true `shares_prefixes` computes the common start of two prompts once.
    """

    def __init__(self, players: Players, candidates: Masks) -> None:
        self._players = players
        game = players.game
        lengths = np.array([len(fact.text) + 1.0 for fact in game.facts[: game.size]])
        self._ending = _QUESTION_LENGTH + len(game.answer)
        self.full = float(players.kept_facts(players.ends)[1] @ lengths) + self._ending
        self._shares = game.oracle.shares_prefixes
        self._kept = players.kept_facts(candidates)
        self._before = np.pad((self._kept * lengths).cumsum(axis=1), ((0, 0), (1, 0)))
        self._shared = np.zeros(len(candidates))

    def current(self) -> Floats:
        """What each candidate would cost now."""
        own = self._before[:, -1] - (1 - _SHARED_PRICE) * self._shared
        return np.asarray(own + self._ending)

    def take(self, mask: Masks) -> None:
        """Note that a subset is run, which makes its prefixes cheap."""
        if not self._shares:
            return
        differs = self._kept != self._players.kept_facts(mask[None])
        fork = np.where(differs.any(axis=1), differs.argmax(axis=1), differs.shape[1])
        self._shared = np.maximum(self._shared, self._before[np.arange(len(fork)), fork])


def choose_batch(
    players: Players,
    posterior: Posterior,
    rng: np.random.Generator,
    most: int,
    allowance: float | None = None,
    fewest_units: int = 0,
) -> Masks:
    """Greedily pick up to `most` new subsets that shrink the Shapley values' total variance.

    With an `allowance`, in full prompts, gains are weighed against length and the batch ends when
    it is spent. Without one, every call costs the same.
    """
    candidates = _candidates(players, posterior, rng, max(_CANDIDATES, 3 * most))
    candidates = candidates.compress(candidates.sum(axis=1) >= fewest_units, axis=0)
    rows = candidates.astype(float)
    variance, shared, factor = posterior.uncertainty(rows)
    prices = Prices(players, candidates)
    for mask in posterior.rows.astype(bool) if allowance is not None else ():
        prices.take(mask)
    left = np.inf if allowance is None else allowance * prices.full
    chosen: list[int] = []
    before = shared.copy()
    wanted = most if allowance is not None else min(_OVERPICK * most, most + _MOST_EXTRA)
    updates = np.zeros((min(wanted, len(rows)), len(rows)))
    while len(chosen) < len(updates) and left > 0:
        price = np.ones(len(rows)) if allowance is None else prices.current()
        gain = np.einsum("ij,ij->i", shared, shared) / variance / price**_PRICE_EXPONENT
        gain[chosen] = -1
        best = int(gain.argmax())
        covariance = posterior.kernel(rows[[best]], rows)[0] - factor[:, best] @ factor
        covariance -= updates[: len(chosen), best] @ updates[: len(chosen)]
        spread = np.sqrt(variance[best])
        update = updates[len(chosen)] = covariance / spread
        shared -= np.outer(update, shared[best] / spread)
        variance = (variance - update**2).clip(posterior.kernel.nugget)
        chosen.append(best)
        left -= price[best]
        if allowance is not None:
            prices.take(candidates[best])
    if len(chosen) > most:
        covariance = posterior.kernel.with_noise(posterior.kernel(rows[chosen], rows[chosen]))
        covariance -= factor[:, chosen].T @ factor[:, chosen]
        return candidates[chosen][_prune(covariance, before[chosen], most)]
    return candidates[chosen]


def _prune(covariance: Floats, shared: Floats, size: int) -> Masks:
    """Which subsets to keep: drop the one that adds least to the others, until `size` are left.

    Greedy picking misses subsets that are worth most together, such as complements.
    """
    precision = np.linalg.inv(covariance)
    kept = np.ones(len(precision), dtype=bool)
    while kept.sum() > size:
        loss = ((precision[kept] @ shared) ** 2).sum(axis=1) / np.diag(precision)[kept]
        worst = np.flatnonzero(kept)[loss.argmin()]
        precision -= np.outer(precision[worst], precision[worst] / precision[worst, worst])
        kept[worst] = False
    return kept


def _candidates(
    players: Players, posterior: Posterior, rng: np.random.Generator, many: int
) -> Masks:
    if players.count <= _ALL_CANDIDATES_UP_TO:
        masks = all_subsets(players.count)
    else:
        group_of = _groups(players, posterior)
        masks = _families(int(group_of.max()) + 1, rng, many)[:, group_of]
        masks = np.concatenate([masks, _offshoots(posterior, group_of, rng, many)])
    seen = {row.tobytes() for row in posterior.rows.astype(bool)}
    fresh = {key: at for at, row in enumerate(masks) if (key := row.tobytes()) not in seen}
    return masks[list(fresh.values())]


def _families(count: int, rng: np.random.Generator, many: int) -> Masks:
    """Subsets of every size, small ones most, in families that share a prefix."""
    stems = many // 6
    sizes = (1 + (count - 1) * rng.random(stems) ** 2).astype(np.int64)
    parents = np.repeat(random_masks(sizes, count, rng), 6, axis=0)
    density = parents.mean(axis=1, keepdims=True) * rng.random((len(parents), 1)) * 1.5
    fork = rng.integers(0, count, (len(parents), 1))
    children = np.where(np.arange(count) < fork, parents, rng.random(parents.shape) < density)
    alone = np.eye(count, dtype=bool)
    return np.concatenate([alone, ~alone, parents[::6], children])


def _offshoots(
    posterior: Posterior, group_of: np.typing.NDArray[np.int64], rng: np.random.Generator, many: int
) -> Masks:
    """Subsets already run, with a group or two switched, or with another ending."""
    count, groups = len(group_of), int(group_of.max()) + 1
    parents = posterior.rows[rng.integers(0, len(posterior.rows), many)].astype(bool)
    weight = np.bincount(group_of, np.abs(posterior.shapley()[0]) + 1e-12)
    odds = 0.5 * weight / weight.sum() + 0.5 / groups
    switched = (rng.random((many, groups)) < 2 * odds)[:, group_of]
    endings = (rng.random((many, groups)) < rng.random((many, 1)) ** 2)[:, group_of]
    forks = rng.integers(0, 2 * count, (many, 1))
    return np.where(np.arange(count) < forks, parents ^ switched, endings)


def _groups(players: Players, posterior: Posterior) -> np.typing.NDArray[np.int64]:
    """A group for each unit. Large contexts move in neighbourhoods of about equal weight.

    So a neighbourhood that turns out to matter is split in the next round, down to single units.
    """
    if players.count <= 2 * _GROUPS:
        return np.arange(players.count)
    place = np.argsort(graph_order(players.game.facts[: players.game.size]))
    order = np.argsort([place[list(unit.facts)].min() for unit in players.units.members])
    values, errors = posterior.shapley()
    weight = (np.abs(values) + errors + 1e-12)[order]
    heavy = weight > weight.sum() / _GROUPS
    light = np.where(heavy, 0, weight)
    runs = (light.cumsum() * _GROUPS / light.sum()).astype(np.int64)
    label = np.empty(players.count, dtype=np.int64)
    label[order] = np.where(heavy, _GROUPS + heavy.cumsum(), runs)
    # Number the groups by their first unit, so that families fork in prompt order.
    _, first, group_of = np.unique(label, return_index=True, return_inverse=True)
    return np.asarray(first.argsort().argsort()[group_of], dtype=np.int64)
