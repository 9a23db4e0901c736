"""rdflib's parsers, made to keep order and literal forms and to say on which line they failed."""

import io
import json
import logging
import re
import threading
import warnings
from collections.abc import Iterator, MutableSequence
from contextlib import contextmanager
from decimal import Decimal
from typing import Any
from urllib.error import URLError
from xml.sax import SAXParseException
from xml.sax.xmlreader import InputSource

import rdflib
from rdflib.graph import DATASET_DEFAULT_GRAPH_ID
from rdflib.plugins.parsers import jsonld, notation3, nquads, rdfxml, trig

from graph_store.errors import InputError, ServiceError
from graph_store.rdf.terms import Quad, Term, literal

_SETTINGS_LOCK = threading.Lock()
_NUMBER = re.compile(r"[-+.\d]+$")
_LINE_END = re.compile(r"\r\n?|\n")


class BadSyntaxError(Exception):
    """The text is not valid in its syntax. JSON-LD that is valid JSON has no line to blame."""

    def __init__(self, line: int | None, reason: str) -> None:
        super().__init__(reason)
        self.line = line


def parse(content: str | bytes, syntax: str, base: str, allow_network: bool) -> list[Quad]:
    """The quads in the order written. XML comes as bytes, since it declares its encoding."""
    recorder = _Recorder()
    with _as_written():
        dataset = rdflib.Dataset(store=recorder)
        if isinstance(content, bytes):
            _parse_xml(content, base, dataset)
        elif syntax == "JSON-LD":
            _parse_json(content, base, dataset, allow_network)
        elif syntax in ("Turtle", "TriG"):
            _parse_turtle(content, base, dataset, syntax)
        else:
            _parse_lines(content, dataset)
    return recorder.quads


class _Recorder(rdflib.store.Store):
    """Lists quads as they arrive, and numbers blank nodes, whose own ids are random."""

    context_aware = graph_aware = True

    def __init__(self) -> None:
        super().__init__()
        self.quads: list[Quad] = []
        self._nodes: dict[Any, Term] = {}
        self._blanks = 0

    def add(self, triple: Any, context: Any, quoted: bool = False) -> None:
        subject, predicate, value = triple
        if isinstance(subject, rdflib.Literal) or not isinstance(predicate, rdflib.URIRef):
            raise ValueError("a subject cannot be a literal, and a predicate must be an IRI")
        name = context.identifier
        graph = None if name == DATASET_DEFAULT_GRAPH_ID else self._term(name)
        self.quads.append(
            Quad(self._term(subject), self._term(predicate).value, self._term(value), graph)
        )

    def add_graph(self, graph: rdflib.Graph) -> None:
        """An empty graph states nothing."""

    def _term(self, node: Any) -> Term:
        if isinstance(node, rdflib.Literal):
            return literal(_whole(node), node.language, node.datatype and str(node.datatype))
        if node not in self._nodes:
            if isinstance(node, rdflib.BNode):
                self._blanks += 1
                self._nodes[node] = Term("blank", f"_:{self._blanks}")
            else:
                self._nodes[node] = Term("iri", _whole(node))
        return self._nodes[node]


def _whole(text: str) -> str:
    """Join the surrogate pairs that Java tools write as two escapes; mark any left over."""
    if text.isascii():
        return str(text)
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


@contextmanager
def _as_written() -> Iterator[None]:
    """Stop rdflib from turning "007" into "7", and from logging each ill-typed literal."""
    logger = logging.getLogger("rdflib.term")
    with _SETTINGS_LOCK, warnings.catch_warnings():
        warnings.filterwarnings("ignore", module="rdflib")
        before = rdflib.NORMALIZE_LITERALS, logger.disabled
        rdflib.NORMALIZE_LITERALS, logger.disabled = False, True
        try:
            yield
        finally:
            rdflib.NORMALIZE_LITERALS, logger.disabled = before


class _Turtle(notation3.SinkParser):
    def nodeOrLiteral(self, argstr: str, i: int, res: MutableSequence[Any]) -> int:  # noqa: N802
        """Keep the digits of a bare number, which the parser reads into an int or a Decimal."""
        end = super().nodeOrLiteral(argstr, i, res)
        if (
            end >= 0
            and type(res[-1]) in (int, Decimal)
            and (form := _NUMBER.search(argstr, i, end))
        ):
            datatype = rdflib.XSD.integer if isinstance(res[-1], int) else rdflib.XSD.decimal
            res[-1] = rdflib.Literal(form[0], datatype=datatype)
        return end


class _TriG(_Turtle, trig.TrigSinkParser):
    pass


def _parse_turtle(text: str, base: str, dataset: rdflib.Dataset, syntax: str) -> None:
    text = text if "\n" in text else text.replace("\r", "\n")
    sink = notation3.RDFSink(dataset.default_graph)
    parser = (_TriG if syntax == "TriG" else _Turtle)(sink, baseURI=base, turtle=True)
    try:
        parser.loadBuf(text + "\n")
    except Exception as error:
        # The parser's own count of lines runs ahead whenever it backtracks.
        position, reason = parser.startOfLine, _reason(error)
        if isinstance(error, notation3.BadSyntax):
            position, reason = error._i if error._i >= 0 else position, error._why
        line = text.count("\n", 0, min(position, len(text.rstrip()))) + 1
        raise BadSyntaxError(line, reason) from error


def _parse_lines(text: str, dataset: rdflib.Dataset) -> None:
    """N-Triples is N-Quads with no graphs, and that parser alone accepts minimal spacing."""
    parser = nquads.NQuadsParser()
    parser.sink = dataset
    for number, line in enumerate(_LINE_END.split(text), start=1):
        parser.line = line
        try:
            parser.parseline()
        except Exception as error:
            raise BadSyntaxError(number, "expected full terms and a final dot") from error


def _parse_xml(content: bytes, base: str, dataset: rdflib.Dataset) -> None:
    source: Any = InputSource(base)
    source.setPublicId(base)
    source.setByteStream(io.BytesIO(content))
    parser: Any = rdfxml.create_parser(source, dataset.default_graph)
    reset = parser.reset

    def reset_buffered() -> None:
        # rdflib joins pieces of text in quadratic time, and each XML entity is a piece. Given
        # large pieces, it soon reaches expat's own limit on the expansion of entities.
        reset()
        parser._parser.buffer_size, parser._parser.buffer_text = 2**20, True

    parser.reset = reset_buffered
    try:
        parser.parse(source)
    except SAXParseException as error:
        raise BadSyntaxError(error.getLineNumber(), error.getMessage()) from error
    except Exception as error:
        reason = re.sub(rf"^{re.escape(base)}:\d+:\d+: ", "", _reason(error))
        raise BadSyntaxError(parser.getLineNumber(), reason) from error


def _parse_json(text: str, base: str, dataset: rdflib.Dataset, allow_network: bool) -> None:
    def refuse_remote(members: dict[str, Any]) -> dict[str, Any]:
        pending = [members.get("@context"), members.get("@import")]
        while pending and not allow_network:
            context = pending.pop()
            if isinstance(context, list):
                pending += context
            elif isinstance(context, str):
                raise InputError(
                    f"The JSON-LD context {context[:200]!r} is outside the file. "
                    "Paste it into the file, or fetch it with --graph-option allow_network=true."
                )
        return members

    try:
        jsonld.to_rdf(json.loads(text, object_hook=refuse_remote), dataset, base, version=1.1)
    except InputError:
        raise
    except (URLError, ConnectionError, TimeoutError) as error:
        raise ServiceError(
            f"Cannot fetch a JSON-LD context ({error}). Paste it into the file."
        ) from error
    except Exception as error:
        if isinstance(error, json.JSONDecodeError) and error.doc is text:
            raise BadSyntaxError(error.lineno, error.msg) from error
        raise BadSyntaxError(None, _reason(error)) from error


def _reason(error: Exception) -> str:
    """On bad input the parsers raise whatever they trip over."""
    if isinstance(error, RecursionError):
        return "it is nested too deeply"
    if isinstance(error, IndexError | AssertionError | AttributeError | TypeError | KeyError):
        return "a term is malformed or unfinished"
    return str(error)
