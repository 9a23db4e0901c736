"""Whether the influential units are merely the well connected ones. Costs no call."""

from collections.abc import Sequence
from itertools import combinations
from statistics import fmean

from graph_store.facts import Fact


def centralities(facts: Sequence[Fact], pivots: int | None = None) -> dict[str, dict[str, float]]:
    """Degree, PageRank and betweenness of each node by id, in the undirected evidence graph.

    Betweenness is quadratic, unless it is estimated from so many `pivots` (Brandes and Pich, 2007).
    """
    import networkx as nx

    graph: nx.MultiGraph[str] = nx.MultiGraph()
    degree: dict[str, float] = {}
    for fact in facts:
        graph.add_nodes_from(fact.nodes)
        graph.add_edges_from(combinations(fact.nodes, 2))
        for node in fact.nodes:
            degree[node] = degree.get(node, 0) + 1
    return {
        "degree": degree,
        "pagerank": nx.pagerank(graph, max_iter=1000),
        "betweenness": nx.betweenness_centrality(nx.Graph(graph), pivots, seed=0),
    }


def mean_over_nodes(by_node: dict[str, float], facts: Sequence[Fact]) -> float:
    """A measure for an edge, path, relation type or source: the mean over its nodes."""
    nodes = sorted({node for fact in facts for node in fact.nodes})
    return fmean(by_node[node] for node in nodes) if nodes else 0.0
