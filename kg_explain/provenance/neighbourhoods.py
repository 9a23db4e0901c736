"""Whether two entities stand in the graph as two halves of one entity would."""

import math
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from kg_explain.provenance.outline import Numbers, Outline

_DIMENSIONS = 32
_LEAST_NEIGHBOURS = 5
_LEAST_PEERS, _MOST_PEERS = 20, 400


class Comparison(NamedTuple):
    shared: int
    """Their common neighbours."""
    are_linked: bool
    """Whether a named relation joins them, which shows that the graph holds them apart."""
    disagreement: float
    """How unlikely it is for one entity to have both their values, as a negative logarithm."""
    closeness: float | None
    """How unlikely so close a neighbourhood is by chance, likewise. None with too few facts."""


class Neighbourhoods:
    """Each node is a vector of its neighbours, among which rare ones count for more."""

    def __init__(self, outline: Outline) -> None:
        from scipy.sparse import csr_array, diags_array
        from sklearn.preprocessing import normalize

        self._outline, count = outline, len(outline.nodes)
        subjects, relations, objects = outline.edges.T
        near, far = np.r_[subjects, objects], np.r_[objects, subjects]
        ones = np.ones(len(near), np.float32)
        self._links = csr_array((ones, (near, far)), (count, count)).sign()
        self._degrees = np.diff(self._links.indptr)
        rarity = np.log(count / np.maximum(self._degrees, 1), dtype=np.float32)
        self._vectors = normalize(self._links @ diags_array(rarity))
        ways = (near, np.r_[2 * relations, 2 * relations + 1])
        self._ways = csr_array((ones, ways), (count, 2 * len(outline.relations)))
        self._starts = np.searchsorted(subjects, np.arange(count + 1))
        self._names = list(outline.relations)
        self._peers: dict[int, tuple[Any, Any] | None] = {}

    def degree(self, node_id: str) -> int:
        return int(self._degrees[self._outline.nodes[node_id]])

    def compare(self, first_id: str, second_id: str) -> Comparison:
        first, second = self._outline.nodes[first_id], self._outline.nodes[second_id]
        ours, theirs = (set(_row(self._links, node)[0].tolist()) for node in (first, second))
        is_known = min(len(ours), len(theirs)) >= _LEAST_NEIGHBOURS
        closeness = self._closeness(first, second) if is_known else None
        values = self._values(first), self._values(second)
        ends = zip(values, (second, first), strict=True)
        are_linked = any(other in held for own, other in ends for held in own.values())
        return Comparison(len(ours & theirs), are_linked, self._disagreement(*values), closeness)

    def _disagreement(self, ours: dict[int, set[int]], theirs: dict[int, set[int]]) -> float:
        differing = (r for r in ours if r in theirs and ours[r].isdisjoint(theirs[r]))
        usage = (self._outline.usage[self._names[relation] or ""] for relation in differing)
        return -sum(math.log((several + 1) / (subjects + 2)) for subjects, several in usage)

    def _values(self, node: int) -> dict[int, set[int]]:
        values: dict[int, set[int]] = {}
        for _, relation, value in self._outline.edges[
            slice(*self._starts[node : node + 2])
        ].tolist():
            if relation:
                values.setdefault(relation, set()).add(value)
        return values

    def _closeness(self, first: int, second: int) -> float | None:
        """By their neighbours or by their embeddings, whichever brings them closer."""
        shares = []
        for node, other in ((first, second), (second, first)):
            if (peers := self._peers_of(other)) is None:
                return None
            spaces = zip((self._vectors, self._embeddings), peers, strict=True)
            shares.append([_share_as_close(space, rows, node, other) for space, rows in spaces])
        return -math.log(0.005 + np.mean(shares, axis=0).min())

    def _peers_of(self, node: int) -> tuple[Any, Any] | None:
        """Both vectors of some nodes that have this one's commonest relation."""
        ways, counts = _row(self._ways, node)
        way = int(ways[counts.argmax()])
        if way not in self._peers:
            peers = _row(self._holders, way)[0]
            peers = peers[:: len(peers) // _MOST_PEERS + 1]
            is_enough = len(peers) >= _LEAST_PEERS
            self._peers[way] = (
                (self._vectors[peers], self._embeddings[peers]) if is_enough else None
            )
        return self._peers[way]

    @cached_property
    def _holders(self) -> Any:
        return self._ways.T.tocsr()

    @cached_property
    def _embeddings(self) -> Any:
        """Two halves of an entity may share no neighbour, but their neighbours go together."""
        from sklearn.preprocessing import normalize
        from sklearn.utils.extmath import randomized_svd

        size = min(_DIMENSIONS, self._vectors.shape[0] - 1)
        rows, weights, _ = randomized_svd(self._vectors, size, n_iter=4, random_state=0)
        return normalize(rows * weights)


def _row(matrix: Any, row: int) -> tuple[Numbers, Any]:
    held = slice(*matrix.indptr[row : row + 2])
    return matrix.indices[held], matrix.data[held]


def _share_as_close(space: Any, peers: Any, node: int, other: int) -> float:
    own = space[[node]].T
    cosines, theirs = peers @ own, (space[[other]] @ own).sum()
    cosines = cosines if isinstance(cosines, np.ndarray) else cosines.toarray()
    return float(np.mean(cosines >= theirs - 1e-6))
