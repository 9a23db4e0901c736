import gzip
import json
import subprocess
import sys
import threading
from http.server import HTTPServer, SimpleHTTPRequestHandler
from pathlib import Path

import pytest
import rdflib

from benchmarks.rdf_suite import run_suite
from graph_store.errors import InputError
from graph_store.facts import Entity, Source, make_fact
from graph_store.rdf import open_rdf
from graph_store.writers.turtle import turtle_lines

FILMS = Path(__file__).parent / "fixtures" / "films.trig"
PREFIXES = (
    "@prefix : <http://e/> . @prefix prov: <http://www.w3.org/ns/prov#> . "
    f"@prefix rdf: <{rdflib.RDF}> . @prefix rdfs: <{rdflib.RDFS}> . "
    f"@prefix skos: <{rdflib.SKOS}> . @prefix xsd: <{rdflib.XSD}> .\n"
)
XML = '<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#" xmlns:e="http://e/">'
pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning:rdflib")


@pytest.fixture
def read(tmp_path):
    def opened(text, name="g.trig", **options):
        prefix = PREFIXES if name.endswith((".trig", ".ttl", ".owl")) else ""
        (tmp_path / name).write_text(prefix + text, "utf-8", newline="")
        return open_rdf(tmp_path / name, **options)

    return opened


def triples(store):
    return sorted((fact.subject, fact.predicate, fact.object) for fact in store.facts())


@pytest.mark.parametrize("packed", [False, True])
@pytest.mark.parametrize(
    ("suffix", "syntax"),
    {".ttl": "turtle", ".nt": "nt", ".rdf": "xml", ".nq": "nquads", ".jsonld": "json-ld"}.items(),
)
def test_every_syntax_gives_the_same_facts(tmp_path, suffix, syntax, packed):
    graph = rdflib.Dataset().parse(FILMS)
    keeps_graphs = syntax in ("nquads", "json-ld")
    if not keeps_graphs:
        quads, graph = graph.quads(), rdflib.Graph()
        graph += (quad[:3] for quad in quads)
    content = graph.serialize(format=syntax, encoding="utf-8")
    path = tmp_path / f"FILMS{suffix.upper()}{'.gz' * packed}"
    path.write_bytes(gzip.compress(content) if packed else content)
    store, expected = open_rdf(path), open_rdf(FILMS)
    assert len(triples(store)) == 12
    assert triples(store) == triples(expected)
    if keeps_graphs:
        assert set(store.facts()) == set(expected.facts())


@pytest.mark.parametrize(
    ("language", "label"),
    [(None, "Vienna"), ("de", "Wien"), ("de-CH", "Wien"), ("PT", "Viena"), ("ja", "Vindobona")],
)
def test_the_preferred_language_labels_and_the_rest_are_aliases(read, language, label):
    names = '"Wien"@de, "Vienna"@en, "Viena"@pt-BR, "Vindobona"'
    store = read(f':v rdfs:label {names} ; skos:altLabel "VIE" ; :in :at .', language=language)
    aliases = tuple(sorted({"Wien", "Vienna", "Viena", "Vindobona", "VIE"} - {label}))
    assert store.find(["wien"]) == {"wien": [Entity("http://e/v", label, aliases)]}
    assert triples(store) == [(label, "in", "at")]


def test_without_labels_names_come_from_iris(read):
    store = read(":DavidLynch :placeOfBirth <urn:city:Missoula_MT> .")
    assert triples(store) == [("DavidLynch", "place of birth", "Missoula MT")]
    assert store.find(["david lynch"])["david lynch"][0].id == "http://e/DavidLynch"


def test_literals_keep_their_form_without_noise(read, caplog):
    forms = (
        '"007"^^xsd:integer, 0042, +1.50, 1E3, "1"^^xsd:boolean, "soon"^^xsd:date, "\\uD83D\\uDE00"'
    )
    store = read(f":a :p {forms} .")
    assert {f.object for f in store.facts()} == {"007", "0042", "+1.50", "1E3", "1", "soon", "😀"}
    assert not caplog.records
    assert str(rdflib.Literal("007", datatype=rdflib.XSD.integer)) == "7"


def test_a_literal_is_not_the_node_that_it_spells(read):
    store = read(':a :p :b, "http://e/b", "x"@en, "x"@de, "x", "x"^^xsd:string .')
    assert sorted(fact.kind for fact in store.facts()) == ["literal"] * 4 + ["relation"]


def test_blank_nodes_have_the_same_ids_in_every_run(read, tmp_path):
    store = read(":a :address [ a :Address ; :city :Oslo ], _:x . _:x :list (1 2) .")
    code = "from graph_store.rdf import *; import sys; print(list(open_rdf(sys.argv[1]).facts()))"
    again = subprocess.check_output([sys.executable, "-c", code, tmp_path / "g.trig"], text=True)
    assert again.strip() == str(list(store.facts()))
    assert ("unnamed Address 1", "city", "Oslo") in triples(store)


def test_the_closest_provenance_wins(read):
    store = read("""
        :a prov:wasDerivedFrom :page . :a :bySubject :b . :b :byFile :c .
        :g { :a :byGraph :b ; :byStatement :b }
        :s rdf:subject :a ; rdf:predicate :byStatement ; rdf:object :b ; prov:wasDerivedFrom :doc .
        [] rdf:subject :a ; rdf:predicate :rumoured ; rdf:object :b .
    """)
    assert {fact.predicate: fact.sources for fact in store.facts()} == {
        "by file": (Source("g.trig"),),
        "by subject": (Source("http://e/page"),),
        "by graph": (Source("http://e/g"),),
        "by statement": (Source("http://e/doc"),),
    }
    assert [notice.rpartition(": ")[2] for notice in store.notices] == ["1.", "2."]


def test_our_own_export_reads_back_with_its_sources(read):
    sources = (Source("a.md"), Source("b.md", "line 2"), Source("c.md", None, "Ada met Bo."))
    fact = make_fact("Ada", "met", "Bo", text="They met.", sources=sources)
    (back,) = read("\n".join(turtle_lines([fact]))).facts()
    assert (back.subject, back.text, back.sources) == ("Ada", "They met.", sources)


def test_an_empty_file_is_pointed_out(read):
    assert "no facts" in read("", "g.nt").notices[0]
    with pytest.raises(InputError, match="line 1: not valid RDF/XML"):
        read("", "g.rdf")


def test_an_owl_file_may_hold_turtle(read):
    assert triples(read(":a :p :b .", "g.owl")) == [("a", "p", "b")]


@pytest.mark.parametrize(
    ("name", "text", "line"),
    [
        ("g.ttl", ":a :p\n\n 1,\n 2 .\n:a :p :b :c .\n:a :p :b .", 6),
        ("g.ttl", ':a :p """one\ntwo""" .\r\n:a nope:p :b .\n', 4),
        ("g.ttl", ':a :p :b .\n:a :p "open', 3),
        ("g.ttl", ':a :p :b .\n"text" :p :b .\n', 3),
        ("g.ttl", ":a :p " + "[ :p " * 5000, 2),
        ("g.trig", ":g {\n:a :p :b .\n:a :p }\n", 4),
        ("g.nt", "<a:a> <a:p> <a:b> .\r\r<a:a> <a:p> .\r", 3),
        ("g.nq", "# note\n<a:a> <a:p> <a:b> <a:g> <a:h> .\n", 2),
        ("g.rdf", f"{XML}\n<e:A>\n</e:B>", 3),
        ("g.rdf", f'\n\n{XML}\n<e:A rdf:ID="1 2"/>\n</rdf:RDF>', 4),
        ("g.jsonld", '{"@id": "a:a",\n"a:p": }', 2),
    ],
    ids=range(11),
)
def test_a_syntax_error_names_its_line(read, name, text, line):
    with pytest.raises(InputError, match=rf"{name}, line {line}: not valid [^\n]*$"):
        read(text, name)


@pytest.mark.parametrize(
    "text", ["[" * 100_000, '{"@context": 5, "@id": "a:a"}', "3"], ids=range(3)
)
def test_json_that_is_not_json_ld(read, text):
    with pytest.raises(InputError, match="not valid JSON-LD"):
        read(text, "g.jsonld")


def test_xml_entities_expand_within_bounds_and_read_no_files(read, tmp_path):
    def document(entities):
        body = '<rdf:Description rdf:about="http://e/a"><e:p>&top;</e:p></rdf:Description>'
        return read(f"<!DOCTYPE r [{entities}]>{XML}{body}</rdf:RDF>", "g.rdf")

    assert triples(document('<!ENTITY top "short">')) == [("a", "p", "short")]
    (tmp_path / "other.txt").write_text("private")
    assert triples(document('<!ENTITY top SYSTEM "other.txt">')) == [("a", "p", "")]
    levels = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(9))
    with pytest.raises(InputError, match="not valid RDF/XML"):
        document(f'<!ENTITY e0 "ha">{levels}<!ENTITY top "&e9;">')


def test_a_remote_context_is_fetched_only_when_asked(read, tmp_path):
    (tmp_path / "context.json").write_text('{"@context": {"@vocab": "http://e/"}}')
    requests = []

    class Handler(SimpleHTTPRequestHandler):
        def __init__(self, *args):
            super().__init__(*args, directory=tmp_path)

        def log_message(self, *args):
            requests.append(self.path)

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}/context.json"
        scoped = {"p": {"@id": "http://e/p", "@context": url}}
        for context in (url, [{}, [url]], {"@import": url}, scoped):
            with pytest.raises(InputError, match="allow_network=true"):
                read(json.dumps({"@context": context, "@id": "http://e/a", "p": {}}), "g.jsonld")
        assert requests == []
        text = json.dumps({"@context": url, "@id": "http://e/a", "p": "b"})
        assert triples(read(text, "g.jsonld", allow_network=True)) == [("a", "p", "b")]
        server.shutdown()


def test_real_files(data):
    dcat = open_rdf(data / "rdf" / "dcat3.ttl", language="es")
    assert dcat.entities(["http://www.w3.org/ns/dcat#Catalog"]).popitem()[1].label == "Catálogo"
    with pytest.raises(InputError, match="line 41: not valid Turtle"):
        open_rdf(data / "rdf" / "nobel_malformed.ttl")


def test_the_w3c_suites(data):
    outcomes = run_suite(data / "rdf" / "w3c-rdf11-tests.tar.gz")
    assert len(outcomes) > 900
    assert [o.name for o in outcomes if o.positive and o.rdflib_parses and o.refusal] == []
    assert [o.name for o in outcomes if o.refusal and ", line " not in o.refusal] == []
