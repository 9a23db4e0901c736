from graph_store.rdf.endpoint import Endpoint
from tests.chat_server import ChatServer


def test_an_endpoint_is_told_the_contact_that_the_user_gives(monkeypatch):
    with ChatServer(script=lambda request: (200, {"results": {"bindings": []}}, {})) as server:
        Endpoint(server.url).select("SELECT * {}")
        monkeypatch.setenv("KG_EXPLAIN_CONTACT", "graphs@example.org")
        Endpoint(server.url).select("SELECT * {}")
    agents = [request.headers["user-agent"] for request in server.requests]
    assert agents == ["kg-explain", "kg-explain (graphs@example.org)"]
