"""A scripted OpenAI-compatible server on the loopback interface. Its tokens are words."""

import json
import re
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple

import kg_explain
from tests.films import EVIDENCE, QUESTION
from tests.word_model import reads_chain


class Request(NamedTuple):
    path: str
    headers: dict
    body: dict

    @property
    def prompt(self):
        return "\n".join(message.get("content") or "" for message in self.body.get("messages", ()))


def error(status, message="It went wrong.", code=None, **headers):
    return status, {"error": {"message": message, "code": code}}, {"retry-after-ms": "1", **headers}


def chat(content, finish="stop", **message):
    choice = {"message": {"role": "assistant", "content": content, **message}}
    return 200, {"choices": [choice | {"finish_reason": finish}]}, {}


def in_turn(*replies):
    """A script that gives these replies, and then leaves the server to its usual ones."""
    queue = list(replies)
    return lambda request: queue.pop(0) if queue else None


def explain(server, **options):
    options = {"model": "scripted", "base_url": server.url, "evidence": EVIDENCE, **options}
    return kg_explain.explain(QUESTION, **{"checker": "local", **options})


class ChatServer:
    """`script(request)` may give a status, body and headers in place of the usual reply.

    `scores` is "prompt_logprobs", "echo" or None, which ignores both. `template` is the number of
    tokens that the chat template adds, and `window` the number to which a prompt is cut.
    """

    def __init__(self, answer=reads_chain, script=None, scores=None, template=3, window=None):
        self.answer, self.script, self.scores = answer, script, scores
        self.template, self.window = template, window
        self.models = ["scripted"]
        self.requests, self.tokens, self.most_at_once = [], 0, 0
        self.closing = threading.Event()
        self._busy, self._lock = 0, threading.Lock()
        self._http = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._http.owner = self
        self.url = f"http://127.0.0.1:{self._http.server_port}/v1"
        threading.Thread(target=self._http.serve_forever, args=(0.01,), daemon=True).start()

    def __enter__(self):
        return self

    def __exit__(self, *failure):
        self.closing.set()
        self._http.shutdown()
        self._http.server_close()

    def respond(self, request):
        with self._lock:
            self.requests.append(request)
            self._busy += 1
            self.most_at_once = max(self.most_at_once, self._busy)
        status, body, headers = (self.script and self.script(request)) or self.usual(request)
        usage = body.get("usage", {}) if isinstance(body, dict) else {}
        with self._lock:
            self._busy -= 1
            self.tokens += sum(usage.get(f"{part}_tokens", 0) for part in ("prompt", "completion"))
        return status, body, headers

    def usual(self, request, **fields):
        """The reply with no script, and these fields besides."""
        status, body, headers = self._usual(request)
        return status, body | fields, headers

    def _usual(self, request):
        if request.path.startswith("/v1/models"):
            return 200, {"data": [{"id": name} for name in self.models]}, {}
        if request.path.startswith("/v1/completions"):
            return 200, self._completion(request.body["prompt"]), {}
        words = request.prompt.split()
        read = min(len(words) + self.template, self.window or 10**9)
        if request.body.get("continue_final_message"):
            listed = [{"7": {"logprob": p, "decoded_token": t}} for t, p in self._read(request)]
            return 200, {"prompt_logprobs": [None, *listed], "usage": _usage(read, 1)}, {}
        text = self.answer(request.prompt)
        body = chat(text)[1] | {"usage": _usage(read, len(text.split()))}
        return 200, body | ({self.scores: None} if self.scores == "prompt_logprobs" else {}), {}

    def _read(self, request):
        marks = [("<mark>", -1.0)] * (self.template - 1)
        return [*marks, *self._log_probs(request.prompt)]

    def _completion(self, text):
        tokens = [*(self._log_probs(text) if self.scores == "echo" else ()), (" more", -3.0)]
        found = {"tokens": [t for t, _ in tokens], "token_logprobs": [p for _, p in tokens]}
        return {"choices": [{"logprobs": found}], "usage": _usage(len(text.split()), 1)}

    def _log_probs(self, text):
        """The last word is the answer, and is likely if the rest would give it."""
        *tokens, last = re.findall(r"\s*\S+", text)
        likely = self.answer("".join(tokens)) == last.strip()
        return [*((token, -1.0) for token in tokens), (last, -0.25 if likely else -6.25)]


def _usage(read, written):
    return {"prompt_tokens": read, "completion_tokens": written, "total_tokens": read + written}


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        raw = self.rfile.read(int(self.headers.get("content-length", 0)))
        sent = json.loads(raw) if raw.startswith((b"{", b"[")) else {}
        request = Request(self.path, {k.lower(): v for k, v in self.headers.items()}, sent)
        status, body, headers = self.server.owner.respond(request)
        payload = (body if isinstance(body, str) else json.dumps(body)).encode()
        with suppress(ConnectionError):
            self.send_response(status)
            for name, value in {"content-type": "application/json", **headers}.items():
                self.send_header(name, value)
            self.send_header("content-length", str(len(payload)))
            self.end_headers()
            self.wfile.write(payload)

    do_GET = do_POST  # noqa: N815

    def log_message(self, *arguments):
        pass
