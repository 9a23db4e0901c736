import pytest

from graph_store.opening import open_graph
from kg_explain.demo import graph_path
from kg_explain.retrieval.encoder import Encoder


@pytest.fixture(scope="session")
def encoder():
    return Encoder()


@pytest.fixture(scope="session")
def demo_graph():
    return open_graph(graph_path())
