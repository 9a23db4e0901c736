"""What the contract does not cover: other languages, blank nodes, traffic and failures."""

import base64
import threading
import time
import traceback
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import quote, unquote_plus
from urllib.request import Request, urlopen

import pytest

from graph_store.errors import InputError, ServiceError
from graph_store.rdf import endpoint, open_sparql, sparql
from graph_store.store import Step
from kg_explain.cli.graph_options import graph_in_use
from tests.graph_store.graphs import opened, triples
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
    """Pass queries on to `url`, unless `intercept` gives a status, a body and any headers."""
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
            for header in dict(*reply[2:]).items():
                self.send_header(*header)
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


def test_opening_reads_no_triple_and_many_names_are_never_scanned(url, monkeypatch):
    monkeypatch.setattr(sparql, "SCANNED_LABELS", 1)
    asked = []
    with gateway(url, lambda query, _: asked.append(query)) as (address, _):
        store = open_sparql(f"http://{address}")
        assert asked == ["query=SELECT ?s { VALUES ?s { 1 } }"]
        assert store.find(["vienna"])["vienna"][0].label == "Vienna"
    assert "REGEX" not in "".join(asked)
    assert "usual spellings" in store.notices[0]


@pytest.mark.parametrize(
    ("status", "headers", "notice"),
    [
        (206, {}, "only part of a result"),
        (200, {"X-SQL-State": "S1TAT"}, "only part of a result"),
        (200, {"X-SPARQL-MaxRows": "1"}, "capped a result at 1 rows"),
    ],
)
def test_partial_results_are_reported(url, capsys, status, headers, notice):
    def mark(query, _):
        request = Request(url, f"query={quote(query[6:])}".encode(), {"Accept": "application/json"})
        with urlopen(request) as response:
            return (status, response.read(), headers) if "COUNT" in query else None

    with gateway(url, mark) as (address, _), graph_in_use(f"http://{address}", None) as store:
        assert store.stats().facts == 3000
    assert notice in capsys.readouterr().err


def test_retry_after_is_honoured(url):
    times, waits = [], ["Wed, 21 Oct 2015 07:28:00 GMT", "1"]

    def limit(*_):
        times.append(time.monotonic())
        return (429, b"", {"Retry-After": waits.pop()}) if waits else None

    with gateway(url, limit) as (address, _):
        store = open_sparql(f"http://{address}")
        assert (len(times), times[1] - times[0] >= 1) == (3, True)
        waits.append("3600")
        with pytest.raises(ServiceError, match="Try again in 3600 s"):
            store.find(["vienna"])
    assert len(times) == 4


def test_wikidata_names_predicates_through_their_properties(tmp_path):
    text = """
    @prefix wd: <http://www.wikidata.org/entity/> . @prefix wikibase: <http://wikiba.se/ontology#> .
    @prefix wdt: <http://www.wikidata.org/prop/direct/> .
    @prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .
    wd:Q1 wdt:P127 wd:Q2 ; rdfs:label "Lumo"@en . wd:Q2 rdfs:label "Harbex"@en .
    wd:P127 rdfs:label "owned by"@en, "Eigentümer"@de ; wikibase:directClaim wdt:P127 .
    """
    lumo = "http://www.wikidata.org/entity/Q1"
    with oxigraph(text) as address:
        for store in (open_sparql(address), opened(tmp_path / "wikidata.ttl", text)):
            assert triples(store) == [("Lumo", "owned by", "Harbex")]
            assert store.branches([lumo])[lumo][0].predicate == "owned by"
            assert store.stats().relations == {"owned by": 1}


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
