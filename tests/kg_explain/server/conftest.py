import threading
from contextlib import ExitStack

import pytest

from graph_store.opening import open_graph
from kg_explain.audits.questions import read_items
from kg_explain.retrieval.retriever import GraphRetriever
from kg_explain.server.workbench import Workbench
from kg_explain.settings import Settings
from tests.kg_explain.server.serving import GRAPH, QUESTIONS, PacedModel, WordEncoder, serving


@pytest.fixture
def model():
    return PacedModel()


@pytest.fixture
def scoring(monkeypatch):
    """Stands in for the encoder. An explanation's last stage waits while this event is clear."""
    may_finish = threading.Event()
    may_finish.set()

    def attribute(*_):
        may_finish.wait(60)

    monkeypatch.setattr("kg_explain.pipeline.explainer.Encoder", WordEncoder)
    monkeypatch.setattr(GraphRetriever, "attribute", attribute)
    yield may_finish
    may_finish.set()


@pytest.fixture
def start(request, tmp_path, model, scoring):
    """Starts workbenches; by default over the small graph, its questions and the scripted model."""
    rows = [
        (*fact, "films.md", f"It is written that {fact[0]} goes with {fact[2]}.") for fact in GRAPH
    ]
    rows.insert(0, ("subject", "predicate", "object", "document", "passage"))
    graph = tmp_path / "films.tsv"
    graph.write_text("".join("\t".join(row) + "\n" for row in rows))

    def start(settings=None, token=None, **parts):
        items = read_items(QUESTIONS, traces=False, notices=[])
        parts = {"store": open_graph(graph), "generator": model, "items": items, **parts}
        return stack.enter_context(serving(Workbench(settings or Settings(), **parts), token))

    browse = request.getfixturevalue("browse") if "browse" in request.fixturenames else None
    with ExitStack() as stack:
        yield start
        if browse:
            # A tab that outlives its server logs a refused connection.
            browse.close()


@pytest.fixture
def client(start):
    return start()


@pytest.fixture
def page(browse, client):
    """A tab on a finished explanation."""
    return browse(client.address_of(client.explain()[0]), width=1400)
