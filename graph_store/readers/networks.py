"""Nodes and edges from GraphML or networkx, which may or may not be LightRAG's."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from graph_store.readers.context import Facts, ReaderContext
from graph_store.readers.graphml import parse_graphml
from graph_store.readers.lexical_graph import facts_of_graph
from graph_store.readers.lightrag import facts_of_lightrag, is_lightrag
from graph_store.readers.property_graph import Edge, Node


def read_graphml(path: Path, context: ReaderContext) -> Facts:
    """Read a GraphML file."""
    return facts_of_network(*parse_graphml(path, context), path.parent, context)


def read_networkx(graph: Any, context: ReaderContext) -> Facts:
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
    return facts_of_network(nodes, edges, None, context)


def facts_of_network(
    nodes: Sequence[Node], edges: Sequence[Edge], folder: Path | None, context: ReaderContext
) -> Facts:
    """`folder` is where LightRAG's chunks would be."""
    if is_lightrag(edges):
        return facts_of_lightrag(nodes, edges, folder, context)
    return facts_of_graph(nodes, edges, context)
