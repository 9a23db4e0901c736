"""Requests to the one server that the user named, with failures in plain words."""

import base64
import os
import re
import threading
import weakref
from collections.abc import Mapping
from typing import Any
from urllib.parse import parse_qsl, urlsplit

from graph_store.addresses import Address
from graph_store.errors import InputError, ServiceError

_RETRIES = 3
_LONGEST_QUOTE = 300
_NO_QUOTA = re.compile(r"insufficient_quota|billing_hard_limit|exceeded your current quota")
_LOOPBACK = re.compile(r"localhost|127(\.\d+){3}|::1")
_TOO_LONG = re.compile(r"context.(length|size|window)|too (long|many tokens)|max.model.len", re.I)
_FIXES = {
    401: "Set OPENAI_API_KEY to a key that it accepts.",
    403: "Check that OPENAI_API_KEY may use this model.",
    404: "Check --model, and that --base-url ends as the server wants, usually in /v1.",
    429: "Lower --concurrency, or run again later: finished calls are cached.",
}
_RUN_AGAIN = "Run again when it is well: finished calls are cached."


class RejectedError(ServiceError):
    """The server will not take this request, however often it is sent."""

    def __init__(self, message: str, complaint: str = "") -> None:
        super().__init__(message)
        self.complaint = complaint


class Server:
    """The official client, held to one address. Threads may share it."""

    def __init__(self, base_url: str, timeout: float) -> None:
        self._address = _parse(base_url)
        self.name = self._address.name.rstrip("/")
        """The address without its credentials or query."""
        self._query = dict(parse_qsl(urlsplit(self._address.url).query))
        self._key = os.environ.get("OPENAI_API_KEY", "").strip()
        if not (self._key.isascii() and self._key.isprintable()):
            raise InputError("OPENAI_API_KEY holds characters that no key has. Set it again.")
        self._timeout = timeout
        self._client: Any = None
        self._lock = threading.Lock()

    def request(
        self, path: str, body: Mapping[str, Any] | None = None, *, retry: bool = True
    ) -> dict[str, Any]:
        """POST `body`, or GET without one, and return the JSON object that comes back."""
        import openai

        client = self._connect()
        sent = {"cast_to": object, "options": {"max_retries": _RETRIES if retry else 0}}
        try:
            reply = client.post(path, body=body, **sent) if body else client.get(path, **sent)
        # The client's errors hold the request, and with it the key, so none is kept as a cause.
        except openai.APITimeoutError:
            raise ServiceError(
                f"{self.name} did not answer within {self._timeout:g} seconds. "
                "Check the server, or raise --timeout."
            ) from None
        except openai.APIConnectionError as error:
            raise ServiceError(
                f"Cannot reach {self.name} ({self.quote(error.__cause__ or error)}). "
                "Start the server, or correct --base-url."
            ) from None
        except openai.APIStatusError as error:
            raise self._failure(error.status_code, error.response.text, error.body) from None
        except (openai.OpenAIError, ValueError):
            reply = None
        if not isinstance(reply, dict):
            raise RejectedError(f"{self.name} did not answer as an OpenAI server. {_FIXES[404]}")
        return reply

    def quote(self, said: object) -> str:
        """The server's own words, short and on one line, less any secret that it repeated."""
        while isinstance(said, Mapping) and {"error", "message", "detail"} & said.keys():
            said = said.get("error") or said.get("message") or said.get("detail")
        text = " ".join(str(said).split())
        secrets = [self._key, self._address.password, self._login(), *self._query.values()]
        for secret in filter(None, secrets):
            text = re.sub(rf"(?<![A-Za-z0-9]){re.escape(secret)}(?![A-Za-z0-9])", "***", text)
        return text[:_LONGEST_QUOTE].rstrip(".")

    def _failure(self, status: int, text: str, body: object) -> ServiceError:
        if status < 400:
            return RejectedError(
                f"{self.name} redirects elsewhere, and we send only to the address you name. "
                "Give the final address as --base-url."
            )
        fix = _FIXES.get(status, _RUN_AGAIN if status >= 500 else "Check --model and the prompt.")
        if _NO_QUOTA.search(text):
            fix = "Its quota is spent. Add credit and run again: finished calls are cached."
        elif status != 429 and _TOO_LONG.search(text):
            fix = "Enlarge the server's window, or lower --top-k or --max-new-tokens."
        message = f"{self.name} answered {status} ({self.quote(body or 'no reason given')}). {fix}"
        passing = status in (408, 409, 429) or (status >= 500 and status != 501)
        return ServiceError(message) if passing else RejectedError(message, self.quote(text))

    def _login(self) -> str | None:
        if self._address.username is None:
            return None
        pair = f"{self._address.username}:{self._address.password or ''}"
        return base64.b64encode(pair.encode()).decode()

    def _connect(self) -> Any:
        import openai

        with self._lock:
            if self._client is None:
                transport = openai.DefaultHttpxClient(
                    follow_redirects=False,
                    # A proxy in the environment is not meant for a server on this machine.
                    trust_env=not _LOOPBACK.fullmatch(urlsplit(self.name).hostname or ""),
                    event_hooks={"response": [_give_up_without_quota]},
                )
                weakref.finalize(self, transport.close)
                login = self._login()
                self._client = openai.OpenAI(
                    base_url=self.name,
                    api_key=self._key or "none",
                    default_headers={"Authorization": f"Basic {login}"} if login else None,
                    default_query=self._query,
                    timeout=self._timeout,
                    http_client=transport,
                )
            return self._client


def _parse(base_url: str) -> Address:
    try:
        address = Address.parse(base_url)
    except InputError:
        address = None
    if address is None or not re.fullmatch(r"https?://\S+", address.name):
        raise InputError(
            "--base-url must look like http://localhost:8000/v1. "
            "If it holds a password, percent-encode the punctuation in it."
        )
    return address


def _give_up_without_quota(response: Any) -> None:
    """The client retries every 429 unless this header says not to, but no wait brings credit."""
    if response.status_code == 429 and _NO_QUOTA.search(response.read().decode(errors="replace")):
        response.headers["x-should-retry"] = "false"
