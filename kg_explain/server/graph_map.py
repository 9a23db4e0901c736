"""A flat map of the retriever's embedding space: the graph's facts, and questions among them."""

import itertools
import random
from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from graph_store.facts import Fact
from graph_store.store import Store
from kg_explain.retrieval.encoder import Encoder, Vectors
from kg_explain.retrieval.linking import named_entities

Points = NDArray[np.float64]

_SAMPLED = 600
_MOST_READ = 200_000
_MOST_READ_FROM_A_SERVER = 5_000
_QUESTIONS_FOLLOWED = 200
_TEXTS_A_TURN = 64
_NEIGHBOURS = 3
_TEMPERATURE = 0.04
_CLOSE = 0.08
_REGIONS = 9


def graph_map(
    store: Store, encoder: Encoder, questions: Sequence[str], give_way: Callable[[], None]
) -> dict[str, Any]:
    """Places from 0 to 1. Facts are laid out by t-SNE; a question lies among its nearest facts."""
    facts = _facts(store, questions)
    if not facts or not questions:
        return {"facts": [], "questions": [], "regions": []}
    vectors = _embedded(encoder.embed_passages, [fact.text for fact in facts], give_way)
    points = flatten(vectors)
    asked = place_among(_embedded(encoder.embed_queries, questions, give_way), vectors, points)
    return {
        "facts": [
            [*at, f.text[:120]] for at, f in zip(points.round(4).tolist(), facts, strict=True)
        ],
        "questions": asked.round(4).tolist(),
        "regions": _regions(facts, points),
    }


def flatten(vectors: Vectors) -> Points:
    """Two coordinates for each vector, which keep neighbours together."""
    from sklearn.manifold import TSNE

    if len(vectors) < 4 or not np.ptp(vectors, axis=0).any():
        return np.linspace(0, 1, len(vectors) + 2)[1:-1, None].repeat(2, axis=1)
    perplexity = min(20, (len(vectors) - 1) / 3)
    layout = TSNE(perplexity=perplexity, metric="cosine", max_iter=400, random_state=0)
    points: Points = layout.fit_transform(vectors).astype(np.float64)
    points -= points.min(axis=0)
    points /= np.maximum(points.max(axis=0), 1e-9)
    return points


def place_among(queries: Vectors, vectors: Vectors, points: Points) -> Points:
    """Each query at the mean of its nearest vectors' places, weighted sharply by cosine."""
    cosines = queries @ vectors.T
    nearest = np.argsort(-cosines, axis=1)[:, :_NEIGHBOURS]
    best = np.take_along_axis(cosines, nearest, axis=1)
    weights = np.exp((best - best[:, :1]) / _TEMPERATURE)
    # Between two distant neighbours lie facts that have nothing to do with either.
    weights *= np.linalg.norm(points[nearest] - points[nearest[:, :1]], axis=2) < _CLOSE
    weights /= weights.sum(axis=1, keepdims=True)
    placed: Points = (points[nearest] * weights[..., None]).sum(axis=1)
    return placed


def _facts(store: Store, questions: Sequence[str]) -> list[Fact]:
    """A sample of the graph, and some facts of the questions' entities, which it would miss."""
    most = _MOST_READ_FROM_A_SERVER if "://" in store.name else _MOST_READ
    read = list(itertools.islice(store.facts(), most))
    if len(read) <= _SAMPLED:
        return read
    chance = random.Random(0)
    followed = chance.sample(questions, min(len(questions), _QUESTIONS_FOLLOWED))
    named = [entity.id for question in followed for entity in named_entities(store, question)[:1]]
    steps = [branch.step for found in store.branches(named).values() for branch in found[:2]]
    near = [fact for found in store.follow(steps, 1).values() for fact in found]
    return list({fact.id: fact for fact in (*chance.sample(read, _SAMPLED), *near)}.values())


def _embedded(
    embed: Callable[[Sequence[str]], Vectors], texts: Sequence[str], give_way: Callable[[], None]
) -> Vectors:
    parts = []
    for at in range(0, len(texts), _TEXTS_A_TURN):
        give_way()
        parts.append(embed(texts[at : at + _TEXTS_A_TURN]))
    return np.concatenate(parts)


def _regions(facts: Sequence[Fact], points: Points) -> list[list[Any]]:
    """Each cluster's centre, named after the entity or relation that is commonest in it."""
    from sklearn.cluster import KMeans

    count = min(_REGIONS, len(np.unique(points, axis=0)) // 6)
    if count < 2:
        return []
    clusters = KMeans(count, n_init=1, random_state=0).fit(points)
    regions: dict[str, list[float]] = {}
    for number, centre in enumerate(clusters.cluster_centers_):
        inside = itertools.compress(facts, clusters.labels_ == number)
        names = Counter(name for fact in inside for name in (fact.predicate, *fact.nodes.values()))
        if name := next((name for name, _ in names.most_common() if name not in regions), None):
            regions[name] = centre.round(4).tolist()
    return [[*centre, name[:28]] for name, centre in regions.items()]
