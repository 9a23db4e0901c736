"""Nodes and edges from GraphML or networkx, which may or may not be LightRAG's."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from graph_store.readers.graphml import parse_graphml
from graph_store.readers.lexical_graph import facts_of_graph
from graph_store.readers.lightrag import facts_of_lightrag, is_lightrag
from graph_store.readers.property_graph import Edge, Node
from graph_store.readers.reading import Facts, Reading


def read_graphml(path: Path, reading: Reading) -> Facts:
    """Read a GraphML file."""
    return facts_of_network(*parse_graphml(path, reading), path.parent, reading)


def read_networkx(graph: Any, reading: Reading) -> Facts:
    """Read a graph of any networkx class. An edge's key is its predicate, if it is text."""
    nodes = [Node(str(node), (), data) for node, data in graph.nodes(data=True)]
    if graph.is_multigraph():
        listed = (
            (start, end, {"name": key, **data} if isinstance(key, str) else data)
            for start, end, key, data in graph.edges(keys=True, data=True)
        )
    else:
        listed = graph.edges(data=True)
    edges = [Edge(str(start), None, str(end), data) for start, end, data in listed]
    return facts_of_network(nodes, edges, None, reading)


def facts_of_network(
    nodes: Sequence[Node], edges: Sequence[Edge], folder: Path | None, reading: Reading
) -> Facts:
    """`folder` is where LightRAG's chunks would be."""
    if is_lightrag(edges):
        return facts_of_lightrag(nodes, edges, folder, reading)
    return facts_of_graph(nodes, edges, reading)
