"""Who is served. Every request goes to the test's own workbench; only its headers vary."""

import pytest

from graph_store.errors import InputError
from kg_explain.server.guard import LARGEST_BODY, token_for
from tests.kg_explain.server.serving import QUESTION

TOKEN = "a-token-of-enough-letters"


def test_only_loopback_names_and_the_pages_own_origin_are_served(client):
    own = client.address.rstrip("/")
    for headers, status in [
        ({"Host": "localhost:9000"}, 200),
        ({"Host": "[::1]:9000"}, 200),
        ({"Origin": own, "Sec-Fetch-Site": "same-origin"}, 200),
        ({"Host": "other.example"}, 403),
        ({"Host": "localhost.other.example"}, 403),
        ({"Host": "other.example", "Origin": "http://other.example"}, 403),
        ({"Origin": "http://other.example"}, 403),
        ({"Origin": "http://127.0.0.1:1"}, 403),
        ({"Origin": "null"}, 403),
        ({"Sec-Fetch-Site": "cross-site"}, 403),
    ]:
        assert client.get("api/status", headers=headers).status_code == status, headers
    linked = client.get("", headers={"Sec-Fetch-Site": "cross-site"})
    assert linked.status_code == 200
    assert linked.headers["Content-Security-Policy"] == "frame-ancestors 'none'"


def test_any_other_address_gets_a_token(monkeypatch):
    monkeypatch.delenv("KG_EXPLAIN_TOKEN", raising=False)
    assert [token_for(host) for host in ("127.0.0.1", "::1", "localhost")] == [None] * 3
    assert len({token_for(host) for host in ("0.0.0.0", "::", "", "a.example")} - {None}) == 4
    monkeypatch.setenv("KG_EXPLAIN_TOKEN", TOKEN)
    assert token_for("127.0.0.1") == TOKEN
    monkeypatch.setenv("KG_EXPLAIN_TOKEN", "short")
    with pytest.raises(InputError, match="16 or more"):
        token_for("0.0.0.0")


def test_a_token_is_needed_everywhere_and_leaves_the_address_bar(start):
    client = start(token=TOKEN)
    for path in ("", "?token=wrong", "?token=é", "openapi.json", "assets/base.css", "api/status"):
        assert client.get(path).status_code == 401, path
    bearer = {"Authorization": f"Bearer {TOKEN}", "Host": "workbench.example"}
    assert client.get("api/status", headers=bearer).status_code == 200
    welcome = client.get(f"?token={TOKEN}")
    assert (welcome.headers["location"], "HttpOnly" in welcome.headers["set-cookie"]) == (
        "./",
        True,
    )
    assert client.get("api/status").status_code == 200
    assert client.get("api/status", headers={"Origin": "http://other.example"}).status_code == 403


def test_a_request_names_nothing_to_load_and_has_a_limit(client):
    for name in ("model", "encoder", "base_url", "graph", "device", "out"):
        reply = client.post("api/explanations", json={"question": QUESTION, name: "x"})
        assert reply.json() == {"detail": f"{name} cannot be used: a request cannot set it."}
    assert client.get("assets/..%2Fshell.py").status_code == 404
    unannounced = iter([b" " * LARGEST_BODY, b"{}"])
    assert client.post("api/explanations", content=unannounced).status_code == 413
    headers = {"Content-Type": "application/json"}
    for body in (b"{", b'{"question": "\\ud800"}', b'{"\\ud800": 1}', b"\xff"):
        assert client.post("api/explanations", content=body, headers=headers).is_client_error
