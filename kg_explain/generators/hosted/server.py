"""Requests to the one server that the user named, with failures in plain words."""

import base64
import json
import os
import re
import threading
import weakref
from collections.abc import Mapping
from typing import Any
from urllib.parse import parse_qsl, quote, quote_plus, urlsplit

from graph_store.addresses import Address
from graph_store.errors import InputError, ServiceError
from graph_store.secrets import HIDDEN, without_secrets
from kg_explain.generators.hosted.failures import (
    GENERATOR_FLAGS,
    Flags,
    PassingError,
    RejectedError,
    advice,
    failure,
    hidden_status,
)
from kg_explain.generators.hosted.retries import with_retries
from kg_explain.generators.hosted.watching import watched

_LONGEST_QUOTE = 300
_SHORTEST_SECRET = 8
_LOOPBACK = re.compile(r"localhost|127(\.\d+){3}|::1")


class Server:
    """The official client, held to one address. Threads may share it."""

    def __init__(self, base_url: str, timeout: float, flags: Flags) -> None:
        self._address = _parse(base_url, flags)
        self._flags = flags
        self.name = self._address.name.rstrip("/")
        """The address without its credentials or query."""
        self._query = dict(parse_qsl(urlsplit(self._address.url).query))
        self._key = os.environ.get(flags.key, "").strip()
        if not (self._key.isascii() and self._key.isprintable()):
            raise InputError(
                f"{flags.key} contains characters that cannot be part of a key. Set it again."
            )
        self._header_values = _header_values()
        self._timeout = timeout
        self._client: Any = None
        self._lock = threading.Lock()

    def request(
        self, path: str, body: Mapping[str, Any] | None = None, *, retry: bool = True
    ) -> dict[str, Any]:
        """POST `body`, or GET without one, and return the JSON object that comes back."""
        return (with_retries if retry else watched)(lambda: self._send(path, body))

    def quote(self, said: object) -> str:
        """The server's own words, short and on one line, less any secret that it repeated."""
        if isinstance(said, list) and len(said) == 1:
            said = said[0]  # Gemini puts its error in a list.
        while isinstance(said, Mapping) and {"error", "message", "detail"} & said.keys():
            said = said.get("error") or said.get("message") or said.get("detail")
        return self._without_secrets(" ".join(str(said).split()))[:_LONGEST_QUOTE].rstrip(".")

    def _send(self, path: str, body: Mapping[str, Any] | None) -> dict[str, Any]:
        import openai

        client = self._connect()
        try:
            reply = (
                client.post(path, body=body, cast_to=object)
                if body
                else client.get(path, cast_to=object)
            )
        # The client's errors hold the request, and with it the key, so none is kept as a cause.
        except openai.APITimeoutError:
            raise PassingError(
                f"{self.name} did not answer within {self._timeout:g} seconds",
                "Check the server, or raise --timeout.",
            ) from None
        except openai.APIConnectionError as error:
            raise PassingError(
                f"Cannot reach {self.name} ({self.quote(error.__cause__ or error)})",
                f"Start the server, or correct {self._flags.url}.",
            ) from None
        except openai.APIStatusError as error:
            raise self._refusal(error.response, error.body) from None
        except (openai.OpenAIError, ValueError):
            reply = None
        if not isinstance(reply, dict):
            fix = advice(404, self._flags)
            raise RejectedError(f"{self.name} did not answer as an OpenAI server. {fix}")
        if status := hidden_status(reply):
            cause = f"{self.name} sent no answer ({self.quote(reply)})"
            raise failure(cause, status, self._without_secrets(json.dumps(reply)), {}, self._flags)
        return reply

    def _refusal(self, response: Any, body: object) -> ServiceError:
        if response.status_code < 400:
            return RejectedError(
                f"{self.name} redirects elsewhere, and we send only to the address you name. "
                f"Give the final address as {self._flags.url}."
            )
        said, text = self.quote(body or "no reason given"), self._without_secrets(response.text)
        cause = f"{self.name} answered {response.status_code} ({said})"
        return failure(cause, response.status_code, text, response.headers, self._flags)

    def _without_secrets(self, text: str) -> str:
        secrets = [self._key, self._address.password, self._login(), *self._query.values()]
        secrets += [part.partition("=")[2] for part in urlsplit(self._address.url).query.split("&")]
        for secret in filter(None, [*secrets, *self._header_values]):
            # A server may repeat the address as it was sent, or encode it once more.
            for form in {secret, quote(secret), quote(secret, safe=""), quote_plus(secret)}:
                whole = rf"(?<![A-Za-z0-9]){re.escape(form)}(?![A-Za-z0-9])"
                is_short = len(form) < _SHORTEST_SECRET
                text = re.sub(whole if is_short else f"(?i){re.escape(form)}", HIDDEN, text)
        return without_secrets(text)

    def _login(self) -> str | None:
        if self._address.username is None:
            return None
        pair = f"{self._address.username}:{self._address.password or ''}"
        return base64.b64encode(pair.encode()).decode()

    def _headers(self, omit: object) -> dict[str, Any]:
        """The client adds headers from the environment, which are for the generator's server."""
        headers: dict[str, Any] = {}
        if self._flags.key != GENERATOR_FLAGS.key:
            lines = os.environ.get("OPENAI_CUSTOM_HEADERS", "").splitlines()
            names = [line.partition(":")[0].strip() for line in lines if line]
            headers = dict.fromkeys([*names, "OpenAI-Organization", "OpenAI-Project"], omit)
            headers = {name: omit for name in headers if name.lower() != "authorization"}
            headers["Authorization"] = f"Bearer {self._key or 'none'}"
        return headers | ({"Authorization": f"Basic {login}"} if (login := self._login()) else {})

    def _connect(self) -> Any:
        import openai

        with self._lock:
            if self._client is None:
                transport = openai.DefaultHttpxClient(
                    follow_redirects=False,
                    # A proxy in the environment is not meant for a server on this machine.
                    trust_env=not _LOOPBACK.fullmatch(urlsplit(self.name).hostname or ""),
                )
                weakref.finalize(self, transport.close)
                self._client = openai.OpenAI(
                    base_url=self.name,
                    api_key=self._key or "none",
                    default_headers=self._headers(openai.omit),
                    default_query=self._query,
                    timeout=self._timeout,
                    max_retries=0,
                    http_client=transport,
                )
            return self._client


def _parse(base_url: str, flags: Flags) -> Address:
    try:
        address = Address.parse(base_url)
    except InputError:
        address = None
    if address is None or not re.fullmatch(r"https?://\S+", address.name):
        raise InputError(
            f"{flags.url} must look like http://localhost:8000/v1. "
            "If it holds a password, percent-encode the punctuation in it."
        )
    return address


def _header_values() -> list[str]:
    """What may be secret in the extra headers, which the client itself reads and sends."""
    lines = os.environ.get("OPENAI_CUSTOM_HEADERS", "").splitlines()
    if not all(line.isascii() and line.isprintable() and ":" in line for line in lines if line):
        raise InputError('OPENAI_CUSTOM_HEADERS must hold one "Name: value" a line, in ASCII.')
    words = (word for line in lines for word in line.partition(":")[2].split())
    return [word for word in words if len(word) >= _SHORTEST_SECRET]
