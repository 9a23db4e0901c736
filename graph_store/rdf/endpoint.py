"""The SPARQL 1.1 protocol: send a query, get rows of terms."""

import base64
import json
import os
import re
import time
from email.message import Message
from email.utils import parsedate_to_datetime
from http.client import HTTPException
from itertools import count
from typing import Any
from urllib.error import HTTPError
from urllib.parse import quote, urlencode
from urllib.request import HTTPRedirectHandler, Request, build_opener

from graph_store.addresses import Address
from graph_store.errors import InputError, ServiceError
from graph_store.rdf.terms import Term, literal

TIME_LIMIT_SECONDS = 60.0
LONGEST_WAIT_SECONDS = 120.0
_TRIES = 4
_PARTIAL = (
    "The endpoint gave only part of a result, so facts may be missing. "
    "Raise its time limit, or open a dump of the graph."
)
_CAPPED = (
    "The endpoint capped a result at {:,} rows, so facts may be missing. "
    "Raise its limit, or open a dump of the graph."
)
_IRI = re.compile(r'[A-Za-z][A-Za-z0-9+.-]*:([^\x00-\x20<>"{}|^`\\%]|%[0-9A-Fa-f]{2})*')

Row = dict[str, Term]


class QueryFailedError(ServiceError):
    """The endpoint is there, but refused this query or ran out of time on it."""


class Endpoint:
    """Sends queries only, never updates."""

    def __init__(self, url: str) -> None:
        self._address = Address.parse(url)
        self.name = self._address.name
        self._opener = build_opener(_NoRedirects)
        self._replies = count()
        self.notices: list[str] = []

    def note(self, notice: str) -> None:
        """Add a notice, unless it is there."""
        if notice not in self.notices:
            self.notices.append(notice)

    def select(self, query: str) -> list[Row]:
        """A blank node's label holds within one reply, so each reply's are made distinct."""
        reply = next(self._replies)
        status, headers, body = self._post(query)
        try:
            rows = json.loads(body)["results"]["bindings"]
            # Virtuoso says that it stopped early only in the status and the headers.
            if status == 206 or headers["X-SQL-State"] == "S1TAT":
                self.note(_PARTIAL)
            if (cap := headers.get("X-SPARQL-MaxRows", "")).isdecimal() and len(rows) >= int(cap):
                self.note(_CAPPED.format(int(cap)))
            return [{name: _term(cell, reply) for name, cell in row.items()} for row in rows]
        except (ValueError, KeyError, TypeError, AttributeError, RecursionError) as error:
            raise QueryFailedError(
                f"{self.name} did not answer with whole SPARQL results. "
                "Give the query endpoint, which often ends in /sparql or /query."
            ) from error

    def _post(self, query: str, tries: int = _TRIES) -> tuple[int, Message, bytes]:
        address = self._address
        # Wikidata wants to know whom to write to.
        contact = quote(os.environ.get("KG_EXPLAIN_CONTACT", ""), safe="@:/+ ")
        agent = f"kg-explain ({contact})" if contact else "kg-explain"
        headers = {"Accept": "application/sparql-results+json", "User-Agent": agent}
        if address.username is not None:
            secret = f"{address.username}:{address.password or ''}".encode()
            headers["Authorization"] = f"Basic {base64.b64encode(secret).decode()}"
        request = Request(address.url, urlencode({"query": query}).encode(), headers)
        # The causes are dropped because they can quote the address, with any key in its query.
        try:
            with self._opener.open(request, timeout=TIME_LIMIT_SECONDS) as response:
                return response.status, response.headers, response.read()
        except HTTPError as error:
            error.close()
            wait = _seconds(error.headers["Retry-After"]) if error.code in (429, 503) else None
            if wait is None and error.code != 429:
                raise self._refusal(error.code) from None
            if wait is None or wait > LONGEST_WAIT_SECONDS or tries == 1:
                # Not a QueryFailedError, after which another query would be tried.
                when = "later" if wait is None else f"in {wait:.0f} s"
                raise ServiceError(
                    f"{self.name} asks for a pause (HTTP {error.code}). Try again {when}."
                ) from None
        except TimeoutError:
            raise QueryFailedError(
                f"{self.name} took over {TIME_LIMIT_SECONDS:.0f} s on one query. Try again later."
            ) from None
        except (OSError, HTTPException, ValueError):
            raise ServiceError(
                f"Cannot reach the SPARQL endpoint {self.name}. Check that it is running."
            ) from None
        time.sleep(wait)
        return self._post(query, tries - 1)

    def _refusal(self, status: int) -> Exception:
        if status in (401, 403):
            return InputError(
                f"{self.name} refused the credentials (HTTP {status}). "
                "Give them in the address, as https://USER:PASSWORD@host/path."
            )
        if status in (404, 405, 415) or 300 <= status < 400:
            return InputError(
                f"{self.name} is not a SPARQL endpoint, or has moved (HTTP {status}). Give the "
                "address that answers queries; an RDF file must be downloaded first."
            )
        return QueryFailedError(f"{self.name} failed on a query (HTTP {status}). See its log.")


def _seconds(retry_after: str | None) -> float | None:
    """Retry-After is a number of seconds or a date."""
    if retry_after is None or retry_after.strip().isdecimal():
        return None if retry_after is None else float(retry_after)
    try:
        return max(0.0, parsedate_to_datetime(retry_after).timestamp() - time.time())
    except ValueError:
        return None


def is_iri(text: str) -> bool:
    """Whether `text` can stand between angle brackets in a query."""
    return _IRI.fullmatch(text) is not None


def write(term: Term) -> str:
    """An IRI or literal as it stands in a query. What cannot be written matches nothing."""
    if term.kind != "literal":
        return f"<{term.value}>" if is_iri(term.value) else "<urn:kg-explain:nothing>"
    text = json.dumps(term.value, ensure_ascii=False)
    if re.fullmatch(r"[a-z]+(-[a-z0-9]+)*", term.language):
        return f"{text}@{term.language}"
    return f"{text}^^{write(Term('iri', term.datatype))}" if term.datatype else text


def _term(cell: dict[str, Any], reply: int) -> Term:
    if cell["type"] == "uri":
        return Term("iri", cell["value"])
    if cell["type"] in ("literal", "typed-literal"):
        return literal(cell["value"], cell.get("xml:lang"), cell.get("datatype"))
    return Term("blank", f"_:{reply}-{cell['value']}")


class _NoRedirects(HTTPRedirectHandler):
    """Following one would drop the query, and could hand the credentials to another host."""

    def redirect_request(self, *args: Any, **kwargs: Any) -> None:
        return None
