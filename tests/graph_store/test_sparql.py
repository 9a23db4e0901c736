"""What the contract does not cover: other languages, blank nodes, traffic and failures."""

import base64
import threading
import time
import traceback
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote_plus
from urllib.request import Request, urlopen

import pytest

from graph_store.errors import InputError, ServiceError
from graph_store.rdf import endpoint, open_sparql
from graph_store.store import Step
from tests.sparql_server import oxigraph

pytestmark = pytest.mark.service
GRAPH = """
@prefix : <http://e/> . @prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .
:vienna rdfs:label "Vienna"@en, "Wien"@de ; :hall [ :street "Rathausplatz" ] .
""" + "".join(f":Resident{n} :livesIn :vienna .\n" for n in range(3000))


@pytest.fixture(scope="module")
def url():
    with oxigraph(GRAPH) as address:
        yield address


@contextmanager
def gateway(url, intercept=lambda query, headers: None):
    """Pass queries on to `url`, unless `intercept` gives a status and a body."""
    sizes = []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            form = self.rfile.read(int(self.headers["Content-Length"]))
            reply = intercept(unquote_plus(form.decode()), self.headers)
            if reply is None:
                with urlopen(Request(url, form, {"Accept": self.headers["Accept"]})) as response:
                    reply = 200, response.read()
            sizes.append(len(reply[1]))
            self.send_response(reply[0])
            self.end_headers()
            self.wfile.write(reply[1])

        def log_message(self, *args):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield f"127.0.0.1:{server.server_port}/sparql", sizes
        server.shutdown()


def test_a_hub_is_walked_in_a_few_small_replies(url):
    with gateway(url) as (address, sizes):
        store = open_sparql(f"http://{address}", language="de")
        (vienna,) = store.find(["vienna"])["vienna"]
        store.branches([f"http://e/Resident{n}" for n in range(50)])
        (branch,) = store.branches([vienna.id])[vienna.id]
        facts = store.follow([branch.step], 2)[branch.step]
    assert branch.size == 3000
    assert [(f.subject, f.object) for f in facts] == [("Resident0", "Wien"), ("Resident1", "Wien")]
    assert len(sizes) < 20
    assert sum(sizes) < 30_000


def test_blank_nodes_are_left_out_with_a_notice(url):
    store = open_sparql(url)
    assert store.notices == []
    assert store.stats().relations == {"lives in": 3000}
    assert "blank nodes" in store.notices[0]
    assert sum(1 for _ in store.facts()) == 3000


def test_an_endpoint_without_named_graphs_or_time_for_scans(url):
    def refuse(query, headers):
        return (500, b"") if "GRAPH" in query or "REGEX" in query else None

    with gateway(url, refuse) as (address, _):
        store = open_sparql(f"http://{address}")
        assert store.find(["vienna"])["vienna"][0].aliases == ("Wien",)
    assert "usual spellings" in store.notices[0]


def test_credentials_are_sent_and_never_shown(url):
    def check(query, headers):
        expected = f"Basic {base64.b64encode(b'ann:s3cret@').decode()}"
        return None if headers["Authorization"] == expected else (401, b"")

    with gateway(url, check) as (address, _):
        assert open_sparql(f"http://ann:s3cret%40@{address}?key=k3y").name == f"http://{address}"
        wrong = f"http://ann:s3cret@{address}?key=k3y"
        with pytest.raises(InputError, match="refused the credentials") as caught:
            open_sparql(wrong)
    shown = "".join(traceback.format_exception(caught.value))
    assert "s3cret" not in shown
    assert "k3y" not in shown


@pytest.mark.parametrize(
    ("reply", "error", "message"),
    [
        ((404, b""), InputError, "not a SPARQL endpoint"),
        ((302, b""), InputError, "has moved"),
        ((200, b"<html>"), ServiceError, "did not answer with whole SPARQL results"),
        ((200, b'{"results": {"bindings": [{'), ServiceError, "did not answer with whole"),
        ((503, b""), ServiceError, "HTTP 503"),
    ],
)
def test_bad_replies(url, reply, error, message):
    with gateway(url, lambda *_: reply) as (address, _), pytest.raises(error, match=message):
        open_sparql(f"http://{address}")


def test_a_query_has_a_time_limit(url, monkeypatch):
    monkeypatch.setattr(endpoint, "TIME_LIMIT_SECONDS", 0.05)
    with (
        gateway(url, lambda *_: time.sleep(0.5)) as (address, _),
        pytest.raises(ServiceError, match="took over"),
    ):
        open_sparql(f"http://{address}")


def test_a_server_that_dies_mid_run():
    with oxigraph("<a:a> <a:p> <a:b> .") as address:
        store = open_sparql(address)
    with pytest.raises(ServiceError, match="Cannot reach the SPARQL endpoint"):
        store.follow([Step("a:a", "a:p", True)], 1)
